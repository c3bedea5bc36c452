"""Looks at areas in clips, against gaze whose answers are known."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis import analyze, prepare_dataset
from gazelab.analysis.areas.area_tables import area_tables
from gazelab.analysis.areas.dwell_time import DWELL_MEASURES
from gazelab.analysis.areas.measured_scenes import measured_scenes, unmeasured_area_notes
from gazelab.analysis.areas.small_areas import small_area_notes
from gazelab.analysis.maps.trails import PIECE_S, clip_trails
from gazelab.analysis.report.area_summaries import area_means
from gazelab.errors import GazelabError
from gazelab.geometry import Rect
from gazelab.progress import silent
from gazelab.stimuli.areas import Area
from gazelab.stimuli.scenes import write_scenes
from gazelab.study import Study
from tests.analysis.clip_trials import (
    RECT,
    add_viewing,
    box,
    clip_study,
    clip_trial,
    dot_area,
    flips,
    on_dot,
)
from tests.analysis.lab_trials import at_us, shown, trial
from tests.studies import add_session, make_study

STALL_S = 1.0, 1.7
FOLLOWS, STALLED, WAITS, AT_EDGE, CUT_SHORT, RETURNS = range(1, 7)
AREAS = {
    "dot": dot_area(tags=["dots"]),
    "delayed": dot_area(1),
    "late": dot_area(visible_s=[[1.2, 1.6], [2, 2.4]], tags=["dots"]),
    "corner": Area.model_validate(box(20, 20, 30)),
}


def _no_margin(protocol):
    protocol["analysis"] = {"areas": {"margin_deg": 0}}
    protocol["comparisons"], protocol["contrasts"], protocol["effects"] = {}, {}, {}


def _gaze(number, time_s):
    x_px, y_px = on_dot(time_s)
    if number == WAITS:
        return on_dot(1.5 + 0 * time_s)
    if number == AT_EDGE:
        return x_px, y_px + 8 + np.random.default_rng(0).normal(0, 0.3, len(time_s))
    if number == RETURNS:
        away = (time_s < 0.3) | ((time_s > 1.7) & (time_s < 2.2))
        return np.where(away, 20, x_px), np.where(away, 20, y_px)
    return x_px, y_px


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    study = clip_study(tmp_path_factory.mktemp("clips") / "study", AREAS, _no_margin)
    lengths_s = {number: 1.1 if number == CUT_SHORT else 3 for number in range(1, 7)}
    trials = [clip_trial(n, f"s0{n}", length_s) for n, length_s in lengths_s.items()]
    log = [flips(n, STALL_S if n == STALLED else (0, 0), s) for n, s in lengths_s.items()]
    add_viewing(study, "p1", trials, _gaze, log)
    return analyze(study, quick=True)


def of(results, number):
    return results.areas[results.areas["trial"] == number].set_index("area")


def steps(table, number):
    own = table[table["trial"] == number]
    return {(row.from_area, row.to_area): row.count for row in own.itertuples()}


def test_following_dwells_on_the_area_and_not_on_its_path_a_second_later(results):
    areas = of(results, FOLLOWS)
    assert areas.loc["dot", ["dwell_percent", "visits", "started_inside"]].tolist() == [
        100,
        1,
        True,
    ]
    assert areas.loc["delayed", ["dwell_s", "looked"]].tolist() == [0, False]
    assert areas.loc["all dots", "dwell_s"] == pytest.approx(3)
    assert len(pd.read_csv(results.folder / "pursuits.csv")) == len(results.pursuits) > 0


@pytest.mark.parametrize("number", [STALLED, WAITS, AT_EDGE, RETURNS])
def test_dwell_is_what_a_loop_over_the_files_gives(results, number):
    folder = results.study.sessions_folder / "p1"
    gaze, log = (pd.read_csv(folder / name, sep="\t") for name in ("gaze.tsv", "frames.tsv"))
    log = log[log["trial"] == number][["time_us", "clip_us"]].to_numpy().tolist()
    looks = pd.concat([results.fixations, results.pursuits]).query("trial == @number")
    spans_s = list(zip(looks["onset_s"], looks["onset_s"] + looks["duration_s"], strict=True))
    dwell_s = dict.fromkeys(["dot", "delayed", "late"], 0)
    for time_us, x, y in gaze[["system_time_us", "left_x_norm", "left_y_norm"]].to_numpy():
        time_s = (time_us - at_us(number)) / 1e6
        start_s, end_s = max(time_s, 0), min(time_s + 0.01, 3)
        if start_s >= end_s or not any(a < (start_s + end_s) / 2 < b for a, b in spans_s):
            continue
        clip_s = max([0, *(clip_us for flip_us, clip_us in log if flip_us <= time_us)]) / 1e6
        x_px, y_px = (x * 1920 - RECT.left_px) / 9, y * 1080 / 9
        for name in dwell_s:
            centre_px = 16 + 128 * (clip_s - (name == "delayed")) / 3
            there = name != "late" or 1.2 <= clip_s < 1.6 or 2 <= clip_s < 2.4
            if there and abs(x_px - centre_px) <= 8 and abs(y_px - 60) <= 8:
                dwell_s[name] += end_s - start_s
    assert of(results, number)["dwell_s"][list(dwell_s)].to_dict() == pytest.approx(dwell_s)


def test_a_frame_that_stayed_keeps_its_areas(results):
    areas = of(results, STALLED)
    # The eyes went on at 42.7 px/s, and left the box after 8 px.
    assert areas.loc["dot", "dwell_s"] == pytest.approx(3 - 0.7 + 8 / 42.7, abs=0.02)
    assert areas.loc["dot", "visits"] == 2
    assert areas.loc["late", ["appeared_s", "visible_s"]].tolist() == pytest.approx([2, 0.4])


def test_an_area_that_passes_a_fixation_is_looked_at_while_it_does(results):
    dot = of(results, WAITS).loc["dot"]
    assert dot["dwell_s"] == pytest.approx(16 / 42.7, abs=0.04)
    assert dot["first_fixation_s"] == pytest.approx(1.5 - 8 / 42.7, abs=0.04)
    assert (dot["visits"], dot["area_fixations"], dot["started_inside"]) == (1, 1, False)


def test_gaze_that_trembles_across_an_edge_is_one_visit(results):
    gaze = results.dataset.clip_gaze(AT_EDGE - 1)
    assert np.count_nonzero(np.diff(gaze.y_px + 0.5 <= 68)) > 100
    dot = of(results, AT_EDGE).loc["dot"]
    assert (dot["visits"], dot["dwell_percent"]) == (1, pytest.approx(50, abs=8))
    assert of(results, AT_EDGE).loc["late", "visits"] == 2


def test_visibility_and_the_time_from_appearing(results):
    late = of(results, FOLLOWS).loc["late"]
    names = ["visible_s", "appeared_s", "dwell_s", "visible_dwell_percent", "first_visit_s"]
    assert late[names].tolist() == pytest.approx([0.8, 1.2, 0.8, 100, 0.4])
    assert late["appearance_to_look_s"] == pytest.approx(0.003)
    assert late["area_percent"] == pytest.approx(100 * 16**2 / (160 * 120) * 0.8 / 3, rel=0.1)


def test_an_area_that_appears_under_the_eyes_gives_no_latency(tmp_path):
    study = clip_study(tmp_path, {"late": AREAS["late"], "corner": AREAS["corner"]}, _no_margin)

    def gaze(number, time_s):  # From the corner to the dot, before it appears or 0.2 s after.
        return np.where(time_s < (0.5, 1.4)[number - 1], 20, on_dot(time_s))

    add_viewing(study, "p1", [clip_trial(1), clip_trial(2)], gaze)
    areas = _tables(study)[1]["areas"]
    inside = areas.groupby("area")["appeared_inside"].agg(list)
    assert (list(inside["late"]), list(inside["corner"])) == ([True, False], [True, True])
    means = area_means(areas, ["area"]).set_index("area")["appearance_to_look_s"]
    assert means["late"] == pytest.approx(0.2, abs=0.03)
    assert math.isnan(means["corner"])


def test_gaze_during_a_stall_still_leaves_a_trail(results):
    trails = clip_trails(results.dataset).query("row == @STALLED - 1")
    assert trails["duration_s"].sum() > 2.5
    assert trails["duration_s"].max() < 2 * PIECE_S


def test_an_area_that_never_appeared_is_missing(results):
    for table in (results.areas, results.observations):
        late = table.query("trial == @CUT_SHORT and area == 'late'").iloc[0]
        assert late["visible_s"] == 0
        assert late[[*DWELL_MEASURES, "appeared_s", "area_percent"]].isna().all()


def test_visits_the_first_saccade_and_transitions(results):
    areas = of(results, RETURNS)
    assert areas["visits"][["dot", "corner"]].tolist() == [2, 2]
    assert areas["started_inside"][["dot", "corner"]].tolist() == [False, True]
    assert areas["first_saccade_to_area"][["dot", "corner"]].tolist() == [True, False]
    assert areas.loc["dot", "first_saccade_s"] == pytest.approx(0.3, abs=0.02)
    assert areas.loc["dot", "first_visit_s"] == pytest.approx(1.4, abs=0.04)
    assert math.isnan(of(results, FOLLOWS).loc["dot", "first_saccade_s"])


def _tables(study):
    dataset = prepare_dataset(study)
    return dataset, area_tables(dataset, dataset.study.scenes)


def test_transitions_do_not_flicker_between_neighbours(tmp_path):
    below = [{"time_s": t, **box(16 + 128 * t / 3, 76)} for t in (0, 3)]
    areas = {"dot": AREAS["dot"], "corner": AREAS["corner"], "below": Area(keyframes=below)}
    study = clip_study(tmp_path / "study", areas, _no_margin)
    add_viewing(study, "p1", [clip_trial(AT_EDGE), clip_trial(RETURNS)], _gaze)
    transitions = _tables(study)[1]["transitions"]
    assert sum(steps(transitions, AT_EDGE).values()) <= 1
    assert steps(transitions, RETURNS) == {("corner", "dot"): 2, ("dot", "corner"): 1}


@pytest.mark.parametrize("seed", range(2))
def test_still_areas_get_from_ready_fixations_on_a_clip_what_an_image_gives(tmp_path, seed):
    random = np.random.default_rng(seed)
    places = random.uniform((40, 30, 30), (120, 90, 60), (4, 3))
    areas = {f"a{n}": Area.model_validate(box(*place)) for n, place in enumerate(places)}
    looks = {f"s{n:02}": random.uniform((0, 0, 0.05), (170, 120, 0.3), (9, 3)) for n in range(21)}
    still = make_study(tmp_path / "still")
    scenes = {name: scene.revised(areas=areas) for name, scene in still.scenes.items()}
    write_scenes(still.stimuli_folder, scenes)
    found = []
    for study in (Study.open(still.folder), clip_study(tmp_path / "clip", areas)):
        add_session(study, "p1", "A", lambda cell: looks[cell.scene])
        found.append(_tables(study)[1])
    for name, table in found[0].items():
        pd.testing.assert_frame_equal(
            found[1][name][table.columns], table, check_dtype=False, atol=2e-5
        )


@pytest.fixture
def mixed(tmp_path):
    """Its scenes have a clip as `rgb`, but for s02, and a still image as `event`."""
    study = clip_study(tmp_path / "study", AREAS, _no_margin)
    image = make_study(tmp_path / "still").scenes["s01"].images["rgb"]
    (tmp_path / "still" / "stimuli" / image.file).rename(study.stimuli_folder / image.file)
    scenes = dict(study.scenes)
    scenes["s02"] = scenes["s02"].revised(
        images={"rgb": image, "event": scenes["s01"].images["rgb"]}
    )
    write_scenes(study.stimuli_folder, scenes)
    return Study.open(study.folder)


def test_a_still_image_of_a_moving_scene_has_only_its_still_areas(mixed):
    add_viewing(mixed, "p1", [clip_trial(1), clip_trial(RETURNS, "s02")], _gaze)
    dataset, tables = _tables(mixed)
    still = tables["areas"].query("scene == 's02'")
    assert still[["area", "visible_s", "appeared_s"]].to_numpy().tolist() == [["corner", 3, 0]]
    assert "still images of s02" in unmeasured_area_notes(dataset, mixed.scenes)[0]
    assert set(dataset.pursuits["trial"]) == {1}


def test_a_clip_beside_an_image_shares_its_looks(mixed):
    beside = shown(1, "s02", Rect(0, 0, 240, 180), 3, name="picture")
    both = trial(1, [shown(1, "s01", RECT, 3, name="film"), beside])
    add_viewing(mixed, "p1", [both], lambda _, t: np.where(t < 1, [[-23.8], [3]], on_dot(t)))
    tables = _tables(mixed)[1]
    dwell_s = tables["areas"].set_index(["presentation", "area"])["dwell_s"]
    assert [dwell_s[2, "corner"], dwell_s[2, "picture"], dwell_s[1, "dot"]] == pytest.approx(
        [1, 1, 2], abs=0.04
    )
    assert ("picture: corner", "film: dot") in steps(tables["transitions"], 1)


def test_a_small_moving_area_is_noted(tmp_path):
    shrinking = [{"time_s": t, **box(80, 60, size)} for t, size in ((0, 40), (0.5, 3))]
    study = clip_study(tmp_path / "study", {"far": Area(keyframes=shrinking), "dot": AREAS["dot"]})
    add_viewing(study, "p1", [clip_trial(1)], _gaze)
    dataset = prepare_dataset(study)
    dataset = replace(dataset, trials=dataset.trials.assign(accuracy_deg=0.5))
    (note,) = small_area_notes(dataset, study.scenes)
    assert note.startswith("1 area is")
    assert "far in s01" in note


def test_a_models_boxes_are_refused_as_areas_of_a_clip(tmp_path):
    def edit(protocol):
        protocol["models"]["found"] = {"kind": "detr"}
        protocol["analysis"] = {"areas": {"model": "found"}}

    with pytest.raises(GazelabError, match="s01 has a clip, and a model's boxes do not follow"):
        measured_scenes(clip_study(tmp_path / "study", {}, edit), ["s01"], {}, silent)
