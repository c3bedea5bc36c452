"""The part of a protocol that can change after recording: how the gaze is analysed."""

from collections.abc import Callable
from typing import Annotated, Any, Literal

from pydantic import Field, model_serializer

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

    main_key = "method"
    method: Annotated[FixationMethod, AnyCase] = "adaptive"
    """The detector. `adaptive` sets its thresholds by each recording's noise, `tobii-ivt` is the
    filter of Tobii Pro Lab, and `idt` goes by how far the samples spread."""
    start: Annotated[FixationStart, AnyCase] = "settled"
    """When a fixation starts. `settled` is after the wobble that follows a saccade, and `landing`
    takes that wobble in."""
    min_saccade_deg: Annotated[float, Field(ge=0, le=LARGEST_IGNORED_DEG)] = 0
    """Two fixations become one if the saccade between them is smaller than this, in degrees."""

    @model_serializer(mode="wrap")
    def _as_name(self, serialise: Callable[["FixationSettings"], Any]) -> Any:
        return serialise(self) if self.start != "settled" or self.min_saccade_deg else self.method


class Binarise(Value):
    """How a continuous map becomes a binary one. Otsu's method needs no share."""

    method: Annotated[BinariseMethod, AnyCase] = "mass"
    """The rule for the attended region. `mass` keeps the smallest region that holds `share` of the
    map's sum. `area` keeps the highest `share` of its pixels. `peak` keeps what reaches `share` of
    its highest value. `otsu` finds a threshold by itself."""
    share: Annotated[float, Field(gt=0, lt=1)] = 0.5
    """The share that the rule takes, where 0.5 is half. `otsu` needs none."""


class Exclusions(Value):
    """Limits past which a trial or a participant is left out. None switches a rule off."""

    interrupted_trials: bool = True
    """Whether a trial that was cut short, by the operator or by a fault, is left out."""
    max_trial_loss_percent: Percent | None = 50
    """A trial is left out if it lost more than this percentage of its samples."""
    max_trial_drift_deg: Positive | None = None
    """A trial is left out if the gaze lay further than this from the cross before it, in
    degrees."""
    min_trial_fixations: Annotated[int, Field(ge=0)] = 1
    """A trial is left out if it has fewer fixations than this on the image. In a clip, pursuits
    count too."""
    max_participant_loss_percent: Percent | None = None
    """A participant is left out if their trials lost more than this percentage of their samples on
    average."""
    max_participant_accuracy_deg: Positive | None = None
    """A participant is left out if the mean error of their calibration is larger than this, in
    degrees."""
    max_excluded_trials_percent: Percent | None = None
    """A participant is left out if more than this percentage of their trials is."""


class AreaSettings(Value):
    """Which areas of interest are measured. A model's boxes take the place of a tag's areas."""

    leave_out: Tags = ()
    """The tags whose areas are not measured. An area that has another tag too stays."""
    model: Name | None = None
    """The name of one of the `models`, whose boxes take the place of one tag's areas. Counts are
    still scored against the scene's own areas."""
    model_tag: Tag | None = None
    """The tag whose areas that model replaces. If it is empty, it is the first tag of `box_labels`,
    or else the model's name."""
    margin_deg: Annotated[float, Field(ge=0, le=10)] = 0.5
    """Gaze that is this near to an area counts as inside it, in degrees. The margin allows for the
    tracker's error."""


class Statistics(Value):
    """Resampling. With no resamples, the tables have no intervals, ceilings or tests."""

    resamples: Annotated[int, Field(ge=0, le=100_000)] = 499
    """How many times the viewers are drawn again at random. With 0 the comparisons get no
    intervals, ceilings or tests."""
    confidence: Annotated[float, Field(ge=0.5, lt=1)] = 0.95
    """The level of the confidence intervals, where 0.95 is 95%."""
    seed: Annotated[int, Field(ge=0)] = 0
    """The seed of the random draws. The same seed gives the same results."""


class AnalysisSettings(Value):
    """Every choice between the samples and the tables."""

    fixations: FixationSettings = FixationSettings()
    """How fixations are found in the samples. See docs/fixations.md."""
    sigma_deg: Annotated[float, Field(ge=0.05, le=10)] = 1.0
    """How widely each fixation is blurred in a heatmap, as the standard deviation of a Gaussian in
    degrees."""
    map_window_s: Annotated[float, Field(ge=0.1, le=86_400)] = 1.0
    """A clip is cut into windows of this many seconds, and each window gets its own heatmap. See
    docs/attention-over-time.md."""
    weight: Annotated[Literal["duration", "count"], AnyCase] = "duration"
    """Whether a fixation adds to a heatmap by its duration, or each counts the same."""
    equal_participants: bool = True
    """Whether every viewer adds the same amount to a heatmap, however much of their gaze was
    tracked."""
    keep_onset_fixation: bool = False
    """Whether heatmaps take the fixation that is under way when the image appears. The cross put it
    there, so by default they do not. Areas always count it."""
    binarise: Binarise = Binarise()
    """How a heatmap becomes a binary map, in which each pixel is attended or not."""
    ssim_window: Annotated[SsimWindow, AnyCase] = "gaussian"
    """Whether the metric SSIM is averaged over small Gaussian windows, or taken once over the whole
    map. See docs/methods.md#metrics."""
    exclusions: Exclusions = Exclusions()
    """The limits past which a trial or a participant is left out. An empty limit is not applied.
    See docs/methods.md#quality-and-exclusions."""
    areas: AreaSettings = AreaSettings()
    """Which areas of interest are measured, and how. See docs/areas.md."""
    pupil: PupilSettings = PupilSettings()
    """How the pupil's size is cleaned and set against a baseline. See docs/pupil.md."""
    time_course: TimeCourseSettings = TimeCourseSettings()
    """How each effect on an area or on the pupil is followed over time. See docs/time-course.md."""
    statistics: Statistics = Statistics()
    """How the intervals and the tests are made. See docs/statistics.md."""
    pool_unlike_sessions: bool = False
    """Whether sessions are analysed together although they were run differently, such as with other
    durations or instructions. See docs/protocol.md#changes-after-recording-began."""
