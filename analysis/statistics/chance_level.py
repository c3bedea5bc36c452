"""The chance level: a comparison's scores between maps of different scenes."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from gazelab.analysis.cache import Arrays
from gazelab.analysis.metrics.formulas import AGREEMENT, PREDICTION
from gazelab.analysis.statistics.intervals import defined_mean
from gazelab.analysis.statistics.lattice_metrics import mutual_prediction
from gazelab.analysis.statistics.map_pairs import MapPair
from gazelab.analysis.statistics.resampling import Resampler
from gazelab.analysis.statistics.resampling_lattice import LatticeMaps, ViewerPool, ViewersOnLattice
from gazelab.geometry import Floats

OTHER_SCENES = 19


def chance_levels(resampler: Resampler, pairs: Sequence[MapPair]) -> Floats:
    """Each scene's part in the mean of `AGREEMENT` and `PREDICTION` between different scenes.

    A scene stands on the first side of some pairs and on the second side of as many.
    """
    settings = resampler.settings
    recent = lru_cache(OTHER_SCENES + 2)  # Each scene meets only those that follow it.
    baselines = recent(resampler.baselines)

    @recent
    def sides(pair: MapPair) -> tuple[ViewersOnLattice, LatticeMaps]:
        pools = (ViewerPool.of([human], resampler.lattice) for human in pair.humans)
        whole = [ViewersOnLattice(p, p.condition[None] == 0, settings.binarise) for p in pools]
        return whole[0], resampler.model(pair) if pair.has_model else whole[1]

    def compute() -> Arrays:
        # In random order, since neighbours in the list are often frames of one video.
        order = np.random.default_rng(settings.statistics.seed).permutation(len(pairs))
        scores = np.full((2, len(pairs), OTHER_SCENES, len(AGREEMENT + PREDICTION)), np.nan)
        for place, index in enumerate(order):
            for step in range(1, min(OTHER_SCENES + 1, len(pairs))):
                partner = order[(place + step) % len(pairs)]
                one, other = pairs[index], pairs[partner]
                a, b = sides(one)[0], sides(other)[1]
                predicted = mutual_prediction(a, b, baselines(one)[0], baselines(other)[-1])
                scores[(0, 1), (index, partner), step - 1] = np.hstack(
                    [resampler.agreement.score(a, b), predicted]
                )
        as_first, as_second = defined_mean(scores, 2)
        return {"chance": as_first + as_second - defined_mean(as_second, 0)}

    inputs = "chance", [pair.keys for pair in pairs], resampler.bias_keys(pairs[0])
    return resampler.cached(inputs, compute)["chance"]
