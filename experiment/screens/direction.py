"""The order in which a line's characters stand, where some are read from right to left.

This is Unicode's bidirectional algorithm (UAX #9), from python-bidi.
"""

import unicodedata
from typing import Any

from bidi import algorithm
from bidi.mirror import MIRRORED

MARKS = "\N{LEFT-TO-RIGHT MARK}", "\N{RIGHT-TO-LEFT MARK}"
"""At the start of a line, each says which way it runs."""
_BACKWARDS = {"R", "AL", "AN", "RLE", "RLO", "RLI"}
_STRONG = {"L": "L", "R": "R", "EN": "R", "AN": "R"}
_AS_EMBEDDINGS = {"LRI": "LRE", "RLI": "RLE", "FSI": "BN", "PDI": "PDF", "": "L"}
"""python-bidi's levels know neither isolates nor characters newer than this Python."""


def has_right_to_left(text: str) -> bool:
    return not text.isascii() and any(unicodedata.bidirectional(c) in _BACKWARDS for c in set(text))


def runs_right_to_left(paragraph: str, language_does: bool) -> bool:
    """By the study's language, or else by the first letter.

    Without a letter that is read from the right it never does, so `<<><<` is never mirrored.
    """
    if paragraph.startswith(MARKS):
        return paragraph[0] == MARKS[True]
    return has_right_to_left(paragraph) and (
        language_does or bool(algorithm.get_base_level(paragraph))
    )


def from_the_left(line: str, right_to_left: bool) -> list[tuple[int, int]]:
    """Each character's index with its level, which is odd where the text runs from the right."""
    if not has_right_to_left(line):
        return [(index, 0) for index in range(len(line))]
    base = int(right_to_left)
    kinds = (_AS_EMBEDDINGS.get(kind, kind) for kind in map(unicodedata.bidirectional, line))
    characters: list[dict[str, Any]] = [
        {"ch": line[index], "index": index, "level": base, "type": kind, "orig": kind}
        for index, kind in enumerate(kinds)
    ]
    state = algorithm.get_empty_storage()
    state |= {"base_level": base, "base_dir": "LR"[base], "chars": characters}
    algorithm.explicit_embed_and_overrides(state, False)
    algorithm.resolve_weak_types(state, False)
    for run in state["runs"]:
        _pair_brackets(state["chars"][run["start"] : run["start"] + run["length"]], run["sor"])
    algorithm.resolve_neutral_types(state, False)
    algorithm.resolve_implicit_levels(state, False)
    for index, each in enumerate(characters):  # It drops the joiners, which shaping needs.
        if index and each["type"] in algorithm.X9_REMOVED:
            each["level"] = characters[index - 1]["level"]
    state["chars"] = characters
    algorithm.reorder_resolved_levels(state, False)
    return [(each["index"], each["level"]) for each in characters]


def _pair_brackets(run: list[dict[str, Any]], start: str) -> None:
    """Give both brackets of a pair one direction (rule N0, which python-bidi's levels lack)."""
    opened: dict[int, str | None] = {}
    pairs = []
    for at, each in enumerate(run):
        if each["type"] == "ON" and unicodedata.category(each["ch"]) == "Ps":
            opened[at] = MIRRORED.get(each["ch"])
        elif each["type"] == "ON" and each["ch"] in opened.values():
            while (last := opened.popitem())[1] != each["ch"]:
                pass
            pairs.append((last[0], at))
    for first, last_at in sorted(pairs):
        own = "LR"[run[first]["level"] % 2]
        if inside := {_STRONG.get(each["type"]) for each in run[first:last_at]} - {None}:
            before = filter(None, (_STRONG.get(each["type"]) for each in reversed(run[:first])))
            run[first]["type"] = run[last_at]["type"] = (
                own if own in inside else next(before, start)
            )
