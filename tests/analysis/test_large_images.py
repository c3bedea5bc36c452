import subprocess
import sys

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazelab.files import sha256
from gazelab.protocols.yaml.edit import editing
from gazelab.stimuli.scenes import Scene, SceneImage, write_scenes
from gazelab.study import Study
from tests.analysis.designs import add_viewers, two_scenes

CAPPED = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (4_000_000_000,) * 2)
from gazelab.cli import main
main()
"""


def study_of(folder, side_px):
    two_scenes(folder)
    image = Image.new("RGB", (side_px, side_px), "olive")
    image.paste("blue", [side_px * eighths // 8 for eighths in (1, 2, 3, 5)])
    image.save(path := folder / "stimuli" / "square.jpg")
    images = {"rgb": SceneImage(file=path.name, sha256=sha256(path))}
    scene = Scene(source="test", width_px=side_px, height_px=side_px, images=images)
    write_scenes(folder / "stimuli", {"s01": scene, "s02": scene})
    with editing(folder / "protocol.yaml") as protocol:
        protocol["models"]["centre_bias"]["kind"] = "itti-koch"
    return add_viewers(Study.open(folder), 1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_the_largest_image_is_analysed_and_reported_in_4_gb(tmp_path, gazelab):
    large, small = (study_of(tmp_path / str(side_px), side_px) for side_px in (8000, 1080))
    command = sys.executable, "-c", CAPPED, "analyze", large.folder
    ended = subprocess.run(command, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    assert (large.results_folder / "report.html").is_file()
    gazelab("analyze", small.folder, "--quick")
    found, expected = (pd.read_csv(s.results_folder / "summary.csv") for s in (large, small))
    pd.testing.assert_frame_equal(found, expected, check_exact=False, rtol=0, atol=0.02)


def test_an_allocation_that_fails_in_opencv_is_explained(tmp_path, gazelab, monkeypatch):
    resize = cv2.resize
    monkeypatch.setattr(cv2, "resize", lambda *_, **__: resize(np.zeros((2, 2, 4)), (2**30, 2**20)))
    result = gazelab("analyze", study_of(tmp_path, 100).folder, "--quick", fails=True)
    assert "ran out of memory" in result.output
