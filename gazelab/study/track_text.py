"""Saving areas with keyframes, which are kept away from the editor of `scenes.yaml`.

The editor is slow on thousands of keyframes, and would put an edited track on one long line. So it
gets a short stand-in for each track. Afterwards an untouched track gets its own text back, and an
edited one is written anew, with each comment on the keyframe or the key that it was on.
"""

import re
import uuid
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import yaml
from yaml import MappingNode, Node, ScalarNode
from yaml.reader import Reader

from gazelab.errors import GazelabError
from gazelab.files import write_whole
from gazelab.protocols.schema.values import spelling
from gazelab.protocols.yaml.document import LOADER
from gazelab.protocols.yaml.set_aside import has_anchor
from gazelab.protocols.yaml.writing import as_yaml
from gazelab.stimuli.areas import Area, SharedAreas
from gazelab.stimuli.areas.keyframe_rows import with_rows
from gazelab.stimuli.scenes import SCENES_FILE, Scene, read_scene_list, update_scenes

_ONE_LINE = 2**30
_COMMENT = re.compile(r"(?<!\S)#.*")
_Slot = str | float
"""What a comment is on: a key of the area, the time of a keyframe, or "" for the area's name."""


@dataclass(frozen=True)
class _Entry:
    """An area in the text. Its value lies from `start`, which is where its name ends, to `end`."""

    value: Any
    start: int
    end: int
    column: int
    in_brackets: bool


def update_with_tracks(folder: Path, scenes: Mapping[str, Scene], shared: SharedAreas) -> None:
    """As `update_scenes`, in a draft folder: the list is not whole until this returns."""
    path, wanted = folder / SCENES_FILE, _areas_of(scenes, shared)
    if not any(area.keyframes for area in wanted.values()):
        return update_scenes(folder, scenes, shared)
    text, before = _read(path), _areas_of(*read_scene_list(folder))
    written = list(_entries(text))
    if has_anchor(text) or len(written) != len(before):  # Not every area has a text of its own.
        return update_scenes(folder, scenes, shared)
    entries = dict(zip(before, written, strict=True))
    names = {place: f"aside-{uuid.uuid4().hex}" for place in wanted if wanted[place].keyframes}
    former = _former_places(names, before, wanted)
    write_whole(
        path, _replaced(text, [(entries[old], f": {{mask: {names[new]}}}") for new, old in former])
    )

    def aside(owner: str | None, areas: Mapping[str, Area]) -> dict[str, Area]:
        return {
            name: Area(mask=names[owner, name]) if area.keyframes else area
            for name, area in areas.items()
        }

    update_scenes(
        folder,
        {name: each.revised(areas=aside(name, each.areas)) for name, each in scenes.items()},
        shared.revised(areas=aside(None, shared.areas)),
    )
    edited, places = _read(path), {name: place for place, name in names.items()}
    olds, values = dict(former), []
    for entry, area in zip(
        _entries(edited), _areas_of(*read_scene_list(folder)).values(), strict=True
    ):
        if not (place := places.get(area.mask or "")):
            continue
        old = olds.get(place)
        if old and before[old] == wanted[place]:
            values.append((entry, _moved(text, entries[old], entry.column)))
        else:
            comments = _comments(text, entries[old], before[old]) if old else []
            values.append((entry, _written(wanted[place], entry, comments)))
    write_whole(path, _replaced(edited, values))
    if _areas_of(*read_scene_list(folder)) != wanted:
        raise GazelabError(
            f"stimuli/{SCENES_FILE} cannot be edited safely. Begin each area on a line of its own, "
            "and try again."
        )
    return None


_Place = tuple[str | None, str]


def _areas_of(scenes: Mapping[str, Scene], shared: SharedAreas) -> dict[_Place, Area]:
    """By scene and name, in the order of `_entries`."""
    holders: dict[str | None, Scene | SharedAreas] = {None: shared, **dict(scenes.items())}
    return {(key, name): area for key, it in holders.items() for name, area in it.areas.items()}


def _former_places(
    places: Mapping[_Place, str], before: Mapping[_Place, Area], wanted: Mapping[_Place, Area]
) -> list[tuple[_Place, _Place]]:
    """Where each of these tracks was before, if anywhere. It may have had another name."""
    gone, found = [place for place in before if place not in wanted], []
    for place in places:
        if place in before:
            found.append((place, place))
        elif same := [old for old in gone if old[0] == place[0] and before[old] == wanted[place]]:
            found.append((place, gone.pop(gone.index(same[0]))))
    return found


def _read(path: Path) -> str:
    text: str = Reader(path.read_bytes()).buffer.strip("\ufeff\0")
    return text.replace("\r\n", "\n")


def _under(node: Any, key: str) -> Any:
    pairs = node.value if isinstance(node, MappingNode) else ()
    return next((value for name, value in pairs if spelling(name.value) == key), None)


def _entries(text: str) -> Iterator[_Entry]:
    """The shared areas, and then those of one scene after another."""
    root = yaml.compose(text, LOADER)
    listed = _under(root, "scenes")
    for holder in (_under(root, "shared"), *(scene for _, scene in listed.value or ())):
        if isinstance(areas := _under(holder, "areas"), MappingNode):
            for name, value in areas.value:
                start, column = name.end_mark.index, name.start_mark.column
                yield _Entry(value, start, _end(value, text), column, bool(areas.flow_style))


def _end(node: Any, text: str) -> int:
    """A block's own mark lies after the comments or the empty lines that follow it."""
    while not (isinstance(node, ScalarNode) or node.flow_style):
        node = node.value[-1][1] if isinstance(node, MappingNode) else node.value[-1]
    start = int(node.start_mark.index)
    return start + len(text[start : node.end_mark.index].rstrip())


def _replaced(text: str, values: list[tuple[_Entry, str]]) -> str:
    parts, done = [], 0
    for entry, value in sorted(values, key=lambda pair: pair[0].start):
        parts += [text[done : entry.start], value]
        done = entry.end
    return "".join(parts) + text[done:]


def _moved(text: str, entry: _Entry, column: int) -> str:
    """The editor may have indented the area's name otherwise."""
    value = text[entry.start : entry.end]
    return value.replace("\n" + " " * entry.column, "\n" + " " * column)


def _scalars(node: Node) -> Iterator[Any]:
    if isinstance(node, ScalarNode):
        yield node
        return
    for each in node.value:
        for child in each if isinstance(each, tuple) else [each]:
            yield from _scalars(child)


def _comments(text: str, entry: _Entry, area: Area) -> list[tuple[_Slot, str, bool]]:
    """Each comment with what it is on, and whether it stands beside that or above."""
    if "#" not in (value := text[entry.start : entry.end]):
        return []
    for scalar in (each for each in _scalars(entry.value) if "#" in each.value):
        if scalar.style == "|":  # Rows of keyframes can have comments among them.
            continue
        first, last = (mark.index - entry.start for mark in (scalar.start_mark, scalar.end_mark))
        value = value[:first] + value[first:last].replace("#", "_") + value[last:]
    slots: dict[int, _Slot] = {entry.start: ""}
    for key, node in entry.value.value:
        slots[key.start_mark.index] = spelling(key.value)
        if spelling(key.value) == "keyframes" and area.keyframes and node.id == "sequence":
            times = zip(node.value, area.keyframes, strict=True)
            slots |= {item.start_mark.index: keyframe.time_s for item, keyframe in times}
    starts, found = list(slots), []
    for comment in _COMMENT.finditer(value):
        beside = bool(value[value.rfind("\n", 0, comment.start()) + 1 : comment.start()].strip())
        index = bisect_right(starts, entry.start + comment.start()) - beside
        found.append((slots[starts[min(index, len(starts) - 1)]], comment[0], beside))
    return found


def _written(area: Area, entry: _Entry, comments: list[tuple[_Slot, str, bool]]) -> str:
    """The comments of a keyframe that has gone are above the next one."""
    typed, indent = area.as_typed(), "\n" + " " * (entry.column + 2)
    if not (entry.in_brackets or any(isinstance(slot, float) for slot, _, _ in comments)):
        typed = with_rows(typed)
    lines = as_yaml(typed, _ONE_LINE, in_brackets=entry.in_brackets).splitlines()
    if entry.in_brackets:
        return ": " + indent.join([*(comment for _, comment, _ in comments), *lines])
    times_s, lines = [each.time_s for each in area.keyframes or ()], [":", *lines]
    items = [number for number, line in enumerate(lines) if line.startswith("- time_s:")]
    numbers: dict[_Slot, int] = {"": 0, **dict(zip(times_s, items, strict=False))}
    for key in typed:
        numbers[key] = next(n for n, line in enumerate(lines) if line.startswith(f"{key}:"))
    above: dict[int, list[str]] = defaultdict(list)
    taken: set[int] = set()
    for slot, comment, beside in comments:
        if beside and slot in numbers and numbers[slot] not in taken:
            taken.add(numbers[slot])
            lines[numbers[slot]] += f"  {comment}"
        elif isinstance(slot, float):
            above[items[min(bisect_left(times_s, slot), len(items) - 1)]].append(comment)
        else:
            above[numbers.get(slot) or 1].append(comment)
    return indent.join(each for n, line in enumerate(lines) for each in (*above[n], line))
