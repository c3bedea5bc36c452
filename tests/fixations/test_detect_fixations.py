"""What holds for every method: the table, odd clocks, and bad input."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.analysis.fixations import detect_fixations
from gazelab.analysis.fixations.movements import METHODS
from gazelab.errors import GazelabError
from tests.fixations.simulate import noise, scanpath, steps

COLUMNS = ["first_sample", "last_sample", "onset_s", "duration_s", "x_deg", "y_deg", "lost_samples"]
PLACES = [(0.1, -0.7), (5.3, 2.2), (-70.9, 45.1), (1 / 3, 1 / 7)]
every_method = pytest.mark.parametrize("method", METHODS)


@every_method
@pytest.mark.parametrize("rate_hz", [30, 60, 250, 2000])
def test_steps_give_exact_places_from_first_to_last(method, rate_hz):
    time_s, x, y = steps(rate_hz, PLACES)
    table = detect_fixations(time_s + 1000, x, y, method=method)
    assert list(table) == COLUMNS
    assert list(zip(table.x_deg, table.y_deg, strict=True)) == PLACES
    assert (table.first_sample[0], table.last_sample[3]) == (0, len(x) - 1)
    slack_s = 0.021 + 1 / rate_hz
    np.testing.assert_allclose(table.onset_s, 1000 + 0.5 * np.arange(4), rtol=0, atol=slack_s)
    np.testing.assert_allclose(table.duration_s, 0.5, atol=slack_s)


@every_method
@pytest.mark.parametrize("x", [[], [1], [1, 1], [np.nan] * 100, [np.inf] * 100, [1e300] * 100])
def test_nothing_to_find_gives_an_empty_table_of_the_usual_types(method, x):
    table = detect_fixations(np.arange(len(x)) / 60, x, x, method=method)
    assert table.empty
    assert table.dtypes.equals(detect_fixations(*steps(60, PLACES)).dtypes)


@pytest.mark.parametrize(
    "convert",
    [
        list,
        lambda values: [None if np.isnan(value) else value for value in values],
        lambda values: pd.Series(values, index=np.arange(len(values))[::-1]),
        lambda values: pd.Series(values).astype("Float64"),
        lambda values: np.ma.array(np.nan_to_num(values, nan=99), mask=np.isnan(values)),
        lambda values: values.repeat(2)[::2],
    ],
)
def test_any_array_like(convert):
    time_s, x, y = steps(60, PLACES)
    x[10:13] = np.nan
    table = detect_fixations(*map(convert, (time_s, x, y)))
    pd.testing.assert_frame_equal(table, detect_fixations(time_s, x, y))
    assert table.lost_samples.tolist() == [3, 0, 0, 0]


CLOCKS = {
    "whole milliseconds": lambda time_s, _: time_s.round(3),
    "jitter": lambda t, period: t + np.random.default_rng(0).uniform(-0.4, 0.4, len(t)) * period,
    "batches of four": lambda time_s, _: time_s[::4].repeat(4)[: len(time_s)],
    "batches of 33": lambda time_s, _: time_s[::33].repeat(33)[: len(time_s)],
    "seconds since 1970": lambda time_s, _: time_s + 1.7e9,
}


@every_method
@pytest.mark.parametrize("rate_hz", [60, 300, 600, 1200, 2000])
@pytest.mark.parametrize("clock", CLOCKS)
def test_imperfect_timestamps_change_nothing(method, rate_hz, clock):
    truth = scanpath(rate_hz)
    deg = truth.deg + noise(len(truth.deg), 0.02)
    expected = detect_fixations(truth.time_s, *deg.T, method=method)
    table = detect_fixations(CLOCKS[clock](truth.time_s, 1 / rate_hz), *deg.T, method=method)
    assert len(table) == len(expected) >= 30
    assert not table.lost_samples.any()
    np.testing.assert_allclose(table[COLUMNS[:2]], expected[COLUMNS[:2]], atol=1)


@every_method
@pytest.mark.parametrize("rate_hz", [60, 500])
@pytest.mark.parametrize("share", [0.05, 0.3, 0.55])
def test_samples_that_never_arrived_are_the_same_as_lost_ones(method, rate_hz, share):
    truth = scanpath(rate_hz)
    deg = truth.deg + noise(len(truth.deg), 0.02)
    kept = np.random.default_rng(0).random(len(deg)) > share
    kept[[0, -1]] = True
    deg[~kept] = np.nan
    marked = detect_fixations(truth.time_s, *deg.T, method=method)
    absent = detect_fixations(truth.time_s[kept], *deg[kept].T, method=method)
    pd.testing.assert_frame_equal(absent[COLUMNS[2:]], marked[COLUMNS[2:]])
    np.testing.assert_array_equal(np.flatnonzero(kept)[absent.last_sample], marked.last_sample)


@pytest.mark.parametrize("rate_hz", [60, 600, 1200, 2000])
@pytest.mark.parametrize("clock", ["whole milliseconds", "jitter", "batches of four"])
def test_gaps_are_counted_among_imperfect_timestamps(rate_hz, clock):
    time_s, x, y = steps(rate_hz, [(0, 0)], each_s=20)
    gap = 4 * round(rate_hz / 40)
    kept = (np.arange(len(x)) - rate_hz // 3) % (2 * rate_hz) >= gap
    table = detect_fixations(CLOCKS[clock](time_s, 1 / rate_hz)[kept], x[kept], y[kept])
    assert table.lost_samples.tolist() == pytest.approx([10 * gap], rel=0.15)


@every_method
def test_a_pause_of_a_day_ends_a_fixation(method):
    time_s, x, y = steps(1000, [(1, 1), (1, 1)])
    time_s[500:] += 86_400
    table = detect_fixations(time_s, x, y, method=method)
    np.testing.assert_allclose(table[["onset_s", "duration_s"]], [[0, 0.5], [86_400.5, 0.5]])


@pytest.mark.parametrize(
    ("time_s", "x", "message"),
    [
        ([0, 0.02, 0.01], [0] * 3, "backwards at sample 2, from 0.02 s to 0.01 s"),
        ([0, np.nan, 0.02], [0] * 3, "Sample 1 has no time"),
        ([0, 0.01], [0] * 3, "have 2, 3 and 3 values"),
        ([0, 0.01], ["left", "right"], "x_deg must be plain numbers"),
        ([0, 0.01], [[0, 0], [0, 0]], r"x_deg has the shape \(2, 2\)"),
        (np.arange(20).astype("timedelta64[ms]"), [0] * 20, "time_s must be plain numbers"),
        (np.arange(100) * 16.7, [0] * 100, "16.7 s apart.*in seconds"),
        (np.arange(100) * 0.5, [0] * 100, "0.5 s apart.*in seconds"),
        ([3] * 100, [0] * 100, "0 s apart"),
    ],
)
def test_bad_input_is_named(time_s, x, message):
    with pytest.raises(GazelabError, match=message):
        detect_fixations(time_s, x, x)


def test_an_unknown_method_is_named():
    with pytest.raises(GazelabError, match="Did you mean tobii-ivt"):
        detect_fixations([], [], [], method="tobii_ivt")


stretches = st.lists(
    st.tuples(
        st.integers(1, 40),
        st.sampled_from([np.nan, 0, 0.1, 0.6, 3, -80]),
        st.sampled_from([0, 0, 0, 1, 3, 500]),
    ),
    min_size=1,
    max_size=12,
)


@every_method
@pytest.mark.parametrize("rate_hz", [10, 60, 500])
@given(stretches, st.sampled_from([0, 0.02, 0.4]))
def test_any_gaze_gives_ordered_fixations_that_rest_on_seen_samples(
    method, rate_hz, stretches, noise_deg
):
    lengths, places, pauses = np.array(stretches).T
    lengths = lengths.astype(int)
    time_s = (np.arange(lengths.sum()) + pauses.cumsum().repeat(lengths)) / rate_hz
    x, y = (places.repeat(lengths)[:, None] + noise(len(time_s), noise_deg)).T
    before = x.copy()
    table = detect_fixations(time_s, x, y, method=method)
    np.testing.assert_array_equal(x, before)
    assert (np.diff(table[COLUMNS[:2]].to_numpy().ravel()) >= 0).all()
    assert (table.first_sample.to_numpy()[1:] > table.last_sample.to_numpy()[:-1]).all()
    for row in table.itertuples():
        inside = x[row.first_sample : row.last_sample + 1]
        assert np.isfinite(inside[[0, -1]]).all()
        assert np.nanmin(inside) - 1e-9 <= row.x_deg <= np.nanmax(inside) + 1e-9
        assert row.lost_samples >= np.isnan(inside).sum()
        assert row.onset_s == time_s[row.first_sample]


@given(st.integers(0, 1000), st.floats(-40, 40))
def test_turning_and_shifting_the_gaze_does_not_change_the_default(seed, shift_deg):
    truth = scanpath(60, fixations=8, seed=seed)
    x, y = (truth.deg + noise(len(truth.deg), 0.3, seed)).T
    turned = detect_fixations(truth.time_s, shift_deg - y, x)
    assert turned[COLUMNS[:2]].equals(detect_fixations(truth.time_s, x, y)[COLUMNS[:2]])


@given(st.integers(0, 1000))
def test_idt_equals_the_published_algorithm_done_sample_by_sample(seed):
    truth = scanpath(60, fixations=6, seed=seed)
    deg = truth.deg + noise(len(truth.deg), 0.12, seed)
    deg[seed % len(deg)] = np.nan
    expected, start = [], 0
    while start + 6 <= len(deg):
        stop = start + 6
        while stop <= len(deg) and np.ptp(deg[start:stop], axis=0).sum() <= 1:
            stop += 1
        if stop > start + 6:
            expected.append([start, stop - 2])
        start = stop if stop > start + 6 else start + 1
    table = detect_fixations(truth.time_s, *deg.T, method="idt")
    assert table[COLUMNS[:2]].to_numpy().tolist() == expected
