"""The operator's commands beside the keys that a participant answers with."""

import pytest

from gazelab.protocols.steps import (
    ANY_KEY,
    CountStep,
    CrossStep,
    Ending,
    TypedStep,
)
from tests.experiment.rigs import Operator, Watched, events, few_points, short_study
from tests.experiment.scripted_steps import FIRST, run_all, show


@pytest.fixture
def study(tmp_path):
    return short_study(tmp_path, edit=few_points)


@pytest.mark.parametrize("window", ["participant", "operator"])
@pytest.mark.parametrize("screens", [1, 2])
def test_no_key_of_the_participants_is_a_command(study, window, screens):
    keys = "escape", "y", "c", "n", "x", "7", "enter"
    planned = [(CrossStep(ending=Ending(0.2)), show(FIRST, keys=keys), CountStep(None))] * len(keys)
    mashed = [(10 * n, key) for n, key in enumerate(keys * 2)]
    acts = [
        each for key in keys for each in (mashed, [(100, key), *[(101, k) for k in keys]], mashed)
    ]
    display, operator = Watched(has_operator=screens == 2), Operator()
    session = run_all(study, planned, display, operator, acts=acts, by=window)
    assert [(t.answer("key"), t.answer("count")) for t in session.trials] == [(k, 3) for k in keys]
    assert "stop" not in operator.prompts
    assert len(events(session, "calibration_accepted")) == 1


@pytest.mark.parametrize(
    ("step", "screens", "keys"),
    [
        (show(FIRST, keys=("escape", "y")), 1, ["ctrl+q", "ctrl+y"]),
        (show(FIRST, keys=(ANY_KEY,)), 1, ["lctrl", "escape", "ctrl+y"]),
        (TypedStep("?"), 1, ["escape", "y", "ctrl+y"]),
        (show(FIRST, keys=("f",)), 1, ["escape", "escape"]),
        (show(FIRST, keys=("f",)), 2, ["escape", "y", "escape", "c", "ctrl+q", "y"]),
    ],
)
def test_the_operator_can_stop_a_step_that_waits_and_is_shown_how(study, step, screens, keys):
    display = Watched(has_operator=screens == 2)
    acts = [[(200 * n, key) for n, key in enumerate(keys, 1)]]
    session = run_all(study, [(step,)] * 2, display, acts=acts)
    (trial,) = session.trials
    assert (session.events[-1]["cause"], trial.interrupted, trial.responses) == ("escape", True, ())
    assert trial.presentations[0].frames == pytest.approx(12 * len(keys) + 1, abs=1)
    if screens == 2:
        first = next(panel for panel in display.panels if panel.status.step)
        assert first.page.keys == (("ctrl+k", "Recalibrate next"), ("ctrl+q", "Stop"))


def test_a_pause_shows_its_keys_as_they_have_to_be_pressed(study):
    steps, operator = (show(FIRST, 0.5, keys=("y", "space")),), Operator(stop=["n"])
    run_all(study, [steps] * 2, display := Watched(), operator, acts=[[(100, "escape")]])
    page = next(page for page in display.pages if getattr(page.view, "title", "") == "Stop now?")
    assert [key for key, _ in page.keys] == ["ctrl+y", "n", "ctrl+k"]
