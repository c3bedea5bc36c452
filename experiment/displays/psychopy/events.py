"""A window's keys and clicks, each with the time at which it happened.

pyglet gives no times. X11 stamps each event to the millisecond, and that stamp is used. Windows
stamps them only to about 16 ms, and pyglet hides the stamps of macOS. There the window is asked
again and again, and an event is placed midway between the last two askings.
"""

import ctypes
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import partial
from types import SimpleNamespace
from typing import Any

from gazelab.experiment.inputs.key_presses import CLICK, Keyboard
from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.screens.views import XY
from gazelab.session.trials import Input, Person

_X_KEY_PRESS, _X_KEY_RELEASE, _X_BUTTON_PRESS = 2, 3, 4
_X_DISPATCHERS = "dispatch_platform_event", "dispatch_platform_event_view"
_OLDEST_STAMP_MS = 60_000
_LEFT_BUTTON = 1


def x_time_us(stamp_ms: int, now_us: int) -> int | None:
    """The middle of a stamp's millisecond, or None if the X server has another clock.

    A stamp is the last 32 bits of the monotonic clock.
    """
    age_ms = (now_us // 1000 - stamp_ms) % 2**32
    if age_ms > _OLDEST_STAMP_MS:
        return None
    return min(now_us, (now_us // 1000 - age_ms) * 1000 + 500)


def key_event(keyboard: Keyboard, symbol: int | None, modifiers: int) -> bool:
    """Pass one of pyglet's key presses on."""
    from pyglet.window import key

    # Windows reports AltGr as Ctrl with Alt, and macOS has no symbol for a key such as é.
    ctrl = bool(modifiers & key.MOD_CTRL) and not modifiers & key.MOD_ALT
    name = "" if symbol is None else key.symbol_string(symbol)
    keyboard.press(name, ctrl=ctrl, shift=bool(modifiers & key.MOD_SHIFT))
    return True


class WindowEvents:
    """Until `close`, it follows the pointer and keeps no event from anybody else."""

    def __init__(self, handle: Any, owner: Person, to_px: Callable[[float, float], XY]) -> None:
        self._on_x11 = self.stamped = hasattr(handle, _X_DISPATCHERS[1])
        """Whether events bring their own times, so that nobody need ask for them often."""
        self.pointer_px: XY | None = None
        self._handle, self._owner, self._to_px = handle, owner, to_px
        self._keyboard, self._clicks = Keyboard(owner, self._event_time_us), list[Input]()
        self._asked_us = real_time_us()
        self._stamp_us: int | None = None
        self._held: set[int] = set()
        self._motion = {"on_mouse_motion": self._on_motion, "on_mouse_drag": self._on_motion}
        handle.push_handlers(**self._motion)

    @contextmanager
    def taken(self) -> Iterator[None]:
        """Meanwhile keys and clicks come here, and not into PsychoPy's ever-growing buffer."""
        handle = self._handle
        handlers = {
            "on_key_press": partial(key_event, self._keyboard),
            "on_text": self._on_text,
            "on_mouse_press": self._on_click,
            "on_close": self._on_close,
        }
        self.dispatch()
        handle.push_handlers(**handlers)
        try:
            with self._watching_x11() if self._on_x11 else nullcontext():
                yield
        finally:
            handle.remove_handlers(**handlers)
            self._keyboard.take()
            self._clicks = []

    def dispatch(self) -> None:
        self._handle.dispatch_events()
        self._asked_us = real_time_us()

    def take(self) -> list[Input]:
        self.dispatch()
        clicks, self._clicks = self._clicks, []
        return self._keyboard.take() + clicks

    def close(self) -> None:
        self._handle.remove_handlers(**self._motion)

    @contextmanager
    def _watching_x11(self) -> Iterator[None]:
        from pyglet.window import xlib

        # pyglet raises if one key types several characters, as an input method's does.
        xlib.unicodedata = SimpleNamespace(category=lambda text: unicodedata.category(text[0]))
        # It asks that a held key send no releases, but only on its first connection to the server.
        handle, library = self._handle, ctypes.CDLL("libX11.so.6")
        was = library.XkbGetDetectableAutoRepeat(handle._x_display, None)
        library.XkbSetDetectableAutoRepeat(handle._x_display, True, None)
        for name in _X_DISPATCHERS:
            setattr(handle, name, partial(self._on_x_event, getattr(handle, name)))
        try:
            yield
        finally:
            for name in _X_DISPATCHERS:
                delattr(handle, name)
            if handle._x_display:
                library.XkbSetDetectableAutoRepeat(handle._x_display, was, None)

    def _event_time_us(self) -> int:
        return self._stamp_us or (self._asked_us + real_time_us()) // 2

    def _on_x_event(self, dispatch: Callable[[Any], None], event: Any) -> None:
        key = event.xkey  # A button's event has its time in the same place.
        if self.stamped and event.type in (_X_KEY_PRESS, _X_BUTTON_PRESS):
            self._stamp_us = x_time_us(key.time, real_time_us())
            self.stamped = self._stamp_us is not None or not key.time
        if event.type == _X_KEY_PRESS and key.keycode not in self._held:
            # pyglet knows a held key by its symbol, and misses its release if Shift went up first.
            self._handle.pressed_keys.clear()
            self._held.add(key.keycode)
        elif event.type == _X_KEY_RELEASE:
            self._held.discard(key.keycode)
        try:
            dispatch(event)
        finally:
            self._stamp_us = None

    def _on_text(self, text: str) -> bool:
        self._keyboard.type(text)
        return True

    def _on_close(self) -> bool:
        self._keyboard.press("escape", ctrl=True)  # With Ctrl it is always the operator's.
        return True

    def _on_click(self, x: float, y: float, button: int, _: int) -> bool:
        if button == _LEFT_BUTTON and self._owner == "participant":
            click = Input("mouse", CLICK, self._event_time_us(), self._owner, self._to_px(x, y))
            self._clicks.append(click)
        return True

    def _on_motion(self, x: float, y: float, *_: float) -> None:
        self.pointer_px = self._to_px(x, y + self._on_x11)  # There alone, it counts from 0.
