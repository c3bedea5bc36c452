"""Boxes from arrays of edges, and which boxes of a table count."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike

from gazelab.errors import GazelabError, listing, suggest
from gazelab.files import fold
from gazelab.stimuli.areas.shapes import Box


def boxes_within(
    shape: tuple[int, int], edges_px: ArrayLike, labels: Iterable[str]
) -> tuple[Box, ...]:
    """Rows of left, top, right and bottom edges as boxes, cut to what lies in the scene."""
    cut_px = np.clip(np.reshape(edges_px, (-1, 4)), 0, shape[::-1] * 2).tolist()
    return tuple(
        Box(left_px=left, top_px=top, width_px=right - left, height_px=bottom - top).labelled(label)
        for (left, top, right, bottom), label in zip(cut_px, labels, strict=True)
        if left < right and top < bottom
    )


def chosen_boxes(
    boxes: Mapping[str, Sequence[Box]], labels: Sequence[str], known: Sequence[str]
) -> dict[str, tuple[Box, ...]]:
    """The boxes with these labels. With none given, all must plainly be of one kind.

    `known` are the labels that mean that kind. A box with no label has the first of them.
    """
    if known:
        boxes = {s: [b.labelled(b.label or known[0]) for b in same] for s, same in boxes.items()}
    found = sorted({fold(box.label) for same in boxes.values() for box in same})
    wanted, usual = [fold(label) for label in labels], {*map(fold, known)} or {*found[:1]}
    for label in wanted:
        if label not in (*found, *usual):
            raise GazelabError(f"No box is labelled {label}. {suggest(label, found)}")
    if not wanted and not {*found} <= usual:
        raise GazelabError(
            f"The boxes are labelled {listing(label or '(nothing)' for label in found)}. Say which "
            f"of these to take, as in --label {min({*found} & usual - {''}, default=found[-1])}."
        )
    return {
        scene: tuple(box for box in same if fold(box.label) in (wanted or found))
        for scene, same in boxes.items()
    }
