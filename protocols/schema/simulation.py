"""The part of a protocol that says what is true of simulated participants."""

from typing import Annotated

from frozendict import frozendict
from pydantic import Field, model_validator

from gazelab.protocols.schema.values import ByName, Name, Value

SIZES = "pupil_mm", "rt_s", "correct", "rating", "looks"


class PlantedEffect(Value):
    """How the trials of one condition differ from all others."""

    where: ByName[Name] = frozendict()
    """The trials that get the effect, by the values of their variables, such as
    `{presence: absent}`. If it is empty, all trials do."""
    pupil_mm: Annotated[float, Field(ge=-1.5, le=1.5)] = 0
    """How many millimetres wider the pupil is."""
    rt_s: Annotated[float, Field(ge=-10, le=10)] = 0
    """How many seconds later every response comes."""
    correct: Annotated[float, Field(ge=-1, le=1)] = 0
    """How much is added to the chance of a right response, which is otherwise 0.8 on average."""
    rating: Annotated[float, Field(ge=-100, le=100)] = 0
    """How much is added to the mean of every rating."""
    looks: Annotated[float, Field(ge=0, le=1)] = 0
    """The share of the fixations that is drawn to `area`, from wherever it would have gone."""
    area: Name | None = None
    """The area that draws those looks: its name, a tag, the name of one of several images, or a
    variable such as `"{target}"`."""
    spread: Annotated[float, Field(ge=0, le=5)] = 0
    """How much participants differ in the effect, as a standard deviation in shares of its size.
    People do differ, so try 0.5 or 1 before you judge a study's power."""

    @model_validator(mode="after")
    def _has_a_size(self) -> "PlantedEffect":
        if self.model_fields_set.isdisjoint(SIZES):
            raise ValueError(f"this plants nothing. Give it one of {', '.join(SIZES)}.")
        if (self.looks and not self.area) or (self.area and "looks" not in self.model_fields_set):
            raise ValueError("looks and area go together. Write both.")
        return self


class SimulationSettings(Value):
    """It changes nothing for people, and nothing in the analysis."""

    effects: ByName[PlantedEffect] = frozendict()
    """The differences between conditions that are planted, so that you can see whether your
    analysis finds them. See docs/simulation.md#planting-effects."""
    loss_percent: Annotated[float, Field(ge=0, le=90)] = 0
    """The percentage of the samples that is lost in short runs, besides the blinks."""
