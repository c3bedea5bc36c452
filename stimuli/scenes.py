"""The list of a study's scenes, `stimuli/scenes.yaml`."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Annotated, Any, TypeVar

from frozendict import frozendict
from pydantic import AfterValidator, Field, PrivateAttr

from gazelab.errors import GazelabError, ProblemsError
from gazelab.files import fold, write_whole
from gazelab.protocols.schema.values import AsDict, ByName, Id, Tags, Value
from gazelab.protocols.yaml.document import MAX_BYTES, Document
from gazelab.protocols.yaml.typed import typed_key
from gazelab.protocols.yaml.writing import as_yaml
from gazelab.stimuli.areas import NONE_SHARED, Area, SharedAreas, numbered_name, plain_name
from gazelab.stimuli.areas.corner_text import with_texts
from gazelab.stimuli.areas.keyframe_rows import with_rows
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.upgrade import RETIRED_KEYS, UPGRADES, upgrade_entries

FORMAT = len(UPGRADES) + 1
SCENES_FILE = "scenes.yaml"
_WIDTH = 120


class Clip(Value):
    """What makes a scene's file a video. Its time is 0 at the first frame."""

    frames: Annotated[int, Field(gt=0, lt=2**31)]
    duration_s: Annotated[float, Field(gt=0, allow_inf_nan=False)]


class SceneImage(Value):
    """A scene in one modality. Files are named relative to `stimuli/`."""

    file: str
    sha256: str
    simulated: bool = False
    events: str | None = None
    """The events behind an event frame, for models that read events."""
    clip: Clip | None = None

    def label(self, modality: str) -> str:
        """Such as "event (4 s, simulated)"."""
        facts = [f"{round(self.clip.duration_s, 2):g} s"] if self.clip else []
        facts += ["simulated"] * self.simulated
        return f"{modality} ({', '.join(facts)})" if facts else modality


class Scene(Value):
    """One view. All of its images, areas and maps share one pixel frame."""

    source: str
    width_px: Annotated[int, Field(gt=0, lt=2**31)]
    height_px: Annotated[int, Field(gt=0, lt=2**31)]
    images: ByName[SceneImage]
    marked: Tags = ()
    """The tags that are fully marked, so that having no area of one means that there is none."""
    areas: ByName[Area] = frozendict()
    provenance: ByName[Any] = frozendict()
    _shared: Mapping[str, Area] = PrivateAttr(frozendict())

    @property
    def shared(self) -> Mapping[str, Area]:
        """The areas that all scenes have, in this one's pixels. Its entry does not list them."""
        return self._shared

    @property
    def all_areas(self) -> Mapping[str, Area]:
        return {**self.areas, **self._shared}

    def sharing(self, areas: Mapping[str, Area]) -> "Scene":
        scene = self.revised()
        scene._shared = frozendict(areas)
        return scene

    @property
    def shape(self) -> tuple[int, int]:
        return self.height_px, self.width_px

    @property
    def is_moving(self) -> bool:
        """Whether it is a clip in any modality."""
        return any(image.clip for image in self.images.values())

    @property
    def duration_s(self) -> float | None:
        """That of its longest clip."""
        clips = (image.clip for image in self.images.values())
        return max((clip.duration_s for clip in clips if clip), default=None)

    @property
    def tags(self) -> tuple[str, ...]:
        """Those that somebody has marked here."""
        in_use = (tag for area in self.all_areas.values() for tag in area.tags)
        return tuple(dict.fromkeys([*self.marked, *in_use]))

    def tagged(self, tag: str) -> dict[str, Area] | None:
        """The areas of a tag. None where nobody has marked them, which is not the same as none."""
        areas = {name: area for name, area in self.all_areas.items() if tag in area.tags}
        return areas if areas or tag in self.marked else None

    def without_tags(self, tags: Collection[str]) -> "Scene":
        """As if nobody had marked these. An area that has another tag too stays for that one."""
        if not tags:
            return self
        marked = tuple(tag for tag in self.marked if tag not in tags)
        own = self.revised(areas=_without_tags(self.areas, tags), marked=marked)
        return own.sharing(_without_tags(self._shared, tags))

    def without_masks(self) -> "Scene":
        """With no area that needs a file. A tag that would be incomplete goes as a whole."""
        masks = [area for area in self.all_areas.values() if area.masks]
        rest = self.without_tags([tag for area in masks for tag in area.tags])
        own, shared = (
            {n: a for n, a in s.items() if not a.masks} for s in (rest.areas, rest.shared)
        )
        return rest.revised(areas=own).sharing(shared)

    def with_boxes(self, tag: str, boxes: Iterable[Box] | None) -> "Scene":
        """With these as the areas of a tag, each named by its label and its number."""
        rest = self.without_tags([tag])
        if boxes is None:
            return rest
        areas, taken = dict(rest.areas), set(map(plain_name, rest.all_areas))
        for number, box in enumerate(boxes, 1):
            name = numbered_name(box.label or tag, number, taken)
            areas[name] = Area(rectangle=box.labelled(""), tags=(tag,))
        return self.revised(areas=areas, marked=tuple(dict.fromkeys([*self.marked, tag])))


def _without_tags(areas: Mapping[str, Area], tags: Collection[str]) -> dict[str, Area]:
    left = {}
    for name, area in areas.items():
        if (kept := tuple(tag for tag in area.tags if tag not in tags)) == area.tags:
            left[name] = area
        elif kept:
            left[name] = area.revised(tags=kept)
    return left


def tags_of(scenes: Mapping[str, Scene]) -> list[str]:
    return list(dict.fromkeys(tag for scene in scenes.values() for tag in scene.tags))


def is_still(scenes: Mapping[str, Scene], scene: str, modality: str) -> bool:
    image = scenes[scene].images.get(modality) if scene in scenes else None
    return bool(image and not image.clip)


def _distinct(scenes: Mapping[str, Scene]) -> Mapping[str, Scene]:
    seen: dict[str, str] = {}
    for name in scenes:
        if (other := seen.setdefault(fold(name), name)) != name:
            raise ValueError(f"{other} and {name} differ only in letter case. Rename one.")
    return frozendict(scenes)


class _SceneList(Value):
    format: Annotated[int, Field(ge=FORMAT, le=FORMAT)]
    shared: SharedAreas = NONE_SHARED
    scenes: Annotated[Mapping[Id, Scene], AfterValidator(_distinct), AsDict] = frozendict()


_last_read: dict[bytes, _SceneList] = {}


def _read(path: Path) -> _SceneList:
    """One change reads the same list several times, and a long one takes a while."""
    if path.stat().st_size > MAX_BYTES:
        raise GazelabError(
            f"The scenes and their areas take more than the limit of {MAX_BYTES:,} bytes in "
            f"stimuli/{SCENES_FILE}. Use fewer or shorter clips, or fewer keyframes."
        )
    if listed := _last_read.get(content := path.read_bytes()):
        return listed
    document = Document(path, upgrades=UPGRADES)
    listed = document.validate(_SceneList, RETIRED_KEYS)
    if listed is None or document.problems:
        raise ProblemsError(document.problems)
    if path.read_bytes() == content:  # It was not saved meanwhile.
        _last_read.clear()
        _last_read[content] = listed
    return listed


def read_scene_list(folder: Path) -> tuple[Mapping[str, Scene], SharedAreas]:
    """The scenes listed in a `stimuli/` folder, by id, and the areas that they share."""
    if not (folder / SCENES_FILE).exists():
        return frozendict(), NONE_SHARED
    listed = _read(folder / SCENES_FILE)
    scenes, shared = listed.scenes, listed.shared
    if shared.areas:
        fitted = cache(shared.on)
        scenes = frozendict({name: s.sharing(fitted(s.shape)) for name, s in scenes.items()})
    return scenes, shared


def read_scenes(folder: Path) -> Mapping[str, Scene]:
    """The scenes listed in a `stimuli/` folder, by id; none if it has no list."""
    return read_scene_list(folder)[0]


def write_scenes(
    folder: Path, scenes: Mapping[str, Scene], shared: SharedAreas = NONE_SHARED
) -> None:
    """Replace the list in a `stimuli/` folder."""
    data = _SceneList(format=FORMAT, shared=shared, scenes=scenes).as_typed()
    for entry in (data.get("shared", {}), *data.get("scenes", {}).values()):
        _with_rows(entry)
    write_whole(folder / SCENES_FILE, as_yaml(data, _WIDTH))


def _with_rows(entry: dict[str, Any]) -> dict[str, Any]:
    if "areas" in entry:
        entry["areas"] = {name: with_rows(area) for name, area in entry["areas"].items()}
    return entry


def update_scenes(
    folder: Path, scenes: Mapping[str, Scene], shared: SharedAreas | None = None
) -> None:
    """Like `write_scenes`, but the user's comments stay on whatever does not change.

    So do the shared areas, unless others are given.
    """
    path = folder / SCENES_FILE
    before, shared_before = read_scene_list(folder)
    shared = shared or shared_before
    if not path.exists() or b"#" not in path.read_bytes():
        return write_scenes(folder, scenes, shared)  # Many times faster than an edit.
    from gazelab.protocols.yaml.edit import editing, with_lines  # Slow, and readers never need it.

    # An older list is upgraded as a whole.
    is_current = re.search(rb"(?m)^format: %d\b" % FORMAT, path.read_bytes())
    same = (name in scenes and dict(scenes[name]) == dict(old) for name, old in before.items())
    untouched = list(same) if is_current else []
    with editing(path, _WIDTH, ("scenes", untouched)) as document:
        listed = document.setdefault(typed_key(document, "scenes"), {})
        # The editor takes the id 010 for a number, so entries are matched by their order.
        keys = dict(zip(before, listed, strict=True))
        if float(document[key := typed_key(document, "format")]) < FORMAT:
            document[key] = FORMAT
            upgrade_entries([(listed[keys[n]], s.areas, s.marked) for n, s in before.items()])
        for name in before.keys() - scenes.keys():
            del listed[keys[name]]
        for name, scene in scenes.items():
            if name in before:
                _update_entry(listed[keys[name]], before[name], scene)
            else:
                listed.setdefault(name, with_lines(_with_rows(scene.as_typed())))
        if (key := typed_key(document, "shared")) in document:
            _update_entry(document[key], shared_before, shared)
        elif shared.areas:
            frame = {"width_px": shared.width_px, "height_px": shared.height_px}
            document.insert(list(document).index(typed_key(document, "format")) + 1, key, frame)
            _update_entry(frame, shared.revised(areas={}), shared)
    found, found_shared = read_scene_list(folder)
    if found_shared.areas != shared.areas or any(
        _marks(found[name]) != _marks(scene) for name, scene in scenes.items()
    ):
        raise GazelabError(
            f"stimuli/{SCENES_FILE} cannot be edited safely. Write out what its anchors "
            "(&name, *name) stand for, and try again."
        )
    return None


def _marks(scene: Scene) -> object:
    """What an anchor could carry from an edited scene to another."""
    return scene.images, scene.areas, scene.marked


_Entry = TypeVar("_Entry", Scene, SharedAreas)


def _update_entry(entry: Any, old: _Entry, new: _Entry) -> None:
    for field, value in new:
        if value == getattr(old, field):
            continue
        key = typed_key(entry, field)
        if field == "areas":
            _update_areas(entry, key, old.areas, new.areas)
        else:
            entry[key] = new.as_typed().get(field, new.model_dump(mode="json")[field])


def _update_areas(entry: Any, key: Any, old: Mapping[str, Area], new: Mapping[str, Area]) -> None:
    """A renamed area keeps its place and its comments. A removed one leaves its comments behind."""
    from gazelab.protocols.yaml.edit import in_line, put_comments, take_comments, with_lines

    def written(area: Area) -> Any:
        typed = with_rows(area.as_typed())
        return with_lines(typed) if isinstance(typed.get("keyframes"), str) else in_line(typed)

    if not entry.get(key):
        entry[key] = {name: written(area) for name, area in new.items()}
        return
    listed = entry[key]
    # The editor takes the name 010 for a number, so entries are matched by their order.
    keys = dict(zip(old, listed if len(listed) == len(old) else old, strict=True))
    added = [name for name in new if name not in old]
    heirs = {name: name for name in old if name in new}
    for name in (each for each in old if each not in new):
        if heir := next((each for each in added if new[each] == old[name]), None):
            heirs[name] = added.pop(added.index(heir))
    lines = {name: _line(listed, keys[name]) for name in old}
    comments: dict[str, dict[int, str]] = defaultdict(dict)
    host = next((name for name in old if name in heirs), "")
    for name in old:
        host = name if name in heirs else host
        if heirs.get(name) != name or new[name] != old[name]:
            comments[host] |= take_comments(listed, keys[name])
        if name not in heirs:
            del listed[keys[name]]
    for name, found in comments.items():
        if name in heirs and (found or heirs[name] != name or new[name] != old[name]):
            place, found = list(listed).index(keys[name]), found | take_comments(listed, keys[name])
            del listed[keys[name]]
            heir = keys.get(heirs[name], heirs[name])
            listed.insert(place, heir, in_line(with_texts(new[heirs[name]].as_typed())))
            put_comments(listed, heir, lines[name], found)
    for name in added:
        listed[name] = written(new[name])
    if left := comments.get(""):
        if added:
            put_comments(listed, added[0], max(left) + 1, left)
        else:
            left |= take_comments(entry, key)
            entry[key] = in_line({})
            put_comments(entry, key, _line(entry, key), left)


def _line(mapping: Any, key: Any) -> int:
    return int(((getattr(mapping, "lc", None) and mapping.lc.data) or {}).get(key, [0])[0])
