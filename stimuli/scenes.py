"""The list of a study's scenes, `stimuli/scenes.yaml`."""

from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import yaml
from frozendict import frozendict
from pydantic import AfterValidator, Field, model_validator

from gazelab.errors import ProblemsError
from gazelab.files import fold, write_whole
from gazelab.protocols.schema.values import AsDict, ByName, Id, Name, Positive, Value
from gazelab.protocols.yaml.document import Document

FORMAT = 1
SCENES_FILE = "scenes.yaml"


class Box(Value):
    """A rectangle in a scene, by its outer edges from the image's top-left corner."""

    left_px: float
    top_px: float
    width_px: Positive
    height_px: Positive
    label: Name = "vehicle"


class Area(Value):
    """An area of interest, in the coordinates of `Box`. A mask is an image, white inside."""

    rectangle: Box | None = None
    polygon_px: Annotated[tuple[tuple[float, float], ...], Field(min_length=3)] | None = None
    mask: str | None = None

    @model_validator(mode="after")
    def _one_shape(self) -> "Area":
        if sum(shape is not None for shape in (self.rectangle, self.polygon_px, self.mask)) != 1:
            raise ValueError("give exactly one of rectangle, polygon_px and mask.")
        return self


class SceneImage(Value):
    """A scene in one modality. Files are named relative to `stimuli/`."""

    file: str
    sha256: str
    simulated: bool = False
    events: str | None = None
    """The events behind an event frame, for models that read events."""


class Scene(Value):
    """One view. All of its images, boxes and maps share one pixel frame."""

    source: str
    width_px: Annotated[int, Field(gt=0, lt=2**31)]
    height_px: Annotated[int, Field(gt=0, lt=2**31)]
    images: ByName[SceneImage]
    vehicles: tuple[Box, ...] | None = None
    """None where nobody has marked them, which is not the same as no vehicle."""
    areas: ByName[Area] = frozendict()
    provenance: ByName[Any] = frozendict()

    @property
    def shape(self) -> tuple[int, int]:
        return self.height_px, self.width_px


def _distinct(scenes: Mapping[str, Scene]) -> Mapping[str, Scene]:
    seen: dict[str, str] = {}
    for name in scenes:
        if (other := seen.setdefault(fold(name), name)) != name:
            raise ValueError(f"{other} and {name} differ only in letter case. Rename one.")
    return frozendict(scenes)


class _SceneList(Value):
    format: Annotated[int, Field(ge=1, le=FORMAT)]
    scenes: Annotated[Mapping[Id, Scene], AfterValidator(_distinct), AsDict]


def read_scenes(folder: Path) -> Mapping[str, Scene]:
    """The scenes listed in a `stimuli/` folder, by id; none if it has no list."""
    if not (folder / SCENES_FILE).exists():
        return frozendict()
    document = Document(folder / SCENES_FILE)
    listed = document.validate(_SceneList)
    if listed is None or document.problems:
        raise ProblemsError(document.problems)
    return listed.scenes


def write_scenes(folder: Path, scenes: Mapping[str, Scene]) -> None:
    """Replace the list in a `stimuli/` folder."""
    data = _SceneList(format=FORMAT, scenes=scenes).model_dump(mode="json", exclude_defaults=True)
    text = yaml.safe_dump(
        data, sort_keys=False, allow_unicode=True, default_flow_style=None, width=120
    )
    write_whole(folder / SCENES_FILE, text)


def update_scenes(folder: Path, scenes: Mapping[str, Scene]) -> None:
    """Like `write_scenes`, but the user's comments stay on whatever does not change."""
    path = folder / SCENES_FILE
    if not path.exists() or b"#" not in path.read_bytes():
        return write_scenes(folder, scenes)  # Many times faster than an edit.
    from gazelab.protocols.yaml.edit import editing, typed_key  # Slow, and readers never need it.

    before = read_scenes(folder)
    with editing(path) as document:
        listed = document[typed_key(document, "scenes")]
        # The editor takes the id 010 for a number, so entries are matched by their order.
        keys = dict(zip(before, listed, strict=True))
        for name in before.keys() - scenes.keys():
            del listed[keys[name]]
        for name, scene in scenes.items():
            data = scene.model_dump(mode="json", exclude_defaults=True)
            entry = listed.setdefault(keys.get(name, name), data)
            for field, old in before.get(name, ()):
                if old != getattr(scene, field):
                    entry[typed_key(entry, field)] = scene.model_dump(mode="json")[field]
    return None
