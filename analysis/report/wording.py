"""Names, numbers and labels, written the same way on the page, in figures and in tables."""

import math
from collections.abc import Iterable
from typing import Any, Literal, NamedTuple

import pandas as pd

from gazelab.analysis.metrics.formulas import AGREEMENT_METRICS, PREDICTION
from gazelab.analysis.results import Results
from gazelab.protocols.schema.conditions import Condition
from gazelab.protocols.steps import NO_IMAGE

ScoredOn = Literal["binary", "continuous", "fixations"]
"""What a table of comparisons scores: binary maps, continuous maps or fixations."""
NOTHING = "–"


class MetricWording(NamedTuple):
    title: str
    meaning: str
    lower_is_better: bool = False


METRICS = {
    "ssim": MetricWording(
        "SSIM", "Likeness of local structure. A shared empty background keeps it high."
    ),
    "cc": MetricWording("CC", "Pearson’s correlation between the pixels of two maps."),
    "iou": MetricWording("IoU", "Intersection over union, always of the binary maps."),
    "sim": MetricWording("SIM", "The mass that two maps share when each sums to 1."),
    "kls": MetricWording("KLS", "1 minus the Jensen–Shannon divergence, in bits."),
    "nss": MetricWording("NSS", "The map at the fixations, in standard deviations above its mean."),
    "auc_judd": MetricWording("AUC-Judd", "How well the map tells fixated pixels from all others."),
    "sauc": MetricWording(
        "sAUC", "Shuffled AUC: against other scenes’ fixations, so no centre bias."
    ),
    "kl": MetricWording("KL", "Divergence from the viewers’ map. Lower is better.", True),
    "ig": MetricWording("IG", "Information gain over the centre bias, in bits for each fixation."),
}
TABLE_TITLES: dict[ScoredOn, str] = {
    "binary": "Agreement between binary maps",
    "continuous": "Agreement between continuous maps",
    "fixations": "Prediction of fixations",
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


def number(value: Any, digits: int = 3) -> str:
    if pd.isna(value) or math.isinf(value):
        return NOTHING
    return f"{round(value, digits) + 0.0:.{digits}f}".replace("-", "−")


def p_text(value: float) -> str:
    """With no zero before the point, as in the effects' sentences."""
    return "< .001" if value < 0.001 else "> .999" if value > 0.999 else number(value).lstrip("0")


def p_equals(value: float) -> str:
    return f"p {'= ' * (0.001 <= value <= 0.999)}{p_text(value)}"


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


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def joined(words: Iterable[str], last: str = "and") -> str:
    """'a, b and c', each distinct word once."""
    distinct = list(dict.fromkeys(words))
    return f" {last} ".join(filter(None, (", ".join(distinct[:-1]), *distinct[-1:])))
