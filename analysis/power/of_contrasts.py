"""The forecast for a contrast of heatmaps, from a pilot's viewers."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gazelab.analysis.cache import Cache
from gazelab.analysis.comparisons.metrics_by_scene import SceneMaps
from gazelab.analysis.comparisons.paired_maps import pair_up
from gazelab.analysis.dataset import Dataset
from gazelab.analysis.maps.human_maps import human_maps
from gazelab.analysis.metrics.formulas import AGREEMENT
from gazelab.analysis.power.forecast import Forecast
from gazelab.analysis.statistics.intervals import (
    MOST_BOOTSTRAPS,
    Bootstrap,
    Estimate,
    defined_mean,
    generator_for,
)
from gazelab.analysis.statistics.lattice_agreement import AgreementOnLattice
from gazelab.analysis.statistics.map_pairs import MapPair, in_same_windows, over_windows
from gazelab.analysis.statistics.resampling import influences, weighted
from gazelab.analysis.statistics.resampling_lattice import lattice_for
from gazelab.analysis.threads import in_threads
from gazelab.errors import GazelabError
from gazelab.geometry import Floats
from gazelab.progress import Progress
from gazelab.protocols.schema.comparisons import Contrast
from gazelab.protocols.schema.effects import FEWEST

_HALVES = 20


class PilotScores(NamedTuple):
    """The last axis is `AGREEMENT`. The first two are the higher and lower, and the scenes."""

    observed: Floats
    halved: Floats
    """With random halves of each map's viewers, which are the third axis."""
    bootstrap: Floats
    kept: float
    """The share of the viewers that such a half has: with an odd number, it is more."""
    participants: int

    def estimate(self) -> Estimate:
        """As the analysis tests it."""
        higher, lower = self.bootstrap
        return Estimate.of(self.observed[0] - self.observed[1], higher - lower, self.participants)


def pilot_scores(
    dataset: Dataset, contrast: Contrast, cache: Cache, progress: Progress
) -> PilotScores:
    """On the lattice, for the scenes that both comparisons have."""
    names, protocol = (contrast.higher, contrast.lower), dataset.study.protocol
    settings, seed = protocol.analysis, protocol.analysis.statistics.seed
    two = protocol.revised(comparisons={name: protocol.comparisons[name] for name in names})
    study, included = replace(dataset.study, protocol=two), dataset.trials.query("included")
    humans = human_maps(replace(dataset, study=study), settings)
    pairing = pair_up(study, humans, settings.map_window_s, {}, progress)
    lattice = lattice_for(humans, settings.binarise)
    higher, lower = ({p.scene: p for p in pairing.pairs if p.comparison == name} for name in names)
    both = {s: in_same_windows(pair, lower[s]) for s, pair in higher.items() if s in lower}
    scenes = [scene for scene, (pair, _) in both.items() if pair.parts]
    pairs = [both[scene][side] for side in (0, 1) for scene in scenes]
    _check_size(scenes, pairs, list(pairing.missing.values()))
    groups = dict(zip(included["participant"], included["group"], strict=True))
    bootstrap = Bootstrap(groups, MOST_BOOTSTRAPS, seed)

    def score(pair: MapPair) -> Floats:
        scorer = AgreementOnLattice(pair.humans, lattice, settings)
        rng, sizes = generator_for(pair.viewers, seed), [len(h.participants) for h in pair.humans]
        halves = np.hstack([rng.random((_HALVES, n)).argsort() < _half(n) for n in sizes])
        maps = SceneMaps(pair.scene, pairing, settings, cache)
        model = partial(maps.model_on_lattice, lattice=lattice, sampled=cache)
        with np.errstate(invalid="ignore", divide="ignore"):
            found, halved = influences(pair, scorer, model), weighted(pair, scorer, halves, model)
        return np.vstack([found[0], halved, bootstrap.changes(pair.viewers_by_side, found[1:])])

    def of_scene(pair: MapPair) -> Floats:
        return over_windows(map(score, pair.parts))

    scores = np.array(in_threads(of_scene, pairs, "Resampling viewers", progress), float)
    scores = scores.reshape(2, len(scenes), -1, len(AGREEMENT))
    parts = [part for pair in pairs for part in pair.parts]
    viewers = np.array([len(human.participants) for pair in parts for human in pair.humans])
    return PilotScores(
        scores[:, :, 0],
        scores[:, :, 1 : 1 + _HALVES],
        scores[:, :, 1 + _HALVES :],
        float((1 / viewers).sum() / sum(1 / _half(n) for n in viewers)),
        len({name for pair in pairs for name in pair.viewers}),
    )


def _half(viewers: int) -> int:
    return (viewers + 1) // 2


def _check_size(scenes: Sequence[str], pairs: Sequence[MapPair], reasons: Sequence[str]) -> None:
    if len(scenes) < FEWEST:
        why = f" Some are missing: {reasons[0].rstrip('.')}." if reasons else ""
        raise GazelabError(
            f"The pilot has both comparisons for {len(scenes)} of its scenes, and a forecast needs "
            f"{FEWEST}.{why}"
        )
    if np.median([len(human.participants) for pair in pairs for human in pair.humans]) < 2:
        raise GazelabError(
            "Most of the pilot's heatmaps have one viewer, which cannot show what more viewers "
            "would add. Record at least two participants in each group."
        )


def from_viewers(scores: PilotScores, column: int, difference: float | None = None) -> Forecast:
    """For one of `AGREEMENT`. A stated difference is the same at every size.

    Maps of more viewers agree better, and two comparisons do not gain alike. So each is carried on
    from half of the pilot's viewers through all of them, by the Spearman-Brown formula: the
    inverse of the agreement is a straight line in the inverse of the viewers.
    """
    defined = np.isfinite(scores.observed[..., column]).all(0)
    if (scenes := int(defined.sum())) < FEWEST:
        raise GazelabError("The pilot's maps are too even for this metric. Choose another.")
    observed, halved, bootstrap = (each[..., column][:, defined] for each in scores[:3])
    differences, moved = observed[0] - observed[1], bootstrap[0] - bootstrap[1]
    error = Estimate.of(differences[:, None], moved[..., None], scores.participants).error.item()
    between = differences.var(ddof=1) / scenes
    # What halving the viewers adds to the scenes' spread shows how much of it is the viewers'.
    added = np.nanvar(halved[0] - halved[1], 0, ddof=1).mean() / scenes - between
    noise = float(np.clip(added / (1 / scores.kept - 1), 0, between))
    whole, half = (defined_mean(each.reshape(2, -1), 1).clip(1e-3) for each in (observed, halved))
    slope = ((1 / half - 1 / whole) / (1 / scores.kept - 1)).clip(0)
    slope = np.minimum(slope, (1 / whole - 1).clip(0))  # No agreement is above 1.

    def growth(more: Floats) -> Floats:
        gains = 1 / (1 / whole + slope * (1 / more[..., None] - 1)) - whole
        return np.asarray(1 + (gains[..., 0] - gains[..., 1]) / (differences.mean() or np.inf))

    return Forecast(
        differences.mean() if difference is None else abs(difference),
        scores.participants,
        scenes,
        max(error**2 - between, 0),
        between - noise,
        noise,
        of_heatmaps=True,
        growth=growth if difference is None else np.ones_like,
        measured_spread=True,
        measured_difference=difference is None,
    )
