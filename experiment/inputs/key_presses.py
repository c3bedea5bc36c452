"""A key press, from a window's event to an `Input` with its time and its names.

`key_guard.py` then says whose it is. Pages wait for one in `loop/prompts.py`, and during a trial it
is a response or goes to `steps/operator_keys.py`.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from gazelab.experiment.real_time import real_time_us
from gazelab.session.trials import Input, Person

CTRL = "ctrl+"
CTRL_C = f"{CTRL}c"
CLICK = "click"
ROW = "row "
"""Starts the key for a digit that the top row bears but did not type, as on a French keyboard."""
_ALSO = {
    **dict.fromkeys(("return", "num_enter"), "enter"),
    **{side + key: key for side in "lr" for key in ("shift", "ctrl", "alt")},
    **{f"{start}{digit}": str(digit) for start in ("_", "num_") for digit in range(10)},
}
"""What else a key is called, by pyglet's name for it."""
_MUTE = {
    *("escape", "space", "enter", "backspace", "tab", "delete", "insert", "capslock", "numlock"),
    *("left", "right", "up", "down", "home", "end", "pageup", "pagedown", "shift", "ctrl", "alt"),
    *(f"f{number}" for number in range(1, 25)),
}
"""Keys that no text belongs to, so that they cannot take that of a key which is held down."""

Autopilot = Callable[[str], Sequence[str]]
"""Gives the keys to press at the prompt of this name."""


@dataclass(frozen=True)
class KeyPress(Input):
    """Its value is the character that it typed, or else its name."""

    names: tuple[str, ...] = ()
    """All that a protocol may call it, such as `7` and `num_7`."""
    fresh: bool = True
    """False if it only repeats a key that is held down."""


def key_name(pressed: Input | None) -> str:
    """A key as pages offer it, whatever Shift and Caps Lock made of it. Empty for no key."""
    return pressed.value.lower() if pressed else ""


def names_of(pressed: Input) -> tuple[str, ...]:
    if isinstance(pressed, KeyPress):
        return pressed.names
    return (key_name(pressed),) if pressed.device == "keyboard" else ()


def is_fresh(pressed: Input) -> bool:
    return not isinstance(pressed, KeyPress) or pressed.fresh


class _Press(NamedTuple):
    name: str
    time_us: int
    ctrl: bool
    shift: bool

    @property
    def usual_name(self) -> str:
        return _ALSO.get(self.name, self.name)


class _Typed(NamedTuple):
    character: str
    time_us: int


class Keyboard:
    """The keys pressed in one person's window.

    Characters come from the text typed, so that keypads and any layout type as labelled.
    """

    def __init__(self, by: Person, event_time_us: Callable[[], int] = real_time_us) -> None:
        self._by, self._event_time_us = by, event_time_us
        self._events: list[_Press | _Typed] = []

    def press(self, name: str, *, ctrl: bool = False, shift: bool = False) -> None:
        """A key by pyglet's name, if it has one. One that is held down comes here only once."""
        self._events.append(_Press(name.lower(), self._event_time_us(), ctrl, shift))

    def type(self, text: str) -> None:
        shown = (each for each in text if each.isprintable() and not each.isspace())
        self._events += (_Typed(each, self._event_time_us()) for each in shown)

    def take(self) -> list[Input]:
        """The keys since the last call. A press and its text come together, in either order."""
        events, self._events = self._events, []
        texts = {at: each for at, each in enumerate(events) if isinstance(each, _Typed)}
        keys: dict[int, list[KeyPress]] = {}
        for at, press in enumerate(events):
            if isinstance(press, _Press):
                beside = [near for near in (at + 1, at - 1) if near in texts]
                same = [n for n in beside if texts[n].character.lower() == press.usual_name]
                speaks = beside and not press.ctrl and press.usual_name not in _MUTE
                character = texts.pop((same or beside)[0]).character if speaks else ""
                keys[at] = list(self._keys(press, character))
        for at, (character, time_us) in texts.items():
            names = (character.lower(),)
            keys[at] = [KeyPress("keyboard", character, time_us, self._by, None, names, False)]
        return [key for at in sorted(keys) for key in keys[at]]

    def _keys(self, press: _Press, character: str) -> Iterator[KeyPress]:
        usual = press.usual_name
        names = tuple(dict.fromkeys(filter(None, (character.lower(), usual, press.name))))
        # A letter that typed nothing, as when an input method took it, must not reach a text.
        value = character or (usual if len(usual) > 1 else f"key {usual}")
        if press.ctrl and usual != "ctrl":
            value, names = CTRL + usual, ()
        yield (key := KeyPress("keyboard", value, press.time_us, self._by, None, names))
        if press.name.startswith("_") and character not in ("", usual) and not press.shift:
            yield replace(key, value=ROW + usual, fresh=False)
