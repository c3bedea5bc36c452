"""What a key does to a line that is being typed."""

from gazelab.experiment.inputs.key_presses import ROW


def typed(text: str, key: str) -> str:
    """The text after a key."""
    if key == "backspace":
        return text[:-1]
    if key == "space":
        return text + " "
    return text + key if len(key) == 1 else text


def typed_numbers(text: str, key: str) -> str:
    """The same where only numbers, and what separates them, can be meant."""
    key = key.removeprefix(ROW)
    return typed(text, key) if key.isdecimal() or key in ("backspace", "space", ",") else text
