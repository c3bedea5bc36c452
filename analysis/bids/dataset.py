"""A study as a BIDS dataset."""

import csv
import json
import os
import re
import shutil
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from frozendict import frozendict

from gazelab import __version__
from gazelab.analysis.bids.runs import run_files
from gazelab.analysis.readers.bids import PARTICIPANT_COLUMNS
from gazelab.analysis.readers.sessions import runs_of
from gazelab.errors import GazelabError, listing
from gazelab.files import draft_folder, fold, move, sha256
from gazelab.progress import Progress, silent, tracked
from gazelab.session.folder import Session
from gazelab.session.info import Source
from gazelab.stimuli.scenes import Scene, SceneImage, write_scenes
from gazelab.study import Study, leading_source

BIDS_VERSION = "1.11.0"
MAX_AGE = 89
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

    Dates, serial numbers and freely typed answers are left out unless `identifying` is set.
    """
    opened, folder = Study.open(study), Path(folder)
    if folder.exists() and any(folder.iterdir()):
        raise GazelabError(f"{folder} is not empty. Choose a new folder.")
    everyone = opened.sessions()
    source = source or leading_source(everyone)
    sessions = [each for each in everyone if each.info.source == source and each.trials]
    if not sessions:
        raise GazelabError(f"{opened.folder} has no {source} session with a trial to export.")
    for session in sessions:
        if images := opened.changed_images(session):
            raise GazelabError(
                f"{session.info.participant} saw images that the study no longer has as they were: "
                f"{listing(images)}. Put the originals back."
            )
    notes = []
    if others := [each.info.participant for each in everyone if each not in sessions]:
        notes.append(f"Left out, for having no trial or no {source} gaze: {listing(others)}.")
    subjects = _subjects(session.info.participant for session in sessions)
    tasks = {trial.cell.task for session in sessions for trial in session.trials}
    task = (_label(tasks.pop()) if len(tasks) == 1 else "") or "viewing"

    target = folder.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with draft_folder(target.parent) as draft:
        stim_files = _write_stimuli(opened, sessions, draft / "stimuli")
        for session in tracked(sessions, "Writing participants", len(sessions), progress):
            subject, runs = subjects[session.info.participant], runs_of(session)
            if gazeless := sum(trial.run not in runs for trial in session.trials):
                notes.append(
                    f"{gazeless} trials of {session.info.participant} have no gaze at all."
                )
            for number, (run, recording) in enumerate(runs.items(), 1):
                stem = f"{subject}/beh/{subject}_task-{task}{{}}_run-{number}"
                files = run_files(session, run, recording, task, stim_files, identifying)
                for ending, content in files.items():
                    acquisition = "" if recording.has_samples else "_acq-fixations"
                    _write(draft / (stem.format(acquisition) + ending), content)
        for name, content in _participants(sessions, subjects, identifying).items():
            _write(draft / name, content)
        for name, content in _description(opened, source).items():
            _write(draft / name, content)
        target.mkdir(exist_ok=True)
        for path in list(draft.iterdir()):
            move(path, target / path.name)
    return Exported(folder, subjects, tuple(notes))


def _label(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]", "", unicodedata.normalize("NFKD", name))


def _subjects(participants: Iterable[str]) -> dict[str, str]:
    """BIDS allows only letters and digits, so P_1 and P-1 need telling apart."""
    subjects: dict[str, str] = {}
    taken = {""}
    for participant in sorted(participants, key=lambda name: name != _label(name)):
        label, number = _label(participant), 1
        while fold(label) in taken:
            number += 1
            label = f"{_label(participant)}x{number}"
        taken.add(fold(label))
        subjects[participant] = f"sub-{label}"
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
    text = " ".join(value.split()) or "n/a"
    # A spreadsheet would run text that starts like a formula.
    return f"'{text}" if re.match(r"[=+@]|-(?![\d.]+$)", text) else text


def _write_stimuli(
    study: Study, sessions: Sequence[Session], folder: Path
) -> dict[tuple[str, str], str]:
    """Copy the images shown, and list their scenes without the paths that they came from."""
    folder.mkdir()
    shown = sorted({trial.cell[:2] for session in sessions for trial in session.trials})
    files: dict[tuple[str, str], str] = {}
    scenes: dict[str, Scene] = {}
    for name, modality in shown:
        path, scene = study.image_path(name, modality), study.scenes[name]
        file = f"{_label(name) or 'scene'}_{_label(modality)}{path.suffix}"
        while fold(file) in map(fold, files.values()):
            file = f"{len(files)}_{file}"
        files[name, modality] = file
        shutil.copyfile(path, folder / file)
        image = SceneImage(
            file=file, sha256=sha256(path), simulated=scene.images[modality].simulated
        )
        drawn = frozendict({key: area for key, area in scene.areas.items() if not area.mask})
        images = {**(scenes[name].images if name in scenes else {}), modality: image}
        source = re.split(r"[\\/]", scene.source)[-1]
        update = {"images": frozendict(images), "areas": drawn, "provenance": frozendict()}
        scenes[name] = scene.model_copy(update=update | {"source": source})
    write_scenes(folder, scenes)
    return files


def _participants(
    sessions: Sequence[Session], subjects: Mapping[str, str], identifying: bool
) -> dict[str, Any]:
    described: dict[str, dict[str, Any]] = {
        "original_id": {"Description": "The participant's id in the study."},
        "group": {"Description": "The counterbalancing group."},
        "gaze_source": {"Description": "human, or simulated or mouse for gaze that no eye made."},
        "excluded": {"Description": "Whether the researcher left this participant out."},
    }
    rows = []
    for session in sessions:
        info = session.info
        own = subjects[info.participant], info.participant, info.group, info.source
        values = (*own, "no" if info.excluded is None else "yes")
        row: dict[str, Any] = dict(zip(PARTICIPANT_COLUMNS, values, strict=True))
        for key, answer in info.answers.items():
            question = session.protocol.questions.get(key)
            closed = question.kind != "text" if question else key in ("age", "sex")
            if not (closed or identifying):
                continue
            column = re.sub(r"\W+", "_", key) if key not in PARTICIPANT_COLUMNS else f"answer_{key}"
            described.setdefault(column, {"Description": question.text if question else key})
            if column == "age" and re.fullmatch(r"\d+(\.\d+)?", answer) and float(answer) > MAX_AGE:
                answer = str(MAX_AGE)
            row[column] = answer
        rows.append(row)
    if "age" in described:
        described["age"]["Units"] = "year"
    rows = [{name: row.get(name) for name in ("participant_id", *described)} for row in rows]
    return {"participants.tsv": rows, "participants.json": described}


def _description(study: Study, source: Source) -> dict[str, Any]:
    title, maker = study.protocol.title, _MADE_BY[source]
    name = f"{title} ({source} gaze)" if maker else title
    warning = f"**No person's gaze is in this dataset. It was made by {maker}.**\n\n" * bool(maker)
    tasks = "".join(
        f"- {task}: {settings.duration_s:g} s for each image. "
        f"{' '.join(settings.instructions.split())}\n"
        for task, settings in study.protocol.tasks.items()
    )
    return {
        "dataset_description.json": {
            "Name": name,
            "BIDSVersion": BIDS_VERSION,
            "DatasetType": "raw",
            "GeneratedBy": [{"Name": "gazelab", "Version": __version__}],
        },
        "README": (
            f"# {name}\n\n{warning}Gaze on still images. Each run is one unbroken recording, with "
            "a file for each eye. Its events table gives each image, its task and the rectangle in "
            f"which it was drawn.\n\n## Tasks\n\n{tasks}"
        ),
    }
