"""Which frames of a clip were on show in a presentation, and when."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Indices
from gazelab.protocols.steps import ImageId
from gazelab.session.folder import Session
from gazelab.session.frames import FRAMES_FILE, ShownFrames, session_log
from gazelab.session.imported import has_onsets
from gazelab.session.trials import Presentation, Trial
from gazelab.study import Study
from gazelab.study.shown_scenes import clip_lengths

TIE_S = 5e-7
"""Times are whole microseconds, so any two closer than this are equal."""
_ON_TIME_S = 0.001


@dataclass(frozen=True, eq=False)
class FramesOnShow:
    """A value for each frame that came on the screen, in order. A still image has one frame."""

    time_s: Floats
    """From the presentation's onset."""
    duration_s: Floats
    frame: Indices
    clip_s: Floats
    """The frame's own time in its clip. NaN for a still image."""
    due: int = 1
    """How many should have been shown."""
    dropped: int | None = None
    """How many of those were not. None without a log: then each is taken to have come on time."""

    def index_at(self, time_s: Floats) -> Indices:
        """The place in these arrays of the frame on show. Before the first, it is 0."""
        return np.searchsorted(self.time_s[1:], time_s + TIE_S, "right")


def clip_images(study: Study) -> frozenset[ImageId]:
    return frozenset(clip_lengths(study))


def in_motion(trial: Trial, shown: Presentation, clips: frozenset[ImageId]) -> bool:
    """Whether it is a clip, or is shown together with one."""
    at_once = (each for each in trial.presentations if each.onset_us == shown.onset_us)
    return bool(clips) and any(each.stimulus.image in clips for each in at_once)


def study_frames(
    study: Study, sessions: Iterable[Session], durations_s: Iterable[float]
) -> Iterator[FramesOnShow]:
    """For each of the sessions' presentations, which lasted so long."""
    lengths_s = iter(durations_s)
    for session in sessions:
        log = session_log(session)
        for trial in session.main_trials:
            for number, shown in enumerate(trial.presentations, 1):
                logged = log.get((trial.number, number))
                yield _on_show(study, session, trial, shown, logged, next(lengths_s))


def _on_show(
    study: Study,
    session: Session,
    trial: Trial,
    shown: Presentation,
    logged: ShownFrames | None,
    duration_s: float,
) -> FramesOnShow:
    if (timing := study.timing(*shown.stimulus.image)) is None:
        return FramesOnShow(
            np.zeros(1), np.array([duration_s]), np.zeros(1, np.intp), np.array([np.nan])
        )
    scene, who = shown.stimulus.image.scene, session.info.participant
    if not has_onsets(session, trial.run):
        raise GazelabError(
            f"The fixations of participant {who} came without onsets, so nothing says which frame "
            f"of the clip {scene} they saw. Import them again with their onsets."
        )
    flips = logged or ShownFrames.on_schedule(timing, shown.onset_us)
    if not 0 <= flips.frame.min() <= flips.frame.max() < timing.frames:
        raise GazelabError(
            f"{session.folder / FRAMES_FILE} names a frame in trial {trial.number} that the clip "
            f"{scene}, of {timing.frames} frames, does not have. Restore the session from a copy."
        )
    time_s = (flips.time_us - shown.onset_us) / 1e6
    new = np.r_[True, (np.diff(flips.frame) != 0) & (time_s[1:] < duration_s - TIE_S)]
    time_s, frame = np.r_[0, time_s[new][1:].clip(0)], flips.frame[new].astype(np.intp)
    over = np.count_nonzero(timing.times_s + timing.durations_s <= duration_s + _ON_TIME_S)
    due = max(int(over), int(frame.max()) + 1)
    dropped = due - len(np.unique(frame)) if logged else None
    if logged and shown.playback:  # The player also knew the screen's rate.
        due, dropped = shown.playback.frames, shown.playback.dropped
    lengths_s = np.diff(time_s, append=duration_s)
    return FramesOnShow(time_s, lengths_s, frame, timing.times_s[frame], due, dropped)
