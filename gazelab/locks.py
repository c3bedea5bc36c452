"""Keeping two gazelab processes out of one folder."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from gazelab.errors import GazelabError
from gazelab.files import fold


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder, which need not exist yet. The system frees it if the process dies."""
    # The lock lies beside the folder, because Windows cannot rename one that holds an open file.
    name = hashlib.sha256(fold(folder.name).encode()).hexdigest()[:16]
    lock = FileLock(folder.parent / ".locks" / name)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        raise GazelabError(
            f"{folder} is in use by another gazelab command. Wait until that one ends."
        ) from None
    except PermissionError as error:
        raise GazelabError(
            f"{folder.parent} is read-only for this account. Get the right to change it, or work "
            "on a copy."
        ) from error
    try:
        yield
    finally:
        lock.release()
        with suppress(OSError):  # Its name would outlast a withdrawn id, and could be guessed.
            Path(lock.lock_file).unlink()
