"""How the agreement of two separate groups of one condition grows with their size."""

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.metrics.formulas import AGREEMENT
from gazelab.analysis.statistics.intervals import defined_mean
from gazelab.analysis.statistics.map_pairs import over_windows
from gazelab.analysis.statistics.resampling import FEW_RESAMPLES, Resampler
from gazelab.analysis.statistics.resampling_lattice import ViewerPool
from gazelab.analysis.threads import in_threads
from gazelab.geometry import Floats
from gazelab.progress import Progress

_GROUP_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)
MOST_WINDOWS = 8
"""Of a clip, evenly picked. The curve is a mean over the clips as well."""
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
    parts = [human] if human.windows is None else list(human.windows.values())
    parts = parts[:: -(-len(parts) // MOST_WINDOWS) or 1]
    sizes = [n for n in _GROUP_SIZES if any(2 * n <= len(part.participants) for part in parts)]

    def of_part(part: HumanMap) -> Floats:
        ranks = resampler.permutations.ranks(part.participants)[: FEW_RESAMPLES // 2]
        pool, family = ViewerPool.of([part], resampler.lattice), resampler.agreement
        means = np.full((len(sizes), len(AGREEMENT)), np.nan)
        for row, n in enumerate(n for n in sizes if 2 * n <= len(part.participants)):
            means[row] = defined_mean(resampler.scored(family, pool, ranks < n, ranks // n == 1), 0)
        return means

    def compute() -> Arrays:
        means = over_windows(map(of_part, parts)) if parts else np.empty((0, len(AGREEMENT)))
        return {"sizes": np.array(sizes), "scores": means}

    return resampler.cached(("convergence", [part.key for part in parts]), compute)
