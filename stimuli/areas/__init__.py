"""Areas of interest: shapes, and the tags that say what kind of thing it is."""

from collections.abc import Container, Mapping, Sequence
from typing import ClassVar

import numpy as np
from frozendict import frozendict
from typing_extensions import Self

from gazelab.errors import GazelabError
from gazelab.files import fold
from gazelab.protocols.schema.values import ByName, Positive, Tags, Value
from gazelab.stimuli.areas.keyframes import Keyframes, Spans, in_spans, shapes_at
from gazelab.stimuli.areas.shapes import AreaShape, Shapes


class Area(Shapes):
    """An area of interest. The areas of one tag can be counted, and are also measured together."""

    KINDS: ClassVar[tuple[str, ...]] = *Shapes.KINDS, "keyframes"
    keyframes: Keyframes | None = None
    """In a clip, it moves evenly from each to the next, and rests before and after them."""
    visible_s: Spans | None = None
    """In a clip, it exists only from the first time of each pair until just before the second."""
    tags: Tags = ()

    @classmethod
    def of(cls, parts: Sequence[AreaShape], tags: Sequence[str] = ()) -> Self:
        return cls.made_of(parts, tags=tags)

    @property
    def is_moving(self) -> bool:
        """Whether it depends on the time in a clip, if only by coming and going."""
        return bool(self.keyframes or self.visible_s)

    @property
    def parts(self) -> tuple[AreaShape, ...]:
        if self.keyframes:
            raise GazelabError("This area moves, so it has a shape only at a time in its clip.")
        return super().parts

    @property
    def masks(self) -> list[str]:
        """The files that it needs."""
        return [] if self.keyframes else [part.mask for part in self.parts if part.mask]

    def at(self, clip_s: float) -> "Area | None":
        """The still area that it is in the frame that begins then. It may lie off the image."""
        if not in_spans(np.array([clip_s]), self.visible_s)[0]:
            return None
        if self.keyframes:
            return Area.of(shapes_at(self.keyframes, clip_s), self.tags)
        return self.revised(visible_s=None)

    def scaled(self, across: float, down: float) -> Self:
        if self.keyframes:
            return self.revised(keyframes=tuple(k.scaled(across, down) for k in self.keyframes))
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
