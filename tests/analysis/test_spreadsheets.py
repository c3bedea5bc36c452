import csv

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.analysis.results.spreadsheets import ROWS_AT_ONCE, guarded, write_csv


@given(st.floats(allow_nan=False, allow_infinity=False) | st.integers())
def test_a_number_stays_a_number(number):
    for text in (str(number), f"{number:+}"):
        assert guarded(text) == text


@pytest.mark.parametrize("text", ["=1", "-1+1", "+A1", "@x", "-", "-1.2.3", "-inf", "-1\n", "\t1"])
def test_what_a_spreadsheet_would_run_becomes_text(text):
    assert guarded(text) == f"'{text}"


def test_names_and_cells_are_guarded_and_gaps_stay_empty(tmp_path):
    table = pd.DataFrame({"=a": ["-2", None, "=b", "", "=b"], "n": [-1.5, None, 2, 3, 4]})
    write_csv(tmp_path / "table.csv", table)
    with (tmp_path / "table.csv").open(newline="") as file:
        columns = list(zip(*csv.reader(file), strict=True))
    assert columns == [("'=a", "-2", "", "'=b", "", "'=b"), ("n", "-1.5", "", "2", "3", "4")]


@pytest.mark.parametrize("rows", [0, ROWS_AT_ONCE, 2 * ROWS_AT_ONCE + 1])
def test_a_long_table_has_one_header_and_keeps_its_order(tmp_path, rows):
    late = [None if row < ROWS_AT_ONCE else "=b" for row in range(rows)]
    write_csv(tmp_path / "table.csv", pd.DataFrame({"n": range(rows), "late": late}))
    with (tmp_path / "table.csv").open(newline="") as file:
        header, *found = csv.reader(file)
    assert header == ["n", "late"]
    assert found == [[str(row), "'=b" if text else ""] for row, text in enumerate(late)]
