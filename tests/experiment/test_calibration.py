"""What the operator can do with a calibration, on the virtual display."""

import numpy as np
import pytest

from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.pages import page_shapes
from gazelab.experiment.screens.views import Dot, Review
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.experiment.trackers.blocking_calls import done
from gazelab.experiment.trackers.software_source import PretendCalibrator
from gazelab.session.quality import session_quality
from tests.experiment.rigs import Operator, Watched, events, short_study, sit

GOOD, POOR, RIGHT_POOR = [(0.2, 0), (0.2, 0)], [(0, 2), (0, 2)], [(0.2, 0), (3, 0)]


class Scripted(PretendCalibrator):
    """Each calibration leaves the next of these offsets in degrees, or with None it fails."""

    def __init__(self, tracker, outcomes):
        super().__init__()
        self.outcomes, self.restore = list(outcomes), tracker.calibrator.restore

    def compute(self):
        return super().compute() if self.outcomes[0] else done(self.outcomes.pop(0))

    def fit(self):
        data = np.array(self.outcomes.pop(0), float).tobytes()
        self.restore(data)
        return data


def calibrated(study, outcomes, display=None, **script):
    display = display or Watched()
    tracker = SimulatedTracker(study.protocol, study, 1, display.now_us)
    tracker.calibrator = Scripted(tracker, outcomes)
    session = sit(study, Operator(**script), display, tracker)
    return session, events(session, "calibration_attempt"), events(session, "calibration_accepted")


def dots(session, purpose):
    shown = events(session, "dot")
    return [(e["x_px"] / 1920, e["y_px"] / 1080) for e in shown if e["purpose"] == purpose]


@pytest.mark.parametrize(("points", "count"), [(5, 5), (9, 9), ([[0.2, 0.4], [0.8, 0.6]], 2)])
def test_points_come_from_the_protocol_and_validation_uses_others(tmp_path, points, count):
    session = sit(short_study(tmp_path, edit=lambda p: p["calibration"].update(points=points)))
    assert len(set(dots(session, "calibration"))) == count
    assert not set(dots(session, "calibration")) & set(dots(session, "validation"))


def test_a_poor_result_needs_a_reason_which_is_logged(study):
    script = {"review": ["enter a", "a"], "reason": ["enter escape", "l i d space 1 enter"]}
    session, (attempt,), (accepted,) = calibrated(study, [POOR], **script)
    assert (accepted["reason"], accepted["concerns"]) == ("lid 1", attempt["concerns"])
    assert accepted["accuracy_deg"] == pytest.approx(2, abs=0.2)
    assert [concern.split()[:3] for concern in attempt["concerns"]] == [
        [eye, "eye", "accuracy"] for eye in ("left", "right")
    ]
    assert "accuracy" in session_quality(session, study.protocol).verdict


def test_a_failed_attempt_cannot_be_accepted_and_shows_no_earlier_result(study):
    display = Watched()
    script = {"review": ["r", "enter a v r", "enter"]}
    _, attempts, (accepted,) = calibrated(study, [GOOD, None, GOOD], display, **script)
    assert [(a["failed"], len(a["validation"])) for a in attempts] == [
        (False, 8),
        (True, 0),
        (False, 8),
    ]
    assert accepted["attempt"] == 3
    failed = next(p for p in display.pages if isinstance(p.view, Review) and p.view.attempt.failed)
    assert not failed.view.attempt.measurements


def test_single_points_can_be_redone(study):
    script = {"review": ["p", "enter"], "points": ["7 enter", "4 , 2 enter"]}
    session, attempts, (accepted,) = calibrated(study, [POOR, GOOD], **script)
    assert dots(session, "calibration")[5:] == [(0.9, 0.9), (0.1, 0.1)]
    assert attempts[1]["collected"] == [[0.9, 0.9], [0.1, 0.1]]
    assert (accepted["attempt"], accepted["reason"]) == (2, None)


def test_an_earlier_attempt_is_restored_and_validated_again(study):
    script = {"review": ["r", "b", "enter v", "enter"]}
    _, attempts, (accepted,) = calibrated(study, [GOOD, POOR], **script)
    assert attempts[2]["repeats"] == 1
    assert (accepted["attempt"], accepted["accuracy_deg"] < 0.4) == (3, True)


def test_going_on_with_one_eye(study):
    session, _, (accepted,) = calibrated(study, [RIGHT_POOR], review=["enter e", "enter"])
    assert (accepted["eyes"], accepted["accuracy_deg"] < 0.4) == (["left"], True)
    assert {trial.eyes for trial in session.trials} == {("left",)}


def test_escape_among_the_dots_starts_the_calibration_again(study):
    def escape_once_at_a_validation_dot(page):
        if isinstance(page.view, Dot) and page.view.x_px == 0.7 * 1920:
            display.pressed, display.each_frame = ["escape"], lambda page: None

    display = Watched()
    display.each_frame = escape_once_at_a_validation_dot
    _, attempts, (accepted,) = calibrated(study, [GOOD, GOOD], display, stop=["n"])
    assert attempts[0]["concerns"] == ["the validation was cut short"]
    assert accepted["attempt"] == 2


def test_a_source_without_a_calibrator_goes_straight_to_validation(study):
    display, operator = Watched(), Operator(review=["p v", "r", "b v b b enter"])
    tracker = SimulatedTracker(study.protocol, study, 1, display.now_us)
    tracker.calibrator = None
    tracker.set_offset(np.array([(0.5, 0), (0.5, 0)]))
    session = sit(study, operator, display, tracker)
    assert operator.prompts[:6] == ["consent", "position", "review", "review", "position", "review"]
    assert (dots(session, "calibration"), len(dots(session, "validation"))) == ([], 4 * (3 + 1))
    (accepted,) = events(session, "calibration_accepted")
    assert (accepted["attempt"], accepted["concerns"]) == (3, [])
    assert accepted["accuracy_deg"] == pytest.approx(0.5, abs=0.1)
    review = next(page for page in display.pages if isinstance(page.view, Review))
    assert "p" not in dict(review.keys)
    words = {getattr(each, "text", "") for each in page_shapes(review, Look.of(study.protocol))}
    assert ("V1" in words, words & {"1", "Calibration point"}) == (True, set())
