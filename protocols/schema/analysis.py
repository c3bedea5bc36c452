"""The part of a protocol that can change after recording: how the gaze is analysed."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field, model_serializer, model_validator

from gazelab.protocols.schema.methods import (
    LARGEST_IGNORED_DEG,
    BinariseMethod,
    FixationMethod,
    FixationStart,
    SsimWindow,
)
from gazelab.protocols.schema.pupil import PupilSettings
from gazelab.protocols.schema.time_course import TimeCourseSettings
from gazelab.protocols.schema.values import AnyCase, Name, Percent, Positive, Tag, Tags, Value


class FixationSettings(Value):
    """A detector, and the two conventions on which coders differ. A method's name serves alone."""

    method: Annotated[FixationMethod, AnyCase] = "adaptive"
    start: Annotated[FixationStart, AnyCase] = "settled"
    min_saccade_deg: Annotated[float, Field(ge=0, le=LARGEST_IGNORED_DEG)] = 0

    @model_validator(mode="before")
    @classmethod
    def _from_name(cls, data: Any) -> Any:
        return {"method": data} if isinstance(data, str) else data

    @model_serializer(mode="wrap")
    def _as_name(self, serialise: Callable[["FixationSettings"], Any]) -> Any:
        return serialise(self) if self.start != "settled" or self.min_saccade_deg else self.method


class Binarise(Value):
    """How a continuous map becomes a binary one. Otsu's method needs no share."""

    method: Annotated[BinariseMethod, AnyCase] = "mass"
    share: Annotated[float, Field(gt=0, lt=1)] = 0.5


class Exclusions(Value):
    """Limits past which a trial or a participant is left out. None switches a rule off."""

    interrupted_trials: bool = True
    max_trial_loss_percent: Percent | None = 50
    max_trial_drift_deg: Positive | None = None
    min_trial_fixations: Annotated[int, Field(ge=0)] = 1
    max_participant_loss_percent: Percent | None = None
    max_participant_accuracy_deg: Positive | None = None
    max_excluded_trials_percent: Percent | None = None


class AreaSettings(Value):
    """Which areas of interest are measured. A model's boxes take the place of a tag's areas."""

    leave_out: Tags = ()
    model: Name | None = None
    model_tag: Tag | None = None
    margin_deg: Annotated[float, Field(ge=0, le=10)] = 0.5


class Statistics(Value):
    """Resampling. With no resamples, the tables have no intervals, ceilings or tests."""

    resamples: Annotated[int, Field(ge=0, le=100_000)] = 499
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.95
    seed: Annotated[int, Field(ge=0)] = 0


class AnalysisSettings(Value):
    """Every choice between the samples and the tables."""

    fixations: FixationSettings = FixationSettings()
    sigma_deg: Annotated[float, Field(ge=0.05, le=10)] = 1.0
    map_window_s: Annotated[float, Field(ge=0.1, le=86_400)] = 1.0
    """A clip gets a map for each stretch of this length."""
    weight: Annotated[Literal["duration", "count"], AnyCase] = "duration"
    equal_participants: bool = True
    keep_onset_fixation: bool = False
    binarise: Binarise = Binarise()
    ssim_window: Annotated[SsimWindow, AnyCase] = "gaussian"
    exclusions: Exclusions = Exclusions()
    areas: AreaSettings = AreaSettings()
    pupil: PupilSettings = PupilSettings()
    time_course: TimeCourseSettings = TimeCourseSettings()
    statistics: Statistics = Statistics()
    pool_unlike_sessions: bool = False
