"""The shapes that an area can have, as `scenes.yaml` gives them."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import Annotated, Any, ClassVar

from pydantic import BeforeValidator, Field, model_validator
from typing_extensions import Self

from gazelab.errors import GazelabError
from gazelab.files import inside
from gazelab.protocols.schema.values import Name, Positive, Value
from gazelab.stimuli.areas import outlines
from gazelab.stimuli.areas.corner_text import from_text

_Corners = Annotated[
    tuple[tuple[float, float], ...], Field(min_length=3), BeforeValidator(from_text)
]


class Box(Value):
    """A rectangle in a scene, by its outer edges from the image's top-left corner."""

    left_px: float
    top_px: float
    width_px: Positive
    height_px: Positive
    label: Name = ""
    """What a detector or a table calls the thing in it."""

    def labelled(self, label: str) -> "Box":
        return self.revised(label=label)

    @property
    def numbers(self) -> tuple[float, float, float, float]:
        return self.left_px, self.top_px, self.width_px, self.height_px

    def scaled(self, across: float, down: float) -> "Box":
        left, top, width, height = map(_scaled, self.numbers, (across, down) * 2)
        return self.revised(left_px=left, top_px=top, width_px=width, height_px=height)


def _scaled(px: float, factor: float) -> float:
    return float(f"{px * factor:.7g}")  # More digits would only clutter the list of scenes.


class AreaShape(Value):
    """One shape, in the coordinates of `Box`. An ellipse fills its box. A mask is white inside."""

    KINDS: ClassVar[tuple[str, ...]] = "rectangle", "ellipse", "polygon_px", "mask"
    rectangle: Box | None = None
    ellipse: Box | None = None
    polygon_px: _Corners | None = None
    mask: str | None = None

    @model_validator(mode="after")
    def _one_shape(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in self.KINDS) != 1:
            raise ValueError(f"give exactly one of these: {', '.join(self.KINDS)}.")
        return self

    def scaled(self, across: float, down: float) -> Self:
        """On an image that is so many times as wide and as high. A mask stays as it is."""
        corners = self.polygon_px
        return self.revised(
            rectangle=self.rectangle and self.rectangle.scaled(across, down),
            ellipse=self.ellipse and self.ellipse.scaled(across, down),
            polygon_px=corners
            and tuple((_scaled(x, across), _scaled(y, down)) for x, y in corners),
        )

    @property
    def kind(self) -> str:
        return next(kind for kind in self.KINDS if getattr(self, kind) is not None)

    @property
    def numbers(self) -> tuple[float, ...]:
        """What changes when it moves: those of its box, or x and y of one corner after another."""
        box = self.rectangle or self.ellipse
        return box.numbers if box else tuple(chain(*self.polygon_px or ()))

    def with_numbers(self, numbers: Sequence[float]) -> "AreaShape":
        """A shape of this kind with other `numbers`."""
        if self.polygon_px:
            return AreaShape(polygon_px=tuple(zip(numbers[::2], numbers[1::2], strict=True)))
        left, top, width, height = numbers
        box = Box(left_px=left, top_px=top, width_px=width, height_px=height)
        return AreaShape(rectangle=box) if self.rectangle else AreaShape(ellipse=box)

    def anywhere(self) -> outlines.Outline:
        """The outline of any shape but a mask, on the image or off it."""
        if self.polygon_px:
            return outlines.polygon(self.polygon_px)
        return (outlines.rectangle if self.rectangle else outlines.ellipse)(*self.numbers)

    def outline(self, folder: Path, shape: tuple[int, int]) -> outlines.Outline:
        """On an image of this height and width. Raises if nobody could look at it there."""
        if self.mask is not None:
            return outlines.mask(inside(folder, self.mask), shape)
        outline = self.anywhere()
        outlines.check_on_image(outline, shape, is_box=bool(self.rectangle))
        check_in_pixels(outline.edges_px.max())
        return outline


def check_in_pixels(farthest_px: float) -> None:
    if farthest_px <= 1:
        raise GazelabError(
            "it lies within the image's first pixel. Give pixels, not shares of the image."
        )


class Shapes(AreaShape):
    """One shape, or several that count as one. They may overlap, or lie apart."""

    KINDS: ClassVar[tuple[str, ...]] = *AreaShape.KINDS, "shapes"
    shapes: Annotated[tuple[AreaShape, ...], Field(min_length=1)] | None = None

    @classmethod
    def made_of(cls, parts: Sequence[AreaShape], **others: Any) -> Self:
        one = {kind: getattr(parts[0], kind) for kind in AreaShape.KINDS} if parts else {}
        return cls.model_validate({**(one if len(parts) == 1 else {"shapes": parts}), **others})

    @property
    def parts(self) -> tuple[AreaShape, ...]:
        return self.shapes or (self,)

    def scaled(self, across: float, down: float) -> Self:
        if self.shapes:
            return self.revised(shapes=tuple(part.scaled(across, down) for part in self.shapes))
        return super().scaled(across, down)
