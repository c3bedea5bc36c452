"""The operator's window runs in a process of its own, so that it can never delay a frame."""

import multiprocessing
import queue
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from types import ModuleType
from typing import Any

from gazelab.errors import GazelabError
from gazelab.experiment.displays.preloader import Bitmap, Bitmaps
from gazelab.experiment.screens.drawables import (
    HEIGHT,
    NIGHT,
    WIDTH,
    Drawable,
    Footage,
    Rectangle,
    fitted,
)
from gazelab.experiment.screens.panel import panel_shapes
from gazelab.experiment.screens.views import Panel
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.trials import Input
from gazelab.stimuli.images import Pixels

OPEN_TIMEOUT_S = 90


class OperatorScreen:
    """Sends panels to that process, and brings back the keys pressed in its window."""

    def __init__(self, protocol: Protocol, open_window: Callable[..., Any]) -> None:
        context = multiprocessing.get_context("spawn")
        self._panels = context.Queue(maxsize=2)
        self._panels.cancel_join_thread()
        self._keys, sender = context.Pipe(duplex=False)
        self._process = context.Process(
            target=_serve, args=(protocol, open_window, self._panels, sender), daemon=True
        )
        # The new process would first run the main module again, which may be the user's script.
        main, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            self._process.start()
        finally:
            sys.modules["__main__"] = main
        sender.close()
        self.alive = True

    def wait_until_open(self) -> None:
        with suppress(EOFError, OSError):
            if self._keys.poll(OPEN_TIMEOUT_S):
                return self._keys.recv()  # type: ignore[no-any-return]
        raise GazelabError(
            "The operator's window did not open. To run with one screen, leave "
            "screen.operator_number empty."
        )

    def show(self, panel: Panel, glimpses: Sequence[Pixels] = ()) -> None:
        """`glimpses` are small copies of the frames that the panel's clips are showing."""
        with suppress(queue.Full):  # It is busy, and a newer panel follows.
            self._panels.put_nowait((panel, glimpses))

    def inputs(self) -> list[Input]:
        pressed = []
        try:
            while self.alive and self._keys.poll():
                pressed.append(self._keys.recv())
        except (EOFError, OSError):  # Its process died. The session goes on with one screen.
            self.alive = False
        return pressed

    def close(self) -> None:
        self._process.kill()
        self._process.join()
        self._panels.close()
        self._keys.close()


def _serve(protocol: Protocol, open_window: Callable[..., Any], panels: Any, keys: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the session's to handle.
    window = open_window(protocol.screen.operator_number, NIGHT, "operator")
    whole = Rectangle(0, 0, window.size_px[0], window.size_px[1], NIGHT)
    keys.send(None)
    session = multiprocessing.parent_process()
    while session and session.is_alive():
        with suppress(queue.Empty):
            panel, glimpses = panels.get(
                timeout=0.005
            )  # A key gets its time when it is read, below.
            while not panels.empty():
                panel, glimpses = panels.get_nowait()
            shapes = fitted(panel_shapes(panel, protocol), (WIDTH, HEIGHT), whole)
            clips = _bitmaps(shapes, glimpses)
            window.draw([s for s in shapes if s in clips or not isinstance(s, Footage)], clips)
            window.flip()
        for key in window.pressed():
            keys.send(key)
    window.close()


def _bitmaps(shapes: Sequence[Drawable], glimpses: Sequence[Pixels]) -> Bitmaps:
    clips = (shape for shape in shapes if isinstance(shape, Footage))
    return {
        clip: Bitmap(
            round(clip.x),
            round(clip.y),
            rgba.shape[1],
            rgba.shape[0],
            rgba,
            stretched_px=(round(clip.width), round(clip.height)),
        )
        for clip, rgba in zip(clips, glimpses, strict=False)
    }
