"""One recording's rows, and what its file says besides, put together as a `Recording`."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd

from gazelab.analysis.readers import bursts, clocks
from gazelab.analysis.readers.assembly import (
    frame_numbers,
    trial_messages,
    trial_table,
    trial_times,
)
from gazelab.analysis.readers.assembly.gaze_columns import (
    RecordedGaze,
    fixations_in,
    point_of,
    samples_in,
)
from gazelab.analysis.readers.assembly.trial_variables import with_sound_responses, within
from gazelab.analysis.readers.coordinates import StatedScreen, coordinates_question, settle_screen
from gazelab.analysis.readers.hints import US_PER_UNIT, Hints
from gazelab.analysis.readers.questions import OptionsNeededError
from gazelab.analysis.readers.recording import Media, Recording, trial_span_us
from gazelab.analysis.readers.rows import VARIABLE, by_clock, eyes_of, first, place, trial_codes
from gazelab.errors import GazelabError, listing
from gazelab.geometry import Floats, Screen
from gazelab.session.frames import ShownFrames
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
    frames: Mapping[str, ShownFrames] = field(default_factory=dict)
    has_onsets: bool = True
    accuracy_deg: float | None = None
    accuracy_px: float | None = None
    phases: bool = False
    """Each message begins a phase of its trial, which lasts until the next."""
    read_from: Mapping[str, str] = field(default_factory=dict)
    flags_loss: bool = False
    """The format marks all lost samples itself, so no value is taken for a code."""
    notes: Sequence[str] = ()


def assemble(rows: pd.DataFrame, facts: Facts, hints: Hints) -> list[Recording]:
    """One of `by_recording`'s parts as recordings: several if its clock starts again."""
    where = place(rows, facts.path)
    screen, notes = settle_screen(facts.geometry, hints, where)
    coordinates = hints.coordinates or facts.coordinates
    if coordinates is None:
        raise OptionsNeededError(coordinates_question(where))
    facts = replace(facts, coordinates=coordinates, notes=(*facts.notes, *notes))
    parts = _fixation_clocks(rows, facts, where) if "duration_us" in rows else by_clock(rows)
    if len(parts) > 1 and clocks.wraps(rows["time"].to_numpy()):
        raise GazelabError(
            f"{where}: the time starts again each second, so it holds only the fractions. Choose "
            "a column with the whole time, with --column time=NAME."
        )
    if len(parts) > 1 and facts.messages:
        note = f"{where}: the clock starts again, so the messages cannot be placed in time."
        facts = replace(facts, messages=(), notes=(*facts.notes, note))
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
    ready, notes = "duration_us" in rows, list(facts.notes)
    time: Floats
    if ready:
        time, unit = rows["time"].to_numpy(float), facts.time_unit or hints.time_unit or "us"
    else:
        time, unit = _sample_times(rows, hints.time_unit or facts.time_unit, where, notes)
    placing = rows, clocks.to_us(time, unit, where), str(facts.coordinates), screen, where
    gaze = fixations_in(*placing) if ready else samples_in(*placing, flags_loss=facts.flags_loss)
    stated, name = first(rows, "participant"), first(rows, "recording")
    participant = stated or Path(facts.path.name.removesuffix(".gz")).stem
    notes += gaze.notes
    sent_us = clocks.to_us(np.array([at for at, _ in facts.messages]), unit, where).tolist()
    texts = (text.replace("\xa0", " ") for _, text in facts.messages)
    messages = list(zip(sent_us, texts, strict=True))
    if hints.trials:
        names = {"participant": hints.participant or participant, "recording": name}
        # Ready fixations come here in microseconds, whatever their file's unit was.
        gaze_unit = hints.time_unit if ready else unit
        listed = trial_table.read(Path(hints.trials), names, gaze_unit, notes, hints.variables)
        own = _own_trials(rows, gaze, replace(facts, time_unit=unit), messages, [])
        trials: Sequence[Trial[Media]] = within(
            _recorded(listed, gaze, Path(hints.trials), where, notes), own
        )
    else:
        trials = _trials(rows, gaze, replace(facts, time_unit=unit), messages, hints, notes)
    if (accuracy_deg := _accuracy_deg(facts, screen)) is not None:
        trials = [replace(each, accuracy_deg=accuracy_deg) for each in trials]
    frames = facts.frames
    if "frame" in rows and not ready:
        numbered = rows["frame"].to_numpy(float), gaze.start_us
        trials = [frame_numbers.while_numbered(*numbered, each) for each in trials]
        frames = frame_numbers.from_column(*numbered, trials)
    units = {"Units": f"{facts.coordinates}" + ("" if ready else f" and {unit}")}
    source = first(rows, "source").casefold()
    return Recording(
        where=where,
        format=facts.format,
        participant=participant,
        name=name,
        screen=screen,
        device=facts.device,
        columns=gaze.columns,
        trials=tuple(trials),
        messages=tuple(messages),
        frames=frames,
        read_from={**facts.read_from, **units},
        unnamed=not stated,
        in_image_px=facts.coordinates == "image-px",
        has_onsets=facts.has_onsets,
        source=source if source in get_args(Source) else "human",  # type: ignore[arg-type]
        group=first(rows, "group") or None,
        notes=tuple(notes),
    )


def _accuracy_deg(facts: Facts, screen: Screen) -> float | None:
    if facts.accuracy_px is None:
        return facts.accuracy_deg
    off_mm = facts.accuracy_px * screen.width_mm / screen.width_px
    return round(math.degrees(math.atan2(off_mm, screen.distance_mm)), 3)


def _sample_times(
    rows: pd.DataFrame, stated: str | None, where: str, notes: list[str]
) -> tuple[Floats, str]:
    """The samples' times, evened if they came in bursts, and their unit."""
    time = rows["time"].to_numpy(float)
    step = 0 if "device_time_us" in rows else bursts.burst_step(time)
    if step and (unit := stated or clocks.unit_of(step)):
        points = (np.column_stack(point_of(rows, eye)) for eye in eyes_of(rows))
        point = max(points, key=lambda each: np.count_nonzero(np.isfinite(each)))
        if (even := bursts.evened(time, step, US_PER_UNIT[unit], point)) is not None:
            notes.append("Stamps that repeat or come in bursts are spread at the samples' rate.")
            return even, unit
    if not (unit := stated or clocks.unit_of(clocks.typical_step(time))):
        raise OptionsNeededError(clocks.unit_question(where))
    return time, unit


def _recorded(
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
    rows: pd.DataFrame,
    gaze: RecordedGaze,
    facts: Facts,
    messages: trial_messages.Messages,
    hints: Hints,
    notes: list[str],
) -> Sequence[Trial[Media]]:
    """By --image, else by the messages that were chosen, else as the file has them."""
    start_us, end_us = int(gaze.start_us[0]), int(gaze.end_us[-1])
    if hints.one_image:
        return [trial_times.trial_of({"stimulus": hints.one_image}, start_us, end_us)]
    own = _own_trials(rows, gaze, facts, messages, notes)
    named = not all(shown.stimulus.is_screen for trial in own for shown in trial.presentations)
    if messages and (hints.messages_chosen or not named):
        marked = trial_messages.from_messages(messages, hints, end_us)
        if not trial_messages.has_offsets(messages, hints):
            marked = trial_messages.cut_short(marked, own)
        if marked or hints.messages_chosen:
            if own:
                return within(marked, own)
            return with_sound_responses(trial_messages.with_logged(marked, messages), notes)
    if hints.messages_chosen and not messages:
        notes.append("--onset-message is not used where a file has no messages.")
    if hints.no_images and not own:
        return [trial_times.trial_of({}, start_us, end_us)]
    return own


def _own_trials(
    rows: pd.DataFrame,
    gaze: RecordedGaze,
    facts: Facts,
    messages: trial_messages.Messages,
    notes: list[str],
) -> Sequence[Trial[Media]]:
    """As the reader knows them, else by their stimuli, the usual messages, or their numbers."""
    if facts.trials:
        return facts.trials
    if "stimulus" not in rows:
        marked = trial_messages.by_convention(messages, int(gaze.end_us[-1]))
        if marked or "trial" not in rows:
            return with_sound_responses(marked, notes)
    if "duration_us" in rows and facts.has_onsets and "trial_onset" not in rows:
        notes.append(
            "Each trial is taken to begin with its first fixation, which then belongs to the "
            "cross and is left out of the maps. Give the images' onsets with --trials, or set "
            "analysis.keep_onset_fixation if the file holds no such fixations."
        )
    marks_us = clocks.to_us(np.array(facts.marks), str(facts.time_unit), place(rows, facts.path))
    trials = trial_times.from_column(rows, gaze.start_us, gaze.end_us, np.sort(marks_us))
    if changing := [name.removeprefix(VARIABLE) for name in trial_times.changing_variables(rows)]:
        notes.append(f"Columns that change within a trial are no variables: {listing(changing)}.")
    if facts.phases:
        trials = trial_messages.with_phases(trials, messages)
    return with_sound_responses(trial_messages.with_logged(trials, messages), notes)
