"""The slips of those who write their first protocol, and what each is answered with."""

import pytest

from gazelab.errors import GazelabError
from gazelab.protocols.cut_texts import cut_text_notes
from gazelab.protocols.doubts import screen_notes, task_notes
from gazelab.protocols.load import load_protocol

PROTOCOL = """format: 2
screen: {width_px: 800, height_px: 600, width_mm: 400, height_mm: 300, distance_mm: 600}
tasks:
  choose:
    instructions: Choose.
    trials: trials.csv
    shuffle: false
    steps:
      - cross: {duration_s: 1}
      - show: {scene: "{poster}", keys: [f, j]}
"""


def load(folder, old="", new=""):
    assert old in PROTOCOL
    (folder / "trials.csv").write_text("poster\na\nb\n")
    (folder / "protocol.yaml").write_text(PROTOCOL.replace(old, new, 1), "utf-8")
    return load_protocol(folder / "protocol.yaml", lambda s, _: None if s in "ab" else "absent")


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("[f, j]", "{f: no, j: yes}", "meaning first and then its key, like {no: f, yes: j}."),
        ("[f, j]", "{space: go}", "like {go: space}."),
        ("[f, j]", "{f: left, j: right}", "like {left: f, right: j}. If you mean the arrow keys"),
        ("[f, j]", "{left: sapce, right: j}", "Did you mean space?"),
        ("[f, j]", "{old:f}", "a space after the colon, as in 'old: f'"),
        ("[f, j]", "[\u201cf\u201d]", "curly quotes"),
        ("keys:", "response:", "Did you mean keys?"),
        ("keys:", "x: 1, keys:", "Did you mean x_px or x_deg?"),
        ("duration_s: 1", "duration_ms: 500", "Did you mean duration_s? It is in seconds."),
        ("duration_s: 1", "duration_s: 0,5", "Write decimals with a point"),
        ("duration_s: 1", "duration_s: 0.5-1", "like [0.5, 1]."),
        ("cross: {", "text: {text: Ready, go, ", "'go' stands alone. Put quotes around text"),
        ("cross: {", "text: {text: $poster, ", 'write a column like "{poster}"'),
        ('"{poster}"', "poster", 'poster is a column. Write it like "{poster}"'),
        ("show:", "video:", "line 10, tasks.choose.steps.2: video is no kind of step. Did you"),
        (
            "cross: {duration_s: 1}",
            "text:\n          text: Go\n          colour: #ff0000\n          duration_s: 1",
            "a # begins a comment",
        ),
        (
            "cross: {duration_s: 1}",
            "text:\n          text: Go\n          color: #f00\n          keys: f",
            'as in "#f00"',
        ),
        ("Choose.", "Task #1", 'only "Task". To show all of it, put it in quotes: "Task #1".'),
        ("Choose.", "Tâche\n      numéro #1", "line 5, tasks.choose.instructions: a # begins"),
        ("tasks:", "consent: Room #4b\ntasks:", '"Room #4b"'),
        (
            "tasks:",
            "debrief: #1 in town\ntasks:",
            'is empty. To show all of it, put it in quotes: "#1 in town"',
        ),
        (
            "cross: {duration_s: 1}",
            "text:\n          text: Use #tags\n          keys: f",
            "steps.1.text.text: a #",
        ),
        ("shuffle: false", "shuffle: random", "Write true or false."),
        ("shuffle:", "randomize:", "Did you mean shuffle?"),
        ("distance_mm: 600", "distance_mm: 60", "at least 200 millimetres"),
        ("tasks:", "margin_deg: 1\ntasks:", "It belongs under analysis.areas."),
        ("tasks:", "groups: [A, B]\ntasks:", "found a list"),
        ("Choose.", "Task: choose.", "Put quotes around text that holds a colon."),
        ("    shuffle", "   shuffle", "line 7: cannot read 'shuffle: false'. This line does not"),
        ("duration_s: 1}", "duration_s: 1", "A bracket or a quote is still open"),
    ],
)
def test_a_slip_gets_one_message_with_its_cause(tmp_path, old, new, said):
    with pytest.raises(GazelabError) as caught:
        load(tmp_path, old, new)
    (message,) = str(caught.value).splitlines()
    assert said in message


@pytest.mark.parametrize(
    "keys",
    [
        "{e: left arrow, f: right arrow}",
        "{left: f, right: j}",
        "{a: f}",
        "{left: left}",
        "{\u2190: left}",
        "{Left: left, Right: right}",
    ],
)
def test_meanings_may_look_like_keys(tmp_path, keys):
    assert load(tmp_path, "[f, j]", keys).tasks["choose"].steps


def test_milliseconds_and_a_mismeasured_screen_are_pointed_out(tmp_path):
    assert not [*task_notes(load(tmp_path)), *screen_notes(load(tmp_path).screen.geometry)]
    (note,) = task_notes(load(tmp_path, "duration_s: 1", "duration_s: 500"))
    assert note.endswith("If you meant milliseconds, write 0.5.")
    (note,) = screen_notes(load(tmp_path, "height_mm: 300", "height_mm: 225").screen.geometry)
    assert "would be 300 mm high, and not 225" in note


@pytest.mark.parametrize(
    ("typed", "read"),
    [
        ("Task # a comment", "Task"),
        ("Task ## a comment", "Task"),
        ('"Task #1" #a comment', "Task #1"),
        ("Task#1", "Task#1"),
        ("|-\n      Task #1", "Task #1"),
        ("Task\n    #repeats: 2\n    repeats: 1 #once", "Task"),
    ],
)
def test_comments_stay_comments(tmp_path, typed, read):
    assert load(tmp_path, "Choose.", typed).tasks["choose"].instructions == read


@pytest.mark.parametrize("text", ["$5", "$100 or $50", "$other", "$poster costs", "$"])
def test_a_text_may_begin_with_a_dollar(tmp_path, text):
    protocol = load(tmp_path, "cross: {", f"text: {{text: {text}, ")
    assert protocol.tasks["choose"].steps[0].settings["text"] == text


def test_a_cut_text_that_was_once_accepted_opens_with_a_note(tmp_path):
    tables, path = load(tmp_path).tables, tmp_path / "protocol.yaml"
    path.write_text(PROTOCOL.replace("Choose.", "Task #1"))
    assert load_protocol(path, tables=tables).tasks["choose"].instructions == "Task"
    path.write_text(
        "format: 1\n" + PROTOCOL.splitlines()[1] + "\nsubsets: {s: {modality: rgb, scenes: [a]}}\n"
        "groups: {A: {t: [s]}}\ntasks:\n  t:\n    duration_s: 1\n    instructions: Task #1\n"
    )
    assert load_protocol(path).tasks["t"].instructions == "Task"
    (note,) = cut_text_notes(path)
    assert "line 8, tasks.t.instructions" in note
    assert '"Task #1"' in note
