"""A clip's frames, decoded ahead on a thread of their own."""

import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from typing import Any

from gazelab.experiment.displays.changed_files import check_unchanged
from gazelab.experiment.screens.views import Stimulus
from gazelab.stimuli.images import Pixels
from gazelab.stimuli.video.decoding import frames_at
from gazelab.stimuli.video.timing import read_timing

MOST_FRAMES, FEWEST_FRAMES = 30, 3
MOST_PIXELS = 50_000_000
"""What the clips of one view hold ready between them: 200 MB, or 24 frames of 1920 x 1080."""
Decode = Callable[..., Generator[Pixels, None, None]]


def screen_size_px(stimulus: Stimulus) -> tuple[int, int]:
    return max(1, round(stimulus.rect.width_px)), max(1, round(stimulus.rect.height_px))


class Reel:
    """One playing of a clip, in RGBA and at its size on the screen. Taking a frame never waits."""

    def __init__(
        self, stimulus: Stimulus, most_pixels: int = MOST_PIXELS, decode: Decode = frames_at
    ) -> None:
        assert stimulus.timing is not None
        self.size_px = width_px, height_px = screen_size_px(stimulus)
        self.room = min(MOST_FRAMES, max(FEWEST_FRAMES, most_pixels // (width_px * height_px)))
        self.frame = -1
        """The number of the last that was taken."""
        self.rgba: Pixels | None = None
        self._clip, self._frames = stimulus, stimulus.timing.frames
        self._decoded: deque[tuple[int, Pixels]] = deque()
        self._wanted = self._decoding = 0
        self._error: Exception | None = None
        self._is_done = self._is_closed = False
        self._changed = threading.Condition()
        source = decode(stimulus.path, self._numbers(), size_px=self.size_px, pixels="rgba")
        self._thread = threading.Thread(target=self._work, args=[source], name="reel", daemon=True)
        self._thread.start()

    @property
    def ahead(self) -> int:
        """How many frames are ready."""
        return len(self._decoded)

    @property
    def is_ready(self) -> bool:
        """Whether waiting would bring no more."""
        return self._is_done or self.ahead >= self.room

    def wait_until_ready(self) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self.is_ready)

    def take(self, wanted: int) -> int:
        """Go on to the wanted frame or, if it is not decoded yet, to the latest that is.

        A clip that could not be read raises once the frames before the damage are used up.
        """
        with self._changed:
            self._wanted = wanted
            while self._decoded and self._decoded[0][0] <= wanted:
                self.frame, self.rgba = self._decoded.popleft()
                self._changed.notify_all()
            if self._error and self.frame < wanted:
                raise self._error
        return self.frame

    def close(self) -> None:
        """It returns at once. The thread lets go of the file and the memory."""
        with self._changed:
            self._is_closed = True
            self._changed.notify_all()

    def join(self) -> None:
        self._thread.join()

    def _numbers(self) -> Iterator[int]:
        """A decoder that has fallen behind leaves out the frames whose time has passed."""
        number = 0
        while number < self._frames:
            with self._changed:
                self._changed.wait_for(lambda: self._is_closed or self.ahead < self.room)
                if self._is_closed:
                    return
                self._decoding = number = max(number, self._wanted)
            yield number
            number += 1

    def _work(self, source: Generator[Pixels, Any, None]) -> None:
        try:
            with closing(source):
                # A file that nobody has touched gives the very same timing, and needs no hashing.
                if self._clip.sha256 and read_timing(self._clip.path) is not self._clip.timing:
                    check_unchanged(self._clip.path, self._clip.sha256)
                for rgba in source:
                    with self._changed:
                        self._decoded.append((self._decoding, rgba))
                        self._changed.notify_all()
        except Exception as error:
            self._error = error
        with self._changed:
            self._is_done = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._is_closed)
        self._decoded.clear()
