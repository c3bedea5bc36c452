"""One recording's rows, and what its file says besides, put together as a `Recording`."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from gazelab.analysis.readers import clocks
from gazelab.analysis.readers.assembly import trial_table, trial_times
from gazelab.analysis.readers.assembly.gaze_columns import RecordedGaze, fixations_in, samples_in
from gazelab.analysis.readers.coordinates import StatedScreen, settle_screen
from gazelab.analysis.readers.hints import COORDINATES, US_PER_UNIT, Hints
from gazelab.analysis.readers.recording import Media, Recording, trial_span_us
from gazelab.analysis.readers.rows import by_clock, first, place, trial_codes
from gazelab.errors import GazelabError
from gazelab.geometry import Screen
from gazelab.session.info import Device, Source
from gazelab.session.trials import Trial

IF_SAMPLES = "If the rows are samples, give --column duration= --column end="


@dataclass(frozen=True)
class Facts:
    """What a file says besides its rows. Times are in the rows' unit."""

    path: Path
    format: str
    time_unit: str | None = None
    coordinates: str | None = None
    geometry: StatedScreen = field(default_factory=StatedScreen)
    device: Device = field(default_factory=lambda: Device(model="unknown"))
    marks: Sequence[float] = ()
    """When any stimulus began or ended."""
    messages: Sequence[tuple[float, str]] = ()
    trials: Sequence[Trial[Media]] = ()
    """Where the reader knows them better than its rows tell."""
    has_onsets: bool = True
    accuracy_deg: float | None = None
    notes: Sequence[str] = ()


def assemble(rows: pd.DataFrame, facts: Facts, hints: Hints) -> list[Recording]:
    """One of `by_recording`'s parts as recordings: several if its clock starts again."""
    where = place(rows, facts.path)
    screen, notes = settle_screen(facts.geometry, hints, where)
    coordinates = hints.coordinates or facts.coordinates
    if coordinates is None:
        raise GazelabError(
            f"{where} does not state the unit and origin of its positions. Give --coordinates: "
            f"{', '.join(COORDINATES)}. Pixels from the screen's top-left corner are px."
        )
    facts = replace(facts, coordinates=coordinates, notes=(*facts.notes, *notes))
    parts = _fixation_clocks(rows, facts, where) if "duration_us" in rows else by_clock(rows)
    if len(parts) > 1 and clocks.wraps(rows["time"].to_numpy()):
        raise GazelabError(
            f"{where}: the time starts again each second, so it holds only the fractions. Choose "
            "a column with the whole time, with --column time=NAME."
        )
    if hints.trials and not facts.has_onsets:
        raise GazelabError(f"{where} has no onsets, so --trials cannot tell the times.")
    if hints.trials and len(parts) > 1:
        raise GazelabError(f"{where}: the clock starts again, so --trials cannot tell the times.")
    recordings = [_recording(part, facts, screen, hints, where) for part in parts]
    return [each for each in recordings if len(each.time_us)]


def _fixation_clocks(rows: pd.DataFrame, facts: Facts, where: str) -> list[pd.DataFrame]:
    def overlaps(part: pd.DataFrame) -> bool:
        steps_us = np.diff(part["time"]) * US_PER_UNIT[facts.time_unit or "us"]
        return bool((steps_us < part["duration_us"].to_numpy()[:-1] / 2).any())

    codes = trial_codes(rows)
    if not overlaps(whole := rows.sort_values("time", kind="stable")):
        return [whole]
    parts = [part.sort_values("time", kind="stable") for _, part in rows.groupby(codes)]
    if any(map(overlaps, parts)):
        raise GazelabError(
            f"{where}: fixations overlap in time. Keep one row for each fixation of one eye, and "
            f"add a trial column if an image was shown twice. {IF_SAMPLES}"
        )
    return parts


def _recording(
    rows: pd.DataFrame, facts: Facts, screen: Screen, hints: Hints, where: str
) -> Recording:
    time, ready = rows["time"].to_numpy(float), "duration_us" in rows
    if ready:
        unit = facts.time_unit or hints.time_unit or "us"
    else:
        unit = clocks.unit_of(time, hints.time_unit or facts.time_unit, where)
    gaze = (fixations_in if ready else samples_in)(
        rows, clocks.to_us(time, unit, where), str(facts.coordinates), screen, where
    )
    stated, name = first(rows, "participant"), first(rows, "recording")
    participant = stated or Path(facts.path.name.removesuffix(".gz")).stem
    notes = [*facts.notes, *gaze.notes]
    if hints.trials:
        names = {"participant": hints.participant or participant, "recording": name}
        # Ready fixations come here in microseconds, whatever their file's unit was.
        gaze_unit = hints.time_unit if ready else unit
        listed = trial_table.read(Path(hints.trials), names, gaze_unit, notes)
        trials = _within(listed, gaze, Path(hints.trials), where, notes)
    else:
        trials = _trials(rows, gaze, replace(facts, time_unit=unit), hints, notes)
    source = first(rows, "source").casefold()
    return Recording(
        where=where,
        format=facts.format,
        participant=participant,
        name=name,
        screen=screen,
        device=facts.device,
        columns=gaze.columns,
        trials=tuple(replace(each, accuracy_deg=facts.accuracy_deg) for each in trials),
        unnamed=not stated,
        in_image_px=facts.coordinates == "image-px",
        has_onsets=facts.has_onsets,
        source=source if source in get_args(Source) else "human",  # type: ignore[arg-type]
        group=first(rows, "group") or None,
        notes=tuple(notes),
    )


def _within(
    listed: Sequence[Trial[Media]], gaze: RecordedGaze, table: Path, where: str, notes: list[str]
) -> Sequence[Trial[Media]]:
    """Those of a table's trials during which some of the gaze was recorded."""
    start_us, end_us = gaze.start_us[0], gaze.end_us[-1]
    trials = [t for t in listed if t.onset_us < end_us and start_us < trial_span_us(t)[1]]
    if not trials:
        raise GazelabError(
            f"{table}: no trial lies within {where}, which runs from "
            f"{start_us / 1e6:.3f} s to {end_us / 1e6:.3f} s. Use the same clock."
        )
    if outside := len(listed) - len(trials):
        notes.append(f"{where}: {outside} trials lie outside the recording, and are left out.")
    return trials


def _trials(
    rows: pd.DataFrame, gaze: RecordedGaze, facts: Facts, hints: Hints, notes: list[str]
) -> Sequence[Trial[Media]]:
    """By --image, else as the reader knows them, else by a column, else by messages."""
    unit, end_us = str(facts.time_unit), int(gaze.end_us[-1])
    if hints.image:
        return [trial_times.trial_of({"stimulus": hints.image}, int(gaze.start_us[0]), end_us)]
    if facts.trials:
        return facts.trials
    if "stimulus" in rows:
        if "duration_us" in rows and facts.has_onsets:
            notes.append(
                "Each trial is taken to begin with its first fixation, which then belongs to the "
                "cross and is left out of the maps. Give the images' onsets with --trials, or set "
                "analysis.keep_onset_fixation if the file holds no such fixations."
            )
        marks_us = np.sort(clocks.to_us(np.array(facts.marks), unit, place(rows, facts.path)))
        return trial_times.from_column(rows, gaze.start_us, gaze.end_us, marks_us)
    messages = [(round(at * US_PER_UNIT[unit]), text) for at, text in facts.messages]
    return trial_times.from_messages(messages, hints, end_us) if messages else ()
