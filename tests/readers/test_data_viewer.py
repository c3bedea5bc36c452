"""Data Viewer's fixation reports and sample reports."""

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis import fixations_of, import_recordings, read_recordings
from tests.readers.recordings import POINTS, SCREEN, assert_found, samples, saved


@pytest.mark.parametrize(
    ("name", "separator", "variable"),
    [
        ("data_viewer_fixations.csv", ",", "page_name"),
        ("data_viewer_fixations.xls", "\t", "Target"),
    ],
)
def test_real_reports_keep_every_fixation_in_its_trial(data, name, separator, variable):
    path = data / "formats" / name
    table, recordings = pd.read_csv(path, sep=separator), read_recordings(path, **SCREEN)
    found = fixations_of(recordings)
    np.testing.assert_allclose(found[["x_px", "y_px"]], table[["CURRENT_FIX_X", "CURRENT_FIX_Y"]])
    np.testing.assert_allclose(found["duration_s"] * 1000, table["CURRENT_FIX_DURATION"])
    labels = [
        (run.participant, trial.variables[variable])
        for run in recordings
        for trial in run.trials
        for _ in run.time_us[run.rows_between(trial.onset_us, trial.presentations[0].offset_us)]
    ]
    assert labels == list(zip(table.iloc[:, 0].astype(str), table[variable], strict=True))


def fixation_report():
    return pd.DataFrame(
        {
            "RECORDING_SESSION_LABEL": "s1",
            "TRIAL_INDEX": [1, 1, 1, 2, 2],
            "Trial_Index_": [7, 7, 7, 8, 8],
            "Session_Name_": "s1",
            "CURRENT_FIX_START": [8, 300, 700, 250, 600],
            "CURRENT_FIX_DURATION": 200,
            "CURRENT_FIX_X": [100.5, 200, 300, 400, 500],
            "CURRENT_FIX_Y": 400,
            "NEXT_SAC_AMPLITUDE": [2, 2, ".", 2, "."],
            "side": ["left"] * 3 + ["UNDEFINEDnull"] * 2,
        }
    )


@pytest.mark.parametrize("indexed", [True, False])
def test_a_trial_begins_at_the_reports_zero_or_with_a_fixation_under_way(tmp_path, indexed):
    table = fixation_report().drop(columns=[] if indexed else "TRIAL_INDEX")
    path = saved(tmp_path / "report.xls", table, sep="\t")
    (recording,) = read_recordings(path, **SCREEN)
    first, second = recording.trials
    assert (first.onset_us, recording.time_us[3] - second.onset_us) == (8000, 250_000)
    assert dict(first.variables) == {"Trial_Index_": "7", "side": "left"}
    assert dict(second.variables) == {"Trial_Index_": "8"}
    assert len(import_recordings(tmp_path / "study", path, **SCREEN).sessions[0].trials) == 2


def test_a_column_of_images_names_each_trials(tmp_path):
    table = fixation_report().assign(image=["a.png"] * 3 + ["b.png"] * 2, word=list("aabcc"))
    (recording,) = read_recordings(saved(tmp_path / "report.csv", table), **SCREEN)
    assert [media.name for media in recording.media] == ["a.png", "b.png"]
    assert "are no variables: word." in " ".join(recording.notes)


def test_the_trackers_clock_and_an_interest_period_are_used(tmp_path):
    starts_ms = np.array([5000] * 3 + [9000] * 2)
    table = fixation_report().assign(TRIAL_START_TIME=starts_ms, IP_START_TIME=starts_ms + 100)
    (recording,) = read_recordings(saved(tmp_path / "report.txt", table, sep="\t"), **SCREEN)
    assert (recording.time_us // 1000).tolist() == [5008, 5300, 5700, 9250, 9600]
    assert [trial.onset_us // 1000 for trial in recording.trials] == [5008, 9100]


@pytest.mark.parametrize("indexed", [True, False])
def test_a_sample_report_has_its_eye_pupil_messages_and_variables(tmp_path, indexed):
    gaze = pd.concat([samples(), samples(seed=1, start_ms=9000)], ignore_index=True)
    table = pd.DataFrame({"RECORDING_SESSION_LABEL": "s1", "TIMESTAMP": gaze["time_ms"]})
    table = table.assign(LEFT_GAZE_X=".", LEFT_GAZE_Y=".", LEFT_PUPIL_SIZE=".")
    table = table.assign(RIGHT_GAZE_X=gaze["x_px"], RIGHT_GAZE_Y=gaze["y_px"], RIGHT_PUPIL_SIZE=900)
    table = table.assign(SAMPLE_MESSAGE=".", load=np.repeat(["low", "high"], 200)).astype(object)
    table.loc[230, "SAMPLE_MESSAGE"] = "cue;SYNCTIME"
    table.loc[399, ["RIGHT_GAZE_X", "RIGHT_GAZE_Y", "RIGHT_PUPIL_SIZE"]] = "."
    table = table.assign(TRIAL_INDEX=np.repeat([1, 2], 200)) if indexed else table
    path = saved(tmp_path / "report.txt", table, sep="\t")
    (recording,) = read_recordings(path, **SCREEN)
    assert_found(fixations_of([recording])[: len(POINTS)])
    assert (list(recording.gaze().pupils), recording.gaze().valid.sum()) == (["right"], 399)
    assert recording.device.pupil_unit == "area_au"
    found = [(trial.onset_us // 1000, trial.variables["load"]) for trial in recording.trials]
    assert found == [(5000, "low"), (9300, "high")]
    (cued,) = read_recordings(path, onset_message="cue", **SCREEN)[0].trials
    assert (cued.onset_us, cued.variables["load"]) == (9_300_000, "high")
