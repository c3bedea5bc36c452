"""The Open Gaze API's messages: one XML element a line, such as `<ACK ID="API_ID" VALUE="2" />`."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gazelab.experiment.trackers.blocking_calls import TrackerError

MAX_LINE_BYTES = 65_536
_FIELD = re.compile(r'(\w+)\s*=\s*"([^"]*)"')
_ELEMENT = re.compile(r'<([A-Z]+)((?:\s+\w+\s*=\s*"[^"]*")*)\s*/>')


class MessageError(TrackerError):
    """What the tracker sent is not what its API promises."""

    def __init__(self, what: str) -> None:
        super().__init__(f"Gazepoint Control sent {what}. Start it again, or update it.")
        self.what = what


class Message(NamedTuple):
    tag: str
    fields: Mapping[str, str]

    @property
    def id(self) -> str:
        return self.fields.get("ID", "")

    def text(self, name: str) -> str:
        if name not in self.fields:
            raise MessageError(f"{self.id[:40] or self.tag[:40]!r} without its {name}")
        return self.fields[name]

    def integer(self, name: str) -> int:
        if not re.fullmatch(r"-?[0-9]{1,19}", text := self.text(name)):
            raise MessageError(f"{text[:40]!r} as {name}, which is no whole number")
        return int(text)

    def measure(self, name: str) -> float:
        """NaN where the tracker has no number, which Windows spells in several ways."""
        try:
            value = float(self.text(name))
        except ValueError:
            return float("nan")
        return value if abs(value) < 1e6 else float("nan")

    def encode(self) -> bytes:
        fields = "".join(f' {name}="{value}"' for name, value in self.fields.items())
        return f"<{self.tag}{fields} />\r\n".encode()


def query(name: str) -> Message:
    return Message("GET", {"ID": name})


def setting(name: str, **values: float) -> Message:
    return Message("SET", {"ID": name} | {key: f"{value:g}" for key, value in values.items()})


class MessageReader:
    """Puts messages together from packets, which may end anywhere."""

    def __init__(self) -> None:
        self._rest = b""

    def read(self, packet: bytes) -> Iterator[Message | MessageError]:
        """What the packet completes. An error takes the place of what is no message."""
        *lines, self._rest = (self._rest + packet).split(b"\n")
        for line in lines:
            # Each element is tried alone, so that rubbish on its line does not cost a whole one.
            for piece in re.split("(?=<)", line.decode("latin-1")):
                if element := _ELEMENT.fullmatch(piece := piece.strip()):
                    fields = {name: value.strip() for name, value in _FIELD.findall(element[2])}
                    yield Message(element[1], fields)
                elif piece:
                    yield MessageError(f"{piece[:40]!a}, which is no message")
        if len(self._rest) > MAX_LINE_BYTES:
            self._rest = b""
            yield MessageError(f"a line of more than {MAX_LINE_BYTES} bytes")
