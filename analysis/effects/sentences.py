"""Effects in words, from their rows of effects.csv."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from gazelab.analysis.effects.measurements import SHARE

Row = Mapping[str, Any] | pd.Series


def is_found(row: Row) -> bool:
    """Whether the effect stands after the correction, at the level that the intervals have."""
    return bool(row["p_adjusted"] < 1 - row["confidence"])


def effect_sentence(row: Row) -> str:
    """What was found, how surely and in how much data, or why nothing could be."""
    if row["reason"]:
        return f"No estimate: {row['reason']}"
    figures = [row[name] for name in ("first_mean", "second_mean", "difference", "low", "high")]
    first, second, difference, low, high = in_unit(figures, row["unit"], row["standard_error"])
    unit, step = unit_words(row["unit"])
    what = row["measure"] + (f" on {row['area']}" if row["area"] else "")
    what += f" (where {row['where']})" if row["where"] else ""
    by, levels = row["by"], (row["first"], row["second"])
    if row["interaction"]:
        what = f"The difference in {what} between {by} {levels[0]} and {levels[1]}"
        by, levels = row["interaction"], (row["interaction_first"], row["interaction_second"])
        unit = step
    means = f"{first}{unit} for {by} {levels[0]} and {second}{unit} for {levels[1]}"
    test = _p(row["p_value"])
    if _p(row["p_adjusted"]) != test:
        test += f", corrected {_p(row['p_adjusted'])}"
    sizes = f"{row['n_participants']} participants"
    sizes += f", {row['n_items']} {row['items_are']}" if row["item"] else ""
    verdict = "" if is_found(row) else ", which could be due to chance"
    if not is_found(row) and row["p_value"] < 1 - row["confidence"]:
        verdict = ", which is not significant after correcting for the other effects"
    simulated = f"In {row['gaze']} gaze, " if row.get("gaze", "human") != "human" else ""
    if simulated and row["interaction"]:
        what = "t" + what[1:]
    return (
        f"{simulated}{what} was {means}: a difference of {difference}{step} "
        f"({100 * row['confidence']:g}% CI {low} to {high}, {test}; {sizes}){verdict}."
    )


def effect_cautions(row: Row) -> list[str]:
    """What must be read with that sentence."""
    missing = (
        f"{row['n_missing']} of {row['n_missing'] + row['n_observations']} values are missing and "
        f"left out ({row['missing']})."
    )
    return [missing] * bool(row["n_missing"]) + [row["note"]] * bool(row["note"])


def effects_methods(effects: pd.DataFrame) -> str:
    """For a methods section. Empty if no effect was estimated."""
    tested = effects[effects["p_value"].notna()] if len(effects) else effects
    if tested.empty:
        return ""
    items = ["scenes" if name == "scene" else f"items ({name})" for name in tested["item"] if name]
    samples = " and ".join(["participants", *filter(None, [" or ".join(dict.fromkeys(items))])])
    parts = [
        f"Each effect was estimated with a linear mixed model, fitted by REML, with "
        f"{'crossed ' * bool(items)}random intercepts for {samples}, uncorrelated random slopes "
        "for the variables that varied within them, and separate variances for the levels of "
        "those that varied between them.",
        "Repeated observations of one participant, item and level were averaged first.",
        "Where a claim concerned the stimuli shown, only the participants were random."
        * (0 < len(items) < len(tested)),
        "Yes-or-no measures were modelled on the scale of their share."
        * bool((tested["unit"] == SHARE).any()),
        "Missing values were left out, and not replaced." * bool(tested["n_missing"].any()),
        f"Two-sided t tests and {100 * tested['confidence'].iloc[0]:g}% confidence intervals used "
        "Satterthwaite's degrees of freedom.",
        f"The p values, but not the intervals, were corrected over the {len(tested)} effects by "
        "Holm's method." * (len(tested) > 1),
    ]
    return " ".join(filter(None, parts))


def in_unit(values: list[float], unit: str, error: float) -> list[str]:
    """To the second digit of their error. A share is given in percent."""
    scale = 100 if unit == SHARE else 1
    digits = max(0, 1 - math.floor(math.log10(error * scale)))
    return [f"{round(value * scale, digits) + 0.0:.{digits}f}" for value in values]


def unit_words(unit: str) -> tuple[str, str]:
    """What follows a value, and what follows a difference."""
    if unit in (SHARE, "%"):
        return "%", " percentage points"
    words = " arbitrary units" if unit.endswith("_au") else f" {unit}".rstrip()
    return words, words


def _p(value: float) -> str:
    return "p < .001" if value < 0.001 else f"p = {value:.3f}".replace("0.", ".")
