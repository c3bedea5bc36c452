"""A stretch of gaze.tsv is what the whole file has of it, however the file was left."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.session.gaze import read_samples
from gazelab.session.stretches import Stretch, bytes_of

ROWS = 6000
STATES = "sound", "jumbled", "holed", "torn", "windows", "clock reset", "no rows"


@pytest.fixture(scope="module", params=STATES)
def gaze(request, tmp_path_factory):
    """Two runs of a minute at 100 Hz, both from time 0."""
    time_us, state = np.arange(ROWS) * 10_000, request.param
    if state == "jumbled":
        time_us = np.random.default_rng(0).permuted(time_us.reshape(-1, 50), axis=1).ravel()
    if state == "clock reset":
        time_us = np.roll(time_us, ROWS // 3)
    rows = [f"{run}\t{t}\t{t / 7e7:.25f}\n" for run in (1, 2) for t in time_us]
    body = "".join(rows * (state != "no rows")).encode()
    if state == "holed":
        body = body[:50_000] + bytes(40_000) + body[90_000:]
    content = b"run\tsystem_time_us\tleft_x_norm\n" + body[: -9 if state == "torn" else None]
    path = tmp_path_factory.mktemp("gaze") / "gaze.tsv"
    path.write_bytes(content.replace(b"\n", b"\r\n") if state == "windows" else content)
    return state, path, read_samples(path)


@given(st.integers(1, 3), st.floats(-5, 65), st.floats(0, 20))
def test_a_stretch_is_the_same_rows_as_in_the_whole_file(gaze, run, start_s, length_s):
    _, path, whole = gaze
    time_s = whole["system_time_us"] / 1e6
    rows = (whole["run"] == run) & (time_s >= start_s) & (time_s < start_s + length_s)
    part = read_samples(path, stretch=Stretch(run, start_s, start_s + length_s))
    assert {name: list(values) for name, values in part.items()} == {
        name: list(values[rows]) for name, values in whole.items()
    }


def test_little_of_a_file_in_order_is_read(gaze):
    state, path, _ = gaze
    within = bytes_of(path, Stretch(2, 30, 32))
    assert within is None if state == "clock reset" else len(within) < 60_000
