"""Pages that wait for a key, from the participant or the operator.

One keyboard can serve both, so a page takes its keys from either window.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from gazelab.experiment.inputs.key_presses import key_name
from gazelab.experiment.inputs.typed_text import typed, typed_numbers
from gazelab.experiment.loop.frame_loop import FrameLoop, Stopped
from gazelab.experiment.screens.views import Keys, Message, Page, View
from gazelab.protocols.schema.words import Words
from gazelab.session.trials import Input

LATE_S, STILL_S = 2.0, 1.0
"""A response may come so long after its trial, and be repeated so long after itself."""


def operator_words(loop: FrameLoop) -> Words:
    """For the operator's pages, which the participant sees too unless there are two screens."""
    words = loop.protocol.phrases
    return words.for_operator if loop.display.has_operator else words


def worded(words: Words, **phrases: str) -> Keys:
    """Keys, each with the phrase that says what it does."""
    return tuple((key, words(phrase)) for key, phrase in phrases.items())


def titled(words: Words, phrase: str, **values: object) -> Message:
    """A phrase under the title that goes with it."""
    return Message(words(f"{phrase}_title", **values), words(phrase, **values))


def waiting(loop: FrameLoop) -> Message:
    return Message(loop.protocol.phrases("wait"))


def prompt(
    loop: FrameLoop,
    name: str,
    page: Callable[[], Page],
    *,
    meanwhile: View | Literal["wait"] | None = "wait",
    commands: Keys = (),
    deaf: bool = True,
) -> Iterator[Input | None]:
    """Show a page for as long as this is iterated, giving an input or None at each frame.

    With an operator's screen the participant sees `meanwhile` in its place, if given.
    A page without that is the participant's, and `commands` are the operator's keys on it.
    """
    recording, stop = loop.status.recording, worded(operator_words(loop), escape="stop")
    wait = Page(waiting(loop), recording=recording)
    since_us, answered = None, False
    while True:
        shown = replace(page(), recording=recording)
        can_stop = name != "stop" and "escape" not in dict(shown.keys)
        operators = replace(shown, keys=shown.keys + commands + stop * can_stop)
        if meanwhile and loop.display.has_operator:
            shown = wait if meanwhile == "wait" else Page(meanwhile)
        elif meanwhile:
            shown = operators
        key = loop.frame(shown, operators, public=meanwhile is None)
        since_us = since_us or loop.flip_us
        shown_s = (loop.flip_us - since_us) / 1e6
        if deaf and shown_s < loop.waits.deaf_s:
            if "escape" in map(key_name, loop.inputs):
                key = None  # What follows an Escape is the answer to its question.
            elif key_name(key) != "escape":
                key = None
                loop.inputs.clear()
        if loop.autopilot and not answered and shown_s > 2 * loop.waits.deaf_s:
            keys, answered = _as_offered(loop, name, loop.autopilot(name)), True
            loop.inputs += (Input("keyboard", each, loop.flip_us, "operator") for each in keys)
        if key_name(key) == "escape" and can_stop:
            confirm_stop(loop)
            since_us, answered = None, False
        else:
            yield key


def _as_offered(loop: FrameLoop, name: str, keys: Sequence[str]) -> Sequence[str]:
    """An autopilot answers the consent with y or n in every language."""
    own = dict(zip("yn", dict(consent_keys(loop.protocol.phrases)), strict=True))
    return [own.get(key, key) for key in keys] if name == "consent" else keys


def consent_keys(words: Words) -> Keys:
    """The key that agrees, and the key that declines."""
    return tuple((words(f"{each}_key").lower(), words(each)) for each in ("agree", "decline"))


def outlast_responses(loop: FrameLoop, view: View, ended_us: int) -> None:
    """Show a page without its keys until no response to the trial before it can be on its way."""
    page, until_us = Page(view, recording=loop.status.recording), ended_us + LATE_S * 1e6
    while loop.flip_us < until_us:
        if key_name(key := loop.frame(page, public=True)) == "escape":
            confirm_stop(loop)
        elif key:
            until_us = max(until_us, loop.flip_us + STILL_S * 1e6)


def ask(
    loop: FrameLoop,
    name: str,
    view: View | Callable[[], View],
    keys: Keys,
    *,
    public: bool = False,
    commands: Keys = (),
    watch: bool = False,
    deaf: bool = True,
) -> str:
    """Wait for one of these keys. With `watch`, a tracker's fault ends the wait."""

    def page() -> Page:
        return Page(view() if callable(view) else view, keys)

    presses = prompt(
        loop, name, page, meanwhile=None if public else "wait", commands=commands, deaf=deaf
    )
    while (key := key_name(next(presses))) not in dict(keys + commands):
        if watch:
            loop.watchdog.check()
    return key


def ask_text(
    loop: FrameLoop, name: str, view: View, label: str, *, numbers: bool = False
) -> str | None:
    """A line typed by the operator, or None if they went back."""
    text = ""
    keys = worded(operator_words(loop), enter="confirm", escape="back")
    presses = filter(None, prompt(loop, name, lambda: Page(view, keys, (label, text)), deaf=False))
    while (key := next(presses).value) != "escape":
        if key == "enter" and text.strip():
            return text.strip()
        text = (typed_numbers if numbers else typed)(text, key)[:80]
    return None


def confirm_stop(loop: FrameLoop) -> None:
    """Raise `Stopped` if the operator means it."""
    loop.log("paused", cause="escape")
    words, body = operator_words(loop), "stop_kept"
    if loop.recorder is None:
        body = "stop_unrecorded"
    elif loop.recorder.error:
        body = "stop_unsaved"
    keys = worded(words, y="stop", n="go_on")
    if loop.status.recalibrate is not None:  # People move during a break.
        keys += worded(words, c="recalibrate_and_go_on")
    match ask(loop, "stop", Message(words("stop_title"), words(body)), keys, deaf=False):
        case "y":
            raise Stopped
        case "c":
            loop.status.recalibrate = True
    loop.log("continued")
