"""The note from which the next command finishes a change that was killed, or clears it away.

A change is prepared in drafts, and then made by renames alone. The journal lists the drafts before
they exist, and all of the renames before the first is made. It takes the name `DUE_FILE` for as
long as the renames are under way. That needs no room, so a change can be undone on a full disk.
"""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from gazelab.errors import GazelabError
from gazelab.files import move, sha256, write_whole

JOURNAL_FILE, DUE_FILE = ".change.json", ".change-due.json"
DRAFT_PREFIX = ".draft-of-change-"
_GIVE_UP = (
    "Move the study's hidden .change and .draft items out of it, and see with gazelab status that "
    "nothing is missing."
)


class Rename(NamedTuple):
    """One step. With a `stamp` it deletes: it moves a file that still has that stamp to a draft."""

    source: Path
    target: Path
    stamp: str | None = None


def stamp_of(path: Path, digest: str | None) -> str:
    """What changes when somebody saves a file. Without a hash, it fits whatever is there."""
    return f"{path.lstat().st_mtime_ns} {digest}" if digest else ""


def _still_has(path: Path, stamp: str) -> bool:
    """The time spares reading the file again. The hash serves in a copy of the study."""
    time_ns, _, digest = stamp.partition(" ")
    return not stamp or str(path.lstat().st_mtime_ns) == time_ns or sha256(path) == digest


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
            left = cls(
                root,
                [_path(root, name) for name in data["drafts"]],
                [Rename(_path(root, a), _path(root, b), stamp) for a, b, stamp in data["renames"]],
                {_path(root, name) for name in data["emptied"]},
            )
            own = data["inode"] == root.stat().st_ino or data["study"] == str(root)
            if not all(draft.name.startswith(DRAFT_PREFIX) for draft in left.drafts):
                raise ValueError("Only drafts may ever be deleted whole.")
        except (ValueError, LookupError, TypeError) as error:
            raise GazelabError(
                f"{path}, the note of an interrupted command, is damaged. {_GIVE_UP}"
            ) from error
        # A copy of the study, or one from somebody else, has no say over files outside it.
        named = *left.drafts, *left.emptied, *(each for r in left.renames for each in r[:2])
        foreign = {each for each in named if not own and root not in each.parents}
        if path.name == JOURNAL_FILE:
            return cls(root, [*{*left.drafts} - foreign], [], left.emptied - foreign)
        if foreign:
            raise GazelabError(
                f"{root} was copied from {data['study']} while a command was unfinished there. Run "
                "gazelab status on the original, and copy it again."
            )
        if absent := [draft for draft in left.drafts if not draft.exists()]:
            raise GazelabError(
                f"An interrupted command cannot be finished without {absent[0]}. Connect its disk. "
                f"If it is gone for good: {_GIVE_UP}"
            )
        return left

    def save(self) -> None:
        def named(value: Any) -> str:
            path = Path(value)
            return (path.relative_to(self.root) if self.root in path.parents else path).as_posix()

        lists = {"drafts": self.drafts, "renames": self.renames, "emptied": [*self.emptied]}
        text = json.dumps(
            {"study": str(self.root), "inode": self.root.stat().st_ino, **lists}, default=named
        )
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
        self.drafts = [draft for draft in self.drafts if draft.exists()]
        if not self.drafts:  # Else the next command tries again.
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
                if not os.path.lexists(target) and _still_has(source, stamp):
                    yield source, target
                continue
            # The user may have saved a file here meanwhile. On Windows, a is also named A.
            if os.path.lexists(target) and not os.path.samestat(source.lstat(), target.lstat()):
                yield target, free_name(target)
            yield source, target


def _path(root: Path, name: str) -> Path:
    if "\0" in name:
        raise ValueError(name)
    return real(root / name)


def real(path: Path) -> Path:
    """The path with the links among its folders followed. It may itself be a link."""
    return path.resolve() if path.name in ("", "..") else path.parent.resolve() / path.name
