"""Everything in a study that holds one participant's data or id, and deleting it."""

import mmap
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path

from gazelab.errors import GazelabError
from gazelab.files import fold, sha256
from gazelab.session.folder import PROTOCOL_FILE
from gazelab.session.gaze import FIXATIONS_FILE, GAZE_FILE
from gazelab.session.info import INFO_FILE, SessionInfo, read_info
from gazelab.store.change import Change
from gazelab.store.files_without_ledger import is_export
from gazelab.store.ownership import LEDGER_FILE, files_in
from gazelab.store.results import CACHE_FOLDER, PROVENANCE_FILE, holds_videos, is_sheet
from gazelab.study import KEPT_FILES, Study

_COPY = r"( - Copy| copy|-yours)?( \(\d+\)|[- ]\d+)?"
_RECORDING = re.compile(  # With its copies, such as "gaze - Copy.tsv", and the systems' litter.
    rf"(gaze|fixations|frames){_COPY}\.tsv|events{_COPY}\.jsonl|session{_COPY}\.json"
    rf"|protocol{_COPY}\.yaml|trial_tables{_COPY}\.json"
    rf"|\.session\.json\.\d+\.tmp|{LEDGER_FILE}|\.DS_Store|Thumbs\.db|desktop\.ini"
)
_NOT_TEXT = ".npz", ".npy", ".png", ".jpg", ".jpeg", ".gz", ".mp4"


@dataclass(frozen=True)
class Traces:
    """The folders in which gazelab has written a participant's data."""

    participant: str
    sessions: tuple[Path, ...]
    """The session, and every copy of it in the study."""
    derived: tuple[Path, ...]
    """The results, copies of them, and exports."""
    doubtful: tuple[Path, ...]
    """Other people's sessions, going by their ids, that hold the very same gaze."""


def traces_of(study: Study, session: Path) -> Traces:
    """Search the whole study. A damaged session is known by its folder's name alone."""
    info = _info(session)
    name = info.participant if info else session.name
    taken = {fold(folder.name) for folder in study.session_folders()}
    sessions, derived = [session], [study.results_folder] * study.results_folder.is_symlink()
    doubtful: list[Path] = []
    inner_studies: list[Path] = []
    for folder, files in _walk(study.folder):
        if folder == session or folder in derived:
            continue
        if INFO_FILE in files:
            if info and (other := _info(folder)) and _same_recording(session, info, folder, other):
                # A copy that was made before a rename has an id that nobody holds any more.
                theirs = fold(other.participant) in taken - {fold(name), fold(session.name)}
                (doubtful if theirs and not info.started else sessions).append(folder)
        elif PROTOCOL_FILE in files and folder != study.folder:
            inner_studies.append(folder)
        elif (
            folder == study.results_folder
            or is_export(folder)
            or holds_videos(folder)
            or (PROVENANCE_FILE in files and _mentions(folder / "participants.csv", name))
        ):
            derived.append(folder)
    # Another study that lies within this one is concerned only if it holds the recording too.
    others = {each for each in inner_studies if not any(each in s.parents for s in sessions)}
    derived = [folder for folder in derived if others.isdisjoint(folder.parents)]
    return Traces(name, tuple(sessions), tuple(derived), tuple(doubtful))


def delete_derived(change: Change, folder: Path) -> None:
    """Delete what gazelab made from the sessions, in a folder of results or in an export."""
    if (folder / CACHE_FOLDER).exists():
        change.delete(folder / CACHE_FOLDER)
    change.publish(None, folder, outdated=lambda name: not is_sheet(name))
    if not folder.is_symlink():
        change.drop_if_empty(folder)


def delete_sessions(change: Change, sessions: tuple[Path, ...]) -> list[Path]:
    """Delete recordings. The user's other files in their folders go to folders without the id."""
    moves: dict[Path, Path] = {}
    gone = {path for s in sessions for path in s.iterdir() if _RECORDING.fullmatch(path.name)}
    for path in sorted(gone):
        change.delete(path)
    for folder in sessions:
        for path in (folder, *filter(Path.is_dir, folder.rglob("*"))):
            change.drop_if_empty(path)
        if {*files_in(folder).values()} - gone and {*sessions}.isdisjoint(folder.parents):
            names = (folder.with_name(KEPT_FILES.format(n)) for n in count(1))
            kept = next(name for name in names if not name.exists() and name not in moves)
            moves[kept] = folder
            change.move(folder, kept)
    return list(moves)


def still_naming(study: Study, participant: str) -> list[Path]:
    """The files that have an id in their text, or in their name or their folder's."""
    found = list(study.folder.glob(".git"))  # Its history holds whatever was committed.
    for folder, files in _walk(study.folder):
        if folder == study.stimuli_folder:
            continue
        # Other people's recordings hold only numbers, and scenes that may be named like an id.
        own = INFO_FILE in files
        for path in (folder / name for name in files if name not in (LEDGER_FILE, PROTOCOL_FILE)):
            if own and _RECORDING.fullmatch(path.name):
                info = _info(folder) if path.name == INFO_FILE else None
                found += [folder] * bool(info and fold(info.participant) == fold(participant))
            elif _mentions(path, participant) or _word(participant).search(
                os.fsencode(path.relative_to(study.folder))
            ):
                found.append(path)
    return found


def _same_recording(one: Path, info: SessionInfo, other: Path, theirs: SessionInfo) -> bool:
    """Two laptops can each have a P01, so an id never decides this alone."""
    if (theirs.seed, theirs.started) != (info.seed, info.started):
        return False
    if info.started:
        return True
    # An import has no date, and may have gained runs since it was copied.
    a, b = _gaze_file(one), _gaze_file(other)
    if not a or not b or _first_rows(a) != _first_rows(b):
        return False
    return fold(theirs.participant) == fold(info.participant) or sha256(a) == sha256(b)


def _gaze_file(folder: Path) -> Path | None:
    return next(filter(Path.is_file, (folder / GAZE_FILE, folder / FIXATIONS_FILE)), None)


def _first_rows(path: Path) -> list[bytes]:
    with path.open("rb") as file:
        return list(islice(file, 1, 3))


def _info(folder: Path) -> SessionInfo | None:
    with suppress(GazelabError):
        return read_info(folder)
    return None


def _walk(study: Path) -> Iterator[tuple[Path, list[str]]]:
    """Each folder with its files' names. It follows the links that gazelab writes through."""
    linked = study / "results", study / "sessions", *study.glob("sessions/*")
    for top in (study, *filter(Path.is_symlink, linked)):
        for folder, inner, files in os.walk(top):
            ours = (CACHE_FOLDER, ".locks", ".git", ".venv")
            inner[:] = sorted(n for n in inner if n not in ours and not n.startswith(".draft-"))
            yield Path(folder), sorted(files)


def _word(participant: str) -> re.Pattern[bytes]:
    return re.compile(rb"(?<![A-Za-z0-9])%b(?![A-Za-z0-9])" % re.escape(participant.encode()))


def _mentions(path: Path, participant: str) -> bool:
    if path.suffix.lower() in _NOT_TEXT or not path.is_file():
        return False
    with (
        suppress(OSError, ValueError),  # An empty file cannot be mapped.
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content,
    ):
        first = content.find(participant.encode())  # Many times faster than the pattern.
        return first >= 0 and bool(_word(participant).search(content, first))
    return False
