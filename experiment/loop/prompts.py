"""Pages that wait for a key, from the participant or the operator.

One keyboard can serve both, so a page takes its keys from either window.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace

from gazelab.experiment.inputs.key_presses import key_name
from gazelab.experiment.inputs.typed_text import typed, typed_numbers
from gazelab.experiment.loop.frame_loop import STOP_KEY, FrameLoop, Stopped
from gazelab.experiment.screens.views import Keys, Message, Page, View
from gazelab.session.trials import Input

WAIT = Message("One moment, please")


def prompt(
    loop: FrameLoop,
    name: str,
    page: Callable[[], Page],
    *,
    meanwhile: View | None = WAIT,
    deaf: bool = True,
) -> Iterator[Input | None]:
    """Show a page for as long as this is iterated, giving an input or None at each frame.

    With an operator's screen the participant sees `meanwhile` in its place, if given.
    """
    recording = loop.status.recording
    since_us, answered = None, False
    while True:
        shown = replace(page(), recording=recording)
        can_stop = name != "stop" and "escape" not in dict(shown.keys)
        operators = replace(shown, keys=(*shown.keys, STOP_KEY)) if can_stop else shown
        if meanwhile and loop.display.has_operator:
            shown = Page(meanwhile, recording=recording if meanwhile is WAIT else "")
        elif meanwhile:
            shown = operators
        key = loop.frame(shown, operators)
        since_us = since_us or loop.flip_us
        shown_s = (loop.flip_us - since_us) / 1e6
        if deaf and shown_s < loop.waits.deaf_s:
            if "escape" in map(key_name, loop.inputs):
                key = None  # What follows an Escape is the answer to its question.
            elif key_name(key) != "escape":
                key = None
                loop.inputs.clear()
        if loop.autopilot and not answered and shown_s > 2 * loop.waits.deaf_s:
            keys, answered = loop.autopilot(name), True
            loop.inputs += (Input("keyboard", each, loop.flip_us, "operator") for each in keys)
        if key_name(key) == "escape" and can_stop:
            confirm_stop(loop)
            since_us, answered = None, False
        else:
            yield key


def ask(
    loop: FrameLoop,
    name: str,
    view: View | Callable[[], View],
    keys: Keys,
    *,
    public: bool = False,
    watch: bool = False,
    deaf: bool = True,
) -> str:
    """Wait for one of these keys. With `watch`, a tracker's fault ends the wait."""

    def page() -> Page:
        return Page(view() if callable(view) else view, keys)

    presses = prompt(loop, name, page, meanwhile=None if public else WAIT, deaf=deaf)
    while (key := key_name(next(presses))) not in dict(keys):
        if watch:
            loop.watchdog.check()
    return key


def ask_text(
    loop: FrameLoop, name: str, view: View, label: str, *, numbers: bool = False
) -> str | None:
    """A line typed by the operator, or None if they went back."""
    text = ""
    keys = ("enter", "Confirm"), ("escape", "Back")
    presses = filter(None, prompt(loop, name, lambda: Page(view, keys, (label, text)), deaf=False))
    while (key := next(presses).value) != "escape":
        if key == "enter" and text.strip():
            return text.strip()
        text = (typed_numbers if numbers else typed)(text, key)[:80]
    return None


def confirm_stop(loop: FrameLoop) -> None:
    """Raise `Stopped` if the operator means it."""
    loop.log("paused", cause="escape")
    body = "All that was recorded is kept, and the session can be resumed later."
    if loop.recorder is None:
        body = "Nothing is being recorded."
    elif loop.recorder.error:
        body = "The windows close, and the terminal waits until there is room on the disk."
    keys: Keys = ("y", "Stop"), ("n", "Go on")
    if loop.status.recalibrate is not None:  # People move during a break.
        keys += (("c", "Recalibrate and go on"),)
    match ask(loop, "stop", Message("Stop now?", body), keys, deaf=False):
        case "y":
            raise Stopped
        case "c":
            loop.status.recalibrate = True
    loop.log("continued")
