"""How the agreement of two separate groups of one condition grows with their size."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import repeat

import numpy as np
import pandas as pd

from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.metrics.formulas import AGREEMENT
from gazelab.analysis.statistics.intervals import defined_mean
from gazelab.analysis.statistics.lattice_agreement import AgreementOnLattice
from gazelab.analysis.statistics.map_pairs import over_windows
from gazelab.analysis.statistics.resampling import (
    ENOUGH_SCORES,
    FEW_RESAMPLES,
    Resampler,
    between,
    turns,
)
from gazelab.analysis.threads import in_threads
from gazelab.geometry import Floats
from gazelab.progress import Progress
from gazelab.protocols.schema.conditions import Condition

_GROUP_SIZES = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20, 30, 50, 100)
MOST_WINDOWS = 8
"""Of a clip, evenly picked. The curve is a mean over the clips as well."""
_COLUMNS = ["task", "condition", "modality", "viewers", "n_scenes", "maps", "metric", "value"]


def convergence_table(resampler: Resampler, progress: Progress) -> pd.DataFrame:
    """The mean over scenes, for each condition and size."""
    shuffles = min(FEW_RESAMPLES // 2, resampler.settings.statistics.resamples)
    maps: list[tuple[Condition, HumanMap, Sequence[Sequence[int]]]] = []
    for side, own in resampler.humans.items():
        # The scores of larger groups vary less, so their mean needs fewer.
        by_size = (turns(len(own), shuffles, ENOUGH_SCORES / min(n, 10)) for n in _GROUP_SIZES)
        maps += zip(repeat(side), own.values(), zip(*by_size, strict=True))
    found = in_threads(lambda one: _by_size(resampler, *one[1:]), maps, "Convergence", progress)
    gathered = defaultdict(list)
    for (side, *_), by_sizes in zip(maps, found, strict=True):
        for size, scores in zip(_GROUP_SIZES, by_sizes, strict=False):
            gathered[side, size].append(scores)
    rows = [
        (side.task or "", side.label, side.modality, size, count, *names, mean)
        for (side, size), own in gathered.items()
        for names, count, mean in zip(
            AGREEMENT, np.isfinite(own).sum(0), defined_mean(np.array(own), 0), strict=True
        )
    ]
    return pd.DataFrame(rows, columns=_COLUMNS)


def _by_size(resampler: Resampler, human: HumanMap, shuffles: Sequence[Sequence[int]]) -> Floats:
    """The mean `AGREEMENT` of two separate groups, for each size that there are viewers for.

    `shuffles` says which to use for each of the `_GROUP_SIZES`.
    """
    parts = [human] if human.windows is None else list(human.windows.values())
    parts = parts[:: -(-len(parts) // MOST_WINDOWS) or 1]
    sizes = [n for n in _GROUP_SIZES if any(2 * n <= len(part.participants) for part in parts)]
    if not sizes:
        return np.empty((0, len(AGREEMENT)))

    def of_part(part: HumanMap) -> Floats:
        ranks = resampler.permutations.ranks(part.participants, FEW_RESAMPLES // 2)
        groups = [ranks[list(own)] // n for n, own in zip(sizes, shuffles, strict=False)]
        group = np.concatenate(groups)
        scorer = AgreementOnLattice([part], resampler.lattice, resampler.settings)
        scores = between(scorer, group == 0, group == 1)
        by_size = np.split(scores, np.cumsum(list(map(len, groups)))[:-1])
        means = np.array([defined_mean(each, 0) for each in by_size])
        means[2 * np.array(sizes) > len(part.participants)] = np.nan
        return means

    inputs = "convergence", [part.key for part in parts], shuffles
    return resampler.cached(inputs, lambda: {"means": over_windows(map(of_part, parts))})["means"]
