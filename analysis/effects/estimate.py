"""The size of one effect, from any table of observations."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import starmap
from math import nan
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError
from scipy.special import stdtr, stdtrit

from gazelab.analysis.areas.dwell_time import NO_LATENCY_IF
from gazelab.analysis.effects.design import (
    NoEstimateError,
    check_design,
    counted,
    model_of,
    no_spread,
    unlike_levels,
    unlike_visibility,
)
from gazelab.analysis.effects.limits import Limits, limits_of
from gazelab.analysis.effects.measurements import item_name, measurements, unit_name
from gazelab.analysis.effects.mixed_model import Sum
from gazelab.analysis.effects.selection import has_value, in_words
from gazelab.analysis.effects.sentences import effect_sentence
from gazelab.errors import ArgumentError
from gazelab.protocols.schema.effects import Effect
from gazelab.protocols.schema.protocol import Protocol

LEVEL_COLUMNS = [
    *("level", "mean", "low", "high", "n_participants", "n_items", "n_observations"),
    *("n_missing", "missing"),
]
_NO_SPREAD = 1e-3


@dataclass(frozen=True, eq=False)
class EffectEstimate:
    """The first level minus the second. Where there is a `reason`, the figures are NaN."""

    effect: Effect
    levels: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=LEVEL_COLUMNS))
    """A row for each level: its mean with an interval, its numbers, and what is missing."""
    unit: str = ""
    item_name: str = "scene"
    difference: float = nan
    low: float = nan
    high: float = nan
    standard_error: float = nan
    df: float = nan
    p_value: float = nan
    n_participants: int = 0
    n_items: int = 0
    n_observations: int = 0
    confidence: float = 0.95
    reason: str = ""
    notes: tuple[str, ...] = ()
    variance_parts: Mapping[str, float] = field(default_factory=dict)
    """The squared error's parts: from the `participant`, from the `item`, and `residual`."""
    sample_freedom: Mapping[str, int] = field(default_factory=dict)
    """The degrees of freedom of each of the model's samples."""

    def row(self) -> dict[str, Any]:
        """As effects.csv has it."""
        effect, levels, other = self.effect, self.levels, self.effect.interaction
        means = levels["mean"].reindex(range(len(effect.cells))).to_numpy(float)
        first, second = means[::2] - means[1::2] if other else means
        missing = levels[levels["n_missing"] > 0]
        figures = "difference", "low", "high", "standard_error", "df", "p_value"
        return {
            "measure": effect.measure,
            "unit": self.unit,
            "area": effect.area or "",
            "where": ", ".join(starmap(in_words, effect.where.items())),
            "by": effect.by,
            **dict(zip(("first", "second"), effect.levels, strict=True)),
            "interaction": other.by if other else "",
            "interaction_first": other.levels[0] if other else "",
            "interaction_second": other.levels[1] if other else "",
            "first_mean": first,
            "second_mean": second,
            **{name: getattr(self, name) for name in figures},
            "p_adjusted": self.p_value,
            "confidence": self.confidence,
            "n_participants": self.n_participants,
            "item": effect.sampled or "",
            "n_items": self.n_items,
            "items_are": f"{self.item_name}s" if effect.sampled else "",
            "n_observations": self.n_observations,
            "n_missing": int(levels["n_missing"].sum()),
            "missing": "; ".join(map("{}: {}".format, missing["level"], missing["missing"])),
            "reason": self.reason,
            "note": " ".join(self.notes),
        }

    @property
    def sentence(self) -> str:
        return effect_sentence(self.row())


def estimate_effect(
    observations: pd.DataFrame,
    *,
    measure: str,
    by: str,
    levels: Sequence[object],
    area: str | None = None,
    where: Mapping[str, object] | None = None,
    interaction: Mapping[str, Any] | None = None,
    item: str | None = "scene",
    confidence: float = 0.95,
) -> EffectEstimate:
    """The difference in a measure between two levels of a variable, by a linear mixed model.

    The table needs a column `participant`, and those that the arguments name, which mean what
    they do in a protocol's `effects`. With `item=None`, only the participants are a sample.

    >>> table = pd.DataFrame({"participant": list("abcd") * 2, "cue": [1] * 4 + [0] * 4})
    >>> table["rt_s"] = [0.50, 0.61, 0.42, 0.55, 0.58, 0.66, 0.53, 0.59]
    >>> found = estimate_effect(table, measure="rt_s", by="cue", levels=[1, 0], item=None)
    >>> round(found.difference, 3), round(found.p_value, 3)
    (-0.07, 0.021)
    """
    typed = {"measure": measure, "by": by, "levels": levels, "area": area, "where": where or {}}
    try:
        effect = Effect(**_as_text({**typed, "interaction": interaction, "item": item or "none"}))
    except ValidationError as error:
        problems = (": ".join([*map(str, each["loc"]), each["msg"]]) for each in error.errors())
        raise ArgumentError(" ".join(problems).replace("Value error, ", "")) from error
    if not 0 < confidence < 1:
        raise ArgumentError(f"confidence is a share such as 0.95, but got {confidence}.")
    return estimate(observations, effect, confidence)


def _as_text(typed: Any) -> Any:
    if isinstance(typed, Mapping):
        return {key: _as_text(value) for key, value in typed.items() if value is not None}
    return list(map(str, typed)) if pd.api.types.is_list_like(typed) else str(typed)


def estimate(
    table: pd.DataFrame, effect: Effect, confidence: float = 0.95, protocol: Protocol | None = None
) -> EffectEstimate:
    """Raises if the table lacks a column, and gives a reason if it lacks the data.

    The `protocol` says what ratings and answers can be.
    """
    table, effect = table.copy(deep=False), effect.spelled_as(table.columns)
    table.index = pd.RangeIndex(len(table))
    found = measurements(table, effect)
    usable = found[found["missing"] == ""]
    by_level = [
        _level(label, found[found["cell"] == k], effect) for k, label in enumerate(effect.cells)
    ]
    counts = EffectEstimate(
        effect,
        pd.DataFrame(by_level, columns=LEVEL_COLUMNS),
        unit_name(table, effect.measure),
        item_name(effect, found),
        confidence=confidence,
        **_counts(usable, effect),
    )
    try:
        check_design(table, found, effect)
        limits = limits_of(table, effect.measure, counts.unit, usable["value"], protocol)
        return replace(_fitted(counts, usable, limits), notes=tuple(_notes(table, usable, effect)))
    except NoEstimateError as error:
        return replace(counts, reason=str(error))


def _fitted(counts: EffectEstimate, usable: pd.DataFrame, limits: Limits) -> EffectEstimate:
    effect = counts.effect
    model, samples = model_of(usable, effect)
    fit, weights = model.fit(), np.array(effect.signs, float)
    difference = fit.sum(weights)
    if difference.error < _NO_SPREAD * model.spread:
        raise no_spread(effect)

    def interval(of: Sum, least: float, most: float) -> tuple[float, ...]:
        reach = stdtrit(of.freedom, (1 + counts.confidence) / 2) * of.error
        return tuple(np.clip([of.value, of.value - reach, of.value + reach], least, most).tolist())

    levels = counts.levels.copy()
    levels[["mean", "low", "high"]] = [interval(fit.sum(w), *limits) for w in np.eye(len(weights))]
    widest = len(effect.factors) * (limits[1] - limits[0])
    value, low, high = interval(difference, -widest, widest)
    parts = fit.variance_parts(weights).tolist()
    return replace(
        counts,
        levels=levels,
        difference=value,
        low=low,
        high=high,
        standard_error=difference.error,
        df=difference.freedom,
        p_value=float(2 * stdtr(difference.freedom, -abs(difference.value) / difference.error)),
        variance_parts=dict(zip([*samples, "residual"], parts, strict=True)),
        sample_freedom={name: s.freedom for name, s in zip(samples, model.samples, strict=True)},
    )


def _counts(usable: pd.DataFrame, effect: Effect) -> dict[str, Any]:
    return {
        "n_participants": usable["participant"].nunique(),
        "n_items": usable["item"].nunique() if effect.sampled else 0,
        "n_observations": len(usable),
    }


def _level(label: str, own: pd.DataFrame, effect: Effect) -> dict[str, Any]:
    lacking = own["missing"] != ""
    why = own.loc[lacking, "missing"].value_counts().sort_index()
    return {
        "level": label,
        **_counts(own[~lacking], effect),
        "n_missing": lacking.sum(),
        "missing": ", ".join(f"{number} {cause}" for cause, number in why.items()),
    }


def _notes(table: pd.DataFrame, usable: pd.DataFrame, effect: Effect) -> list[str]:
    notes = unlike_levels(table, effect) + unlike_visibility(table, usable, effect)
    if not effect.sampled:
        notes.append("Only the participants are a sample, so this holds for these stimuli alone.")
    if usable["regrouped"].any():
        notes.append(
            "An image comes in changing company, which the model cannot fully allow for, so the "
            "interval may be too narrow."
        )
    if (flag := NO_LATENCY_IF.get(effect.measure, "")) in table:
        inside = has_value(table[flag], "yes")[usable.index].sum()
        when = "at the onset" if flag == "started_inside" else "when it appeared"
        notes += [
            f"In {counted(inside, 'observation')} the gaze was on the area {when}, which "
            f"counts as 0 s. To leave those out, add 'where: {{{flag}: no}}'."
        ] * bool(inside)
    return notes
