"""What every reader returns."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar, cast

import numpy as np
from frozendict import frozendict
from numpy.typing import NDArray

from gazelab.geometry import Rect, Screen
from gazelab.protocols.steps import NO_IMAGE, ImageId
from gazelab.session.frames import ShownFrames
from gazelab.session.gaze import Gaze, gaze_of, measured_rate_hz
from gazelab.session.info import Device, Source
from gazelab.session.trials import PlacedImage, Presentation, Response, Trial
from gazelab.stimuli.areas import NONE_SHARED, SharedAreas
from gazelab.stimuli.images import SUFFIXES as IMAGE_SUFFIXES
from gazelab.stimuli.video.container import SUFFIXES as VIDEO_SUFFIXES

MEDIA_SUFFIXES = *IMAGE_SUFFIXES, *VIDEO_SUFFIXES


@dataclass(frozen=True)
class Anchor:
    """Where an image was shown pixel for pixel, in a file that does not give its size."""

    x_px: float
    y_px: float
    share: float
    """Of the image's size: 0 if that point is its top-left corner, and 0.5 if its centre."""

    def rect(self, width_px: float, height_px: float) -> Rect:
        left, top = self.x_px - self.share * width_px, self.y_px - self.share * height_px
        return Rect(left, top, width_px, height_px)


@dataclass(frozen=True)
class Media:
    """What a file says of a stimulus. The rest is None, until an import has worked it out."""

    name: str
    rect: Rect | None = None
    scene: str | None = None
    modality: str | None = None
    file: Path | None = None
    """The image or the clip, where the recording came with it."""
    anchor: Anchor | None = None

    @property
    def is_screen(self) -> bool:
        return (self.scene, self.modality) == NO_IMAGE

    @property
    def image(self) -> ImageId:
        """Only of a stimulus that an import has matched."""
        assert self.scene
        assert self.modality
        return ImageId(self.scene, self.modality)

    @property
    def placed(self) -> PlacedImage:
        """Only of a stimulus that an import has matched and placed."""
        assert self.rect
        return PlacedImage(self.image, self.rect)


SCREEN = Media(NO_IMAGE.scene, None, *NO_IMAGE)
"""What a trial without an image presents. An import gives it the whole screen."""


@dataclass(frozen=True)
class ScreenArea:
    """An area of interest that a file outlines on the screen, for the time of one display."""

    name: str
    number: str
    """Tells it from others of that name in its display."""
    kind: str
    """As an `AreaShape` calls it."""
    corners_px: tuple[tuple[float, float], ...]
    """A polygon's, or two opposite ones of a box."""
    onset_us: int
    offset_us: int
    moves: bool = False


_Old = TypeVar("_Old")
_New = TypeVar("_New")


def with_stimuli(trial: Trial[_Old], restated: Callable[[_Old], _New]) -> Trial[_New]:
    """The trial with its stimuli in other terms, such as a session's for a reader's."""
    same: Any = trial  # To a type checker, replace() cannot change the type.
    shown = tuple(replace(each, stimulus=restated(each.stimulus)) for each in same.presentations)
    return cast(Trial[_New], replace(same, presentations=shown))


def span_us(shown: Presentation[Media]) -> tuple[int, int]:
    """The onset and the offset. In a recording, every presentation has both."""
    assert shown.offset_us is not None
    return shown.onset_us, shown.offset_us


def duration_s(shown: Presentation[Media]) -> float:
    onset_us, offset_us = span_us(shown)
    return (offset_us - onset_us) / 1e6


def trial_span_us(trial: Trial[Media]) -> tuple[int, int]:
    return trial.onset_us, max(span_us(shown)[1] for shown in trial.presentations)


def is_plain(trial: Trial[Media]) -> bool:
    """Whether a task without steps could have run it: a cross, one image and perhaps a count."""
    shown, *others = trial.presentations
    count = [Response("count", each.value, each.time_us, each.by) for each in trial.responses[:1]]
    return (
        not (others or trial.practice or shown.name or shown.stimulus.is_screen)
        and all(step.kind in ("cross", "show", "count") and not step.name for step in trial.steps)
        and list(trial.responses) == count
    )


@dataclass(frozen=True)
class Recording:
    """One participant's gaze on one clock."""

    where: str
    """The file, and the part of it, for messages."""
    format: str
    participant: str
    name: str
    screen: Screen
    device: Device
    columns: Mapping[str, NDArray[Any]] = field(repr=False)
    """Those of a session's `gaze.tsv` or, for ready fixations, `fixations.tsv`, without `run`."""
    trials: tuple[Trial[Media], ...] = field(repr=False)
    markers: tuple[tuple[int, int], ...] = field(default=(), repr=False)
    """The `time_us` and the code of each marker that was sent to another recording."""
    messages: tuple[tuple[int, str], ...] = field(default=(), repr=False)
    """The `time_us` and the text of each message in the file. A session does not keep them."""
    frames: Mapping[str, ShownFrames] = field(default_factory=dict, repr=False)
    """By the name of a clip, its frames in all of its presentations, where the file logs them.

    Their `clip_s` is NaN until an import has found the clip.
    """
    shared_areas: SharedAreas = field(default=NONE_SHARED, repr=False)
    """Those of the study or the dataset that it came from."""
    areas: tuple[ScreenArea, ...] = field(default=(), repr=False)
    unnamed: bool = False
    """The file names no participant, so `participant` is the name of the file."""
    in_image_px: bool = False
    """Positions count from each image's corner, and have yet to be moved to the screen."""
    has_onsets: bool = True
    """False for ready fixations that came with durations alone, and were laid end to end."""
    source: Source = "human"
    group: str | None = None
    answers: Mapping[str, str] = field(default_factory=dict, repr=False)
    excluded: str | None = None
    read_from: Mapping[str, str] = field(default_factory=dict, repr=False)
    """The columns and the units that were used, for the user to see."""
    notes: tuple[str, ...] = ()
    """What the reader left out or worked out, for the user to see."""

    @property
    def has_samples(self) -> bool:
        return "system_time_us" in self.columns

    @property
    def time_us(self) -> NDArray[np.int64]:
        return self.columns["system_time_us" if self.has_samples else "onset_us"]

    @property
    def rate_hz(self) -> float | None:
        """The tracker's stated rate, else the samples', in which dropped ones do not count."""
        if self.device.rate_hz or not self.has_samples:
            return self.device.rate_hz
        return round(measured_rate_hz(self.time_us / 1e6), 1) or None

    @property
    def showings(self) -> list[Presentation[Media]]:
        """The presentations of all its trials."""
        return [shown for trial in self.trials for shown in trial.presentations]

    @property
    def media(self) -> list[Media]:
        """Each stimulus once, in the order in which they were first shown."""
        return list(dict.fromkeys(shown.stimulus for shown in self.showings))

    def with_media(self, better: Mapping[Media, Media]) -> "Recording":
        """With more known of its stimuli. Any that `better` lacks go, as do trials of only such."""
        trials = []
        for trial in self.trials:
            kept = (shown for shown in trial.presentations if shown.stimulus in better)
            if shown := tuple(replace(each, stimulus=better[each.stimulus]) for each in kept):
                trials.append(replace(trial, presentations=shown))
        return replace(self, trials=tuple(trials))

    def with_tasks(self, task_of: Callable[[Trial[Media]], str]) -> "Recording":
        trials = (
            replace(trial, variables=frozendict({**trial.variables, "task": task_of(trial)}))
            for trial in self.trials
        )
        return replace(self, trials=tuple(trials))

    def frames_of(self, shown: Presentation[Media]) -> ShownFrames | None:
        """Those of one presentation, from the one that was up at its onset."""
        if (log := self.frames.get(shown.stimulus.name)) is None:
            return None
        first, stop = np.searchsorted(log.time_us, span_us(shown))
        if first == stop:
            return None
        goes_on = first and log.time_us[first] > shown.onset_us
        rows = slice(first - bool(goes_on and log.frame[first - 1] < log.frame[first]), stop)
        time_us = np.maximum(log.time_us[rows], shown.onset_us)
        return ShownFrames(time_us, log.frame[rows], log.clip_s[rows])

    def rows_between(self, start_us: int, end_us: int) -> slice:
        return slice(*np.searchsorted(self.time_us, (start_us, end_us)))

    def gaze(self) -> Gaze:
        """The samples exactly as the analysis would get them from an imported session."""
        gaze = gaze_of(self.columns, self.screen, self.device.display_area)
        for trial in self.trials:
            for eye, px in gaze.eyes_px.items():
                if trial.eyes and eye not in trial.eyes:
                    px[self.rows_between(*trial_span_us(trial))] = np.nan
        return gaze
