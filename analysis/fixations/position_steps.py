"""Steps in the gaze position, and the size that noise alone gives them."""

import numpy as np

from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.fixations.trace import ComplexPoints
from gazelab.geometry import Floats, Indices


class SummedPositions:
    """Positions with no gaps, whose mean over any stretch costs one subtraction."""

    def __init__(self, deg: ComplexPoints) -> None:
        self.deg = deg
        self._sums = np.zeros(len(deg) + 1, complex)
        deg.cumsum(out=self._sums[1:])

    def sum(self, start: Indices, stop: Indices) -> ComplexPoints:
        """The sum of the positions in each stretch."""
        sums: ComplexPoints = self._sums[stop] - self._sums[start]
        return sums

    def steps(self, width: int) -> Floats:
        """From each sample to the next: how far the `width` after lie from the `width` before."""
        sums, count = self._sums, len(self.deg) - 1
        steps = np.empty(count)
        inner = sums[2 * width :] + sums[: -2 * width]
        inner -= sums[width:-width]
        inner -= sums[width:-width]
        last = count - width
        np.abs(inner, out=steps[width - 1 : last + 1])
        steps[: width - 1], steps[last + 1 :] = steps[width - 1], steps[last]
        steps /= width
        return steps

    def around(
        self, at: Indices, within: Spans, width: int
    ) -> tuple[ComplexPoints, ComplexPoints, Floats]:
        """The means of up to `width` samples before and from each of `at`, `within` its bounds.

        The weight, at most 1, scales their distance to the noise that full windows would have.
        """
        before = np.minimum(at - within.start, width)
        after = np.minimum(within.stop - at, width)
        sums = self._sums[at]
        return (
            (sums - self._sums[at - before]) * (1 / before),
            (self._sums[at + after] - sums) * (1 / after),
            np.sqrt(before * after / (before + after) * (2 / width)),
        )

    def steps_within(self, spans: Spans, width: int, stride: int) -> tuple[Indices, Floats]:
        """Every `stride`-th sample of each span but its first, and the weighted step up to it."""
        counts = (spans.lengths - 2) // stride + 1
        within = Spans(spans.start.repeat(counts), spans.stop.repeat(counts))
        nth = np.arange(len(within.start)) - (counts.cumsum() - counts).repeat(counts)
        at = within.start + 1 + nth * stride
        before, after, weight = self.around(at, within, width)
        return at, abs(after - before) * weight


def running_median(values: Floats, width: int) -> Floats:
    """The median of the `width` values around each, computed four times per width."""
    width = min(width, len(values))
    hop, thin = max(1, width // 4), max(1, width // 128)
    starts = np.arange(0, len(values) - width + 1, hop)
    windows = values[starts[:, None] + np.arange(0, width, thin)]
    windows.sort()
    medians = windows[:, (windows.shape[1] - 1) // 2]
    each: Floats = np.interp(np.arange(len(values), dtype=float), starts + width / 2, medians)
    return each
