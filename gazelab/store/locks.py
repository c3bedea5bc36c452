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


@contextmanager
def locked(folder: Path, *, whole: bool = False) -> Iterator[None]:
    """Hold a folder, which need not exist yet. The system frees it if the process dies.

    The lock lies beside the folder, because Windows cannot rename one that holds an open file.
    That of a `whole` study lies inside it.
    """
    home = folder if whole else folder.parent
    name = "study" if whole else hashlib.sha256(fold(folder.name).encode()).hexdigest()[:16]
    lock = FileLock(path := home / LOCKS_FOLDER / name)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise LockedError(
            f"{folder} is in use by another gazelab command. Wait until that one ends."
        ) from None
    except PermissionError as error:
        raise LockedError(
            f"{home} is read-only for this account. Get the right to change it, or work on a copy."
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
