"""Image files, read the one way that the display and the analysis share."""

import struct
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, ImageSequence

from gazelab.errors import GazelabError
from gazelab.stimuli.colour_profiles import as_mode, has_damaged_profile, in_srgb

MAX_PIXELS = 64_000_000
SUFFIXES = (".png", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp")
_FORMATS = ("PNG", "JPEG", "BMP", "GIF", "TIFF", "WEBP")
"""Pillow goes by content, and would hand PostScript that is named .png to Ghostscript."""
_DAMAGE = OSError, SyntaxError, ValueError, EOFError, LookupError, TypeError, struct.error
"""What Pillow raises for a damaged file, depending on where the damage lies."""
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
    except _DAMAGE as error:
        raise GazelabError(
            f"{path} cannot be read as an image ({error}). Save it as PNG or JPEG."
        ) from error


def read_rgb(path: Path) -> Pixels:
    """A picture as upright (height, width, 3) sRGB pixels. What is transparent becomes mid-grey."""
    with _upright(path) as image:
        return _flattened(image, lambda colours: in_srgb(colours, image))


def read_levels(path: Path) -> Pixels:
    """Like `read_rgb`, for a map or a mask: its levels are data, so no colour profile applies."""
    with _upright(path) as image:
        return _flattened(image, lambda colours: as_mode(colours, "RGB"))


def _flattened(image: Image.Image, to_rgb: Callable[[Image.Image], Image.Image]) -> Pixels:
    if image.mode.startswith("I;16"):  # In either byte order.
        return np.asarray(to_rgb(Image.fromarray(np.asarray(image).astype("<u2"))))
    if not image.has_transparency_data:
        return np.asarray(to_rgb(image))
    layers = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
    colours = to_rgb(layers.convert(layers.mode[:-1])).convert("RGBA")
    colours.putalpha(layers.getchannel("A"))
    grey = Image.new("RGBA", image.size, (128, 128, 128))
    return np.asarray(Image.alpha_composite(grey, colours).convert("RGB"))


def check_new_image(path: Path) -> None:
    """Refuse a file that would not be shown as its maker meant.

    This is for images that are being added. Those that a study has already stay readable.
    """
    with open_image(path) as image:
        if has_damaged_profile(image):
            raise GazelabError(f"{path} has a damaged colour profile. Save it again, in sRGB.")
        if _has_16_bits(image) and _lacks_top_bits(image):
            raise GazelabError(
                f"{path} has 16-bit pixels but stays below a quarter of their range, as a camera's "
                "10, 12 or 14 bits do, so it would be shown nearly black. Scale it to the whole "
                "range or, if it is meant to be so dark, save it with 8 bits."
            )
        if image.format == "TIFF":
            # Bits 0 and 2 of NewSubfileType mark a preview and a mask.
            kinds = (page.getexif().get(254, 0) for page in ImageSequence.Iterator(image))
            if sum(not kind & 0b101 for kind in kinds) > 1:
                raise GazelabError(
                    f"{path} has several pages. Save each one that you need as a file of its own."
                )
        # A phone's JPEG holds further pictures, such as a depth map, that are not for showing.
        elif image.format != "MPO" and getattr(image, "is_animated", False):
            raise GazelabError(
                f"{path} is an animation. Save the frame that you need as PNG or, to play it, add "
                "it as a GIF or MP4 file with: gazelab stimuli clips"
            )


def _has_16_bits(image: Image.Image) -> bool:
    """Pillow opens 16-bit colour in an 8-bit mode, so only its way of unpacking tells."""
    return image.mode.startswith("I;16") or (
        image.format in ("PNG", "TIFF") and ";16" in str(getattr(image, "tile", ""))
    )


def _lacks_top_bits(image: Image.Image) -> bool:
    if image.mode.startswith("I;16"):
        return bool(0 < np.asarray(image).max() < 1 << 14)
    return bool(np.asarray(image.convert("RGB")).max() < 1 << 6)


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
