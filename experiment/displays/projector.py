"""The clips that are on the screen or come next, as bitmaps whose pixels change."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from gazelab.experiment.displays.preloader import Bitmap, Bitmaps
from gazelab.experiment.displays.reel import MOST_PIXELS, Decode, Reel
from gazelab.experiment.screens.step_screens import shape_of
from gazelab.experiment.screens.views import Stimulus, View, clips_in
from gazelab.stimuli.images import Pixels
from gazelab.stimuli.video.decoding import frames_at

VIEWS_AHEAD = 2
"""So many views have their clips decoding: the one that plays, and the next."""
_GLIMPSE_PX = 640


class Screening:
    """One playing of one clip: its reel, and the bitmap that holds the frame to draw."""

    def __init__(
        self, stimulus: Stimulus, most_pixels: int = MOST_PIXELS, decode: Decode = frames_at
    ) -> None:
        self.shape, self.reel = shape_of(stimulus), Reel(stimulus, most_pixels, decode)
        self.bitmap = Bitmap(round(self.shape.x), round(self.shape.y), *self.reel.size_px, None)

    def cue(self, wanted: int) -> int:
        """Only a first frame is waited for, as there is no other to show in its place."""
        if (before := self.reel.frame) < 0 and not self.reel.ahead:
            self.reel.wait_until_ready()
        if self.reel.take(wanted) != before:
            self.bitmap.rgba, self.bitmap.rows_sent = self.reel.rgba, 0
        return self.reel.frame

    def lacks_first_frame(self) -> bool:
        """Whether that is decoded, and has yet to be sent to the graphics card."""
        if self.reel.frame < 0 and self.reel.ahead:
            self.cue(0)
        return self.bitmap.rgba is not None

    def glimpse(self) -> Pixels:
        """The frame on show, small enough to be sent to the operator many times a second."""
        assert self.reel.rgba is not None
        step = math.ceil(max(self.reel.size_px) / _GLIMPSE_PX)
        whole_pixels = self.reel.rgba.view(np.uint32)  # Many times quicker than by channel.
        return np.ascontiguousarray(whole_pixels[::step, ::step]).view(np.uint8)


class _Showing(NamedTuple):
    view: View
    screenings: list[Screening]

    def close(self) -> None:
        for each in self.screenings:
            each.reel.close()


class Projector:
    def __init__(self, decode: Decode = frames_at) -> None:
        self._decode = decode
        self._next: list[_Showing] = []
        self._playing: _Showing | None = None

    def want(self, views: Sequence[View]) -> None:
        """Name the views to come. What was playing has ended, and plays anew if it recurs."""
        held, self._next = self._next, []
        for view in [view for view in views if clips_in(view)][:VIEWS_AHEAD]:
            self._next.append(self._from(held, view))
        for showing in filter(None, (self._playing, *held)):
            showing.close()
        self._playing = None

    def is_ready(self, view: View) -> bool:
        """Also for a view that is not decoding yet, since waiting would not help."""
        own = next((each.screenings for each in self._next if each.view == view), [])
        return all(not each.lacks_first_frame() and each.reel.is_ready for each in own)

    def unsent(self) -> Iterator[Bitmap]:
        """The first frames of the clips to come, so that an onset costs no more than any flip."""
        for showing in self._next:
            yield from (each.bitmap for each in showing.screenings if each.lacks_first_frame())

    def cue(self, view: View, frames: Sequence[int]) -> list[int]:
        self._playing = self._playing or self._from(self._next, view)
        return [each.cue(at) for each, at in zip(self._playing.screenings, frames, strict=True)]

    def bitmaps(self, view: View) -> Bitmaps:
        return {each.shape: each.bitmap for each in self._on_show(view)}

    def glimpses(self, view: View) -> tuple[Pixels, ...]:
        return tuple(each.glimpse() for each in self._on_show(view))

    def close(self) -> None:
        """Return once no clip's file is open."""
        showings = [*filter(None, (self._playing, *self._next))]
        self.want([])
        for each in (each for showing in showings for each in showing.screenings):
            each.reel.join()

    def _on_show(self, view: View) -> list[Screening]:
        return self._playing.screenings if self._playing and self._playing.view == view else []

    def _from(self, held: list[_Showing], view: View) -> _Showing:
        """Take a view's showing out of those that have begun to decode, or else begin it."""
        for at, showing in enumerate(held):
            if showing.view == view:
                return held.pop(at)
        clips = clips_in(view)
        share = MOST_PIXELS // len(clips)
        return _Showing(view, [Screening(each, share, self._decode) for each in clips])
