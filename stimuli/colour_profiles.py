"""Pixels in sRGB, from the colour space that their file names."""

import io
from functools import lru_cache

import numpy as np
from PIL import ExifTags, Image, ImageCms

_MODES = {"RGB": "RGB", "GRAY": "L", "CMYK": "CMYK"}
"""Pillow's mode for each colour space of a profile."""


def in_srgb(colours: Image.Image, file: Image.Image) -> Image.Image:
    """The opaque pixels of a file as an RGB image. One that names no colour space is in sRGB."""
    if profile := file.info.get("icc_profile"):
        if transform := _transform(profile, colours.mode):
            return transform.apply(as_mode(colours, transform.input_mode))
    elif colours.mode == "RGB" and _camera_says_adobe_rgb(file):
        return _from_adobe_rgb(colours)
    return as_mode(colours, "RGB")


def as_mode(image: Image.Image, mode: str) -> Image.Image:
    if image.mode == mode:
        return image
    if image.mode == "I;16":  # Pillow's own conversion would clip at 255.
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    return image.convert(mode)


def has_damaged_profile(file: Image.Image) -> bool:
    """Whether `in_srgb` would have to ignore a profile that it cannot read."""
    # Pillow leaves None where a profile's parts do not fit together.
    profile = file.info.get("icc_profile", b"")
    return profile != b"" and _opened(profile) is None


def _opened(profile: bytes) -> ImageCms.ImageCmsProfile | None:
    try:
        opened = ImageCms.ImageCmsProfile(io.BytesIO(profile))
        if mode := _MODES.get(opened.profile.xcolor_space.strip()):
            _to_srgb(opened, mode)
    except (OSError, TypeError, ValueError, ImageCms.PyCMSError):
        return None
    return opened


@lru_cache(maxsize=8)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the pixels are best left as they are."""
    if (opened := _opened(profile)) is None:
        return None
    wanted = _MODES.get(opened.profile.xcolor_space.strip())
    if (wanted, mode) in (("L", "L"), ("L", "I;16"), ("CMYK", "CMYK")):
        return _to_srgb(opened, mode)
    if wanted != "RGB" or mode in ("CMYK", "LAB"):  # It is left over from an earlier conversion.
        return None
    # Most profiles are some maker's sRGB, for which converting would only cost time and rounding.
    transform, levels = _to_srgb(opened, "RGB"), np.arange(0, 256, 15, dtype=np.uint8)
    probe = np.stack(np.meshgrid(levels, levels, levels), -1).reshape(1, -1, 3)
    moved = np.asarray(transform.apply(Image.fromarray(probe)), int) - probe
    return transform if np.abs(moved).max() > 2 else None


def _to_srgb(profile: ImageCms.ImageCmsProfile, mode: str) -> ImageCms.ImageCmsTransform:
    # Little CMS's shortcut for grey is up to ten levels off in the shadows.
    flags = ImageCms.Flags.NOOPTIMIZE if mode in ("L", "I;16") else ImageCms.Flags.NONE
    return ImageCms.buildTransform(
        profile, ImageCms.createProfile("sRGB"), mode, "RGB", flags=flags
    )


def _camera_says_adobe_rgb(file: Image.Image) -> bool:
    """Cameras embed no profile. They mark the file as DCF's optional colour space instead."""
    exif = file.getexif()
    settings = exif.get_ifd(ExifTags.IFD.Exif)
    return (
        settings.get(ExifTags.Base.ColorSpace) == 0xFFFF
        and ExifTags.IFD.Interop in settings
        and exif.get_ifd(ExifTags.IFD.Interop).get(ExifTags.Interop.InteropIndex) == "R03"
    )


def _from_adobe_rgb(image: Image.Image) -> Image.Image:
    """The two spaces differ only in their green, so each channel depends on itself and green."""
    pixels, light = np.array(image), (np.arange(256) / 255) ** (563 / 256)
    green = pixels[..., 1].copy()
    for channel, gain in enumerate((1.39836, 1, 1.04293)):
        mixed = np.clip(gain * light[:, None] + (1 - gain) * light, 0, 1)
        coded = np.where(mixed > 0.0031308, 1.055 * mixed ** (1 / 2.4) - 0.055, 12.92 * mixed)
        pixels[..., channel] = np.rint(255 * coded).astype(np.uint8)[pixels[..., channel], green]
    return Image.fromarray(pixels)
