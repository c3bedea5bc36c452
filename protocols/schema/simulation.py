"""The part of a protocol that says what is true of simulated participants."""

from typing import Annotated

from frozendict import frozendict
from pydantic import Field, model_validator

from gazelab.protocols.schema.values import ByName, Name, Value

SIZES = "pupil_mm", "rt_s", "correct", "rating", "looks"


class PlantedEffect(Value):
    """How the trials of one condition differ from all others."""

    where: ByName[Name] = frozendict()
    """Values of variables of the trial, the scene or the participant. None selects all trials."""
    pupil_mm: Annotated[float, Field(ge=-1.5, le=1.5)] = 0
    rt_s: Annotated[float, Field(ge=-10, le=10)] = 0
    correct: Annotated[float, Field(ge=-1, le=1)] = 0
    """Added to the chance of a right response."""
    rating: Annotated[float, Field(ge=-100, le=100)] = 0
    looks: Annotated[float, Field(ge=0, le=1)] = 0
    """The share of fixations that is drawn to `area` from wherever it would have gone."""
    area: Name | None = None
    """An area's name or tag, or an image's name. `{target}` is the value of that variable."""
    spread: Annotated[float, Field(ge=0, le=5)] = 0
    """The standard deviation of participants' own effects, as a share of the stated size."""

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
    loss_percent: Annotated[float, Field(ge=0, le=90)] = 0
    """Of the samples, lost in short runs besides the blinks."""
