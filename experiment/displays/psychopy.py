"""Real windows, through PsychoPy."""

import ctypes
import gc
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import partial
from statistics import median
from typing import Any

from PIL import Image

from gazelab.errors import GazelabError, MissingExtraError
from gazelab.experiment.displays.display import WrongScreenError
from gazelab.experiment.displays.operator_window import OperatorScreen
from gazelab.experiment.inputs.key_presses import CTRL_C, Keyboard
from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.screens.drawables import (
    NIGHT,
    Colour,
    Disc,
    Drawable,
    Picture,
    Rectangle,
    Text,
)
from gazelab.experiment.screens.pages import number_shapes, page_shapes
from gazelab.experiment.screens.typesetting import typeset
from gazelab.experiment.screens.views import XY, Blank, Page, Panel, Stimulus
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.trials import Input, Person
from gazelab.stimuli.images import read_rgb

UNSYNCED_HZ = 60
"""The pace kept on a display whose flips do not wait for its refresh."""
NUMBER_S = 2
_PER_MONITOR_DPI_AWARE = 2


class NoDisplayError(GazelabError):
    """There is no screen to open a window on, or PsychoPy is not installed."""


def _visual() -> Any:
    if sys.platform == "win32":
        # Neither Python nor PsychoPy asks for real pixels, so at 125% scaling Windows would report
        # a smaller screen and stretch all that is drawn. This must come before the first window.
        ctypes.windll.shcore.SetProcessDpiAwareness(_PER_MONITOR_DPI_AWARE)
    try:
        from psychopy import logging, visual
    except ModuleNotFoundError as error:
        raise NoDisplayError(str(MissingExtraError("A window", "lab"))) from error
    except Exception as error:  # What it raises without a display depends on the system.
        raise NoDisplayError(
            f"PsychoPy cannot open a window ({error}). Run this on the lab computer's own desktop."
        ) from error
    logging.console.setLevel(logging.ERROR)
    return visual


def key_event(keyboard: Keyboard, symbol: int | None, modifiers: int) -> bool:
    """Pass one of pyglet's key presses on."""
    from pyglet.window import key

    ctrl, shift = bool(modifiers & key.MOD_CTRL), bool(modifiers & key.MOD_SHIFT)
    if symbol is not None:  # macOS has none for a key such as é.
        keyboard.press(key.symbol_string(symbol), ctrl=ctrl, shift=shift)
    return True


class Window:
    """A full screen that draws shapes and reads keys."""

    def __init__(self, number: int, background: Colour, owner: Person = "participant") -> None:
        self._visual = _visual()
        self._window = window = self._visual.Window(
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
        width_px, height_px = map(int, window.frameBufferSize)
        self.size_px = width_px, height_px
        self._pointer_px: XY | None = None
        self._unit = 0.5 if window.useRetina and sys.platform == "darwin" else 1.0
        # Stimuli are slow to make and leak when remade, so each is kept and changed as needed.
        self._stimuli: dict[tuple[object, int], tuple[Drawable, Any]] = {}
        self._keyboard = Keyboard(owner)
        # Each handler gives True, which keeps the event out of PsychoPy's ever-growing buffer.
        window.winHandle.push_handlers(
            on_key_press=partial(key_event, self._keyboard),
            on_text=self._on_text,
            on_mouse_motion=self._on_mouse_motion,
            on_mouse_drag=self._on_mouse_motion,
            on_close=self._on_close,
        )

    def draw(self, shapes: Iterable[Drawable]) -> None:
        drawn: Counter[object] = Counter()
        for shape in shapes:
            kind = type(shape)
            drawn[kind] += 1
            slot = kind, drawn[kind]
            was, stimulus = self._stimuli.get(slot, (None, None))
            if shape != was:
                self._stimuli[slot] = shape, self._shaped(stimulus, shape)
            self._stimuli[slot][1].draw()

    def clear(self) -> None:
        self._window.clearBuffer()

    def flip(self, at_flip: Callable[[], None] = lambda: None) -> None:
        self._window.callOnFlip(at_flip)
        self._window.flip()

    def listen(self, until_s: float) -> None:
        """Wait for a moment of `perf_counter`, giving each key its time as it comes."""
        while (left_s := until_s - time.perf_counter()) > 0:
            time.sleep(min(left_s, 0.001))
            self._window.winHandle.dispatch_events()

    def pressed(self) -> list[Input]:
        self._window.winHandle.dispatch_events()
        return self._keyboard.take()

    def show_pointer(self) -> Callable[[], XY | None]:
        self._window.mouseVisible = True
        return lambda: self._pointer_px

    def close(self) -> None:
        self._stimuli.clear()
        self._window.close()

    def _position(self, x_px: float, y_px: float) -> XY:
        width_px, height_px = self.size_px
        return (x_px - width_px / 2) * self._unit, (height_px / 2 - y_px) * self._unit

    def _shaped(self, stimulus: Any, shape: Drawable) -> Any:
        visual, window, unit = self._visual, self._window, self._unit
        common = {"colorSpace": "rgb255", "autoLog": False}
        x, y = shape.x, shape.y
        if isinstance(shape, Rectangle | Picture):
            x, y = x + shape.width / 2, y + shape.height / 2
        match shape:
            case Picture():
                # Scaled here and drawn pixel for pixel, so that no driver's filter has a say.
                size_px = max(1, round(shape.width)), max(1, round(shape.height))
                image = Image.fromarray(read_rgb(shape.path))
                stimulus = self._pixels(stimulus, image.resize(size_px, Image.Resampling.LANCZOS))
            case Rectangle():
                stimulus = stimulus or visual.Rect(window, size=1, lineColor=None, **common)
                stimulus.size = shape.width * unit, shape.height * unit
                stimulus.fillColor = shape.colour
            case Disc():
                stimulus = stimulus or visual.Circle(window, radius=0.5, edges=64, **common)
                stimulus.size = 2 * shape.radius * unit
                stimulus.fillColor = None if shape.stroke else shape.colour
                stimulus.lineColor, stimulus.lineWidth = shape.colour, max(1, shape.stroke)
            case Text():
                image, left_px, top_px = typeset(shape)
                x, y = left_px + image.width / 2, top_px + image.height / 2
                stimulus = self._pixels(stimulus, image)
        stimulus.pos = self._position(x, y)
        return stimulus

    def _pixels(self, stimulus: Any, image: Image.Image) -> Any:
        stimulus = stimulus or self._visual.ImageStim(
            self._window, interpolate=False, autoLog=False
        )
        stimulus.image = image
        stimulus.size = image.width * self._unit, image.height * self._unit
        return stimulus

    def _on_text(self, text: str) -> bool:
        self._keyboard.type(text)
        return True

    def _on_close(self) -> bool:
        self._keyboard.press("ESCAPE")
        return True

    def _on_mouse_motion(self, x: float, y: float, *_: float) -> bool:
        self._pointer_px = x / self._unit + 0.5, self.size_px[1] - y / self._unit - 0.5
        return True


class PsychoPyDisplay:
    """The participant's window, and the way to the operator's."""

    def __init__(
        self,
        protocol: Protocol,
        window: Window,
        operator: OperatorScreen | None,
        now_us: Callable[[], int],
    ) -> None:
        import psychopy

        self.versions: Mapping[str, str] = {"psychopy": str(psychopy.__version__)}
        self.window, self._operator, self._now_us = window, operator, now_us
        self._settings = protocol.screen
        self._flip_us, self._due_s = 0, 0.0
        # Work between flips lengthens a frame only if flips do not wait for the refresh.
        idle_s, busy_s = self._frame_s(0), self._frame_s(0.002)
        self.synced = 0.0027 < idle_s < 0.05 and abs(busy_s - idle_s) < 0.0007
        self.refresh_hz = 1 / idle_s if self.synced else float(UNSYNCED_HZ)

    @property
    def has_operator(self) -> bool:
        return self._operator is not None and self._operator.alive

    def prepare(self, stimulus: Stimulus) -> None:
        self.show(Page(Blank()))
        self.window.draw(page_shapes(Page(stimulus), self._settings))  # The first draw is slow.
        self.window.clear()

    def show(self, page: Page) -> int:
        self.window.draw(page_shapes(page, self._settings))
        if not self.synced:
            self._due_s = max(self._due_s + 1 / UNSYNCED_HZ, time.perf_counter())
            self.window.listen(self._due_s)
        self.window.flip(self._stamp)
        return self._flip_us

    def show_operator(self, panel: Panel) -> None:
        if self._operator:
            self._operator.show(panel)

    def inputs(self) -> list[Input]:
        pressed = self.window.pressed() + (self._operator.inputs() if self._operator else [])
        _raise_at_ctrl_c(pressed)
        ahead_us = self._now_us() - real_time_us()
        return [replace(key, time_us=key.time_us + ahead_us) for key in pressed]

    def show_pointer(self) -> Callable[[], XY | None]:
        return self.window.show_pointer()

    def _stamp(self) -> None:
        self._flip_us = self._now_us()

    def _frame_s(self, work_s: float) -> float:
        frames_s = []
        for _ in range(20):
            start_s = time.perf_counter()
            while time.perf_counter() < start_s + work_s:  # Windows cannot sleep so briefly.
                pass
            self.window.flip()
            frames_s.append(time.perf_counter() - start_s)
        return median(frames_s)


def _raise_at_ctrl_c(pressed: Iterable[Input]) -> None:
    if any(key.value == CTRL_C for key in pressed):
        raise KeyboardInterrupt


def _screens() -> int:
    _visual()
    from pyglet import canvas

    return len(canvas.get_display().get_screens())


def show_numbers(protocol: Protocol) -> list[tuple[int, int]]:
    """Show each screen its number in turn, and give their pixels. No system promises an order."""
    sizes_px = []
    for number in range(_screens()):
        with closing(Window(number, NIGHT)) as window:
            sizes_px.append(window.size_px)
            for _ in range(NUMBER_S * 10):  # A new window may not show its first frames.
                window.draw(number_shapes(number, window.size_px, protocol.screen))
                window.flip()
                window.listen(time.perf_counter() + 0.1)
            _raise_at_ctrl_c(window.pressed())
    return sizes_px


@contextmanager
def open_display(protocol: Protocol, now_us: Callable[[], int]) -> Iterator[PsychoPyDisplay]:
    """The protocol's screens, or an error if they are not as it says."""
    settings, screens = protocol.screen, _screens()
    for name in ("number", "operator_number"):
        if (getattr(settings, name) or 0) >= screens:  # PsychoPy would take another, silently.
            raise GazelabError(
                f"screen.{name} is {getattr(settings, name)}, but screens are numbered from 0 and "
                f"this computer has {screens}. Connect the screen and extend the desktop to it, "
                f"or change screen.{name} in protocol.yaml."
            )
    with ExitStack() as stack:
        operator = None
        if settings.operator_number is not None:
            operator = stack.enter_context(closing(OperatorScreen(protocol, Window)))
            operator.wait_until_open()
        grey = settings.background_grey
        window = stack.enter_context(closing(Window(settings.number, (grey, grey, grey))))
        if window.size_px != (settings.width_px, settings.height_px):
            raise WrongScreenError(
                f"Screen {settings.number} has {window.size_px[0]} x {window.size_px[1]} pixels, "
                f"and the protocol says {settings.width_px} x {settings.height_px}. Set the "
                "display to that resolution, or correct screen.number, screen.width_px and "
                "screen.height_px in protocol.yaml. gazelab check shows each screen's number on it."
            )
        gc.freeze()  # Sweeping all that PsychoPy has imported would take several frames.
        stack.callback(gc.unfreeze)
        yield PsychoPyDisplay(protocol, window, operator, now_us)
