"""The note from which the next command finishes a change that was killed, or clears it away.

A change is prepared in drafts, and then made by renames alone. The journal lists the drafts before
they exist, and all of the renames before the first is made. It takes the name `DUE_FILE` for as
long as the renames are under way. That needs no room, so a change can be undone on a full disk.
"""

import json
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from gazelab.errors import GazelabError
from gazelab.files import DRAFT_NAME, move, write_whole

JOURNAL_FILE, DUE_FILE = ".change.json", ".change-due.json"


class Rename(NamedTuple):
    """One step. With a `stamp` it deletes: it moves a file that still has that stamp to a draft."""

    source: Path
    target: Path
    stamp: str | None = None


def stamp_of(path: Path) -> str:
    """What changes when somebody saves a file."""
    found = path.lstat()
    return "folder" if stat.S_ISDIR(found.st_mode) else f"{found.st_size} {found.st_mtime_ns}"


def free_name(path: Path) -> Path:
    """Where a file of the user's goes when gazelab needs its name."""
    names = (f"{path.stem}-yours{f'-{n}' * (n > 1)}{path.suffix}" for n in count(1))
    return next(free for free in map(path.with_name, names) if not os.path.lexists(free))


@dataclass
class Journal:
    """Its paths lead through no link, so that renaming a link does not move them."""

    root: Path
    drafts: list[Path] = field(default_factory=list)
    renames: list[Rename] = field(default_factory=list)
    emptied: set[Path] = field(default_factory=set)
    """Folders, and links to them, that go if nothing is left in them."""

    @classmethod
    def left_in(cls, root: Path) -> "Journal":
        """What a killed command left. It is empty if there was none."""
        path = root / (DUE_FILE if (root / DUE_FILE).exists() else JOURNAL_FILE)
        if not path.exists():
            return cls(root)
        try:
            data = json.loads(path.read_bytes())
            # A copy of the study, or one from somebody else, has no say over files outside it.
            own = data["inode"] == root.stat().st_ino

            def paths(*names: str) -> list[Path]:
                found = [real(root / name) for name in names]
                return found if own or all(root in each.parents for each in found) else []

            names = *data["drafts"], *data["emptied"], *(n for r in data["renames"] for n in r[:2])
            if any("\0" in name for name in names) or not all(
                DRAFT_NAME.fullmatch(Path(name).name) for name in data["drafts"]
            ):
                raise ValueError("Only drafts may ever be deleted whole.")
            renames = ((paths(*both), stamp) for *both, stamp in data["renames"])
            return cls(
                root,
                [draft for name in data["drafts"] for draft in paths(name)],
                [Rename(both[0], both[1], stamp) for both, stamp in renames if both],
                {folder for name in data["emptied"] for folder in paths(name)},
            )
        except (ValueError, LookupError, TypeError) as error:
            raise GazelabError(
                f"{path}, the note of an interrupted command, is damaged. Move it and the .draft "
                "folders out of the study, and see with gazelab status that nothing is missing."
            ) from error

    def save(self) -> None:
        def named(value: Any) -> str:
            path = Path(value)
            return (path.relative_to(self.root) if self.root in path.parents else path).as_posix()

        lists = {"drafts": self.drafts, "renames": self.renames, "emptied": [*self.emptied]}
        text = json.dumps({"inode": self.root.stat().st_ino, **lists}, default=named)
        write_whole(self.root / JOURNAL_FILE, text)

    def commit(self) -> None:
        """Make the renames. If one fails, those before it are undone."""
        self.save()
        made: list[tuple[Path, Path]] = []
        try:
            move(self.root / JOURNAL_FILE, self.root / DUE_FILE)
            for step in self._due():
                made.append(step)  # First, since Ctrl-C can come between these two lines.
                self._rename(*step)
        except BaseException:
            for source, target in reversed(made):
                if not os.path.lexists(source):
                    move(target, source)
            self._settle()
            raise
        self._settle()

    def finish(self) -> None:
        """Make the renames that are still due, and delete the drafts and the journal."""
        if (self.root / DUE_FILE).exists():
            for step in self._due():
                self._rename(*step)
            self._settle()
        for draft in self.drafts:
            shutil.rmtree(draft, ignore_errors=True)
        for folder in sorted(self.emptied, reverse=True):
            with suppress(OSError):
                folder.resolve().rmdir()
            if folder.is_symlink() and not folder.exists():
                folder.unlink()
        if not any(draft.exists() for draft in self.drafts):  # Else the next command tries again.
            (self.root / JOURNAL_FILE).unlink(missing_ok=True)

    def _settle(self) -> None:
        with suppress(FileNotFoundError):
            move(self.root / DUE_FILE, self.root / JOURNAL_FILE)

    def _rename(self, source: Path, target: Path) -> None:
        self.emptied.update(folder for folder in target.parents if not folder.exists())
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            move(source, target)
        except PermissionError as error:
            held = target if any(draft in source.parents for draft in self.drafts) else source
            raise GazelabError(
                f"{held} cannot be changed. Close any program that has it open, such as Excel, "
                "make sure that it is not read-only, and run the command again."
            ) from error

    def _due(self) -> Iterator[tuple[Path, Path]]:
        for source, target, stamp in self.renames:
            if not os.path.lexists(source):
                continue
            if stamp is not None:
                if not os.path.lexists(target) and stamp_of(source) == stamp:
                    yield source, target
                continue
            # The user may have saved a file here meanwhile. On Windows, a is also named A.
            if os.path.lexists(target) and not os.path.samestat(source.lstat(), target.lstat()):
                yield target, free_name(target)
            yield source, target


def real(path: Path) -> Path:
    """The path with the links among its folders followed. It may itself be a link."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
