"""From a frame as it is stored to the picture as it is meant: upright, with square pixels."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from gazelab.errors import GazelabError
from gazelab.stimuli.video.container import SAVE_AS

if TYPE_CHECKING:
    from av.video.frame import VideoFrame
    from av.video.stream import VideoStream

PADDED = "Padded from {}x{} pixels"
"""The comment in a file of ours whose odd size had to be made even."""


@dataclass(frozen=True)
class Geometry:
    """The steps are taken in the order of the fields. Sizes are (width, height)."""

    stored_px: tuple[int, int]
    cropped_px: tuple[int, int]
    square_px: tuple[int, int]
    transposed: bool
    mirrored: bool
    upside_down: bool

    @property
    def shape(self) -> tuple[int, int]:
        return self.square_px if self.transposed else self.square_px[::-1]


def read_geometry(path: Path, stream: "VideoStream", first: "VideoFrame") -> Geometry:
    width, height = stored_px = first.width, first.height
    comment = stream.container.metadata.get("comment", "")
    if padded := re.fullmatch(PADDED.format(*[r"(\d{1,5})"] * 2), comment):
        stated = int(padded[1]), int(padded[2])
        # Other programs keep the comment when they scale the video.
        if tuple(side + side % 2 for side in stated) == stored_px:
            width, height = stated
    aspect = stream.sample_aspect_ratio or 1
    square_px = max(1, round(width * aspect)) if 1 / 4 < aspect < 4 else width, height
    a, b, c, d = 1, 0, 0, 1
    matrix: Any = first.side_data.get("DISPLAYMATRIX")
    if matrix:
        # A stored (x, y) is shown at (a x + c y, b x + d y).
        a, b, _, c, d = np.frombuffer(bytes(matrix), np.int32)[:5].tolist()
    if min(abs(a), abs(b)) > 0.01 * max(abs(a), abs(b)):
        raise GazelabError(f"{path} is to be shown turned by other than a right angle. {SAVE_AS}")
    transposed = abs(b) > abs(a)
    across, down = (c, b) if transposed else (a, d)
    return Geometry(stored_px, (width, height), square_px, transposed, across < 0, down < 0)
