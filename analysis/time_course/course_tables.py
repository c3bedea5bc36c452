"""The tables of the effects' time courses and of their clusters."""

from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from gazelab.analysis.dataset import Dataset
from gazelab.analysis.effects.measurements import SHARE
from gazelab.analysis.effects.selection import effect_rows
from gazelab.analysis.observations import Observations
from gazelab.analysis.statistics.intervals import generator_for
from gazelab.analysis.time_course.clusters import ClusterTest, cluster_test
from gazelab.analysis.time_course.curves import Curves, band
from gazelab.analysis.time_course.trial_curves import TrialCurves
from gazelab.errors import ArgumentError
from gazelab.geometry import Floats
from gazelab.protocols.schema.effects import Effect
from gazelab.protocols.schema.pupil import PUPIL_MEASURES
from gazelab.stimuli.scenes import Scene

_COURSE_COLUMNS = (
    *("effect", "level", "time_s", "value", "low", "high"),
    *("n_participants", "n_trials", "unit", "align"),
)
_CLUSTER_COLUMNS = (
    *("effect", "start_s", "end_s", "difference", "mass", "p_value", "p_adjusted"),
    *("design", "n_participants", "n_items", "unit", "align", "note"),
)
NO_CLUSTER = "The levels differ too little in any bin to form a cluster."


def course_tables(
    dataset: Dataset, scenes: Mapping[str, Scene], observations: Observations
) -> dict[str, pd.DataFrame]:
    """`time_course` and `clusters`, if any effect is on an area or on the pupil.

    Each such effect has a row in `clusters`, if only to say why it has none.
    """
    with threadpool_limits(1):  # The matrices are so narrow that threads only wait for each other.
        return _tables(dataset, scenes, observations)


def _tables(
    dataset: Dataset, scenes: Mapping[str, Scene], observations: Observations
) -> dict[str, pd.DataFrame]:
    protocol, table = dataset.study.protocol, observations.table
    settings, statistics = protocol.analysis.time_course, protocol.analysis.statistics
    source, courses = TrialCurves(dataset, scenes), []
    clusters: list[dict[str, Any]] = []
    for name, typed in protocol.effects.items():
        effect = typed.spelled_as(table.columns)
        is_pupil = effect.measure in PUPIL_MEASURES
        if not is_pupil and observations.levels.get(effect.measure) != "area":
            continue
        unit = next(iter(table["pupil_unit"].dropna()), None) if is_pupil else SHARE
        common = {"effect": name, "unit": unit, "align": (align := effect.align or settings.align)}
        try:
            curves, bins = source.of(effect, effect_rows(table, effect), align)
        except ArgumentError as error:
            clusters.append({**common, "note": str(error)})
            continue
        edges_s = np.arange(bins.start, bins.stop + 1) * settings.bin_s
        for level in _levels(effect, curves, edges_s, statistics.confidence):
            courses.append(level.assign(**common))
        test = ClusterTest(reason="No test was asked for: time_course.permutations is 0.")
        if settings.permutations:
            draw = generator_for(name, statistics.seed)
            test = cluster_test(curves, effect.signs, settings.permutations, draw)
        clusters += [common | row for row in _clusters(test, edges_s, 1 - statistics.confidence)]
    if not clusters:
        return {}
    found = pd.DataFrame(clusters).reindex(columns=list(_CLUSTER_COLUMNS))
    tests = found.loc[found["design"].notna(), "effect"].nunique()
    found["p_adjusted"] = (found["p_value"] * tests).clip(upper=1)
    course = pd.concat(courses, ignore_index=True) if courses else pd.DataFrame()
    return {
        "time_course": course.reindex(columns=list(_COURSE_COLUMNS)),
        "clusters": found.astype(dict.fromkeys(("n_participants", "n_items"), "Int64")),
    }


def _levels(
    effect: Effect, curves: Curves, edges_s: Floats, confidence: float
) -> Iterator[pd.DataFrame]:
    middles_s = ((edges_s[1:] + edges_s[:-1]) / 2).round(6)
    for cell, label in enumerate(effect.cells):
        if (curves.cell == cell).any():
            value, low, high, participants, trials = band(curves, cell, confidence)
            if effect.measure not in PUPIL_MEASURES:
                low, high = low.clip(0, 1), high.clip(0, 1)
            level = pd.DataFrame({"time_s": middles_s, "value": value, "low": low, "high": high})
            yield level.assign(level=label, n_participants=participants, n_trials=trials)


def _clusters(test: ClusterTest, edges_s: Floats, alpha: float) -> Iterator[dict[str, Any]]:
    notes = [test.reason or NO_CLUSTER] * (not test.clusters)
    if test.least_p > alpha:
        notes.append(
            f"With so few participants or scenes, no p can be below {test.least_p:.2g}, however "
            "large the effect."
        )
    common: dict[str, Any] = {"note": " ".join(notes)}
    if test.reason is None:
        common |= {
            "design": test.design,
            "n_participants": test.participants,
            "n_items": test.items,
        }
    if not test.clusters:
        yield common
    for start, stop, difference, mass, p_value in test.clusters:
        span_s = {"start_s": edges_s[start].round(6), "end_s": edges_s[stop].round(6)}
        yield {**common, **span_s, "difference": difference, "mass": mass, "p_value": p_value}
