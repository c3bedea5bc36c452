"""What all of a study's pages share: the screen, the words and the font."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from gazelab.experiment.screens.drawables import (
    BLACK,
    NIGHT,
    PLAIN,
    WHITE,
    Colour,
    Drawable,
    Text,
    Typeface,
)
from gazelab.experiment.screens.fonts import require_font
from gazelab.experiment.screens.lettering import ems
from gazelab.experiment.screens.typesetting import size_to_fit
from gazelab.protocols.schema.procedure import ScreenSettings
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.schema.words import ENGLISH, Words


@dataclass(frozen=True)
class Look:
    screen: ScreenSettings
    words: Words = ENGLISH
    typeface: Typeface = PLAIN

    @classmethod
    def of(cls, protocol: Protocol) -> "Look":
        """For a window, which must never draw in another font than the study's."""
        if protocol.font:
            require_font(protocol.font)
        return cls(protocol.screen, protocol.phrases, typeface_of(protocol))

    def in_font(self, shapes: Iterable[Drawable]) -> list[Drawable]:
        return [replace(s, typeface=self.typeface) if isinstance(s, Text) else s for s in shapes]

    def ems(self, line: str, bold: bool = False) -> float:
        return ems(line, bold, self.typeface)

    def fit(self, text: Text, room: float) -> Text:
        """A line, made smaller if it would be wider than the room."""
        size = size_to_fit(text.text, text.size, room, bold=text.bold, typeface=self.typeface)
        return replace(text, size=size)

    @property
    def ink(self) -> Colour:
        """Whichever stands out more from the background."""
        return BLACK if self.screen.background_grey >= 110 else WHITE

    @property
    def for_operator(self) -> "Look":
        """For the pages that are on the operator's own screen."""
        screen = self.screen.revised(background_grey=NIGHT[1])
        return Look(screen, self.words.for_operator, replace(self.typeface, right_to_left=False))


def typeface_of(protocol: Protocol) -> Typeface:
    return Typeface(protocol.font, protocol.language, protocol.phrases.right_to_left)
