"""Which frames of its clips a recording showed."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from gazelab.analysis.readers.assembly.frame_numbers import SLACK_US
from gazelab.analysis.readers.recording import Media, Recording, span_us
from gazelab.errors import GazelabError, listing
from gazelab.session.frames import ShownFrames
from gazelab.session.trials import Presentation
from gazelab.stimuli.video.timing import Timing


def with_clips_timed(
    run: Recording, timing_of: Callable[[Media], Timing | None], notes: list[str]
) -> Recording:
    """With each logged frame's time in its clip. Without a log, a clip is over after its length."""
    clips = {media.name: timing for media in run.media if (timing := timing_of(media))}
    if not clips:
        return replace(run, frames={})
    if not run.has_onsets:
        raise GazelabError(
            f"{run.where} does not say when each fixation began, so it cannot be set against the "
            f"frames of {listing(clips)}. Export it again with the fixations' start times."
        )
    frames = {n: _timed(run, n, log, clips[n]) for n, log in run.frames.items() if n in clips}
    run, unlogged, cut = replace(run, frames=frames), [], []

    def ended(shown: Presentation[Media]) -> Presentation[Media]:
        if not (timing := clips.get(name := shown.stimulus.name)) or run.frames_of(shown):
            return shown
        unlogged.append(name)
        end_us = shown.onset_us + round(timing.duration_s * 1e6)
        if span_us(shown)[1] <= end_us + SLACK_US:
            return shown
        cut.append(name)
        return replace(shown, offset_us=end_us)

    trials = tuple(replace(t, presentations=tuple(map(ended, t.presentations))) for t in run.trials)
    if unlogged:
        notes.append(
            "The files do not say which frame was on the screen when, so each clip is taken to "
            "have played from its first frame, at its own rate, from its onset on."
        )
    if cut:
        notes.append(
            f"Some trials outlast their clips, and end with them: {listing(dict.fromkeys(cut))}. "
            "If a clip began later than its trial, give its onset with --trials or --onset-message."
        )
    return replace(run, trials=trials)


def _timed(run: Recording, name: str, log: ShownFrames, timing: Timing) -> ShownFrames:
    frame = np.minimum(log.frame, timing.frames - 1)  # Some players count one past the last.
    played_s = np.diff(timing.times_s[frame])
    onward = (np.diff(log.frame) > 0) & (np.diff(log.time_us) < 1e6)
    taken_s = np.diff(log.time_us)[onward].sum() / 1e6
    speed = played_s[onward].sum() / taken_s if taken_s > 1 else 1
    # Only other programs' logs lack the frames' times, and only they may be of another file.
    if log.frame.max() > timing.frames or (np.isnan(log.clip_s[0]) and abs(speed - 1) > 0.15):
        raise GazelabError(
            f"{run.where} counts the frames of {name} up to {log.frame.max()}, at "
            f"{np.diff(log.frame)[onward].sum() / (taken_s or 1):.3g} a second, but the clip has "
            f"{timing.frames} at {timing.rate_hz:.3g} a second. Give the very clip that was shown. "
            "If a table's column counts other frames, ignore it with --column frame="
        )
    return ShownFrames(log.time_us, frame, timing.times_s[frame])
