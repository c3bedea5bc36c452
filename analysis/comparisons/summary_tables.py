"""The tables of comparisons: by scene, and averaged over the scenes."""

from collections.abc import Mapping
from itertools import combinations

import numpy as np
import pandas as pd

from gazelab.analysis.comparisons.paired_maps import Pairing
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.metrics.formulas import AGREEMENT_METRICS, MAP_KINDS, PREDICTION
from gazelab.analysis.models import ModelMap
from gazelab.analysis.statistics.map_pairs import MapPair
from gazelab.geometry import Floats
from gazelab.protocols.schema.comparisons import ModelSide
from gazelab.protocols.schema.conditions import Condition
from gazelab.study import Study

_METRICS = list(AGREEMENT_METRICS)
_FEWEST_COMBINED = 3


def comparisons_table(
    study: Study, pairing: Pairing, scores: Mapping[MapPair, tuple[Floats, str]]
) -> pd.DataFrame:
    """A row for each comparison, scene and kind of map. What is undefined has its reason."""
    found = {(pair.comparison, pair.scene): result for pair, result in scores.items()}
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
    return pd.DataFrame(rows, columns=columns).astype(types)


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
    """What lies in `maps/`: `file` with .npz is the numbers, and with .jpg the picture."""
    rows = []
    for which, source in pairing.maps.items():
        side = which.side
        row: dict[str, object] = {"scene": which.scene, **dict(side), "file": which.stem}
        if isinstance(side, Condition) and isinstance(source, HumanMap):
            row |= {"condition": side.label, "source": "", "map_reason": ""}
            row |= {"viewers": len(source.participants), "map_fixations": len(source.x_px)}
        elif isinstance(side, ModelSide) and isinstance(source, ModelMap):
            row |= {"source": pairing.runs[side].label, "map_reason": source.reason or ""}
        rows.append({"task": None, "model": None, "condition": None} | row)
    columns = ["scene", "modality", "task", "condition", "model", "file"]
    columns += ["viewers", "map_fixations", "source", "map_reason"]
    return pd.DataFrame(rows, columns=columns).astype(
        {"viewers": "Int64", "map_fixations": "Int64"}
    )
