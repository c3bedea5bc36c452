"""A study as a BIDS dataset."""

import csv
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pyarrow as pa

from gazelab import __version__
from gazelab.analysis.bids import privacy
from gazelab.analysis.bids.run_files import columns_for, run_files
from gazelab.analysis.bids.sampling import unbroken
from gazelab.analysis.bids.stimulus_files import label, write_stimuli
from gazelab.analysis.readers.formats.bids import PARTICIPANT_COLUMNS
from gazelab.analysis.readers.formats.gazelab_session import runs_of
from gazelab.analysis.results.spreadsheets import guarded
from gazelab.errors import GazelabError, listing
from gazelab.files import fold
from gazelab.progress import Progress, silent, tracked
from gazelab.protocols.schema.procedure import Task
from gazelab.protocols.steps import ImageId
from gazelab.session.folder import Session
from gazelab.session.gaze import eyes_in
from gazelab.session.info import Source
from gazelab.store.change import changing
from gazelab.study import Study, leading_source
from gazelab.study.edits import changed_images

BIDS_VERSION = "1.11.0"
_MADE_BY = {"human": "", "simulated": "a simulated observer", "mouse": "a computer mouse"}


@dataclass(frozen=True)
class Exported:
    """What an export wrote."""

    folder: Path
    subjects: Mapping[str, str]
    """The BIDS name of each participant."""
    notes: tuple[str, ...]


def export_bids(
    study: str | os.PathLike[str],
    folder: str | os.PathLike[str],
    *,
    source: Source | None = None,
    identifying: bool = False,
    progress: Progress = silent,
) -> Exported:
    """Write one source's sessions, by default the human ones, to a new or empty folder.

    Dates, serial numbers, freely typed answers, personal variables and ids that may be names are
    left out unless `identifying` is set.
    """
    opened, folder = Study.open(study), Path(folder)
    if folder.exists() and any(folder.iterdir()):
        raise GazelabError(f"{folder} is not empty. Choose a new folder.")
    if opened.sessions_folder.resolve() in (folder.resolve(), *folder.resolve().parents):
        raise GazelabError(f"{folder} would be taken for a session. Choose a folder elsewhere.")
    # The note of an unfinished export lies in the study, so that its next command clears it away.
    with changing(opened.folder if os.access(opened.folder, os.W_OK) else folder) as change:
        sessions, notes = _chosen(opened, source)
        ids = {session.info.participant: session.info.participant for session in sessions}
        subjects = _subjects(ids := ids if identifying else privacy.public_ids(sessions))
        notes += [] if identifying else _withheld(sessions, ids, subjects)
        draft = change.draft(folder)
        notes += _write_runs(opened, sessions, subjects, draft, identifying, progress)
        about = _description(opened, sessions)
        for name, content in (_participants(sessions, subjects, ids, identifying) | about).items():
            _write(draft / name, content)
        change.publish(draft, folder)
    return Exported(folder, subjects, tuple(notes))


def _chosen(study: Study, source: Source | None) -> tuple[list[Session], list[str]]:
    """The sessions to export, and a note on the others."""
    everyone = study.sessions()
    source = source or leading_source(everyone)
    sessions = [each for each in everyone if each.info.source == source and each.trials]
    if not sessions:
        raise GazelabError(f"{study.folder} has no {source} session with a trial to export.")
    for session in sessions:
        if images := changed_images(study, session):
            raise GazelabError(
                f"{session.info.participant} saw images that the study no longer has as they were: "
                f"{listing(images)}. Put the originals back."
            )
    if others := [each.info.participant for each in everyone if each not in sessions]:
        return sessions, [f"Left out, for having no trial or no {source} gaze: {listing(others)}."]
    return sessions, []


def _withheld(
    sessions: Sequence[Session], ids: Mapping[str, str], subjects: Mapping[str, str]
) -> list[str]:
    notes = []
    if hidden := [f"{name} is {subjects[name]}" for name in subjects if ids[name] != name]:
        notes.append(f"Ids that may be names are not published: {', '.join(sorted(hidden))}.")
    if keys := {k for s in sessions for k in s.info.answers.keys() - privacy.public_answers(s)}:
        notes.append(f"Answers that may identify someone are left out: {listing(sorted(keys))}.")
    if names := {name for s in sessions for name in privacy.personal_variables(s)}:
        notes.append(f"Variables that may identify someone are left out: {listing(sorted(names))}.")
    given = (each for s in sessions for trial in s.trials for each in trial.responses)
    if typed := sum(each.kind == "text" and bool(each.value) for each in given):
        notes.append(f"The words of typed responses are left out: {typed} may identify someone.")
    return notes


def _write_runs(
    study: Study,
    sessions: Sequence[Session],
    subjects: Mapping[str, str],
    folder: Path,
    identifying: bool,
    progress: Progress,
) -> list[str]:
    """Write the images and each subject's folder. Returns notes."""
    tasks = {trial.task for session in sessions for trial in session.trials}
    shown = (image for session in sessions for image in session.images_shown)
    task = (label(tasks.pop()) if len(tasks) == 1 else "") or "viewing"
    stim_files = write_stimuli(study, shown, folder / "stimuli", progress)
    notes = []
    for session in tracked(sessions, "Writing participants", len(sessions), progress):
        subject = subjects[session.info.participant]
        stem = f"{subject}/beh/{subject}"
        runs: set[int] = set()
        # One eye at a time, since a long session's columns take too much room all at once.
        eyes: Sequence[str | None] = eyes_in(session.folder) or [None]
        for eye in eyes:
            runs = _write_eye(folder, session, eye, task, stim_files, identifying, stem)
        if gazeless := sum(trial.run not in runs for trial in session.trials):
            notes.append(f"{gazeless} trials of {session.info.participant} have no gaze at all.")
    return notes


def _write_eye(
    folder: Path,
    session: Session,
    eye: str | None,
    task: str,
    stim_files: Mapping[ImageId, str],
    identifying: bool,
    stem: str,
) -> set[int]:
    """Write each run's files, but for the samples of other eyes. Returns the runs."""
    pa.default_memory_pool().release_unused()  # What the last eye left is some 100 MB.
    runs = runs_of(session, wanted=columns_for(eye, session.info.device))
    if not identifying:
        runs = {
            run: replace(whole, trials=privacy.public_trials(session, whole.trials))
            for run, whole in runs.items()
        }
    parts = ((run, part) for run, whole in runs.items() for part in unbroken(whole))
    for number, (run, recording) in enumerate(parts, 1):
        own = f"{stem}_task-{task}{{}}_run-{number}".format
        files = run_files(session, run, recording, task, stim_files, identifying, own)
        for name, content in files.items():
            _write(folder / name, content)
    return set(runs)


def _subjects(ids: Mapping[str, str]) -> dict[str, str]:
    """BIDS allows only letters and digits, so P_1 and P-1 need telling apart."""
    subjects: dict[str, str] = {}
    taken = {""}
    for participant, public in sorted(ids.items(), key=lambda pair: pair[1] != label(pair[1])):
        free, number = label(public), 1
        while fold(free) in taken:
            number += 1
            free = f"{label(public)}x{number}"
        taken.add(fold(free))
        subjects[participant] = f"sub-{free}"
    return subjects


def _write(path: Path, content: bytes | str | dict[str, Any] | list[dict[str, Any]]) -> None:
    """Bytes and text as they are, a mapping as JSON, and rows as a table."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if isinstance(content, dict):
        content = json.dumps(content, indent=2, ensure_ascii=False) + "\n"
    if not isinstance(content, list):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t", lineterminator="\n")
        writer.writerow(content[0])
        writer.writerows(map(_cell, row.values()) for row in content)


def _cell(value: object) -> object:
    if not isinstance(value, str):
        return "n/a" if value is None else value
    return guarded(" ".join(value.split()) or "n/a")


def _participants(
    sessions: Sequence[Session],
    subjects: Mapping[str, str],
    ids: Mapping[str, str],
    identifying: bool,
) -> dict[str, Any]:
    described: dict[str, dict[str, Any]] = {
        "original_id": {
            "Description": "The participant's id in the study, or a code in its place."
        },
        "group": {"Description": "The counterbalancing group."},
        "gaze_source": {"Description": "human, or simulated or mouse for gaze that no eye made."},
        "excluded": {"Description": "Whether the researcher left this participant out."},
    }
    rows = []
    # The study's order is that of the names.
    for session in sorted(sessions, key=lambda each: subjects[each.info.participant]):
        info = session.info
        own = subjects[info.participant], ids[info.participant], info.group, info.source
        values = (*own, "no" if info.excluded is None else "yes")
        row: dict[str, Any] = dict(zip(PARTICIPANT_COLUMNS, values, strict=True))
        for key, answer in (
            info.answers if identifying else privacy.public_answers(session)
        ).items():
            question = session.protocol.questions.get(key)
            column = re.sub(r"\W+", "_", key) if key not in PARTICIPANT_COLUMNS else f"answer_{key}"
            described.setdefault(column, {"Description": question.text if question else key})
            row[column] = privacy.capped_age(answer) if privacy.is_age(key) else answer
        rows.append(row)
    if "age" in described:
        described["age"]["Units"] = "year"
    rows = [{name: row.get(name) for name in ("participant_id", *described)} for row in rows]
    return {"participants.tsv": rows, "participants.json": described}


def _description(study: Study, sessions: Sequence[Session]) -> dict[str, Any]:
    source = sessions[0].info.source
    title, maker = study.protocol.title, _MADE_BY[source]
    name = f"{title} ({source} gaze)" if maker else title
    warning = f"**No person's gaze is in this dataset. It was made by {maker}.**\n\n" * bool(maker)
    done = dict.fromkeys(trial.task for session in sessions for trial in session.trials)
    tasks = "".join(f"- {_task_in_words(task, study.protocol.tasks.get(task))}\n" for task in done)
    return {
        "dataset_description.json": {
            "Name": name,
            "BIDSVersion": BIDS_VERSION,
            "DatasetType": "raw",
            "GeneratedBy": [{"Name": "gazelab", "Version": __version__}],
        },
        "README": (
            f"# {name}\n\n{warning}Gaze on a screen. Each run is one unbroken recording, with a "
            "file for each eye. Its events table gives each trial's task and responses, and each "
            f"image with the rectangle in which it was drawn.\n\n## Tasks\n\n{tasks}"
        ),
    }


def _task_in_words(name: str, task: Task | None) -> str:
    lasting = f" {task.duration_s:g} s for each still image." if task and task.duration_s else ""
    about = f"{lasting} {' '.join(task.instructions.split()) if task else ''}".rstrip()
    return f"{name}:{about}" if about else name
