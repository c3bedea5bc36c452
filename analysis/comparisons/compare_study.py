"""From fixations to every table that compares maps."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from math import prod
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.comparisons import summary_tables as summary
from gazelab.analysis.comparisons.metrics_by_scene import SceneMaps
from gazelab.analysis.comparisons.paired_maps import Pairing, pair_up
from gazelab.analysis.dataset import Dataset
from gazelab.analysis.maps.baselines import ViewingBias, ViewingBiases
from gazelab.analysis.maps.grids import scene_grids
from gazelab.analysis.maps.human_maps import HumanMaps, human_maps
from gazelab.analysis.statistics.map_pairs import MapPair
from gazelab.analysis.statistics.resampling_lattice import Lattice, lattice_for
from gazelab.analysis.threads import in_threads
from gazelab.geometry import Floats
from gazelab.progress import Progress
from gazelab.protocols.schema.analysis import AnalysisSettings
from gazelab.study import Study

T = TypeVar("T")


class _PairScores(NamedTuple):
    """All that is taken from a pair of maps while they are in memory."""

    agreement: tuple[Floats, str]
    prediction: Floats
    model: Arrays | None
    """On the lattice, if the pair has a model and will be resampled."""


@dataclass(frozen=True, eq=False)
class Comparer:
    dataset: Dataset
    models: Mapping[str, Callable[..., Any]]
    cache: Cache
    progress: Progress

    @property
    def study(self) -> Study:
        return self.dataset.study

    def quick_tables(
        self, settings: AnalysisSettings | None = None, step: str = "Comparing maps"
    ) -> dict[str, pd.DataFrame]:
        """The agreement metrics alone."""
        settings = settings or self.study.protocol.analysis
        pairing = self._paired(settings)
        scores = self._by_pair(pairing, settings, step, SceneMaps.agreement)
        return self._summaries(pairing, scores)

    def full_tables(self, folder: Path) -> dict[str, pd.DataFrame]:
        """With the metrics on fixations and the statistics. The maps are written to `folder`."""
        settings = self.study.protocol.analysis
        pairing = self._paired(settings)
        lattice = lattice_for(pairing.humans)
        biases = {side: ViewingBias(own, lattice) for side, own in pairing.humans.items()}

        def score(maps: SceneMaps, pair: MapPair) -> _PairScores:
            resampled = pair.has_model and settings.statistics.resamples
            model = maps.model_on_lattice(pair.ids[1], lattice) if resampled else None
            return _PairScores(maps.agreement(pair), maps.prediction(pair, biases), model)

        (folder / "maps").mkdir()
        save = partial(SceneMaps.write_files, folder=folder / "maps", gaze=self.dataset.gaze)
        scores = self._by_pair(pairing, settings, "Comparing maps", score, save)
        tables = self._summaries(pairing, {pair: each.agreement for pair, each in scores.items()})
        tables["maps"] = summary.maps_table(pairing)
        tables["predictions"] = summary.predictions_table(
            {pair: each.prediction for pair, each in scores.items()}
        )
        if settings.statistics.resamples:
            tables |= self._statistics(pairing.humans, scores, lattice, biases)
        return tables

    def _statistics(
        self,
        humans: HumanMaps,
        scores: Mapping[MapPair, _PairScores],
        lattice: Lattice,
        biases: ViewingBiases,
    ) -> dict[str, pd.DataFrame]:
        # These import SciPy, which a quick analysis need not wait for.
        from gazelab.analysis.statistics.resampling import Resampler
        from gazelab.analysis.statistics.statistics_tables import statistics_tables

        included = self.dataset.trials.query("included")
        groups = dict(zip(included["participant"], included["group"], strict=True))
        models = {pair.ids[1]: each.model for pair, each in scores.items() if each.model}
        protocol = self.study.protocol
        resampler = Resampler(
            protocol.analysis, groups, humans, lattice, models, biases, self.cache
        )
        exact = {pair: np.r_[each.agreement[0], each.prediction] for pair, each in scores.items()}
        return statistics_tables(protocol, exact, resampler, self.progress)

    def _paired(self, settings: AnalysisSettings) -> Pairing:
        grids = scene_grids(
            self.study.scenes, self.dataset.trials.query("included and fixations > 0")
        )
        humans = human_maps(self.dataset, grids, settings)
        return pair_up(self.study, humans, grids, self.models, self.progress)

    def _by_pair(
        self,
        pairing: Pairing,
        settings: AnalysisSettings,
        step: str,
        score: Callable[[SceneMaps, MapPair], T],
        finish: Callable[[SceneMaps], None] = lambda _: None,
    ) -> dict[MapPair, T]:
        def work(scene: str) -> dict[MapPair, T]:
            maps = SceneMaps(self.study, scene, pairing, settings, self.cache)
            scores = {pair: score(maps, pair) for pair in maps.pairs}
            finish(maps)
            return scores

        scenes = list(dict.fromkeys(which.scene for which in pairing.maps))
        px_each = max((prod(self.study.scenes[scene].shape) for scene in scenes), default=1)
        done = in_threads(work, scenes, step, self.progress, px_each=px_each)
        found = {pair: scores for each in done for pair, scores in each.items()}
        return {pair: found[pair] for pair in pairing.pairs}

    def _summaries(
        self, pairing: Pairing, scores: Mapping[MapPair, tuple[Floats, str]]
    ) -> dict[str, pd.DataFrame]:
        comparisons = summary.comparisons_table(self.study, pairing, scores)
        means = summary.summary_table(self.study, pairing, comparisons)
        ranks = summary.rank_agreement_table(comparisons, means)
        return {"comparisons": comparisons, "summary": means, "rank_agreement": ranks}
