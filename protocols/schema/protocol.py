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
    """The kind of image in which these scenes are shown, such as `rgb` or `event`."""
    scenes: Annotated[Ids, Field(min_length=1)]
    """The ids of the scenes, as `stimuli/scenes.yaml` lists them."""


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
    """The version of this file's layout. It is not the version of gazelab."""
    title: Name = _UNTITLED
    """The study's name, which heads the consent page and the report."""
    screen: ScreenSettings
    """The participant's screen and seat. Measure them, because every angle in the results depends
    on them."""
    tracker: TrackerSettings = TrackerSettings()
    """Which eye tracker is used, and how fast it must sample. See docs/trackers.md."""
    calibration: CalibrationSettings = CalibrationSettings()
    """Where the dots of the calibration appear, and how good the result must be. The operator has
    to give a reason to accept a worse one. See docs/calibration.md."""
    language: Language = "en"
    """The code of the language in which gazelab speaks to the participant. `en`, `fr` and `de` are
    supplied, and any other needs its phrases under `words`. See docs/languages.md."""
    words: Replacements = frozendict()
    """Your own wording for any of the phrases that gazelab shows. See
    docs/languages.md#the-phrases."""
    font: Name | None = None
    """The font of all texts, as a file in the study or the name of an installed font. See
    docs/languages.md#fonts."""
    markers: MarkerSettings = MarkerSettings()
    """The devices that tell another recording, such as EEG, when each screen appeared. See
    docs/markers.md."""
    consent: Annotated[str, Field(min_length=1, max_length=LONGEST_PAGE)] | None = None
    """The text that a participant agrees to before anything is stored. Use the one that your ethics
    board approved. If it is empty, a short standard text is shown."""
    debrief: Annotated[str, Field(max_length=LONGEST_PAGE)] | None = None
    """The text that a participant reads at the end. If it is empty, a short standard text is
    shown."""
    questions: ByName[Question] = frozendict()
    """What the operator asks each participant after consent. A question's answers appear in the
    results as `answer_` and its name."""
    tasks: ByName[Task] = frozendict()
    """What participants do. A task is a run of trials under one instruction. Leave this out if your
    own script shows the trials. See docs/trials.md."""
    subsets: ByName[Subset] = frozendict()
    """Lists of scenes, which the groups give to their tasks."""
    groups: ByName[TypedGroup] = Field(frozendict(), validate_default=True)
    """Who does which tasks. A new participant joins the group with the fewest members. With no
    groups, everyone does every task. See docs/trials.md#groups-and-counterbalancing."""
    allow_repeated_scenes: bool = False
    """Whether a group's subsets may show the same scene twice, in any modality."""
    box_labels: Annotated[Mapping[Tag, Names], Frozen, AsDict] = frozendict()
    """For each tag, the labels that mean it in a table of boxes, as in
    `vehicles: [vehicle, car, bus]`. A box with no label has the first tag."""
    analysis: AnalysisSettings = AnalysisSettings()
    """How the gaze is analysed. You can change all of this after recording, and analyse again. See
    docs/methods.md."""
    models: ByName[ModelSettings] = frozendict()
    """Computer models of attention, whose maps a comparison can set against people's. See
    docs/models.md."""
    comparisons: ByName[Comparison] = frozendict()
    """The pairs of heatmaps that are scored for how alike they are. A comparison covers the scenes
    that both of its sides have."""
    contrasts: ByName[Contrast] = frozendict()
    """Claims that the maps of one comparison agree more than those of another. Each is tested. See
    docs/statistics.md#contrasts."""
    effects: ByName[Effect] = frozendict()
    """Claims that a measure, such as a dwell time, differs between two conditions. Each is
    estimated and tested. See docs/effects.md."""
    reporting: ReportingSettings = ReportingSettings()
    """Facts for the report's methods text that no recording can tell. You can fill them in after
    recording."""
    simulation: SimulationSettings = SimulationSettings()
    """What `gazelab simulate` pretends is true. It has no bearing on people's data. See
    docs/simulation.md."""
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
