"""EyeLink's ASC files, which SR Research's edf2asc makes from the tracker's EDF files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.analysis.readers.assembly.assemble import Facts, assemble
from gazelab.analysis.readers.coordinates import settle_screen
from gazelab.analysis.readers.formats.eyelink import lines, setup, trials
from gazelab.analysis.readers.formats.eyelink.draw_lists import messages_of_lists
from gazelab.analysis.readers.formats.eyelink.fixations import fixations_of
from gazelab.analysis.readers.formats.eyelink.log import Block, Log
from gazelab.analysis.readers.formats.eyelink.video_frames import playbacks
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.recording import Recording
from gazelab.errors import GazelabError
from gazelab.geometry import Screen
from gazelab.tabular.archives import unpacked

_SIGN = re.compile(
    rb"(?:^|[\r\n\xbf])\s{0,9}(?:\*\* (?:CONVERTED FROM|TYPE: EDF)|START\s+[\d.,]+\s+(?:LEFT|RIGHT)"
    rb"|MSG\s+[\d.,]+\s+(?:!CAL|!CMD|RECCFG|GAZE_COORDS))"
)
_SETTINGS = re.compile(
    r"!(CAL|CMD|MODE)|VALIDATE |DRIFTCORRECT |RECCFG|ELCL|(GAZE|DISPLAY)_COORDS|THRESHOLDS "
    r"|CAMERA_LENS|PUPIL_DATA_TYPE|RETRACE_INTERVAL|!V (IAREA|DRAW_LIST|DRAWN|VFRAME)"
)
"""Messages that mark no moment of a trial, and would crowd out those that do in a listing."""
_HEAD_BYTES = 1 << 14
_EXCERPT = 20_000
_Columns = dict[str, NDArray[Any]]


def recognises(path: Path) -> bool:
    head = next(unpacked(path, _HEAD_BYTES), b"") if path.is_file() else b""
    return not head.startswith(b"SR_RESEARCH") and bool(_SIGN.search(head))


def read(path: Path, hints: Hints) -> list[Recording]:
    """One recording, or one for each stretch at one rate."""
    hints.refuse_columns(path)
    notes = [
        f"--{option} is not used for EyeLink's files, which state it."
        for option, given in (("coordinates", hints.coordinates), ("time-unit", hints.time_unit))
        if given
    ]
    log, samples = lines.parse(path, notes)
    shown, frames = playbacks(log)
    if not (hints.image or hints.no_images):
        shown += messages_of_lists(log, notes)
    log.messages = sorted([*log.messages, *shown], key=lambda message: message.line)
    frame, calibrations = setup.frame_of(log, notes), setup.Calibrations(log)
    if columns := samples.columns():
        blocks = [block for block in log.blocks if block.samples]
    else:
        columns = _fixations(log, calibrations.better_eye, notes)
        blocks = [block for block in log.blocks if block.fixations]
    screen, _ = settle_screen(frame.screen, hints, str(path))
    _to_shares(columns, frame.gaze, screen)
    whole, areas = trials.trials_of(log, blocks, screen, frame.display, hints, notes)
    runs = list(_runs(log, blocks, columns, notes))
    recordings: list[Recording] = []
    for own, part in runs:
        facts = Facts(
            *(path, "EyeLink", "us", "share", frame.screen, setup.device_of(log, own[0])),
            messages=[each[:2] for each in log.messages if not _SETTINGS.match(each.text)],
            trials=whole,
            frames=frames,
            flags_loss=True,
            notes=notes,
        )
        recordings += (
            replace(
                each,
                trials=trials.completed(each.trials, whole, own, calibrations),
                areas=tuple(
                    a
                    for a in areas
                    if own[0].start_us < a.offset_us and a.onset_us < own[-1].end_us
                ),
                unnamed=len(runs) == 1,
                read_from={"Units": "px and ms"},
            )
            for each in _assembled(part, facts, hints)
        )
    return recordings


def _fixations(log: Log, better_eye: str, notes: list[str]) -> _Columns:
    if (rows := fixations_of(log, better_eye)).dropna().empty:
        raise GazelabError(
            f"{log.path} has neither samples nor fixations between a START line and an END line. "
            "Convert the EDF file again, with its samples and its events."
        )
    eyes = " and the ".join(sorted({block.eyes[0] for block in log.blocks if block.fixations}))
    notes.append(
        f"{log.path} has no samples, so the tracker's fixations of the {eyes} eye are read."
    )
    return {name: np.array(rows[name]) for name in rows.columns}


def _to_shares(columns: _Columns, axes: setup.Axes, screen: Screen) -> None:
    """In place, since a copy of a long recording would double the memory that it needs."""
    sizes_px = screen.width_px, screen.height_px
    for axis, corner, sign, size_px in zip("xy", axes.corner, axes.signs, sizes_px, strict=True):
        for name in (name for name in columns if name.endswith(f"_{axis}")):
            columns[name] -= corner
            columns[name] /= sign * size_px


def _runs(
    log: Log, blocks: Sequence[Block], columns: _Columns, notes: list[str]
) -> Iterator[tuple[Sequence[Block], _Columns]]:
    """Loss is counted against a run's rate, and a session's pupils have one unit."""
    if "duration_us" in columns:
        yield blocks, columns
        return
    unit, edges = blocks[0].pupil_unit, np.cumsum([0, *(block.samples for block in blocks)])
    for block, first, stop in zip(blocks, edges, edges[1:], strict=False):
        if block.pupil_unit != unit:
            block.pupil_unit = unit
            for eye in block.eyes:
                columns[f"{eye}_pupil_au"][first:stop] = np.nan
            note = f"{log.path} has both pupil areas and diameters. Only the first kind is kept."
            notes += [note] * (note not in notes)
    first = 0
    for _, alike in groupby(blocks, lambda block: block.rate_hz):
        own = list(alike)
        rows = slice(first, first := first + sum(block.samples for block in own))
        kept = ("time", *(eye for block in own for eye in block.eyes))
        yield own, {name: values[rows] for name, values in columns.items() if name.startswith(kept)}


def _assembled(columns: _Columns, facts: Facts, hints: Hints) -> list[Recording]:
    """Samples are in order and clean already, so their two ends are enough to assemble."""
    hints = replace(hints, coordinates=None, time_unit=None, image=None)
    if "duration_us" in columns:
        return assemble(pd.DataFrame(columns), facts, replace(hints, time_unit="ms"))
    count = len(columns["time"])
    ends = np.r_[: min(count, _EXCERPT), max(_EXCERPT, count - _EXCERPT) : count]
    rows = pd.DataFrame({name: values[ends] for name, values in columns.items()})
    # The tracker's clock is in milliseconds, and so is a table of trials that names no unit.
    messages = [(time_us / 1000, text) for time_us, text in facts.messages]
    facts = replace(facts, time_unit="ms", messages=messages)
    (recording,) = assemble(rows.assign(time=rows["time"] / 1000), facts, hints)
    stored = {re.sub(r"_[xy]$", r"\g<0>_norm", name): values for name, values in columns.items()}
    return [replace(recording, columns={"system_time_us": stored.pop("time"), **stored})]
