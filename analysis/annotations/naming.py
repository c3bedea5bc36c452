"""The names and tags of a scene's new areas, and the old areas whose place they take."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from gazelab.errors import GazelabError
from gazelab.protocols.schema.values import as_tag
from gazelab.stimuli.areas import Area, numbered_name, plain_name
from gazelab.stimuli.areas.keyframes import Keyframe, Span
from gazelab.stimuli.areas.shapes import AreaShape


class Found(NamedTuple):
    """An annotation that fits its scene."""

    name: str
    """Empty if it is to be numbered after its first tag."""
    tags: tuple[str, ...]
    shapes: tuple[AreaShape, ...]
    visible_s: tuple[Span, ...] | None = None
    keyframes: tuple[Keyframe, ...] | None = None
    """In place of the shapes."""


def tags_from(texts: Iterable[str]) -> tuple[str, ...]:
    """A label may hold a comma, as in 'tv, monitor'. A tag may not."""
    cleaned = (text.replace(",", " ").strip()[:100] for text in texts)
    return tuple(dict.fromkeys(as_tag(text) for text in cleaned if text))


def named_areas(found: Sequence[Found]) -> dict[str, Area]:
    """Those of one name are one area. One that is given twice counts once."""
    groups: dict[str, list[Found]] = {}
    spellings: dict[str, str] = {}
    numbers, taken = Counter[str](), {plain_name(each.name) for each in found}
    for each in dict.fromkeys(found):
        if not (name := each.name):
            numbers[kind := each.tags[0]] += 1
            name = numbered_name(kind, numbers[kind], taken)
        groups.setdefault(spellings.setdefault(plain_name(name), name), []).append(each)
    return {name: _joined(name, same) for name, same in groups.items()}


def _joined(name: str, same: Sequence[Found]) -> Area:
    spans_s = {each.visible_s for each in same} - {None}
    if len(spans_s) > 1 or (len(same) > 1 and any(each.keyframes for each in same)):
        raise GazelabError(
            f"The area {name} is given twice, with other times. Give all of its rows a time or "
            "none, and one visible_s, in one file."
        )
    rest = {"tags": [t for each in same for t in each.tags], "visible_s": next(iter(spans_s), None)}
    if same[0].keyframes:
        return Area.model_validate({"keyframes": same[0].keyframes, **rest})
    return Area.made_of([shape for each in same for shape in each.shapes], **rest)


def rivals(
    old: Mapping[str, Area], new: Mapping[str, Area], kinds: Mapping[str, Iterable[str]]
) -> dict[str, Area]:
    """The old areas that would be doubled: those of a new one's name, and those of its kind.

    `kinds` are the tags that new areas are numbered after, each with the tags that go with it.
    """
    names, all_tags = {*map(plain_name, new), *kinds}, {t for own in kinds.values() for t in own}

    def is_rival(name: str, area: Area) -> bool:
        if name in names or re.sub(r" [\d.]+$", "", name) in kinds:
            return True
        return bool(area.tags) and (
            not kinds.keys().isdisjoint(area.tags) or {*area.tags} <= all_tags
        )

    return {name: area for name, area in old.items() if is_rival(plain_name(name), area)}
