"""Excluding participants or their trials, renaming and withdrawing them, correcting screens."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from types import EllipsisType

from gazelab.errors import GazelabError, listing, suggest
from gazelab.files import check_id, fold
from gazelab.geometry import Screen
from gazelab.session.folder import Session
from gazelab.session.info import INFO_FILE, SessionInfo, read_info, write_info
from gazelab.store.change import Change, changing
from gazelab.study import Study
from gazelab.study.edits import changed_lengths
from gazelab.study.withdrawal import delete_derived, delete_sessions, still_naming, traces_of


@dataclass(frozen=True)
class Erased:
    """Where an id was deleted, and where it is left because those files are the user's."""

    deleted: tuple[Path, ...]
    left: tuple[Path, ...]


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


def exclude(
    study: Study,
    participant: str,
    reason: str,
    *,
    trials: Collection[int] = (),
    was: str | EllipsisType | None = ...,
) -> SessionInfo:
    """Leave a participant out of the analysis and reopen their slot. Their data stays.

    With `trials`, only those are left out, each with its gaze and its responses. `was` is the
    reason that the caller last saw, or None: if there is another by now, nothing is changed.
    """
    if not reason.strip():
        raise GazelabError("An exclusion needs a reason, which the report will show.")
    return _set_excluded(study, participant, reason.strip(), trials, was)


def include(
    study: Study,
    participant: str,
    *,
    trials: Collection[int] = (),
    was: str | EllipsisType | None = ...,
) -> SessionInfo:
    """Undo `exclude`. A participant who is included again keeps the exclusions of single trials."""
    return _set_excluded(study, participant, None, trials, was)


def _set_excluded(
    study: Study,
    participant: str,
    reason: str | None,
    trials: Collection[int],
    was: str | EllipsisType | None,
) -> SessionInfo:
    with changing(study.folder) as change:
        change.hold(folder := find_session(study, participant))
        change.rewrite(folder / INFO_FILE)  # From here on, an edit in an editor is noticed.
        info = read_info(folder)
        found = {info.excluded_trials.get(number) for number in trials} or {info.excluded}
        if was is not ... and found != {was}:
            raise GazelabError(
                f"This exclusion of {info.participant} was changed elsewhere meanwhile, so nothing "
                "is saved. Reload the page, and try again."
            )
        if not trials:
            return _rewrite_info(change, folder, info, excluded=reason)
        unknown = set(trials) - ({*info.excluded_trials} if reason is None else set())
        _check_trials(Session(folder, info), unknown)
        reasons = {**info.excluded_trials, **dict.fromkeys(trials, reason)}
        kept = {number: why for number, why in sorted(reasons.items()) if why}
        return _rewrite_info(change, folder, info, excluded_trials=kept)


def _check_trials(session: Session, numbers: Collection[int]) -> None:
    for number in sorted(numbers):
        if session.trial(number).practice:
            raise GazelabError(
                f"Trial {number} of {session.info.participant} was practice, which is in no "
                "result anyway. Nothing is changed."
            )


def _rewrite_info(change: Change, folder: Path, info: SessionInfo, **fields: object) -> SessionInfo:
    write_info(change.rewrite(folder / INFO_FILE).parent, new := info.revised(**fields))
    return new


def rename(study: Study, participant: str, new_id: str) -> Erased:
    """Give a session another id. Results and exports go, since the old id may have been a name."""
    check_id(new_id)
    with changing(study.folder) as change:
        change.hold(folder := find_session(study, participant))
        others = [other for other in study.session_folders() if other != folder]
        if _holding(others, new_id) or any(fold(other.name) == fold(new_id) for other in others):
            raise GazelabError(f"The id {new_id} is taken. Choose another.")
        if fold(new_id) != fold(folder.name):
            change.hold(folder.with_name(new_id))
        info, traces = read_info(folder), traces_of(study, folder)
        for derived in traces.derived:
            delete_derived(change, derived)
        for torn in folder.glob(f".{INFO_FILE}.*.tmp"):
            change.delete(torn)
        # An import whose id is no longer its file's is recognised by its gaze instead.
        imported = info.imported and {**info.imported, "id_from_file": False}
        _rewrite_info(change, folder, info, participant=new_id, imported=imported)
        if new_id != folder.name:
            change.move(folder, folder.with_name(new_id))
    in_use = _holding(study.session_folders(), info.participant)
    left = traces.sessions[1:] if in_use else still_naming(study, info.participant)
    return Erased(traces.derived, tuple(left))


def withdraw(study: Study, participant: str) -> Erased:
    """Delete a participant's session for good, with its copies, the results and the exports."""
    with changing(study.folder) as change:
        traces = traces_of(study, find_session(study, participant))
        for folder in traces.sessions:
            if folder.parent == study.sessions_folder:
                change.hold(folder)
        for folder in traces.derived:
            delete_derived(change, folder)
        kept = delete_sessions(change, traces.sessions)
    named = dict.fromkeys((*traces.doubtful, *still_naming(study, traces.participant)))
    left = *kept, *(path for path in named if not any(each in path.parents for each in kept))
    return Erased((*traces.sessions, *traces.derived), left)


def correct_screen(
    study: Study, participants: Sequence[str] = ()
) -> list[tuple[str, Screen, Screen]]:
    """Give recorded sessions the protocol's lengths: those named, or else all that differ.

    Returns each corrected participant, with the screen before and after. A session keeps the one
    that it was recorded with, so correcting it back loses nothing.
    """
    corrected, pixels = [], (study.protocol.screen.width_px, study.protocol.screen.height_px)
    with changing(study.folder) as change:
        named = dict.fromkeys(find_session(study, name) for name in participants)
        for session in map(Session.open, named or study.session_folders()):
            info, lengths = session.info, changed_lengths(study, session)
            if info.imported is not None:
                refusal = "was imported. Import the file again with --replace and the right lengths"
            elif (info.screen.width_px, info.screen.height_px) != pixels:
                refusal = "was recorded on a screen with other pixels than the protocol's"
            else:
                refusal = ""
            if refusal and named:
                raise GazelabError(f"{info.participant} {refusal}.")
            if lengths and not refusal:
                screen, recorded = replace(info.screen, **lengths), info.recorded_screen  # type: ignore[arg-type]
                recorded = None if screen == recorded else recorded or info.screen
                if info.status != "complete":
                    change.hold(session.folder)
                _rewrite_info(change, session.folder, info, screen=screen, recorded_screen=recorded)
                corrected.append((info.participant, info.screen, screen))
    return corrected
