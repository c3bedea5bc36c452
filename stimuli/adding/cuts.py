"""Which stretches of recordings become clips."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from math import inf
from pathlib import Path

from gazelab.errors import GazelabError
from gazelab.files import to_id
from gazelab.stimuli.adding.source_files import check_count, spread

ALL = inf
"""The length of a clip that lasts until its recording ends."""
SHORTEST_S = 0.1
_SLACK_S = 0.02
"""Lengths are typed rounded, so a cut may ask for this much more than there is."""


@dataclass(frozen=True)
class Cut:
    start_s: float
    end_s: float
    is_whole: bool = False

    def name(self, stem: str) -> str:
        """The scene's.

        >>> Cut(1.5, 5.5).name("drive"), Cut(0, 9, is_whole=True).name("drive")
        ('drive_1.5-5.5s', 'drive')
        """
        times = f"{round(self.start_s, 3):.9g}-{round(self.end_s, 3):.9g}s"
        return stem if self.is_whole else to_id(f"{stem}_{times}")


def check_length(clip_s: float) -> None:
    if not clip_s >= SHORTEST_S:
        raise GazelabError(f"A clip must last {SHORTEST_S:g} s or more, not {clip_s:g} s.")


def choose_cuts(
    durations_s: Mapping[Path, float], clip_s: float, at_s: Sequence[float], count: int
) -> list[list[Cut]]:
    """For each recording, the cuts that start `at_s`, or else its share of up to `count` cuts,
    which do not overlap."""
    check_length(clip_s)
    starts_s: list[Sequence[float]] = [sorted({round(s, 3) for s in at_s}) or [0]] * len(
        durations_s
    )
    if not at_s and clip_s != ALL:
        room = [range(max(1, int((each + _SLACK_S) / clip_s))) for each in durations_s.values()]
        starts_s = [[place * clip_s for place in places] for places in spread(count, room)]
    check_count(sum(map(len, starts_s)))
    return [
        [_cut(path, duration_s, start_s, clip_s) for start_s in starts]
        for (path, duration_s), starts in zip(durations_s.items(), starts_s, strict=True)
    ]


def _cut(path: Path, duration_s: float, start_s: float, clip_s: float) -> Cut:
    least_s = SHORTEST_S if clip_s == ALL else clip_s
    if (latest_s := duration_s - least_s) < -_SLACK_S:
        remedy = "Leave it out" if duration_s < SHORTEST_S else "Give a smaller --clip-s"
        raise GazelabError(f"{path} lasts {duration_s:g} s, less than {least_s:g} s. {remedy}.")
    if not 0 <= start_s <= latest_s + _SLACK_S:
        raise GazelabError(
            f"{path} lasts {duration_s:g} s, so no clip of {least_s:g} s starts at {start_s:g} s. "
            f"Give a time from 0 to {max(0, round(latest_s, 3)):g} s."
        )
    end_s = min(start_s + clip_s, duration_s)
    return Cut(start_s, end_s, is_whole=start_s == 0 and end_s == duration_s)
