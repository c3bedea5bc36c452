import numpy as np
import pytest
from PIL import Image

from gazelab.analysis import analyze
from gazelab.analysis.models import run_model
from gazelab.errors import GazelabError
from gazelab.geometry import Screen
from gazelab.protocols.yaml.edit import editing
from gazelab.study import Study
from tests.analysis import clip_viewers
from tests.analysis.designs import add_viewers, two_scenes
from tests.models.studies import with_scene

pytestmark = pytest.mark.usefixtures("no_report")
NOISE = np.random.default_rng(0).integers(1, 256, (120, 160, 3), np.uint8)


def with_model(study, **settings):
    with editing(study.protocol_file) as protocol:
        protocol["models"] = {"centre_bias": settings}
    return Study.open(study.folder)


def entries(study):
    """An entry that is computed again is a new file."""
    paths = study.results_folder.glob(".cache/models/*")
    return {(path.name, path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


@pytest.fixture
def study(tmp_path):
    study = add_viewers(two_scenes(tmp_path, statistics={"resamples": 0}), 1)
    return with_model(study, kind="itti-koch")


@pytest.fixture
def of_folder(study):
    (study.folder / "mine").mkdir()
    for scene in ("s01", "s02"):
        Image.fromarray(NOISE[..., 0]).save(study.folder / "mine" / f"{scene}.png")
    return with_model(study, kind="folder", path="mine")


def test_no_partial_analysis_makes_a_model_run_again(study, gazelab):
    far = Screen(1920, 1080, 528, 297, 1400)
    add_viewers(study, 1, prefix="sim", source="simulated", screen=far)
    analyze(study)
    assert len(first := entries(study)) == 2
    analyze(study, quick=True)
    analyze(study, gaze="simulated")
    assert first < entries(study)
    analyze(study)
    assert entries(study) == first
    gazelab("participant", "exclude", study.folder, "p0", "--reason", "asleep")
    assert analyze(study.folder).maps["model"].isna().all()
    assert entries(study) == first


def test_outputs_go_with_their_image_their_model_and_their_code(study):
    analyze(study)
    used = entries(study)
    run_model(with_scene(study, "s03", NOISE), "centre_bias", "rgb", ["s03"])
    analyze(study.folder)
    assert len(entries(study) - used) == 1  # Nobody has seen it yet.
    (study.results_folder / ".cache" / "models" / f"{'0' * 32}.npz").touch()
    analyze(with_scene(study, "s03", 255 - NOISE))
    assert entries(study) == used
    analyze(study := with_model(study, kind="centre-bias"), quick=True)
    assert entries(study) == used
    analyze(study)
    assert not entries(study)


def test_a_replaced_output_goes_but_not_that_of_a_model_that_cannot_run(of_folder):
    analyze(of_folder)
    before = entries(of_folder)
    Image.fromarray(NOISE[..., 1]).save(of_folder.folder / "mine" / "s01.png")
    analyze(of_folder)
    assert (len(after := entries(of_folder)), len(after & before)) == (2, 1)
    analyze(with_model(of_folder, kind="folder", path="absent"))
    assert entries(of_folder) == after


def test_a_model_that_is_not_compared_keeps_its_outputs_beside_one_of_its_kind(of_folder):
    (of_folder.folder / "other").mkdir()
    Image.fromarray(NOISE[..., 2]).save(of_folder.folder / "other" / "s01.png")
    with editing(of_folder.protocol_file) as protocol:
        protocol["models"]["other"] = {"kind": "folder", "path": "other"}
    run_model(study := Study.open(of_folder.folder), "other", "rgb", ["s01"])
    (entry,) = entries(study)
    analyze(study)
    assert entry in entries(study)


def test_the_windows_that_sensitivity_tries_stay_and_others_go(tmp_path):
    def edit(protocol):
        protocol["models"]["itti_koch"]["kind"] = "itti-koch"

    study = clip_viewers.small_clip_study(tmp_path, 1, resamples=0, edit=edit)
    clip_viewers.add_viewers(study, "target", 0)
    window_s = study.protocol.analysis.map_window_s
    run_model(study, "itti_koch", "rgb", ["s01"], window_s=2 * window_s)
    tried = entries(study)
    run_model(study, "itti_koch", "rgb", ["s01"], window_s=3 * window_s)
    others = entries(study) - tried
    analyze(study)
    assert tried
    assert others
    assert entries(study) & (tried | others) == tried


def test_results_never_give_a_map_that_was_not_the_one_scored(of_folder):
    results = analyze(of_folder)
    Image.fromarray(NOISE[..., 1]).save(of_folder.folder / "mine" / "s01.png")
    found = results.map("s02", "rgb", model="centre_bias")
    np.testing.assert_allclose(found, NOISE[..., 0] / 255, atol=1e-6)
    with pytest.raises(GazelabError, match=r"s01\.png has changed since it was scored"):
        results.map("s01", "rgb", model="centre_bias")
