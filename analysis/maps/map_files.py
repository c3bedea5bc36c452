"""Reading a map from a NumPy file or a grey image."""

import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.errors import GazelabError, listing
from gazelab.stimuli import images

SUFFIXES = (".npy", ".npz", *images.SUFFIXES)


def read_map(path: Path, name: str = "heatmap") -> NDArray[Any]:
    """The numbers as they are stored. An .npz holds one array, or one of this name."""
    if path.suffix.lower() in (".npy", ".npz"):
        try:
            return _read_array(path, name)
        except GazelabError:
            raise
        except Exception as error:  # NumPy, zipfile and zlib each have their own for damage.
            raise GazelabError(
                f"{path} is not an array of numbers. Save it again with numpy.save."
            ) from error
    with images.open_image(path) as image:
        if image.mode[0] in "IF":
            return np.asarray(image)
    rgb = images.read_levels(path)
    if (rgb[..., 1:] != rgb[..., :1]).any():
        raise GazelabError(f"{path} is in colour. Save the map as a grey image or as .npy.")
    return rgb[..., 0]


def _read_array(path: Path, name: str) -> NDArray[Any]:
    too_large = GazelabError(f"{path} is past the limit of {images.MAX_PIXELS:,} pixels.")
    if path.suffix.lower() == ".npy":
        values = np.load(path, mmap_mode="r", allow_pickle=False)
    else:
        with zipfile.ZipFile(path) as archive:
            names = archive.namelist()
            if len(names) > 1 and f"{name}.npy" not in names:
                raise GazelabError(f"{path} holds {listing(names)}. Name the map {name}.")
            member = archive.getinfo(f"{name}.npy" if len(names) > 1 else names[0])
            if member.file_size > 8 * images.MAX_PIXELS + 1024:
                raise too_large
            with archive.open(member) as file:
                values = np.load(file, allow_pickle=False)
    if values.size > images.MAX_PIXELS:
        raise too_large
    return np.array(values)  # A copy, because Windows cannot replace a file that is mapped.
