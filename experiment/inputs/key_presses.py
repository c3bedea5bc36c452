"""A key press, from a window's event to an `Input` with its time and who gave it.

Pages wait for one in `loop/prompts.py`. During a trial they go to `steps/operator_keys.py`.
"""

from collections.abc import Callable, Sequence

from gazelab.experiment.real_time import real_time_us
from gazelab.session.trials import Input, Person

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

Autopilot = Callable[[str], Sequence[str]]
"""Gives the keys to press at the prompt of this name."""


def key_name(pressed: Input | None) -> str:
    """A key as pages offer it, whatever Shift and Caps Lock made of it. Empty for no key."""
    return pressed.value.lower() if pressed else ""


class Keyboard:
    """The keys pressed in one person's window.

    Characters come from the text typed, so that keypads and any layout type as labelled.
    """

    def __init__(self, by: Person) -> None:
        self._by = by
        self._keys: list[Input] = []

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
        self._keys.append(Input("keyboard", name, real_time_us(), self._by))

    def take(self) -> list[Input]:
        """The keys since the last call. A press and its text come together, in either order."""
        keys, self._keys = self._keys, []
        typed = {key.value for key in keys if len(key.value) == 1}
        return [
            key
            for key in keys
            if not key.value.startswith(ROW) or (typed and key.value[-1] not in typed)
        ]
