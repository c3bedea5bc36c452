"""Image files, read the one way that the display and the analysis share."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from gazelab.errors import GazelabError

MAX_PIXELS = 64_000_000
SUFFIXES = (".png", ".jpg", ".jpeg", ".bmp", ".tif", ".tiff", ".webp")
_FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP")
"""Pillow goes by content, and would hand PostScript that is named .png to Ghostscript."""
Pixels = NDArray[np.uint8]


@contextmanager
def open_image(path: Path) -> Iterator[Image.Image]:
    """An image that is not yet decoded, refused if it is damaged or past the size limit."""
    too_large = f"{path} has more than the limit of {MAX_PIXELS:,} pixels. Scale it down."
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            image = Image.open(path, formats=_FORMATS)
        with image:
            if image.width * image.height > MAX_PIXELS:
                raise GazelabError(too_large)
            yield image
    except Image.DecompressionBombError as error:
        raise GazelabError(too_large) from error
    except (OSError, SyntaxError, ValueError) as error:
        raise GazelabError(
            f"{path} cannot be read as an image ({error}). Save it as PNG or JPEG."
        ) from error


def read_rgb(path: Path) -> Pixels:
    """Upright (height, width, 3) pixels. What is transparent becomes mid-grey."""
    with _upright(path) as image:
        if image.mode.startswith("I;16"):  # Pillow's own conversion would clip at 255.
            return np.dstack([(np.asarray(image) >> 8).astype(np.uint8)] * 3)
        if image.has_transparency_data:
            grey = Image.new("RGBA", image.size, (128, 128, 128))
            return np.asarray(Image.alpha_composite(grey, image.convert("RGBA")).convert("RGB"))
        return np.asarray(image.convert("RGB"))


def image_shape(path: Path) -> tuple[int, int]:
    """The (height, width) that `read_rgb` gives. The whole file is decoded, to show damage now."""
    with _upright(path) as image:
        return image.height, image.width


def has_shape(path: Path, shape: tuple[int, int]) -> bool:
    """Whether `image_shape` gives this. The file is decoded only if its header says otherwise."""
    with open_image(path) as image:
        exif = Image.Image.getexif(image)  # A PNG's own method decodes it.
        # Pillow gives a TIFF's size upright already.
        turned = image.format != "TIFF" and exif.get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        stated = image.size if turned else image.size[::-1]
    return stated == shape or image_shape(path) == shape


@contextmanager
def _upright(path: Path) -> Iterator[Image.Image]:
    with open_image(path) as image:
        if image.mode in ("I", "F"):  # Pillow would show them all black or all white.
            raise GazelabError(
                f"{path} has signed or 32-bit pixels, which do not say what is white. Save it "
                "with 8 or 16 bits."
            )
        ImageOps.exif_transpose(image, in_place=True)
        yield image
