"""An effect's values, each taken once, with its participant, its item and why any is missing."""

import re

import numpy as np
import pandas as pd

from gazelab.analysis.areas.dwell_time import NEED_A_LOOK
from gazelab.analysis.effects.selection import (
    cells_of,
    never_appeared,
    require,
    require_chosen_displays,
    unit_of,
    without_other_area,
)
from gazelab.analysis.observations.levels import KEYS
from gazelab.errors import ArgumentError, listing
from gazelab.protocols.schema.effects import AREA, Effect, plain_level
from gazelab.protocols.schema.pupil import PUPIL_MEASURES

IN_BOTH = "in both levels"
_OF_RESPONSE = r"(.*_)?(?:rt_s|correct|response)"
_CAUSES = "pupil_missing", "visible_s", "appeared_s", "included"
"""With the reaction times, the columns that say why a value is missing."""
_UNITS = {"s": "s", "percent": "%", "deg": "deg", "px": "px", "mm": "mm", "hz": "Hz"}
SHARE = "share"
"""The unit of a measure that is yes or no."""
COUNTS = (
    *("area_fixations", "visits", "revisits", "fixations", "pursuits", "true_count"),
    *("on_image_fixations", "off_image_fixations", "judged_fixations"),
    *("samples", "frames", "late_frames", "clip_frames", "dropped_clip_frames"),
)


def measurements(table: pd.DataFrame, effect: Effect) -> pd.DataFrame:
    """`participant`, `item`, `cell`, `value` and `missing`, under the table's own index.

    A measure that several rows repeat, as a trial's areas do its reaction time, keeps one.
    `in_set` says that an item is a trial's items together, and `regrouped` that such sets overlap.
    """
    require(table, ["participant", *filter(None, [effect.sampled])])
    unit, cell = unit_of(table, effect.measure), cells_of(table, effect)
    if not (unit or effect.areas) and AREA in table and table[AREA].nunique() > 1:
        raise ArgumentError(
            f"{effect.measure} is measured for each area. Give the effect an area, or compare two "
            f"by area. The areas are: {listing(map(str, table[AREA].dropna().unique()))}."
        )
    wanted = {*KEYS["presentation"], *unit, effect.sampled, effect.measure, *_CAUSES}
    rows = table[[name for name in table if name in wanted or str(name).endswith("rt_s")]]
    rows = rows[cell >= 0]
    found = pd.DataFrame({"participant": pd.factorize(rows["participant"])[0]}, rows.index)
    found["item"] = pd.factorize(rows[effect.sampled])[0] if effect.sampled else 0
    found["cell"], found["value"] = cell[cell >= 0], _numbers(rows[effect.measure])
    found["missing"] = _why_missing(rows, effect.measure).where(found["value"].isna(), "")
    alone = without_other_area(table, effect, cell)[cell >= 0]
    found.loc[alone, "missing"] = "without the other area"
    for sample, name in (("participant", "participant"), ("item", effect.sampled)):
        found.loc[found[sample] < 0, "missing"] = f"no {name}"
    trial = list(KEYS["trial"]) if set(KEYS["presentation"]) <= set(rows.columns) else []
    found = found.assign(in_set=False, regrouped=False)
    if unit:
        found = _in_sets(found, rows.groupby(unit, dropna=False).ngroup(), once=True)
    if trial and trial != unit:
        found = _in_sets(found, rows.groupby(trial, dropna=False).ngroup(), once=False)
    kept = np.full(len(table), -1)
    kept[table.index.get_indexer(found.index)] = found["cell"]
    require_chosen_displays(table, effect, kept)
    return found[found["missing"].notna()]


def _in_sets(found: pd.DataFrame, unit: pd.Series, *, once: bool) -> pd.DataFrame:
    """Items that come together are one item: what one image gains in looks, its partner loses.

    With `once`, the measure has one value for them all. If it has one for each, and they come in
    changing company, they stay apart.
    """
    found = found.assign(unit=unit[found.index])
    if len(own := found.drop_duplicates(["unit", "item"])) > own["unit"].nunique():
        sets = own.groupby("unit")["item"].agg(frozenset)
        number = found["unit"].map(pd.Series(pd.factorize(sets)[0], sets.index))
        # One item in all the sets, such as a mask, is no sample of anything.
        company = number.groupby(found["item"]).nunique()
        regrouped = bool(company.between(2, number.nunique() - 1).any())
        found["regrouped"] |= regrouped
        if once or not regrouped:
            found = found.assign(item=number, in_set=True)
    if once:
        found = found.drop_duplicates(["unit", "cell"])
        in_both = found.duplicated("unit", keep=False)
        found = found.assign(missing=found["missing"].mask(in_both, IN_BOTH))
    return found.drop(columns="unit")


def item_name(effect: Effect, found: pd.DataFrame) -> str:
    """What the effect's items are called, in the singular."""
    return ("scene" if effect.item == "scene" else "item") + (
        " set" if found["in_set"].any() else ""
    )


def _numbers(column: pd.Series) -> pd.Series:
    if not pd.api.types.is_numeric_dtype(column):
        plain = {value: plain_level(value) for value in column.dropna().unique()}
        if words := [each for each in plain.values() if each and isinstance(each, str)]:
            raise ArgumentError(
                f"{column.name} holds words, such as {words[0]!r:.40}. An effect's measure is a "
                "number, or yes or no. A variable with words can be what the effect is by."
            )
        column = column.astype(object).map({k: v for k, v in plain.items() if v != ""})
    numbers = pd.Series(column.to_numpy(float, na_value=np.nan), column.index)
    numbers = numbers.where(np.isfinite(numbers))
    # The last bits of a constant, such as a difference of two times, are no spread.
    return numbers.round(10 - int(np.log10(numbers.fillna(0).abs().to_numpy().max(initial=0) or 1)))


def _why_missing(rows: pd.DataFrame, measure: str) -> pd.Series:
    """For each row, were its value missing. NaN for excluded gaze, which is accounted for apart."""
    why = pd.Series("no value", rows.index, object)
    if of_response := re.fullmatch(_OF_RESPONSE, measure):
        timed = rows.get(f"{of_response[1] or ''}rt_s", rows[measure])
        return why.mask(timed.notna(), "not scored").mask(timed.isna(), "no response")
    if measure in NEED_A_LOOK:
        why[:] = "never looked"
    elif measure.startswith("first_saccade"):
        why[:] = "no saccade"
    elif measure in PUPIL_MEASURES and "pupil_missing" in rows:
        why = why.mask(rows["pupil_missing"].fillna("") != "", rows["pupil_missing"])
    why = why.mask(never_appeared(rows, measure), "the area never appeared")
    return why.where(rows["included"].astype(bool)) if "included" in rows else why


def unit_name(table: pd.DataFrame, measure: str) -> str:
    """The measure's unit, as far as its name or its values tell."""
    column = table[measure]
    if measure in PUPIL_MEASURES and "pupil_unit" in table:
        return next((each for each in table["pupil_unit"].dropna().unique() if each), "")
    if unit := _UNITS.get(measure.rpartition("_")[2]):
        return unit
    if measure in (*COUNTS, "count_error"):  # In a short trial, they may all be 0 or 1.
        return ""
    values = {plain_level(each) for each in column.dropna().unique()[:3]}
    return SHARE if values and values <= {0, 1} else ""
