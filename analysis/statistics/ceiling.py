"""The ceiling: how well groups of viewers agree when nothing but chance sets them apart."""

from collections.abc import Sequence

from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.statistics.map_pairs import MapPair
from gazelab.analysis.statistics.resampling import ResampledScores
from gazelab.geometry import Floats


def ceilings(scores: ResampledScores) -> Floats:
    """Each scene's mean score when its viewers are shuffled into two sides."""
    ceiling = scores.ceiling
    if not scores.has_model:  # The same viewers make both, so the lattice's error cancels.
        ceiling = ceiling + scores.exact - scores.observed
    return scores.where_defined(ceiling)


def ceiling_viewers(pairs: Sequence[MapPair]) -> str:
    """The sizes of the two sides, as in '6 vs 5 to 6'."""
    sizes = []
    for pair in (part for whole in pairs for part in whole.parts):
        viewers = len(pair.first.participants)
        if isinstance(pair.second, HumanMap):
            sizes.append(sorted((viewers, len(pair.second.participants))))
        elif viewers > 1:
            sizes.append([viewers // 2, viewers - viewers // 2])
    spans = ((min(side), max(side)) for side in zip(*sizes, strict=True))
    return " vs ".join(f"{low}" if low == high else f"{low} to {high}" for low, high in spans)
