"""Changing a protocol file while keeping its comments."""

import io
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from gazelab.files import write_whole


@contextmanager
def editing(path: Path) -> Iterator[Any]:
    """Yield a file that `load_protocol` accepts as nested mappings, and save it afterwards."""
    yaml = YAML()
    yaml.preserve_quotes = True
    yaml.width = 100
    document = yaml.load(path.read_bytes())
    yield document
    text = io.StringIO()
    yaml.dump(document, text)
    write_whole(path, text.getvalue())
