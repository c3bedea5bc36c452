"""The manual's pages, and their fenced blocks."""

import re
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = {
    path.relative_to(ROOT).as_posix(): path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
}
FENCE = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)


_RELEASED = (ROOT / "tests/stored/manual-0.1.0.md").read_text(encoding="utf-8").split("\n## ")[1:]
EXAMPLES = PAGES | {f"0.1.0 {text.split()[0]}": text for text in _RELEASED}
"""Today's pages, and then the examples of the first release, which must still run."""


def blocks(page, *languages):
    return [code for language, code in FENCE.findall(EXAMPLES[page]) if language in languages]


def prose(page):
    return FENCE.sub("", PAGES[page])
