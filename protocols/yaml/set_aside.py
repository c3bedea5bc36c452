"""Keeping the untouched entries of a long list away from the editor, which is slow."""

import re
import uuid
from collections.abc import Callable, Sequence

from yaml import MappingNode, compose

from gazelab.protocols.schema.values import spelling
from gazelab.protocols.yaml.document import LOADER

_ANCHOR = re.compile(r"^[^#\n]*(?<![^\s\[{,])&\S", re.MULTILINE)


def has_anchor(text: str) -> bool:
    """Whether one part of the text may stand for another."""
    return "&" in text and bool(_ANCHOR.search(text))


def set_aside(text: str, key: str, untouched: Sequence[bool]) -> tuple[str, Callable[[str], str]]:
    """The text with stand-ins for these entries under a top-level key, and what puts them back.

    Entries keep their order and their line numbers. With an anchor, any of them may be needed.
    """
    starts = _starts(text, key) if any(untouched) and not has_anchor(text) else []
    if len(starts) != len(untouched):
        return text, str
    mark, parts, entries, done = f"aside-{uuid.uuid4().hex}-", [], [], 0
    for start, end, is_untouched in zip(starts, starts[1:], untouched, strict=False):
        if is_untouched:
            entries.append(entry := text[start:end])
            stand_in = f"{_indent(entry)}{mark}{len(entries) - 1}: 0" + "\n" * entry.count("\n")
            parts += [text[done:start], stand_in]
            done = end

    def original(found: re.Match[str]) -> str:
        entry, indent = entries[int(found[2])], found[1]
        return re.sub(f"(?m)^{_indent(entry)}(?=.)", indent, entry)

    return "".join(parts) + text[done:], lambda new: re.sub(
        rf"( *){mark}(\d+): 0\n+", original, new
    )


def _starts(text: str, key: str) -> list[int]:
    """Where the line of each entry begins, if they are written one below the other."""
    root = compose(text, LOADER)
    for name, listed in root.value if root else ():
        if (
            spelling(name.value) == key
            and isinstance(listed, MappingNode)
            and not listed.flow_style
        ):
            return [each.start_mark.index - each.start_mark.column for each, _ in listed.value]
    return []


def _indent(entry: str) -> str:
    return " " * (len(entry) - len(entry.lstrip(" ")))
