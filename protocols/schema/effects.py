"""The part of a protocol that claims a difference in some measure."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from itertools import product
from typing import Annotated, Any
from unicodedata import normalize

from frozendict import frozendict
from pydantic import BeforeValidator, model_validator
from typing_extensions import Self

from gazelab.protocols.schema.time_course import Alignment
from gazelab.protocols.schema.values import ByName, Forms, Name, Value, spelling

AREA = "area"
"""The variable whose levels are two areas of one trial, each by its name or its tag."""
NO_ITEM = "none"
FEWEST = 3
"""Participants and items in each level. With fewer, their spread is anybody's guess."""
_YES_OR_NO = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def plain_level(value: object) -> str | float:
    """What is left of a value, however it is spelled. Yes is 1 and no is 0.

    >>> [plain_level(each) for each in ("Yes", True, "0,5", " Old")]
    [1.0, 1.0, 0.5, 'old']
    """
    text = " ".join(normalize("NFC", str(value)).casefold().split())
    with suppress(ValueError):
        if "_" not in text and text[-1:].isdigit():
            return float(text.replace(",", "."))
    return _YES_OR_NO.get(text, text)


def _two(typed: Any) -> Any:
    levels = [each.strip() for each in typed.split(",")] if isinstance(typed, str) else typed
    if not isinstance(levels, list | tuple) or len(levels) != 2:
        raise ValueError(
            "an effect is the difference between two levels. Write them like [expert, novice], "
            "and give any other pair an effect of its own."
        )
    if plain_level(levels[0]) == plain_level(levels[1]):
        raise ValueError("both levels are the same. Change one of them.")
    return levels


class Factor(Value):
    """A variable and two of its values. The difference is the first minus the second."""

    by: Name
    """The variable that tells the conditions apart, such as `task`, `group`, a column of the table
    of trials, or `answer_` and a question's name. With `by: area`, two areas of the same trial are
    compared."""
    levels: Annotated[
        tuple[Name, Name],
        BeforeValidator(_two),
        Forms("a list of two values", tuple[Name, Name], str),
    ]
    """The two values of that variable that are compared. The difference is the first minus the
    second."""


class Effect(Factor):
    """The claim that a measure differs between two levels of a variable.

    >>> tasks = Factor(by="task", levels=("search", "free"))
    >>> effect = Effect(measure="rt_s", by="group", levels=("A", "B"), interaction=tasks)
    >>> list(effect.cells)
    ['A, search', 'B, search', 'A, free', 'B, free']
    """

    measure: Name
    """What is measured. It can be any column of `observations.csv` that is a number, or yes or no.
    See docs/result-columns.md#observationscsv."""
    area: Name | None = None
    """For a measure of an area, which one: its name, a tag, or the name of one of several
    images."""
    where: ByName[Name] = frozendict()
    """Values that every observation must have, such as `{correct: yes}`. A number can be given a
    range, as in `{rt_s: 0.15 to 2}`."""
    interaction: Factor | None = None
    """A second variable. The effect is then the difference at its first level minus the difference
    at its second."""
    item: Name = "scene"
    """The variable that tells the stimuli apart, such as `word`. They are taken as a sample, as the
    participants are. With `none`, the result holds for these very stimuli alone."""
    align: Alignment | None = None
    """What time zero is in this effect's time course. If it is empty, `analysis.time_course.align`
    decides."""

    @property
    def sampled(self) -> str | None:
        """The item, unless the claim is about these very stimuli."""
        compared = any(factor.by == self.item for factor in self.factors)
        return None if compared or self.item.lower() == NO_ITEM else self.item

    @property
    def factors(self) -> tuple[Factor, ...]:
        return (self, self.interaction) if self.interaction else (self,)

    @property
    def held(self) -> dict[str, str]:
        """The values that all of its observations have."""
        return {**self.where, **({AREA: self.area} if self.area else {})}

    @property
    def choices(self) -> list[tuple[str, str]]:
        """Every variable that it selects by, with each value that it names."""
        return [*self.held.items(), *((f.by, level) for f in self.factors for level in f.levels)]

    @property
    def cells(self) -> dict[str, Mapping[str, str]]:
        """By its label, the values that make each level, or each of an interaction's four."""
        pairs = ([(each.by, level) for level in each.levels] for each in self.factors[::-1])
        cells = (dict(cell[::-1]) for cell in product(*pairs))
        return {", ".join(cell.values()): cell for cell in cells}

    @property
    def signs(self) -> tuple[int, ...]:
        """The effect is the sum of its cells' means, each with this sign."""
        return (1, -1, -1, 1) if self.interaction else (1, -1)

    @property
    def areas(self) -> tuple[str, ...]:
        """The areas that are measured: none, one, or the two that are set against each other."""
        return tuple(value for variable, value in self.choices if variable == AREA)

    def spelled_as(self, columns: Collection[str]) -> Self:
        """With each variable under the name of the column that it means, however it is typed."""
        known = {spelling(str(name)): name for name in (*columns, AREA)}

        def column(name: str) -> str:
            return name if name in columns else known.get(spelling(name), name)

        return self.revised(
            **{key: column(getattr(self, key)) for key in ("measure", "by", "item")},
            where={column(name): value for name, value in self.where.items()},
            interaction=self.interaction
            and self.interaction.revised(by=column(self.interaction.by)),
        )

    @model_validator(mode="after")
    def _each_variable_has_one_job(self) -> Self:
        if self.interaction and spelling(self.interaction.by) == spelling(self.by):
            raise ValueError(f"an interaction is of two variables, but both are {self.by}.")
        if self.area and AREA in self.where:
            raise ValueError("the area is given twice. Delete the one under where.")
        for factor in self.factors:
            if spelling(factor.by) in map(spelling, self.held):
                raise ValueError(
                    f"{factor.by} is both compared and held at one value. Keep its levels, and "
                    "delete the other mention."
                )
            if factor.by in (self.measure, "participant"):
                raise ValueError(
                    f"an effect cannot be by {factor.by}, which is what it "
                    f"{'measures' if factor.by == self.measure else 'takes a sample of'}. "
                    "Name a variable of the trials, the scenes or the participants."
                )
        return self
