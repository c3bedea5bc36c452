"""The protocol as one frozen value."""

from collections.abc import Mapping
from typing import Annotated

from frozendict import frozendict
from pydantic import Field

from gazelab.protocols.schema.analysis import AnalysisSettings
from gazelab.protocols.schema.comparisons import Comparison, Contrast
from gazelab.protocols.schema.effects import Effect
from gazelab.protocols.schema.models import ModelSettings
from gazelab.protocols.schema.procedure import (
    CalibrationSettings,
    Question,
    ScreenSettings,
    Task,
    TrackerSettings,
)
from gazelab.protocols.schema.values import (
    DEFAULT_MODALITY,
    AsDict,
    ByName,
    Frozen,
    Ids,
    Name,
    Names,
    Tag,
    Value,
)

FORMAT = 2


class Subset(Value):
    """Scenes shown in one modality."""

    modality: Name = DEFAULT_MODALITY
    scenes: Annotated[Ids, Field(min_length=1)]


Group = Annotated[ByName[Names], Field(min_length=1)]
"""A group's tasks in the order in which it does them, each with its subsets."""


class Protocol(Value):
    """What is shown to whom, and how it is analysed. `load_protocol` also checks the design."""

    format: Annotated[int, Field(ge=FORMAT, le=FORMAT)]
    title: Name = "Eye-tracking study"
    screen: ScreenSettings
    tracker: TrackerSettings = TrackerSettings()
    calibration: CalibrationSettings = CalibrationSettings()
    consent: Annotated[str, Field(min_length=1, max_length=5000)] = (
        "This study records where you look on the screen. You may stop at any time."
    )
    debrief: Annotated[str, Field(max_length=5000)] = "That was all. Thank you."
    questions: ByName[Question] = frozendict()
    tasks: Annotated[ByName[Task], Field(min_length=1)]
    subsets: Annotated[ByName[Subset], Field(min_length=1)]
    groups: Annotated[ByName[Group], Field(min_length=1)]
    allow_repeated_scenes: bool = False
    box_labels: Annotated[Mapping[Tag, Names], Frozen, AsDict] = frozendict()
    """For each tag, the labels that mean it in a table of boxes."""
    analysis: AnalysisSettings = AnalysisSettings()
    models: ByName[ModelSettings] = frozendict()
    comparisons: ByName[Comparison] = frozendict()
    contrasts: ByName[Contrast] = frozendict()
    effects: ByName[Effect] = frozendict()

    @property
    def box_tag(self) -> str | None:
        """The tag of boxes from a table or a model, unless another is asked for."""
        return next(iter(self.box_labels), None)

    def model_tag(self, model: str) -> str | None:
        """The tag of a model's boxes."""
        areas = self.analysis.areas
        return (areas.model_tag if areas.model == model else None) or self.box_tag
