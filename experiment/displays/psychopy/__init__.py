"""Real windows, through PsychoPy."""

import gc
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager, nullcontext
from dataclasses import replace
from itertools import chain
from statistics import median

from gazelab.errors import GazelabError
from gazelab.experiment.displays.display import LEAD_S, WrongScreenError
from gazelab.experiment.displays.operator_window import OperatorScreen
from gazelab.experiment.displays.preloader import Preloader
from gazelab.experiment.displays.projector import Projector
from gazelab.experiment.displays.psychopy.window import NoDisplayError, Window, import_visual
from gazelab.experiment.inputs.key_presses import CTRL_C
from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.screens.drawables import NIGHT, Drawable
from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.pages import number_shapes, page_shapes
from gazelab.experiment.screens.step_screens import patch_shapes
from gazelab.experiment.screens.views import XY, Page, Panel, View
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.trials import Input

__all__ = ["NoDisplayError", "PsychoPyDisplay", "Window", "open_display", "show_numbers"]

UNSYNCED_HZ = 60
"""The pace kept on a display whose flips do not wait for its refresh."""
NUMBER_S = 2
SENDING_SHARE = 0.3
"""Of each refresh, the first part may be spent on sending images to the graphics card."""
LONGER_LEAD_S = 0.001
SWITCH_S = 0.0005
"""How long another thread may keep the frames from running. Python's own limit is 5 ms."""


class PsychoPyDisplay:
    """The participant's window, and the way to the operator's.

    It is made and used only while that window is taken over.
    """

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
        self._look = look = Look.of(protocol)
        self._preloader = Preloader(lambda view: page_shapes(Page(view), look))
        self._projector = Projector()
        self._patch = {lit: patch_shapes(protocol, lit=lit) for lit in (False, True)}
        self._lead_s, self._lingered = LEAD_S, False
        self._page: Page | None = None
        self._shapes: list[Drawable] = []
        self._flip_us, self._flipped_s, self._refreshed_s = 0, 0.0, 0.0
        # Work between flips lengthens a frame only if flips do not wait for the refresh.
        idle_s, busy_s = self._frame_s(0), self._frame_s(0.002)
        self.synced = 0.0027 < idle_s < 0.05 and abs(busy_s - idle_s) < 0.0007
        self.refresh_hz = 1 / idle_s if self.synced else float(UNSYNCED_HZ)

    @property
    def has_operator(self) -> bool:
        return self._operator is not None and self._operator.alive

    def prepare(self, views: Sequence[View]) -> None:
        self._preloader.want(views)
        self._projector.want(views)

    def ready(self, views: Sequence[View]) -> bool:
        if all(map(self._preloader.is_ready, views)) and all(map(self._projector.is_ready, views)):
            return True
        self._send_ahead(time.perf_counter())  # However slow the frames are, this gets it done.
        return False

    def linger(self) -> None:
        self._send_ahead(self._flipped_s)
        self._listen_until_late()

    def cue(self, view: View, frames: Sequence[int]) -> Sequence[int]:
        return self._projector.cue(view, frames)

    def show(self, page: Page) -> int:
        window = self.window
        if page != self._page:
            self._page, self._shapes = page, page_shapes(page, self._look) + self._patch[page.flash]
        window.set_pointer(page.pointer)
        self._send_ahead(self._flipped_s)
        loaded = self._preloader.bitmaps(page.view) | self._projector.bitmaps(page.view)
        window.draw(self._shapes, loaded)
        if not self.synced:
            self._refreshed_s = max(self._due_s, time.perf_counter())
            window.listen(self._refreshed_s)
        elif page.responding and not window.events.stamped:
            self._listen_until_late()  # No key is read while the flip blocks.
        window.flip(self._stamp)
        return self._flip_us

    def show_operator(self, panel: Panel) -> None:
        if self._operator:
            self._operator.show(panel, self._projector.glimpses(panel.page.view))

    def inputs(self) -> list[Input]:
        pressed = self.window.pressed() + (self._operator.inputs() if self._operator else [])
        if not pressed:
            return []
        _raise_at_ctrl_c(pressed)
        # Another thread can run between two readings, so the closest of a few pairs is taken.
        readings = [(real_time_us(), self._now_us(), real_time_us()) for _ in range(3)]
        before_us, now_us, after_us = min(readings, key=lambda each: each[2] - each[0])
        ahead_us = now_us - (before_us + after_us) // 2
        pressed.sort(key=lambda given: given.time_us)
        return [replace(given, time_us=given.time_us + ahead_us) for given in pressed]

    def show_pointer(self) -> Callable[[], XY | None]:
        return self.window.show_pointer()

    def close(self) -> None:
        self._preloader.close()
        self._projector.close()

    @property
    def _due_s(self) -> float:
        return self._refreshed_s + 1 / self.refresh_hz

    def _listen_until_late(self) -> None:
        self._lingered = True
        self.window.listen(self._due_s - self._lead_s)

    def _send_ahead(self, start_s: float) -> None:
        until_s = start_s + SENDING_SHARE / self.refresh_hz
        self.window.send(chain(self._preloader.unsent(), self._projector.unsent()), until_s)

    def _stamp(self) -> None:
        self._flip_us, self._flipped_s = self._now_us(), time.perf_counter()
        if not self.synced:
            return
        if self._lingered:  # Where lingering costs a refresh, it stops sooner for a while.
            period_s = 1 / self.refresh_hz
            missed = self._flipped_s > self._due_s + period_s / 2
            lead_s = self._lead_s + (LONGER_LEAD_S if missed else -LONGER_LEAD_S / 100)
            self._lead_s = max(LEAD_S, min(lead_s, period_s))
        self._refreshed_s, self._lingered = self._flipped_s, False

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
    import_visual()
    from pyglet import canvas

    return len(canvas.get_display().get_screens())


def show_numbers(protocol: Protocol) -> list[tuple[int, int]]:
    """Show each screen its number in turn, and give their pixels. No system promises an order."""
    sizes_px = []
    for number in range(_screens()):
        with closing(Window.open(number, NIGHT)) as window:
            sizes_px.append(window.size_px)
            for _ in range(NUMBER_S * 10):  # A new window may not show its first frames.
                window.draw(number_shapes(number, window.size_px, protocol.screen))
                window.flip()
                window.listen(time.perf_counter() + 0.1)
            _raise_at_ctrl_c(window.pressed())
    return sizes_px


@contextmanager
def open_display(
    protocol: Protocol, now_us: Callable[[], int], window: Window | None = None
) -> Iterator[PsychoPyDisplay]:
    """The protocol's screens, or an error if they are not as it says.

    A `window` that is given is the user's. It stays open, and is the caller's to take over.
    """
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
            operator = stack.enter_context(closing(OperatorScreen(protocol, Window.open)))
            operator.wait_until_open()
        grey, borrowed = settings.background_grey, window
        window = window or stack.enter_context(
            closing(Window.open(settings.number, (grey, grey, grey)))
        )
        if window.size_px != (settings.width_px, settings.height_px):
            raise WrongScreenError(
                f"Screen {settings.number} has {window.size_px[0]} x {window.size_px[1]} pixels, "
                f"and the protocol says {settings.width_px} x {settings.height_px}. Set the "
                "display to that resolution, or correct screen.number, screen.width_px and "
                "screen.height_px in protocol.yaml. gazelab check shows each screen's number on it."
            )
        gc.freeze()  # Sweeping all that PsychoPy has imported would take several frames.
        stack.callback(gc.unfreeze)
        stack.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(SWITCH_S)
        with window.taken_over() if borrowed else nullcontext():
            display = PsychoPyDisplay(protocol, window, operator, now_us)
        yield stack.enter_context(closing(display))
