"""When each stimulus was on the screen: from a column or from messages."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
from frozendict import frozendict

from gazelab.analysis.readers.clocks import Microseconds
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.recording import Media
from gazelab.analysis.readers.rows import RECT_LABELS, TRIAL_LABELS, trial_codes
from gazelab.analysis.readers.tables.cells import is_lost, number
from gazelab.errors import GazelabError
from gazelab.geometry import Rect
from gazelab.session.trials import Presentation, Trial


def from_column(
    rows: pd.DataFrame, start_us: Microseconds, end_us: Microseconds, marks_us: Microseconds
) -> list[Trial[Media]]:
    """A trial for each stretch of rows with one stimulus, widened to the marks around it."""
    edges = [0, *(np.flatnonzero(np.diff(trial_codes(rows))) + 1), len(rows)]
    names = [name for name in (*TRIAL_LABELS, *RECT_LABELS) if name in rows]
    labels = [
        dict(zip(names, cells, strict=True))
        for cells in zip(*(rows[name].array.take(edges[:-1]) for name in names), strict=True)
    ]
    trials = []
    for (first, stop), label in zip(pairwise(edges), labels, strict=True):
        onset_us, offset_us = int(start_us[first]), int(end_us[stop - 1])
        earlier_us = start_us[first - 1] if first else -np.inf
        later_us = start_us[stop] if stop < len(rows) else np.inf
        before = marks_us[(earlier_us <= marks_us) & (marks_us <= onset_us)]
        after = marks_us[(start_us[stop - 1] <= marks_us) & (marks_us <= later_us)]
        onset_us = int(before[-1]) if len(before) else onset_us
        offset_us = int(after[0] if len(after) else min(offset_us, later_us))
        if label["stimulus"] and offset_us > onset_us:
            trials.append(trial_of(label, onset_us, offset_us))
    return trials


def trial_of(
    label: Mapping[Any, Any], onset_us: int, offset_us: int, *, interrupted: bool = False
) -> Trial[Media]:
    """A trial of one presentation, from a row's `TRIAL_LABELS` and `RECT_LABELS`."""
    rect = rect_of([label.get(name) for name in RECT_LABELS])
    media = Media(label["stimulus"], rect, modality=label.get("modality") or None)
    variables = frozendict({"task": label["task"]} if label.get("task") else {})
    return Trial((Presentation(media, onset_us, offset_us, interrupted),), variables)


def rect_of(cells: Sequence[object]) -> Rect | None:
    """The rectangle of four cells: left, top, width and height."""
    if wrong := [cell for cell in cells if number(cell) is None and not is_lost(cell)]:
        raise GazelabError(
            f"Found {wrong[0]!r:.40} as an image's position or size, which is not a number. "
            "Correct it."
        )
    if grouped := [cell for cell in cells[2:] if re.fullmatch(r"[1-9][.,]\d{3}", str(cell))]:
        raise GazelabError(
            f"Found {grouped[0]} as an image's size in pixels. Save it with no thousands separator."
        )
    values = [value for value in map(number, cells) if value is not None]
    return Rect(*values) if len(values) == 4 and min(values[2:]) > 0 else None


def from_messages(
    messages: Sequence[tuple[int, str]], hints: Hints, end_us: int
) -> list[Trial[Media]]:
    """A trial from each onset message to the next offset message, or else the next onset."""
    if "{image}" not in hints.onset_message:
        raise GazelabError("--onset-message must hold {image}, as in 'onset_{image}'.")
    onset, offset = _pattern(hints.onset_message), _pattern(hints.offset_message)
    marks = [
        (time_us, started["image"] if started else None)
        for time_us, text in sorted(messages, key=lambda message: message[0])
        if (started := onset.fullmatch(text.strip())) or offset.fullmatch(text.strip())
    ]
    ends = any(image is None for _, image in marks)
    return [
        # Where offsets are sent at all, a trial without one was broken off.
        trial_of(
            {"stimulus": image}, onset_us, offset_us, interrupted=ends and following is not None
        )
        for (onset_us, image), (offset_us, following) in pairwise([*marks, (end_us, "")])
        if image and offset_us > onset_us
    ]


def _pattern(template: str) -> re.Pattern[str]:
    pattern = re.escape(template).replace(r"\{image\}", "(?P<image>.+)", 1).replace(r"\*", ".*?")
    return re.compile(pattern, re.IGNORECASE)
