"""Image files, read the one way that the display and the analysis share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from gazelab.errors import GazelabError

MAX_PIXELS = 64_000_000
SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")
Pixels = NDArray[np.uint8]


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """An image that is not yet decoded, refused if it is damaged or past the size limit."""
    too_large = f"{path} has more than the limit of {MAX_PIXELS:,} pixels. Scale it down."
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(path)
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise GazelabError(too_large)
            yield image
    except Image.DecompressionBombError as error:
        raise GazelabError(too_large) from error
    except (OSError, SyntaxError) as error:
        raise GazelabError(
            f"{path} cannot be read as an image ({error}). Save it as PNG or JPEG."
        ) from error


def read_rgb(path: Path) -> Pixels:
    """Upright (height, width, 3) pixels. What is transparent becomes mid-grey."""
    with open_image(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        if image.mode.startswith("I;16"):  # Pillow's own conversion would clip at 255.
            return np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 3)
        if image.has_transparency_data:
            grey = Image.new("RGBA", image.size, (128, 128, 128))
            return np.asarray(Image.alpha_composite(grey, image.convert("RGBA")).convert("RGB"))
        return np.asarray(image.convert("RGB"))


def image_shape(path: Path) -> tuple[int, int]:
    """The (height, width) that `read_rgb` gives. The whole file is decoded, to show damage now."""
    with open_image(path) as image:
        ImageOps.exif_transpose(image, in_place=True)
        return image.height, image.width
