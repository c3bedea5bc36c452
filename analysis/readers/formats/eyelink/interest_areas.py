"""The interest areas that an experiment logged for Data Viewer, in messages or in `.ias` files."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from gazelab.analysis.readers.formats.eyelink.draw_lists import lines_beside
from gazelab.analysis.readers.formats.eyelink.log import Log, Message
from gazelab.analysis.readers.formats.eyelink.setup import Axes
from gazelab.analysis.readers.recording import Media, ScreenArea, duration_s, span_us
from gazelab.session.trials import Presentation

_MESSAGE = re.compile(r"(?i)!V\s+IAREA\s+(FILE\s+)?(\S.*)")
_SHAPE = re.compile(r"(?i)((?:[-+]?\d+\s+){0,2})(RECTANGLE|ELLIPSE|FREEHAND)\s+(\d+)\s+(.*)")
_PX = r"[-+]?\d{1,6}(?:\.\d+)?"
_BOX = re.compile(rf"((?:{_PX}(?:\s+|$)){{4}})(.*)")
_CORNERS = re.compile(rf"((?:{_PX}\s*,\s*{_PX}(?:\s+|$)){{3,}})(.*)")
_NEAR_US = 100_000
_LONGEST_NAME = 200


@dataclass
class InterestAreas:
    """Those of one file, gathered trial by trial."""

    log: Log
    axes: Axes
    found: list[ScreenArea] = field(default_factory=list)
    _absent: list[str] = field(default_factory=list)
    _unread: list[str] = field(default_factory=list)

    def add(self, messages: Sequence[Message], shown: Sequence[Presentation[Media]]) -> None:
        """An area belongs to the display that began as it was logged, or else to the longest."""
        for time_us, text, _ in messages:
            if logged := _MESSAGE.fullmatch(text):
                begun = [each for each in shown if abs(each.onset_us - time_us) <= _NEAR_US]
                span = span_us(max(begun or shown, key=duration_s))
                lines = self._lines(logged[2]) if logged[1] else [logged[2]]
                self.found += self._areas(lines, *span)

    def notes(self) -> Iterator[str]:
        if self._absent:
            yield (
                f"{self.log.path}: {len(self._absent)} of its files of interest areas were not "
                f"found, such as {self._absent[0]!r:.120}. To have them read, keep the file where "
                "the EDF file was written, and import again with --replace."
            )
        if self._unread:
            yield (
                f"{self.log.path}: {len(self._unread)} of its interest areas could not be read, "
                f"such as {self._unread[0]!r:.120}."
            )

    def _lines(self, name: str) -> list[str]:
        lines = lines_beside(self.log, name)
        self._absent += [name] * (lines is None)
        return [text for line in lines or () if (text := line.strip()) and text[0] != "#"]

    def _areas(self, lines: Sequence[str], onset_us: int, offset_us: int) -> Iterator[ScreenArea]:
        for line in lines:
            shape = _SHAPE.fullmatch(line[:10_000])
            kind = shape[2].lower() if shape else ""
            rest = shape and (_CORNERS if kind == "freehand" else _BOX).fullmatch(shape[4])
            if not (shape and rest):
                self._unread.append(line)
                continue
            numbers = [float(each) for each in re.findall(_PX, rest[1])]
            label = " ".join("".join(c if c.isprintable() else " " for c in rest[2]).split())
            yield ScreenArea(
                name=label.strip('"')[:_LONGEST_NAME].strip() or f"area {shape[3]:.20}",
                number=shape[3],
                kind="polygon_px" if kind == "freehand" else kind,
                corners_px=tuple(map(self.axes.screen_px, numbers[::2], numbers[1::2])),
                onset_us=onset_us,
                offset_us=offset_us,
                moves=len(shape[1].split()) == 2,  # The times at which it begins and ends.
            )
