"""Which rows of a table of observations an effect is about, and in which of its levels."""

import math
import re
from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from gazelab.analysis.observations.levels import KEYS
from gazelab.errors import ArgumentError, listing, suggest
from gazelab.geometry import Indices, Mask
from gazelab.protocols.schema.effects import AREA, Effect, plain_level
from gazelab.stimuli.areas.regions import find_area

_IDS = "participant", "group", "task", "scene"


def effect_rows(table: pd.DataFrame, effect: Effect) -> pd.DataFrame:
    """The rows that the effect selects, with a categorical `level` of its cells' labels.

    There is one in each level for each time that the measure was taken, even if it is missing.
    """
    cell = cells_of(table, effect)
    cell[without_other_area(table, effect, cell)] = -1
    if unit := unit_of(table, effect.measure):
        cell[table[unit].assign(cell=cell).duplicated()] = -1
    require_chosen_displays(table, effect, cell)
    levels = pd.Categorical.from_codes(cell[cell >= 0].tolist(), pd.Index(list(effect.cells)))
    return table[cell >= 0].assign(level=levels)


def cells_of(table: pd.DataFrame, effect: Effect) -> Indices:
    """For each row, the number of its cell, or -1."""
    require(table, [*effect.held, *(factor.by for factor in effect.factors)])
    chosen, cell = np.ones(len(table), bool), np.zeros(len(table), np.intp)
    for variable, value in effect.held.items():
        chosen &= has_value(table[variable], value)
    for bit, factor in enumerate(effect.factors):
        first, second = (has_value(table[factor.by], level) for level in factor.levels)
        chosen &= first ^ second
        cell += second * 2**bit
    return np.where(chosen, cell, -1)


def require_chosen_displays(table: pd.DataFrame, effect: Effect, cell: Indices) -> None:
    """A cue and its target are both displays, and nobody wants their mean unless they say so."""
    keys = list(KEYS["display"])
    if "display" in effect.held or not set(keys) <= set(table.columns):
        return
    shown = table[keys].assign(cell=cell)[cell >= 0].drop_duplicates()
    if shown.duplicated([*KEYS["trial"], "cell"]).any():
        first, last = shown["display"].min(), shown["display"].max()
        raise ArgumentError(
            f"A trial shows images several times, and {effect.measure} is measured for each of "
            f"these displays. Choose one, as in 'where: {{display: {last}}}', or ask for their "
            f"mean with 'where: {{display: {first} to {last}}}'."
        )


def without_other_area(table: pd.DataFrame, effect: Effect, cell: Indices) -> Mask:
    """Where two areas are compared, the rows of the trials that have only one of them."""
    bit = next((bit for bit, factor in enumerate(effect.factors) if factor.by == AREA), None)
    if bit is None or not set(KEYS["trial"]) <= set(table.columns):
        return np.zeros(len(table), bool)
    trial = table.groupby(list(KEYS["trial"]), dropna=False).ngroup().to_numpy()
    there = (cell >= 0) & ~never_appeared(table, effect.measure)
    first, second = (trial[there & (cell >> bit & 1 == level)] for level in (0, 1))
    return there & ~np.isin(trial, np.intersect1d(first, second))


def never_appeared(table: pd.DataFrame, measure: str) -> Mask:
    """The rows that lack the measure because their area was never visible in their clip."""
    if not {"visible_s", "appeared_s"} <= set(table.columns):
        return np.zeros(len(table), bool)
    return (table["visible_s"].eq(0) & table[measure].isna()).to_numpy()


def has_value(column: pd.Series, typed: str) -> Mask:
    """Which rows have the value, however either is spelled. An area may be given by its tag, and
    numbers by a range.

    >>> has_value(pd.Series([0.1, 0.5, 3, None]), "0.15 to 2").tolist()
    [False, True, False, False]
    """
    codes, values = pd.factorize(column)
    names = [str(value) for value in values]
    if column.name == AREA:
        found = find_area(typed, names)
        same = [name == found for name in names]
    elif column.name in _IDS and typed in names:
        same = [name == typed for name in names]
    else:
        wanted, (least, most) = plain_level(typed), range_of(typed)
        same = [
            each == wanted or (isinstance(each, float) and least <= each <= most)
            for each in map(plain_level, names)
        ]
    return np.array([*same, False])[codes]


def range_of(typed: str) -> tuple[float, float]:
    """The least and the most of the numbers that a value stands for. NaN if it is no range.

    >>> range_of("18 to 30"), range_of(">= 0,08")
    ((18.0, 30.0), (0.08, inf))
    """
    text = typed.strip().casefold()
    if bound := re.fullmatch(r"([<>])(=?)(.*)", text):
        side, number = math.inf if bound[1] == ">" else -math.inf, plain_level(bound[3])
        ends = [number, side]
        if isinstance(number, float) and not bound[2]:
            ends[0] = math.nextafter(number, side)
    else:
        ends = [plain_level(each) for each in text.split(" to ")]
    numbers = [each for each in ends if isinstance(each, float)]
    return (min(numbers), max(numbers)) if len(ends) == len(numbers) == 2 else (math.nan, math.nan)


def in_words(variable: str, typed: str) -> str:
    """A value or a range that observations must have.

    >>> in_words("cue", "left"), in_words("rt_s", "> 0.15")
    ('cue = left', 'rt_s > 0.15')
    """
    return f"{variable} {typed}" if typed.startswith(("<", ">")) else f"{variable} = {typed}"


def unit_of(table: pd.DataFrame, measure: str) -> list[str]:
    """The keys of the trial, display or presentation whose rows all repeat the measure, if any."""
    require(table, [measure])
    used = table.columns.intersection([*KEYS["display"], *KEYS["presentation"], measure])
    codes = pd.DataFrame({name: pd.factorize(table[name])[0] for name in used})  # Text is slow.
    for level in ("trial", "display", "presentation"):
        keys = list(KEYS[level])
        if set(keys) <= set(table.columns):
            repeats = codes.duplicated(keys)
            if not repeats.any() or repeats.equals(codes.duplicated([*keys, measure])):
                return keys
    return []


def require(table: pd.DataFrame, columns: Iterable[str]) -> None:
    for name in columns:
        if name not in table.columns:
            raise ArgumentError(not_a_column(name, list(map(str, table.columns))))


def not_a_column(name: str, columns: Collection[str]) -> str:
    """With the columns that the name is a part of, since `rating` is short for several."""
    words = set(re.findall(r"[^\W_]{2,}", name.lower())) - {"time", "of", "to"}
    longer = [each for each in columns if words and words <= {*each.lower().split("_")}]
    advice = suggest(name, columns)
    if 0 < len(longer) <= 3:
        advice = f"Did you mean {' or '.join(longer)}?"
    elif not advice.startswith("Did"):
        advice = f"Use one of: {listing(columns)}. docs/result-columns.md explains them all."
    return f"{name} is not a column of the observations. {advice}"
