"""From fixations to every table that compares maps."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from math import prod
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.comparisons import summary_tables as summary
from gazelab.analysis.comparisons.metrics_by_scene import SceneMaps
from gazelab.analysis.comparisons.sides import MapId, MapPair, Pairing, pair_up
from gazelab.analysis.dataset import Dataset
from gazelab.analysis.maps.baselines import ViewingBias
from gazelab.analysis.maps.grids import scene_grids
from gazelab.analysis.maps.human_maps import HumanMap, human_maps
from gazelab.analysis.statistics.lattice import lattice_for
from gazelab.analysis.statistics.permutation_test import Draws
from gazelab.analysis.statistics.resampling import Resampler
from gazelab.analysis.threads import in_threads
from gazelab.geometry import Floats
from gazelab.progress import Progress
from gazelab.protocols.schema.analysis import AnalysisSettings, Binarise
from gazelab.protocols.schema.protocol import Cell
from gazelab.session.info import Source
from gazelab.study import Study

T = TypeVar("T")
_SHARES = 0.25, 0.5, 0.75, 0.9
_SIGMAS_DEG = 0.5, 1.0, 2.0


@dataclass(frozen=True, eq=False)
class Comparer:
    study: Study
    dataset: Dataset
    models: Mapping[str, Callable[..., Any]]
    cache: Cache
    progress: Progress

    def quick_tables(
        self, settings: AnalysisSettings | None = None, step: str = "Comparing maps"
    ) -> dict[str, pd.DataFrame]:
        """The paper's five metrics alone."""
        settings = settings or self.study.protocol.analysis
        _, pairing = self._paired(settings)
        scores = self._by_pair(pairing, settings, step, SceneMaps.agreement)
        return self._summaries(pairing, scores)

    def full_tables(self, folder: Path, gaze: Source) -> dict[str, pd.DataFrame]:
        """With the metrics on fixations and the statistics. The maps are written to `folder`."""
        protocol, settings = self.study.protocol, self.study.protocol.analysis
        seen, pairing = self._paired(settings)
        lattice = lattice_for(seen.values())
        conditions: dict[tuple[str, str | None], dict[str, HumanMap]] = defaultdict(dict)
        for cell, human in seen.items():
            conditions[cell.modality, cell.task][cell.scene] = human
        elsewhere = {key: ViewingBias(scenes, lattice) for key, scenes in conditions.items()}
        predicted: dict[MapPair, Floats] = {}
        sketches: dict[MapId, Arrays] = {}

        def score(maps: SceneMaps, pair: MapPair) -> tuple[Floats, str]:
            predicted[pair] = maps.prediction(pair, elsewhere)
            if pair.second_id.model and settings.statistics.resamples:
                sketches[pair.second_id] = maps.model_on_lattice(pair.second_id, lattice)
            return maps.agreement(pair)

        (folder / "maps").mkdir()
        scores = self._by_pair(
            pairing,
            settings,
            "Comparing maps",
            score,
            lambda maps: maps.write_files(folder / "maps", gaze),
        )
        tables = self._summaries(pairing, scores)
        tables["maps"] = summary.maps_table(pairing)
        tables["predictions"] = summary.predictions_table(
            {pair: predicted[pair] for pair in scores}
        )
        if settings.statistics.resamples:
            from gazelab.analysis.statistics.statistics_tables import (
                statistics_tables,
            )  # Imports SciPy.

            included = self.dataset.trials.query("included")
            groups = dict(zip(included["participant"], included["group"], strict=True))
            draws = Draws(groups, settings.statistics.resamples, settings.statistics.seed)
            resampler = Resampler(settings, lattice, draws, sketches, elsewhere, self.cache)
            exact = {pair: np.r_[values, predicted[pair]] for pair, (values, _) in scores.items()}
            tables |= statistics_tables(protocol, exact, seen, resampler, self.progress)
        return tables

    def sensitivity_table(self) -> pd.DataFrame:
        """The summary under other binarisations and kernel widths, one change at a time."""
        chosen = self.study.protocol.analysis
        rules = [
            chosen.binarise,
            *(Binarise(share=share) for share in _SHARES),
            Binarise(method="otsu"),
        ]
        variants = [
            ("binarise", chosen.model_copy(update={"binarise": r})) for r in dict.fromkeys(rules)
        ]
        variants += [
            ("sigma_deg", chosen.model_copy(update={"sigma_deg": sigma_deg}))
            for sigma_deg in sorted({chosen.sigma_deg, *_SIGMAS_DEG})
        ]
        tables = [
            self.quick_tables(settings, f"Sensitivity {number} of {len(variants)}")[
                "summary"
            ].assign(
                varied=varied,
                binarise=settings.binarise.method,
                share=np.nan if settings.binarise.method == "otsu" else settings.binarise.share,
                sigma_deg=settings.sigma_deg,
                chosen=settings == chosen,
            )
            for number, (varied, settings) in enumerate(variants, 1)
        ]
        return pd.concat(tables, ignore_index=True)

    def _paired(self, settings: AnalysisSettings) -> tuple[dict[Cell, HumanMap], Pairing]:
        in_maps = self.dataset.trials.query("included and fixations > 0")
        grids = scene_grids(self.study.scenes, in_maps)
        seen = human_maps(self.dataset, grids, settings)
        return seen, pair_up(self.study, seen, grids, self.models, self.progress)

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
