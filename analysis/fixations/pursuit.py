"""Smooth pursuit: the stretches between saccades along which the gaze travels."""

import numpy as np

from gazelab.analysis.fixations.position_steps import running_median
from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.fixations.trace import Trace


def pursuits(trace: Trace) -> Spans:
    """The stretches without a jump whose ends lie over a degree apart."""
    clock, width = trace.clock, trace.clock.ticks(0.016)
    if len(trace.seen) <= 2 * width:
        return Spans.of(np.zeros(0, bool))
    steps_deg = abs(trace.deg[width:] - trace.deg[:-width])
    usual_deg = running_median(np.nan_to_num(steps_deg), clock.ticks(1))
    calm = Spans.of(steps_deg < 0.3 + 2 * usual_deg)
    calm = calm.where(calm.lengths >= max(2, clock.ticks(0.1)))
    return calm.where(abs(trace.deg[calm.stop - 1] - trace.deg[calm.start]) > 1)
