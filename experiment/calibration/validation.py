"""Measuring how well the gaze lands on dots."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.loop.tracker_waits import await_call
from gazelab.experiment.quality.accuracy_and_precision import BOTH_EYES, gaze_quality
from gazelab.experiment.quality.calibration_result import Measurement
from gazelab.experiment.screens.views import Dot
from gazelab.protocols.schema.procedure import Point

SCATTER_POINTS = 12


def validate(loop: FrameLoop) -> tuple[Measurement, ...]:
    """Measure each eye at each validation point, from the samples and not the tracker's word."""
    loop.status.title = "Validating"
    rate_hz = await_call(loop, loop.tracker.restore_rate())  # Calibrating can change it.
    points = enumerate(loop.protocol.calibration.validation_points, 1)
    return tuple(each for numbered in points for each in _measure(loop, *numbered, rate_hz))


def _measure(loop: FrameLoop, number: int, point: Point, rate_hz: float) -> Iterator[Measurement]:
    with shrinking_dot(loop, "validation", point) as dot:
        start_us, look_s = loop.flip_us, loop.waits.look_s
        loop.animate(lambda _: dot, look_s)
    # By the end of the burst, the window's last samples have arrived.
    samples = loop.feed.between(start_us, start_us + look_s * 1e6)
    target_px, expected = (dot.x_px, dot.y_px), int(look_s * rate_hz)
    for eye in BOTH_EYES:
        gaze_px = loop.feed.gaze_px(samples, eye)
        seen = gaze_px[np.isfinite(gaze_px).all(axis=1)]
        scatter = tuple((x, y) for x, y in seen[:: len(seen) // SCATTER_POINTS + 1].tolist())
        quality = gaze_quality(gaze_px, target_px, loop.screen, expected)
        yield Measurement(number, eye, target_px, quality, scatter)


@contextmanager
def shrinking_dot(loop: FrameLoop, purpose: str, point: Point) -> Iterator[Dot]:
    """Shrink a dot onto a point, give it while the eyes are on it, then explode it."""
    x_px, y_px = point[0] * loop.screen.width_px, point[1] * loop.screen.height_px
    loop.animate(lambda share: Dot(x_px, y_px, size=1 - share), loop.waits.shrink_s)
    loop.log("dot", purpose=purpose, x_px=x_px, y_px=y_px)
    yield Dot(x_px, y_px)
    loop.animate(lambda share: Dot(x_px, y_px, burst=share), loop.waits.burst_s)


def as_rows(measurements: Iterable[Measurement]) -> list[dict[str, Any]]:
    """Measurements as an event keeps them."""
    return [
        {"point": each.point, "eye": each.eye, "target_px": each.target_px} | each.quality._asdict()
        for each in measurements
    ]
