"""Changing a study: all at once or not at all, even if the process is killed."""

import os
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from gazelab.errors import GazelabError
from gazelab.files import DRAFT_NAME, check_link, inside, sha256, sync
from gazelab.store.files_without_ledger import undo_first_release
from gazelab.store.journal import (
    DRAFT_PREFIX,
    DUE_FILE,
    Journal,
    Rename,
    free_name,
    real,
    stamp_of,
)
from gazelab.store.locks import LOCKS_FOLDER, LockedError, locked
from gazelab.store.ownership import LEDGER_FILE, files_in, hashes_in, ledger_text, written_in

_LEFTOVERS = ".draft-*", "sessions/.draft-*", "..change.json.*.tmp"


class Change:
    """What a command is going to do to a study. Nothing happens until its block ends."""

    def __init__(self, journal: Journal, locks: ExitStack) -> None:
        self.notes: list[str] = []
        """What became of files of the user's that were in the way."""
        self._journal, self._locks = journal, locks
        self._new_folders: list[Rename] = []
        self._renames: list[Rename] = []
        self._rewrites: dict[Path, tuple[Path, bytes | None]] = {}
        self._drafts: dict[Path, Path] = {}
        self._names = 0

    def hold(self, session: Path) -> None:
        """Keep a recording out of this folder until the change is made."""
        self._locks.enter_context(locked(session))

    def draft(self, target: Path) -> Path:
        """An empty, hidden folder from which files can be renamed into the folder `target`."""
        (folder := self._scratch(target)).mkdir()
        return folder

    def rewrite(self, path: Path) -> Path:
        """A copy of a file, to edit. It replaces the file, unless that is saved meanwhile."""
        if path not in self._rewrites:
            copy = self.draft(path.parent) / path.name
            if (content := _content(path)) is not None:
                copy.write_bytes(content)
            self._rewrites[path] = copy, content
        return self._rewrites[path][0]

    def move(self, source: Path, target: Path) -> None:
        """Rename a file or a folder. This comes after all that is done within that folder."""
        if os.path.lexists(target) and not (target.exists() and target.samefile(source)):
            raise GazelabError(f"{target} exists already. Choose another name.")
        self._renames.append(Rename(real(source), real(target)))

    def delete(self, path: Path, digest: str | None = None) -> None:
        """Delete a file if it keeps this hash. A cache or a withdrawn recording needs none."""
        self._renames.append(Rename(real(path), self._scratch(path.parent), stamp_of(path, digest)))

    def drop_if_empty(self, folder: Path) -> None:
        """Delete a folder, and a link to it, if the change leaves nothing in it."""
        self._journal.emptied.add(real(folder))

    def publish(
        self,
        draft: Path | None,
        folder: Path,
        *,
        outdated: Callable[[str], bool] = lambda name: True,
    ) -> dict[str, str]:
        """Put a draft's files into a folder, and delete the `outdated` ones that gazelab wrote.

        A file that somebody else wrote or changed is never lost: it stays, under another name if
        the draft has one of its name. This gives the hash of each of the draft's files.
        """
        files = files_in(draft) if draft else {}
        hashes = hashes_in(draft) if draft else {}
        if draft and not folder.exists():
            (draft / LEDGER_FILE).write_text(ledger_text(hashes), encoding="utf-8")
            self._new_folders.append(Rename(real(draft), real(folder)))
            return hashes
        written = written_in(folder)
        for name in sorted({*files, *filter(outdated, written)}):
            path, kept = inside(folder, name), written.pop(name, None)
            found = sha256(path) if path.is_file() else None
            if found is not None and found == hashes.get(name):
                continue
            if found is not None and found == kept:
                self.delete(path, found)
                inner = (p for p in path.parents if folder in p.parents and not p.is_symlink())
                self._journal.emptied.update(map(real, inner))
            elif name in files and os.path.lexists(path):
                aside = free_name(path).name  # The journal moves it there.
                self.notes.append(f"Your own {path} was in the way, and is now {aside}.")
            elif found is not None and kept:
                written[name] = kept
                self.notes.append(f"{path} is out of date. It stays because you changed it.")
            if name in files:
                self._renames.append(Rename(real(files[name]), real(path)))
        ledger = self.rewrite(folder / LEDGER_FILE)
        ledger.unlink(missing_ok=True)
        if written | hashes:
            ledger.write_text(ledger_text(written | hashes), encoding="utf-8")
        return hashes

    def _scratch(self, target: Path) -> Path:
        """A free name in a draft. A rename cannot cross to another disk, so each has its own."""
        home = _home(target.absolute(), self._journal.root)
        if home not in self._drafts:
            self._drafts[home] = home / f"{DRAFT_PREFIX}{uuid.uuid4().hex[:8]}"
            self._journal.drafts.append(self._drafts[home])
            self._journal.save()
            self._drafts[home].mkdir()
        self._names += 1
        return self._drafts[home] / str(self._names)

    def _commit(self) -> None:
        planned, self._renames = self._renames, []
        for path, (copy, before) in self._rewrites.items():
            if _content(path) != before:
                raise GazelabError(f"{path} was saved while this command ran. Run it again.")
            if (after := _content(copy)) == before:
                continue
            if before is not None:
                self.delete(path, sha256(path))
            if after is not None:
                sync(copy)
                self._renames.append(Rename(real(copy), real(path)))
        self._journal.renames = self._new_folders + self._renames + planned
        if self._journal.renames:
            self._journal.commit()


@contextmanager
def changing(study: Path) -> Iterator[Change]:
    """Yield a change that is made if the block ends normally. Only one can be under way."""
    with ExitStack() as stack:
        stack.enter_context(_made_if_needed(study))
        stack.enter_context(locked(study, whole=True))
        stack.callback((journal := _cleared_up(study.resolve())).finish)
        yield (change := Change(journal, stack))
        change._commit()


def recover(study: Path) -> None:
    """Finish or undo what a killed command left, unless that command is in fact still running."""
    patterns = *_LEFTOVERS, ".change*.json", ".results-[no][el][wd]"
    if any(any(study.glob(pattern)) for pattern in patterns):
        try:
            with changing(study):
                pass
        except LockedError as error:
            if (study / DUE_FILE).exists():  # The study is half changed, and must not be read.
                raise LockedError(f"Another command's changes are unfinished. {error}") from error


def _cleared_up(root: Path) -> Journal:
    """A new journal, once the last one is finished and the drafts of killed sessions are gone."""
    left = Journal.left_in(root)
    if not all(draft.parent.exists() for draft in left.drafts):  # Wait for a disk that is absent.
        for path in (*root.glob("*"), *root.glob("sessions/*")):
            if real(path) not in left.emptied:
                check_link(path)
    left.finish()
    undo_first_release(root)
    for path in [path for pattern in _LEFTOVERS for path in root.glob(pattern)]:
        if path.is_file():
            path.unlink()
        elif DRAFT_NAME.fullmatch(path.name):
            with suppress(LockedError), locked(path):  # A session is just being made in it.
                shutil.rmtree(path, ignore_errors=True)
    return Journal(root, left.drafts)


@contextmanager
def _made_if_needed(study: Path) -> Iterator[None]:
    """A folder that was made for a change that came to nothing goes again."""
    absent = [path for path in (study / LOCKS_FOLDER, study, *study.parents) if not path.exists()]
    try:
        yield
    finally:
        for path in absent if study in absent else ():
            with suppress(OSError):
                path.rmdir()


def _home(target: Path, root: Path) -> Path:
    """The study, unless the way to `target` leaves it or its disk."""
    way = [path for path in (target, *target.parents) if os.path.lexists(path)]
    check_link(way[0])
    if root not in map(Path.resolve, way):
        return way[0].resolve()
    for path in way:
        if (folder := path.resolve()) == root or folder != real(path) or os.path.ismount(path):
            break
    return folder


def _content(path: Path) -> bytes | None:
    return path.read_bytes() if path.exists() else None
