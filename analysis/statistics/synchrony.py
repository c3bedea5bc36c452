"""How far a clip's viewers look at the same places at the same moments.

In each window, each viewer's map is correlated with the map of all the others.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.windows import Window
from gazelab.analysis.statistics.chance_level import OTHER_SCENES, meetings, other_moments
from gazelab.analysis.statistics.intervals import BOOTSTRAP_STEP, Estimate, defined_mean
from gazelab.analysis.statistics.resampling import Resampler
from gazelab.analysis.statistics.resampling_lattice import viewer_maps
from gazelab.analysis.threads import in_threads
from gazelab.geometry import Floats
from gazelab.progress import Progress
from gazelab.protocols.schema.conditions import Condition

_SCORES = "value", "chance", "chance_moments"
_Clips = Mapping[str, Mapping[Window, HumanMap]]


class _Viewers(NamedTuple):
    names: Sequence[str]
    maps: Floats
    """A row for each, on the lattice and less its mean."""


def synchrony_tables(resampler: Resampler, progress: Progress) -> dict[str, pd.DataFrame]:
    """For each condition: over all, over time, and in each window. Without clips there are none."""
    watched = {side: _shared(own) for side, own in resampler.humans.items()}
    sides = [side for side, clips in watched.items() if clips]
    if not sides:
        return {}
    found = in_threads(
        lambda side: _tables(resampler, side, watched[side]), sides, "Synchrony", progress
    )
    return {name: pd.concat([each[name] for each in found], ignore_index=True) for name in found[0]}


def _shared(maps: Mapping[str, HumanMap]) -> _Clips:
    """The windows that have two viewers or more."""
    clips = {
        scene: {w: each for w, each in (whole.windows or {}).items() if each.participants[1:]}
        for scene, whole in maps.items()
    }
    return {scene: windows for scene, windows in clips.items() if windows}


def _tables(resampler: Resampler, side: Condition, clips: _Clips) -> dict[str, pd.DataFrame]:
    humans = [each for windows in clips.values() for each in windows.values()]
    keys = [[(w, each.key) for w, each in windows.items()] for windows in clips.values()]
    people = sorted({name for each in humans for name in each.participants})
    inputs = "synchrony", keys, resampler.bootstrap.weights(people)
    scores = resampler.cached(inputs, lambda: _scores(resampler, clips))["scores"]
    confidence = resampler.settings.statistics.confidence

    def summary(rows: Floats) -> dict[str, Any]:
        """From a row for each clip. `gain` is the value less the higher chance level.

        Viewers who all start on the centre beat other moments with no target in common.
        """
        value, chance, moments = defined_mean(rows[:, 0], 0)
        higher = rows[..., 1 if chance > moments else 2]
        both = np.stack([rows[..., 0], rows[..., 0] - higher], axis=-1)
        estimate = Estimate.of(both[:, 0], both[:, 1:] / BOOTSTRAP_STEP, len(people))
        (low, gain_low), (high, gain_high) = estimate.interval(confidence)
        return {
            **{"n_scenes": len(rows), "value": value, "low": max(low, -1), "high": min(high, 1)},
            **{"chance": chance, "chance_moments": moments},
            **{"gain": estimate.mean[1], "gain_low": gain_low, "gain_high": gain_high},
        }

    windows = pd.DataFrame(
        [
            (scene, *w, len(each.participants))
            for scene in clips
            for w, each in clips[scene].items()
        ],
        columns=["scene", "start_s", "end_s", "viewers"],
    ).assign(**dict(zip(_SCORES, scores[:, 0].T.astype(float), strict=True)))
    by_clip = [defined_mean(scores[own.index], 0) for _, own in windows.groupby("scene")]
    over_time = [
        {"start_s": start_s, "end_s": own["end_s"].max(), **summary(scores[own.index])}
        for start_s, own in windows.groupby("start_s")
    ]
    tables = {
        "synchrony": pd.DataFrame([summary(np.array(by_clip))]),
        "synchrony_over_time": pd.DataFrame(over_time),
        "synchrony_windows": windows,
    }
    who = {"task": side.task or "", "condition": side.label, "modality": side.modality}
    return {name: table.assign(**who)[[*who, *table]] for name, table in tables.items()}


def _scores(resampler: Resampler, clips: _Clips) -> Arrays:
    """`_SCORES` for each window: as they are, and then under each draw of the bootstrap."""
    humans = [list(windows.values()) for windows in clips.values()]

    @lru_cache(2 * OTHER_SCENES + 2)
    def viewers(clip: int, number: int) -> _Viewers:
        maps = viewer_maps([humans[clip][number]], resampler.lattice.fine).astype(float)
        return _Viewers(humans[clip][number].participants, maps - maps.mean(1, keepdims=True))

    def weights(names: Sequence[str]) -> Floats:
        return np.vstack([np.ones(len(names)), resampler.bootstrap.weights(names)])

    found = {}
    seed = resampler.settings.statistics.seed
    for clip, number, partners in meetings(list(map(list, clips.values())), seed):
        own = viewers(clip, number)
        drawn = weights(own.names)
        moments = [(clip, n) for n in other_moments(number, len(humans[clip]))]
        columns = []
        for places in ([(clip, number)], partners, moments):
            others = (viewers(*place) for place in places)
            scores = [_against_others(own, drawn, each, weights(each.names)) for each in others]
            columns.append(defined_mean(np.reshape(scores, (-1, len(drawn))), 0))
        found[clip, number] = np.column_stack(columns).astype(np.float32)
    return {"scores": np.array([found[place] for place in sorted(found)])}


def _against_others(
    own: _Viewers, own_weights: Floats, others: _Viewers, weights: Floats
) -> Floats:
    """For each row of weights, the mean correlation of one viewer with all the others but one.

    That one is the same person if they are among them, so that no habit agrees with itself.
    """
    places = {name: place for place, name in enumerate(others.names)}
    out = [places.get(name, place % len(places)) for place, name in enumerate(own.names)]
    cross, among = own.maps @ others.maps.T, others.maps @ others.maps.T
    dropped, with_all = weights[:, out], weights @ among
    products = weights @ cross.T - dropped * cross[range(len(out)), out]
    squares = np.vecdot(with_all, weights)[:, None] - 2 * dropped * with_all[:, out]
    squares += dropped**2 * among[out, out]
    correlations = products / np.sqrt(squares * np.vecdot(own.maps, own.maps))
    return np.asarray(np.average(correlations, 1, own_weights))
