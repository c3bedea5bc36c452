"""The tracker's own fixations, for a file that was converted without its samples."""

import numpy as np
import pandas as pd

from gazelab.analysis.readers.formats.eyelink.log import Block, Log

FIRST_FIXATION_US = 50_000
"""The tracker needs a few samples to find a fixation that was under way when it began to record."""


def fixations_of(log: Log, better_eye: str) -> pd.DataFrame:
    """Of one eye in each block, whose `eyes`, start and end become those of its fixations."""
    rows = []
    for block in (each for each in log.blocks if each.fixations):
        log.check_gaze(block, "EVENTS")
        found = [_fixation(log, block, *each) for each in block.fixations]
        eyes = {eye for eye, *_ in found}
        block.eyes = (better_eye if better_eye in eyes else min(eyes),)
        own = [values for eye, *values in found if eye in block.eyes]
        if own[0][0] < block.start_us + FIRST_FIXATION_US:
            block.start_us = int(own[0][0])
        block.end_us = max(block.end_us, int(own[-1][0] + own[-1][1]))
        rows += own
    return pd.DataFrame(rows, columns=["time", "duration_us", "combined_x", "combined_y"])


def _fixation(log: Log, block: Block, line: int, raw: bytes) -> tuple[str, int, int, float, float]:
    match raw.decode(errors="replace").split():
        case [_, "L" | "R" as eye, start, _, duration, *point] if len(point) >= 3:
            x, y = (
                np.nan if v == "." else log.number(v, line) / block.prescaler for v in point[:2]
            )
            if (duration_us := log.time_us(duration, line)) >= 0:
                return (
                    "left" if eye == "L" else "right",
                    log.time_us(start, line),
                    duration_us,
                    x,
                    y,
                )
    raise log.problem(line, "a fixation needs its eye, start, end, duration, x, y and pupil")
