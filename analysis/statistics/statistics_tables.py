"""Each comparison's value with its interval, chance level, ceiling and test."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, groupby
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazelab.analysis.maps.windows import WHOLE
from gazelab.analysis.metrics.formulas import AGREEMENT, PREDICTION
from gazelab.analysis.statistics.ceiling import ceiling_viewers, ceilings
from gazelab.analysis.statistics.chance_level import ChanceLevels, chance_levels
from gazelab.analysis.statistics.contrasts import contrasts_table
from gazelab.analysis.statistics.convergence import convergence_table
from gazelab.analysis.statistics.intervals import Estimate, defined_mean
from gazelab.analysis.statistics.map_pairs import MapPair, in_same_windows, over_windows
from gazelab.analysis.statistics.permutation_test import permutation_test
from gazelab.analysis.statistics.resampling import Resampled, ResampledScores, Resampler
from gazelab.analysis.statistics.synchrony import synchrony_tables
from gazelab.analysis.threads import in_threads
from gazelab.geometry import Floats
from gazelab.progress import Progress
from gazelab.protocols.schema.protocol import Protocol

_COLUMNS = [
    *("comparison", "maps", "metric", "n_scenes", "value", "low", "high", "chance", "ceiling"),
    *("ceiling_viewers", "p_value", "p_adjusted"),
]
_OVER_TIME = [
    *("comparison", "start_s", "end_s", "maps", "metric", "n_scenes", "value", "low", "high"),
    *("chance", "chance_moments", "ceiling"),
]
_RANGES = {"ssim": (-1.0, 1.0), "cc": (-1, 1), "kl": (0, np.inf)}
_RANGES |= dict.fromkeys(("nss", "ig"), (-np.inf, np.inf))
_FAMILIES = (AGREEMENT, slice(len(AGREEMENT))), (PREDICTION, slice(len(AGREEMENT), None))


class _Scene(NamedTuple):
    """All that is known of one pair."""

    pair: MapPair
    exact: Floats
    """A row for each of its parts."""
    resampled: tuple[Resampled, Resampled]
    """For each of the `_FAMILIES`."""
    chance: ChanceLevels


def statistics_tables(
    protocol: Protocol,
    pairs: Sequence[MapPair],
    exact: Mapping[MapPair, Floats],
    resampler: Resampler,
    progress: Progress,
) -> dict[str, pd.DataFrame]:
    """`exact` has the `AGREEMENT` and `PREDICTION` on the grid of each part of the pairs."""
    confidence = protocol.analysis.statistics.confidence
    scenes = _by_comparison(pairs, exact, resampler, progress)
    families = {name: list(_over_scenes(own)) for name, own in scenes.items()}
    tested = sum(not agreement.has_model for agreement, _ in families.values())
    contrasted = {
        name: _contrasted(scenes[claim.higher], scenes[claim.lower], resampler)
        for name, claim in protocol.contrasts.items()
        if claim.higher in scenes and claim.lower in scenes
    }
    tables = [
        _tested(_statistics(scores, confidence), scores, scenes[name], tested).assign(
            comparison=name
        )
        for name, both in families.items()
        for scores in both
    ]
    courses = [
        _statistics(scores, confidence).assign(
            comparison=name,
            start_s=scores.pairs[0].window.start_s,
            end_s=max(part.window.end_s for part in scores.pairs),
        )
        for name, own in scenes.items()
        for scores in _over_time(own)
    ]
    statistics = pd.concat(tables or [pd.DataFrame()], ignore_index=True)
    found = {
        "statistics": statistics.reindex(columns=_COLUMNS + ["chance_moments"] * bool(courses)),
        "contrasts": contrasts_table(protocol, contrasted),
        "convergence": convergence_table(resampler, progress),
    }
    if courses:
        found["comparisons_over_time"] = pd.concat(courses, ignore_index=True)[_OVER_TIME]
    return found | synchrony_tables(resampler, progress)


def _by_comparison(
    pairs: Sequence[MapPair],
    exact: Mapping[MapPair, Floats],
    resampler: Resampler,
    progress: Progress,
) -> dict[str, list[_Scene]]:
    """The scenes of every comparison that has any score."""
    values = {pair: np.array([exact[part] for part in pair.parts]) for pair in pairs}
    pairs = [pair for pair in pairs if np.isfinite(values[pair]).any()]
    by_scene = defaultdict(list)
    for pair in pairs:
        by_scene[pair.scene].append(pair)

    work = in_threads(resampler.resample, list(by_scene.values()), "Resampling viewers", progress)
    resampled = dict(zip(chain(*by_scene.values()), chain(*work), strict=True))
    rows = [list(own) for _, own in groupby(pairs, lambda pair: pair.comparison)]
    chances = in_threads(partial(chance_levels, resampler), rows, "Chance levels", progress)
    return {
        own[0].comparison: [
            _Scene(pair, values[pair], resampled[pair], chance)
            for pair, chance in zip(own, levels, strict=True)
        ]
        for own, levels in zip(rows, chances, strict=True)
    }


def _contrasted(
    higher: Sequence[_Scene], lower: Sequence[_Scene], resampler: Resampler
) -> list[ResampledScores]:
    """The agreement of two comparisons, with each clip in only the windows that both have."""
    sides = [{scene.pair.scene: scene for scene in own} for own in (higher, lower)]
    for name in sides[0].keys() & sides[1].keys():
        pairs = in_same_windows(sides[0][name].pair, sides[1][name].pair)
        for side, pair in zip(sides, pairs, strict=True):
            side[name] = _cut(side[name], pair, resampler)
    return [next(_over_scenes(list(side.values()))) for side in sides]


def _cut(scene: _Scene, pair: MapPair, resampler: Resampler) -> _Scene:
    """With no score outside the windows of `pair`."""
    if len(pair.parts) == len(scene.pair.parts):
        return scene
    windows = {part.window for part in pair.parts}
    kept = np.array([[part.window in windows] for part in scene.pair.parts])
    return scene._replace(
        exact=np.where(kept, scene.exact, np.nan),
        resampled=resampler.resample([pair])[0] if windows else scene.resampled,
    )


def _over_scenes(scenes: Sequence[_Scene]) -> Iterator[ResampledScores]:
    """The scores of each of the `_FAMILIES`. A clip's are the means over its windows."""

    def means(scene: _Scene) -> list[Floats]:
        chance, defined = scene.chance, np.isfinite(scene.exact)
        other, moments = (
            over_windows(np.where(defined, each, np.nan))
            for each in (chance.scenes, chance.moments)
        )
        return [over_windows(scene.exact), other + chance.as_second, moments]

    exact, chance, moments = np.stack(list(map(means, scenes)), axis=1)
    if not all(scene.pair.is_of_clips for scene in scenes):
        moments[:] = np.nan  # That of some scenes cannot be held against the mean of all.
    pairs = [scene.pair for scene in scenes]
    for family, (names, columns) in enumerate(_FAMILIES):
        arrays = zip(*(_over_parts(scene.resampled[family]) for scene in scenes), strict=True)
        levels = (each[:, columns] for each in (exact, chance, moments))
        yield ResampledScores(names, pairs, *levels, *map(np.array, arrays))


def _over_parts(found: Resampled) -> tuple[Floats, Floats, Floats]:
    bootstrap = over_windows(map(found.bootstrap, range(len(found.observed))))
    return over_windows(found.observed), over_windows(found.ceiling), bootstrap


def _over_time(scenes: Sequence[_Scene]) -> Iterator[ResampledScores]:
    """The same for each moment of clip time, over the clips that have a window then."""
    moments: dict[float, list[tuple[_Scene, int]]] = defaultdict(list)
    for scene in scenes:
        for number, part in enumerate(scene.pair.parts if scene.pair.is_of_clips else ()):
            moments[part.window.start_s].append((scene, number))
    for _, own in sorted(moments.items()):
        parts = [scene.pair.parts[n] for scene, n in own]
        levels = [[s.exact[n], s.chance.scenes[n], s.chance.moments[n]] for s, n in own]
        arrays = map(np.array, zip(*(_of_part(s.resampled, n) for s, n in own), strict=True))
        yield ResampledScores(AGREEMENT + PREDICTION, parts, *np.stack(levels, axis=1), *arrays)


def _of_part(families: Sequence[Resampled], n: int) -> list[Floats]:
    found = ((each.observed[n], each.ceiling[n], each.bootstrap(n)) for each in families)
    return [np.concatenate(both, axis=-1, dtype=float) for both in zip(*found, strict=True)]


def _statistics(scores: ResampledScores, confidence: float) -> pd.DataFrame:
    # A scene's fixations are also the other scenes' negatives in the shuffled AUC, and what they
    # do there is the mirror of their own score on the other scenes' maps.
    chance = defined_mean(scores.where_defined(scores.chance), 0)
    as_negatives = np.nan_to_num(chance - scores.chance) * [m == "sauc" for _, m in scores.names]
    as_negatives *= scores.pairs[0].window == WHOLE  # One window is only a small part of them.
    estimate = Estimate.of(scores.exact + as_negatives, scores.bootstrap, len(scores.participants))
    least, most = np.transpose([_RANGES.get(metric, (0, 1)) for _, metric in scores.names])
    low, high = estimate.interval(confidence)
    return pd.DataFrame(scores.names, columns=["maps", "metric"]).assign(
        n_scenes=np.isfinite(scores.exact).sum(0),
        value=estimate.mean,
        low=low.clip(least, most),
        high=high.clip(least, most),
        chance=chance,
        chance_moments=defined_mean(scores.where_defined(scores.chance_moments), 0),
        ceiling=defined_mean(ceilings(scores), 0).clip(least, most),
        ceiling_viewers=ceiling_viewers(scores.pairs),
    )


def _tested(
    table: pd.DataFrame, scores: ResampledScores, scenes: Sequence[_Scene], tested: int
) -> pd.DataFrame:
    if not scores.has_model and scores.names == AGREEMENT:
        regrouped = np.array([scene.resampled[0].regrouped for scene in scenes])
        p_value, within = permutation_test(scores.observed, regrouped)
        return table.assign(p_value=p_value, p_adjusted=np.minimum(within * tested, 1))
    return table
