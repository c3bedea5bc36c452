"""The tables of areas and of transitions, from a dataset's fixations and pursuits."""

from collections.abc import Mapping, Sequence
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.areas.clip_areas import ClipAreas
from gazelab.analysis.areas.dwell_time import CLIP_MEASURES, MEASURES, dwell_measures
from gazelab.analysis.areas.first_saccade import first_saccade
from gazelab.analysis.areas.image_shares import ImageShare
from gazelab.analysis.areas.shown_areas import ShownAreas
from gazelab.analysis.areas.transitions import Claims, claims, count_transitions
from gazelab.analysis.dataset import Dataset
from gazelab.analysis.dataset.displays import display_index
from gazelab.analysis.dataset.trial_tables import with_trial_keys
from gazelab.geometry import Floats, Indices
from gazelab.stimuli.areas.regions import Region
from gazelab.stimuli.scenes import Scene

_DISPLAY = ["participant", "trial", "display"]
_COLUMNS = ["area", "tags", "combined", *MEASURES, "area_percent"]
_MAY_BE_MISSING = {
    **dict.fromkeys(("looked", "started_inside", "appeared_inside"), "boolean"),
    "first_saccade_to_area": "boolean",
    **dict.fromkeys(("area_fixations", "visits", "revisits"), "Int64"),
}


def area_tables(dataset: Dataset, scenes: Mapping[str, Scene]) -> dict[str, pd.DataFrame]:
    """A row for each included presentation and area, and one for each transition that occurred.

    Unlike the maps, areas count the fixation that is under way at the onset, from the onset on.
    Shares and transitions are of the whole display, which may hold several presentations.
    """
    trials, shown = dataset.trials, ShownAreas(dataset, scenes)
    looks, weights = _Looks(dataset), _shares_of_display(trials, scenes)
    parts: list[Sequence[Any]] = []
    claimed: list[Claims] = []
    stills = shown.images.assign(together=trials["images_at_once"] > 1)
    wanted = np.flatnonzero(trials["included"] & ~dataset.in_motion)
    groups: Any = stills.iloc[wanted].groupby(list(stills)).indices
    for (scene, name, together), at in groups.items():
        if regions := shown.regions(scene, name, False):
            rows, prefix = wanted[at], f"{name}: " if together else ""
            part, own = looks.measure(regions, rows, shown.margins_px[rows], weights[rows], prefix)
            parts.append(part)
            claimed.append(own)
    columns = map(np.concatenate, zip(*parts, strict=True))
    areas = _by_row(dict(zip(["row", *_COLUMNS], columns, strict=False)), _COLUMNS)
    areas = areas.astype({"first_saccade_to_area": "boolean"})
    if dataset.in_motion.any():
        areas = _with_clips(areas, shown, weights, claimed)
    transitions = count_transitions(claimed, display_index(trials))
    return {
        "areas": with_trial_keys(trials, areas),
        "transitions": with_trial_keys(trials, transitions),
    }


def _with_clips(
    stills: pd.DataFrame, shown: ShownAreas, weights: Floats, claimed: list[Claims]
) -> pd.DataFrame:
    """The rows of all presentations. Those in motion add their claims to `claimed`."""
    trials, clips = shown.dataset.trials, ClipAreas(shown, weights)
    stills = stills.assign(
        visible_s=trials["trial_duration_s"].to_numpy()[stills.index.to_numpy(np.intp)],
        appeared_s=0.0,
        visible_dwell_percent=stills["dwell_percent"],
        appearance_to_look_s=stills["first_fixation_s"],
        appeared_inside=stills["started_inside"],
    )
    rows = list(stills.itertuples(name=None))
    in_motion = trials[trials["included"] & shown.dataset.in_motion]
    for _, display in in_motion.groupby(_DISPLAY, sort=False):
        measured, own = clips.of_display(display.index.tolist())
        rows += measured
        claimed += own
    numbers = dict.fromkeys([*MEASURES, "area_percent", *CLIP_MEASURES], "float64")
    return _by_row(rows, [*_COLUMNS, *CLIP_MEASURES]).astype(numbers | _MAY_BE_MISSING)


class _Looks:
    """All the fixations that were made during each presentation, on its image or off it."""

    def __init__(self, dataset: Dataset) -> None:
        fixations, saccades = dataset.during["fixations"], dataset.during["saccades"]
        self._x, self._y, self._onset_s, self._duration_s = (
            fixations[name].to_numpy() for name in ("x_px", "y_px", "onset_s", "duration_s")
        )
        # Without onsets no fixation is under way, but the first begins with the image.
        self._opening = fixations["at_onset"].to_numpy() | (self._onset_s == 0)
        self._rows, self._saccade_rows = map(dataset.rows_by_trial, (fixations, saccades))
        self._saccades_s = saccades["onset_s"].to_numpy()
        self._sampled = dataset.trials["samples"].notna().to_numpy()
        self._px_per_deg = dataset.trials[["x_px_per_deg", "y_px_per_deg"]].to_numpy()

    def measure(
        self,
        regions: Sequence[Region],
        rows: Indices,
        margins_px: Floats,
        weights: Floats,
        prefix: str,
    ) -> tuple[list[Any], Claims]:
        """Of presentations that have these regions: the table's columns, and their claims."""
        counts = np.array([len(self._rows[row]) for row in rows])
        at, reach_px = np.concatenate([self._rows[row] for row in rows]), margins_px.max()
        whose, place = (real := np.arange(counts.max() + 1) < counts[:, None]).nonzero()

        def in_rows(values: Any) -> Any:
            """With a row for each presentation in place of the last axis, filled up with zeros."""
            filled = np.zeros((*values.shape[:-1], *real.shape), values.dtype)
            filled[..., whose, place] = values
            return filled

        x, y, px_per_deg = self._x[at], self._y[at], self._px_per_deg[rows][whose].T
        distances_px = np.array([each.distance(x, y, reach_px) for each in regions])
        near = distances_px <= margins_px[whose]
        hits, onset_s, duration_s, opening = map(
            in_rows, (near, self._onset_s[at], self._duration_s[at], self._opening[at])
        )
        moves_deg = np.hypot(*np.diff(in_rows(np.array([x, y]) / px_per_deg))) * real[:, 1:]
        first_s, landing = self._first_saccades(rows, onset_s, duration_s, moves_deg)
        landed = hits[:, np.arange(len(rows)), landing]
        shares = np.array(
            [ImageShare(each, reach_px).still_percent(margins_px, weights) for each in regions]
        )
        columns = (
            rows,
            np.array([[each.name] for each in regions], object),
            np.array([[", ".join(each.tags)] for each in regions], object),
            np.array([[each.combined] for each in regions]),
            *dwell_measures(hits, onset_s, duration_s, opening),
            first_s,
            np.where(np.isnan(first_s), np.nan, landed),
            shares,
        )
        distances_deg = np.where(near, distances_px / px_per_deg[0], np.inf)
        nearest = claims(regions, distances_deg, shares[:, whose], prefix)
        flat = [each.ravel() for each in np.broadcast_arrays(*columns)]
        return flat, Claims(rows[whose], place, *nearest)

    def _first_saccades(
        self, rows: Indices, onset_s: Floats, duration_s: Floats, moves_deg: Floats
    ) -> tuple[Floats, Indices]:
        """Each one's latency, or NaN, and the fixation that it led to."""
        first_s, landing = np.full(len(rows), np.nan), np.zeros(len(rows), np.intp)
        for n, row in enumerate(rows):
            saccades_s = self._saccades_s[self._saccade_rows[row]] if self._sampled[row] else None
            if first := first_saccade(onset_s[n], duration_s[n], moves_deg[n], saccades_s):
                first_s[n], landing[n] = first
        return first_s, landing


def _shares_of_display(trials: pd.DataFrame, scenes: Mapping[str, Scene]) -> Floats:
    """Each image's size on the screen, as a share of all that were shown with it."""
    pixels = trials["scene"].map({name: prod(scene.shape) for name, scene in scenes.items()})
    sized = trials[_DISPLAY].assign(size=pixels / trials["x_px_per_deg"] / trials["y_px_per_deg"])
    return (sized["size"] / sized.groupby(_DISPLAY)["size"].transform("sum")).to_numpy()


def _by_row(rows: "list[tuple[Any, ...]] | dict[str, Any]", columns: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["row", *columns]).set_index("row")
    return table.sort_index(kind="stable")
