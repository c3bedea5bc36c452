"""A guard against showing another picture than the one that a session has on record."""

from pathlib import Path

from gazelab.errors import GazelabError
from gazelab.files import sha256


def check_unchanged(path: Path, on_record: str) -> None:
    """Raise if the file has another hash. With none on record, any file will do."""
    if on_record and sha256(path) != on_record:
        raise GazelabError(
            f"{path} has changed since the session began. Put the original back, and go on with "
            "--resume."
        )
