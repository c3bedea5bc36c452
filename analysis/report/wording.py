"""Names, numbers and labels, written the same way on the page, in figures and in tables."""

import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import pandas as pd

from gazelab.analysis.metrics.formulas import AGREEMENT_METRICS, PREDICTION
from gazelab.analysis.results import Results
from gazelab.protocols.schema.comparisons import ModelSide
from gazelab.protocols.schema.conditions import Condition
from gazelab.protocols.steps import NO_IMAGE

ScoredOn = Literal["binary", "continuous", "fixations"]
"""What a table of comparisons scores: binary maps, continuous maps or fixations."""
NOTHING = "–"


class MetricWording(NamedTuple):
    title: str
    name: str
    meaning: str
    lower_is_better: bool = False


METRICS = {
    "ssim": MetricWording(
        "SSIM",
        "structural similarity",
        "How alike the maps are in small patches. An empty background in both keeps it high.",
    ),
    "cc": MetricWording(
        "CC", "correlation coefficient", "Pearson’s correlation between the pixels of two maps."
    ),
    "iou": MetricWording(
        "IoU",
        "intersection over union",
        "The area in both binary maps, divided by the area in either of them.",
    ),
    "sim": MetricWording("SIM", "similarity", "The mass that two maps share when each sums to 1."),
    "kls": MetricWording(
        "KLS", "Kullback–Leibler similarity", "1 minus the Jensen–Shannon divergence, in bits."
    ),
    "nss": MetricWording(
        "NSS",
        "normalised scanpath saliency",
        "How high the map is at the fixations, in standard deviations above its mean.",
    ),
    "auc_judd": MetricWording(
        "AUC-Judd",
        "area under the curve, after Judd",
        "How well the map tells fixated pixels from all others.",
    ),
    "sauc": MetricWording(
        "sAUC",
        "shuffled area under the curve",
        "How well the map tells this scene’s fixations from those on other scenes. A map gains "
        "nothing here by favouring the centre.",
    ),
    "kl": MetricWording(
        "KL",
        "Kullback–Leibler divergence",
        "How far the map departs from the viewers’ map. Lower is better.",
        True,
    ),
    "ig": MetricWording(
        "IG",
        "information gain",
        "How much better the map predicts fixations than a map of the other scenes’ fixations "
        "does, in bits per fixation.",
    ),
}
TABLE_TITLES: dict[ScoredOn, str] = {
    "binary": "Agreement between binary maps",
    "continuous": "Agreement between continuous maps",
    "fixations": "Prediction of fixations",
}

DETECTORS = {
    "adaptive": "gazelab’s adaptive detector",
    "tobii-ivt": "gazelab’s implementation of Tobii’s I-VT filter",
    "idt": "a dispersion threshold (I-DT)",
}


def metrics_of(kind: ScoredOn) -> tuple[str, ...]:
    return tuple(name for _, name in PREDICTION) if kind == "fixations" else AGREEMENT_METRICS


def stamp(results: Results) -> str:
    """What must not pass for a measurement of people on real images. Empty if all is real."""
    gaze = {"simulated": "Simulated gaze, not people", "mouse": "Mouse positions, not gaze"}
    simulated = of_images(results.trials)["image_simulated"]
    images = "Simulated images" if simulated.all() else "Some simulated images"
    parts = gaze.get(results.gaze), images if simulated.any() else None
    return " ".join(f"{part}." for part in parts if part)


def has_modalities(results: Results) -> bool:
    """Whether there is more than one. Otherwise the report does not speak of them."""
    found = {*results.trials["modality"].unique(), *results.maps.get("modality", ())}
    return len(found - {NO_IMAGE.modality}) > 1


def of_images(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the rows of trials that had no image."""
    return rows[rows["scene"] != NO_IMAGE.scene]


def titled(results: Results, table: pd.DataFrame) -> pd.DataFrame:
    """With `title`: each row's condition in words, or else its model, or else its task."""
    if "condition" in table:
        labels = table["condition"].fillna(table.get("source", ""))
    else:
        labels = table["task"].map(lambda task: Condition(task=task).label, na_action="ignore")
    if has_modalities(results):
        labels = (
            labels.astype(object)
            + ", "
            + table["modality"].astype(object).replace(NO_IMAGE.modality, "no image")
        )
    return table.assign(title=labels)


def sides_of(results: Results, comparison: str) -> list[str]:
    """The two things that a comparison sets against each other, in words."""
    row, summary = results.study.protocol.comparisons[comparison], results.summary
    source = summary.loc[summary["comparison"] == comparison, "source"].iloc[0]
    modality = ", {}" if has_modalities(results) else ""
    return [
        source if isinstance(side, ModelSide) else side.label + modality.format(side.modality)
        for side in (row.a, row.b)
    ]


def score_name(kind: str, metric: str) -> str:
    return METRICS[metric].title + f" on {kind} maps" * (kind != "fixations")


def abbreviations(results: Results, metrics: Iterable[str] = ()) -> str:
    """The study's own short forms, and those of some metrics, as a sentence."""
    terms = {**results.study.protocol.reporting.abbreviations}
    terms |= {METRICS[metric].title: METRICS[metric].name for metric in metrics}
    return "; ".join(f"{short}: {long.rstrip('.')}" for short, long in terms.items()) + "." * bool(
        terms
    )


def number(value: Any, digits: int = 3) -> str:
    if pd.isna(value) or math.isinf(value):
        return NOTHING
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


def p_text(value: float) -> str:
    """With no zero before the point, as in the effects' sentences."""
    return "< .001" if value < 0.001 else "> .999" if value > 0.999 else number(value).lstrip("0")


def p_equals(value: float) -> str:
    return f"p {'= ' if 0.001 <= value <= 0.999 else ''}{p_text(value)}"


def seconds(value: float) -> str:
    return f"{value + 0.0:g}".replace("-", "−")


def capitalised(words: str) -> str:
    return words[:1].upper() + words[1:]


def level(results: Results) -> str:
    """The intervals' confidence level."""
    return f"{100 * results.study.protocol.analysis.statistics.confidence:g}%"


def alpha(results: Results) -> float:
    """The level at which a test counts, to match the intervals."""
    return round(1 - results.study.protocol.analysis.statistics.confidence, 9)


def mean_and_sd(values: "pd.Series[Any]", digits: int, unit: str) -> str:
    spread = f" (SD {number(values.std(), digits)}{unit})" if values.count() > 1 else ""
    return f"{number(values.mean(), digits)}{unit}{spread}"


def span(values: "pd.Series[Any]", digits: int) -> str:
    return joined((number(values.min(), digits), number(values.max(), digits)), "to")


def between(counts: "pd.Series[int]", noun: str) -> str:
    return f"{counts.min()} to " * int(counts.min() < counts.max()) + counted(counts.max(), noun)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(words: Iterable[str], last: str = "and") -> str:
    """'a, b and c', each distinct word once."""
    distinct = list(dict.fromkeys(words))
    return f" {last} ".join(filter(None, (", ".join(distinct[:-1]), *distinct[-1:])))
