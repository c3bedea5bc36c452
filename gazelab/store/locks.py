"""Keeping two gazelab processes out of one folder."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gazelab.errors import GazelabError
from gazelab.files import fold

LOCKS_FOLDER = ".locks"


class LockedError(GazelabError):
    """A folder may not be changed now."""


def _lock_file(folder: Path, whole: bool) -> Path:
    name = "study" if whole else hashlib.sha256(fold(folder.name).encode()).hexdigest()[:16]
    return (folder if whole else folder.parent) / LOCKS_FOLDER / name


def in_use(session: Path) -> bool:
    """Whether a command holds a session now. One that nobody has held is not even tried."""
    if not _lock_file(session, False).exists():
        return False
    try:
        with locked(session):
            return False
    except LockedError as error:
        return error.__cause__ is None  # Otherwise the study is read-only, and nothing is known.


@contextmanager
def locked(folder: Path, *, whole: bool = False) -> Iterator[None]:
    """Hold a folder, which need not exist yet. The system frees it if the process dies.

    The lock lies beside the folder, because Windows cannot rename one that holds an open file.
    That of a `whole` study lies inside it.
    """
    lock = FileLock(path := _lock_file(folder, whole))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise LockedError(
            f"{folder} is in use by another gazelab command. Wait until that one ends."
        ) from None
    except PermissionError as error:
        raise LockedError(
            f"{path.parents[1]} is read-only for this account. Get the right to change it, or work "
            "on a copy."
        ) from error
    # The file must go, since a withdrawn id could be guessed from its name, but never from under
    # another holder. Windows refuses that itself. Elsewhere it goes while it is still held, and
    # filelock gives up a lock whose file has gone.
    steps = [path.unlink, lock.release]
    try:
        yield
    finally:
        for step in reversed(steps) if os.name == "nt" else steps:
            with suppress(OSError):
                step()
