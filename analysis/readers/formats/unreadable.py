"""Files that are known for what they are and cannot be read, so that the message can say so."""

from pathlib import Path
from typing import NoReturn

from gazelab.analysis.readers import hdf5
from gazelab.analysis.readers.hints import Hints
from gazelab.errors import GazelabError


def recognises(path: Path) -> bool:
    return hdf5.is_hdf5(path)


def read(path: Path, hints: Hints) -> NoReturn:
    raise GazelabError(f"{path} is HDF5, but neither Titta's nor ioHub's. Save the gaze as CSV.")
