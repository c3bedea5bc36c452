import pytest
from openpyxl import Workbook

from gazelab.errors import GazelabError
from gazelab.protocols.trial_tables import as_stored, read_stored, read_trials

CLEAN = 'scene,text,time_s\n010,"Öl, bitte",0.5\ns2,b,1\n'
CELLS = [
    {"scene": "010", "text": "Öl, bitte", "time_s": "0.5"},
    {"scene": "s2", "text": "b", "time_s": "1"},
]


def cells(folder, content, needed=("scene",)):
    if content is not None:
        (folder / "t").write_bytes(content.encode() if isinstance(content, str) else content)
    return [dict(row.cells) for row in read_trials(folder, "t", needed)]


@pytest.mark.parametrize("needed", [("scene",), ()])
@pytest.mark.parametrize(
    "saved",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "Scene;TEXT;Time s\n010;Öl, bitte;0,5\ns2;b;1",
        "sep=;\nscene;text;time_s;;\n010;Öl, bitte;0,5;;\n;;;;\ns2;b;1;;\n",
        "scene\ttext\ttime-s\n 010 \tÖl, bitte\t0,5\ns2\tb\t1\n",
        'My study, version 2\n\nscene, text, time_s\n\n010, "Öl, bitte" , "0,5"\ns2, b, 1\n\n',
        CLEAN + "Total,,1.5\n",
        ',scene,text,time_s\n0,010,"Öl, bitte",0.5\n1,s2,b,1\n',
    ],
)
def test_a_table_reads_the_same_however_it_is_saved(tmp_path, saved, needed):
    assert cells(tmp_path, saved, needed) == CELLS


def test_a_workbook_gives_whole_numbers_and_the_sheet_with_the_columns(tmp_path):
    book = Workbook()
    book.active.append(["Notes", "on", "the", "design"])
    sheet = book.create_sheet()
    rows = ["Title"], [], ["scene", "text", "time_s"], ["010", "Öl, bitte", 0.5], ["s2", "b", 1.0]
    for row in rows:
        sheet.append(row)
    book.save(tmp_path / "t")
    assert cells(tmp_path, None) == CELLS
    assert [row.number for row in read_trials(tmp_path, "t", ["scene"])] == [4, 5]


def test_one_column_keeps_its_decimal_commas_together(tmp_path):
    assert cells(tmp_path, "gap\n0,5\n1,25\n", ["gap"]) == [{"gap": "0.5"}, {"gap": "1.25"}]


@pytest.mark.parametrize(
    ("saved", "said"),
    [
        ("", "is empty"),
        ("scene,a\n", "has 0 trials"),
        ("scene,A,a\n1,2,3", "2 columns named a"),
        ("scene,Task\n1,2", "column Task: every trial has a task"),
        ("scene,a\ns1,0,5", "row 2: '5' stands in a column with no name"),
        ('scene,a\ns1,"1,500"', "two ways"),
        ("scene;a;b\ns1;0,5;1.200", "two ways"),
        ('scene,a\ns1,"open\ns2,b', "Close every quote"),
        ("scene,practice\ns1,maybe", "row 2: practice is 'maybe'"),
        (CLEAN.encode("cp1252"), "not UTF-8"),
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (b"PK\x03\x04", "cannot be read"),
    ],
)
def test_a_doubtful_table_is_refused_with_the_cause(tmp_path, saved, said):
    with pytest.raises(GazelabError, match=said):
        cells(tmp_path, saved)


def test_a_table_must_lie_in_the_study(tmp_path):
    with pytest.raises(GazelabError, match="lies outside"):
        read_trials(tmp_path, "../t.csv", ())


def test_tables_are_stored_as_they_were_read(tmp_path):
    (tmp_path / "t").write_text("a,practice\nÖ,x\n2,\n", encoding="utf-8")
    tables = {"t": read_trials(tmp_path, "t", ())}
    (tmp_path / "kept").write_text(as_stored(tables), encoding="utf-8")
    assert read_stored(tmp_path / "kept") == tables
    assert [row.practice for row in tables["t"]] == [True, False]
