"""Whether some measurements can show an effect, and the model that their design calls for."""

import pandas as pd

from gazelab.analysis.effects.measurements import IN_BOTH, item_name
from gazelab.analysis.effects.mixed_model import MixedModel
from gazelab.analysis.effects.selection import cells_of, has_value, in_words
from gazelab.errors import GazelabError, listing, suggest
from gazelab.protocols.schema.effects import FEWEST, Effect
from gazelab.protocols.steps import NO_IMAGE

_ROUNDING_S = 2.5e-6
"""Stamps are whole microseconds, so equal lengths of time can come out two of them apart."""
_UNLIKE_SHARE = 0.25
_UNLIKE_TIME = 1.1
_GROW_WITH_TIME = "looked", "dwell_s", "dwell_percent", "area_fixations", "visits", "revisits"


class NoEstimateError(GazelabError):
    """The data cannot say how large an effect is. The message says why."""


def model_of(found: pd.DataFrame, effect: Effect) -> tuple[MixedModel, list[str]]:
    """From the measurements that have a value. The list names the model's samples."""
    samples = ["participant", "item"] if effect.sampled else ["participant"]
    by_cell = found.groupby("cell")["value"]
    rounding = _ROUNDING_S if effect.measure.endswith("_s") else 0
    if (by_cell.max() - by_cell.min() <= rounding).all():
        values = listing(dict.fromkeys(f"{each:.4g}" for each in by_cell.mean()))
        raise NoEstimateError(f"{effect.measure} never varies within a level: it is {values}.")
    for sample in samples:  # A participant's age is one observation, however many trials repeat it.
        own = found.groupby([sample, "cell"])["value"]
        if len(found) >= 2 * own.ngroups and (own.nunique() == 1).all():
            samples = [sample]
            break
    means = found.groupby([*samples, "cell"], as_index=False)["value"].mean()
    if means.groupby("cell")["value"].std().max() < 1e-10 * found["value"].abs().max():
        raise no_spread(effect)
    members = [pd.factorize(means[sample])[0] for sample in samples]
    return MixedModel(means["cell"].to_numpy(), members, means["value"].to_numpy()), samples


def no_spread(effect: Effect) -> NoEstimateError:
    return NoEstimateError(
        f"The difference in {effect.measure} is the very same throughout, so there is no spread "
        "from which to judge it."
    )


def check_design(table: pd.DataFrame, found: pd.DataFrame, effect: Effect) -> None:
    """Raise if a level has too little data, or cannot be told from something else."""
    for variable, value in effect.choices:
        if not has_value(table[variable], value).any():
            known = [str(each) for each in table[variable].dropna().unique()]
            advice = suggest(value, known) if known else "It is empty throughout."
            raise NoEstimateError(f"No observation has {in_words(variable, value)}. {advice}")
    for cell, label in enumerate(effect.cells):
        if not (found["cell"] == cell).any():
            crossed = " An interaction needs all four combinations." * bool(effect.interaction)
            raise NoEstimateError(f"No trial is in the level {label}{_holding(effect)}.{crossed}")
    for cell, label in enumerate(effect.cells):
        _check_level(table, found[found["cell"] == cell], effect, label)
    by_task = any(factor.by == "task" for factor in effect.factors)  # Its images are part of it.
    for other, shares in _shares(table, effect).items():
        if not by_task and not (shares > 0).all().any():
            raise NoEstimateError(
                f"The levels have no {other} in common, so a difference could as well be one of "
                f"{other}. Make the effect one by {other}, or show each level in the same {other}."
            )


def _check_level(table: pd.DataFrame, own: pd.DataFrame, effect: Effect, label: str) -> None:
    usable = own[own["missing"] == ""]
    if usable.empty and (own["missing"] == IN_BOTH).any():
        raise NoEstimateError(
            f"A trial has one value of {effect.measure}, and each trial is in both levels, so they "
            "cannot differ. Compare by a variable of the whole trial."
        )
    if usable.empty:
        causes = listing(own["missing"].unique())
        raise NoEstimateError(f"{effect.measure} has no value in the level {label}: {causes}.")
    if (people := usable["participant"].nunique()) < FEWEST:
        raise NoEstimateError(
            f"The level {label} has values from {counted(people, 'participant')}, and an effect "
            f"needs at least {FEWEST} in each."
        )
    if effect.sampled and (items := usable["item"].nunique()) < FEWEST:
        if set(table[effect.sampled].dropna().unique()) == {NO_IMAGE.scene}:
            raise NoEstimateError(
                "The trials show no scene. Name the variable that tells their stimuli apart, as "
                "in 'item: word', or write 'item: none' if they are all alike."
            )
        raise NoEstimateError(
            f"The level {label} has values from {counted(items, item_name(effect, own))}, and an "
            f"effect needs at least {FEWEST} in each to tell it from what is peculiar to them. "
            "For a claim about these stimuli alone, write 'item: none'."
        )


def unlike_levels(table: pd.DataFrame, effect: Effect) -> list[str]:
    """A sentence for each of task and modality that the levels have in other shares."""
    return [
        f"The levels also differ in {other}, which may be the cause. Hold it with 'where'."
        for other, shares in _shares(table, effect).items()
        if (shares.max() - shares.min()).max() > _UNLIKE_SHARE
    ]


def unlike_visibility(table: pd.DataFrame, found: pd.DataFrame, effect: Effect) -> list[str]:
    """A sentence if one level gave more time than another for the looks that are added up."""
    if effect.measure not in _GROW_WITH_TIME or not {"visible_s", "trial_duration_s"} <= {*table}:
        return []
    visible, unit = table["visible_s"], "{:.2f} s"
    if effect.measure == "dwell_percent":
        visible, unit = visible / table["trial_duration_s"], "{:.0%} of the time"
    means = visible[found.index].groupby(found["cell"]).mean()
    if not means.max() > _UNLIKE_TIME * means.min():
        return []
    labels = list(effect.cells)
    each = listing(f"{unit.format(means[cell])} in {labels[cell]}" for cell in means.index)
    return [
        f"The area was visible for {each}, which may be the cause. The measure "
        "visible_dwell_percent does not grow with that time."
    ]


def _shares(table: pd.DataFrame, effect: Effect) -> dict[str, pd.DataFrame]:
    """For task and modality, unless they are compared: each value's share of each level's rows."""
    compared = [factor.by for factor in effect.factors]
    shares = {}
    for other in ("task", "modality"):
        if other in table and other not in compared and table[other].nunique() > 1:
            cell = cells_of(table, effect)
            # An interaction takes out whatever goes with one of its variables alone.
            level = pd.Series(effect.signs).to_numpy()[cell[cell >= 0]]
            values = pd.Series(table[other].to_numpy()[cell >= 0])
            shares[other] = values.groupby(level).value_counts(normalize=True).unstack(fill_value=0)
    return shares


def _holding(effect: Effect) -> str:
    held = listing(in_words(name, value) for name, value in effect.held.items())
    return held and f" with {held}"


def counted(number: float, thing: str) -> str:
    return f"{number:,.0f} {thing}{'' if number == 1 else 's'}"
