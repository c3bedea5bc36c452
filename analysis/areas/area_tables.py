"""The tables of areas and of transitions, from a dataset's fixations and pursuits."""

from collections.abc import Iterator, Mapping, Sequence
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
    px_per_deg, together = (
        trials["x_px_per_deg"].to_numpy(),
        trials["images_at_once"].to_numpy() > 1,
    )
    rows: list[tuple[Any, ...]] = []
    claimed: dict[int, Claims] = {}
    stills = shown.images[trials["included"] & ~dataset.in_motion]
    for same in stills.groupby(["scene", "name"]).groups.values():
        scene, name = shown.images.loc[same[0]]
        if not (regions := shown.regions(scene, name, False)):
            continue
        reach_px = shown.margins_px[same].max()
        probes = [ImageShare(region, reach_px) for region in regions]
        names = [(region.name, ", ".join(region.tags), region.combined) for region in regions]
        for row, distances_px in looks.distances_px(regions, same.to_numpy(), reach_px):
            hits = distances_px <= (margin_px := shown.margins_px[row])
            shares = [each.percent(margin_px, weights[row]).item() for each in probes]
            figures = zip(names, *looks.measures(row, hits), shares, strict=True)
            rows += [(row, *named, *numbers) for named, *numbers in figures]
            distances_deg = np.where(hits, distances_px / px_per_deg[row], np.inf)
            claimed[row] = claims(
                regions, distances_deg, shares, f"{name}: " if together[row] else ""
            )
    areas = _by_row(rows, _COLUMNS).astype({"first_saccade_to_area": "boolean"})
    if dataset.in_motion.any():
        areas = _with_clips(areas, shown, weights, claimed)
    transitions = [
        (display[0], *step, count)
        for display in trials.loc[sorted(claimed)].groupby(_DISPLAY).groups.values()
        for step, count in count_transitions([claimed[row] for row in display]).items()
    ]
    return {
        "areas": with_trial_keys(trials, areas),
        "transitions": with_trial_keys(
            trials, _by_row(transitions, ["from_area", "to_area", "count"])
        ),
    }


def _with_clips(
    stills: pd.DataFrame, shown: ShownAreas, weights: Floats, claimed: dict[int, Claims]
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
        claimed |= own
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

    def distances_px(
        self, regions: Sequence[Region], rows: Indices, reach_px: float
    ) -> Iterator[tuple[int, Floats]]:
        """For each of these presentations, from each region to each fixation."""
        at = np.concatenate([self._rows[row] for row in rows])
        found = np.array([each.distance(self._x[at], self._y[at], reach_px) for each in regions])
        ends = np.cumsum([len(self._rows[row]) for row in rows])
        return zip(rows, np.split(found, ends[:-1], axis=1), strict=True)

    def measures(self, row: int, hits: Any) -> list[list[Any]]:
        """The `MEASURES`, each with a value for each region."""
        own, (across, down) = self._rows[row], self._px_per_deg[row]
        times_s = self._onset_s[own], self._duration_s[own]
        saccades_s = self._saccades_s[self._saccade_rows[row]] if self._sampled[row] else None
        found = [each.tolist() for each in dwell_measures(hits, *times_s, self._opening[own])]
        moves_deg = np.hypot(np.diff(self._x[own] / across), np.diff(self._y[own] / down))
        if first := first_saccade(*times_s, moves_deg, saccades_s):
            return [*found, [first[0]] * len(hits), hits[:, first[1]].tolist()]
        return [*found, [np.nan] * len(hits), [None] * len(hits)]


def _shares_of_display(trials: pd.DataFrame, scenes: Mapping[str, Scene]) -> Floats:
    """Each image's size on the screen, as a share of all that were shown with it."""
    pixels = trials["scene"].map({name: prod(scene.shape) for name, scene in scenes.items()})
    sized = trials[_DISPLAY].assign(size=pixels / trials["x_px_per_deg"] / trials["y_px_per_deg"])
    return (sized["size"] / sized.groupby(_DISPLAY)["size"].transform("sum")).to_numpy()


def _by_row(rows: list[tuple[Any, ...]], columns: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["row", *columns]).set_index("row")
    return table.sort_index(kind="stable")
