"""The chance levels: a comparison's scores between different scenes, and different moments."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple, TypeVar

import numpy as np

from gazelab.analysis.cache import Arrays
from gazelab.analysis.maps.baselines import Baseline
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.windows import WHOLE, Window
from gazelab.analysis.metrics.formulas import AGREEMENT, PREDICTION
from gazelab.analysis.statistics.intervals import defined_mean
from gazelab.analysis.statistics.lattice_agreement import (
    AgreementOnLattice,
    LatticeMaps,
    agreement,
    model_maps,
)
from gazelab.analysis.statistics.lattice_prediction import (
    Fixated,
    PredictionOnLattice,
    Saliency,
    model_saliency,
    prediction,
)
from gazelab.analysis.statistics.map_pairs import MapPair
from gazelab.analysis.statistics.resampling import Resampler
from gazelab.geometry import Floats, Indices

OTHER_SCENES = 19
OTHER_WINDOWS = 4
"""What one window of a clip meets: so many of other clips, and so many of its own."""
_MAPS_HELD = 200  # A part meets only those near it in the order of the meetings.
Rows = TypeVar("Rows", LatticeMaps, Saliency)


class ChanceLevels(NamedTuple):
    """`AGREEMENT` and `PREDICTION` of one scene, with a row for each of its parts."""

    scenes: Floats
    """Its first side against the second side of other scenes."""
    as_second: Floats
    """What it does as the other scene, less the mean of all. This has only one row."""
    moments: Floats
    """Against other windows of the same clip. NaN if it has none."""


class _Viewers(NamedTuple):
    """All of a map's viewers, on the lattice."""

    maps: LatticeMaps
    saliency: Saliency
    fixated: Fixated


def chance_levels(resampler: Resampler, pairs: Sequence[MapPair]) -> list[ChanceLevels]:
    """For each of one comparison's scenes."""
    windows = [[part.window for part in pair.parts] for pair in pairs]
    firsts = np.cumsum([0, *map(len, windows)]).tolist()

    def compute() -> Arrays:
        met = []  # A part, and the one whose second side it meets, by their places among all.
        for scene, number, partners in meetings(windows, resampler.settings.statistics.seed):
            partners += [(scene, n) for n in other_moments(number, len(windows[scene]))]
            met += [(firsts[scene] + number, firsts[other] + n) for other, n in partners]
        scores = _scores(resampler, [part for pair in pairs for part in pair.parts], met)
        own, other = np.array(met, int).reshape(-1, 2).T
        scene_of = np.repeat(range(len(pairs)), np.diff(firsts))
        apart = scene_of[own] != scene_of[other]
        seconds = _means(scores[apart], scene_of[other[apart]], len(pairs))
        return {
            "scenes": _means(scores[apart], own[apart], firsts[-1]),
            "as_second": np.nan_to_num(seconds - defined_mean(seconds, 0)),  # Some are never met.
            "moments": _means(scores[~apart], own[~apart], firsts[-1]),
        }

    keys = [(pair.scene, [part.keys for part in pair.parts]) for pair in pairs]
    biases = [resampler.biases[condition].key for condition in pairs[0].conditions]
    arrays = resampler.cached(("chance", keys, windows, biases), compute)
    scenes, moments = (np.split(arrays[name], firsts[1:-1]) for name in ("scenes", "moments"))
    return list(map(ChanceLevels, scenes, arrays["as_second"], moments))


def _scores(
    resampler: Resampler, parts: Sequence[MapPair], met: Sequence[tuple[int, int]]
) -> Floats:
    """`AGREEMENT` and `PREDICTION` of each meeting. A map meets all of its partners at once."""
    recent, is_mutual = lru_cache(_MAPS_HELD), not parts[0].has_model

    @recent
    def viewers(part: int, side: int) -> _Viewers:
        own = resampler.baseline(parts[part].conditions[side], parts[part].scene)
        return _viewers(resampler, parts[part].humans[side], own)

    @recent
    def model(part: int) -> tuple[LatticeMaps, Saliency]:
        samples = resampler.model(parts[part])
        return model_maps(samples), model_saliency(samples)

    as_first, as_second = defaultdict(list), defaultdict(list)
    for row, (own, other) in enumerate(met):
        as_first[own].append(row)
        as_second[other].append(row)
    agreed, predicted = (np.zeros((len(met), len(names))) for names in (AGREEMENT, PREDICTION))
    for part in as_first | as_second:
        if rows := as_first.get(part):
            seconds = [viewers(met[row][1], 1) if is_mutual else model(met[row][1]) for row in rows]
            first, maps = viewers(part, 0), _stacked([each[0] for each in seconds])
            agreed[rows] = agreement(first.maps, maps, resampler.settings)
            predicted[rows] += prediction(_stacked([each[1] for each in seconds]), first.fixated)
        if is_mutual and (rows := as_second.get(part)):  # Two groups of viewers predict each other.
            saliency = _stacked([viewers(met[row][0], 0).saliency for row in rows])
            predicted[rows] += prediction(saliency, viewers(part, 1).fixated)
    return np.hstack([agreed, predicted / (1 + is_mutual)])


def _viewers(resampler: Resampler, human: HumanMap, baseline: Baseline) -> _Viewers:
    as_one = [replace(human, participants=("",), viewer=np.zeros_like(human.viewer))]
    lattice, weight = resampler.lattice, np.ones((1, 1))
    fixated = PredictionOnLattice(as_one, lattice, [baseline]).fixated(weight)
    maps = AgreementOnLattice(as_one, lattice, resampler.settings).maps(weight, lattice.fine)
    return _Viewers(maps, Saliency.of(fixated.density), fixated)


def _stacked(maps: Sequence[Rows]) -> Rows:
    return type(maps[0])(*map(np.concatenate, zip(*maps, strict=True)))


def _means(scores: Floats, places: Indices, count: int) -> Floats:
    """For each of `count` places, the mean of its scores that are defined."""
    totals, counts = np.zeros((2, count, scores.shape[1]))
    np.add.at(totals, places, np.where(np.isfinite(scores), scores, 0))
    np.add.at(counts, places, np.isfinite(scores))
    return np.asarray(totals / np.where(counts, counts, np.nan))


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
