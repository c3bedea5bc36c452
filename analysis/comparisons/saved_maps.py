"""Maps as files: numbers in `.npz` and pictures in `.jpg`."""

import zipfile
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gazelab.analysis.maps.grids import fitted
from gazelab.analysis.maps.overlay import PREVIEW_PX, at_most, heat_overlay
from gazelab.analysis.metrics.grid_metrics import GridMap
from gazelab.stimuli.images import Pixels

PEAK = 65_535


def write_numbers(path: Path, values: NDArray[Any], scored: GridMap, stamp: str) -> None:
    """A map in the scene's pixels: `heatmap` in 16 bits up to `PEAK`, and `binary`.

    `grid` and `scored` let it be compared again as the analysis did. `preview` is small, in 8 bits.
    """
    is_mask = scored.values.dtype == bool
    arrays = {
        "heatmap": _in_16_bits(values),
        "binary": values > 0 if is_mask else fitted(scored.mask, values.shape),
        "preview": _in_8_bits(scored, at_most(values.shape, PREVIEW_PX)),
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


def write_overlay(path: Path, scored: GridMap, under: Pixels, stamp: str) -> None:
    """The map in colour over its `backdrop`, with the binary map outlined in white."""
    level = _in_8_bits(scored, under.shape[:2])
    picture = heat_overlay(level, under)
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
