"""The real facebook/detr-resnet-50, which the first test downloads."""

import os
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest

from gazelab.analysis.models import detr_model, run_model
from gazelab.errors import GazelabError
from gazelab.stimuli.images import read_rgb
from gazelab.stimuli.video.encoding import write_clip
from tests.models.studies import edges, one_map, with_model, with_scene
from tests.videos import make_clip_study

pytestmark = [pytest.mark.models, pytest.mark.usefixtures("torch")]
# Left, top, right and bottom of the two near cars in udacity_test1.jpg, model-labelled by eye.
CARS_PX = [(815, 410, 942, 492), (1052, 405, 1269, 505)]


@pytest.fixture
def street(study, data):
    return with_scene(study, "s01", read_rgb(data / "street_photos/udacity_test1.jpg"))


@pytest.fixture
def copied(study):
    """The model as a folder in the study."""
    from huggingface_hub import hf_hub_download

    (folder := study.folder / "weights").mkdir()
    for file in detr_model.FILES:
        original = hf_hub_download(
            detr_model.DEFAULT_MODEL, file, revision=detr_model.DEFAULT_REVISION
        )
        shutil.copy(original, folder)
    yield folder
    shutil.rmtree(folder)


def in_new_process(study, code, **environment):
    """What `code` prints about `run`. Hugging Face's client reads its settings on import."""
    script = (
        "import sys; from gazelab.study import Study; from gazelab.analysis.models import *\n"
        f"run = run_model(Study.open(sys.argv[1]), 'm', 'rgb', ['s01']); print(ascii({code}))"
    )
    command = [sys.executable, "-c", script, study.folder]
    return subprocess.check_output(command, env={**os.environ, **environment}, timeout=200).decode()


def test_attention_lies_on_the_cars_and_is_cached(street):
    study = with_model(street, kind="detr", path="facebook/detr-resnet-50")
    found = one_map(study)
    attention = found.load()
    assert attention.shape == (720, 1280)
    for car in CARS_PX:
        assert np.abs(edges(found.boxes) - car).max(axis=1).min() < 10
        left, top, right, bottom = car
        assert attention[top:bottom, left:right].mean() > 5 * attention.mean()
    assert attention[:300].max() < attention.max() / 20  # The sky.
    printed = in_new_process(study, "(run.label, run.maps['s01'].key, 'torch' in sys.modules)")
    assert printed.strip() == str(("DETR (facebook/detr-resnet-50)", found.key, False))


def test_from_a_folder_no_vehicle_gives_an_empty_map_with_its_reason(study, copied, data):
    study = with_scene(study, "s01", read_rgb(data / "lund2013/images/konijntjes.jpg"))
    found = one_map(with_model(study, kind="detr", path="weights"))
    assert "no car, bus or truck" in found.reason
    assert found.boxes == ()
    assert not found.load().any()


def test_a_thin_strip_has_a_reason(study):
    study = with_model(with_scene(study, "s01", np.zeros((1, 2000, 3))), kind="detr")
    assert "too narrow" in one_map(study).reason


def test_incomplete_weights_are_not_filled_at_random(study, copied):
    from safetensors.torch import load_file, save_file

    weights = load_file(copied / "model.safetensors")
    del weights["class_labels_classifier.bias"]
    save_file(weights, copied / "fewer")
    del weights
    (copied / "fewer").replace(copied / "model.safetensors")
    study = with_model(study, kind="detr", path="weights")
    with pytest.raises(GazelabError, match=r"lacks class_labels_classifier\.bias"):
        one_map(study)
    (copied / "config.json").unlink()
    assert "has no config.json" in run_model(study, "m", "rgb", ["s01"]).unavailable


def test_a_hub_that_never_answers_leaves_the_model_unavailable(study, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        printed = in_new_process(
            with_model(study, kind="detr"),
            "run.unavailable",
            HF_ENDPOINT=f"http://127.0.0.1:{silent.getsockname()[1]}",
            HF_HUB_CACHE=str(tmp_path / "empty"),
            NO_PROXY="127.0.0.1",
        )
    assert "could not be downloaded" in printed
    assert "set models.m.path" in printed


def test_a_clip_gets_a_map_for_each_window(tmp_path, data):
    """The photograph's cars are on the right, and half a second later it is mirrored."""
    photo = read_rgb(data / "street_photos/udacity_test1.jpg")[::2, ::2]
    frames = [np.ascontiguousarray(each) for each in (photo, photo[:, ::-1])]
    study = make_clip_study(tmp_path / "clips", lambda path: write_clip(path, frames, [0, 0.5], 1))
    whole = one_map(with_model(study, kind="detr"), window_s=0.5)
    right = [each.load()[:, 320:].sum() / each.load().sum() for each in whole.windows.values()]
    assert right[0] > 0.6 > 0.4 > right[1]
