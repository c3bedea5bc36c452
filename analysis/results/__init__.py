"""What an analysis gives: tables, and the folder that holds them as files."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.analysis.comparisons.saved_maps import PEAK
from gazelab.analysis.dataset import Dataset
from gazelab.analysis.maps.grids import fitted
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.maps.windows import Window
from gazelab.analysis.metrics.grid_metrics import GridMap
from gazelab.analysis.models import ModelMap
from gazelab.analysis.results.spreadsheets import write_csv
from gazelab.errors import GazelabError
from gazelab.protocols.schema.comparisons import Side, side_of
from gazelab.session.info import Source
from gazelab.stimuli.scenes import Scene
from gazelab.study import Study

T = TypeVar("T")


class _Shared(Generic[T]):
    """The dataset's attribute of the same name."""

    def __set_name__(self, owner: type, name: str) -> None:
        self._name = name

    def __get__(self, results: "Results | None", owner: type) -> T:
        return cast(T, self if results is None else getattr(results.dataset, self._name))


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Each table is also the CSV file of its name. One that was not asked for has no columns."""

    dataset: Dataset
    folder: Path
    notes: tuple[str, ...]
    """What a reader must know about which sessions went in."""
    provenance: Mapping[str, Any]
    """The settings, versions and input hashes."""
    measured_scenes: Mapping[str, Scene]
    """The scenes, with the areas of interest that were measured: their own, or a model's."""
    map_sources: Mapping[MapId, HumanMap | ModelMap]
    """What each map is drawn from. The windows of clips are in no file."""

    summary: pd.DataFrame = field(default_factory=pd.DataFrame)
    comparisons: pd.DataFrame = field(default_factory=pd.DataFrame)
    statistics: pd.DataFrame = field(default_factory=pd.DataFrame)
    contrasts: pd.DataFrame = field(default_factory=pd.DataFrame)
    predictions: pd.DataFrame = field(default_factory=pd.DataFrame)
    rank_agreement: pd.DataFrame = field(default_factory=pd.DataFrame)
    convergence: pd.DataFrame = field(default_factory=pd.DataFrame)
    windows: pd.DataFrame = field(default_factory=pd.DataFrame)
    comparisons_over_time: pd.DataFrame = field(default_factory=pd.DataFrame)
    synchrony: pd.DataFrame = field(default_factory=pd.DataFrame)
    synchrony_over_time: pd.DataFrame = field(default_factory=pd.DataFrame)
    synchrony_windows: pd.DataFrame = field(default_factory=pd.DataFrame)
    sensitivity: pd.DataFrame = field(default_factory=pd.DataFrame)
    maps: pd.DataFrame = field(default_factory=pd.DataFrame)
    areas: pd.DataFrame = field(default_factory=pd.DataFrame)
    transitions: pd.DataFrame = field(default_factory=pd.DataFrame)
    effects: pd.DataFrame = field(default_factory=pd.DataFrame)
    effect_levels: pd.DataFrame = field(default_factory=pd.DataFrame)
    time_course: pd.DataFrame = field(default_factory=pd.DataFrame)
    clusters: pd.DataFrame = field(default_factory=pd.DataFrame)
    observations: pd.DataFrame = field(default_factory=pd.DataFrame)

    study: ClassVar[_Shared[Study]] = _Shared()
    gaze: ClassVar[_Shared[Source]] = _Shared()
    participants: ClassVar[_Shared[pd.DataFrame]] = _Shared()
    exclusions: ClassVar[_Shared[pd.DataFrame]] = _Shared()
    trials: ClassVar[_Shared[pd.DataFrame]] = _Shared()
    responses: ClassVar[_Shared[pd.DataFrame]] = _Shared()
    fixations: ClassVar[_Shared[pd.DataFrame]] = _Shared()
    pursuits: ClassVar[_Shared[pd.DataFrame]] = _Shared()
    saccades: ClassVar[_Shared[pd.DataFrame]] = _Shared()
    blinks: ClassVar[_Shared[pd.DataFrame]] = _Shared()

    def map(
        self,
        scene: str,
        modality: str,
        *,
        task: str | None = None,
        model: str | None = None,
        time_s: float | None = None,
        binary: bool = False,
        **variables: str,
    ) -> NDArray[Any]:
        """The map of a condition's viewers or of a model, in the scene's pixels with a peak of 1.

        `variables` are the others that a side of a comparison selects by, such as `group`.
        For a clip it is the map of the window that holds `time_s`, or else that of the whole clip.
        """
        side = {"modality": modality, "task": task, "model": model, **variables}
        try:
            which = MapId(scene, side_of(side))
        except ValueError:  # What is no side has no map.
            which = None
        if which is None or which.stem not in list(self.maps.get("file", ())):
            raise GazelabError(
                f"There is no map of {', '.join(filter(None, (scene, *side.values())))}. Give a "
                "task or a model from the table `maps`; a quick analysis makes none."
            )
        if time_s is not None:
            return self._window_map(which, time_s, binary)
        with np.load(self.folder / "maps" / f"{which.stem}.npz") as arrays:
            return np.asarray(arrays["binary"] if binary else arrays["heatmap"] / np.float32(PEAK))

    def window_maps(self, scene: str, side: Side) -> Mapping[Window, HumanMap | ModelMap]:
        """Those of a clip, each of which can be `drawn` at any size. A still image has none."""
        source = self.map_sources.get(MapId(scene, side))
        return (source and source.windows) or {}

    def _window_map(self, which: MapId, time_s: float, binary: bool) -> NDArray[Any]:
        where = f"{which.scene}, {which.side.modality}"
        if not self.study.scenes[which.scene].images[which.side.modality].clip:
            raise GazelabError(f"{where} is a still image, which has one map. Leave out time_s.")
        maps = self.window_maps(*which)
        source = next((maps[w] for w in maps if w.start_s <= time_s < w.end_s), None)
        if source is None:
            span = f" Its maps run from {min(maps)[0]:g} to {max(maps)[1]:g} s." if maps else ""
            raise GazelabError(
                f"{where} has no map at {time_s:g} s: that is outside the clip, or under half of "
                f"these viewers saw it.{span}"
            )
        values = source.load()
        if not binary:
            return np.asarray(values / (values.max() or 1))
        humans = (m for key, m in self.map_sources.items() if key.scene == which.scene)
        grid = next(each.grid for each in humans if isinstance(each, HumanMap))
        scored = GridMap(source.on_grid(grid), grid, self.study.protocol.analysis.binarise)
        return fitted(scored.mask, values.shape)


def write_tables(results: Results) -> None:
    for name in Results.__annotations__:
        table = getattr(results, name)
        if name == "pursuits" and not results.dataset.in_motion.any():
            continue  # None was looked for, which an empty table would not say.
        if isinstance(table, pd.DataFrame) and len(table.columns):
            write_csv(results.folder / f"{name}.csv", table)
    text = json.dumps(results.provenance, indent=2, ensure_ascii=False)
    (results.folder / "provenance.json").write_text(text + "\n", encoding="utf-8")
