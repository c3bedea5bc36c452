"""The JSON schema from which an editor completes and checks a study's protocol.

Each study has its own copy, so that it works offline and wherever the folder is moved.
"""

from contextlib import suppress
from importlib.resources import files
from pathlib import Path

from gazelab.errors import GazelabError
from gazelab.files import write_whole
from gazelab.protocols.yaml.document import MAX_BYTES
from gazelab.session.folder import PROTOCOL_FILE
from gazelab.store.change import Change, changing

SUPPLIED_SCHEMA = "protocol.schema.json"
SCHEMA_FILE = Path(".editor", SUPPLIED_SCHEMA)
SCHEMA_LINE = f"# yaml-language-server: $schema={SCHEMA_FILE.as_posix()}"
"""The comment by which an editor finds it."""


def add_schema(change: Change, study: Path) -> None:
    """If the user has changed the study's copy, that is kept under another name."""
    folder = study / SCHEMA_FILE.parent
    write_whole((draft := change.draft(folder)) / SUPPLIED_SCHEMA, _supplied())
    change.publish(draft, folder)


def renew_schema(study: Path) -> list[str]:
    """Bring the copy up to this version of gazelab, if the protocol names it, and give any notes.

    A study that is in use or cannot be written to keeps the old one, which harms no result.
    """
    with suppress(GazelabError, OSError):
        copy = study / SCHEMA_FILE
        is_current = copy.is_file() and copy.read_bytes() == _supplied().encode()
        if not is_current and _names_schema(study / PROTOCOL_FILE):
            with changing(study) as change:
                add_schema(change, study)
            return change.notes
    return []


def _names_schema(protocol: Path) -> bool:
    with protocol.open("rb") as file:
        return SCHEMA_LINE.encode() in file.read(MAX_BYTES)


def _supplied() -> str:
    return files("gazelab.protocols").joinpath(SUPPLIED_SCHEMA).read_text(encoding="utf-8")
