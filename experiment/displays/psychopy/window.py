"""A PsychoPy window, ours or the user's, as something that draws shapes and reads keys."""

import ctypes
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from gazelab.errors import GazelabError, MissingExtraError
from gazelab.experiment.displays.preloader import Bitmap, Bitmaps
from gazelab.experiment.displays.psychopy.events import WindowEvents
from gazelab.experiment.screens.drawables import Colour, Drawable
from gazelab.experiment.screens.views import XY
from gazelab.session.trials import Input, Person

_PER_MONITOR_DPI_AWARE = 2
_NAP_S = 0 if sys.platform == "win32" else 0.0005
"""Windows cannot sleep so briefly."""


class NoDisplayError(GazelabError):
    """There is no screen to open a window on, or PsychoPy is not installed."""


def import_visual() -> Any:
    if sys.platform == "win32":
        # Neither Python nor PsychoPy asks for real pixels, so at 125% scaling Windows would report
        # a smaller screen and stretch all that is drawn. This must come before the first window.
        ctypes.windll.shcore.SetProcessDpiAwareness(_PER_MONITOR_DPI_AWARE)
    try:
        from psychopy import logging  # isort: skip
        import pyglet

        pyglet.options["debug_gl"] = False  # PsychoPy means to, but too late. It slows every call.
        from psychopy import visual
    except ModuleNotFoundError as error:
        raise NoDisplayError(str(MissingExtraError("A window", "lab"))) from error
    except Exception as error:  # What it raises without a display depends on the system.
        raise NoDisplayError(
            f"PsychoPy cannot open a window ({error}). Run this on the lab computer's own desktop."
        ) from error
    logging.console.setLevel(logging.ERROR)
    return visual


class Window:
    """It draws and reads keys only within `taken_over`, and never closes the user's window."""

    def __init__(self, window: Any, background: Colour, owner: Person = "participant") -> None:
        from gazelab.experiment.displays.psychopy.canvas import Canvas  # It needs a display.

        self._window = window
        width_px, height_px = map(int, window.frameBufferSize)
        self.size_px = width_px, height_px
        self._canvas = Canvas(self.size_px, background)
        self.events = WindowEvents(window.winHandle, owner, self._to_px)
        self._pointer_stays = False
        self._closing = ExitStack()

    @classmethod
    def open(cls, number: int, background: Colour, owner: Person = "participant") -> "Window":
        """A full screen of our own, which is taken over until it is closed."""
        own = import_visual().Window(
            screen=number,
            fullscr=True,
            allowGUI=False,
            winType="pyglet",
            units="pix",
            color=background,
            colorSpace="rgb255",
            title="gazelab",
            checkTiming=False,
            autoLog=False,
            gammaErrorPolicy="ignore",
        )
        window = cls(own, background, owner)
        window._closing.callback(own.close)
        window._closing.enter_context(window.taken_over())
        return window

    @contextmanager
    def taken_over(self) -> Iterator[None]:
        """Afterwards the user's stimuli, pointer and keyboard are as they were."""
        window = self._window
        visible, waits = window.mouseVisible, window.waitBlanking
        window.stashAutoDraw()
        window.waitBlanking = True  # Else a flip returns before it has happened.
        window.backend.setCurrent()
        window.clearBuffer()
        try:
            with self.events.taken():
                yield
        finally:
            window.backend.setCurrent()
            self._canvas.forget()
            window.retrieveAutoDraw()
            window.mouseVisible, window.waitBlanking = visible or self._pointer_stays, waits

    def draw(self, shapes: Iterable[Drawable], loaded: Bitmaps | None = None) -> None:
        self._canvas.draw(shapes, loaded or {})

    def add(self, bitmap: Bitmap) -> None:
        """Draw into a frame of the user's own, for which the window need not be taken over."""
        self._window.backend.setCurrent()
        self._canvas.add(bitmap)

    def send(self, bitmaps: Iterable[Bitmap], until_s: float) -> None:
        self._canvas.send(bitmaps, until_s)

    def flip(self, at_flip: Callable[[], None] = lambda: None) -> None:
        self._window.callOnFlip(at_flip)
        self._window.flip()

    def listen(self, until_s: float) -> None:
        """Wait for a moment of `perf_counter`, giving each key its time as it comes."""
        while (left_s := until_s - time.perf_counter()) > 0:
            time.sleep(min(left_s, _NAP_S))
            self.events.dispatch()

    def pressed(self) -> list[Input]:
        return self.events.take()

    def set_pointer(self, visible: bool) -> None:
        if (visible := visible or self._pointer_stays) != self._window.mouseVisible:
            self._window.mouseVisible = visible

    def show_pointer(self) -> Callable[[], XY | None]:
        self._pointer_stays = self._window.mouseVisible = True
        return lambda: self.events.pointer_px

    def close(self) -> None:
        self.events.close()
        self._closing.close()

    def _to_px(self, x: float, y: float) -> XY:
        """The middle of the pixel at a place of pyglet's, which counts points from the bottom."""
        scale = 2 if self._window.useRetina and sys.platform == "darwin" else 1
        return x * scale + 0.5, self.size_px[1] - y * scale + 0.5
