"""How the agreement of two separate groups of one condition grows with their size."""

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.metrics.formulas import AGREEMENT
from gazelab.analysis.statistics.intervals import defined_mean
from gazelab.analysis.statistics.resampling import FEW_RESAMPLES, Resampler
from gazelab.analysis.statistics.resampling_lattice import ViewerPool
from gazelab.analysis.threads import in_threads
from gazelab.progress import Progress

_GROUP_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)
_COLUMNS = ["task", "condition", "modality", "viewers", "n_scenes", "maps", "metric", "value"]


def convergence_table(resampler: Resampler, progress: Progress) -> pd.DataFrame:
    """The mean over scenes, for each condition and size."""
    maps = [(side, each) for side, own in resampler.humans.items() for each in own.values()]
    found = in_threads(lambda one: _by_size(resampler, one[1]), maps, "Convergence", progress)
    rows = [
        (side.task or "", side.label, side.modality, int(size), kind, metric, value)
        for (side, _), arrays in zip(maps, found, strict=True)
        for size, scores in zip(arrays["sizes"], arrays["scores"].tolist(), strict=True)
        for (kind, metric), value in zip(AGREEMENT, scores, strict=True)
    ]
    keys = [name for name in _COLUMNS if name not in ("n_scenes", "value")]
    scores = pd.DataFrame(rows, columns=[*keys, "value"]).groupby(keys, sort=False)["value"]
    return scores.agg(n_scenes="count", value="mean").reset_index()[_COLUMNS]


def _by_size(resampler: Resampler, human: HumanMap) -> Arrays:
    """`sizes`, and the mean of `AGREEMENT` between two separate groups of each."""

    def compute() -> Arrays:
        sizes = [size for size in _GROUP_SIZES if 2 * size <= len(human.participants)]
        ranks = resampler.permutations.ranks(human.participants)[: FEW_RESAMPLES // 2]
        pool, family = ViewerPool.of([human], resampler.lattice), resampler.agreement
        scores = [resampler.scored(family, pool, ranks < n, ranks // n == 1) for n in sizes]
        means = np.reshape([defined_mean(each, 0) for each in scores], (-1, len(AGREEMENT)))
        return {"sizes": np.array(sizes), "scores": means}

    return resampler.cached(("convergence", human.key), compute)
