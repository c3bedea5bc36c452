"""Files of samples are read and written in blocks, whose edges must not show."""

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis.bids.sampling import Ticks
from gazelab.experiment.recorder import cut_torn_line
from gazelab.geometry import Screen
from gazelab.session.columns import as_lines, read_columns, write_columns
from gazelab.session.gaze import read_gaze, samples_in

ROWS = 150_000


@pytest.fixture(scope="module")
def jumbled(tmp_path_factory):
    """Several blocks, with the rows of two runs in no order."""
    draw, folder = np.random.default_rng(0), tmp_path_factory.mktemp("session")
    columns = {
        "run": draw.integers(1, 3, ROWS),
        "system_time_us": draw.integers(0, ROWS, ROWS) * 1000,
        "left_x_norm": draw.random(ROWS),
        "left_y_norm": draw.choice([0.1, 0.25, np.nan], ROWS),
        "left_point_valid": draw.choice([0.0, 1.0, 1.0], ROWS),
    }
    write_columns(folder / "gaze.tsv", columns)
    return folder, pd.DataFrame(columns)


def test_what_is_written_is_read_back(jumbled):
    folder, table = jumbled
    pd.testing.assert_frame_equal(
        pd.DataFrame(read_columns(folder / "gaze.tsv")), table.astype(float), check_exact=True
    )
    assert samples_in(folder) == pytest.approx(ROWS, rel=0.02)


def test_each_run_comes_in_time_order(jumbled):
    folder, table = jumbled
    runs = read_gaze(folder, Screen(1000, 500, 400, 200, 600))
    assert list(runs) == [1, 2]
    for run, rows in table.sort_values("system_time_us", kind="stable").groupby("run"):
        px = rows[["left_x_norm", "left_y_norm"]].to_numpy() * (1000, 500)
        px[(rows["left_point_valid"] == 0) | rows["left_y_norm"].isna()] = np.nan
        np.testing.assert_array_equal(runs[run].time_s, rows["system_time_us"] / 1e6)
        np.testing.assert_array_equal(runs[run].eyes_px["left"], px)


def test_an_empty_cell_is_lost(tmp_path):
    (path := tmp_path / "gaze.tsv").write_text("run\tx\n" + "1\t\n1\t2.5\n1\t3\n" * 5)
    np.testing.assert_array_equal(read_columns(path)["x"], [np.nan, 2.5, 3] * 5)


def test_numbers_have_their_shortest_spelling():
    narrow = np.array([0.1, np.nan, 0.1], np.float32)
    text = as_lines([np.array([2**53 + 1, 0, -1]), narrow, np.array([1.0, 0.3, 1.0])])
    assert text == b"9007199254740993\t0.1\t1\n0\tnan\t0.3\n-1\t0.1\t1\n"


@pytest.mark.parametrize("rows", [range(11), range(2, 5), range(5, 11)])
def test_rows_in_a_gap_share_its_time_in_any_block(rows):
    ticks, time_us = Ticks(100, np.array([0, 1, 9, 10])), np.array([500, 510, 590, 600])
    assert ticks.times_us(time_us, rows).tolist() == [500 + 10 * row for row in rows]


@pytest.mark.parametrize("whole", ["", "1\t2\n", "1\t2\n" * 50_000], ids=len)
@pytest.mark.parametrize("torn", ["", "1\t", "\0" * 200_000], ids=len)
def test_a_torn_line_of_any_length_is_cut_off(tmp_path, whole, torn):
    (path := tmp_path / "gaze.tsv").write_bytes((whole + torn).encode())
    assert cut_torn_line(path) == torn
    assert path.read_bytes() == whole.encode()
