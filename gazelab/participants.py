"""Excluding, renaming and withdrawing participants."""

import shutil
from pathlib import Path

from gazelab.errors import GazelabError, listing, suggest
from gazelab.files import ID_RULE, fold, is_id, move
from gazelab.locks import locked
from gazelab.session.info import read_info, write_info
from gazelab.study import Study


def find_session(study: Study, name: str) -> Path:
    """The folder of that name or, failing that, of that participant, in any letter case."""
    folders = study.session_folders()
    for found in (
        [folder for folder in folders if folder.name == name],
        [folder for folder in folders if fold(folder.name) == fold(name)],
        _holding(folders, name),
    ):
        if len(found) == 1:
            return found[0]
        if found:
            raise GazelabError(
                f"{name} could be any of the folders {listing(each.name for each in found)}. "
                "Give the folder's name."
            )
    others = suggest(name, (folder.name for folder in folders))
    raise GazelabError(f"{study.folder} has no participant {name}. {others}")


def _holding(folders: list[Path], participant: str) -> list[Path]:
    def holds(folder: Path) -> bool:
        try:
            return fold(read_info(folder).participant) == fold(participant)
        except GazelabError:  # A damaged session must not block the care of the others.
            return False

    return [folder for folder in folders if holds(folder)]


def exclude(study: Study, participant: str, reason: str) -> None:
    """Leave a participant out of the analysis and reopen their slot. Their data stays."""
    if not reason.strip():
        raise GazelabError("An exclusion needs a reason, which the report will show.")
    _set_excluded(study, participant, reason.strip())


def include(study: Study, participant: str) -> None:
    """Undo `exclude`."""
    _set_excluded(study, participant, None)


def _set_excluded(study: Study, participant: str, reason: str | None) -> None:
    folder = find_session(study, participant)
    with locked(folder):
        write_info(folder, read_info(folder).model_copy(update={"excluded": reason}))


def rename(study: Study, participant: str, new_id: str) -> None:
    """Give a session another id. The results go, since the old id may have been a name."""
    folder = find_session(study, participant)
    if not is_id(new_id):
        raise GazelabError(f"{new_id!r} cannot be a participant's id. {ID_RULE}")
    others = [other for other in study.session_folders() if other != folder]
    if _holding(others, new_id) or any(fold(other.name) == fold(new_id) for other in others):
        raise GazelabError(f"The id {new_id} is taken. Choose another.")
    with locked(folder):
        info = read_info(folder).model_copy(update={"participant": new_id})
        _delete_results(study)
        write_info(move(folder, folder.with_name(new_id)), info)


def withdraw(study: Study, participant: str) -> None:
    """Delete a participant's session for good, and all results, since they hold its gaze."""
    folder = find_session(study, participant)
    with locked(folder):
        _delete_results(study)
        # A session that was killed while being made or imported can have left a draft.
        for draft in study.sessions_folder.glob(".draft-*/*"):
            if fold(draft.name) == fold(folder.name):
                shutil.rmtree(draft)
        shutil.rmtree(folder.resolve())
        folder.unlink(missing_ok=True)  # It may have been a link to another disk.


def _delete_results(study: Study) -> None:
    with locked(study.results_folder):
        for derived in study.derived_folders:
            if derived.exists():
                shutil.rmtree(derived)
