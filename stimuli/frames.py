"""Event frames: the last event at each pixel, in the colours of a palette."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from gazelab.errors import ArgumentError, GazelabError, suggest
from gazelab.stimuli.images import Pixels

PALETTES = {  # No event, OFF, ON.
    "dsec": ((255, 255, 255), (255, 0, 0), (0, 0, 255)),
    "dark": ((0, 0, 0), (255, 0, 0), (0, 160, 255)),
    "grey": ((128, 128, 128), (0, 0, 0), (255, 255, 255)),
}
MAX_WINDOW_MS = 10_000
WARM_UP_MS = 500
"""How much is kept before a window of real events, for recurrent models."""
_BLOCK = 1 << 14
EventColumn = NDArray[np.integer[Any]]


@dataclass(frozen=True)
class FrameStyle:
    """How long a stretch of events a frame shows, and in which colours."""

    window_ms: float = 50
    palette: str = "dsec"

    def __post_init__(self) -> None:
        if self.palette not in PALETTES:
            raise GazelabError(f"{self.palette} is no palette. {suggest(self.palette, PALETTES)}")
        if not 0.001 <= self.window_ms <= MAX_WINDOW_MS:
            raise GazelabError(
                f"The window must be 0.001 to {MAX_WINDOW_MS} ms, but is {self.window_ms:g}."
            )

    @classmethod
    def fitted(cls, window_s: float, palette: str) -> "FrameStyle":
        """For the time between two frames. A screen recording has none while nothing moves."""
        return cls(min(1000 * window_s, MAX_WINDOW_MS), palette)

    @property
    def window_us(self) -> int:
        return round(self.window_ms * 1000)

    def provenance(self, **more: object) -> dict[str, str]:
        """What a scene records of how its frame was made: text, as `scenes.yaml` gives it back."""
        facts = {**more, "window_ms": f"{self.window_ms:g}", "palette": self.palette}
        return {key: str(value) for key, value in facts.items()}


DSEC_STYLE = FrameStyle()


def event_frame(
    x: EventColumn, y: EventColumn, p: EventColumn, *, shape: tuple[int, int], palette: str = "dsec"
) -> Pixels:
    """(height, width, 3) pixels from events in order of time. ON is `p > 0`.

    >>> event_frame(np.array([0, 0]), np.array([0, 0]), np.array([0, 1]), shape=(1, 2)).tolist()
    [[[0, 0, 255], [255, 255, 255]]]
    """
    colours = np.zeros((3, 4), np.uint8)
    colours[:, :3] = PALETTES[FrameStyle(palette=palette).palette]
    # Looking up whole 32-bit words is several times faster than looking up three bytes.
    words = colours.view(np.uint32).ravel().take(last_polarity(x, y, p, shape))
    rgba = words.view(np.uint8).reshape(*shape, 4)
    return np.asarray(cv2.cvtColor(rgba, cv2.COLOR_RGBA2RGB), np.uint8)


def last_polarity(x: EventColumn, y: EventColumn, p: EventColumn, shape: tuple[int, int]) -> Pixels:
    """For each pixel 0 if it has no event, 1 if its last is OFF and 2 if its last is ON."""
    height, width = shape
    if not len(x) == len(y) == len(p):
        raise ArgumentError(f"x, y and p have {len(x)}, {len(y)} and {len(p)} values, not as many.")
    if x.dtype.kind not in "iu" or y.dtype.kind not in "iu":
        raise ArgumentError(f"x and y are {x.dtype} and {y.dtype}. Round them to whole pixels.")
    frame = np.zeros(height * width, np.uint8)
    for start in range(0, len(x), _BLOCK):  # A block's indices stay in the processor's cache.
        block = slice(start, start + _BLOCK)
        columns, index = x[block].astype(np.int64), y[block].astype(np.int64)
        # Read as unsigned, a negative number is huge, so one maximum checks both ends.
        if columns.view(np.uint64).max() >= width or index.view(np.uint64).max() >= height:
            raise ArgumentError(
                f"The events span x {x.min()} to {x.max()} and y {y.min()} to {y.max()}, which is "
                f"outside a sensor of {width}x{height} pixels. Give the sensor's true size."
            )
        index *= width
        index += columns
        frame[index] = (p[block] > 0).view(np.uint8) + 1  # Of repeated indices the last one stays.
    return frame.reshape(shape)


def save_frame(path: Path, polarity: Pixels, palette: str) -> None:
    """Write what `last_polarity` gives as a PNG file."""
    image = Image.fromarray(polarity)
    image.putpalette([value for colour in PALETTES[palette] for value in colour])
    image.save(path, compress_level=1)
