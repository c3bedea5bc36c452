"""The window of a user's script: which images each of its flips showed, and where."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

from gazelab.errors import GazelabError
from gazelab.experiment.displays.preloader import Bitmap
from gazelab.experiment.displays.psychopy.window import Window
from gazelab.experiment.screens.drawables import Colour
from gazelab.experiment.screens.views import XY, Stimulus
from gazelab.geometry import Rect
from gazelab.protocols.schema.procedure import ScreenSettings
from gazelab.protocols.steps import Place

_GREY_TOLERANCE = 3
_LUMA = 0.2126, 0.7152, 0.0722


class Drawn(NamedTuple):
    """An image file as a script drew it. The name is empty unless the script gave one."""

    file: str
    rect: Rect
    name: str


class ScriptWindow:
    """`window` draws gazelab's own screens in it."""

    def __init__(self, own: Any, screen: ScreenSettings) -> None:
        _check(own, screen)
        self._own = own
        self.window = Window(own, _background(own))
        self._px_per_unit = 2 if own.useRetina and sys.platform == "darwin" else 1
        self._drawn: list[Stimulus] = []
        self._watched = ExitStack()

    @property
    def is_open(self) -> bool:
        return not self._own._closed

    @contextmanager
    def reporting(self, at_flip: Callable[[list[Stimulus]], None]) -> Iterator[None]:
        """Call `at_flip` at each flip, with what `watch` made of the images that it showed."""
        own, flip, clear = self._own, self._own.flip, self._own.clearBuffer

        def flipped(clearBuffer: bool = True) -> Any:
            own.callOnFlip(lambda: at_flip(self._drawn))
            time_s = flip(clearBuffer)
            self._drawn = [] if clearBuffer else list(dict.fromkeys(self._drawn))
            return time_s

        def cleared(color: bool = True, *others: bool, **named: bool) -> None:
            self._drawn = [] if color else self._drawn  # As after a draw that only warms up.
            clear(color, *others, **named)

        with _replaced(own, "flip", flipped), _replaced(own, "clearBuffer", cleared), self._watched:
            yield

    def watch(self, images: Sequence[Any], identify: Callable[[Drawn], Stimulus]) -> None:
        """From now on, note when these `ImageStim`s are drawn, and no others."""
        self._watched.close()
        self._drawn = []
        for image in dict.fromkeys(images):
            if "Movie" in type(image).__name__:
                raise GazelabError(
                    f"A {type(image).__name__} cannot say which frame is on the screen. Give the "
                    "video to record, as in clips='films', and draw session.clip(FILE) instead."
                )
            if getattr(image, "win", None) is not self._own or not hasattr(image, "image"):
                raise GazelabError(
                    f"A {type(image).__name__} cannot be among a trial's images. Give ImageStims "
                    "of the window that is recorded. Text and shapes need not be named."
                )
            self._watched.enter_context(_replaced(image, "draw", self._noting(image, identify)))

    def draw_clip(self, stimulus: Stimulus, bitmap: Bitmap) -> None:
        self.window.add(bitmap)
        self._drawn.append(stimulus)

    def place(self, pos: XY, size: XY | None) -> Place:
        """A centre and a size in the window's own units, in the screen's pixels."""
        from psychopy.layout import Position, Size

        units, (width_px, height_px) = self._own.units or "norm", self.window.size_px
        right_px, up_px = Position(pos, units, self._own).pix * self._px_per_unit
        size_px = () if size is None else Size(size, units, self._own).pix * self._px_per_unit
        centre_px = width_px / 2 + right_px, height_px / 2 - up_px
        if not (0 < centre_px[0] < width_px and 0 < centre_px[1] < height_px):
            raise GazelabError(f"pos {pos} lies off the screen, in the window's units of {units}.")
        if any(px <= 0 for px in size_px):
            raise GazelabError(f"size is {size}, but a clip's width and height must be above 0.")
        return Place(*map(float, (*centre_px, *size_px)))

    def in_units(self, place_px: XY) -> XY:
        """A place on the screen in the window's own units, from its centre and with y upwards."""
        from psychopy.layout import Position

        width_px, height_px = self.window.size_px
        centred_px = place_px[0] - width_px / 2, height_px / 2 - place_px[1]
        place = Position([px / self._px_per_unit for px in centred_px], "pix", self._own)
        x, y = getattr(place, self._own.units or "norm")
        return float(x), float(y)

    def close(self) -> None:
        """Let go of the window, which stays open."""
        self.window.close()

    def _noting(self, image: Any, identify: Callable[[Drawn], Stimulus]) -> Callable[..., None]:
        draw = image.draw

        def noted(*arguments: Any, **named: Any) -> None:
            draw(*arguments, **named)
            if image.opacity != 0:
                self._drawn.append(identify(self._described(image)))

        return noted

    def _described(self, image: Any) -> Drawn:
        name = "" if image.name.startswith("unnamed ") else image.name
        if not isinstance(image.image, str | os.PathLike):
            raise GazelabError(
                f"The image {name or 'in this trial'} comes from no file, so its gaze could not be "
                "laid on it later. Save it as a file, and show that."
            )
        corners = (image.verticesPix * self._px_per_unit).tolist()
        (right, bottom), (left, low), (_, top), _ = corners
        if left >= right or top <= bottom or abs(low - bottom) > 0.01:
            raise GazelabError(
                f"{image.image} is turned or mirrored, so gaze would land on the wrong parts of "
                "it. Save the turned or mirrored image as a file, and show that."
            )
        width_px, height_px = self.window.size_px
        edges_px = width_px / 2 + left, height_px / 2 - top, right - left, top - bottom
        return Drawn(os.fspath(image.image), Rect(*(round(px, 2) for px in edges_px)), name)


@contextmanager
def _replaced(target: Any, method: str, function: Callable[..., Any]) -> Iterator[None]:
    setattr(target, method, function)
    try:
        yield
    finally:
        delattr(target, method)


def _background(own: Any) -> Colour:
    red, green, blue = (round(level) for level in own._color.rgb255)
    return red, green, blue


def _check(own: Any, screen: ScreenSettings) -> None:
    """Refuse a window in which places, times or the background would not be as recorded."""
    if getattr(own, "winType", None) != "pyglet":
        raise GazelabError("record needs a PsychoPy Window of winType pyglet, as its first value.")
    if not own.fullscr:
        raise GazelabError(
            "The tracker measures on the whole screen. Open the window with fullscr=True."
        )
    if own.viewOri or any(each is not None for each in (own.viewScale, own.viewPos)):
        raise GazelabError("Open the window without viewScale, viewPos and viewOri.")
    if not own.waitBlanking:
        raise GazelabError("Onsets would be recorded too early. Leave waitBlanking as True.")
    grey = round(sum(share * level for share, level in zip(_LUMA, _background(own), strict=True)))
    if abs(grey - screen.background_grey) > _GREY_TOLERANCE:
        raise GazelabError(
            f"The window's background is a grey of {grey}, and the protocol says "
            f"{screen.background_grey}. Set screen.background_grey to {grey} in protocol.yaml."
        )
