"""The `VFRAME` messages, one of which an experiment sends for each frame of a clip."""

import re
from bisect import bisect_right
from collections import defaultdict

import numpy as np

from gazelab.analysis.readers.assembly.frame_numbers import frame_logs
from gazelab.analysis.readers.formats.eyelink.displays import DRAWN, media_name
from gazelab.analysis.readers.formats.eyelink.log import NUMBER, Log, Message
from gazelab.session.frames import ShownFrames

_VFRAME = re.compile(
    rf"(?i)!V\s+VFRAME\s+([0-9]{{1,9}})\s+({NUMBER}\s+{NUMBER})\s+(\S.*?)"
    rf"(?:\s+resize(\s+{NUMBER}\s+{NUMBER}))?"
)
_PAUSE_US = 1_000_000
_Play = list[tuple[Message, re.Match[str]]]


def playbacks(log: Log) -> tuple[list[Message], dict[str, ShownFrames]]:
    """Messages that show and clear each clip as if it were an image, and the frames by clip."""
    messages = []
    frames: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for play in _plays(log):
        (first, found), (final, _) = play[0], play[-1]
        lasts_us = max(final.time_us - first.time_us, 0) // (len(play) - 1 or 1)
        messages += [
            first._replace(text=f"!V IMGLOAD TOP_LEFT {found[3]} {found[2]}{found[4] or ''}"),
            first._replace(text=DRAWN),
            final._replace(time_us=final.time_us + lasts_us, text="!V CLEAR"),
        ]
        # Some experiments tell a frame at every refresh, and it came with the first.
        came_us = {int(said[1]): each.time_us for each, said in reversed(play)}
        frames[media_name(found[3])] += zip(came_us.values(), came_us, strict=True)
    logged = {name: np.transpose(sorted(rows)) for name, rows in frames.items()}
    return messages, frame_logs({n: (at[0], at[1]) for n, at in logged.items()}, usual_first=1)


def _plays(log: Log) -> list[_Play]:
    """Each unbroken showing of a clip within a trial. Two clips may be playing side by side."""
    starts = [m.line for m in log.messages if m.text.startswith(("TRIALID", "start_trial"))]
    starts = sorted([*starts, *(block.line for block in log.blocks)])
    plays: list[_Play] = []
    latest: dict[tuple[int, str], _Play] = {}
    for each in log.messages:
        if found := _VFRAME.fullmatch(each.text):
            play = latest.get(key := (bisect_right(starts, each.line), found[3]))
            if (
                not play
                or int(found[1]) < int(play[-1][1][1])
                or (play is not plays[-1] and each.time_us - play[-1][0].time_us > _PAUSE_US)
            ):
                plays.append(play := [])
                latest[key] = play
            play.append((each, found))
    return plays
