"""The protocol as one frozen value."""

from collections.abc import Mapping
from typing import Annotated

from frozendict import frozendict
from pydantic import Field, ValidationInfo, field_validator, model_validator

from gazelab.protocols.schema.analysis import AnalysisSettings
from gazelab.protocols.schema.comparisons import Comparison, Contrast
from gazelab.protocols.schema.effects import Effect
from gazelab.protocols.schema.groups import EVERYONE, Block, Group, TypedGroup
from gazelab.protocols.schema.markers import MarkerSettings
from gazelab.protocols.schema.models import ModelSettings
from gazelab.protocols.schema.procedure import (
    CalibrationSettings,
    Question,
    ScreenSettings,
    Task,
    TrackerSettings,
)
from gazelab.protocols.schema.reporting import ReportingSettings
from gazelab.protocols.schema.simulation import SimulationSettings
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
from gazelab.protocols.schema.words import LONGEST_PAGE, Language, Replacements, Words
from gazelab.protocols.trial_tables import Tables

FORMAT = 2
_UNTITLED = "Eye-tracking study"


class Subset(Value):
    """Scenes shown in one modality."""

    modality: Name = DEFAULT_MODALITY
    scenes: Annotated[Ids, Field(min_length=1)]


def one_group(tasks: Mapping[str, Task], subsets: Mapping[str, Subset]) -> Mapping[str, Group]:
    """With no groups, everyone does each task, on every subset if it needs scenes and has none."""
    blocks = (
        Block(task=name, subsets=(*subsets,) if "scene" in task.needs and not task.trials else ())
        for name, task in tasks.items()
    )
    return frozendict({EVERYONE: Group(tasks=tuple(blocks))})


class Protocol(Value):
    """What is shown to whom, and how it is analysed. `load_protocol` also checks the design."""

    format: Annotated[int, Field(ge=FORMAT, le=FORMAT)]
    title: Name = _UNTITLED
    screen: ScreenSettings
    tracker: TrackerSettings = TrackerSettings()
    calibration: CalibrationSettings = CalibrationSettings()
    language: Language = "en"
    words: Replacements = frozendict()
    font: Name | None = None
    """A file in the study, or the name of an installed font."""
    markers: MarkerSettings = MarkerSettings()
    consent: Annotated[str, Field(min_length=1, max_length=LONGEST_PAGE)] | None = None
    debrief: Annotated[str, Field(max_length=LONGEST_PAGE)] | None = None
    questions: ByName[Question] = frozendict()
    tasks: ByName[Task] = frozendict()
    """With none, the trials are those of the user's own script."""
    subsets: ByName[Subset] = frozendict()
    groups: ByName[TypedGroup] = Field(frozendict(), validate_default=True)
    allow_repeated_scenes: bool = False
    box_labels: Annotated[Mapping[Tag, Names], Frozen, AsDict] = frozendict()
    """For each tag, the labels that mean it in a table of boxes."""
    analysis: AnalysisSettings = AnalysisSettings()
    models: ByName[ModelSettings] = frozendict()
    comparisons: ByName[Comparison] = frozendict()
    contrasts: ByName[Contrast] = frozendict()
    effects: ByName[Effect] = frozendict()
    reporting: ReportingSettings = ReportingSettings()
    simulation: SimulationSettings = SimulationSettings()
    _tables: Tables = frozendict()

    @field_validator("groups")
    @classmethod
    def _has_a_group(cls, groups: Mapping[str, Group], info: ValidationInfo) -> Mapping[str, Group]:
        return groups or one_group(info.data.get("tasks", {}), info.data.get("subsets", {}))

    @model_validator(mode="after")
    def _says_each_once(self) -> "Protocol":
        for key in ("consent", "debrief"):
            if key in self.words and getattr(self, key) is not None:
                raise ValueError(f"{key} and words.{key} are the same text. Delete one of them.")
        if self.phrases("agree_key").lower() == self.phrases("decline_key").lower():
            raise ValueError("words.agree_key and words.decline_key are the same key. Change one.")
        return self

    @property
    def phrases(self) -> Words:
        """All that a participant may read, apart from the tasks' own texts."""
        title = None if self.title == _UNTITLED else self.title
        own = {"title": title, "consent": self.consent, "debrief": self.debrief}
        verbatim = frozendict((key, text) for key, text in own.items() if text is not None)
        return Words(self.language, self.words, verbatim)

    @property
    def tables(self) -> Tables:
        """The tables of trials that its tasks name, as they were when it was loaded."""
        return self._tables

    def with_tables(self, tables: Tables) -> "Protocol":
        copy = self.model_copy()
        copy._tables = frozendict(tables)
        return copy

    @property
    def box_tag(self) -> str | None:
        """The tag of boxes from a table or a model, unless another is asked for."""
        return next(iter(self.box_labels), None)

    def model_tag(self, model: str) -> str | None:
        """The tag of a model's boxes."""
        areas = self.analysis.areas
        return (areas.model_tag if areas.model == model else None) or self.box_tag
