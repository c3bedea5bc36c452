"""Steps that wait for the gaze to rest on a place."""

import math

import numpy as np
import pytest

from gazelab.protocols.steps import (
    CrossStep,
    Ending,
    GazeWait,
)
from tests.experiment.rigs import Operator, events, few_points, short_study
from tests.experiment.scripted_steps import (
    AWAY,
    CENTRE,
    FIRST,
    LOST,
    PERIOD_US,
    SECOND,
    run,
    run_all,
    show,
)


@pytest.fixture
def study(tmp_path):
    return short_study(tmp_path, edit=few_points)


def gate(least_s=None, timeout_s=2):
    return CrossStep(ending=Ending(least_s, gaze=GazeWait(*CENTRE, 80, 0.3, timeout_s)))


@pytest.mark.parametrize("rate_hz", [60, 300])
@pytest.mark.parametrize("arrival_ms", [101, 205, 309, 413])
def test_the_gaze_acts_on_the_next_flip(tmp_path, rate_hz, arrival_ms):
    def edit(protocol):
        few_points(protocol)
        protocol["tracker"]["rate_hz"] = rate_hz

    study, steps = short_study(tmp_path, edit=edit), (gate(), show(FIRST, 0.1))
    cross, image = run(study, steps, gaze=lambda ms: CENTRE if ms >= arrival_ms else AWAY).steps
    arrived_us = math.ceil((cross.onset_us + 1000 * arrival_ms) * rate_hz / 1e6) * 1e6 / rate_hz
    flips_us = cross.onset_us + PERIOD_US * np.arange(200)
    drawn_us = arrived_us + 300_000 + 4000  # The time that is left for drawing.
    assert image.onset_us == pytest.approx(flips_us[flips_us >= drawn_us][0], abs=2)


@pytest.mark.parametrize(
    ("gaze", "least_s", "waited_ms"),
    [
        (lambda ms: LOST if 200 < ms < 390 else CENTRE, None, 700),
        (lambda ms: LOST if 90 < ms < 110 else CENTRE, None, 300),
        (lambda ms: LOST if 290 < ms < 325 else CENTRE, None, 333),
        (lambda ms: AWAY if 190 < ms < 210 else CENTRE, None, 517),
        (lambda ms: AWAY if 400 < ms < 890 else CENTRE, 0.8, 1200),
        (lambda ms: CENTRE, 0.8, 783),
    ],
)
def test_neither_a_blink_nor_a_glance_is_a_rest(study, gaze, least_s, waited_ms):
    cross, image = run(study, (gate(least_s), show(FIRST, 0.1)), gaze=gaze).steps
    assert (image.onset_us - cross.onset_us) / 1000 == pytest.approx(waited_ms + 17, abs=18)


@pytest.mark.parametrize("choice", ["space", "c"])
def test_a_wait_for_gaze_traps_nobody(study, choice):
    operator = Operator(gaze=[choice])
    steps, gaze = (gate(), show(FIRST, 0.1)), lambda ms: LOST if ms < 2100 else CENTRE
    session = run_all(study, [steps], None, operator, gaze=gaze)
    assert [each["recalibrate"] for each in events(session, "gaze_timeout")] == [choice == "c"]
    assert len(events(session, "calibration_accepted")) == 1 + (choice == "c")
    assert events(session, "step_ended")[0]["cause"] == "timeout"
    assert (session.info.status, session.trials[0].presentations[0].frames) == ("complete", 6)


def test_a_wait_that_runs_out_after_an_image_is_asked_about_after_the_trial(study):
    steps = show(FIRST, 0.1), gate(timeout_s=0.5), show(SECOND, 0.1)
    session = run_all(study, [steps, (show(FIRST, 0.1),)], gaze=lambda ms: LOST)
    (asked,), (_, second) = events(session, "gaze_timeout"), session.trials[0].presentations
    assert second.onset_us - session.trials[0].steps[1].onset_us == pytest.approx(5e5, abs=2)
    assert asked["time_us"] > second.offset_us
