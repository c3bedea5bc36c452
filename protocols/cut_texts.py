"""Texts that a # cuts short, because YAML takes the rest of the line for a comment."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from gazelab.protocols.schema.values import spelling
from gazelab.protocols.upgrade import UPGRADES
from gazelab.protocols.yaml.document import Document

_TEXTS = {
    *("title", "consent", "debrief", "instructions", "choices"),
    *("text", "caption", "question", "labels", "wrong", "too_slow"),
}
_SECTIONS_OF_TEXTS = "words", "variables"
_COLOUR = re.compile(r"(?i)\s+#[0-9a-f]{3,8}\b")


def cut_texts(document: Document) -> Iterator[str]:
    """A message for each. A comment with a space after its # is meant as one."""
    for place, kept, comment in document.before_tight_comments:
        *_, parent, key = "", "", *(spelling(each) for each in place if isinstance(each, str))
        if key in ("colour", "color") and not kept and (colour := _COLOUR.match(comment)):
            yield (
                f"{document.where(place)}: a # begins a comment, so this colour is lost. Put "
                f'quotes around it, as in "{colour[0].strip()}".'
            )
        elif (
            key in _TEXTS
            or parent in _SECTIONS_OF_TEXTS
            or (parent, key) == ("feedback", "correct")
        ):
            read = f"only {_quoted(kept)}" if kept else "empty"
            yield (
                f"{document.where(place)}: a # begins a comment, so this text is {read}. "
                f"To show all of it, put it in quotes: {_quoted((kept + comment).strip())}. If the "
                "rest is a comment, put a space after the #."
            )


def cut_text_notes(path: Path) -> list[str]:
    """Those of a protocol that opens all the same, because its format always allowed them."""
    return list(cut_texts(Document(path, upgrades=UPGRADES)))


def _quoted(text: str) -> str:
    return json.dumps(text if len(text) <= 200 else f"...{text[-200:]}", ensure_ascii=False)
