"""From a window's key events to the keys that a session knows, and to the text that they type."""

from gazelab.experiment.trackers.gaze_source import real_time_us

CTRL_C = "ctrl-c"
ROW = "row "
"""Starts the key for a digit that the top row bears but did not type, as on a French keyboard."""
_NAMED = {
    "ESCAPE": "escape",
    "SPACE": "space",
    "BACKSPACE": "backspace",
    **dict.fromkeys(("ENTER", "RETURN", "NUM_ENTER"), "enter"),
}
_TOP_ROW = {f"_{digit}": f"{ROW}{digit}" for digit in range(10)}


class Key(str):
    """A key's name, which also knows when the key was pressed."""

    time_us: int

    def __new__(cls, name: str, time_us: int = 0) -> "Key":
        key = super().__new__(cls, name)
        key.time_us = time_us
        return key


class Keyboard:
    """Characters come from the text typed, so that keypads and any layout type as labelled."""

    def __init__(self) -> None:
        self._keys: list[Key] = []

    def press(self, name: str, *, ctrl: bool = False, shift: bool = False) -> None:
        """A key by pyglet's name. Unlike text, one that is held down comes here only once."""
        if name == "C" and ctrl:
            self._add(CTRL_C)
        elif name in _NAMED:
            self._add(_NAMED[name])
        elif name in _TOP_ROW and not (ctrl or shift):
            self._add(_TOP_ROW[name])

    def type(self, text: str) -> None:
        for each in text:
            if each.isprintable() and not each.isspace():
                self._add(each)

    def _add(self, name: str) -> None:
        # Every process reads this clock alike, so it serves the operator's window too.
        self._keys.append(Key(name, real_time_us()))

    def take(self) -> list[Key]:
        """The keys since the last call. A press and its text come together, in either order."""
        keys, self._keys = self._keys, []
        typed = {key for key in keys if len(key) == 1}
        return [k for k in keys if not k.startswith(ROW) or (typed and k[-1] not in typed)]


def typed(text: str, key: str | None) -> str:
    """The text after a key."""
    if key == "backspace":
        return text[:-1]
    if key == "space":
        return text + " "
    return text + key if key and len(key) == 1 else text


def typed_numbers(text: str, key: str | None) -> str:
    """The same where only numbers, and what separates them, can be meant."""
    key = (key or "").removeprefix(ROW)
    return typed(text, key) if key.isdecimal() or key in ("backspace", "space", ",") else text
