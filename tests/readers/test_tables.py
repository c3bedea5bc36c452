"""Plain tables, saved as people and spreadsheets save them."""

import gzip
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.analysis.readers import fixations_of, read_recordings
from gazelab.analysis.readers.tables import cells
from gazelab.analysis.readers.tables.table import Table
from gazelab.errors import GazelabError
from tests.readers.recordings import OPTIONS, SCREEN, assert_found, printed, samples, saved

CLEAN = samples().assign(stimulus="a, b.png")
CLEAN.loc[20, ["x_px", "y_px"]] = np.nan


def text(**options):
    return CLEAN.to_csv(index=False, lineterminator="\n", **options)


def read(tmp_path, content, **hints):
    path = tmp_path / "gaze.csv"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_recordings(path, **SCREEN | hints)


def assert_clean(recordings):
    [recording] = recordings
    np.testing.assert_array_equal(recording.time_us, CLEAN["time_ms"] * 1000)
    np.testing.assert_allclose(recording.gaze().eyes_px["combined"], CLEAN[["x_px", "y_px"]])
    [showing] = recording.showings
    assert (showing.stimulus.name, showing.onset_us, showing.offset_us) == ("a, b.png", 5e6, 7e6)


HEADER, _, ROWS = text().partition("\n")
SAVES = {
    "semicolons and decimal commas": text(sep=";", decimal=","),
    "quoted decimal commas": text(decimal=","),
    "tabs, all quoted": text(sep="\t", quoting=1),
    "pipes": text(sep="|"),
    "spaces": text(sep=" ", na_rep="NaN"),
    "spaces after commas": text().replace(",", ", ").replace("a,  b", "a, b"),
    "upper case": HEADER.upper() + "\n" + ROWS,
    "units in brackets": "Time (ms),Gaze X [px],Gaze Y [px],Image\n" + ROWS,
    "BOM and CRLF": "\ufeff" + text().replace("\n", "\r\n"),
    "CR": text().replace("\n", "\r"),
    "no last line end": text().strip(),
    "empty rows": "\n" + text().replace("\n", "\n\n,,,\n  \n"),
    "title": "sep=,\nMy study, day 1\n\n" + text(),
    "comment": text() + "# the end\n",
    "totals": text() + "Total,1,2,\n",
    "a tab within a cell": CLEAN.assign(a="x\ty", b="")[["a", *CLEAN, "b"]].to_csv(sep="\t"),
    "NA": text(na_rep="NA"),
    "separator at each row's end": HEADER + "\n" + ROWS.replace("\n", ",\n"),
    "R's row numbers": CLEAN.set_axis(CLEAN.index + 1).to_csv(index_label=False),
    "two files joined": CLEAN[:90].to_csv(index=False) + "\ufeff" + CLEAN[90:].to_csv(index=False),
    "reversed": CLEAN[::-1].to_csv(index=False),
    "lost as zeros": text(na_rep="0"),
    "gzip": gzip.compress(text().encode()),
    "seconds": CLEAN.assign(time_ms=CLEAN["time_ms"] / 1000)
    .to_csv(index=False)
    .replace("_ms", "_s"),
    "no time unit": text().replace("time_ms", "timestamps"),
}


@pytest.mark.parametrize("name", SAVES)
def test_another_save_gives_the_same_samples(tmp_path, name):
    assert_clean(read(tmp_path, SAVES[name]))


@pytest.mark.parametrize("marks", [",.", ".,", "\xa0,", "\u202f,", "'.", "’."])
@given(x_px=st.lists(st.integers(-(10**9), 10**9).map(lambda n: n / 100), min_size=1))
def test_thousands_separators_that_leave_no_doubt_are_read(marks, x_px):
    typed = [f"{x:,.2f}".translate(str.maketrans(",.", marks)) for x in x_px]
    found = cells.convert("x", pa.array([*typed, None, "NA"]), "number", "x_px")["x"]
    np.testing.assert_array_equal(found, [*x_px, np.nan, np.nan])


def test_a_table_with_thousands_separators_gives_the_same_samples(tmp_path):
    grouped = CLEAN.astype({"time_ms": float}).to_csv(index=False, float_format="{:,.6f}".format)
    assert '"5,000.000000"' in grouped
    assert_clean(read(tmp_path, grouped))


@pytest.mark.parametrize("other", ["1,400", "12,5", "1.398,5", "1,23.5", "1,000,000"])
def test_a_separator_that_one_cell_puts_in_doubt_is_refused(other):
    with pytest.raises(cells.NotANumberError):
        cells.convert("x", pa.array(["1,398.5", other]), "number", "x_px")


def test_a_file_of_several_megabytes_joins_up(tmp_path):
    wide = CLEAN.assign(padding="0" * 30_000)
    assert_clean(read(tmp_path, wide.to_csv(index=False, decimal=",")))
    with pytest.raises(GazelabError, match="line 152, column time_ms"):
        read(tmp_path, wide.to_csv(index=False).replace("\n6500,", "\noops,"))


@given(order=st.permutations(range(len(CLEAN))))
def test_row_order_does_not_matter(tmp_path_factory, order):
    assert_clean(read(tmp_path_factory.getbasetemp(), CLEAN.iloc[order].to_csv(index=False)))


@given(size=st.integers(0, 400))
def test_a_file_cut_anywhere_gives_its_whole_rows_or_a_message(tmp_path_factory, size):
    content = text()[:size]
    try:
        [recording] = read(tmp_path_factory.getbasetemp(), content)
    except GazelabError:
        assert content.count("\n") < 2
    else:
        rows = len(recording.time_us)
        assert content.count("\n") - 1 <= rows <= content.count("\n")
        np.testing.assert_allclose(
            recording.columns["combined_y_norm"] * 1080, CLEAN["y_px"][:rows]
        )


def test_a_workbook_with_a_title_and_a_sheet_of_notes(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Notes"])
    sheet = book.create_sheet("Gaze")
    rows = CLEAN.assign(subject=7).astype(object).where(lambda t: t.notna(), None)
    for row in (["My study"], [], list(rows.columns), *rows.to_numpy().tolist()):
        sheet.append(row)
    book.save(tmp_path / "gaze.xlsx")
    assert_clean(recordings := read_recordings(tmp_path / "gaze.xlsx", **SCREEN))
    assert recordings[0].participant == "7"


def test_archives_past_the_limits_are_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = 1
    book.save(tmp_path / "far.xlsx")
    with zipfile.ZipFile(tmp_path / "big.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(60_000_000))
    (tmp_path / "big.gz").write_bytes(gzip.compress(bytes(60_000_000), 1))
    for name in ("far.xlsx", "big.xlsx", "big.gz"):
        with pytest.raises(GazelabError, match="past the limit"):
            read_recordings(tmp_path / name)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        (HEADER + "\n", "no rows"),
        (HEADER + "\n,,,\n", "no rows"),
        (ROWS, "no header.*--column"),
        (text().encode("utf-16"), "UTF-16"),
        (text().replace("a, b", "é").encode("cp1252"), "Save it as UTF-8"),
        (b"PK\x03\x04 and no more", "XLSX"),
        (b"\x89HDF and no more", "damaged"),
        (gzip.compress(text().encode())[:300], "cut short"),
        (text().replace("5100,", "5100 ms,"), "line 12, column time_ms: found '5100 ms'"),
        (text().replace("5100,", "5100,1,"), "line 12 has 5 cells"),
        (text().replace("stimulus", "gaze_x_px"), "x_px, gaze_x_px could each be the x"),
        (text().replace("_px", ""), "--coordinates"),
        (text().replace("_ms", "_s"), "10 s apart"),
        (samples().assign(time_ms=range(200)).to_csv().replace("_ms", ""), "--time-unit"),
        (
            samples()
            .round()
            .astype(int)
            .map("{:,}".format)
            .assign(time_ms=CLEAN["time_ms"])
            .to_csv(),
            "thousands",
        ),
        (CLEAN.loc[CLEAN.index.repeat(2)].to_csv(), "same time"),
        (CLEAN.assign(validity=4).to_csv(), "validity column holds 4"),
        (CLEAN.assign(subject=["A"] + [""] * 199).to_csv(), "199 rows name no participant"),
        ("x_px,y_px,duration\n1,2,300\n", "--time-unit"),
        ("x_px,y_px,duration_s\n1,2,300\n", "unit of the durations"),
        ("x_px,y_px,onset_ms,duration_ms\n1,2,0,300\n1,3,0,300\n", "overlap"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 40 else "",
)
def test_what_is_wrong_or_ambiguous_is_named(tmp_path, content, message):
    with pytest.raises(GazelabError, match=message):
        read(tmp_path, content)


def test_missing_geometry_is_asked_for_by_name(gazelab, tmp_path):
    path = saved(tmp_path / "gaze.csv", CLEAN)
    message = gazelab("fixations", path, "--screen-mm", "528x297", fails=True).stderr
    assert "--screen-px" in message and "--distance-mm" in message  # noqa: PT018
    assert "--screen-mm" not in message.splitlines()[0]
    in_cm = gazelab("fixations", path, *OPTIONS[:5], "65", fails=True)
    assert "millimetres" in in_cm.stderr


def test_the_command_prints_fixations_on_the_files_clock(gazelab, tmp_path):
    path = saved(tmp_path / "gaze.csv", samples().rename(columns={"x_px": "H", "y_px": "V"}))
    options = "--column", "x=h", "--column", "y=V", "--coordinates", "px"
    found = printed(gazelab("fixations", path, *OPTIONS, *options))
    assert list(found) == ["onset_s", "duration_s", "x_px", "y_px"]
    assert_found(found)


def test_a_recording_with_every_sample_lost_has_no_fixations(gazelab, tmp_path):
    path = saved(tmp_path / "gaze.csv", samples().assign(x_px=np.nan))
    result = gazelab("fixations", path, *OPTIONS)
    assert printed(result).empty
    assert "every sample is lost" in result.stderr


@pytest.mark.parametrize(
    "right",
    [
        {},
        {"right_x_px": np.nan, "right_y_px": np.nan},
        {"right_x_px": 5, "right_y_px": 9, "right_valid": False},
    ],
)
def test_one_eye_is_enough(tmp_path, right):
    gaze = samples().rename(columns={"x_px": "left_x_px", "y_px": "left_y_px"}).assign(**right)
    assert_found(fixations_of(read(tmp_path, gaze.to_csv())))


@pytest.mark.parametrize(
    ("coordinates", "x", "y"),
    [
        ("share", 0.75, 0.25),
        ("mm", 396, 74.25),
        ("px-from-centre", 480, -270),
        ("px-from-bottom", 1440, 810),
        ("psychopy-pix", 480, 270),
        ("psychopy-norm", 0.5, 0.5),
        ("psychopy-height", 480 / 1080, 0.25),
        ("psychopy-cm", 13.2, 7.425),
        ("psychopy-deg", 13.2 / (65 * 0.017455), 7.425 / (65 * 0.017455)),
    ],
)
def test_coordinates(tmp_path, coordinates, x, y):
    [recording] = read(tmp_path, f"time_ms,x,y\n0,{x},{y}\n", coordinates=coordinates)
    np.testing.assert_allclose(recording.gaze().eyes_px["combined"], [[1440, 270]], atol=0.1)


@pytest.mark.parametrize("shuffled", [False, True])
def test_clocks_that_start_again_are_separate_runs(tmp_path, shuffled):
    rows = pd.concat([samples(seed=n).assign(image=name) for n, name in enumerate("ab")])
    rows = rows.sample(frac=1, random_state=0) if shuffled else rows
    recordings = read(tmp_path, rows.to_csv())
    assert sorted(each.showings[0].stimulus.name for each in recordings) == ["a", "b"]
    for recording in recordings:
        assert_found(fixations_of([recording]))


def test_an_image_shown_twice_on_one_clock_makes_two_showings(tmp_path):
    [recording] = read(tmp_path, samples().assign(image=np.repeat(list("abab"), 50)).to_csv())
    shown = [
        (each.stimulus.name, each.onset_us / 1e6, each.offset_us / 1e6)
        for each in recording.showings
    ]
    assert shown == [("a", 5, 5.5), ("b", 5.5, 6), ("a", 6, 6.5), ("b", 6.5, 7)]


def test_fixations_without_onsets_follow_each_other_in_their_own_order(tmp_path):
    rows = "image,fixation_index,x_px,y_px,duration_ms\na,2,20,5,200\nb,1,30,5,300\na,1,10,5,100\n"
    [recording] = read(tmp_path, rows)
    expected = [[0, 0.1, 10, 5], [0.1, 0.2, 20, 5], [0.3, 0.3, 30, 5]]
    np.testing.assert_allclose(fixations_of([recording]), expected)
    shown = [(each.stimulus.name, each.onset_us, each.offset_us) for each in recording.showings]
    assert shown == [("a", 0, 300_000), ("b", 300_000, 600_000)]


def test_fixations_timed_from_each_trials_start(tmp_path):
    rows = "image,start_ms,end_ms,x_px,y_px\na,0,200,1,2\na,250,500,3,4\nb,0,300,5,6\n"
    found = fixations_of(read(tmp_path, rows))
    assert found[["run", "onset_s", "duration_s"]].to_numpy().tolist() == [
        [1, 0, 0.2],
        [1, 0.25, 0.25],
        [2, 0, 0.3],
    ]


@given(
    cells=st.lists(
        st.one_of(
            st.floats(-5e3, 5e3).map(repr),
            st.integers(-99, 99).map("{:+03}".format),
            st.sampled_from(["", ".", "NA", "nan", "-nan", "inf", "1e31", " 7.5 ", '"2.5"', ".5"]),
        ),
        min_size=1,
        max_size=9,
    ),
    names=st.lists(st.sampled_from(["", "NA", ".", " a", "a", '"b c"', "é"]), min_size=9),
    point=st.sampled_from(".,"),
)
def test_tidy_cells_read_as_they_do_beside_an_untidy_one(cells, names, point):
    cells = [cell if cell == "." else cell.replace(".", point) for cell in cells]
    rows = "".join(f"{cell};{name}\n" for cell, name in zip(cells, names, strict=False))
    wanted = {"n": (0, "number"), "f": (0, "float32"), "l": (1, "label"), "t": (1, "tag")}

    def read_with(last):
        first_rows = ([f"1{point}5", ""],)
        table = Table("a", (rows + last).encode(), ("x", "y"), ";", first_rows=first_rows)
        return table.read(wanted, []).astype({"l": str, "t": str})

    pd.testing.assert_frame_equal(read_with(";z\n"), read_with("null;z\n"), check_exact=True)
