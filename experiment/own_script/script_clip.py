"""A clip that a user's script draws, one frame before each of its flips."""

from collections.abc import Callable

from gazelab.experiment.displays.projector import Screening
from gazelab.experiment.displays.psychopy.script_window import ScriptWindow
from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.screens.views import Stimulus
from gazelab.experiment.steps.playhead import Playhead
from gazelab.session.trials import Playback


class ScriptClip:
    """It plays once in each trial, from the first flip after its first `draw`."""

    def __init__(
        self,
        stimulus: Stimulus,
        loop: FrameLoop,
        window: ScriptWindow,
        on_draw: Callable[["ScriptClip"], None],
    ) -> None:
        assert stimulus.timing
        self.duration_s: float = stimulus.timing.duration_s
        self.stimulus, self._timing = stimulus, stimulus.timing
        self._loop, self._window, self._on_draw = loop, window, on_draw
        self._screening: Screening | None = None
        self._cued = 0, 0
        self._onset_us: int | None = None
        self.playhead = Playhead(self._timing, loop.period_us / 1e6)

    @property
    def frame(self) -> int | None:
        """The number of the frame that the last flip showed, from 0."""
        return None if self._onset_us is None else self.playhead.frame

    @property
    def finished(self) -> bool:
        """Whether the next flip is the one to take it away. Drawn on, it holds its last frame."""
        if self._onset_us is None:
            return False
        time_s = (self._loop.flip_us - self._onset_us) / 1e6
        is_last = time_s >= self.duration_s - 1.5 * self._loop.period_us / 1e6
        return is_last and not self.playhead.runs_on(time_s, self.duration_s)

    def draw(self) -> None:
        """Draw the frame that is due at the next flip."""
        screening, onset_us = self.load(), self._onset_us
        if onset_us is None:
            screening.reel.wait_until_ready()
        time_s = 0 if onset_us is None else (self._loop.next_flip_us() - onset_us) / 1e6
        wanted = self.playhead.wanted_at(time_s)
        self._cued = wanted, screening.cue(wanted)
        self._window.draw_clip(self.stimulus, screening.bitmap)
        self._on_draw(self)

    def load(self) -> Screening:
        """Begin to decode. Until then it takes no memory, so a script can make many at once."""
        self._screening = self._screening or Screening(self.stimulus)
        return self._screening

    def flipped(self, flip_us: int) -> Playback:
        """Take note of a flip that showed it, and give what that adds to its account."""
        self._onset_us = flip_us if self._onset_us is None else self._onset_us
        return self.playhead.note_flip(*self._cued)

    def rewind(self) -> None:
        if self._screening:
            self._screening.reel.close()
        self._screening = self._onset_us = None
        self.playhead = Playhead(self._timing, self._loop.period_us / 1e6)
