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
from gazelab.session.gaze import FIXATIONS_FILE, GAZE_FILE
from gazelab.session.info import INFO_FILE, SessionInfo, read_info
from gazelab.store.change import Change
from gazelab.store.first_release import is_export
from gazelab.store.ownership import LEDGER_FILE, files_in
from gazelab.store.results import CACHE_FOLDER, PROVENANCE_FILE, is_sheet
from gazelab.study import KEPT_FILES, Study

_RECORDING = re.compile(  # With its copies, such as "gaze - Copy.tsv", and the systems' litter.
    r"\.?((gaze|fixations)\b.*\.tsv|events\b.*\.jsonl|session\b.*\.json|protocol\b.*\.yaml).*"
    rf"|{LEDGER_FILE}|\.DS_Store|Thumbs\.db|desktop\.ini"
)
_NOT_TEXT = ".npz", ".npy", ".png", ".jpg", ".jpeg", ".gz"


@dataclass(frozen=True)
class Traces:
    """The folders in which gazelab has written a participant's data."""

    participant: str
    sessions: tuple[Path, ...]
    """The session, and every copy of it in the study."""
    derived: tuple[Path, ...]
    """The results, copies of them, and exports."""


def traces_of(study: Study, session: Path) -> Traces:
    """Search the whole study. A damaged session is known by its folder's name alone."""
    info = _info(session)
    name = info.participant if info else session.name
    sessions, derived = [session], [study.results_folder] * study.results_folder.is_symlink()
    for folder, files in _walk(study.folder):
        if folder == session or folder in derived:
            continue
        if INFO_FILE in files:
            sessions += [folder] * bool(info and _is_copy(folder, session, info))
        elif (
            folder == study.results_folder
            or is_export(folder)
            or (PROVENANCE_FILE in files and _mentions(folder / "participants.csv", name))
        ):
            derived.append(folder)
    return Traces(name, tuple(sessions), tuple(derived))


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
    for folder in sessions:
        if any(other in folder.parents for other in sessions):
            continue
        files = files_in(folder)
        for name in [name for name in files if _RECORDING.fullmatch(Path(name).name)]:
            change.delete(files.pop(name))
        for path in (folder, *filter(Path.is_dir, folder.rglob("*"))):
            change.drop_if_empty(path)
        if files:
            names = (folder.with_name(KEPT_FILES.format(n)) for n in count(1))
            kept = next(name for name in names if not name.exists() and name not in moves)
            moves[kept] = folder
            change.move(folder, kept)
    return list(moves)


def still_naming(study: Study, participant: str) -> list[Path]:
    """The files that have an id in their text, or in their name or their folder's."""
    found = []
    for folder, files in _walk(study.folder):
        if folder == study.stimuli_folder:
            continue
        # Other people's recordings hold only numbers, and scenes that may be named like an id.
        own = INFO_FILE in files
        for path in (folder / name for name in files if name != LEDGER_FILE):
            if own and _RECORDING.fullmatch(path.name):
                info = _info(folder) if path.name == INFO_FILE else None
                found += [folder] * bool(info and fold(info.participant) == fold(participant))
            elif _mentions(path, participant) or _word(participant).search(
                os.fsencode(path.relative_to(study.folder))
            ):
                found.append(path)
    return found


def _is_copy(folder: Path, session: Path, info: SessionInfo) -> bool:
    """Two laptops can each have a P01, so the id alone does not make a copy."""
    other = _info(folder)
    if not other or (other.seed, other.started) != (info.seed, info.started):
        return False
    if info.started:
        return True
    # An import has no date. A folder under sessions/ is in use, so it must agree on both counts.
    same_id = fold(other.participant) == fold(info.participant)
    mine, theirs = _gaze_file(session), _gaze_file(folder)
    if not mine or not theirs:
        return same_id
    if folder.parent == session.parent:
        return same_id and _first_rows(mine) == _first_rows(theirs)
    return same_id or sha256(mine) == sha256(theirs)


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
