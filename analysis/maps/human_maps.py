"""The gaze behind each human map: a still image's fixations, or a clip's trails."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gazelab.analysis.cache import digest
from gazelab.analysis.dataset import Dataset
from gazelab.analysis.maps.arrays import Map, moved
from gazelab.analysis.maps.grids import PX_PER_DEG, cells_of, scene_grids
from gazelab.analysis.maps.heatmaps import heatmap
from gazelab.analysis.maps.trails import clip_trails
from gazelab.analysis.maps.windows import Window, scene_windows
from gazelab.analysis.threads import cached_property
from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Indices, Mask
from gazelab.protocols.schema.analysis import AnalysisSettings
from gazelab.protocols.schema.conditions import Condition

_SMOOTH_SIGMA_PX = 0.7 * PX_PER_DEG  # Narrower peaks would be blunted between cells.
LEAST_SEEN_SHARE = 0.5
"""Of a clip's viewers. A window that fewer saw would speak for the slow responders alone."""


@dataclass(frozen=True, eq=False)
class HumanMap:
    """How one image was looked at in one condition. The arrays have a row for each fixation.

    On a clip, they have one for each piece of a fixation or a pursuit.
    """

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
    windows: "Mapping[Window, HumanMap] | None" = None
    """A clip's maps, for the windows that enough of its viewers saw. None for a still image."""
    too_few: tuple[Window, ...] = ()
    """The other windows that somebody saw."""
    is_shared = False
    """No other scene has this map."""

    @cached_property
    def key(self) -> str:
        arrays = self.viewer, self.x_px, self.y_px, self.weight, self.sigma_px
        return digest(self.scene_shape, self.grid, self.participants, *arrays, self.windows is None)

    def load(self) -> Map:
        """The heatmap in the scene's pixels."""
        return self.drawn(self.scene_shape)

    def on_grid(self, grid: tuple[int, int]) -> Map:
        """The heatmap in as few pixels as the grid needs."""
        return self.drawn(cells_of(grid) if self.sigma_px.min() >= _SMOOTH_SIGMA_PX else grid)

    def points_in(self, shape: tuple[int, int]) -> tuple[Floats, Floats]:
        """The fixations at the same shares of an image of (height, width)."""
        return moved(self.x_px, self.y_px, self.grid, shape)

    def drawn(self, shape: tuple[int, int]) -> Map:
        """The heatmap at any (height, width)."""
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
    dataset: Dataset, settings: AnalysisSettings, trails: pd.DataFrame | None = None
) -> HumanMaps:
    """Of each task in each modality and of each compared condition, wherever it has any gaze.

    `trails` spares making the `clip_trails` again.
    """
    points = _Points(dataset, settings, clip_trails(dataset) if trails is None else trails)
    found = {condition: points.maps(condition) for condition in _conditions(dataset)}
    return {condition: own for condition, own in found.items() if own}


def only_clips(humans: HumanMaps) -> bool:
    return all(each.windows is not None for own in humans.values() for each in own.values())


class _Points:
    """All that goes into a study's maps, in the scenes' pixels."""

    def __init__(self, dataset: Dataset, settings: AnalysisSettings, trails: pd.DataFrame) -> None:
        self._dataset, self._settings, trials = dataset, settings, dataset.trials
        used = dataset.fixations[dataset.fixations["used"]]
        used = used.assign(row=dataset.trial_index(used), look=np.arange(len(used)))
        still = used[~dataset.is_clip[used["row"]]].reindex(columns=trails.columns)
        self._of = {name: np.concatenate([still[name], trails[name]]) for name in trails.columns}
        self._grids = scene_grids(dataset.study.scenes, trials.iloc[np.unique(self._of["row"])])
        self._sigma_px = settings.sigma_deg * trials[["y_px_per_deg", "x_px_per_deg"]].to_numpy()
        self._person, self._people = pd.factorize(trials["participant"])

    def maps(self, condition: Condition) -> dict[str, HumanMap]:
        trial_row, found = self._of["row"], {}
        scene_code, scenes = pd.factorize(self._dataset.trials["scene"], sort=True)
        rows = np.flatnonzero(_selected(self._dataset, condition)[trial_row])
        for code, own in _grouped(rows, scene_code[trial_row[rows]]):
            make = self._of_clip if self._dataset.is_clip[trial_row[own[0]]] else self._map
            found[str(scenes[code])] = make(str(scenes[code]), own)
        return found

    def _of_clip(self, scene: str, rows: Indices) -> HumanMap:
        whole = self._map(scene, rows)
        windows = scene_windows(self._dataset.study.scenes[scene], self._settings.map_window_s)
        starts_s, middles_s = np.transpose([(each.start_s, each.middle_s) for each in windows])
        number = np.searchsorted(starts_s[1:], self._of["clip_s"][rows], "right")
        saw = self._of["until_s"][rows] >= middles_s[number]
        maps = {windows[n]: self._map(scene, own) for n, own in _grouped(rows[saw], number[saw])}
        fewest = LEAST_SEEN_SHARE * len(whole.participants)
        kept = {window: each for window, each in maps.items() if len(each.participants) >= fewest}
        return replace(whole, windows=kept, too_few=tuple(w for w in maps if w not in kept))

    def _map(self, scene: str, rows: Indices) -> HumanMap:
        trial_row, weight = self._of["row"][rows], self._of["duration_s"][rows]
        present, viewer = np.unique(self._person[trial_row], return_inverse=True)
        if self._settings.weight == "count":  # The pieces of one look share a count of one.
            looks = np.column_stack([trial_row, self._of["look"][rows]])
            look = np.unique(looks, axis=0, return_inverse=True)[1].ravel()
            weight = weight / np.bincount(look, weight)[look]
        if self._settings.equal_participants:
            weight = weight / np.bincount(viewer, weight)[viewer]
        shape, grid = self._dataset.study.scenes[scene].shape, self._grids[scene]
        x, y = moved(self._of["x_px"][rows], self._of["y_px"][rows], shape, grid)
        sigmas = self._sigma_px[trial_row] * grid / shape
        return HumanMap(shape, grid, tuple(self._people[present]), viewer, x, y, weight, sigmas)


def _grouped(rows: Indices, codes: Indices) -> Iterator[tuple[int, Indices]]:
    """Each code that occurs, rising, with its rows."""
    order = codes.argsort(kind="stable")
    distinct, firsts = np.unique(codes[order], return_index=True)
    return zip(distinct.tolist(), np.split(rows[order], firsts)[1:], strict=True)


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
