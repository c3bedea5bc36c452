"""What was on the screen during a trial, and what was answered, in seconds from its first onset."""

import math
from dataclasses import dataclass

from gazelab.geometry import Rect
from gazelab.protocols.steps import NO_IMAGE
from gazelab.session.folder import Session
from gazelab.session.gaze import GAZE_FILE, read_samples
from gazelab.session.stretches import Stretch
from gazelab.session.trials import Presentation, Response, Trial
from gazelab.stimuli.scenes import SceneImage
from gazelab.study import Study

_MARGIN_S = 0.3


@dataclass(frozen=True)
class TimedStep:
    kind: str
    name: str
    start_s: float
    end_s: float


@dataclass(frozen=True)
class TimedImage:
    scene: str
    modality: str
    name: str
    rect: Rect
    start_s: float
    end_s: float
    unchanged: bool
    """Whether the study still has the very image that was shown."""
    presentation: int
    is_clip: bool


@dataclass(frozen=True)
class Timeline:
    start_s: float
    end_s: float
    steps: tuple[TimedStep, ...]
    """Where a recording does not list them, there is a `show` for each display."""
    images: tuple[TimedImage, ...]
    responses: tuple[tuple[float, Response], ...]


def timeline_of(study: Study, session: Session, trial: Trial) -> Timeline:
    """From a little before the first step until a little after the last has ended."""

    def since(time_us: float) -> float:
        return (time_us - trial.onset_us) / 1e6

    spans = {
        each: (since(each.onset_us), since(_offset_us(session, trial, each)))
        for each in trial.presentations
    }
    own = (e for e in session.events if e.get("trial") == trial.number and e["run"] == trial.run)
    end_s = max([*(since(event["time_us"]) for event in own), *(end for _, end in spans.values())])
    onsets_s = [*(since(step.onset_us) for step in trial.steps), end_s]
    steps = [
        TimedStep(step.kind, step.name, *span)
        for step, *span in zip(trial.steps, onsets_s, onsets_s[1:], strict=False)
    ] or [TimedStep("show", "", *span) for span in sorted({*spans.values()})]
    images = (
        TimedImage(
            *image,
            each.name,
            each.stimulus.rect,
            *spans[each],
            unchanged=_unchanged(study, session, *image),
            presentation=number,
            is_clip=(listed := _listed(study, *image)) is not None and listed.clip is not None,
        )
        for number, each in enumerate(trial.presentations, 1)
        if (image := each.stimulus.image) != NO_IMAGE
    )
    before_s = max(_MARGIN_S, study.protocol.analysis.pupil.baseline_s)
    return Timeline(
        min(steps[0].start_s, -before_s),
        end_s + _MARGIN_S,
        tuple(steps),
        tuple(images),
        tuple((since(each.time_us), each) for each in trial.responses),
    )


def _offset_us(session: Session, trial: Trial, shown: Presentation) -> int:
    last_us = shown.onset_us
    if shown.offset_us is None:  # The program died here, so little of the run is left to read.
        rest = Stretch(trial.run, shown.onset_us / 1e6, math.inf)
        columns = read_samples(session.folder / GAZE_FILE, {"run"}, rest)
        last_us = max(columns.get("system_time_us", ()), default=last_us)
    return session.end_us(trial, shown, last_us)


def _listed(study: Study, scene: str, modality: str) -> SceneImage | None:
    return study.scenes[scene].images.get(modality) if scene in study.scenes else None


def _unchanged(study: Study, session: Session, scene: str, modality: str) -> bool:
    image = _listed(study, scene, modality)
    seen = session.info.stimulus_hashes.get(scene, {}).get(modality)
    return image is not None and seen in (None, image.sha256)
