"""Maps as files: numbers in `.npz` and pictures in `.jpg`."""

import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gazelab.analysis.maps.grids import GridMap, Shape, fitted
from gazelab.stimuli.images import Pixels

PEAK = 65_535
PREVIEW_PX = 480
_OVERLAY_PX = 960


def write_numbers(path: Path, values: NDArray[Any], scored: GridMap, stamp: str) -> None:
    """A map in the scene's pixels: `heatmap` in 16 bits up to `PEAK`, and `binary`.

    `grid` and `scored` let it be compared again as the analysis did. `preview` is small, in 8 bits.
    """
    is_mask = scored.values.dtype == bool
    arrays = {
        "heatmap": _in_16_bits(values),
        "binary": values > 0 if is_mask else fitted(scored.mask, values.shape),
        "preview": _in_8_bits(scored, _at_most(values.shape, PREVIEW_PX)),
        "grid": np.array(scored.grid),
        "note": np.array(stamp),
    }
    if is_mask or scored.values.shape != values.shape:  # Otherwise it is the heatmap itself.
        arrays["scored"] = scored.values if is_mask else _in_16_bits(scored.values)
    # Deflating the heatmap would take longer than comparing it, and save only a third.
    with zipfile.ZipFile(path, "w", compresslevel=1) as archive:
        for name, array in arrays.items():
            archive.compression = (
                zipfile.ZIP_STORED if array.dtype == np.uint16 else zipfile.ZIP_DEFLATED
            )
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, array)


def _in_16_bits(values: NDArray[Any]) -> NDArray[Any]:
    scale = PEAK / (float(values.max()) or 1)
    return cv2.addWeighted(values, scale, values, 0, 0, dtype=cv2.CV_16U)


def _in_8_bits(scored: GridMap, shape: tuple[int, ...]) -> NDArray[Any]:
    return fitted(cv2.convertScaleAbs(scored.compact.peak_one, alpha=255), shape)


def _at_most(shape: tuple[int, ...], longest_px: int) -> Shape:
    scale = min(longest_px / max(shape[:2]), 1)
    return max(1, round(shape[0] * scale)), max(1, round(shape[1] * scale))


def shrunk(image: NDArray[Any], longest_px: int) -> NDArray[Any]:
    """The image with its longer side at most `longest_px`."""
    return fitted(image, _at_most(image.shape, longest_px))


def backdrop(rgb: Pixels) -> Pixels:
    """A stimulus in muted grey, so that an event frame's red and blue are not read as heat."""
    grey = cv2.cvtColor(shrunk(rgb, _OVERLAY_PX), cv2.COLOR_RGB2GRAY)
    return np.asarray(
        cv2.cvtColor(cv2.convertScaleAbs(grey, alpha=0.7, beta=20), cv2.COLOR_GRAY2RGB)
    )


def write_overlay(path: Path, scored: GridMap, under: Pixels, stamp: str) -> None:
    """The map in colour over its `backdrop`, with the binary map outlined in white."""
    level = _in_8_bits(scored, under.shape[:2])
    opacity = cv2.LUT(level, _opacities())
    colours = cv2.applyColorMap(level, cv2.COLORMAP_INFERNO)
    picture = cv2.blendLinear(cv2.cvtColor(colours, cv2.COLOR_BGR2RGB), under, opacity, 1 - opacity)
    mask = fitted(scored.mask, level.shape).view(np.uint8)
    outlines, _ = cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(picture, outlines, -1, (255, 255, 255), 1, cv2.LINE_AA)
    if stamp:
        scale = picture.shape[1] / 1500
        (width, height), below = cv2.getTextSize(stamp, cv2.FONT_HERSHEY_SIMPLEX, scale, 1)
        picture[: height + 2 * below, : width + 2 * below] = 0
        corner = below, height + below
        cv2.putText(
            picture, stamp, corner, cv2.FONT_HERSHEY_SIMPLEX, scale, (255, 255, 255), 1, cv2.LINE_AA
        )
    Image.fromarray(picture).save(path, quality=88)


@cache
def _opacities() -> NDArray[np.float32]:
    return np.asarray(0.8 * np.minimum(np.arange(256) / 100, 1) ** 0.7, np.float32)
