"""The protocol's comparisons, resolved into two maps for each scene."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.models import ModelMap, ModelRun, run_model
from gazelab.errors import GazelabError
from gazelab.files import fold, to_id
from gazelab.progress import Progress
from gazelab.protocols.schema.comparisons import Side
from gazelab.protocols.schema.protocol import Cell
from gazelab.study import Study

MapSource = HumanMap | ModelMap
ModelRuns = Mapping[tuple[str, str], ModelRun]
"""By model and modality."""


class MapId(NamedTuple):
    """One map of a scene: that of a task's viewers, or that of a model."""

    scene: str
    modality: str
    task: str | None
    model: str | None

    @classmethod
    def of(cls, scene: str, side: Side) -> "MapId":
        return cls(scene, side.modality, side.task, side.model)

    @property
    def stem(self) -> str:
        """Its file name. No id holds a '+', so no two maps share one."""
        who = ("model", self.model) if self.model else (self.task or "",)
        return "+".join(map(to_id, (self.scene, self.modality, *who)))


@dataclass(frozen=True, eq=False)
class MapPair:
    """One scene of a comparison. Where one side is a model, it is the second."""

    comparison: str
    scene: str
    first_id: MapId
    second_id: MapId
    first: HumanMap
    second: MapSource

    @property
    def keys(self) -> tuple[str, str]:
        return self.first.key, self.second.key


@dataclass(frozen=True)
class Pairing:
    """Every map and pair, and why the other pairs are missing."""

    maps: Mapping[MapId, MapSource]
    scenes: Mapping[str, list[str]]
    """What each comparison should cover."""
    pairs: list[MapPair]
    missing: Mapping[tuple[str, str], str]
    """Reasons by comparison and scene."""
    runs: ModelRuns
    grids: Mapping[str, tuple[int, int]]


def pair_up(
    study: Study,
    human_maps: Mapping[Cell, HumanMap],
    grids: Mapping[str, tuple[int, int]],
    callables: Mapping[str, Callable[..., Any]],
    progress: Progress,
) -> Pairing:
    """Run the models that the comparisons name, on the scenes that somebody has seen."""
    protocol = study.protocol
    maps: dict[MapId, MapSource] = {MapId(*cell, None): seen for cell, seen in human_maps.items()}
    planned = {cell for group in protocol.groups for cell in protocol.cells(group)} | set(
        human_maps
    )

    def shown(scene: str, side: Side) -> bool:
        return side.task is None or Cell(scene, side.modality, side.task) in planned

    sides = {
        name: sorted((row.a, row.b), key=lambda side: side.task is None)
        for name, row in protocol.comparisons.items()
    }
    scenes = {
        name: [scene for scene in study.scenes if all(shown(scene, side) for side in both)]
        for name, both in sides.items()
    }
    wanted: dict[tuple[str, str], dict[str, None]] = {}
    for name, (first, second) in sides.items():
        if second.model:
            seen = (scene for scene in scenes[name] if MapId.of(scene, first) in maps)
            wanted.setdefault((second.model, second.modality), {}).update(
                (scene, None) for scene in seen if second.modality in study.scenes[scene].images
            )
    runs = {
        key: run_model(
            study, *key, list(needed), grids=grids, callables=callables, progress=progress
        )
        for key, needed in wanted.items()
    }
    for (model, modality), run in runs.items():
        maps |= {MapId(scene, modality, None, model): made for scene, made in run.maps.items()}

    _check_file_names(study, maps)

    pairs, missing = [], {}
    for name, both in sides.items():
        for scene in scenes[name]:
            one, other = (MapId.of(scene, side) for side in both)
            human = maps.get(one)
            if reason := _why_missing(one, other, maps, runs):
                missing[name, scene] = reason
            elif isinstance(human, HumanMap):
                pairs.append(MapPair(name, scene, one, other, human, maps[other]))
    return Pairing(maps, scenes, pairs, missing, runs, grids)


def _check_file_names(study: Study, maps: Iterable[MapId]) -> None:
    """On Windows and macOS, one of two such maps would overwrite the other."""
    stems: dict[str, str] = {}
    for which in maps:
        if (other := stems.setdefault(fold(which.stem), which.stem)) != which.stem:
            raise GazelabError(
                f"{study.protocol_file}: the maps {other} and {which.stem} differ only in letter "
                "case. Rename one of these tasks, modalities or models."
            )


def _why_missing(
    one: MapId, other: MapId, maps: Mapping[MapId, MapSource], runs: ModelRuns
) -> str | None:
    if other.model and (remedy := runs[other.model, other.modality].unavailable):
        return remedy
    for which in (one, other):
        if which not in maps and which.task:
            return f"no viewer of {which.modality} in {which.task}"
    if other not in maps:
        return f"the scene has no {other.modality} image"
    second = maps[other]
    return second.reason if isinstance(second, ModelMap) else None
