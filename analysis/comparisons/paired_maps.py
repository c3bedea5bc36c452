"""The two sides of each comparison, resolved into two maps of each scene."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from gazelab.analysis.maps.human_maps import HumanMap, HumanMaps
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.models import ModelMap, ModelRun, run_model
from gazelab.analysis.statistics.map_pairs import MapPair
from gazelab.analysis.threads import cached_property
from gazelab.errors import GazelabError
from gazelab.files import fold
from gazelab.progress import Progress
from gazelab.protocols.schedule import planned_presentations
from gazelab.protocols.schema.comparisons import Comparison, ModelSide, Side
from gazelab.protocols.schema.conditions import Condition
from gazelab.study import Study

_Maps = Mapping[MapId, HumanMap | ModelMap]
NO_WINDOW = (
    "no window of the clip was seen by half of each side’s viewers; try a shorter "
    "analysis.map_window_s"
)


@dataclass(frozen=True)
class Pairing:
    """Every map and pair, and why the other pairs are missing."""

    humans: HumanMaps
    runs: Mapping[ModelSide, ModelRun]
    maps: _Maps
    scenes: Mapping[str, list[str]]
    """What each comparison should cover."""
    pairs: list[MapPair]
    missing: Mapping[tuple[str, str], str]
    """Reasons by comparison and scene."""
    grids: Mapping[str, tuple[int, int]]

    @cached_property
    def by_scene(self) -> Mapping[str, list[MapPair]]:
        found: dict[str, list[MapPair]] = {}
        for pair in self.pairs:
            found.setdefault(pair.scene, []).append(pair)
        return found


def pair_up(
    study: Study,
    humans: HumanMaps,
    window_s: float,
    callables: Mapping[str, Callable[..., Any]],
    progress: Progress,
) -> Pairing:
    """Run the models that the comparisons name, on the scenes that somebody has seen."""
    sides = {name: _viewers_first(row) for name, row in study.protocol.comparisons.items()}
    scenes = _scenes_to_cover(study, humans)
    wanted: dict[ModelSide, dict[str, None]] = {}
    for name, (first, second) in sides.items():
        if isinstance(first, Condition) and isinstance(second, ModelSide):
            seen = (scene for scene in scenes[name] if scene in humans.get(first, ()))
            wanted.setdefault(second, {}).update(
                (scene, None) for scene in seen if second.modality in study.scenes[scene].images
            )
    grids = {scene: each.grid for own in humans.values() for scene, each in own.items()}
    options: dict[str, Any] = {"grids": grids, "callables": callables, "progress": progress}
    runs = {
        side: run_model(
            study, side.model, side.modality, list(needed), window_s=window_s, **options
        )
        for side, needed in wanted.items()
    }
    viewed = ((MapId(s, side), each) for side, own in humans.items() for s, each in own.items())
    maps: dict[MapId, HumanMap | ModelMap] = dict(sorted(viewed, key=lambda item: item[0].scene))
    maps |= {MapId(s, side): each for side, run in runs.items() for s, each in run.maps.items()}
    _check_file_names(study, maps)

    pairs, missing = [], {}
    for name, both in sides.items():
        for scene in scenes[name]:
            one, other = (maps.get(MapId(scene, side)) for side in both)
            if reason := _why_missing(study, scene, both, maps, runs):
                missing[name, scene] = reason
            elif isinstance(one, HumanMap) and other:
                if (pair := MapPair(name, scene, both, one, other)).parts:
                    pairs.append(pair)
                else:
                    missing[name, scene] = NO_WINDOW
    return Pairing(humans, runs, maps, scenes, pairs, missing, grids)


def _viewers_first(row: Comparison) -> tuple[Side, Side]:
    return (row.b, row.a) if isinstance(row.a, ModelSide) else (row.a, row.b)


def _scenes_to_cover(study: Study, humans: HumanMaps) -> dict[str, list[str]]:
    """For each comparison, the scenes that each of its conditions saw or was meant to see."""
    protocol = study.protocol
    planned = list(planned_presentations(protocol))

    def shown(side: Side) -> set[str]:
        if isinstance(side, ModelSide):
            return set(study.scenes)
        meant = {row["scene"] for row in planned if not side.differs_in(row)}
        return meant.union(humans.get(side, ()))

    return {
        name: list(filter((shown(row.a) & shown(row.b)).__contains__, study.scenes))
        for name, row in protocol.comparisons.items()
    }


def _check_file_names(study: Study, maps: Iterable[MapId]) -> None:
    """On Windows and macOS, one of two such maps would overwrite the other."""
    stems: dict[str, str] = {}
    for stem in (which.stem for which in maps):
        if (other := stems.setdefault(fold(stem), stem)) != stem:
            raise GazelabError(
                f"{study.protocol_file}: the maps {other} and {stem} differ only in letter "
                "case. Rename one of these conditions, modalities or models."
            )


def _why_missing(
    study: Study,
    scene: str,
    sides: tuple[Side, Side],
    maps: _Maps,
    runs: Mapping[ModelSide, ModelRun],
) -> str | None:
    last = sides[1]
    if isinstance(last, ModelSide) and runs[last].unavailable:
        return runs[last].unavailable
    for side in sides:
        if isinstance(side, Condition) and MapId(scene, side) not in maps:
            modalities = {each.modality for each in study.protocol.subsets.values()}
            modalities |= {which.side.modality for which in maps}
            of = f" of {side.modality}" * (len(modalities) > 1)
            return f"no viewer{of} in {side.label}"
    if (second := maps.get(MapId(scene, last))) is None:
        return f"the scene has no {last.modality} image"
    return second.reason if isinstance(second, ModelMap) else None
