"""A module for each format that is read, and the order in which they are tried."""

from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.recording import Recording
from gazelab.analysis.readers.tables.engine import TableReader


class Reader(Protocol):
    """An object or a module with these two functions."""

    def recognises(self, path: Path) -> bool: ...

    def read(self, path: Path, hints: Hints) -> list[Recording]: ...


def _module(name: str) -> Any:
    return import_module(f"{__name__}.{name}")


READERS: tuple[Reader, ...] = (
    _module("gazelab_session"),
    _module("bids"),
    _module("psychopy_iohub").READER,
    _module("titta").READER,
    _module("eyelink"),
    _module("unreadable"),
    TableReader(
        *_module("unreadable").FORMATS,
        *_module("gazepoint").FORMATS,
        *_module("smi").FORMATS,
        *_module("pupil_labs").FORMATS,
        *_module("eprime").FORMATS,
        *_module("tobii_legacy_sdk").FORMATS,
        *_module("data_viewer").FORMATS,
        *_module("tobii_sdk").FORMATS,
        *_module("tobii_studio").FORMATS,
        *_module("tobii_pro_lab").FORMATS,
        *_module("pygaze").FORMATS,
        *_module("plain_table").FORMATS,
    ),
)
"""The first that recognises a path reads it."""
