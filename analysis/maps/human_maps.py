"""The fixations behind each human map."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gazelab.analysis.cache import digest
from gazelab.analysis.dataset import Dataset
from gazelab.analysis.maps.arrays import Map, moved
from gazelab.analysis.maps.grids import PX_PER_DEG, cells_of
from gazelab.analysis.maps.heatmaps import heatmap
from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Indices, Mask
from gazelab.protocols.schema.analysis import AnalysisSettings
from gazelab.protocols.schema.conditions import Condition

_SMOOTH_SIGMA_PX = 0.7 * PX_PER_DEG  # Narrower peaks would be blunted between cells.


@dataclass(frozen=True, eq=False)
class HumanMap:
    """How one image was looked at in one condition. The arrays have a row for each fixation."""

    scene_shape: tuple[int, int]
    grid: tuple[int, int]
    """Positions and sigmas are in its pixels."""
    participants: tuple[str, ...]
    viewer: Indices
    """Into `participants`."""
    x_px: Floats
    y_px: Floats
    weight: Floats
    sigma_px: Floats
    """(vertical, horizontal): sessions on different screens see one degree differently."""

    @cached_property
    def key(self) -> str:
        arrays = self.viewer, self.x_px, self.y_px, self.weight, self.sigma_px
        return digest(self.scene_shape, self.grid, self.participants, *arrays)

    def load(self) -> Map:
        """The heatmap in the scene's pixels."""
        return self._drawn(self.scene_shape)

    def on_grid(self, grid: tuple[int, int]) -> Map:
        """The heatmap in as few pixels as the grid needs."""
        return self._drawn(cells_of(grid) if self.sigma_px.min() >= _SMOOTH_SIGMA_PX else grid)

    def points_in(self, shape: tuple[int, int]) -> tuple[Floats, Floats]:
        """The fixations at the same shares of an image of (height, width)."""
        return moved(self.x_px, self.y_px, self.grid, shape)

    def _drawn(self, shape: tuple[int, int]) -> Map:
        x, y = self.points_in(shape)
        sigmas, which = np.unique(self.sigma_px, axis=0, return_inverse=True)
        maps = (
            heatmap(
                x[own],
                y[own],
                shape=shape,
                sigma_px=sigma * shape / self.grid,
                weights=self.weight[own],
            )
            for sigma, own in ((s, which.ravel() == n) for n, s in enumerate(sigmas))
        )
        total = next(maps)
        for values in maps:
            total += values
        return total


HumanMaps = Mapping[Condition, Mapping[str, HumanMap]]
"""By condition and scene."""


def human_maps(
    dataset: Dataset, grids: Mapping[str, tuple[int, int]], settings: AnalysisSettings
) -> HumanMaps:
    """Of each task in each modality and of each compared condition, wherever it has a fixation."""
    study, trials = dataset.study, dataset.trials
    used = dataset.fixations[dataset.fixations["used"]]
    trial_row = dataset.trial_index(used)
    x_px, y_px, duration_s = (used[name].to_numpy() for name in ("x_px", "y_px", "duration_s"))
    sigma_px = settings.sigma_deg * trials[["y_px_per_deg", "x_px_per_deg"]].to_numpy()[trial_row]
    person, people = pd.factorize(trials["participant"])
    scene_code, scenes = pd.factorize(trials["scene"], sort=True)

    def human_map(scene: str, rows: Indices) -> HumanMap:
        present, viewer = np.unique(person[trial_row[rows]], return_inverse=True)
        weight = duration_s[rows] if settings.weight == "duration" else np.ones(len(rows))
        if settings.equal_participants:
            weight = weight / np.bincount(viewer, weight)[viewer]
        shape, grid = study.scenes[scene].shape, grids[scene]
        x, y = moved(x_px[rows], y_px[rows], shape, grid)
        sigmas = sigma_px[rows] * grid / shape
        return HumanMap(shape, grid, tuple(people[present]), viewer, x, y, weight, sigmas)

    found: dict[Condition, dict[str, HumanMap]] = {}
    for condition in _conditions(dataset):
        rows = np.flatnonzero(_selected(dataset, condition)[trial_row])
        codes = scene_code[trial_row[rows]]
        for code in np.unique(codes):
            scene = str(scenes[code])
            found.setdefault(condition, {})[scene] = human_map(scene, rows[codes == code])
    return found


def _conditions(dataset: Dataset) -> list[Condition]:
    shown = dataset.trials[["modality", "task"]].drop_duplicates().itertuples(index=False)
    conditions = {Condition(modality=modality, task=task) for modality, task in shown}
    for row in dataset.study.protocol.comparisons.values():
        conditions.update(side for side in (row.a, row.b) if isinstance(side, Condition))
    return sorted(conditions, key=lambda each: (each.modality, each.task or "", each.narrowing))


def _selected(dataset: Dataset, condition: Condition) -> Mask:
    """The condition's trials. Imported ones need not keep to the design that was checked."""
    selected = condition.selects(dataset.variables)
    if condition.task is None:
        tasks = dataset.trials[selected].query("included").groupby("scene")["task"].nunique()
        if (tasks > 1).any():
            raise GazelabError(
                f"{dataset.study.protocol_file}, comparisons: {condition.label} saw scene "
                f"{tasks.idxmax()} in several tasks, and a heatmap is of one. Name the task."
            )
    return selected
