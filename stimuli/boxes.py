"""Boxes from arrays of edges, and which boxes are vehicles."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gazelab.errors import GazelabError, listing, suggest
from gazelab.files import fold
from gazelab.stimuli.clips import Shape
from gazelab.stimuli.scenes import Box

VEHICLE_LABELS = ("vehicle", "car", "van", "bus", "truck", "lorry")


def boxes_within(shape: Shape, edges_px: ArrayLike, labels: Iterable[str]) -> tuple[Box, ...]:
    """Rows of left, top, right and bottom edges as boxes, cut to what lies in the scene."""
    cut_px = np.clip(np.reshape(edges_px, (-1, 4)), 0, shape[::-1] * 2).tolist()
    return tuple(
        Box(left_px=left, top_px=top, width_px=right - left, height_px=bottom - top, label=label)
        for (left, top, right, bottom), label in zip(cut_px, labels, strict=True)
        if left < right and top < bottom
    )


def only_vehicles(
    boxes: Mapping[str, Sequence[Box]], labels: Sequence[str] = ()
) -> dict[str, tuple[Box, ...]]:
    """The boxes with these labels. With none given, every box must plainly be a vehicle."""
    found = sorted({fold(box.label) for same in boxes.values() for box in same})
    wanted = [fold(label) for label in labels]
    for label in wanted:
        if label not in (*found, *VEHICLE_LABELS):
            raise GazelabError(f"No box is labelled {label}. {suggest(label, found)}")
    if not wanted and not {*found} <= {*VEHICLE_LABELS}:
        raise GazelabError(
            f"The boxes are labelled {listing(found)}. Say which of these are vehicles, as in "
            "--label car --label bus."
        )
    return {
        scene: tuple(box for box in same if fold(box.label) in (wanted or found))
        for scene, same in boxes.items()
    }
