"""Telling the participant's keys from the operator's.

Every keyboard types into the window that has the focus, so the window cannot say who pressed. The
key does: once a trial has taken it as a response, it is the participant's for the rest of the
sitting, and the operator gives it with Ctrl.
"""

from collections.abc import Iterable
from dataclasses import replace

from gazelab.experiment.inputs.key_presses import CTRL, names_of
from gazelab.protocols.steps import ANY_KEY
from gazelab.session.trials import Input

_WITH_CTRL = {"escape": "q", "space": "g", "c": "k"}
"""Ctrl with these keys themselves belongs to the system, or interrupts the program."""
_WITHOUT_CTRL = {chord: key for key, chord in _WITH_CTRL.items()}
_DIGITS = frozenset("0123456789")


class KeyGuard:
    def __init__(self) -> None:
        self.reserved: set[str] = set()
        """The participant's keys."""

    def reserve(self, keys: Iterable[str]) -> None:
        for key in set(keys) - self.reserved:
            # C acts in the middle of a trial, so a finger that slips onto it must not count.
            self.reserved |= {"c", *(_DIGITS if key in _DIGITS else [key])}

    def attributed(self, given: Input) -> Input:
        """An input with the person who gave it. What came with Ctrl becomes the plain key."""
        if given.device == "mouse":
            return given
        if given.value.startswith(CTRL):
            key = given.value.removeprefix(CTRL)
            return Input("keyboard", _WITHOUT_CTRL.get(key, key), given.time_us, "operator")
        theirs = any(map(self._is_reserved, names_of(given)))
        return replace(given, by="participant" if theirs else "operator")

    def for_operator(self, key: str) -> str:
        """What the operator presses to give this key, or the digits of `0-9`."""
        if not self._is_reserved("0" if key == "0-9" else key):
            return key
        return CTRL + _WITH_CTRL.get(key, key)

    def _is_reserved(self, key: str) -> bool:
        return key in self.reserved or (ANY_KEY in self.reserved and key != "escape")
