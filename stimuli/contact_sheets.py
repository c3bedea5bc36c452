"""Contact sheets: each scene's images side by side, and laid over each other to show alignment."""

from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from frozendict import frozendict
from PIL import Image, ImageDraw, ImageFont

from gazelab.files import inside
from gazelab.progress import Progress, silent, tracked
from gazelab.stimuli.areas.regions import Region, usable_regions
from gazelab.stimuli.images import Pixels, read_rgb
from gazelab.stimuli.scenes import Scene, tags_of
from gazelab.stimuli.video.decoding import frames_at
from gazelab.stimuli.video.timing import read_timing

PER_SHEET = 20
_WIDTH, _HEIGHT, _CAPTION, _GAP = 400, 300, 48, 8
_TAGGED, _UNTAGGED = (0, 230, 90), (255, 200, 0)
_TINT = 0.3
_font = cache(ImageFont.load_default)


class _Panel(NamedTuple):
    label: str
    pixels: Pixels
    marked: bool = False
    clip_s: float = 0


def write_sheets(
    folder: Path,
    scenes: Mapping[str, Scene],
    into: Path,
    captions: Mapping[str, str] = frozendict(),
    drafted: Mapping[str, Path] = frozendict(),
    progress: Progress = silent,
) -> list[Path]:
    """Draw the scenes of a `stimuli/` folder as `contact_sheet_1.jpg` and so on.

    `drafted` says where to read the image files that are not in the folder yet.
    """
    into.mkdir(parents=True, exist_ok=True)
    paths: list[Path] = []
    rows: list[Image.Image] = []
    tags = tags_of(scenes)
    names = tracked(scenes, "Drawing contact sheets", len(scenes), progress)
    for number, name in enumerate(names, 1):
        rows.append(_row(folder, drafted, name, scenes[name], captions.get(name, ""), tags))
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


def _row(
    folder: Path,
    drafted: Mapping[str, Path],
    name: str,
    scene: Scene,
    caption: str,
    tags: Sequence[str],
) -> Image.Image:
    scale = min(_WIDTH / scene.width_px, _HEIGHT / scene.height_px)
    size = max(1, round(scene.width_px * scale)), max(1, round(scene.height_px * scale))

    paths = {m: drafted.get(i.file) or inside(folder, i.file) for m, i in scene.images.items()}
    panels = _clip_panels(scene, paths, size) if scene.is_moving else _panels(scene, paths, size)
    row = Image.new("RGB", (len(panels) * (_WIDTH + _GAP), _HEIGHT + _CAPTION + _GAP), "white")
    draw = ImageDraw.Draw(row)
    facts = f"   {scene.width_px}x{scene.height_px}"
    for tag in sorted(tags, key=lambda tag: not scene.tagged(tag)):  # The line may be cut short.
        areas = scene.tagged(tag)
        facts += f"   {tag} not marked" if areas is None else f"   {tag}: {len(areas)}"
    regions, problems = usable_regions(folder, name, scene)
    draw.text((0, 6), f"{name}   {caption}", "black", _font(17))
    for n, (label, pixels, marked, clip_s) in enumerate(panels):
        last, left = n == len(panels) - 1, n * (_WIDTH + _GAP)
        now = [*filter(None, (r.at(clip_s) for r in regions))] if scene.is_moving else regions
        panel = Image.fromarray(_marked(pixels, scene, now, scale) if marked else pixels)
        pen = ImageDraw.Draw(panel)
        pen.rectangle((0, 0, size[0] - 1, size[1] - 1), outline="grey")
        if last and problems:
            pen.rectangle((0, 0, size[0], 22), "white")
            warning = f"{len(problems)} not drawn. See: gazelab check"
            pen.text((0, 3), warning, "red", _font(14))
        row.paste(panel, (left, _CAPTION))
        draw.text((left, 29), label + facts * (n == 0), "dimgrey", _font(14))
    return row


def _panels(scene: Scene, paths: Mapping[str, Path], size: tuple[int, int]) -> list[_Panel]:
    """Each image, then the overlay. The last has the areas."""
    panels = [_Panel(i.label(m), _small(paths[m], size)) for m, i in scene.images.items()]
    if len(panels) > 1:
        panels.append(_Panel("overlay", _overlay(panels[0].pixels, panels[1].pixels)))
    return [*panels[:-1], panels[-1]._replace(marked=True)]


def _clip_panels(scene: Scene, paths: Mapping[str, Path], size: tuple[int, int]) -> list[_Panel]:
    """The first clip's start, middle and end, then the other modalities at its middle."""

    def frames(modality: str, times_s: Sequence[float]) -> list[_Panel]:
        label, path = modality + " (simulated)" * scene.images[modality].simulated, paths[modality]
        if not scene.images[modality].clip:
            return [_Panel(label, _small(path, size))]
        numbers = (timing := read_timing(path)).frame_at(np.array(times_s))
        pictures = frames_at(path, numbers, size_px=size)
        return [
            _Panel(f"{label} at {time_s:.2f} s", pixels, True, time_s)
            for time_s, pixels in zip(timing.times_s[numbers], pictures, strict=True)
        ]

    first, duration_s = next((m, i.clip.duration_s) for m, i in scene.images.items() if i.clip)
    panels = frames(first, [0, duration_s / 2, duration_s])
    middle = panels[1]
    others = [each for m in scene.images if m != first for each in frames(m, [middle.clip_s])]
    if others:
        pixels = _overlay(middle.pixels, others[0].pixels)
        others.append(middle._replace(label=f"overlay at {middle.clip_s:.2f} s", pixels=pixels))
    return panels + others


def _small(path: Path, size: tuple[int, int]) -> Pixels:
    return np.asarray(cv2.resize(read_rgb(path), size, interpolation=cv2.INTER_AREA), np.uint8)


def _overlay(under: Pixels, over: Pixels) -> Pixels:
    """The first picture in grey, with whatever differs from the second's background on top."""
    background = np.median(over[::4, ::4], axis=(0, 1))
    red, green, blue = cv2.split(cv2.absdiff(over, np.append(background.round(), 0)))
    alpha = np.minimum(np.maximum(np.maximum(red, green), blue) / np.float32(200), 0.7)
    grey = cv2.transform(under, np.full((3, 3), 1 / 3))
    return np.asarray(cv2.blendLinear(grey, over, 1 - alpha, alpha), np.uint8)


def _marked(pixels: Pixels, scene: Scene, regions: Sequence[Region], scale: float) -> Pixels:
    """With every outline. All but tagged boxes are tinted too, to show which side is inside."""
    marked = pixels.copy()
    for region, piece in ((each, piece) for each in regions for piece in each.pieces):
        colour = _TAGGED if region.tags else _UNTAGGED
        # OpenCV counts from the first pixel's centre, in 32-bit sixteenths of a pixel.
        placed = ((np.multiply(ring, scale) - 0.5).clip(-1e7, 1e7) for ring in piece)
        rings = [np.round(16 * ring).astype(np.int32) for ring in placed]
        area = scene.all_areas[region.name]
        if not (region.tags and (area.keyframes[0] if area.keyframes else area).rectangle):
            filled = cv2.fillPoly(marked.copy(), rings, colour, shift=4)
            cv2.addWeighted(filled, _TINT, marked, 1 - _TINT, 0, marked)
        cv2.polylines(marked, rings, True, colour, 2, shift=4)
    return marked
