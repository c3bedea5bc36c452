"""Scene lists of earlier formats. Format 1 listed a scene's vehicles apart from its areas."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from gazelab.protocols.upgrade import VEHICLE_LABELS, VEHICLES
from gazelab.protocols.yaml.typed import Mistake, Moved, setting, typed_key, without
from gazelab.stimuli.areas import Area, numbered_name, plain_name

_NEW_FORM = (
    "vehicles are now areas with a tag. Under areas, write each like 'car 1: {rectangle: "
    "{left_px: 412, top_px: 380, width_px: 160, height_px: 95}, tags: [vehicles]}'. For a scene "
    "with none, write 'marked: [vehicles]'."
)
RETIRED_KEYS = {VEHICLES: _NEW_FORM}


def vehicles_as_areas(data: dict[str, Any]) -> dict[str, Any]:
    """Format 1 as format 2."""
    upgraded = data | {typed_key(data, "format"): "2"}
    if isinstance(scenes := setting(data, "scenes"), dict):
        upgraded[typed_key(data, "scenes")] = {n: _scene(n, each) for n, each in scenes.items()}
    return upgraded


UPGRADES = (vehicles_as_areas,)


def _scene(name: str, scene: Any) -> Any:
    if not isinstance(scene, dict):
        return scene
    boxes, rest = setting(scene, VEHICLES), without(scene, VEHICLES)
    areas, marked = (scene.get(typed_key(scene, key), {}) for key in ("areas", "marked"))
    if boxes is None or not isinstance(areas, dict):
        return rest
    if not isinstance(boxes, list):
        return rest | {VEHICLES: Mistake(f"found {boxes!r:.60}, but expected a list of boxes.")}
    areas, taken = dict(areas), set(map(plain_name, areas))
    for index, box in enumerate(boxes):
        place, label = ("scenes", name, VEHICLES, index), setting(box, "label")
        if isinstance(label, str) and label:
            box = without(box, "label")
        else:  # A label that is no name stays, to be refused.
            label = VEHICLE_LABELS[0]
        area = {Moved("rectangle", place): box, "tags": [VEHICLES]}
        areas[Moved(numbered_name(label, index + 1, taken), place)] = area
    tags = [*marked, VEHICLES] if isinstance(marked, list) else [marked or VEHICLES, VEHICLES]
    return rest | {typed_key(scene, "areas"): areas, typed_key(scene, "marked"): tags}


def upgrade_entries(scenes: Sequence[tuple[Any, Mapping[str, Area], tuple[str, ...]]]) -> None:
    """Rewrite a format 1 file that is being edited, given each entry, its areas and its tags."""
    for entry, *_ in scenes:
        if (key := typed_key(entry, VEHICLES)) in entry:
            entry[key] = entry[key]  # The editor cannot delete a key that another scene inherits.
    for scene in scenes:
        _upgrade_entry(*scene)


def _upgrade_entry(entry: Any, areas: Mapping[str, Area], marked: tuple[str, ...]) -> None:
    """Each comment on a vehicle stays beside it."""
    from gazelab.protocols.yaml.edit import in_line, put_comments, take_comments

    if (key := typed_key(entry, VEHICLES)) not in entry:
        return
    position, boxes = list(entry).index(key), entry[key] or in_line([])
    lines = [entry.lc.data.get(key, [0])[0], *(boxes.lc.item(n)[0] for n in range(len(boxes)))]
    comments = take_comments(entry, key)
    del entry[key]
    entry.insert(position, key := typed_key(entry, "marked"), in_line(list(marked)))
    places = [(entry, key)]
    if boxes:
        if (key := typed_key(entry, "areas")) not in entry:
            entry.insert(position + 1, key, type(entry)())
        listed = entry[key]
        for index, name in enumerate(list(areas)[-len(boxes) :]):
            listed.insert(index, name, in_line(areas[name].as_typed()))
            places.append((listed, name))
    # What stands between the old key and its first box is about that box.
    ends = [lines[0] + 1, *lines[2:], math.inf] if boxes else [math.inf]
    for (mapping, key), line, end in zip(places, lines, ends, strict=True):
        put_comments(mapping, key, line, {n: comments.pop(n) for n in list(comments) if n < end})
