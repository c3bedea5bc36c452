import re
from pathlib import Path

import numpy as np
import pandas as pd
import yaml

from gazelab.protocols.schema.models import ModelSettings
from gazelab.protocols.yaml.edit import editing
from tests.studies import make_study

PAGE = (Path(__file__).parents[2] / "docs" / "models.md").read_text(encoding="utf-8")


def examples(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


def test_the_examples_run(gazelab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    study = make_study(tmp_path / "study", size=(1280, 720))
    (study.folder / "boxes.csv").write_text(examples("csv")[0], encoding="utf-8")
    with editing(study.protocol_file) as protocol:
        protocol["models"], protocol["contrasts"] = {}, {}
        protocol["analysis"]["statistics"]["resamples"] = 0
        for example in map(yaml.safe_load, examples("yaml")):
            for name, settings in example["models"].items():
                ModelSettings(**settings)
                protocol["models"][name] = settings
        protocol["comparisons"] = {
            name: {
                "a": {"task": "free_viewing", "modality": "rgb"},
                "b": {"model": name, "modality": "rgb"},
            }
            for name in protocol["models"]
        }
    gazelab("simulate", study.folder, "--participants", 1)
    names = {}
    for code in examples("python"):
        exec(code, names)
    assert names["image"][np.unravel_index(names["saliency"].argmax(), (480, 640))][0] == 255
    summary = pd.read_csv(study.results_folder / "summary.csv")
    assert dict(zip(summary["source"], summary["n_scenes"], strict=True)) == {
        "Centre bias": 5,
        "YOLO on the RGB frames": 1,
        "Boxes around the vehicles": 5,
        "The red channel": 5,
    }
