"""Times in any form read as a clean file's do."""

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis.readers import fixations_of, read_recordings
from gazelab.errors import GazelabError
from tests.readers.recordings import SCREEN, samples, saved

CLEAN = samples(start_ms=0)
GAZE = CLEAN.drop(columns="time_ms")
OVER_MIDNIGHT = pd.Timestamp("2026-02-01 23:59:59") + pd.to_timedelta(CLEAN["time_ms"], "ms")


def read(tmp_path, rows, **hints):
    return read_recordings(saved(tmp_path / "gaze.csv", rows), **SCREEN | hints)


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d %H:%M:%S.%f", "%Y-%m-%dT%H:%M:%S.%f+01:00", "%d.%m.%Y %H:%M:%S,%f"),
        *("%d/%m/%Y %H:%M:%S.%f", "%m/%d/%y %I:%M:%S.%f %p", "%d %b %Y %H:%M:%S.%f", "%H:%M:%S.%f"),
    ],
)
def test_dates_and_times_of_day_run_on_over_midnight(tmp_path, form):
    rows = GAZE.assign(time=OVER_MIDNIGHT.dt.strftime(form)).sample(frac=1, random_state=0)
    [recording] = read(tmp_path, rows)
    np.testing.assert_array_equal(recording.time_us - recording.time_us[0], CLEAN["time_ms"] * 1000)
    np.testing.assert_allclose(recording.gaze().eyes_px["combined"], GAZE)


def test_an_order_of_day_and_month_that_matters_is_not_guessed(tmp_path):
    days = np.repeat(["01/02/2026 ", "05/02/2026 "], 100)
    rows = GAZE.assign(time=days + (OVER_MIDNIGHT + pd.Timedelta("9h")).dt.strftime("%H:%M:%S.%f"))
    with pytest.raises(GazelabError, match="could begin with the day or with the month"):
        read(tmp_path, rows)
    assert len(read(tmp_path, rows.assign(participant=np.repeat(["A", "B"], 100)))) == 2


def test_a_time_that_is_none_is_named(tmp_path):
    rows = GAZE.assign(time=OVER_MIDNIGHT.dt.strftime("%Y-%m-%d %H:%M:%S.%f"))
    rows.loc[7, "time"] = "2026-02-31 10:00:00.0"
    with pytest.raises(GazelabError, match="2026-02-31"):
        read(tmp_path, rows)


def test_trials_can_be_listed_by_the_time_of_day_and_without_images(tmp_path):
    (table := tmp_path / "trials.csv").write_text(
        "trial,condition,onset,offset\n1,easy,23:59:59.2,23:59:59.9\n2,hard,23:59:59.9,0:00:00.5\n"
    )
    [recording] = read(tmp_path, GAZE.assign(time=OVER_MIDNIGHT.dt.strftime("%T.%f")), trials=table)
    spans_ms = [(s.onset_us, s.offset_us) - recording.time_us[0] for s in recording.showings]
    np.testing.assert_array_equal(spans_ms, [(200_000, 900_000), (900_000, 1_500_000)])
    assert [trial.variables["condition"] for trial in recording.trials] == ["easy", "hard"]


def test_each_millisecond_twice_is_two_kilohertz(tmp_path):
    rows = GAZE.assign(time_ms=np.arange(200) // 2 + 700 * (np.arange(200) >= 100))
    rows.loc[31, ["x_px", "y_px"]] = np.nan
    [recording] = read(tmp_path, rows)
    expected_us = 500 * np.arange(200) + 700_000 * (np.arange(200) >= 100)
    np.testing.assert_array_equal(recording.time_us, expected_us)
    assert np.flatnonzero(~recording.gaze().valid).tolist() == [31]


@pytest.mark.parametrize("seed", range(6))
def test_bursts_of_any_size_and_jitter_come_to_an_even_pace(tmp_path, seed):
    rng, size = np.random.default_rng(seed), 2 + seed
    burst = np.arange(200) // size
    time_ms = 10 * size * burst + rng.uniform(0, 3, 200)[burst] + 0.05 * (np.arange(200) % size)
    [recording] = read(tmp_path, GAZE.assign(time=time_ms))
    np.testing.assert_allclose(recording.time_us / 1000, CLEAN["time_ms"], atol=4)
    assert recording.rate_hz == pytest.approx(100, abs=1)


def test_a_row_for_each_eye_is_no_burst(tmp_path):
    rows = pd.concat([CLEAN, CLEAN.assign(x_px=CLEAN["x_px"] + 20)]).sort_index(kind="stable")
    with pytest.raises(GazelabError, match="give each eye its own columns"):
        read(tmp_path, rows)


def test_samples_that_were_dropped_are_no_burst(tmp_path):
    rows = CLEAN[np.arange(200) % 20 < 3]
    np.testing.assert_array_equal(read(tmp_path, rows)[0].time_us, rows["time_ms"] * 1000)


@pytest.mark.parametrize(
    ("onset", "duration", "unit"),
    [
        *(("onset_s", "duration_ms", None), ("onset", "duration_ms", None)),
        *(("onset", "duration", "s"), ("onset", "duration", "ms")),
    ],
)
def test_onsets_in_seconds_beside_durations_in_milliseconds(tmp_path, onset, duration, unit):
    rows = pd.DataFrame({onset: [1, 1.3, 1.65, 2], duration: 250, "x_px": 500, "y_px": 400})
    found = fixations_of(read(tmp_path, rows, time_unit=unit))
    np.testing.assert_allclose(found[["onset_s", "duration_s"]].T, [rows[onset], [0.25] * 4])
