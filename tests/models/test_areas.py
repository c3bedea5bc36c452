"""A model's boxes as areas of interest."""

import sys
from types import SimpleNamespace

import numpy as np
import pytest

from gazelab.analysis import analyze
from gazelab.errors import GazelabError
from gazelab.protocols.yaml.edit import editing
from gazelab.stimuli.scenes import write_scenes
from gazelab.study import Study
from tests.analysis.designs import two_scenes
from tests.models.studies import clip_of, edges
from tests.studies import add_session, vehicles

CAR = [40, 30, 80, 60]


@pytest.fixture
def network(monkeypatch):
    """Stands in for the adapter to PyTorch, and finds one car."""
    adapter = SimpleNamespace(
        load_network=lambda _: SimpleNamespace(training=SimpleNamespace(input_width_px=304)),
        find_cars=lambda *_: np.array([CAR], float),
    )
    monkeypatch.setitem(sys.modules, "gazelab.analysis.models.rvt_detector", adapter)


def study_with(folder, kind, with_events):
    """No comparison names the model. `with_events` gives the modality that has them, by scene."""
    scenes = dict(two_scenes(folder, areas={"margin_deg": 0}).scenes)
    clip_of([(0, 1, 1, 1)]).save(folder / "stimuli" / "clip.npz")
    for name, modality in with_events.items():
        images = dict(scenes[name].images)
        images[modality] = images["event"].model_copy(update={"events": "clip.npz"})
        scenes[name] = scenes[name].model_copy(update={"images": images})
    write_scenes(folder / "stimuli", scenes)
    with editing(folder / "protocol.yaml") as protocol:
        protocol["models"]["m"] = {"kind": kind, "path": "protocol.yaml"}
        protocol["analysis"]["areas"].update(model="m", model_tag="vehicles")
    study = Study.open(folder)
    add_session(study, "a1", "A", lambda _: [(10, 10, 0.2), (60, 45, 0.7)])
    return study


@pytest.mark.usefixtures("network")
def test_rvt_reads_each_scene_s_events_without_a_comparison(tmp_path):
    results = analyze(study_with(tmp_path, "rvt", {"s01": "event", "s02": "dvs"}), quick=True)
    for scene in ("s01", "s02"):
        np.testing.assert_allclose(edges(vehicles(results.measured_scenes[scene])), [CAR])
    assert results.areas.query("area == 'car 1'")["dwell_s"].tolist() == pytest.approx([0.7] * 2)


@pytest.mark.parametrize(
    ("kind", "remedy"), [("rvt", "RVT reads events"), ("itti-koch", "of kind detr, rvt or boxes")]
)
def test_a_model_that_gives_no_boxes_says_why(tmp_path, kind, remedy):
    with pytest.raises(GazelabError, match=f"areas.model: m gives no boxes.*{remedy}"):
        analyze(study_with(tmp_path, kind, {}), quick=True)
