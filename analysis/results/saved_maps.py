"""Maps as files, for whoever asks: numbers in `.npz` and pictures in `.jpg`."""

import zipfile
from functools import cache
from math import prod
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gazelab.analysis.maps.grids import fitted
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.maps.overlay import backdrop, heat_overlay
from gazelab.analysis.results import Results
from gazelab.analysis.results.drawn_map import DrawnMap
from gazelab.analysis.threads import in_threads
from gazelab.progress import Progress
from gazelab.protocols.schema.conditions import Condition
from gazelab.stimuli.images import Pixels
from gazelab.store.results import MAPS_FOLDER
from gazelab.study import Study

_PEAK = 65_535


def write_maps(results: Results, progress: Progress) -> None:
    """Every map's numbers and overlay. A clip gets only the map of all its windows together."""
    study, folder = results.study, results.folder / MAPS_FOLDER
    folder.mkdir()
    by_scene: dict[str, list[MapId]] = {}
    for which in results.map_sources:
        by_scene.setdefault(which.scene, []).append(which)

    def write(scene: str) -> None:
        under = cache(lambda modality: backdrop(_picture(study, scene, modality)))
        for which in by_scene[scene]:
            drawn, stamp = results.drawn_map(which), _stamp(results, which)
            _write_numbers(folder / f"{which.stem}.npz", drawn, stamp)
            _write_overlay(folder / f"{which.stem}.jpg", drawn, under(which.side.modality), stamp)

    px_each = max((prod(study.scenes[scene].shape) for scene in by_scene), default=1)
    in_threads(write, list(by_scene), "Writing maps", progress, px_each=px_each)


def _stamp(results: Results, which: MapId) -> str:
    image, gaze = results.study.scenes[which.scene].images[which.side.modality], results.gaze
    stamps = [f"{gaze} gaze"] if isinstance(which.side, Condition) and gaze != "human" else []
    stamps += ["simulated image"] * image.simulated + ["whole clip"] * bool(image.clip)
    return ", ".join(stamps)


def _picture(study: Study, scene: str, modality: str) -> Pixels:
    """A still image. A clip is plain grey, since the map of all of it belongs to no one frame."""
    if study.scenes[scene].images[modality].clip:
        return np.full((*study.scenes[scene].shape, 3), 128, np.uint8)
    return study.pixels(scene, modality)


def _write_numbers(path: Path, drawn: DrawnMap, stamp: str) -> None:
    """A map in the scene's pixels: `heatmap` in 16 bits up to `_PEAK`, and `binary`.

    `grid` and `scored` let it be compared again as the analysis did. `preview` is small, in 8 bits.
    """
    arrays = {
        "heatmap": _in_16_bits(drawn.values),
        "binary": drawn.binary(),
        "preview": drawn.preview(),
        "grid": np.array(drawn.grid),
        "note": np.array(stamp),
    }
    scored = drawn.scored.values
    if drawn.is_mask or scored.shape != drawn.shape:  # Otherwise it is the heatmap itself.
        arrays["scored"] = scored if drawn.is_mask else _in_16_bits(scored)
    # Deflating the heatmap would take longer than comparing it, and save only a third.
    with zipfile.ZipFile(path, "w", compresslevel=1) as archive:
        for name, array in arrays.items():
            archive.compression = (
                zipfile.ZIP_STORED if array.dtype == np.uint16 else zipfile.ZIP_DEFLATED
            )
            with archive.open(f"{name}.npy", "w") as file:
                np.save(file, array)


def _in_16_bits(values: NDArray[Any]) -> NDArray[Any]:
    scale = _PEAK / (float(values.max()) or 1)
    return cv2.addWeighted(values, scale, values, 0, 0, dtype=cv2.CV_16U)


def _write_overlay(path: Path, drawn: DrawnMap, under: Pixels, stamp: str) -> None:
    """The map in colour over its `backdrop`, with the binary map outlined in white."""
    level = drawn.levels(under.shape[:2])
    picture = heat_overlay(level, under)
    mask = fitted(drawn.scored.mask, level.shape).view(np.uint8)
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
