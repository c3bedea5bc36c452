"""The work on the grid, a scene at a time so that few maps are in memory at once."""

import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import groupby
from operator import attrgetter
from pathlib import Path

import numpy as np

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.comparisons import saved_maps
from gazelab.analysis.comparisons.paired_maps import Pairing
from gazelab.analysis.maps import overlay
from gazelab.analysis.maps.baselines import ViewingBiases
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.maps.windows import WHOLE
from gazelab.analysis.metrics.formulas import AGREEMENT
from gazelab.analysis.metrics.grid_metrics import GridMap, compare_on_grid, predict_on_grid
from gazelab.analysis.models import ModelMap
from gazelab.analysis.statistics.map_pairs import MapPair
from gazelab.analysis.statistics.resampling_lattice import Lattice, sample_map
from gazelab.files import sha256
from gazelab.geometry import Floats
from gazelab.protocols.schema.analysis import AnalysisSettings
from gazelab.protocols.schema.conditions import Condition
from gazelab.session.info import Source
from gazelab.stimuli.images import Pixels
from gazelab.study import Study

_window = attrgetter("window")


@dataclass(frozen=True)
class SceneMaps:
    """One scene's maps. Each is made when the first result that is not cached needs it."""

    study: Study
    scene: str
    pairing: Pairing
    settings: AnalysisSettings
    cache: Cache
    _prepared: dict[str, GridMap] = field(default_factory=dict)

    def parts(self) -> Iterator[MapPair]:
        """Those of the scene's pairs, window by window. Only one window's maps are held."""
        every = (p for pair in self.pairing.pairs if pair.scene == self.scene for p in pair.parts)
        for window, same in groupby(sorted(every, key=_window), _window):
            yield from same
            if window != WHOLE:
                self._prepared.clear()

    @property
    def grid(self) -> tuple[int, int]:
        return self.pairing.grids[self.scene]

    def agreement(self, pair: MapPair) -> tuple[Floats, str]:
        """A pair's `AGREEMENT`, and why any of it is undefined."""

        def compute() -> Arrays:
            a, b = self._map(pair.first), self._map(pair.second)
            scores, reason = compare_on_grid(a, b, self.settings.ssim_window)
            values = np.array([scores[kind][metric] for kind, metric in AGREEMENT])
            return {"values": values, "reason": np.array(reason or "")}

        inputs = "scores", pair.keys, self.settings.binarise, self.settings.ssim_window
        found = self.cache.get(inputs, compute)
        return found["values"], str(found["reason"])

    def prediction(self, pair: MapPair, biases: ViewingBiases) -> Floats:
        """A pair's `PREDICTION`: a model of the viewers, or two groups of each other."""
        own = [biases[condition] for condition in pair.conditions]

        def compute() -> Arrays:
            maps = self._map(pair.first), self._map(pair.second)
            scores = [
                predict_on_grid(maps[1 - side], maps[side], human, own[side].without(self.scene))
                for side, human in enumerate(pair.humans)
            ]
            return {"values": np.mean(scores, 0)}

        inputs = "predicted", self.scene, pair.keys, [bias.key for bias in own]
        return self.cache.get(inputs, compute)["values"]

    def model_on_lattice(self, pair: MapPair, lattice: Lattice) -> Arrays:
        inputs = "lattice", pair.second.key, self.grid, self.settings.binarise, lattice
        return self.cache.get(inputs, lambda: sample_map(self._map(pair.second), lattice))

    def write_files(self, folder: Path, gaze: Source) -> None:
        """Every map's numbers and overlay, copied from the previous results where unchanged.

        A clip gets only the map of all its windows together.
        """

        @cache
        def backdrop(modality: str) -> Pixels:
            return overlay.backdrop(under_whole_map(self.study, self.scene, modality))

        for which in self.pairing.maps:
            if which.scene == self.scene:
                self._write_files(which, folder, gaze, backdrop)

    def _write_files(
        self, which: MapId, folder: Path, gaze: Source, backdrop: Callable[[str], Pixels]
    ) -> None:
        image = self.study.scenes[self.scene].images[which.side.modality]
        stamps = [f"{gaze} gaze"] if isinstance(which.side, Condition) and gaze != "human" else []
        stamps += ["simulated image"] * image.simulated + ["whole clip"] * bool(image.clip)
        stamp = ", ".join(stamps)
        paths = [folder / f"{which.stem}{suffix}" for suffix in (".npz", ".jpg")]
        previous = [self.study.results_folder / folder.name / path.name for path in paths]

        def write() -> Arrays:
            scored = self._map(self.pairing.maps[which])
            saved_maps.write_numbers(paths[0], self.pairing.maps[which].load(), scored, stamp)
            saved_maps.write_overlay(paths[1], scored, backdrop(which.side.modality), stamp)
            return {"hashes": np.array([sha256(path) for path in paths])}

        def copied(entry: Arrays) -> bool:
            copies = (shutil.copyfile(old, new) for old, new in zip(previous, paths, strict=True))
            return np.array_equal([sha256(path) for path in copies], entry["hashes"])

        source = self.pairing.maps[which].key
        inputs = "files", which.stem, source, self.grid, self.settings.binarise, image.sha256, stamp
        self.cache.get(inputs, write, usable=copied)

    def _map(self, source: HumanMap | ModelMap) -> GridMap:
        if source.key not in self._prepared:
            values = source.on_grid(self.grid)
            self._prepared[source.key] = GridMap(values, self.grid, self.settings.binarise)
        return self._prepared[source.key]


def under_whole_map(study: Study, scene: str, modality: str) -> Pixels:
    """A still image. A clip is plain grey, since the map of all of it belongs to no one frame."""
    if study.scenes[scene].images[modality].clip:
        return np.full((*study.scenes[scene].shape, 3), 128, np.uint8)
    return study.pixels(scene, modality)
