"""What an analysis gives: tables, and the folder that holds them as files."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar, cast

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.analysis.dataset import Dataset
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.maps.windows import Window
from gazelab.analysis.models import ModelMap
from gazelab.analysis.results.drawn_map import DrawnMap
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
    """What each map is drawn from."""
    grids: Mapping[str, tuple[int, int]]
    """The (height, width) on which each scene's maps were scored."""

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
            stem = MapId(scene, side_of(side)).stem
        except ValueError:  # What is no side has no map.
            stem = ""
        which = self.map_ids.get(stem)
        if which is None:
            raise GazelabError(
                f"There is no map of {', '.join(filter(None, (scene, *side.values())))}. Give a "
                "task or a model from the table `maps` of a full analysis."
            )
        drawn = self.drawn_map(which, time_s)
        return drawn.binary() if binary else np.asarray(drawn.values / (drawn.values.max() or 1))

    @cached_property
    def map_ids(self) -> Mapping[str, MapId]:
        """By their `file` in the table `maps`."""
        return {which.stem: which for which in self.map_sources}

    def drawn_map(self, which: MapId, time_s: float | None = None) -> DrawnMap:
        """No map is stored, since one takes milliseconds to make again."""
        source = self.map_sources[which] if time_s is None else self._window_map(which, time_s)
        shape, rule = self.study.scenes[which.scene].shape, self.study.protocol.analysis.binarise
        return DrawnMap(source, shape, self.grids[which.scene], rule)

    def window_maps(self, scene: str, side: Side) -> Mapping[Window, HumanMap | ModelMap]:
        """Those of a clip, each of which can be `drawn` at any size. A still image has none."""
        source = self.map_sources.get(MapId(scene, side))
        return (source and source.windows) or {}

    def _window_map(self, which: MapId, time_s: float) -> HumanMap | ModelMap:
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
        return source


def write_tables(results: Results) -> None:
    for name in Results.__annotations__:
        table = getattr(results, name)
        if name == "pursuits" and not results.dataset.in_motion.any():
            continue  # None was looked for, which an empty table would not say.
        if isinstance(table, pd.DataFrame) and len(table.columns):
            write_csv(results.folder / f"{name}.csv", table)
    text = json.dumps(results.provenance, indent=2, ensure_ascii=False)
    (results.folder / "provenance.json").write_text(text + "\n", encoding="utf-8")
