"""Areas of interest: shapes, and the tags that say what kind of thing it is."""

from collections.abc import Container, Mapping, Sequence
from typing import Annotated, ClassVar

from frozendict import frozendict
from pydantic import Field
from typing_extensions import Self

from gazelab.files import fold
from gazelab.protocols.schema.values import ByName, Positive, Tags, Value
from gazelab.stimuli.areas.shapes import AreaShape


class Area(AreaShape):
    """An area of interest. The areas of one tag can be counted, and are also measured together."""

    KINDS: ClassVar[tuple[str, ...]] = *AreaShape.KINDS, "shapes"
    shapes: Annotated[tuple[AreaShape, ...], Field(min_length=1)] | None = None
    """Several shapes that count as one area. They may overlap, or lie apart."""
    tags: Tags = ()

    @classmethod
    def of(cls, parts: Sequence[AreaShape], tags: Sequence[str] = ()) -> Self:
        given = dict(parts[0]) if len(parts) == 1 else {"shapes": parts}
        return cls.model_validate({**given, "tags": tags})

    @property
    def parts(self) -> tuple[AreaShape, ...]:
        return self.shapes or (self,)

    @property
    def masks(self) -> list[str]:
        """The files that it needs."""
        return [part.mask for part in self.parts if part.mask]

    def scaled(self, across: float, down: float) -> Self:
        if self.shapes:
            return self.revised(shapes=tuple(part.scaled(across, down) for part in self.shapes))
        return super().scaled(across, down)


class SharedAreas(Value):
    """Areas that every scene has. They are drawn on a frame that is stretched to each scene."""

    width_px: Positive
    height_px: Positive
    areas: ByName[Area] = frozendict()

    def on(self, shape: tuple[int, int]) -> Mapping[str, Area]:
        """In the pixels of an image, or of a screen, of this height and width."""
        factors = shape[1] / self.width_px, shape[0] / self.height_px
        return frozendict({name: area.scaled(*factors) for name, area in self.areas.items()})

    def without_masks(self) -> "SharedAreas":
        """With no area that needs a file, nor one whose tag would then be incomplete."""
        tags = {tag for area in self.areas.values() if area.masks for tag in area.tags}
        kept = {n: a for n, a in self.areas.items() if not a.masks and tags.isdisjoint(a.tags)}
        return self.revised(areas=kept) if kept else NONE_SHARED


NONE_SHARED = SharedAreas.model_construct(width_px=100, height_px=100)


def plain_name(name: str) -> str:
    """What is left of a name without its letter case and spacing."""
    return " ".join(fold(name).split())


def numbered_name(label: str, number: int, taken: Container[str]) -> str:
    """The name of one of several like things, which is none of the plain names that are taken.

    >>> numbered_name("door", 2, {"door 1"}), numbered_name("Door", 1, {"door 1"})
    ('door 2', 'Door 1.1')
    """
    name, again = f"{label:.180} {number}", 0
    while plain_name(name) in taken:
        name = f"{label:.180} {number}.{(again := again + 1)}"
    return name


def is_numbered(name: str, area: Area) -> bool:
    """Whether the name only tells an area from the others of its tag in one scene."""
    return bool(area.tags) and name[-1].isdigit()
