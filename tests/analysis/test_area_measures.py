"""Visits, first saccades, displays of several images, and areas that every scene shares."""

from dataclasses import replace

import numpy as np
import pytest

from gazelab.analysis import analyze
from gazelab.analysis.areas.first_saccade import first_saccade
from gazelab.analysis.areas.shown_areas import ShownAreas
from gazelab.analysis.areas.small_areas import small_area_notes
from gazelab.errors import GazelabError
from gazelab.protocols.yaml.edit import editing
from gazelab.stimuli.areas import SharedAreas
from gazelab.stimuli.scenes import read_scenes, write_scenes
from gazelab.study import Study
from tests.analysis.designs import two_scenes
from tests.analysis.lab_trials import (
    BETWEEN,
    LEFT,
    LOST,
    ON_LEFT,
    ON_RIGHT,
    add_trials,
    pair,
    shown,
    trial,
)
from tests.analysis.test_areas import draw, rectangle

ON_FACE = 150, 290  # The middle of the face, in the image on the left.


def faces(folder, **areas):
    two_scenes(folder, areas={"leave_out": ["vehicles"], **areas})
    face = {"areas": {"face": rectangle(0, 0, 20, 20, "people")}}
    draw(folder, s01=face, s02=face)
    return Study.open(folder)


@pytest.fixture(scope="module")
def paired(tmp_path_factory):
    study = faces(tmp_path_factory.mktemp("paired"))
    looks = {
        1: [(0.3, ON_FACE), (0.6, ON_LEFT), (1.0, ON_RIGHT), (1.5, ON_FACE)],
        2: [(0.2, LOST), (0.6, ON_LEFT)],
    }
    add_trials(study, "p1", [trial(n, pair(n)) for n in (1, 2)], looks)
    return analyze(study, quick=True)


def of_trial(results, number):
    return results.areas.query(f"trial == {number} and not combined").set_index(["scene", "area"])


def test_each_image_is_an_area_and_shares_are_of_the_display(paired):
    areas = of_trial(paired, 1)
    assert [area for _, area in areas.index] == ["face", "left", "face", "right"]
    assert areas["dwell_s"].tolist() == pytest.approx([0.8, 1.2, 0, 0.5], abs=0.04)
    assert areas["dwell_percent"].tolist() == pytest.approx([40, 60, 0, 25], abs=1)
    assert areas["area_percent"].iloc[[1, 3]].tolist() == pytest.approx([80, 20])
    assert paired.transitions.query("trial == 1")[["from_area", "to_area"]].values.tolist() == [
        ["(elsewhere)", "left: face"],
        ["left: face", "left"],
        ["left", "right"],
        ["right", "left: face"],
    ]


def test_visits_and_the_first_saccade(paired):
    areas = of_trial(paired, 1)
    expected = [0.3, 0.7, np.nan, 0.5]
    assert areas["first_visit_s"].tolist() == pytest.approx(expected, abs=0.03, nan_ok=True)
    assert areas["revisits"].tolist() == [1, 1, 0, 0]
    assert areas["first_saccade_s"].tolist() == pytest.approx([0.3] * 4, abs=0.011)
    assert areas["first_saccade_to_area"].tolist() == [True, True, False, False]


def test_an_image_that_nobody_looked_at_keeps_its_row_and_has_no_times(paired):
    right = paired.observations.query("trial == 2 and area == 'right'").iloc[0]
    assert (right["looked"], right["dwell_s"]) == (False, 0)
    assert right[["first_fixation_s", "first_visit_s"]].isna().all()


def test_a_move_during_loss_has_no_latency(paired):
    assert of_trial(paired, 2)[["first_saccade_s", "first_saccade_to_area"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("onsets_s", "x_deg"),
    [([0, 0.3], [0, 0.9]), ([0.15, 0.4], [0, 5]), ([0, 0.5], [0, 5]), ([], [])],
)
def test_no_first_saccade_is_made_up_from_fixations_alone(onsets_s, x_deg):
    onsets_s, x_deg = np.array(onsets_s), np.array(x_deg)
    assert first_saccade(onsets_s, np.full(len(x_deg), 0.2), np.abs(np.diff(x_deg)), None) is None


def test_positions_lie_in_an_area_a_tag_or_an_image_with_the_margin(paired):
    areas = ShownAreas(paired.dataset, paired.measured_scenes)
    margin_px = 0.5 * paired.trials["x_px_per_deg"][0]
    x_px = [10, 19.4 + margin_px, 19.6 + margin_px, np.nan, -1]
    for name in ("Face", "people"):
        assert areas.contains(0, name, x_px, [10] * 5).tolist() == [True, True, False, False, False]
    assert areas.contains(0, "left", x_px, [10] * 5).tolist() == [True, True, True, False, True]
    assert areas.contains(0, "right", x_px, [10] * 5) is None
    fixations = paired.dataset.during["fixations"].query("trial == 1")
    inside = areas.rows_inside(fixations, "right").to_numpy(object, na_value=None)
    assert inside.tolist() == [None] * 5 + [False, False, False, True, False]


def test_an_image_and_an_area_cannot_have_one_name(tmp_path):
    add_trials(faces(tmp_path), "p1", [trial(1, [shown(1, "s01", name="Face")])])
    with pytest.raises(GazelabError, match="shown as the image Face, and has an area of that"):
        analyze(tmp_path, quick=True)


def test_shared_areas_stretch_to_each_scene_and_to_the_bare_screen(tmp_path):
    folder = faces(tmp_path, margin_deg=0, leave_out=["vehicles", "people"]).stimuli_folder
    shared = SharedAreas(width_px=100, height_px=100, areas={"side": rectangle(0, 0, 25, 100)})
    write_scenes(folder, read_scenes(folder), shared)
    trials = [trial(1, [shown(1, "s01", LEFT)]), trial(2, [shown(2, None, name="word")])]
    looks = {1: [(0, (295, 540)), (0.5, (305, 300))], 2: [(0, (475, 540)), (1.5, BETWEEN)]}
    add_trials(Study.open(tmp_path), "p1", trials, looks)
    areas = analyze(tmp_path, quick=True).areas
    assert areas[["scene", "area"]].values.tolist() == [["s01", "side"], ["(screen)", "side"]]
    assert areas["dwell_s"].tolist() == pytest.approx([0.5, 1.5], abs=0.02)
    assert areas["area_percent"].tolist() == pytest.approx([25, 25])


@pytest.mark.parametrize(("accuracy_deg", "warned"), [(0.8, False), (1.5, True), (None, False)])
def test_an_area_that_is_small_against_the_accuracy_is_named(paired, accuracy_deg, warned):
    trials = paired.trials.assign(accuracy_deg=accuracy_deg).astype({"accuracy_deg": float})
    width_deg = 20 / trials["x_px_per_deg"][1]  # The face on the right. The other is twice as wide.
    trials["accuracy_deg"] *= width_deg / 2
    notes = small_area_notes(replace(paired.dataset, trials=trials), paired.measured_scenes)
    assert [f": face in s02 ({width_deg:.1f}°). Looks" in note for note in notes] == [True] * warned


def test_the_protocols_conventions_reach_the_fixations_past_the_cache(tmp_path):
    add_trials(faces(tmp_path), "p1", [trial(1, [shown(1, "s01")])], {1: [(1, (990, 540))]})
    assert len(analyze(tmp_path, quick=True).fixations) == 2
    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["analysis"]["fixations"] = {"start": "landing", "min_saccade_deg": 1.5}
    results = analyze(tmp_path, quick=True)
    assert len(results.fixations) == 1
    assert results.provenance["settings"]["analysis"]["fixations"]["min_saccade_deg"] == 1.5
