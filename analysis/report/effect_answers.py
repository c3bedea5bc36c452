"""Each of the protocol's effects as a question, with its answer in words."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from gazelab.analysis.effects.measurements import measurements
from gazelab.analysis.effects.sentences import (
    effect_cautions,
    effect_sentence,
    in_unit,
    is_found,
)
from gazelab.analysis.report.measure_names import measure_name
from gazelab.analysis.report.wording import alpha, capitalised, joined, p_equals, seconds
from gazelab.analysis.results import Results
from gazelab.protocols.schema.effects import Effect


def spelled_effects(results: Results) -> dict[str, Effect]:
    """The protocol's effects, with each variable under the name of its column."""
    effects = results.study.protocol.effects.items()
    return {name: effect.spelled_as(results.observations.columns) for name, effect in effects}


@dataclass(frozen=True, eq=False)
class EffectAnswer:
    """The effect's name is the user's claim, whose direction is unknown, so it is never judged."""

    results: Results
    number: int
    row: dict[Any, Any]
    """Of effects.csv."""

    @property
    def name(self) -> str:
        return str(self.row["effect"])

    @cached_property
    def effect(self) -> Effect:
        return spelled_effects(self.results)[self.name]

    @property
    def estimated(self) -> bool:
        return not self.row["reason"]

    @property
    def found(self) -> bool:
        return is_found(self.row)

    @property
    def subject(self) -> str:
        return measure_name(self.row["measure"], self.row["area"])

    @property
    def question(self) -> str:
        effect, where = self.effect, self.row["where"]
        levels = "between {} “{}” and “{}”".format(effect.by, *effect.levels)
        asked = f"Does {self.subject} differ {levels}"
        if other := effect.interaction:
            asked = f"Does the difference in {self.subject} {levels} depend on {other.by}"
        return f"{asked}{f', where {where}' * bool(where)}?"

    @property
    def verdict(self) -> str:
        if not self.estimated:
            return "No estimate"
        return "Difference found" if self.found else "No clear difference"

    @property
    def answer(self) -> str:
        """In words alone."""
        if not self.estimated:
            named = rf"^{re.escape(self.row['measure'])}(?= has | never )"
            return re.sub(named, lambda _: capitalised(self.subject), self.row["reason"])
        if not self.found:
            return "These data show no clear difference, but they do not rule one out."
        effect, way = self.effect, 1 if self.row["difference"] > 0 else -1
        if other := effect.interaction:
            return "“{}” minus “{}” was higher for “{}” than for “{}”.".format(
                *effect.levels, *other.levels[::way]
            )
        return "It was higher for “{}” than for “{}”.".format(*effect.levels[::way])

    @property
    def sentence(self) -> str:
        """With the figures. Empty if there are none."""
        if not self.estimated:
            return ""
        sentence = effect_sentence(self.row | {"measure": self.subject, "area": ""})
        return capitalised(re.sub(r"(?<= )-(?=\d)", "−", sentence))

    @property
    def cautions(self) -> list[str]:
        return effect_cautions(self.row)

    def figures(self, *values: float) -> list[str]:
        """In the measure's unit, to the digits that the estimate's error allows."""
        shown = in_unit(list(values), self.row["unit"], self.row["standard_error"])
        return [each.replace("-", "−") for each in shown]

    @cached_property
    def levels(self) -> pd.DataFrame:
        return self._own(self.results.effect_levels)

    @cached_property
    def course(self) -> pd.DataFrame:
        course = self._own(self.results.time_course)
        return course.dropna(subset="value") if len(course) else course

    @cached_property
    def clusters(self) -> pd.DataFrame:
        """With `stands`: whether each is more than chance after the correction."""
        own = self._own(self.results.clusters)
        return own.assign(stands=own["p_adjusted"] < alpha(self.results)) if len(own) else own

    @cached_property
    def participant_means(self) -> pd.DataFrame:
        """A column for each level, by its number, and a row for each participant."""
        found = measurements(self.results.observations, self.effect)
        usable = found[found["missing"] == ""]
        return usable.pivot_table("value", "participant", "cell", "mean")

    @property
    def over_time(self) -> str:
        """What the cluster test shows. Empty for an effect with no time course."""
        return " ".join(filter(None, self._over_time())) if len(self.clusters) else ""

    def _over_time(self) -> Iterator[str]:
        clusters = self.clusters.dropna(subset="p_value")
        zero = f"from the {self.clusters['align'].iloc[0]}"
        if len(standing := clusters[clusters["stands"]]):
            spans = joined(
                f"about {seconds(each['start_s'])} to {seconds(each['end_s'])} s "
                f"({self._side(each['difference'])}, corrected {p_equals(each['p_adjusted'])})"
                for each in standing.to_dict("records")
            )
            which = "is a cluster" if len(standing) == 1 else "are clusters"
            yield f"The curves differ. With time counted {zero}, there {which} at {spans}."
            yield (
                "A cluster is a stretch of time in which the curves lie apart. Its edges do not "
                "show when the difference begins or ends."
            )
        elif len(clusters):
            least = p_equals(clusters["p_adjusted"].min())
            yield f"No stretch of time differs by more than chance would give (corrected {least})."
        elif self.clusters["design"].isna().all():
            yield "The curves were not tested."
        yield from self.clusters["note"].dropna().unique()
        trials = self.course.groupby("time_s")["n_trials"].sum()
        if len(trials) and trials.min() < trials.max() / 2:
            yield (
                f"At some moments only {trials.min():,} of {trials.max():,} trials have data, and "
                "those trials may not be typical."
            )

    def _side(self, difference: float) -> str:
        other = self.effect.interaction
        level = (other or self.effect).levels[int(difference < 0)]
        return f"{'the difference ' * bool(other)}higher for “{level}”"

    def _own(self, table: pd.DataFrame) -> pd.DataFrame:
        return table[table["effect"] == self.name].reset_index(drop=True) if len(table) else table


def effect_answers(results: Results) -> list[EffectAnswer]:
    rows = results.effects.to_dict("records")
    return [EffectAnswer(results, number, row) for number, row in enumerate(rows, 1)]
