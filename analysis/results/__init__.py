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
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.results.spreadsheets import write_csv
from gazelab.errors import GazelabError
from gazelab.protocols.schema.comparisons import side_of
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

    summary: pd.DataFrame = field(default_factory=pd.DataFrame)
    comparisons: pd.DataFrame = field(default_factory=pd.DataFrame)
    statistics: pd.DataFrame = field(default_factory=pd.DataFrame)
    contrasts: pd.DataFrame = field(default_factory=pd.DataFrame)
    predictions: pd.DataFrame = field(default_factory=pd.DataFrame)
    rank_agreement: pd.DataFrame = field(default_factory=pd.DataFrame)
    convergence: pd.DataFrame = field(default_factory=pd.DataFrame)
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
    saccades: ClassVar[_Shared[pd.DataFrame]] = _Shared()
    blinks: ClassVar[_Shared[pd.DataFrame]] = _Shared()

    def map(
        self,
        scene: str,
        modality: str,
        *,
        task: str | None = None,
        model: str | None = None,
        binary: bool = False,
        **variables: str,
    ) -> NDArray[Any]:
        """The map of a condition's viewers or of a model, in the scene's pixels with a peak of 1.

        `variables` are the others that a side of a comparison selects by, such as `group`.
        """
        side = {"modality": modality, "task": task, "model": model, **variables}
        try:
            file = MapId(scene, side_of(side)).stem
        except ValueError:  # What is no side has no map.
            file = None
        if file not in list(self.maps.get("file", ())):
            raise GazelabError(
                f"There is no map of {', '.join(filter(None, (scene, *side.values())))}. Give a "
                "task or a model from the table `maps`; a quick analysis makes none."
            )
        with np.load(self.folder / "maps" / f"{file}.npz") as arrays:
            return np.asarray(arrays["binary"] if binary else arrays["heatmap"] / np.float32(PEAK))


def write_tables(results: Results) -> None:
    for name in Results.__annotations__:
        table = getattr(results, name)
        if isinstance(table, pd.DataFrame) and len(table.columns):
            write_csv(results.folder / f"{name}.csv", table)
    text = json.dumps(results.provenance, indent=2, ensure_ascii=False)
    (results.folder / "provenance.json").write_text(text + "\n", encoding="utf-8")
