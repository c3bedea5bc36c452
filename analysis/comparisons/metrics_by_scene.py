"""The work on the grid, a scene at a time so that few maps are in memory at once."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby
from operator import attrgetter

import numpy as np

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.comparisons.paired_maps import Pairing
from gazelab.analysis.maps.baselines import ViewingBiases
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.windows import WHOLE
from gazelab.analysis.metrics.formulas import AGREEMENT
from gazelab.analysis.metrics.grid_metrics import (
    GridMap,
    compare_on_grid,
    grid_map,
    predict_on_grid,
)
from gazelab.analysis.models import ModelMap
from gazelab.analysis.statistics.map_pairs import MapPair
from gazelab.analysis.statistics.model_samples import sample_map
from gazelab.analysis.statistics.resampling_lattice import Lattice
from gazelab.geometry import Floats
from gazelab.protocols.schema.analysis import AnalysisSettings

_window = attrgetter("window")


@dataclass(frozen=True)
class SceneMaps:
    """One scene's maps. Each is made when the first result that is not cached needs it."""

    scene: str
    pairing: Pairing
    settings: AnalysisSettings
    cache: Cache
    _prepared: dict[str, GridMap] = field(default_factory=dict)

    def parts(self) -> Iterator[MapPair]:
        """Those of the scene's pairs, window by window. Only one window's maps are held."""
        every = (p for pair in self.pairing.by_scene.get(self.scene, ()) for p in pair.parts)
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

    def holds(self, source: HumanMap | ModelMap) -> bool:
        """Whether this map has been made, and is still in memory."""
        return source.key in self._prepared

    def model_on_lattice(self, pair: MapPair, lattice: Lattice, sampled: Cache) -> Arrays:
        inputs = "lattice", pair.second.key, self.grid, self.settings.binarise, lattice
        return sampled.get(inputs, lambda: sample_map(self._map(pair.second), lattice))

    def _map(self, source: HumanMap | ModelMap) -> GridMap:
        if source.key not in self._prepared:
            self._prepared[source.key] = grid_map(source, self.grid, self.settings.binarise)
        return self._prepared[source.key]
