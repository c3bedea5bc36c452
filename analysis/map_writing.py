"""Maps as files: numbers in `.npz` and pictures in `.jpg`."""

import zipfile
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gazelab.analysis.metrics.prepared import PreparedMap
from gazelab.stimuli.images import Pixels

PEAK = 65_535
PREVIEW_PX = 480
_OVERLAY_PX = 960


def write_numbers(path: Path, prepared: PreparedMap, stamp: str) -> None:
    """`heatmap` in 16 bits up to `PEAK`, `binary`, a small 8-bit `preview`, and a `note`."""
    values = prepared.peak_one
    arrays = {
        "heatmap": cv2.addWeighted(values, PEAK, values, 0, 0, dtype=cv2.CV_16U),
        "binary": prepared.mask,
        "preview": cv2.convertScaleAbs(shrunk(values, PREVIEW_PX), alpha=255),
        "note": np.array(stamp),
    }
    # Deflating the heatmap would take longer than comparing it, and save only a third.
    with zipfile.ZipFile(path, "w", compresslevel=1) as archive:
        for name, array in arrays.items():
            archive.compression = zipfile.ZIP_STORED if name == "heatmap" else zipfile.ZIP_DEFLATED
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, array)


def shrunk(image: NDArray[Any], longest_px: int) -> NDArray[Any]:
    """The image with its longer side at most `longest_px`."""
    scale = longest_px / max(image.shape[:2])
    if scale >= 1:
        return image
    size = [max(1, round(side * scale)) for side in image.shape[1::-1]]
    return cv2.resize(image, size, interpolation=cv2.INTER_AREA)


def backdrop(rgb: Pixels) -> Pixels:
    """A stimulus in muted grey, so that an event frame's red and blue are not read as heat."""
    grey = cv2.cvtColor(shrunk(rgb, _OVERLAY_PX), cv2.COLOR_RGB2GRAY)
    return np.asarray(
        cv2.cvtColor(cv2.convertScaleAbs(grey, alpha=0.7, beta=20), cv2.COLOR_GRAY2RGB)
    )


def write_overlay(path: Path, prepared: PreparedMap, under: Pixels, stamp: str) -> None:
    """The map in colour over its `backdrop`, with the binary map outlined in white."""
    level = cv2.convertScaleAbs(shrunk(prepared.peak_one, _OVERLAY_PX), alpha=255)
    opacity = cv2.LUT(level, _opacities())
    colours = cv2.applyColorMap(level, cv2.COLORMAP_INFERNO)
    picture = cv2.blendLinear(cv2.cvtColor(colours, cv2.COLOR_BGR2RGB), under, opacity, 1 - opacity)
    mask = cv2.resize(
        prepared.mask.view(np.uint8), level.shape[::-1], interpolation=cv2.INTER_NEAREST_EXACT
    )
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
