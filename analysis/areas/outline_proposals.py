"""The outline of the object at a position, as a model proposes it for an area."""

import os
from functools import cached_property, lru_cache
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import TYPE_CHECKING, Any

import cv2
import numpy as np

from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.models.hub_files import hub_folder
from gazelab.analysis.models.model_maps import resized
from gazelab.analysis.models.request import needs_models_extra
from gazelab.errors import ArgumentError, MissingExtraError
from gazelab.files import sha256
from gazelab.stimuli.areas import Area
from gazelab.stimuli.images import read_rgb
from gazelab.stimuli.video.decoding import frame_of

if TYPE_CHECKING:
    from gazelab.analysis.models.sam_segmenter import Segmenter

MODEL = "facebook/sam2.1-hiera-tiny"
REVISION = "de431c4043854a71d8101e17995dfe596bf101a5"
FILES = "config.json", "preprocessor_config.json", "processor_config.json", "model.safetensors"
_PURPOSE = "Proposing outlines"
_IMAGES_KEPT = 8  # Each embedding takes 17 MB.
_TRACED_PX = 1024
"""The model sees no finer than this."""
_TOLERANCE = 0.01
"""How far a polygon may stray from its mask, as a share of the object's size."""


def why_no_proposals() -> str | None:
    """What to install first, if anything. It loads and downloads nothing."""
    if all(map(find_spec, ("torch", "torchvision", "transformers"))):
        return None
    return str(MissingExtraError(_PURPOSE, "models"))


class OutlineProposer:
    """SAM 2.1 tiny. It is loaded, and the first time downloaded, at the first proposal."""

    def __init__(self) -> None:
        self._lock = Lock()
        self._seen = lru_cache(_IMAGES_KEPT)(self._see)

    def propose(
        self, image: str | os.PathLike[str], x_px: float, y_px: float, *, frame: int | None = None
    ) -> list[Area]:
        """Up to three polygons at a position from the image's top-left corner, the largest first.

        A click on a car's window can mean the car, its cabin or the window. The first call for an
        image takes seconds, and later ones use what the model has seen of it. With a `frame`,
        counted from 0, the file is a clip.
        """
        with self._lock:
            embedding, (height, width) = self._seen(Path(image), sha256(Path(image)), frame)
            if not (0 <= x_px <= width and 0 <= y_px <= height):
                raise ArgumentError(
                    f"({x_px:g}, {y_px:g}) is not on the {width}x{height} image. Give a position "
                    "in its pixels."
                )
            masks = self._segmenter.masks_at(embedding, x_px / width, y_px / height)
        # The model is surest of parts, such as a window, but areas are mostly whole objects.
        by_size = sorted(masks, key=lambda mask: -(mask > 0).sum())
        traced = (traced_outline(mask, (height, width), x_px, y_px) for mask in by_size)
        return [Area(polygon_px=corners) for corners in dict.fromkeys(traced) if corners]

    @cached_property
    def _segmenter(self) -> "Segmenter":
        with needs_models_extra(_PURPOSE):  # Before the download, which is no use without it.
            from gazelab.analysis.models.sam_segmenter import Segmenter

        return Segmenter(hub_folder(MODEL, REVISION, FILES, "Try again when you are online."))

    def _see(self, image: Path, _digest: str, frame: int | None) -> tuple[Any, tuple[int, ...]]:
        rgb = read_rgb(image) if frame is None else frame_of(image, frame)
        return self._segmenter.embed(rgb), rgb.shape[:2]


def traced_outline(
    mask: Map, shape: tuple[int, int], x_px: float, y_px: float
) -> tuple[tuple[float, float], ...]:
    """A few corners around the piece of a mask that is nearest to a position, or none.

    The mask is positive inside, and is stretched over an image of this height and width.
    """
    inside = resized(mask, (_TRACED_PX, _TRACED_PX)) > 0
    rings, _ = cv2.findContours(inside.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    scale = np.divide(shape[::-1], _TRACED_PX)
    placed = [((ring[:, 0] + 0.5) * scale).astype(np.float32) for ring in rings]
    if not (placed := [ring for ring in placed if cv2.contourArea(ring) > 16 * scale.prod()]):
        return ()
    ring = max(placed, key=lambda each: cv2.pointPolygonTest(each, (x_px, y_px), True))
    tolerance_px = max(_TOLERANCE * cv2.contourArea(ring) ** 0.5, scale.max())
    corners = cv2.approxPolyDP(ring, tolerance_px, True)[:, 0].astype(float).round(1)
    return tuple((x, y) for x, y in corners.tolist()) if len(corners) >= 3 else ()
