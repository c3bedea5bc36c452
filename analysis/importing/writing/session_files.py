"""Writing one participant's recordings as an ordinary session."""

import json
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.readers.formats.gazelab_session import runs_of
from gazelab.analysis.readers.recording import Media, Recording, with_stimuli
from gazelab.errors import GazelabError
from gazelab.session.columns import write_columns
from gazelab.session.event_fields import is_sound
from gazelab.session.events import EVENTS_FILE, event_line
from gazelab.session.folder import Session, new_session
from gazelab.session.frames import ShownFrames, write_shown_frames
from gazelab.session.gaze import FIXATIONS_FILE, GAZE_FILE
from gazelab.session.imported import RUN_LENGTHS, origins
from gazelab.session.info import SessionInfo
from gazelab.session.trial_events import events_of
from gazelab.session.trials import Trial
from gazelab.study import Study


@dataclass(frozen=True)
class SessionPlan:
    """A session to write. Every trial has its task, and every stimulus is matched and placed."""

    participant: str
    group: str
    runs: Sequence[Recording]
    earlier: Session | None
    """The imported session that this one takes the place of."""
    id_from_file: bool
    folders: Sequence[tuple[str, str, str]]
    """As `stimulus_folders` gives them."""


def earlier_runs(session: Session) -> list[Recording]:
    """An imported session's runs, as the recordings that they were made from."""
    return [
        replace(run, format=origin["format"])
        for run, origin in zip(runs_of(session).values(), origins(session), strict=False)
    ]


def check_one_session(who: str, runs: Sequence[Recording]) -> None:
    """Raise unless the recordings are alike enough to be one session."""
    for first, run in pairwise(runs):
        a, b = first.screen, run.screen
        alike = np.allclose((a.width_mm, a.height_mm), (b.width_mm, b.height_mm), rtol=0.01)
        for differs, what in (
            (not alike or (a.width_px, a.height_px) != (b.width_px, b.height_px), "another screen"),
            (run.has_samples != first.has_samples, "samples in one and fixations in the other"),
            (run.device.pupil_unit != first.device.pupil_unit, "pupil sizes in different units"),
            (run.source != first.source, f"{first.source} gaze and {run.source} gaze"),
        ):
            if differs:
                raise GazelabError(
                    f"{first.where} and {run.where} both hold {who}, but with {what}. Import one "
                    "under another id with --participant, or start over with --replace."
                )


def write_session(study: Study, plan: SessionPlan, parent: Path) -> SessionInfo:
    """Write the session's folder under `parent`."""
    runs, first = plan.runs, plan.runs[0]
    device = next((run.device for run in runs if run.device.display_area), first.device)
    if len({run.device.rate_hz for run in runs}) > 1:
        device = device.model_copy(update={"rate_hz": None})
    kept = plan.earlier.info if plan.earlier else first
    distance_mm = round(fmean(run.screen.distance_mm for run in runs), 6)
    info = SessionInfo(
        participant=plan.participant,
        group=plan.group,
        source=first.source,
        status="complete",
        screen=replace(first.screen, distance_mm=distance_mm),
        device=device,
        stimulus_hashes=study.stimulus_hashes(m.image for run in runs for m in run.media),
        answers=kept.answers,
        excluded=kept.excluded,
        excluded_trials=_excluded_trials(plan),
        # Neither a file's name nor a hash of one: it would outlive a change of id.
        imported={
            "id_from_file": plan.id_from_file,
            "folders": ["/".join(each) for each in plan.folders],
            "runs": [
                {
                    "format": r.format,
                    **{name: getattr(r.screen, name) for name in RUN_LENGTHS},
                    "has_onsets": r.has_onsets,
                }
                for r in runs
            ],
        },
    )
    with new_session(parent, info, study.protocol_file, study.protocol.tables) as folder:
        write_columns(folder / (GAZE_FILE if first.has_samples else FIXATIONS_FILE), _joined(runs))
        (folder / EVENTS_FILE).write_bytes("".join(_events(runs)).encode())
        write_shown_frames(folder, _frames(runs))
    return info


def _numbered(runs: Sequence[Recording]) -> Iterator[tuple[int, int, Trial[Media]]]:
    """Each trial after the number of its run and its own, which counts on through the runs."""
    trials = ((run, trial) for run, recording in enumerate(runs, 1) for trial in recording.trials)
    return ((run, number, trial) for number, (run, trial) in enumerate(trials, 1))


def _frames(runs: Sequence[Recording]) -> Iterator[tuple[int, int, int, ShownFrames]]:
    for run, number, trial in _numbered(runs):
        for place, shown in enumerate(trial.presentations, 1):
            if log := runs[run - 1].frames_of(shown):
                yield run, number, place, log


def _excluded_trials(plan: SessionPlan) -> dict[int, str]:
    """An exclusion outlasts a new import, which may give its trial another number."""
    trials = {number: trial for _, number, trial in _numbered(plan.runs)}
    earlier = plan.earlier.trials if plan.earlier and plan.earlier.info.excluded_trials else []
    before = dict(zip(_identities(earlier), (trial.excluded for trial in earlier), strict=True))
    return {
        number: reason
        for (number, trial), same in zip(trials.items(), _identities(trials.values()), strict=True)
        if (reason := before.get(same) or trial.excluded)
    }


def _identities(trials: Iterable[Trial[Any]]) -> Iterator[Hashable]:
    """Each trial's images, and how often the participant has seen those."""
    seen: Counter[Hashable] = Counter()
    for trial in trials:
        seen[images := tuple(shown.stimulus.image for shown in trial.presentations)] += 1
        yield images, seen[images]


def _joined(runs: Sequence[Recording]) -> dict[str, NDArray[Any]]:
    lengths = [len(run.time_us) for run in runs]
    numbers = np.arange(1, len(runs) + 1, dtype=np.min_scalar_type(len(runs)))
    columns: dict[str, NDArray[Any]] = {"run": np.repeat(numbers, lengths)}
    for name in dict.fromkeys(name for run in runs for name in run.columns):
        if name.endswith("_us") and not all(name in run.columns for run in runs):
            continue
        absent = 1 if name.endswith("_valid") else np.nan  # Without a flag, the value decides.
        parts = (
            run.columns[name] if name in run.columns else np.full(length, absent)
            for run, length in zip(runs, lengths, strict=True)
        )
        columns[name] = np.concatenate(list(parts)) if len(runs) > 1 else next(parts)
    return columns


def _events(runs: Sequence[Recording]) -> Iterator[str]:
    for number, run in enumerate(runs, 1):
        if run.device.rate_hz or run.device.display_area:
            device = run.device.model_dump(
                mode="json", include={"model", "rate_hz", "display_area"}
            )
            yield event_line(number, int(run.time_us[0]), "sitting_started", device=device)
        for time_us, code in run.markers:
            line = event_line(number, time_us, "marker", code=code)
            _check_readable(json.loads(line), run.where)
            yield line
    placed = (
        replace(with_stimuli(trial, lambda media: media.placed), number=number, run=run)
        for run, number, trial in _numbered(runs)
    )
    for event in events_of(placed):
        _check_readable(json.loads(line := event_line(**event)), runs[event["run"] - 1].where)
        yield line


def _check_readable(event: dict[str, Any], where: str) -> None:
    """One event that cannot be read back would stop every command on the whole study."""
    if not is_sound(event):
        plain = {"run": 1, "time_us": 0, "event": "any"}
        wrong = (key for key in event if key != "event" and not is_sound(plain | {key: event[key]}))
        found = " and ".join(f"{key} {event[key]!r:.100}" for key in wrong)
        raise GazelabError(f"{where}: a trial cannot have {found}. Correct it, or leave it empty.")
