"""Instructions, practice and breaks: the pages between trials."""

import pytest

from gazelab.experiment.loop.prompts import LATE_S
from gazelab.experiment.screens.views import Message, Wording
from tests.experiment.rigs import HURRIED, Operator, Watched, events, sit
from tests.experiment.studies_of_steps import study_of

_TOLD = ("instructions", "practice", "practice_over", "break_started", "calibration_accepted")
WORD = {"text": {"text": "{word}", "duration_s": 0.1}}


def blocks(folder, steps=(WORD,)):
    """A practice trial and four others with a break among them, another task, and the first."""
    tasks = {
        "try": {"steps": list(steps), "trials": "try.csv", "practice": True, "instructions": "T"},
        "a": {"steps": list(steps), "trials": "a.csv", "break_every": 2, "instructions": "A"},
    }
    tables = {"try.csv": "word\none\ntwo\n", "a.csv": "word\nw\nx\ny\n"}
    return study_of(folder, tables, tasks=tasks, groups={"all": {"tasks": ["try", "a", "a"]}})


def story(session, run=1):
    """What the participant went through, with a trial as its number."""
    told = (e for e in session.events if e["run"] == run and e["event"] in (*_TOLD, "onset"))
    return " ".join(str(e.get("trial", e["event"].split("_accepted")[0])) for e in told)


def test_each_block_is_introduced_and_breaks_are_logged(tmp_path):
    display = Watched()
    session = sit(blocks(tmp_path), display=display, waits=HURRIED)
    assert story(session) == (
        "calibration instructions practice 1 2 practice_over instructions 3 4 break_started 5 "
        "instructions 6 7 break_started 8"
    )
    bodies = [page.view.body for page in display.pages if isinstance(page.view, Message)]
    assert any(body.startswith("You have done 4 of 8 trials") for body in bodies)
    assert [event["after_trial"] for event in events(session, "break_ended")] == [4, 7]


@pytest.mark.parametrize("script", [{"break": ["c"]}, {"break": ["escape"], "stop": ["c"]}])
def test_the_operator_can_recalibrate_in_a_break(tmp_path, script):
    operator = Operator(**{name: list(keys) for name, keys in script.items()})
    session = sit(blocks(tmp_path), operator, waits=HURRIED)
    assert " 4 break_started calibration instructions 5 instructions 6 " in story(session)


@pytest.mark.parametrize(
    ("stop_at", "resumed"),
    [
        ("practice", "calibration instructions practice 1 2 "),
        ("practice_over", "calibration practice_over instructions 3 4 break_started 5 "),
        ("break", "calibration instructions 5 instructions 6 7 break_started 8"),
    ],
)
def test_a_resumed_sitting_says_where_it_is_and_begins_with_no_break(tmp_path, stop_at, resumed):
    study = blocks(tmp_path)
    assert sit(study, Operator(**{stop_at: ["escape"]}), waits=HURRIED).info.status == "stopped"
    assert story(sit(study, resume=True, waits=HURRIED), run=2).startswith(resumed)


@pytest.mark.parametrize("has_operator", [False, True])
@pytest.mark.parametrize("key", ["space", "c", "y", "1"])
def test_late_and_repeated_responses_skip_no_page(tmp_path, key, has_operator):
    """The participant hammers their key from each trial until 4 s into the page after it."""
    steps = [{"text": {"text": "{word}", "duration_s": 0.1, "keys": [key]}}]
    display, last_trial, keys_shown = Watched(has_operator=has_operator), [-1000], []

    def hammer(page):
        frame = len(display.pages)
        last_trial[0] = frame if isinstance(page.view, Wording) else last_trial[0]
        if (since := frame - last_trial[0]) < 2 * LATE_S * 60:
            display.pressed += [key] * (since % 40 == 0)
            keys_shown.extend(page.keys)

    display.each_frame, operator = hammer, Operator()
    session = sit(blocks(tmp_path, steps), operator, display, waits=HURRIED)
    assert not keys_shown
    assert story(session).count("calibration") == 1
    assert [operator.prompts.count(name) for name in ("break", "closing", "debrief")] == [2, 1, 1]


def test_drift_is_counted_only_where_a_trial_measures_it(tmp_path):
    """One cross that is far off must not count again in each trial without a cross."""
    steps = [{"cross": {"duration_s": "{cross}"}}, WORD]

    def warnings(folder, crosses):
        table = "word,cross\n" + "".join(f"w,{each}\n" for each in crosses)
        task = {"steps": steps, "trials": "a.csv", "shuffle": False}
        study = study_of(
            folder, {"a.csv": table}, tasks={"a": task}, calibration={"max_drift_deg": 0.001}
        )
        return len(events(sit(study, waits=HURRIED), "drift_warning"))

    assert warnings(tmp_path / "one", [0.7, 0, 0, 0, 0]) == 0
    assert warnings(tmp_path / "three", [0.7, 0, 0.7, 0.7, 0]) == 1
