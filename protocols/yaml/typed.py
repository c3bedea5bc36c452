"""Settings as they were typed: unchecked, and with their keys in any letter case."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from gazelab.protocols.schema.values import spelling

Place = Sequence[str | int]


def place_text(place: Place) -> str:
    """A place as a message names it. People count the entries of a list from 1.

    >>> place_text(("tasks", "0", "steps", 0))
    'tasks.0.steps.1'
    """
    return ".".join(str(key + 1) if isinstance(key, int) else key for key in place)


class Moved(str):
    """A key that an upgrade made. A mistake in its value is named at the place where it stands."""

    typed_at: Place

    def __new__(cls, key: str, typed_at: Place) -> "Moved":
        moved = super().__new__(cls, key)
        moved.typed_at = typed_at
        return moved


@dataclass(frozen=True)
class Mistake:
    """What an upgrade leaves in place of a value that it cannot read."""

    message: str


def typed_key(mapping: Any, name: str) -> Any:
    """The key under which a setting was typed, or else its own name."""
    return next((key for key in mapping if spelling(str(key)) == name), name)


def setting(mapping: Any, name: str) -> Any:
    """What was typed for a setting. None if nothing was, or if `mapping` is none."""
    return mapping.get(typed_key(mapping, name)) if isinstance(mapping, dict) else None


def without(mapping: dict[str, Any], name: str) -> dict[str, Any]:
    """A copy without one setting. A second spelling of it stays, to be refused."""
    typed = typed_key(mapping, name)
    return {key: value for key, value in mapping.items() if key != typed}


def as_typed(data: Any, place: Place) -> Place:
    """Where the file has what upgraded data has at this place."""
    typed: list[str | int] = []
    for step in place:
        keys = data if isinstance(data, dict) else {}
        key = next((key for key in keys if key == step), None) or typed_key(keys, str(step))
        typed = [*key.typed_at] if isinstance(key, Moved) else [*typed, step]
        data = keys.get(key)
    return typed
