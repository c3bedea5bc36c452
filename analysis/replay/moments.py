"""The pictures of a replay that several viewers share, and where each one looked during each.

Viewers are lined up by the frame that they had on show, not by the time since its onset.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.dataset import Dataset
from gazelab.analysis.dataset.clip_frames import TIE_S, FramesOnShow
from gazelab.analysis.dataset.trial_tables import TRIAL_ID
from gazelab.geometry import Floats, Indices
from gazelab.stimuli.video.timing import Timing

_HELD_S = 0.13
"""A frame that stays longer is repeated, so that the gaze can move over it."""
_REPEAT_HZ = 30


@dataclass(frozen=True, eq=False)
class Moments:
    times_s: NDArray[np.float64]
    """Each one's start in the clip, from 0."""
    ends_s: Floats
    frames: Indices
    """The clip's frame in each."""
    frame_s: Floats
    """That frame's own start, by which areas are placed."""
    duration_s: float

    @classmethod
    def of(cls, timing: Timing) -> "Moments":
        lengths_s = timing.durations_s
        counts = np.where(lengths_s > _HELD_S, np.rint(lengths_s * _REPEAT_HZ), 1).astype(int)
        frames = np.arange(timing.frames).repeat(counts)
        repeat = np.arange(len(frames)) - (counts.cumsum() - counts)[frames]
        frame_s, each_s = timing.times_s[frames], (lengths_s / counts)[frames]
        times_s = frame_s + repeat * each_s
        return cls(times_s, times_s + each_s, frames, frame_s, timing.duration_s)

    def thinned(self, most_hz: float) -> "Moments":
        """Every second or third, and so on, wherever they come faster than this."""
        usual_s = float(np.median(self.ends_s - self.times_s))
        step_s = usual_s * np.ceil(0.99 / most_hz / usual_s)
        kept = np.unique(np.floor(self.times_s / step_s + 1e-3), return_index=True)[1]
        times_s, ends_s = self.times_s[kept], self.ends_s[kept]
        return Moments(times_s, ends_s, self.frames[kept], self.frame_s[kept], self.duration_s)


def still_timing(duration_s: float, shape: tuple[int, int]) -> Timing:
    """A still image as a clip of one frame."""
    return Timing(np.zeros(1), duration_s, shape)


def gaze_at(dataset: Dataset, row: int, moments: Moments) -> Floats:
    """x and y in the scene's pixels, in the middle of each moment, for a row of `trials`.

    It is NaN unless the viewer was in a fixation or a pursuit. A clip gives the sample of that
    time, and a still image the fixation.
    """
    if dataset.is_clip[row]:
        gaze = dataset.clip_gaze(row)
        starts_s, lengths_s = gaze.time_s, gaze.duration_s
        px = np.where(gaze.look >= 0, [gaze.x_px, gaze.y_px], np.nan).T
    else:
        fixations, key = dataset.during["fixations"], dataset.trials[TRIAL_ID].iloc[row]
        own = fixations[fixations[TRIAL_ID].eq(key).all(axis=1)]
        starts_s, lengths_s = own["onset_s"].to_numpy(), own["duration_s"].to_numpy()
        px = own[["x_px", "y_px"]].to_numpy()
    found = np.full((len(moments.times_s), 2), np.nan, np.float32)
    if len(starts_s):
        time_s = _seen_at_s(moments, dataset.frames_on_show(row))
        last = np.searchsorted(starts_s, time_s, "right") - 1
        lasts = (last >= 0) & (time_s < (starts_s + lengths_s)[last] + TIE_S)
        found[lasts] = px[last[lasts]]
    return found


def _seen_at_s(moments: Moments, shown: FramesOnShow) -> Floats:
    """The middle of each moment's time on the screen, from the onset. NaN if it never came."""
    place = np.searchsorted(shown.frame, moments.frames).clip(max=len(shown.frame) - 1)
    start_s, end_s = moments.times_s - moments.frame_s, moments.ends_s - moments.frame_s
    came = (shown.frame[place] == moments.frames) & (start_s < shown.duration_s[place])
    middle_s = (start_s + np.minimum(end_s, shown.duration_s[place])) / 2
    return np.where(came, shown.time_s[place] + middle_s, np.nan)
