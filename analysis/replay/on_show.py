"""Which frames of its clips a trial showed when, and the areas on each of its images."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gazelab.analysis.replay.outlines import outline_data
from gazelab.analysis.replay.timeline import TimedImage
from gazelab.errors import GazelabError
from gazelab.session.frames import ShownFrames
from gazelab.stimuli.areas.regions import usable_regions
from gazelab.study import Study


@dataclass(frozen=True)
class FrameChanges:
    """Each time that another frame came on show, in seconds from the trial's first onset."""

    time_s: list[float]
    frame: list[int]
    clip_s: list[float]
    logged: bool
    """If not, each frame is taken to have come at its own time."""


@dataclass(frozen=True)
class OnShow:
    size_px: tuple[int, int]
    """The width and height of the scene, in whose pixels the outlines are."""
    outlines: list[dict[str, Any]]
    frames: FrameChanges | None
    """None for a still image."""


def on_show(
    study: Study,
    image: TimedImage,
    log: ShownFrames | None,
    zero_us: int,
    span_s: tuple[float, float],
) -> OnShow | None:
    """Within a span of the trial. None if the study cannot show the image as it was."""
    if not image.unchanged:
        return None
    try:
        timing = study.timing(image.scene, image.modality)
    except (GazelabError, OSError):  # The gaze is worth a look even if the clip is gone.
        return None
    scene = study.scenes[image.scene].without_tags(study.protocol.analysis.areas.leave_out)
    regions = usable_regions(study.stimuli_folder, image.scene, scene)[0]
    changes = None
    if timing:
        shown = log or ShownFrames.on_schedule(timing, zero_us + round(image.start_s * 1e6))
        until_s = min(span_s[1], image.end_s - 1e-6)
        first, last = shown.index_at(zero_us + np.array([span_s[0], until_s]) * 1e6)
        flips = first + np.flatnonzero(np.diff(shown.frame[first : last + 1], prepend=-1))
        changes = FrameChanges(
            ((shown.time_us[flips] - zero_us) / 1e6).tolist(),
            shown.frame[flips].tolist(),
            shown.clip_s[flips].round(6).tolist(),
            logged=log is not None,
        )
    return OnShow((scene.width_px, scene.height_px), outline_data(regions, timing), changes)
