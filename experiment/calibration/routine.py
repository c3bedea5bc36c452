"""Position, calibrate, validate and review, until the operator accepts an attempt."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from math import dist, inf
from typing import Any

import numpy as np

from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.quality.accuracy_and_precision import (
    BOTH_EYES,
    SCATTER_POINTS,
    CalibrationResult,
    Measurement,
    gaze_quality,
    mean_quality,
)
from gazelab.experiment.screens.views import Dot, Guide, Keys, Review
from gazelab.experiment.trackers.gaze_source import COLLECT_TRIES
from gazelab.protocols.schema.procedure import Point

SHRINK_S = 0.9
"""Time for the eyes to find a dot and settle."""
LOOK_S = 1.0
BURST_S = 0.25


@dataclass(frozen=True)
class Accepted:
    """The calibration in force."""

    attempt: CalibrationResult
    eyes: tuple[str, ...]
    reason: str | None


class Calibration:
    """One sitting's attempts. None is ever carried over from another sitting or person."""

    def __init__(self, loop: FrameLoop) -> None:
        self.loop = loop
        self.settings = loop.protocol.calibration
        self.attempts: list[CalibrationResult] = []
        self._can_redo_points = False
        self._unseen: dict[Point, bool] = {}

    def run(self) -> Accepted:
        loop = self.loop
        self._start_over()
        shown, eyes, fresh = self.attempts[-1], tuple(BOTH_EYES), True
        while True:
            loop.status.step = "Calibration result"
            count = len(self.attempts)
            review = Review(shown, count, eyes, self.settings)
            match loop.ask("review", review, self._keys(review), watch=True, deaf=fresh):
                case "enter":
                    return self._accept(review, None)
                case "a":
                    if reason := loop.ask_text("reason", review, "Reason"):
                        return self._accept(review, reason)
                case "r":
                    self._start_over()
                case "p":
                    if points := self._ask_points(review):
                        self._calibrate(points)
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
        shown, keys = review.attempt, []
        # Only the last attempt is in the tracker. An earlier one must be validated again first.
        current = shown is self.attempts[-1]
        if current and shown.measurements:
            poor = shown.concerns(review.eyes, self.settings)
            keys.append(("a", "Accept with a reason") if poor else ("enter", "Accept"))
        keys.append(("r", "Redo all"))
        if current and self._can_redo_points:
            keys.append(("p", "Redo points"))
        if current and not shown.failed:
            keys += [("v", "Validate again"), ("e", "Choose eyes")]
        elif shown.data:
            keys.append(("v", "Return to this attempt"))
        if len(self.attempts) > 1:
            keys.append(("b", "Browse attempts"))
        return tuple(keys)

    def _ask_points(self, review: Review) -> list[Point]:
        points = {str(number): point for number, point in enumerate(self.settings.points, 1)}
        label = f"Points to redo (1 to {len(points)}, with spaces)"
        while text := self.loop.ask_text("points", review, label, numbers=True):
            numbers = dict.fromkeys(text.replace(",", " ").split())
            if numbers.keys() <= points.keys():
                return [points[number] for number in numbers]
        return []

    def _start_over(self) -> None:
        loop = self.loop
        loop.status.step = "Positioning"
        loop.ask(
            "position",
            lambda: Guide(loop.head(), loop.screen.distance_mm),
            (("space", "Start, then follow the dot with your eyes"),),
            public=True,
            watch=True,
        )
        loop.await_samples()
        loop.wait(loop.tracker.begin_calibration())
        self._can_redo_points = True
        self._calibrate(self.settings.points)

    def _calibrate(self, points: Sequence[Point]) -> None:
        loop = self.loop
        loop.status.step, loop.status.notice = "Calibrating", ""
        for point in points:
            self._unseen[point] = not self._collect(point)
        computed = loop.wait(loop.tracker.compute())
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
        self._validate_and_keep(attempt, collected=points)

    def _collect(self, point: Point) -> bool:
        """Give whether the tracker saw eyes at this point."""
        loop, feed, start_us = self.loop, self.loop.feed, self.loop.flip_us
        with _dot(loop, "calibration", point) as dot:
            collected = loop.wait(loop.tracker.collect(point), dot, tries=COLLECT_TRIES)
        if not (seen := collected and bool(feed.sees_eyes(feed.between(start_us, inf)).any())):
            loop.status.notice = f"No data at point {self.settings.points.index(point) + 1}."
        return seen

    def _return_to(self, earlier: CalibrationResult) -> None:
        loop = self.loop
        if earlier is not self.attempts[-1]:
            self._can_redo_points = False
            loop.wait(loop.tracker.end_calibration())
            loop.wait(loop.tracker.restore(earlier.data))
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
        loop.wait(loop.tracker.end_calibration())
        loop.keep_rate()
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
        return Accepted(attempt, review.eyes, reason)


def validate(loop: FrameLoop) -> tuple[Measurement, ...]:
    """Measure each eye at each validation point, from the samples and not the tracker's word."""
    loop.status.step = "Validating"
    rate_hz = loop.wait(loop.tracker.restore_rate())  # Calibrating can change it.
    points = enumerate(loop.protocol.calibration.validation_points, 1)
    return tuple(each for numbered in points for each in _measure(loop, *numbered, rate_hz))


def _measure(loop: FrameLoop, number: int, point: Point, rate_hz: float) -> Iterator[Measurement]:
    with _dot(loop, "validation", point) as dot:
        start_us = loop.flip_us
        loop.animate(lambda _: dot, LOOK_S)
    # By the end of the burst, the window's last samples have arrived.
    samples = loop.feed.between(start_us, start_us + LOOK_S * 1e6)
    target_px, expected = (dot.x_px, dot.y_px), int(LOOK_S * rate_hz)
    for eye in BOTH_EYES:
        gaze_px = loop.feed.gaze_px(samples, eye)
        seen = gaze_px[np.isfinite(gaze_px).all(axis=1)]
        scatter = tuple((x, y) for x, y in seen[:: len(seen) // SCATTER_POINTS + 1].tolist())
        quality = gaze_quality(gaze_px, target_px, loop.screen, expected)
        yield Measurement(number, eye, target_px, quality, scatter)


@contextmanager
def _dot(loop: FrameLoop, purpose: str, point: Point) -> Iterator[Dot]:
    """Shrink a dot onto a point, give it while the eyes are on it, then explode it."""
    x_px, y_px = point[0] * loop.screen.width_px, point[1] * loop.screen.height_px
    loop.animate(lambda share: Dot(x_px, y_px, size=1 - share), SHRINK_S)
    loop.log("dot", purpose=purpose, x_px=x_px, y_px=y_px)
    yield Dot(x_px, y_px)
    loop.animate(lambda share: Dot(x_px, y_px, burst=share), BURST_S)


def as_rows(measurements: Iterable[Measurement]) -> list[dict[str, Any]]:
    """Measurements as an event keeps them."""
    return [
        {"point": each.point, "eye": each.eye, "target_px": each.target_px} | each.quality._asdict()
        for each in measurements
    ]
