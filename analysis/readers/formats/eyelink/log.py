"""All that an ASC file holds besides its samples: recording blocks, messages and events."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from gazelab.errors import GazelabError
from gazelab.session.info import PupilUnit

NUMBER = r"[-+]?\d{1,12}(?:[.,]\d+)?"
_MESSAGE = re.compile(r"MSG\s+(\S+)(.*)", re.DOTALL)
_OFFSET = re.compile(r"([-+]?[0-9]{1,7})\s+([!A-Za-z_].*)", re.DOTALL)
_SYNCTIME = re.compile(r"SYNCTIME\s+([0-9]{1,3})")
_LONGEST_MESSAGE = 1000  # The tracker itself cuts them at about 240 characters.
_NOT_GAZE = {
    "HREF": "HREF positions, which are angles relative to the head",
    "PUPIL": "raw pupil positions in the camera's image",
}


class Message(NamedTuple):
    time_us: int
    text: str
    line: int
    """Messages of one millisecond, and those with an offset, are in order only by this."""


@dataclass
class Block:
    """One stretch of recording, from a START line to an END line."""

    start_us: int
    end_us: int
    line: int
    eyes: tuple[str, ...]
    rate_hz: float | None = None
    pupil_unit: PupilUnit = "area_au"
    prescaler: float = 1
    """What the positions were multiplied by."""
    holds: dict[str, str] = field(default_factory=dict)
    """The kind of position in its SAMPLES and its EVENTS."""
    ended: bool = False
    cells: int = 0
    """In each of its samples."""
    samples: int = 0
    fixations: list[tuple[int, bytes]] = field(default_factory=list, repr=False)
    """The EFIX lines with their numbers, for a file without samples."""


@dataclass
class Log:
    """It is filled line by line."""

    path: Path
    preamble: list[str] = field(default_factory=list)
    blocks: list[Block] = field(default_factory=list)
    messages: list[Message] = field(default_factory=list)
    presses: list[Message] = field(default_factory=list)
    """Each with its button's number as the text."""
    strays: list[int] = field(default_factory=list)
    """The lines that could not be placed."""
    recording: Block | None = None
    """The block that the last line lay in."""

    def add(self, line: int, raw: bytes) -> None:
        """Take in a line that is no sample."""
        block = self.recording
        if raw.startswith(b"EFIX") and block:
            block.fixations += [] if block.samples else [(line, raw)]
            return
        # Messages are in the experiment's own encoding. Escapes keep unlike texts unlike.
        text = raw[:_LONGEST_MESSAGE].decode(errors="backslashreplace").replace("\xa0", " ")
        if found := _MESSAGE.fullmatch(text):
            offset_ms, text = without_offset(found[2])
            self.messages.append(
                Message(self.time_us(found[1], line) - 1000 * offset_ms, text, line)
            )
            return
        match words := text.split():
            case ["START", time, *_] if eyes := _eyes(words):
                time_us = self.time_us(time, line)
                self.recording = Block(time_us, time_us, line, eyes)
                self.blocks.append(self.recording)
            case ["END", time, *_] if block:
                block.end_us, block.ended, self.recording = self.time_us(time, line), True, None
            case ["SAMPLES" | "EVENTS" as what, kind, *_] if block and not block.samples:
                block.holds[what] = kind
                block.eyes = _eyes(words) or block.eyes
                if "RATE" in words[:-1]:
                    block.rate_hz = self._positive(words[words.index("RATE") + 1], line)
            case ["PUPIL", size, *_] if block:
                block.pupil_unit = "diameter_au" if size == "DIAMETER" else "area_au"
            case ["PRESCALER", factor] if block:
                block.prescaler = self._positive(factor, line)
            case ["BUTTON", time, button, state]:
                self.presses += [Message(self.time_us(time, line), button, line)] * (state == "1")
            case ["**", *_]:
                self.preamble.append(text.removeprefix("**").strip())
            case [">>>>>>>", *_]:  # A calibration's table follows, whose rows are no samples.
                self.recording = None
            case ["VPRESCALER", *_]:
                pass
            case [_, *_] if block:
                self.strays.append(line)

    def check_gaze(self, block: Block, what: str) -> None:
        """Raise unless the block's SAMPLES or EVENTS are positions on the screen."""
        if (kind := block.holds.get(what, "GAZE")) != "GAZE":
            raise self.problem(
                block.line,
                f"the {what.lower()} are {_NOT_GAZE.get(kind, repr(kind[:20]))}, and not gaze on "
                "the screen",
                "Convert the EDF file again with edf2asc -sg -eg, or choose Gaze in EDF Converter.",
            )

    def number(self, text: str, line: int) -> float:
        if not re.fullmatch(NUMBER, text, re.ASCII):
            raise self.problem(line, f"found {text!r:.40}, which is not a number")
        return float(text.replace(",", "."))

    def time_us(self, text: str, line: int) -> int:
        return round(self.number(text, line) * 1000)

    def _positive(self, text: str, line: int) -> float:
        if not 1 <= (value := self.number(text, line)) <= 10_000:
            raise self.problem(line, f"{text:.40} cannot be a rate or a prescaler")
        return value

    def problem(
        self, line: int, found: str, remedy: str = "Convert the EDF file again."
    ) -> GazelabError:
        return GazelabError(f"{self.path}, line {line}: {found}. {remedy}")


def without_offset(text: str) -> tuple[int, str]:
    """A number before a message's words says how many milliseconds earlier its event was.

    SYNCTIME alone may have that number after it.
    """
    if found := _SYNCTIME.fullmatch(text.strip()):
        return int(found[1]), found[0]
    found = _OFFSET.fullmatch(text.strip())
    return (int(found[1]), found[2]) if found else (0, text.strip())


def _eyes(words: list[str]) -> tuple[str, ...]:
    return tuple(eye for eye in ("left", "right") if eye.upper() in words)
