"""From fixations to every table that compares maps."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from math import prod
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.comparisons import summary_tables as summary
from gazelab.analysis.comparisons.metrics_by_scene import SceneMaps
from gazelab.analysis.comparisons.paired_maps import Pairing, pair_up
from gazelab.analysis.comparisons.window_table import windows_table
from gazelab.analysis.dataset import Dataset
from gazelab.analysis.maps.baselines import ViewingBias, ViewingBiases
from gazelab.analysis.maps.human_maps import human_maps
from gazelab.analysis.maps.trails import clip_trails
from gazelab.analysis.statistics.map_pairs import MapPair, over_windows
from gazelab.analysis.statistics.resampling_lattice import Lattice, lattice_for
from gazelab.analysis.threads import in_threads
from gazelab.geometry import Floats
from gazelab.progress import Progress
from gazelab.protocols.schema.analysis import AnalysisSettings
from gazelab.study import Study

T = TypeVar("T")
_BUNDLE = "comparisons"


class _PairScores(NamedTuple):
    """All that is taken from a pair of maps while they are in memory."""

    agreement: tuple[Floats, str]
    prediction: Floats


@dataclass(frozen=True, eq=False)
class Comparer:
    dataset: Dataset
    models: Mapping[str, Callable[..., Any]]
    cache: Cache
    progress: Progress

    @property
    def study(self) -> Study:
        return self.dataset.study

    @cached_property
    def pairing(self) -> Pairing:
        """Under the protocol's own settings."""
        return self._paired(self.study.protocol.analysis)

    def quick_tables(
        self, settings: AnalysisSettings | None = None, step: str = "Comparing maps"
    ) -> dict[str, pd.DataFrame]:
        """The agreement metrics alone."""
        pairing = self._paired(settings) if settings else self.pairing
        settings = settings or self.study.protocol.analysis
        scores = self._by_pair(pairing, settings, step, SceneMaps.agreement)
        return self._summaries(pairing, scores)

    def full_tables(self) -> dict[str, pd.DataFrame]:
        """With the metrics on fixations and the statistics."""
        # The models' maps on the lattice are large and quickly made, so they last for one run.
        with (
            TemporaryDirectory(prefix="gazelab-lattice-") as folder,
            self.cache.bundle(_BUNDLE) as results,
        ):
            return self._full_tables(results, Cache(Path(folder)))

    def _full_tables(self, results: Cache, sampled: Cache) -> dict[str, pd.DataFrame]:
        settings, pairing = self.study.protocol.analysis, self.pairing
        lattice = lattice_for(pairing.humans, settings.binarise)
        biases = {side: ViewingBias(own, lattice.fine) for side, own in pairing.humans.items()}

        def score(maps: SceneMaps, pair: MapPair) -> _PairScores:
            scores = _PairScores(maps.agreement(pair), maps.prediction(pair, biases))
            if pair.has_model and settings.statistics.resamples and maps.holds(pair.second):
                maps.model_on_lattice(pair, lattice, sampled)  # While its map is at hand.
            return scores

        scores = self._by_pair(pairing, settings, "Comparing maps", score)
        predicted = {part: each.prediction for part, each in scores.items()}
        agreement = {part: each.agreement for part, each in scores.items()}
        tables = self._summaries(pairing, agreement, predicted)
        tables["predictions"] = summary.predictions_table(
            {pair: over_windows(predicted[part] for part in pair.parts) for pair in pairing.pairs}
        )
        if settings.statistics.resamples:
            tables |= self._statistics(scores, lattice, biases, results, sampled)
        return tables

    def _statistics(
        self,
        scores: Mapping[MapPair, _PairScores],
        lattice: Lattice,
        biases: ViewingBiases,
        results: Cache,
        sampled: Cache,
    ) -> dict[str, pd.DataFrame]:
        # These import SciPy, which a quick analysis need not wait for.
        from gazelab.analysis.statistics.resampling import Resampler
        from gazelab.analysis.statistics.statistics_tables import statistics_tables

        included = self.dataset.trials.query("included")
        groups = dict(zip(included["participant"], included["group"], strict=True))
        protocol, pairing = self.study.protocol, self.pairing

        def model(part: MapPair) -> Arrays:
            maps = SceneMaps(part.scene, pairing, protocol.analysis, results)
            return maps.model_on_lattice(part, lattice, sampled)

        resampler = Resampler(
            protocol.analysis,
            groups,
            pairing.humans,
            pairing.pairs,
            lattice,
            model,
            biases,
            results,
        )
        exact = {pair: np.r_[each.agreement[0], each.prediction] for pair, each in scores.items()}
        return statistics_tables(protocol, pairing.pairs, exact, resampler, self.progress)

    @cached_property
    def trails(self) -> pd.DataFrame:
        return clip_trails(self.dataset)

    def _paired(self, settings: AnalysisSettings) -> Pairing:
        humans = human_maps(self.dataset, settings, self.trails)
        return pair_up(self.study, humans, settings.map_window_s, self.models, self.progress)

    def _by_pair(
        self,
        pairing: Pairing,
        settings: AnalysisSettings,
        step: str,
        score: Callable[[SceneMaps, MapPair], T],
    ) -> dict[MapPair, T]:
        """`score` for the parts of every pair."""

        def work(scene: str) -> dict[MapPair, T]:
            maps = SceneMaps(scene, pairing, settings, results)
            return {part: score(maps, part) for part in maps.parts()}

        scenes = list(dict.fromkeys(which.scene for which in pairing.maps))
        px_each = max((prod(self.study.scenes[scene].shape) for scene in scenes), default=1)
        with self.cache.bundle(_BUNDLE) as results:
            done = in_threads(work, scenes, step, self.progress, px_each=px_each)
        return {part: scores for each in done for part, scores in each.items()}

    def _summaries(
        self,
        pairing: Pairing,
        scores: Mapping[MapPair, tuple[Floats, str]],
        predicted: Mapping[MapPair, Floats] | None = None,
    ) -> dict[str, pd.DataFrame]:
        comparisons = summary.comparisons_table(self.study, pairing, scores)
        means = summary.summary_table(self.study, pairing, comparisons)
        ranks = summary.rank_agreement_table(comparisons, means)
        tables = {"comparisons": comparisons, "summary": means, "rank_agreement": ranks}
        if clips := [pair for pair in pairing.pairs if pair.is_of_clips]:
            tables["windows"] = windows_table(self.study, clips, scores, predicted or {})
        return tables
