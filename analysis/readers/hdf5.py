"""Opening HDF5 files, whichever program wrote them."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from gazelab.analysis.readers.tables.archives import check_expansion
from gazelab.errors import GazelabError


def is_hdf5(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(4) == b"\x89HDF"


def holds(path: Path, group: str) -> bool:
    if not is_hdf5(path):
        return False
    with opened(path) as file:
        return group in file


@contextmanager
def opened(path: Path) -> Iterator[Any]:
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
