"""Which files gazelab wrote. Only those, while nobody has changed them, are its to delete."""

import json
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from gazelab.errors import GazelabError
from gazelab.files import inside, sha256
from gazelab.store.files_without_ledger import written_by_first_release

LEDGER_FILE = ".gazelab-files.json"


def written_in(folder: Path) -> dict[str, str]:
    """The hash that each file had when gazelab wrote it, by its name within the folder."""
    path = folder / LEDGER_FILE
    if not path.exists():
        names = (file.relative_to(folder).as_posix() for file in written_by_first_release(folder))
        return {name: sha256(folder / name) for name in names}
    with suppress(ValueError, LookupError, TypeError, AttributeError, GazelabError):
        hashes = json.loads(path.read_bytes())["sha256"]
        return {name: digest for name, digest in hashes.items() if inside(folder, name)}
    return {}  # With a damaged list, no file is known to be ours.


def ledger_text(hashes: Mapping[str, str]) -> str:
    return json.dumps({"format": 1, "sha256": dict(sorted(hashes.items()))}, indent=0) + "\n"


def hashes_in(folder: Path) -> dict[str, str]:
    return {name: sha256(path) for name, path in files_in(folder).items()}


def files_in(folder: Path) -> dict[str, Path]:
    """Every file below a folder, by its name within it."""
    paths = (path for path in sorted(folder.rglob("*")) if path.is_symlink() or path.is_file())
    return {path.relative_to(folder).as_posix(): path for path in paths}
