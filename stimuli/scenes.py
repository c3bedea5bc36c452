"""The list of a study's scenes, `stimuli/scenes.yaml`."""

from collections.abc import Collection, Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import yaml
from frozendict import frozendict
from pydantic import AfterValidator, Field

from gazelab.errors import GazelabError, ProblemsError
from gazelab.files import fold, write_whole
from gazelab.protocols.schema.values import AsDict, ByName, Id, Tags, Value
from gazelab.protocols.yaml.document import Document
from gazelab.protocols.yaml.typed import typed_key
from gazelab.stimuli.areas import Area, numbered_name, plain_name
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.upgrade import RETIRED_KEYS, UPGRADES, upgrade_entries

FORMAT = len(UPGRADES) + 1
SCENES_FILE = "scenes.yaml"
_WIDTH = 120


class SceneImage(Value):
    """A scene in one modality. Files are named relative to `stimuli/`."""

    file: str
    sha256: str
    simulated: bool = False
    events: str | None = None
    """The events behind an event frame, for models that read events."""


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

    @property
    def shape(self) -> tuple[int, int]:
        return self.height_px, self.width_px

    @property
    def tags(self) -> tuple[str, ...]:
        """Those that somebody has marked here."""
        in_use = (tag for area in self.areas.values() for tag in area.tags)
        return tuple(dict.fromkeys([*self.marked, *in_use]))

    def tagged(self, tag: str) -> dict[str, Area] | None:
        """The areas of a tag. None where nobody has marked them, which is not the same as none."""
        areas = {name: area for name, area in self.areas.items() if tag in area.tags}
        return areas if areas or tag in self.marked else None

    def without_tags(self, tags: Collection[str]) -> "Scene":
        """As if nobody had marked these. An area that has another tag too stays for that one."""
        if not tags:
            return self
        areas = {}
        for name, area in self.areas.items():
            if (kept := tuple(tag for tag in area.tags if tag not in tags)) == area.tags:
                areas[name] = area
            elif kept:
                areas[name] = area.revised(tags=kept)
        return self.revised(areas=areas, marked=tuple(t for t in self.marked if t not in tags))

    def without_masks(self) -> "Scene":
        """With no area that needs a file. A tag that would be incomplete goes as a whole."""
        masks = [area for area in self.areas.values() if area.mask]
        rest = self.without_tags([tag for area in masks for tag in area.tags])
        return rest.revised(areas={n: area for n, area in rest.areas.items() if not area.mask})

    def with_boxes(self, tag: str, boxes: Iterable[Box] | None) -> "Scene":
        """With these as the areas of a tag, each named by its label and its number."""
        rest = self.without_tags([tag])
        if boxes is None:
            return rest
        areas, taken = dict(rest.areas), set(map(plain_name, rest.areas))
        for number, box in enumerate(boxes, 1):
            name = numbered_name(box.label or tag, number, taken)
            areas[name] = Area(rectangle=box.labelled(""), tags=(tag,))
        return self.revised(areas=areas, marked=tuple(dict.fromkeys([*self.marked, tag])))


def tags_of(scenes: Mapping[str, Scene]) -> list[str]:
    return list(dict.fromkeys(tag for scene in scenes.values() for tag in scene.tags))


def _distinct(scenes: Mapping[str, Scene]) -> Mapping[str, Scene]:
    seen: dict[str, str] = {}
    for name in scenes:
        if (other := seen.setdefault(fold(name), name)) != name:
            raise ValueError(f"{other} and {name} differ only in letter case. Rename one.")
    return frozendict(scenes)


class _SceneList(Value):
    format: Annotated[int, Field(ge=FORMAT, le=FORMAT)]
    scenes: Annotated[Mapping[Id, Scene], AfterValidator(_distinct), AsDict]


def read_scenes(folder: Path) -> Mapping[str, Scene]:
    """The scenes listed in a `stimuli/` folder, by id; none if it has no list."""
    if not (folder / SCENES_FILE).exists():
        return frozendict()
    document = Document(folder / SCENES_FILE, upgrades=UPGRADES)
    listed = document.validate(_SceneList, RETIRED_KEYS)
    if listed is None or document.problems:
        raise ProblemsError(document.problems)
    return listed.scenes


def write_scenes(folder: Path, scenes: Mapping[str, Scene]) -> None:
    """Replace the list in a `stimuli/` folder."""
    data = _SceneList(format=FORMAT, scenes=scenes).as_typed()
    text = yaml.safe_dump(
        data, sort_keys=False, allow_unicode=True, default_flow_style=None, width=_WIDTH
    )
    write_whole(folder / SCENES_FILE, text)


def update_scenes(folder: Path, scenes: Mapping[str, Scene]) -> None:
    """Like `write_scenes`, but the user's comments stay on whatever does not change."""
    path = folder / SCENES_FILE
    if not path.exists() or b"#" not in path.read_bytes():
        return write_scenes(folder, scenes)  # Many times faster than an edit.
    from gazelab.protocols.yaml.edit import editing  # Slow, and readers never need it.

    before = read_scenes(folder)
    with editing(path, _WIDTH) as document:
        listed = document[typed_key(document, "scenes")]
        # The editor takes the id 010 for a number, so entries are matched by their order.
        keys = dict(zip(before, listed, strict=True))
        if float(document[key := typed_key(document, "format")]) < FORMAT:
            document[key] = FORMAT
            upgrade_entries([(listed[keys[n]], s.areas, s.marked) for n, s in before.items()])
        for name in before.keys() - scenes.keys():
            del listed[keys[name]]
        for name, scene in scenes.items():
            entry = listed.setdefault(keys.get(name, name), scene.as_typed())
            if name in before:
                _update_entry(entry, before[name], scene)
    found = read_scenes(folder)
    if any(_marks(found[name]) != _marks(scene) for name, scene in scenes.items()):
        raise GazelabError(
            f"stimuli/{SCENES_FILE} cannot be edited safely. Write out what its anchors "
            "(&name, *name) stand for, and try again."
        )
    return None


def _marks(scene: Scene) -> object:
    """What an anchor could carry from an edited scene to another."""
    return scene.images, scene.areas, scene.marked


def _update_entry(entry: Any, old: Scene, new: Scene) -> None:
    from gazelab.protocols.yaml.edit import in_line

    for field, value in new:
        if value == getattr(old, field):
            continue
        key = typed_key(entry, field)
        if field != "areas":
            entry[key] = new.as_typed().get(field, new.model_dump(mode="json")[field])
            continue
        listed = entry.setdefault(key, {})
        for name in old.areas.keys() - new.areas.keys():
            listed.pop(name, None)
        for name, area in new.areas.items():
            if area != old.areas.get(name):
                listed[name] = in_line(area.as_typed())
