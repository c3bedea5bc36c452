"""Names that are safe as file names everywhere, and writes that leave a file whole."""

import hashlib
import os
import re
import time
import unicodedata
import uuid
from contextlib import suppress
from pathlib import Path

from gazelab.errors import GazelabError

MAX_ID_LENGTH = 64
DRAFT_NAME = re.compile(r"\.draft-[0-9a-f]{12}")
_ID = re.compile(r"\w([\w. -]*[\w-])?")
_WINDOWS_DEVICE = re.compile(r"(con|prn|aux|nul|com\d|lpt\d) *(\..*)?", re.IGNORECASE)
ID_RULE = (
    f"Use up to {MAX_ID_LENGTH} letters, digits, '_', '-', '.' and spaces, starting with a letter "
    "or digit, and no name that Windows reserves (CON, AUX, NUL, COM1)."
)


def is_id(text: str) -> bool:
    """Whether the text can name a participant or a scene, and so a file, on every system."""
    fits = len(text) <= MAX_ID_LENGTH and _ID.fullmatch(text)
    return bool(fits) and not _WINDOWS_DEVICE.fullmatch(text)


def check_id(text: str, owner: str = "participant") -> None:
    if not is_id(text):
        raise GazelabError(f"{text!r} cannot be a {owner}'s id. {ID_RULE}")


def to_id(text: str) -> str:
    """The text itself if it is an id, else a readable id that no other text gets."""
    text = unicodedata.normalize("NFC", text)
    if is_id(text):
        return text
    words = "-".join(re.findall(r"\w+", text))[: MAX_ID_LENGTH - 7]
    return f"{words}_{hashlib.sha256(text.encode()).hexdigest()[:6]}"


def fold(name: str) -> str:
    """The form in which two names are one file on Windows and macOS."""
    return unicodedata.normalize("NFC", name).casefold()


def inside(folder: Path, relative: str) -> Path:
    """A file named by a study's own data, which may not point out of `folder`."""
    parts = relative.replace("\\", "/").split("/")
    if not parts[0] or ".." in parts or ":" in relative:
        raise GazelabError(f"{relative} lies outside {folder}. Copy the file into that folder.")
    return folder.joinpath(*parts)


def check_link(path: Path) -> Path:
    """The path, unless it is a link to a disk that is not connected, which would pass for empty."""
    if path.is_symlink() and not path.exists():
        raise GazelabError(f"{path} leads to {path.resolve()}, which is not there. Connect it.")
    return path


def sha256(path: Path) -> str:
    """The hash of a file's bytes."""
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return digest.hexdigest()


def write_whole(path: Path, text: str) -> None:
    """Write so that a crash or a full disk leaves either the old file or the new one."""
    draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
    try:
        with draft.open("w", encoding="utf-8", newline="\n") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        move(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def move(source: Path, target: Path) -> Path:
    """Rename a file over any other, or a folder to a free name.

    Windows refuses for as long as a virus scanner or a backup program reads it, so this waits.
    """
    rename = source.rename if source.is_dir() else source.replace
    for pause_s in (0.01, 0.05, 0.25, 1):
        with suppress(PermissionError):
            return rename(target)
        time.sleep(pause_s)
    return rename(target)


def sync(path: Path) -> None:
    """Force a file onto the disk, as it must be before the one that it replaces is deleted."""
    with path.open("r+b") as file:
        os.fsync(file.fileno())


def draft_name() -> str:
    """For a temporary folder. Files moved out of tempfile's stay private to one user on Windows."""
    return f".draft-{uuid.uuid4().hex[:12]}"
