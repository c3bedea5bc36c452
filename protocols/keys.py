"""The names of keys, from the ways in which people write them."""

import re

from gazelab.errors import suggest
from gazelab.protocols.steps import ANY_KEY

NAMED_KEYS = (
    *("space", "enter", "backspace", "tab", "escape", "left", "right", "up", "down"),
    *("home", "end", "pageup", "pagedown", "insert", "delete"),
    *("lshift", "rshift", "lctrl", "rctrl", "lalt", "ralt", "shift", "ctrl", "alt", "capslock"),
    *(f"num_{key}" for key in (*range(10), "enter", "add", "subtract")),
    *(f"f{number}" for number in range(1, 25)),
)
"""Any other key is named by its character, in lower case."""
_OTHER_NAMES = {
    **{"return": "enter", "spacebar": "space", "esc": "escape", "del": "delete"},
    **{"comma": ",", "period": ".", "slash": "/", "semicolon": ";", "minus": "-", "plus": "+"},
    **{"←": "left", "→": "right", "↑": "up", "↓": "down"},
    **{
        f"{side}{key}": side[0] + key
        for side in ("left", "right")
        for key in ("shift", "ctrl", "alt")
    },
    **{key.replace("_", pad): key for key in NAMED_KEYS if "_" in key for pad in ("", "pad")},
}


def key_named(typed: str) -> str | None:
    """The key that some words mean, if any.

    >>> [key_named(each) for each in ("F", "Return", "Left Arrow", "num_1", "1.0", "sapce")]
    ['f', 'enter', 'left', 'num_1', '1', None]
    """
    name = typed.strip().lower() or typed.replace(" ", "space")
    if len(name) > 1:
        name = re.sub(r"[\s_-]|arrow|key|(?<=^\d)\.0$", "", name)
    name = _OTHER_NAMES.get(name, name)
    is_character = len(name) == 1 and name.isprintable()
    return name if is_character or name in (*NAMED_KEYS, ANY_KEY) else None


def as_key(typed: str) -> str:
    if key := key_named(typed):
        return key
    if re.search("[\u2018\u2019\u201c\u201d]", typed):
        raise ValueError(f"{typed!r:.40} is no key. Delete the curly quotes around it.")
    raise ValueError(
        f"{typed!r:.40} is no key. Write one character, or a name, and several like [f, j]. "
        f"{suggest(typed, (ANY_KEY, *NAMED_KEYS))}"
    )
