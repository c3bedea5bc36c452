"""Position, calibrate, validate and review, until the operator accepts an attempt."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import dist, inf
from typing import Any

from gazelab.experiment.calibration.validation import as_rows, shrinking_dot, validate
from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.loop.prompts import ask, ask_text, operator_words, worded
from gazelab.experiment.loop.tracker_waits import await_call, await_samples, keep_rate
from gazelab.experiment.quality.accuracy_and_precision import BOTH_EYES
from gazelab.experiment.quality.calibration_result import CalibrationResult, mean_quality
from gazelab.experiment.screens.views import Blank, Dot, Guide, Keys, Review, View
from gazelab.experiment.trackers.calibrator import (
    COLLECT_TRIES,
    Calibrator,
    Computed,
    SelfCalibrator,
)
from gazelab.protocols.schema.procedure import Point


@dataclass(frozen=True)
class Accepted:
    """The calibration in force."""

    attempt: CalibrationResult
    eyes: tuple[str, ...]


class Calibration:
    """One sitting's attempts. None is ever carried over from another sitting or person.

    With a tracker that has no calibrator, an attempt is a validation alone.
    """

    def __init__(self, loop: FrameLoop) -> None:
        self.loop, calibrator = loop, loop.tracker.calibrator
        self.calibrator = None if isinstance(calibrator, SelfCalibrator) else calibrator
        """One that takes the points from us, one at a time."""
        self.settings = loop.protocol.calibration
        self.attempts: list[CalibrationResult] = []
        self._can_redo_points = False
        self._unseen: dict[Point, bool] = {}

    def run(self) -> Accepted:
        loop = self.loop
        self._start_over()
        shown, eyes, fresh = self.attempts[-1], tuple(BOTH_EYES), True
        while True:
            loop.status.title = "Calibration result"
            count = len(self.attempts)
            review = Review(shown, count, eyes, self.settings, loop.tracker.calibrator is not None)
            match ask(loop, "review", review, self._keys(review), watch=True, deaf=fresh):
                case "enter":
                    return self._accept(review, None)
                case "a":
                    if reason := ask_text(loop, "reason", review, operator_words(loop)("reason")):
                        return self._accept(review, reason)
                case "r":
                    self._start_over()
                case "p" if self.calibrator:
                    if points := self._ask_points(review):
                        self._calibrate(self.calibrator, points)
                case "v":
                    self._return_to(shown)
                case "e":
                    choices = [BOTH_EYES, ("left",), ("right",)]
                    eyes = choices[(choices.index(eyes) + 1) % 3]
                case "b":
                    shown = self.attempts[shown.number - 2]
            if fresh := len(self.attempts) > count:
                shown = self.attempts[-1]

    def _keys(self, review: Review) -> Keys:
        shown, keys = review.attempt, dict[str, str]()
        # Only the last attempt is in the tracker. An earlier one must be validated again first.
        current = shown is self.attempts[-1]
        if current and shown.measurements:
            poor = shown.concerns(review.eyes, self.settings)
            keys |= {"a": "accept_with_reason"} if poor else {"enter": "accept"}
        keys["r"] = "redo_all"
        if current and self._can_redo_points:
            keys["p"] = "redo_points"
        if current and not shown.failed:
            keys |= {"v": "validate_again", "e": "choose_eyes"}
        elif shown.data:
            keys["v"] = "return_to_attempt"
        if len(self.attempts) > 1:
            keys["b"] = "browse_attempts"
        return worded(operator_words(self.loop), **keys)

    def _ask_points(self, review: Review) -> list[Point]:
        points = {str(number): point for number, point in enumerate(self.settings.points, 1)}
        label = operator_words(self.loop)("points_to_redo", total=len(points))
        while text := ask_text(self.loop, "points", review, label, numbers=True):
            numbers = dict.fromkeys(text.replace(",", " ").split())
            if numbers.keys() <= points.keys():
                return [points[number] for number in numbers]
        return []

    def _start_over(self) -> None:
        loop = self.loop
        loop.status.title = "Positioning"
        ask(
            loop,
            "position",
            lambda: Guide(loop.head(), loop.screen.distance_mm),
            worded(loop.protocol.phrases, space="guide_start"),
            public=True,
            watch=True,
        )
        await_samples(loop)
        if isinstance(loop.tracker.calibrator, SelfCalibrator):
            self._let_calibrate(loop.tracker.calibrator)
            return
        if self.calibrator is None:
            self._validate_and_keep(CalibrationResult(len(self.attempts) + 1), collected=())
            return
        await_call(loop, self.calibrator.begin())
        self._can_redo_points = True
        self._calibrate(self.calibrator, self.settings.points)

    def _calibrate(self, calibrator: Calibrator, points: Sequence[Point]) -> None:
        loop = self.loop
        loop.status.title, loop.status.notice = "Calibrating", ""
        for point in points:
            self._unseen[point] = not self._collect(calibrator, point)
        self._judge(await_call(loop, calibrator.compute()), points)

    def _let_calibrate(self, calibrator: SelfCalibrator) -> None:
        """Our window follows the tracker's dots, as either of the two may lie on top."""
        loop, points = self.loop, self.settings.points
        loop.status.title, loop.status.notice = "Calibrating", ""
        began_us: dict[Point, int] = {}

        def view() -> View:
            if (point := calibrator.point) is None:
                return Blank()
            shown_s = (loop.flip_us - began_us.setdefault(point, loop.flip_us)) / 1e6
            x_px, y_px = point[0] * loop.screen.width_px, point[1] * loop.screen.height_px
            return Dot(x_px, y_px, size=max(1 - shown_s / loop.waits.shrink_s, 0))

        try:
            computed = await_call(loop, calibrator.calibrate(points), view, tries=len(points) + 1)
        finally:
            calibrator.cancel()
        self._judge(computed, points)

    def _judge(self, computed: Computed | None, points: Sequence[Point]) -> None:
        # Where it could not compute, the tracker does not say which points had data.
        used = computed.points if computed else [p for p in self._unseen if not self._unseen[p]]
        missed = (
            number
            for number, point in enumerate(self.settings.points, 1)
            if not any(dist(point, each) < 1e-3 for each in used)
        )
        attempt = CalibrationResult(
            len(self.attempts) + 1, failed=computed is None, missed=tuple(missed)
        )
        if computed:
            attempt = replace(attempt, unchanged=computed.unchanged, data=computed.data)
        results = [each._asdict() for each in computed.results] if computed else []
        own = {"tracker_results": results} if results else {}
        self._validate_and_keep(attempt, collected=points, **own)

    def _collect(self, calibrator: Calibrator, point: Point) -> bool:
        """Give whether the tracker saw eyes at this point."""
        loop, feed, start_us = self.loop, self.loop.feed, self.loop.flip_us
        with shrinking_dot(loop, "calibration", point) as dot:
            collected = await_call(loop, calibrator.collect(point), dot, tries=COLLECT_TRIES)
        if not (seen := collected and bool(feed.sees_eyes(feed.between(start_us, inf)).any())):
            loop.status.notice = f"No data at point {self.settings.points.index(point) + 1}."
        return seen

    def _return_to(self, earlier: CalibrationResult) -> None:
        loop = self.loop
        if self.calibrator and earlier is not self.attempts[-1]:
            self._can_redo_points = False
            await_call(loop, self.calibrator.end())
            await_call(loop, self.calibrator.restore(earlier.data))
        attempt = replace(earlier, number=len(self.attempts) + 1, measurements=())
        self._validate_and_keep(attempt, repeats=earlier.number)

    def _validate_and_keep(self, attempt: CalibrationResult, **origin: Any) -> None:
        try:
            if not attempt.failed:
                attempt = replace(attempt, measurements=validate(self.loop))
        finally:
            self.attempts.append(attempt)
            self.loop.log(
                "calibration_attempt",
                attempt=attempt.number,
                **origin,
                failed=attempt.failed,
                concerns=attempt.concerns(BOTH_EYES, self.settings),
                validation=as_rows(attempt.measurements),
            )

    def _accept(self, review: Review, reason: str | None) -> Accepted:
        loop, attempt = self.loop, review.attempt
        if self.calibrator:
            await_call(loop, self.calibrator.end())
        keep_rate(loop)
        loop.log(
            "calibration_accepted",
            attempt=attempt.number,
            eyes=review.eyes,
            **mean_quality(attempt.measurements, review.eyes)._asdict(),
            distance_mm=loop.head().distance_mm,
            concerns=attempt.concerns(review.eyes, self.settings),
            reason=reason,
        )
        loop.status.drift_deg, loop.status.notice = None, ""
        return Accepted(attempt, review.eyes)
