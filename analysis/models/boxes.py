"""Boxes as a map of attention: the paper's mask, 1 inside any box and 0 elsewhere."""

import math
from collections.abc import Iterable
from functools import partial

import numpy as np

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.arrays import Mask
from gazelab.analysis.maps.grids import Shape
from gazelab.analysis.models.job import Answer, Job
from gazelab.analysis.models.maps import ModelMap, UnavailableError
from gazelab.errors import GazelabError, listing
from gazelab.stimuli.boxes import only_vehicles
from gazelab.stimuli.scenes import Box


def boxes_from_file(job: Job) -> Answer:
    from gazelab.analysis.models.box_file import read_boxes  # pandas is slow to import.

    path = job.data_path
    if not path.is_file():
        raise UnavailableError(
            f"{job.settings.public_path} is not a file. Put the boxes there, or correct "
            f"models.{job.name}.path in protocol.yaml."
        )
    boxes = read_boxes(path, job.study.scenes, min_confidence=job.settings.min_confidence)
    try:
        boxes = only_vehicles(boxes, job.settings.labels)
    except GazelabError as error:
        found = sorted({box.label for same in boxes.values() for box in same})
        raise GazelabError(
            f"The boxes in {path} are labelled {listing(found)}. In protocol.yaml, set "
            f"models.{job.name}.labels to those of them that count, as in [car, bus]."
        ) from error

    def answer(scene: str) -> ModelMap:
        if scene not in boxes:
            return ModelMap.missing(job.shape(scene), f"{path.name} has no row for this scene.")
        return box_map(boxes[scene], job.shape(scene), f"{path.name} has no box in this scene.")

    return answer


def box_map(boxes: tuple[Box, ...], shape: Shape, if_none: str) -> ModelMap:
    """The mask of these boxes. `if_none` is the reason to give if it is empty."""
    spans = (_pixels(box, shape, shape) for box in boxes)
    covers = any(range(shape[0])[rows] and range(shape[1])[columns] for rows, columns in spans)
    reason = None if covers else if_none
    key, drawn = digest("mask", boxes, shape, reason), partial(_mask, boxes, shape)
    return ModelMap(key, lambda: drawn(shape).astype(np.float32), drawn, True, boxes, reason)


def _mask(boxes: Iterable[Box], scene_shape: Shape, shape: Shape) -> Mask:
    mask = np.zeros(shape, bool)
    for box in boxes:
        mask[_pixels(box, scene_shape, shape)] = True
    return mask


def _pixels(box: Box, scene_shape: Shape, shape: Shape) -> tuple[slice, slice]:
    """The rows and columns whose centres lie in a box, when the scene is drawn at `shape`."""

    def span(start_px: float, size_px: float, axis: int) -> slice:
        edges = (edge * shape[axis] / scene_shape[axis] for edge in (start_px, start_px + size_px))
        return slice(*(max(0, math.ceil(edge - 0.5)) for edge in edges))

    return span(box.top_px, box.height_px, 0), span(box.left_px, box.width_px, 1)
