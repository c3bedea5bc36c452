"""The shapes that an area can have, as `scenes.yaml` gives them."""

from pathlib import Path
from typing import Annotated, ClassVar

from pydantic import Field, model_validator
from typing_extensions import Self

from gazelab.errors import GazelabError
from gazelab.files import inside
from gazelab.protocols.schema.values import Name, Positive, Value
from gazelab.stimuli.areas import outlines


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
    polygon_px: Annotated[tuple[tuple[float, float], ...], Field(min_length=3)] | None = None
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

    def outline(self, folder: Path, shape: tuple[int, int]) -> outlines.Outline:
        """On an image of this height and width. Raises if nobody could look at it there."""
        if self.rectangle:
            outline = outlines.rectangle(*self.rectangle.numbers, shape)
        elif self.ellipse:
            outline = outlines.ellipse(*self.ellipse.numbers, shape)
        elif self.polygon_px:
            outline = outlines.polygon(self.polygon_px, shape)
        else:
            return outlines.mask(inside(folder, self.mask or ""), shape)
        if outline.edges_px.max() <= 1:
            raise GazelabError(
                "it lies within the image's first pixel. Give pixels, not shares of the image."
            )
        return outline
