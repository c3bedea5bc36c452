"""Areas of interest: how long, how often and in what order they were looked at."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.dataset import Dataset
from gazelab.analysis.dataset.trials import TRIAL_KEY
from gazelab.analysis.maps.arrays import Mask
from gazelab.geometry import Floats
from gazelab.stimuli.areas.regions import ELSEWHERE, Region, scene_regions
from gazelab.stimuli.scenes import Scene

_FIGURES = [
    *("dwell_s", "dwell_percent", "area_fixations", "first_fixation_s", "started_inside", "visits"),
    "area_percent",
]
_PROBES = 80  # Points along each side of a scene, for an area's share of it.


def area_tables(dataset: Dataset, scenes: Mapping[str, Scene]) -> dict[str, pd.DataFrame]:
    """A row for each included trial and area, and one for each transition that occurred.

    Unlike the maps, areas count the fixation that is under way at the onset, from the onset on.
    """
    study, trials, fixations = dataset.study, dataset.trials, dataset.fixations
    margin_deg = study.protocol.analysis.areas.margin_deg
    x, y, onset_s, duration_s, on_image = (
        fixations[name].to_numpy() for name in ("x_px", "y_px", "onset_s", "duration_s", "on_image")
    )
    # Fixations that came without onsets have none under way, but the first begins with the image.
    opening = fixations["at_onset"].to_numpy() | (onset_s == 0)
    by_trial = dataset.rows_by_trial(fixations)
    margins_px = margin_deg * trials["x_px_per_deg"].to_numpy()
    rows: list[tuple[Any, ...]] = []
    transitions: list[tuple[Any, ...]] = []
    for scene, shown in trials[trials["included"]].groupby("scene"):
        areas = scene_regions(study.stimuli_folder, str(scene), scenes[str(scene)])
        if not areas:
            continue
        height, width = study.scenes[str(scene)].shape
        across, down = np.meshgrid(
            *((np.arange(_PROBES) + 0.5) * n / _PROBES - 0.5 for n in (width, height))
        )
        probes = np.sort([area.distance(across.ravel(), down.ravel()) for area in areas])
        for row in shown.index:
            own, margin_px = by_trial[row], margins_px[row]
            # A fixation off the image is in no area, and ends a visit like any other.
            distances = np.full((len(areas), len(x[own])), np.inf)
            seen = on_image[own]
            distances[:, seen] = [a.distance(x[own][seen], y[own][seen]) for a in areas]
            hits = distances <= margin_px
            shares = [100 * np.searchsorted(p, margin_px, "right") / len(p) for p in probes]
            figures = _figures(hits, onset_s[own], duration_s[own], opening[own])
            rows += [
                (row, a.name, ", ".join(a.tags), a.combined, *f, share)
                for a, f, share in zip(areas, figures, shares, strict=True)
            ]
            path = _path(areas, distances, hits, shares)
            steps = Counter(step for step in pairwise(path) if step[0] != step[1])
            transitions += [(row, *step, count) for step, count in steps.items()]
    return {
        "areas": _named(trials, rows, ["area", "tags", "combined", *_FIGURES]),
        "transitions": _named(trials, transitions, ["from_area", "to_area", "count"]),
    }


def _figures(
    hits: Mask, onset_s: Floats, duration_s: Floats, opening: Mask
) -> list[tuple[Any, ...]]:
    dwell_s = hits @ duration_s
    first_s = np.where(hits, onset_s, np.inf).min(1, initial=np.inf)
    visits = (np.diff(hits.astype(int), prepend=0) == 1).sum(1)
    percent = 100 * dwell_s / (duration_s.sum() or np.nan)
    first_s[~hits.any(1)] = np.nan
    columns = dwell_s, percent, hits.sum(1), first_s, (hits & opening).any(1), visits
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _path(
    areas: Sequence[Region], distances: Floats, hits: Mask, shares: Sequence[Any]
) -> list[str]:
    """One area for each fixation: the nearest, and the smallest of those that it lies inside."""
    single = [n for n in np.argsort(shares, kind="stable") if not areas[n].combined]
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
