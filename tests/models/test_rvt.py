"""rvt_reference.json holds what the authors' model (uzh-rpg/RVT) gives for the seeded weights."""

import json
import shutil
import sys
from pathlib import Path

import numpy as np
import pytest

from gazelab.errors import GazelabError
from gazelab.stimuli.clips import stretch_grid
from tests.models.rvt_weights import VARIANTS, seeded_histograms, seeded_weights
from tests.models.studies import clip_of, edges, one_map, with_model, with_scene

pytestmark = pytest.mark.models
REFERENCE = json.loads(Path(__file__).with_name("rvt_reference.json").read_text())
EVENTS = [(t_us, t_us % 160, t_us % 113, t_us % 2) for t_us in range(0, 100_000, 17)]


@pytest.fixture
def save(torch, tmp_path):
    def save(weights, **extras):
        tensors = {name: torch.as_tensor(values) for name, values in weights.items()}
        torch.save({"state_dict": tensors, **extras}, tmp_path / "rvt.ckpt")
        return tmp_path / "rvt.ckpt"

    return save


@pytest.fixture
def detector(torch):
    from gazelab.analysis.models import rvt_detector

    return rvt_detector


@pytest.fixture
def tiny(data):
    return seeded_weights(data, "1mpx_tiny")


@pytest.mark.parametrize("variant", VARIANTS)
def test_every_stage_equals_the_authors_model(torch, detector, save, data, variant):
    def four_values(tensor):
        return tensor.flatten()[torch.linspace(0, tensor.numel() - 1, 6).long()[1:-1] + 7].tolist()

    network, expected = (
        detector.load_network(save(seeded_weights(data, variant))),
        REFERENCE[variant],
    )
    assert f"{network.training.name.lower()}_{network.size.name}" == variant
    windows, memories = seeded_histograms((240, 304) if "gen1" in variant else (360, 640)), []
    for window in windows:
        memories = network.step(torch.from_numpy(window), memories)
    found = {
        "stages": [four_values(memory.hidden) for memory in memories],
        "pyramid": [four_values(level) for level in network.pyramid(memories)],
        "candidate": network.detect(memories)[777].tolist(),
    }
    for name, values in found.items():
        np.testing.assert_allclose(values, expected[name], atol=1e-4, err_msg=name)
    if "tiny" in variant:  # In the others, near-equal scores leave the surest car to rounding.
        cars = detector.find_cars(network, windows, 0.1)
        assert len(cars) == pytest.approx(expected["cars"], abs=2)
        np.testing.assert_allclose(cars[0], expected["surest_car"], atol=1e-3)


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("mdl.fpn.bu_conv1.bn.running_var", None, "lacks fpn.bu_conv1.bn.running_var"),
        ("mdl.fpn.extra", np.ones(1), "no use for fpn.extra"),
        ("mdl.backbone.stages.1.att_blocks.0.att_grid.ls1.gamma", np.ones(1), r"not \(64,\)"),
        ("mdl.yolox_head.cls_preds.0.bias", np.ones(8), "8 classes"),
        ("mdl.yolox_head.obj_preds.2.bias", [np.nan], "not finite"),
    ],
)
def test_weights_must_fit_exactly(detector, save, tiny, name, values, message):
    weights = {key: value for key, value in {**tiny, name: values}.items() if value is not None}
    with pytest.raises(GazelabError, match=message):
        detector.load_network(save(weights))


@pytest.mark.parametrize("length", [0, 100, 1_000_000])
def test_a_broken_download_is_refused(detector, save, tiny, length):
    path = save(tiny)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(GazelabError, match="not an RVT checkpoint"):
        detector.load_network(path)


def test_training_state_is_skipped_and_never_run(torch, detector, save, tiny, tmp_path):
    class Marker:
        def __reduce__(self):
            return shutil.copy, (__file__, str(tmp_path / "ran"))

    parameter = torch.nn.Parameter(torch.ones(1))
    optimiser = torch.optim.AdamW([parameter])
    scheduler = torch.optim.lr_scheduler.OneCycleLR(optimiser, 0.1, total_steps=9)
    parameter.sum().backward()
    optimiser.step()
    # What PyTorch 2.0 saved: a bound method, and through it the scheduler and the optimiser.
    schedulers = [{"anneal_func": scheduler.get_lr}]
    path = save(tiny, lr_schedulers=schedulers, callbacks={"best": Marker()})
    assert detector.load_network(path).size.name == "tiny"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("sensor_shape", [(480, 640), (720, 1280)])
def test_a_car_lands_where_it_is_in_the_scene(
    torch, detector, save, tiny, study, monkeypatch, sensor_shape
):
    # A car, its weaker double, a pedestrian, an unsure car and a car in the padding.
    candidates = [
        [200, 120, 80, 48, 0.9, 0, 0, 0.9],
        [204, 120, 80, 48, 0.8, 0, 0, 0.9],
        [400, 100, 20, 40, 0.9, 0.9, 0, 0.5],
        [500, 100, 20, 40, 0.3, 0, 0, 0.3],
        [100, 520, 20, 20, 0.9, 0, 0, 0.9],
    ]
    monkeypatch.setattr(
        detector.Network, "detect", _reading_all(detector, torch.tensor(candidates))
    )
    shape = (120, 160) if sensor_shape == (480, 640) else (90, 160)
    clip = clip_of([], sensor_shape, grid_px=stretch_grid(sensor_shape, shape) + np.array([5, 1]))
    study = with_scene(study, "s01", np.zeros((*shape, 3)), clip)
    found = one_map(with_model(study, kind="rvt", path=str(save(tiny))), modality="event")
    np.testing.assert_allclose(edges(found.boxes), [[45, 25, 65, 37]], atol=1e-6)
    assert found.on_grid((120, 160)).dtype == bool
    assert found.load()[25:37, 45:65].sum() == found.load().sum() == 240


def _reading_all(detector, candidates):
    """A `detect` that gives these candidates, and still passes the check of the weights."""
    detect = detector.Network.detect
    return lambda *arguments: (detect(*arguments), candidates)[1]


def test_boxes_follow_the_events_weights_and_settings_and_are_cached(
    save, tiny, study, monkeypatch
):
    def run(events=EVENTS, **settings):
        changed = with_scene(study, "s01", np.zeros((120, 160, 3)), clip_of(events, end_us=100_000))
        return one_map(with_model(changed, kind="rvt", path=str(path), **settings), "s01", "event")

    path = save({**tiny, "mdl.yolox_head.cls_preds.0.bias": np.float32([-9, -9, 9])})
    first = run()
    assert first.boxes
    assert run([event for event in EVENTS if event[0] >= 50_000]).key != first.key  # No warm-up.
    assert "no car with a confidence of 0.99" in run(min_confidence=0.99).reason
    with monkeypatch.context() as without_torch:
        without_torch.setitem(sys.modules, "gazelab.analysis.models.rvt_detector", None)
        assert run() == first
    save(tiny)
    assert run().key != first.key
