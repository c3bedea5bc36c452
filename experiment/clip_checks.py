"""Whether a study's clips will play as their makers meant, on this computer and this screen."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from gazelab.errors import listing
from gazelab.experiment.displays.display import Display
from gazelab.experiment.displays.reel import screen_size_px
from gazelab.experiment.screens.views import Blank, Images, Page, Stimulus
from gazelab.experiment.steps.playhead import Playhead
from gazelab.geometry import Floats
from gazelab.protocols.clip_lengths import longest_clip_s
from gazelab.protocols.schedule import all_planned_trials
from gazelab.protocols.steps import ImageId, PlannedImage, ShowStep
from gazelab.session.trials import Playback
from gazelab.stimuli.video.decoding import read_frames
from gazelab.stimuli.video.timing import Timing
from gazelab.study import Study
from gazelab.study.shown_scenes import clip_lengths, planned_rect

WINDOW_S = 2.0
"""Decoding is judged by its slowest stretch of this length."""
REHEARSAL_S = 5.0
_SAME_LENGTH_S = 0.02
_SAME_RATE = 0.002
"""Lets 29.97 frames a second pass at 60 Hz, where one frame in 500 stays a refresh longer."""


def names_of(images: Iterable[ImageId]) -> str:
    return listing(dict.fromkeys(f"{each.scene} ({each.modality})" for each in images), 3)


def clips_at_once(study: Study) -> list[tuple[Stimulus, ...]]:
    """The clips of each step that has some, in their places. No set is listed twice."""
    lengths_s = clip_lengths(study)

    def placed(planned: PlannedImage) -> Stimulus:
        image = planned.image
        rect = planned_rect(study.protocol.screen, study.scenes[image.scene].shape, planned.place)
        return Stimulus(image, study.image_path(*image), rect, timing=study.timing(*image))

    trials = all_planned_trials(study.protocol) if lengths_s else ()
    shows = (step for trial in trials for step in trial.steps if isinstance(step, ShowStep))
    sets = (tuple(each for each in step.images if each.image in lengths_s) for step in shows)
    return [tuple(map(placed, clips)) for clips in dict.fromkeys(sets) if clips]


def duration_notes(study: Study) -> list[str]:
    """A sentence wherever the protocol gives a duration that is not that of the clips."""
    lengths_s = clip_lengths(study)
    found: dict[tuple[str, str], dict[ImageId, None]] = defaultdict(dict)
    for trial in all_planned_trials(study.protocol) if lengths_s else ():
        for step in (each for each in trial.steps if isinstance(each, ShowStep)):
            clips = dict.fromkeys(each.image for each in step.images if each.image in lengths_s)
            for sentence in _about_duration(step, longest_clip_s(step, lengths_s)):
                found[trial.task, sentence] |= clips
    return [
        f"In the task {task}, " + sentence.replace("{}", _with_lengths(clips, lengths_s))
        for (task, sentence), clips in found.items()
    ]


def _about_duration(step: ShowStep, length_s: float | None) -> Iterator[str]:
    ending = step.ending
    if length_s is None or ending.duration_s is None or ending.gaze:
        return
    cuts = ending.duration_s < length_s - _SAME_LENGTH_S
    holds = ending.duration_s + ending.jitter_s > length_s + _SAME_LENGTH_S
    if step.ends_with_clips:
        if cuts or holds:
            yield (
                f"duration_s is {ending.duration_s:g} s, but that applies only to still images. "
                "{} will play to the end. To give clips another time, use a show step."
            )
        return
    remedy = "To show each for its own length, delete that duration_s."
    if cuts:
        yield f"the duration_s of a show step cuts off the end of {{}}. {remedy}"
    if holds:
        yield f"the duration_s of a show step freezes the last frame of {{}}. {remedy}"


def _with_lengths(clips: Iterable[ImageId], lengths_s: dict[ImageId, float]) -> str:
    return listing((f"{c.scene} ({c.modality}, {round(lengths_s[c], 2):g} s)" for c in clips), 3)


def rate_notes(clips: Iterable[Stimulus], refresh_hz: float) -> list[str]:
    """A sentence on each frame rate that does not divide the screen's."""
    found: dict[str, list[ImageId]] = defaultdict(list)
    for clip in clips:
        if clip.timing and (sentence := _about_rate(clip.timing, refresh_hz)):
            found[sentence].append(clip.image)
    return [f"{names_of(images)}: {sentence}" for sentence, images in found.items()]


def _about_rate(timing: Timing, refresh_hz: float) -> str | None:
    screen = f"{round(refresh_hz, 2):g} Hz"
    if not timing.is_steady:
        brief = timing.durations_s.min() * refresh_hz < 1 - _SAME_RATE
        return (
            f"the frame rate varies, so each frame comes at the nearest refresh of {screen}."
            + " Frames that last less than a refresh may be dropped." * bool(brief)
        )
    rate, refreshes = f"{round(timing.rate_hz, 2):g} frames a second", refresh_hz / timing.rate_hz
    if timing.frames * (1 - refreshes) > 0.5:
        return (
            f"{rate} are more than {screen} can show, so {100 * (1 - refreshes):.2g}% of them are "
            "dropped. Set the screen to a higher rate, or save the clip at a lower one."
        )
    if refreshes < 1 or abs(refreshes / round(refreshes) - 1) <= _SAME_RATE:
        return None
    return (
        f"{rate} do not divide {screen}. Frames stay for {int(refreshes)} or {int(refreshes) + 1} "
        "refreshes, so steady motion looks jerky. For smooth motion, set the screen to a multiple "
        f"of {round(timing.rate_hz)} Hz."
    )


def decoding_speeds(sets: Sequence[tuple[Stimulus, ...]]) -> list[float]:
    """How many times faster than it plays each set is decoded, were its clips to take turns."""
    loads: dict[object, float] = {}

    def load(clip: Stimulus) -> float:
        if (key := (clip.path, screen_size_px(clip))) not in loads:
            loads[key] = _load(clip)
        return loads[key]

    return [1 / sum(map(load, clips)) for clips in sets]


def _load(clip: Stimulus) -> float:
    """The seconds of decoding, at its size on the screen, for a second of its hardest stretch."""
    assert clip.timing
    frames = read_frames(clip.path, size_px=screen_size_px(clip), pixels="rgba")
    return worst_load(np.array([time.perf_counter() for _ in frames]), clip.timing)


def worst_load(decoded_s: Floats, timing: Timing) -> float:
    """From the moments at which the frames came out of the decoder."""
    window_s = min(WINDOW_S, timing.duration_s)
    last = timing.frame_at(timing.times_s + window_s)
    return max(float((decoded_s[last] - decoded_s).max()) / window_s, 1e-6)


def rehearse(display: Display, clips: tuple[Stimulus, ...]) -> Playback:
    """Play the start of some clips on a screen, as a trial would."""
    view, period_s = Images(clips), 1 / display.refresh_hz
    playheads = [Playhead(each.timing, period_s) for each in clips if each.timing]
    length_s = min(REHEARSAL_S, max(each.timing.duration_s for each in clips if each.timing))
    display.prepare([view])
    while not display.ready([view]):
        display.show(Page(Blank()))
    onset_us, time_s = None, 0.0
    while time_s < length_s:
        wanted = [each.wanted_at(time_s) for each in playheads]
        frames = display.cue(view, wanted)
        flip_us = display.show(Page(view))
        display.inputs()  # So that Ctrl-C works.
        for playhead, *both in zip(playheads, wanted, frames, strict=True):
            playhead.note_flip(*both)
        onset_us = flip_us if onset_us is None else onset_us
        time_s = (flip_us - onset_us) / 1e6 + period_s
    return sum((each.played_until(time_s) for each in playheads), Playback())
