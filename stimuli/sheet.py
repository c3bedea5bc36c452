"""Contact sheets: each scene's images side by side, and laid over each other to show alignment."""

from collections.abc import Mapping
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gazelab.files import inside
from gazelab.progress import Progress, silent, tracked
from gazelab.stimuli.clips import Floats
from gazelab.stimuli.images import Pixels, read_rgb
from gazelab.stimuli.scenes import Box, Scene

PER_SHEET = 20
_WIDTH, _HEIGHT, _CAPTION, _GAP = 400, 300, 48, 8
_VEHICLE, _AREA = (0, 230, 90), (255, 200, 0)


def write_sheets(
    folder: Path,
    scenes: Mapping[str, Scene],
    into: Path,
    *,
    captions: Mapping[str, str] | None = None,
    progress: Progress = silent,
) -> list[Path]:
    """Draw the scenes of a `stimuli/` folder as `contact_sheet_1.jpg` and so on."""
    into.mkdir(parents=True, exist_ok=True)
    for stale in into.glob("contact_sheet_*.jpg"):
        stale.unlink()
    paths: list[Path] = []
    rows: list[Image.Image] = []
    for number, name in enumerate(
        tracked(scenes, "Drawing contact sheets", len(scenes), progress), 1
    ):
        rows.append(_row(folder, name, scenes[name], (captions or {}).get(name, "")))
        if len(rows) == PER_SHEET or number == len(scenes):
            width, height = max(row.width for row in rows) + 3 * _GAP, rows[0].height
            columns = min(len(rows), max(1, 2600 // width))
            sheet = Image.new("RGB", (width * columns, height * -(-len(rows) // columns)), "white")
            for n, row in enumerate(rows):
                sheet.paste(row, (n % columns * width + 2 * _GAP, n // columns * height))
            paths.append(into / f"contact_sheet_{len(paths) + 1}.jpg")
            sheet.save(paths[-1], quality=90, subsampling=0)
            rows.clear()
    return paths


def _row(folder: Path, name: str, scene: Scene, caption: str) -> Image.Image:
    scale = min(_WIDTH / scene.width_px, _HEIGHT / scene.height_px)
    size = max(1, round(scene.width_px * scale)), max(1, round(scene.height_px * scale))

    def small(file: str) -> Pixels:
        pixels = read_rgb(inside(folder, file))
        return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)

    panels = {
        modality + " (simulated)" * image.simulated: small(image.file)
        for modality, image in scene.images.items()
    }
    if len(panels) > 1:
        panels["overlay"] = _overlay(*list(panels.values())[:2])
    row = Image.new("RGB", (len(panels) * (_WIDTH + _GAP), _HEIGHT + _CAPTION + _GAP), "white")
    draw = ImageDraw.Draw(row)
    vehicles = (
        "vehicles not marked" if scene.vehicles is None else f"vehicles: {len(scene.vehicles)}"
    )
    facts = f"   {scene.width_px}x{scene.height_px}   {vehicles}"
    draw.text((0, 6), f"{name}   {caption}", "black", ImageFont.load_default(17))
    for n, (label, pixels) in enumerate(panels.items()):
        panel, left = Image.fromarray(pixels), n * (_WIDTH + _GAP)
        pen = ImageDraw.Draw(panel)
        pen.rectangle((0, 0, size[0] - 1, size[1] - 1), outline="grey")
        if n == len(panels) - 1:
            for box in scene.vehicles or ():
                pen.polygon((_corners(box) * scale).ravel().tolist(), outline=_VEHICLE, width=2)
            for area in scene.areas.values():
                outlines = [_corners(area.rectangle)] if area.rectangle else []
                outlines += [np.array(area.polygon_px)] if area.polygon_px else []
                for outline in outlines:
                    pen.polygon((outline * scale).ravel().tolist(), outline=_AREA, width=2)
                if area.mask:
                    mask = np.uint8(small(area.mask)[..., 0] > 128)
                    edge = cv2.morphologyEx(np.asarray(mask), cv2.MORPH_GRADIENT, np.ones((3, 3)))
                    panel.paste(_AREA, mask=Image.fromarray(edge > 0))
        row.paste(panel, (left, _CAPTION))
        draw.text((left, 29), label + facts * (n == 0), "dimgrey", ImageFont.load_default(14))
    return row


def _overlay(under: Pixels, over: Pixels) -> Pixels:
    """The first picture in grey, with whatever differs from the second's background on top."""
    background = np.median(over[::4, ::4], axis=(0, 1))
    alpha = np.minimum(np.abs(over - background).max(axis=2, keepdims=True) / 200, 0.7)
    grey = under.mean(axis=2, keepdims=True)
    return np.asarray(grey * (1 - alpha) + over * alpha, np.uint8)


def _corners(box: Box) -> Floats:
    unit = np.array([(0.0, 0), (1, 0), (1, 1), (0, 1)])
    return np.asarray(unit * (box.width_px, box.height_px) + (box.left_px, box.top_px))
