"""The tables of comparisons: by scene, and averaged over the scenes."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations

import numpy as np
import pandas as pd

from gazelab.analysis.comparisons.paired_maps import Pairing
from gazelab.analysis.comparisons.window_table import TOO_FEW
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.metrics.formulas import AGREEMENT_METRICS, MAP_KINDS, PREDICTION
from gazelab.analysis.models import ModelMap
from gazelab.analysis.statistics.map_pairs import MapPair, over_windows
from gazelab.geometry import Floats
from gazelab.protocols.schema.comparisons import ModelSide
from gazelab.protocols.schema.conditions import Condition
from gazelab.study import Study

_METRICS = list(AGREEMENT_METRICS)
_FEWEST_COMBINED = 3
TAKEN_WHOLE = "a clip is taken whole against a still image"


def comparisons_table(
    study: Study, pairing: Pairing, scores: Mapping[MapPair, tuple[Floats, str]]
) -> pd.DataFrame:
    """A row for each comparison, scene and kind of map, from the scores of the pairs' parts.

    What is undefined has its reason.
    """
    found = {(pair.comparison, pair.scene): _of_scene(pair, scores) for pair in pairing.pairs}
    undefined = np.full(len(MAP_KINDS) * len(_METRICS), np.nan)
    rows = []
    for name, row in study.protocol.comparisons.items():
        for scene in pairing.scenes[name]:
            values, reason = found.get((name, scene)) or (undefined, pairing.missing[name, scene])
            sides = (pairing.maps.get(MapId(scene, side)) for side in (row.a, row.b))
            viewers = [len(s.participants) if isinstance(s, HumanMap) else None for s in sides]
            for kind, five in zip(MAP_KINDS, values.reshape(len(MAP_KINDS), -1), strict=True):
                rows.append(
                    (name, scene, kind, *five, *viewers, reason * bool(np.isnan(five).any()))
                )
    columns = ["comparison", "scene", "maps", *_METRICS, "viewers_a", "viewers_b", "reason"]
    types = dict.fromkeys(_METRICS, "float64") | dict.fromkeys(("viewers_a", "viewers_b"), "Int64")
    table = pd.DataFrame(rows, columns=columns).astype(types)
    if any(pair.is_of_clips for pair in pairing.pairs):
        counts = {
            (pair.comparison, pair.scene): sum(np.isfinite(scores[p][0]).any() for p in pair.parts)
            for pair in pairing.pairs
            if pair.is_of_clips
        }
        keys = zip(table["comparison"], table["scene"], strict=True)
        table["windows"] = pd.Series([counts.get(key) for key in keys]).astype("Int64")
    return table


def _of_scene(pair: MapPair, scores: Mapping[MapPair, tuple[Floats, str]]) -> tuple[Floats, str]:
    values, reasons = zip(*(scores[part] for part in pair.parts), strict=True)
    return over_windows(values), next(filter(None, reasons), "")


def _clip_notes(pairs: Sequence[MapPair], scored_windows: int) -> Iterator[str]:
    """What a reader of one comparison's mean must know about its clips."""
    clips = [pair for pair in pairs if pair.is_of_clips]
    whole = sum((p.first.windows is None) != (p.second.windows is None) for p in pairs)
    if whole:
        yield f"{whole} of {len(pairs)} scenes: {TAKEN_WHOLE}"
    if 0 < len(clips) < len(pairs):
        yield f"{len(clips)} of {len(pairs)} scenes: scored in windows, which gives lower values"
    seen = sum(len(pair.parts) + len(pair.left_out) for pair in clips)
    if unseen := sum(len(pair.left_out) for pair in clips):
        yield f"{unseen} of {seen} windows: {TOO_FEW}"
    if empty := seen - unseen - scored_windows:
        yield f"{empty} of {seen} windows: a map is empty"


def summary_table(study: Study, pairing: Pairing, comparisons: pd.DataFrame) -> pd.DataFrame:
    """The means over scenes. A row that has no data stays, with the reason in `note`."""
    rows = []
    for kind in MAP_KINDS:
        for name, row in study.protocol.comparisons.items():
            own = comparisons[(comparisons["comparison"] == name) & (comparisons["maps"] == kind)]
            defined = int(own[_METRICS].notna().any(axis=1).sum())
            reasons = own["reason"][own["reason"] != ""].value_counts()
            notes = [
                f"{n} of {len(own)} scenes: {why}" if n < len(own) else str(why)
                for why, n in reasons.items()
            ]
            pairs = [pair for pair in pairing.pairs if pair.comparison == name]
            notes += _clip_notes(pairs, int(own["windows"].sum()) if "windows" in own else 0)
            labels = [pairing.runs[s].label for s in (row.a, row.b) if isinstance(s, ModelSide)]
            images = (
                study.scenes[scene].images.get(side.modality)
                for scene in own["scene"]
                for side in (row.a, row.b)
            )
            simulated = any(image.simulated for image in images if image)
            means = own[_METRICS].mean()
            rows.append((name, kind, defined, *means, "".join(labels), simulated, "; ".join(notes)))
    columns = ["comparison", "maps", "n_scenes", *_METRICS, "source", "image_simulated", "note"]
    table = pd.DataFrame(rows, columns=columns).astype(dict.fromkeys(_METRICS, float))
    by_kind = table.groupby("maps")[_METRICS]
    least = by_kind.transform("min")
    scaled = (table[_METRICS] - least) / (by_kind.transform("max") - least)
    combined = scaled.mean(axis=1).where(table[_METRICS].notna().all(axis=1))
    table.insert(columns.index("source"), "combined", combined)
    return table


def shows_combined(rows: pd.DataFrame) -> bool:
    """For the summary's rows of one kind of map. Of two, the better gets 1 however poor it is."""
    return "combined" in rows and bool(rows["combined"].count() >= _FEWEST_COMBINED)


def predictions_table(predicted: Mapping[MapPair, Floats]) -> pd.DataFrame:
    """The metrics on the fixations themselves, by comparison and scene."""
    rows = [(pair.comparison, pair.scene, *values) for pair, values in predicted.items()]
    return pd.DataFrame(rows, columns=["comparison", "scene", *(name for _, name in PREDICTION)])


def rank_agreement_table(comparisons: pd.DataFrame, summary: pd.DataFrame) -> pd.DataFrame:
    """Spearman's correlation between metrics, over the pairs of maps and over the table's rows."""
    rows = []
    for over, table in (("scenes", comparisons), ("comparisons", summary)):
        for kind in MAP_KINDS:
            values = table.loc[table["maps"] == kind, _METRICS].dropna()
            rho = values.rank().corr(min_periods=3)
            rows += [
                (over, kind, a, b, len(values), rho.at[a, b]) for a, b in combinations(_METRICS, 2)
            ]
    return pd.DataFrame(rows, columns=["over", "maps", "metric_a", "metric_b", "n", "spearman"])


def maps_table(pairing: Pairing) -> pd.DataFrame:
    """A row for each map. `file` is its name in `maps/`, if the files are asked for."""
    rows = []
    for which, source in pairing.maps.items():
        side = which.side
        row: dict[str, object] = {"scene": which.scene, **dict(side), "file": which.stem}
        if isinstance(side, Condition) and isinstance(source, HumanMap):
            row |= {"condition": side.label, "source": "", "map_reason": ""}
            row |= {"viewers": len(source.participants), "map_fixations": len(source.x_px)}
            if source.windows is not None:  # Its points are pieces of looks.
                row["map_fixations"] = None
        elif isinstance(side, ModelSide) and isinstance(source, ModelMap):
            row |= {"source": pairing.runs[side].label, "map_reason": source.reason or ""}
        rows.append({"task": None, "model": None, "condition": None} | row)
    columns = ["scene", "modality", "task", "condition", "model", "file"]
    columns += ["viewers", "map_fixations", "source", "map_reason"]
    return pd.DataFrame(rows, columns=columns).astype(
        {"viewers": "Int64", "map_fixations": "Int64"}
    )
