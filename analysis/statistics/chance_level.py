"""The chance levels: a comparison's scores between different scenes, and different moments."""

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gazelab.analysis.cache import Arrays
from gazelab.analysis.maps.windows import WHOLE, Window
from gazelab.analysis.metrics.formulas import AGREEMENT, PREDICTION
from gazelab.analysis.statistics.intervals import defined_mean
from gazelab.analysis.statistics.lattice_metrics import mutual_prediction
from gazelab.analysis.statistics.map_pairs import MapPair, WindowMean
from gazelab.analysis.statistics.resampling import Resampler
from gazelab.analysis.statistics.resampling_lattice import LatticeMaps, ViewerPool, ViewersOnLattice
from gazelab.geometry import Floats

OTHER_SCENES = 19
OTHER_WINDOWS = 4
"""What one window of a clip meets: so many of other clips, and so many of its own."""
_SCORES = len(AGREEMENT + PREDICTION)


class ChanceLevels(NamedTuple):
    """`AGREEMENT` and `PREDICTION` of one scene, with a row for each of its parts."""

    scenes: Floats
    """Its first side against the second side of other scenes."""
    as_second: Floats
    """What it does as the other scene, less the mean of all. This has only one row."""
    moments: Floats
    """Against other windows of the same clip. NaN if it has none."""


def chance_levels(resampler: Resampler, pairs: Sequence[MapPair]) -> list[ChanceLevels]:
    """For each of one comparison's scenes."""
    settings = resampler.settings
    windows = [[part.window for part in pair.parts] for pair in pairs]
    recent = lru_cache(2 * OTHER_SCENES + 2)  # Each scene meets only those that follow it.
    baselines = recent(lambda index: resampler.baselines(pairs[index]))

    @recent
    def sides(part: MapPair) -> tuple[ViewersOnLattice, LatticeMaps]:
        pools = (ViewerPool.of([human], resampler.lattice) for human in part.humans)
        whole = [ViewersOnLattice(p, p.condition[None] == 0, settings.binarise) for p in pools]
        return whole[0], resampler.model(part) if part.has_model else whole[1]

    def score(one: int, own: MapPair, other: int, theirs: MapPair) -> Floats:
        a, b = sides(own)[0], sides(theirs)[1]
        predicted = mutual_prediction(a, b, baselines(one)[0], baselines(other)[-1])
        return np.hstack([resampler.agreement.score(a, b), predicted]).ravel()

    def compute() -> Arrays:
        firsts = np.cumsum([0, *(len(pair.parts) for pair in pairs)])
        scenes, moments = np.full((2, firsts[-1], _SCORES), np.nan)
        as_second = [WindowMean() for _ in pairs]
        for one, number, partners in meetings(windows, settings.statistics.seed):
            parts, row = pairs[one].parts, firsts[one] + number
            found = [score(one, parts[number], i, pairs[i].parts[n]) for i, n in partners]
            scenes[row] = defined_mean(np.reshape(found, (-1, _SCORES)), 0)
            for (other, _), scores in zip(partners, found, strict=True):
                as_second[other].add(scores)
            others = other_moments(number, len(parts))
            found = [score(one, parts[number], one, parts[n]) for n in others]
            moments[row] = defined_mean(np.reshape(found, (-1, _SCORES)), 0)
        seconds = np.array([np.broadcast_to(each.value, _SCORES) for each in as_second])
        seconds = np.nan_to_num(seconds - defined_mean(seconds, 0))  # Some are never met.
        return {"scenes": scenes, "as_second": seconds, "moments": moments}

    keys = [[part.keys for part in pair.parts] for pair in pairs]
    arrays = resampler.cached(("chance", keys, windows, resampler.bias_keys(pairs[0])), compute)
    ends = np.cumsum([len(pair.parts) for pair in pairs])[:-1]
    scenes, moments = (np.split(arrays[name], ends) for name in ("scenes", "moments"))
    return list(map(ChanceLevels, scenes, arrays["as_second"], moments))


def meetings(
    windows: Sequence[Sequence[Window]], seed: int
) -> Iterator[tuple[int, int, list[tuple[int, int]]]]:
    """Each scene and window by number, with the other scenes and windows that it is set against.

    `windows` has those of each scene that have a map, which for a still image is `WHOLE`. A window
    meets the nearest moment of other clips, since viewers begin on the centre and then spread.
    Stills meet stills and clips meet clips, and only a lone one meets the other kind.
    """
    starts_s = [np.array([each.start_s for each in own]) for own in windows]
    # In random order, since neighbours in the list are often frames of one video.
    order = np.random.default_rng(seed).permutation(len(windows)).tolist()
    for is_clip in (False, True):
        kind = [scene for scene in order if (WHOLE not in windows[scene]) == is_clip]
        ring = kind if len(kind) > 1 else kind + [scene for scene in order if scene not in kind]
        count = min(OTHER_WINDOWS if is_clip else OTHER_SCENES, len(ring) - 1)
        for number in range(max((len(windows[scene]) for scene in kind), default=0)):
            for place, scene in enumerate(kind):
                if number >= len(windows[scene]):
                    continue
                # A clip's windows take turns, so that it meets as many clips as a still does.
                steps = (1 + (number * count + n) % (len(ring) - 1) for n in range(count))
                others = (ring[(place + step) % len(ring)] for step in steps)
                now_s = starts_s[scene][number]
                yield scene, number, [(s, int(abs(starts_s[s] - now_s).argmin())) for s in others]


def other_moments(number: int, windows: int) -> list[int]:
    """Windows from all over a clip. Neighbours share looks, so they serve only if no other does.

    >>> other_moments(1, 4), other_moments(1, 3), other_moments(0, 1), other_moments(0, 10)
    ([3], [0, 2], [], [3, 5, 7, 9])
    """
    apart = abs(np.arange(windows) - number)
    others = np.flatnonzero(apart > (1 if apart.max() > 1 else 0))
    if len(others) > OTHER_WINDOWS:
        others = others[
            ((np.arange(OTHER_WINDOWS) + 0.5) * len(others) / OTHER_WINDOWS).astype(int)
        ]
    return list(others.tolist())
