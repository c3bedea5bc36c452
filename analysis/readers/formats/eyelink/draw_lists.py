"""Experiment Builder's lists of what it drew, which it keeps in files beside the recording."""

import re
from pathlib import PureWindowsPath

from gazelab.analysis.readers.formats.eyelink.displays import DRAWN
from gazelab.analysis.readers.formats.eyelink.log import Log, Message, without_offset

_DRAW_LIST = re.compile(r"(?i)!V\s+DRAW_LIST\s+(\S.*\.vcl)")
_MOST_BYTES = 1 << 22


def lines_beside(log: Log, name: str) -> list[str] | None:
    """Those of a file that a message names, if it is there."""
    relative = PureWindowsPath(name)
    path = log.path.parent.joinpath(*relative.parts)
    # A full path is another computer's, and may name one on the network.
    if relative.anchor or not path.is_file() or path.stat().st_size > _MOST_BYTES:
        return None
    return path.read_text("utf-8-sig", "backslashreplace").splitlines()


def messages_of_lists(log: Log, notes: list[str]) -> list[Message]:
    """The lists' lines that load an image or clear the screen, as if each had been a message."""
    listed = [
        (each, found[1]) for each in log.messages if (found := _DRAW_LIST.fullmatch(each.text))
    ]
    messages: list[Message] = []
    absent = []
    for message, name in listed:
        if (lines := lines_beside(log, name)) is None:
            absent.append(name)
            continue
        for line in lines:
            offset_ms, text = without_offset(line[:1000])
            if text.startswith(("IMGLOAD", "CLEAR")):
                time_us = message.time_us - 1000 * offset_ms
                texts = [f"!V {text}", *[DRAWN] * text.startswith("IMGLOAD")]
                messages += (Message(time_us, each, message.line) for each in texts)
    if absent:
        notes.append(
            f"{log.path}: {len(absent)} of Experiment Builder's {len(listed)} lists of images were "
            f"not found, such as {absent[0]!r:.120}. To have them read, keep the file where the "
            "EDF file was written, under the experiment's folder `results`."
        )
    return messages
