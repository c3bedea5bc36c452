"""The work on the grid, a scene at a time so that few maps are in memory at once."""

import shutil
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.comparisons import saved_maps
from gazelab.analysis.comparisons.paired_maps import Pairing
from gazelab.analysis.maps import overlay
from gazelab.analysis.maps.baselines import ViewingBiases
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.metrics.formulas import AGREEMENT
from gazelab.analysis.metrics.grid_metrics import GridMap, compare_on_grid, predict_on_grid
from gazelab.analysis.statistics.map_pairs import MapPair
from gazelab.analysis.statistics.resampling_lattice import Lattice, sample_map
from gazelab.files import sha256
from gazelab.geometry import Floats
from gazelab.protocols.schema.analysis import AnalysisSettings
from gazelab.protocols.schema.conditions import Condition
from gazelab.session.info import Source
from gazelab.stimuli.images import Pixels
from gazelab.study import Study


@dataclass(frozen=True)
class SceneMaps:
    """One scene's maps. Each is made when the first result that is not cached needs it."""

    study: Study
    scene: str
    pairing: Pairing
    settings: AnalysisSettings
    cache: Cache
    _prepared: dict[MapId, GridMap] = field(default_factory=dict)

    @property
    def pairs(self) -> list[MapPair]:
        return [pair for pair in self.pairing.pairs if pair.scene == self.scene]

    @property
    def grid(self) -> tuple[int, int]:
        return self.pairing.grids[self.scene]

    def agreement(self, pair: MapPair) -> tuple[Floats, str]:
        """A pair's `AGREEMENT`, and why any of it is undefined."""

        def compute() -> Arrays:
            a, b = map(self._map, pair.ids)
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
            maps = list(map(self._map, pair.ids))
            scores = [
                predict_on_grid(maps[1 - side], maps[side], human, own[side].without(self.scene))
                for side, human in enumerate(pair.humans)
            ]
            return {"values": np.mean(scores, 0)}

        inputs = "predicted", self.scene, pair.keys, [bias.key for bias in own]
        return self.cache.get(inputs, compute)["values"]

    def model_on_lattice(self, which: MapId, lattice: Lattice) -> Arrays:
        inputs = "lattice", self.pairing.maps[which].key, self.grid, self.settings.binarise, lattice
        return self.cache.get(inputs, lambda: sample_map(self._map(which), lattice))

    def write_files(self, folder: Path, gaze: Source) -> None:
        """Every map's numbers and overlay, copied from the previous results where unchanged."""

        @cache
        def backdrop(modality: str) -> Pixels:
            return overlay.backdrop(self.study.pixels(self.scene, modality))

        for which in self.pairing.maps:
            if which.scene == self.scene:
                self._write_files(which, folder, gaze, backdrop)

    def _write_files(
        self, which: MapId, folder: Path, gaze: Source, backdrop: Callable[[str], Pixels]
    ) -> None:
        image = self.study.scenes[self.scene].images[which.side.modality]
        stamps = [f"{gaze} gaze"] if isinstance(which.side, Condition) and gaze != "human" else []
        stamp = ", ".join(stamps + ["simulated image"] * image.simulated)
        paths = [folder / f"{which.stem}{suffix}" for suffix in (".npz", ".jpg")]
        previous = [self.study.results_folder / folder.name / path.name for path in paths]

        def write() -> Arrays:
            scored = self._map(which)
            saved_maps.write_numbers(paths[0], self.pairing.maps[which].load(), scored, stamp)
            saved_maps.write_overlay(paths[1], scored, backdrop(which.side.modality), stamp)
            return {"hashes": np.array([sha256(path) for path in paths])}

        def copied(entry: Arrays) -> bool:
            copies = (shutil.copyfile(old, new) for old, new in zip(previous, paths, strict=True))
            return np.array_equal([sha256(path) for path in copies], entry["hashes"])

        source = self.pairing.maps[which].key
        inputs = "files", which.stem, source, self.grid, self.settings.binarise, image.sha256, stamp
        self.cache.get(inputs, write, usable=copied)

    def _map(self, which: MapId) -> GridMap:
        if which not in self._prepared:
            values = self.pairing.maps[which].on_grid(self.grid)
            self._prepared[which] = GridMap(values, self.grid, self.settings.binarise)
        return self._prepared[which]
