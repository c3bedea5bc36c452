"""How small the report's pictures and clips must be, so that it can be sent."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

from gazelab.analysis.maps.overlay import PREVIEW_PX

MEDIA_BYTES = 17_000_000
"""For all images, clips and maps, as the page holds them."""
CLIP_BYTES = 11_000_000
"""The most of that for all clips together, with their gaze, their areas and their maps."""
Key = TypeVar("Key")
Size = TypeVar("Size")
Made = TypeVar("Made")
_SAMPLE = 16
_SAMPLE_MARGIN = 1.05
_STEP_SAVES = 0.12  # Roughly the least share of its bytes that a scene loses with one step.
_AS_TEXT = 4 / 3


class StillSize(NamedTuple):
    longest_px: int
    kind: str
    quality: int
    mask_px: int
    map_px: int
    """Of the heatmaps, which are smooth and which the browser enlarges."""


# WebP looks better than JPEG when bytes are scarce, but takes several times as long to make.
STILL_SIZES = (
    StillSize(720, "jpeg", 82, 720, PREVIEW_PX),
    StillSize(720, "jpeg", 75, 640, 240),
    StillSize(640, "jpeg", 68, 560, 200),
    StillSize(560, "jpeg", 62, 480, 160),
    StillSize(480, "jpeg", 62, 400, 144),
    StillSize(480, "webp", 60, 360, 128),
    StillSize(400, "webp", 62, 320, 96),
    StillSize(400, "webp", 45, 280, 80),
    StillSize(360, "webp", 42, 260, 80),
    StillSize(320, "webp", 42, 240, 72),
    StillSize(260, "webp", 42, 200, 64),
    StillSize(200, "webp", 40, 160, 48),
)


class PreviewSize(NamedTuple):
    longest_px: int
    most_hz: int
    bits_per_s: int
    map_px: int


CLIP_SIZES = (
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


def shared_out(
    keys: Sequence[Key],
    sizes: Sequence[Size],
    make: Callable[[Sequence[tuple[Key, Size]]], Sequence[Made]],
    weights: Callable[[Made], Mapping[Any, int]],
    budget_bytes: float,
) -> dict[Key, Made]:
    """Something for each key, within the budget unless even the last of the `sizes` is too large.

    `weights` gives the bytes of each part of what was made, and equal parts count once. A sample
    tells which size should fit. If that proves too large, the heaviest go down by further steps.
    """
    made: dict[tuple[Key, int], Made] = {}

    def parts(steps: Mapping[Key, int]) -> list[Mapping[Any, int]]:
        if new := [each for each in steps.items() if each not in made]:
            made.update(zip(new, make([(key, sizes[step]) for key, step in new]), strict=True))
        return [weights(made[each]) for each in steps.items()]

    def should_fit(step: int) -> bool:
        sample = keys[:: len(keys) // _SAMPLE] if len(keys) >= 4 * _SAMPLE else keys
        found = Counter(p for each in parts(dict.fromkeys(sample, step)) for p in each.items())
        scale = 1 if sample is keys else _SAMPLE_MARGIN * len(keys) / len(sample)
        total = sum(size * (scale if n == 1 else 1) for (_, size), n in found.items())
        return total <= budget_bytes

    last = len(sizes) - 1
    first = 0 if should_fit(0) else bisect_left(range(last), True, 1, key=should_fit)
    steps = dict.fromkeys(keys, min(first, last))
    while True:
        found = dict(zip(keys, parts(steps), strict=True))
        excess = sum(dict(p for each in found.values() for p in each.items()).values())
        excess -= int(budget_bytes)
        heavy = {key: sum(found[key].values()) for key in keys if steps[key] < last}
        if excess <= 0 or not heavy:
            return {key: made[key, step] for key, step in steps.items()}
        for key in sorted(heavy, key=lambda each: (steps[each], -heavy[each])):
            if excess > 0:
                steps[key] += 1
                excess -= int(_STEP_SAVES * heavy[key])


def plan_previews(
    loads: Mapping[Key, ClipLoad], budget_bytes: int
) -> tuple[list[Key], PreviewSize]:
    """The clips that fit when they are smallest, and the largest size at which all those fit."""
    kept = fitting(
        {key: load.bytes_at(CLIP_SIZES[-1]) for key, load in loads.items()}, budget_bytes
    )
    roomy = (s for s in CLIP_SIZES if sum(loads[key].bytes_at(s) for key in kept) <= budget_bytes)
    return kept, next(roomy, CLIP_SIZES[-1])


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
