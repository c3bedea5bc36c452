"""A map that the user made, as a NumPy array or a grey image."""

from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.errors import GazelabError
from gazelab.stimuli import images

SUFFIXES = (".npy", *images.SUFFIXES)


def read_map(path: Path) -> NDArray[Any]:
    if path.suffix.lower() == ".npy":
        try:
            mapped = np.load(path, mmap_mode="r", allow_pickle=False).view()
        except (OSError, ValueError, EOFError, AttributeError) as error:
            raise GazelabError(
                f"{path} is not an array of numbers. Save it again with numpy.save."
            ) from error
        if mapped.size > images.MAX_PIXELS:
            raise GazelabError(f"{path} is past the limit of {images.MAX_PIXELS:,} pixels.")
        return np.array(mapped)
    with images.open_image(path) as image:
        if image.mode[0] in "IF":
            return np.asarray(image)
    rgb = images.read_rgb(path)
    if np.ptp(rgb, axis=2).any():
        raise GazelabError(f"{path} is in colour. Save the map as a grey image or as .npy.")
    return rgb[..., 0]
