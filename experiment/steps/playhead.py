"""Which frame of a clip each flip should show, and an account of what really was shown.

The clip's time runs from its first flip and never waits. A frame is due at the flip that is nearest
to its own time, so a clip keeps its speed on any screen.
"""

from bisect import bisect_left, bisect_right

from gazelab.session.trials import Playback
from gazelab.stimuli.video.timing import Timing

EARLY = 0.45
"""In refreshes, how early a frame may come. At a half, every other frame of a 24 Hz film would lie
on the edge at 60 Hz, and the jitter of the flips' times would decide its rhythm."""
LATE = 0.75
"""In refreshes, how late a frame may come before it is skipped. The gap to `EARLY` keeps jitter
from skipping and repeating frames in turn, when the clip's rate is close to the screen's."""
_SPARE = 0.1
"""In refreshes. A clip that runs on still ends within one of its length, despite jitter."""


class Playhead:
    def __init__(self, timing: Timing, period_s: float) -> None:
        self._times_s: list[float] = timing.times_s.tolist()
        self._period_s = period_s
        self._outruns_screen = len(self._times_s) * period_s > 1.01 * timing.duration_s
        self.frame = -1
        """The one that is on show."""
        self.played = Playback()
        self._wanted = 0

    @property
    def clip_us(self) -> int:
        """The own time of the frame on show."""
        return round(1e6 * self._times_s[self.frame])

    def wanted_at(self, time_s: float) -> int:
        """The frame for a flip at this time from the first. It never goes back."""
        times_s, following = self._times_s, self.frame + 1
        due = bisect_right(times_s, time_s + EARLY * self._period_s) - 1
        if due <= following or not following:
            return min(max(due, self.frame), following)
        if not self._outruns_screen and time_s - times_s[following] < LATE * self._period_s:
            return following
        after = min(bisect_left(times_s, time_s), due)
        return min(max(after - 1, following), after, key=lambda at: abs(times_s[at] - time_s))

    def note_flip(self, wanted: int, frame: int) -> Playback:
        """A flip has shown `frame`, which is before `wanted` if the decoder was late.

        It gives what that adds to `played`.
        """
        added = Playback()
        if passed := frame - self.frame:
            added = Playback(passed, passed - 1, int(frame < wanted or 0 < frame <= self._wanted))
            self.played += added
        self.frame, self._wanted = frame, max(wanted, self._wanted)
        return added

    def runs_on(self, time_s: float, end_s: float) -> bool:
        """Whether to show another frame after a flip at `time_s`, rather than end at the next.

        A clip that is a little faster than the screen needs that refresh to finish.
        """
        following = self.frame + 1
        is_owed = following < len(self._times_s) and self._times_s[following] < end_s - 1e-3
        return is_owed and end_s - time_s > (1 + _SPARE) * self._period_s

    def played_until(self, offset_s: float) -> Playback:
        """With the frames that were due before the offset, and that it never came to."""
        passed = bisect_right(self._times_s, offset_s - LATE * self._period_s)
        missed = max(self._wanted, passed - 1, self.frame) - self.frame
        return self.played + Playback(missed, missed)
