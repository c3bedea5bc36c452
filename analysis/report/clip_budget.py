"""How small the report's clips must be, and which have no room, so that it can be sent."""

from collections.abc import Mapping
from typing import NamedTuple, TypeVar

BUDGET_BYTES = 11_000_000
"""For all clips together, with their gaze, their areas and their maps, as the page holds them."""
Key = TypeVar("Key")
_AS_TEXT = 4 / 3


class PreviewSize(NamedTuple):
    longest_px: int
    most_hz: int
    bits_per_s: int
    map_px: int


SIZES = (
    PreviewSize(720, 30, 1_200_000, 160),
    PreviewSize(640, 30, 600_000, 160),
    PreviewSize(480, 30, 400_000, 128),
    PreviewSize(480, 30, 260_000, 128),
    PreviewSize(400, 15, 140_000, 96),
    PreviewSize(320, 10, 60_000, 64),
)
"""Steps, so that one more participant seldom means encoding every clip again."""


class ClipLoad(NamedTuple):
    """What the size of a clip in the page depends on."""

    duration_s: float
    rate_hz: float
    trials: int
    maps: int
    outline_bytes: int

    def bytes_at(self, size: PreviewSize) -> float:
        """An estimate that errs on the large side."""
        moments = self.duration_s * min(self.rate_hz, 1.02 * size.most_hz) + 1
        video = (self.duration_s + 1) * size.bits_per_s / 8 + 16 * moments + 2000
        maps = self.maps * (700 + size.map_px**2 / 12)
        numbers = 24 * moments + 20 * self.trials + self.outline_bytes
        return _AS_TEXT * (video + maps + 4 * moments * self.trials) + numbers


def plan_previews(
    loads: Mapping[Key, ClipLoad], budget_bytes: int
) -> tuple[list[Key], PreviewSize]:
    """The clips that fit when they are smallest, and the largest size at which all those fit."""
    kept = fitting({key: load.bytes_at(SIZES[-1]) for key, load in loads.items()}, budget_bytes)
    roomy = (s for s in SIZES if sum(loads[key].bytes_at(s) for key in kept) <= budget_bytes)
    return kept, next(roomy, SIZES[-1])


def fitting(sizes: Mapping[Key, float], budget_bytes: float) -> list[Key]:
    """Each in turn is taken if there is still room for it.

    >>> fitting({"a": 6, "b": 5, "c": 4}, 10)
    ['a', 'c']
    """
    kept = []
    for key, size in sizes.items():
        if size <= budget_bytes:
            kept.append(key)
            budget_bytes -= size
    return kept
