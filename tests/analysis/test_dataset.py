"""The dataset's samples against `gaze.tsv` and `events.jsonl`, read here without gazelab."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from gazelab.analysis import analyze, prepare_dataset
from gazelab.errors import GazelabError
from gazelab.session.columns import write_columns
from tests.analysis.designs import add_viewers, two_scenes
from tests.studies import add_session

STORED = Path(__file__).parents[1] / "stored"
TABLES = "participants", "trials", "exclusions", "fixations", "saccades", "blinks"


def stored(name, tmp_path):
    return shutil.copytree(STORED / name, tmp_path / name)


def events_of(session):
    return [json.loads(line) for line in (session / "events.jsonl").read_text().splitlines()]


def write_events(session, events):
    (session / "events.jsonl").write_text("".join(f"{json.dumps(each)}\n" for each in events))


def expected_samples(study, participant, trial):
    """The eyes' plain mean, and the number of eyes that it is of."""
    session = study / "sessions" / participant
    own = {each["event"]: each for each in events_of(session) if each.get("trial") == trial}
    onset, rect = own["onset"], own["onset"]["rect"]
    screen = json.loads((session / "session.json").read_text())["screen"]
    scene = yaml.safe_load((study / "stimuli/scenes.yaml").read_text())["scenes"][onset["scene"]]
    rows = pd.read_csv(session / "gaze.tsv", sep="\t").query(f"run == {onset['run']}")
    end_us = own["offset"]["time_us"] if "offset" in own else rows["system_time_us"].max()
    rows = rows[rows["system_time_us"].between(onset["time_us"], end_us, "left")]
    x, y = rows.filter(like="x_norm"), rows.filter(like="y_norm")
    across = (x.mean(axis=1) * screen["width_px"] - rect["left_px"]) / rect["width_px"]
    down = (y.mean(axis=1) * screen["height_px"] - rect["top_px"]) / rect["height_px"]
    columns = {
        "time_s": (rows["system_time_us"] - onset["time_us"]) / 1e6,
        "x_px": across * scene["width_px"] - 0.5,
        "y_px": down * scene["height_px"] - 0.5,
        "pupil_mm": rows.filter(like="pupil_mm").mean(axis=1),
    }
    return pd.DataFrame(columns).reset_index(drop=True), x.count(axis=1).to_numpy()


@pytest.mark.parametrize(
    ("name", "participant", "trials", "eyes"),
    [
        pytest.param("format-1-recorded", "sim02", 4, 2, id="recorded"),
        pytest.param("format-1-recorded", "cut01", 4, 2, id="killed and resumed"),
        pytest.param("format-1-imported-samples", "P01", 3, 1, id="imported"),
    ],
)
def test_samples_are_those_of_the_file_in_the_scenes_pixels(
    tmp_path, name, participant, trials, eyes
):
    study = stored(name, tmp_path)
    dataset = prepare_dataset(study)
    counts = dataset.trials.set_index(["participant", "trial"])["samples"]
    for trial in range(1, trials + 1):
        dataset.samples(*counts.index[-1])  # Somebody else's, in between.
        expected, tracked = expected_samples(study, participant, trial)
        samples = dataset.samples(participant, trial)
        assert len(samples) == len(expected) == counts[participant, trial] > 10
        np.testing.assert_allclose(samples["time_s"], expected["time_s"], rtol=0, atol=1e-9)
        assert (tracked == eyes).mean() > 0.5
        pd.testing.assert_frame_equal(samples[tracked == eyes], expected[tracked == eyes])
        assert samples["x_px"].isna().tolist() == (tracked == 0).tolist()


@pytest.fixture
def steady(tmp_path):
    """A second of eyes that differ by 12 scene pixels and 1 mm. The left is lost from 0.3 s."""
    study = two_scenes(tmp_path, scenes=["s01"])
    session = add_session(study, "p", "A", lambda _: [(80, 60, 0.8)], sampled=True)
    time_us = np.arange(1_000_000, 3_000_000, 10_000)
    columns = {"run": np.ones(200, int), "system_time_us": time_us}
    for eye, x_norm, pupil_mm in (("left", 0.5, 3.0), ("right", 0.5 + 12 * 9 / 1920, 4.0)):
        values = {"x_norm": x_norm, "y_norm": 0.5, "pupil_mm": pupil_mm}
        values |= {"point_valid": 1, "pupil_valid": 1}
        columns |= {f"{eye}_{name}": np.full(200, value) for name, value in values.items()}
    for name in ("point_valid", "pupil_valid"):
        columns[f"left_{name}"][130:] = 0
    columns["right_pupil_mm"][190:] = -1
    (session / "gaze.tsv").unlink()
    write_columns(session / "gaze.tsv", columns)
    return study


def test_losing_one_eye_moves_neither_the_position_nor_the_pupil(steady):
    samples = prepare_dataset(steady).samples("p", 1)
    np.testing.assert_allclose(samples["x_px"], np.full(100, 79.5 + 6))
    np.testing.assert_allclose(samples["pupil_mm"], [3.5] * 90 + [np.nan] * 10)


def test_changing_the_samples_that_one_got_changes_no_others(steady):
    dataset = prepare_dataset(steady)
    mine = dataset.samples("p", 1)
    mine["pupil_mm"] -= 3
    assert dataset.samples("p", 1)["pupil_mm"][0] == 3.5


def test_an_eye_that_the_operator_left_out_is_not_in_the_samples(steady):
    onset, offset = events_of(session := steady.sessions_folder / "p")
    accepted = {"run": 1, "time_us": 0, "event": "calibration_accepted", "eyes": ["right"]}
    write_events(session, [accepted, onset, offset])
    first = prepare_dataset(steady).samples("p", 1).iloc[0]
    np.testing.assert_allclose(first, [0, 79.5 + 12, 59.5, 4])


def test_each_presentation_of_a_trial_has_its_own_row_fixations_and_samples(tmp_path):
    study = two_scenes(tmp_path)
    spots = {"s01": [(20, 30, 0.3)], "s02": [(100, 90, 0.3), (40, 50, 0.4)]}
    session = add_session(study, "p", "A", lambda seen: spots[seen.scene], sampled=True)
    write_events(session, [each | {"trial": 1} for each in events_of(session)])
    dataset = prepare_dataset(study)
    shown = dataset.trials[["trial", "presentation", "scene", "fixations"]]
    assert shown.to_numpy().tolist() == [[1, 1, "s01", 1], [1, 2, "s02", 2]]
    assert dataset.participants["trials"].tolist() == [1]
    used = dataset.fixations[dataset.fixations["used"]]
    x_px = [used["x_px"].iloc[rows].round().tolist() for rows in dataset.rows_by_trial(used)]
    assert x_px == [[20], [100, 40]]
    last = dataset.samples("p", 1, presentation=2).iloc[-1]
    np.testing.assert_allclose(last, [0.89, 40, 50, np.nan])


def test_any_table_can_have_the_variables_of_its_trial_scene_and_participant(tmp_path):
    study = two_scenes(tmp_path)
    add_session(study, "gone", "A", lambda _: [(5, 5, 1)], excluded="ill", answers={"age": "99"})
    for who, group, age in (("old", "A", "70"), ("young", "B", "20")):
        add_session(study, who, group, lambda _: [(5, 5, 1), (9, 9, 1)], answers={"age": age})
    dataset = prepare_dataset(study)
    assert dataset.variables.query("answer_age > 30")["task"].tolist() == ["free_viewing"] * 2
    some = dataset.fixations.iloc[[7, 0]]
    joined = some.merge(dataset.variables)[["answer_age", "scene_source", "scene"]]
    assert joined.to_numpy().tolist() == [[20, "test", "s02"], [70, "test", "s01"]]
    assert dataset.trial_index(some).tolist() == [3, 0]
    with pytest.raises(GazelabError, match="no trial 9 of participant young"):
        dataset.trial_index(some.assign(trial=9))


def test_a_trials_own_variables_can_be_selected_by(tmp_path):
    study = two_scenes(tmp_path)
    session = add_session(study, "p", "A", lambda _: [(5, 5, 1)])
    first, *others = events_of(session)
    write_events(session, [first | {"variables": {"target": "absent"}}, *others])
    assert prepare_dataset(study).variables.query("target == 'absent'")["trial"].tolist() == [1]


def test_preparing_a_study_and_reading_its_samples_leaves_it_untouched(tmp_path):
    study = stored("format-1-recorded", tmp_path)

    def state():
        return {path: path.stat().st_mtime_ns for path in (study, *study.rglob("*"))}

    before, dataset = state(), prepare_dataset(study)
    assert len(dataset.samples("cut01", 3))
    assert state() == before


def test_an_analysis_has_the_same_tables_with_its_cache_cold_or_warm(tmp_path):
    study = stored("format-1-recorded", tmp_path)
    dataset = prepare_dataset(study)
    for results in (analyze(study, quick=True), analyze(study, quick=True)):
        for name in TABLES:
            assert set(getattr(dataset, name)["gaze"]) == {"simulated"}
            pd.testing.assert_frame_equal(getattr(results, name), getattr(dataset, name))
        assert results.dataset.samples("sim01", 1).equals(dataset.samples("sim01", 1))


def test_samples_are_read_only_when_they_are_asked_for(tmp_path):
    study = add_viewers(two_scenes(tmp_path), 1, sampled=True)
    dataset = prepare_dataset(study)
    (study.sessions_folder / "p0" / "gaze.tsv").unlink()
    assert len(dataset.samples("p1", 1))
    with pytest.raises(GazelabError, match=r"gaze\.tsv is missing"):
        dataset.samples("p0", 1)


def test_asking_for_samples_that_do_not_exist_names_the_cause(tmp_path):
    dataset = prepare_dataset(add_viewers(two_scenes(tmp_path), 1))
    with pytest.raises(GazelabError, match="imported from fixations"):
        dataset.samples("p0", 1)
    for which in (("nobody", 1), ("p0", 3), ("p0", 1, 0), ("p0", 1, 2)):
        with pytest.raises(GazelabError, match="There is no trial"):
            dataset.samples(*which)
