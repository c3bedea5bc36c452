"""Areas of interest: how long, how often and in what order they were looked at."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import cv2
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.analysis.arrays import Mask, flat_pixels
from gazelab.analysis.trials import TRIAL_KEY
from gazelab.errors import GazelabError
from gazelab.files import inside
from gazelab.geometry import Floats
from gazelab.stimuli.images import read_rgb
from gazelab.stimuli.scenes import Area, Box
from gazelab.study import Study

ALL_VEHICLES = "all vehicles"
ELSEWHERE = "(elsewhere)"
Distance = Callable[[Floats, Floats], Floats]
"""From positions in a scene to an area, in the scene's pixels: 0 inside it."""
_FIGURES = ["dwell_s", "dwell_percent", "fixations", "first_fixation_s", "visits", "area_percent"]
_PROBES = 80  # Points along each side of a scene, for an area's share of it.


@dataclass(frozen=True)
class _Area:
    name: str
    kind: str
    """`vehicle`, `vehicles` for all of them together, or `drawn`."""
    distance: Distance
    rings: Sequence[Any] = ()
    """Its outlines, each a list of corners on the pixels' edges."""


def area_tables(
    study: Study,
    trials: pd.DataFrame,
    movements: pd.DataFrame,
    vehicles: Mapping[str, Sequence[Box] | None],
) -> dict[str, pd.DataFrame]:
    """A row for each included trial and area, and one for each transition that occurred."""
    margin_deg = study.protocol.analysis.areas.margin_deg
    counted = movements[movements["counted"]]
    x, y, onset_s, duration_s, used = (
        counted[name].to_numpy() for name in ("x_px", "y_px", "onset_s", "duration_s", "used")
    )
    ends = np.searchsorted(counted["trial_row"], range(len(trials) + 1))
    margins_px = margin_deg * trials["x_px_per_deg"].to_numpy()
    rows: list[tuple[Any, ...]] = []
    transitions: list[tuple[Any, ...]] = []
    for scene, shown in trials[trials["included"]].groupby("scene"):
        areas = _areas(study, str(scene), vehicles.get(str(scene)))
        if not areas:
            continue
        height, width = study.scenes[str(scene)].shape
        across, down = np.meshgrid(
            *((np.arange(_PROBES) + 0.5) * n / _PROBES - 0.5 for n in (width, height))
        )
        probes = np.sort([area.distance(across.ravel(), down.ravel()) for area in areas])
        for row in shown.index:
            own, margin_px = slice(*ends[row : row + 2]), margins_px[row]
            # A fixation off the image is in no area, and ends a visit like any other.
            distances = np.full((len(areas), len(x[own])), np.inf)
            distances[:, used[own]] = [
                a.distance(x[own][used[own]], y[own][used[own]]) for a in areas
            ]
            hits = distances <= margin_px
            shares = [100 * np.searchsorted(p, margin_px, "right") / len(p) for p in probes]
            figures = _figures(hits, onset_s[own], duration_s[own])
            rows += [
                (row, a.name, a.kind, *f, share)
                for a, f, share in zip(areas, figures, shares, strict=True)
            ]
            path = _path(areas, distances, hits, shares)
            steps = Counter(step for step in pairwise(path) if step[0] != step[1])
            transitions += [(row, *step, count) for step, count in steps.items()]
    return {
        "areas": _named(trials, rows, ["area", "kind", *_FIGURES]),
        "transitions": _named(trials, transitions, ["from_area", "to_area", "count"]),
    }


def outlines(study: Study, scene: str, vehicles: Sequence[Box] | None) -> list[dict[str, Any]]:
    """The `name` and the `rings` of each area that `area_tables` measures on its own."""
    return [{"name": a.name, "rings": a.rings} for a in _areas(study, scene, vehicles) if a.rings]


def _figures(hits: Mask, onset_s: Floats, duration_s: Floats) -> list[tuple[Any, ...]]:
    dwell_s = hits @ duration_s
    first_s = np.where(hits, onset_s, np.inf).min(1, initial=np.inf)
    visits = (np.diff(hits.astype(int), prepend=0) == 1).sum(1)
    percent = 100 * dwell_s / (duration_s.sum() or np.nan)
    columns = dwell_s, percent, hits.sum(1), np.where(hits.any(1), first_s, np.nan), visits
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _path(
    areas: Sequence[_Area], distances: Floats, hits: Mask, shares: Sequence[Any]
) -> list[str]:
    """One area for each fixation: the nearest, and the smallest of those that it lies inside."""
    single = [n for n in np.argsort(shares, kind="stable") if areas[n].kind != "vehicles"]
    if not single:
        return []
    nearest = distances[single].argmin(0)
    return [
        areas[single[n]].name if hit else ELSEWHERE
        for n, hit in zip(nearest, np.asarray(hits[single].any(0)), strict=True)
    ]


def _named(trials: pd.DataFrame, rows: list[tuple[Any, ...]], columns: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["row", *columns]).sort_values(
        "row", kind="stable", ignore_index=True
    )
    keys = trials[TRIAL_KEY].take(table.pop("row").to_numpy(int)).reset_index(drop=True)
    return keys.join(table)


def _areas(study: Study, scene: str, vehicles: Sequence[Box] | None) -> list[_Area]:
    areas = [
        _Area(f"{box.label} {number}", "vehicle", _to_boxes([box]), [_corners(box)])
        for number, box in enumerate(vehicles or (), 1)
    ]
    if vehicles:
        areas.append(_Area(ALL_VEHICLES, "vehicles", _to_boxes(vehicles)))
    for name, drawn in study.scenes[scene].areas.items():
        if name in (ELSEWHERE, *(area.name for area in areas)):
            raise GazelabError(
                f"stimuli/scenes.yaml, {scene}.areas.{name}: this name is taken by the scene's "
                "vehicles. Rename the area, or set analysis.areas.vehicles: false."
            )
        areas.append(_Area(name, "drawn", *_drawn(study, scene, drawn)))
    return areas


def _drawn(study: Study, scene: str, area: Area) -> tuple[Distance, list[Any]]:
    if area.rectangle:
        return _to_boxes([area.rectangle]), [_corners(area.rectangle)]
    if area.polygon_px:
        return partial(_to_polygon, np.array(area.polygon_px, np.float32)), [area.polygon_px]
    path, shape = inside(study.stimuli_folder, area.mask or ""), study.scenes[scene].shape
    grey = read_rgb(path).max(-1)
    if grey.shape != shape:
        raise GazelabError(
            f"{path} is {grey.shape[1]}x{grey.shape[0]} pixels, but scene {scene} is "
            f"{shape[1]}x{shape[0]}. Draw the mask at the scene's size."
        )
    # Transparent pixels are read as 128, and so lie outside. A mask of 0 and 1 is taken as well.
    outside = grey <= (128 if grey.max() > 1 else 0)
    if outside.all():
        raise GazelabError(f"{path} has no white pixel. Paint the area white, on black.")
    field: NDArray[Any] = cv2.distanceTransform(
        outside.view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
    )
    found, _ = cv2.findContours((~outside).view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_TC89_L1)
    rings = [(ring[:, 0] + 0.5).tolist() for ring in found]
    return lambda x, y: field.ravel()[flat_pixels(x, y, shape)], rings


def _to_polygon(outline: NDArray[np.float32], x: Floats, y: Floats) -> Floats:
    points = zip(x + 0.5, y + 0.5, strict=True)
    return np.array([max(-cv2.pointPolygonTest(outline, at, True), 0) for at in points])


def _corners(box: Box) -> list[tuple[float, float]]:
    left, top = box.left_px, box.top_px
    right, bottom = left + box.width_px, top + box.height_px
    return [(left, top), (right, top), (right, bottom), (left, bottom)]


def _to_boxes(boxes: Sequence[Box]) -> Distance:
    sizes = np.array([(box.width_px, box.height_px) for box in boxes])[:, :, None]
    # Boxes are given by their edges, and positions count from the first pixel's centre.
    centres = np.array([(box.left_px, box.top_px) for box in boxes])[:, :, None] + sizes / 2 - 0.5

    def distance(x: Floats, y: Floats) -> Floats:
        beyond = np.maximum(np.abs(np.array([x, y]) - centres) - sizes / 2, 0)
        return np.asarray(np.hypot(beyond[:, 0], beyond[:, 1]).min(0))

    return distance
