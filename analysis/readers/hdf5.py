"""Opening HDF5 files, whichever program wrote them."""

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.recording import Recording
from gazelab.errors import GazelabError
from gazelab.tabular.archives import check_expansion


def is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x89HDF"


@dataclass(frozen=True)
class Hdf5Reader:
    """Of the files that have this `group`."""

    group: str
    recordings: Callable[[Path, Any, Hints], list[Recording]]

    def recognises(self, path: Path) -> bool:
        if not is_hdf5(path):
            return False
        with _opened(path) as file:
            return self.group in file

    def read(self, path: Path, hints: Hints) -> list[Recording]:
        hints.refuse_columns(path)
        with _opened(path) as file:
            return self.recordings(path, file, hints)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    """The file, with any surprise in its layout turned into a message."""
    import h5py  # It is slow to import, and most gaze comes in tables.

    try:
        with h5py.File(path, "r") as file:
            yield file
    except (OSError, KeyError, ValueError, TypeError, EOFError, pickle.UnpicklingError) as error:
        raise GazelabError(
            f"{path} is cut short, damaged or of an unknown layout ({error}). Copy it again."
        ) from error


def array(path: Path, dataset: Any) -> NDArray[Any]:
    check_expansion(path, dataset.nbytes)
    if dataset.external or dataset.is_virtual or Path(dataset.file.filename) != path:
        raise GazelabError(f"{path} keeps its data in other files. Save it as one file.")
    values: NDArray[Any] = dataset[()]
    return values
