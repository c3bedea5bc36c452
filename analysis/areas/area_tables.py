"""The tables of areas and of transitions, from a dataset's fixations."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.areas.dwell_time import MEASURES, dwell_measures
from gazelab.analysis.areas.transitions import count_transitions
from gazelab.analysis.dataset import Dataset
from gazelab.analysis.dataset.trial_tables import with_trial_keys
from gazelab.geometry import Floats
from gazelab.stimuli.areas.regions import Region, scene_regions
from gazelab.stimuli.scenes import Scene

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
    for name, shown in trials[trials["included"]].groupby("scene"):
        scene = scenes[str(name)]
        if not (regions := scene_regions(study.stimuli_folder, str(name), scene)):
            continue
        probes = _probe_distances(regions, scene)
        names = [(region.name, ", ".join(region.tags), region.combined) for region in regions]
        for row in shown.index:
            own, margin_px = by_trial[row], margins_px[row]
            # A fixation off the image is in no area, and ends a visit like any other.
            distances, seen = np.full((len(regions), len(own)), np.inf), own[on_image[own]]
            distances[:, on_image[own]] = [region.distance(x[seen], y[seen]) for region in regions]
            hits = distances <= margin_px
            shares = [100 * np.searchsorted(p, margin_px, "right") / len(p) for p in probes]
            measures = dwell_measures(hits, onset_s[own], duration_s[own], opening[own])
            figures = zip(names, *(each.tolist() for each in measures), shares, strict=True)
            rows += [(row, *named, *numbers) for named, *numbers in figures]
            steps = count_transitions(regions, distances, hits, shares)
            transitions += [(row, *step, count) for step, count in steps.items()]
    return {
        "areas": _named(trials, rows, ["area", "tags", "combined", *MEASURES, "area_percent"]),
        "transitions": _named(trials, transitions, ["from_area", "to_area", "count"]),
    }


def _probe_distances(regions: Sequence[Region], scene: Scene) -> Floats:
    """For each region, how far an even grid of the scene's points lies from it, nearest first."""
    sides = ((np.arange(_PROBES) + 0.5) * n / _PROBES - 0.5 for n in scene.shape[::-1])
    across, down = np.meshgrid(*sides)
    return np.sort([region.distance(across.ravel(), down.ravel()) for region in regions])


def _named(trials: pd.DataFrame, rows: list[tuple[Any, ...]], columns: list[str]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["row", *columns]).set_index("row")
    return with_trial_keys(trials, table.sort_index(kind="stable"))
