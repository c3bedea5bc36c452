"""Changing a protocol file while keeping its comments."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from gazelab.files import write_whole
from gazelab.protocols.values import spelling


@contextmanager
def editing(path: Path) -> Iterator[Any]:
    """Yield a file that `load_protocol` accepts as nested mappings, and save it afterwards."""
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 100
    # With Windows line ends, ruamel drops blank lines and writes a mix of both kinds.
    document = yaml.load(path.read_bytes().replace(b"\r\n", b"\n"))
    yield document
    text = io.StringIO()
    yaml.dump(document, text)
    write_whole(path, text.getvalue())


def typed_key(mapping: Any, name: str) -> Any:
    """The key under which a setting was typed, or else its own name."""
    return next((key for key in mapping if spelling(str(key)) == name), name)
