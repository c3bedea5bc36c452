"""What the two generated pages share."""

import re
from collections.abc import Iterable, Sequence


def table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    first, *others = ("| " + " | ".join(cells) + " |" for cells in (header, *rows))
    return "\n".join([first, "|---" * len(header) + "|", *others])


def link(words: str, heading: str) -> str:
    """To a heading of the same page."""
    anchor = re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
    return f"[{words}](#{anchor})"


def page(parts: Iterable[str]) -> str:
    """Descriptions name pages as messages do, like docs/pupil.md#units. Those become links."""
    text = "\n\n".join(filter(None, parts)) + "\n"
    return re.sub(r"docs/([\w-]+\.md)(#[\w-]+)?", r"[\1](\1\2)", text)
