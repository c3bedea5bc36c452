"""The `VFRAME` messages, one of which an experiment sends for each frame of a clip."""

import re
from collections import defaultdict

import numpy as np

from gazelab.analysis.readers.assembly.frame_numbers import frame_log
from gazelab.analysis.readers.formats.eyelink.displays import media_name
from gazelab.analysis.readers.formats.eyelink.log import NUMBER, Log, Message
from gazelab.session.frames import ShownFrames

_VFRAME = re.compile(
    rf"(?i)!V\s+VFRAME\s+([0-9]{{1,9}})\s+({NUMBER}\s+{NUMBER})\s+(\S.*?)"
    rf"(?:\s+resize(\s+{NUMBER}\s+{NUMBER}))?"
)


def playbacks(log: Log) -> tuple[list[Message], dict[str, ShownFrames]]:
    """Messages that show and clear each clip as if it were an image, and the frames by clip."""
    plays: list[list[tuple[Message, re.Match[str]]]] = []
    for each in log.messages:
        if found := _VFRAME.fullmatch(each.text):
            last = plays[-1][-1][1] if plays else None
            if not last or last[3] != found[3] or int(found[1]) < int(last[1]):
                plays.append([])
            plays[-1].append((each, found))
    messages = []
    frames: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for play in plays:
        (first, found), (final, _) = play[0], play[-1]
        shown = [(each.time_us, int(said[1])) for each, said in play]
        lasts_us = max(final.time_us - first.time_us, 0) // (len(play) - 1 or 1)
        messages += [
            first._replace(text=f"!V IMGLOAD TOP_LEFT {found[3]} {found[2]}{found[4] or ''}"),
            final._replace(time_us=final.time_us + lasts_us, text="!V CLEAR"),
        ]
        frames[media_name(found[3])] += shown
    return messages, {name: frame_log(*np.transpose(sorted(rows))) for name, rows in frames.items()}
