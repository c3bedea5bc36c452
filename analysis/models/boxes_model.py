"""Boxes as a map of attention: 1 inside any box and 0 elsewhere."""

import math
from collections.abc import Iterable
from functools import cache, partial

import numpy as np

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.windows import WHOLE, Window
from gazelab.analysis.models.model_maps import ModelMap, UnavailableError
from gazelab.analysis.models.request import MapOfScene, ModelRequest
from gazelab.errors import GazelabError, listing, suggest
from gazelab.geometry import Floats, Mask
from gazelab.stimuli.areas.boxes import boxes_within, chosen_boxes
from gazelab.stimuli.areas.regions import Region, scene_regions
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.scenes import tags_of

_RATE_HZ = 30  # The frames of a clip whose boxes are joined.


def label(request: ModelRequest) -> str:
    if tag := request.settings.tag:
        return request.settings.source or f"Boxes around the {tag}"
    source, path = str(request.settings.source), request.settings.public_path
    # Boxes that a user got from RVT elsewhere must not pass for a run of it here.
    return f"{source} (boxes from {path})" if source.upper() == "RVT" else source


def prepare(request: ModelRequest) -> MapOfScene:
    tag = request.settings.tag
    return _of_areas(request, tag) if tag else _of_file(request)


def _of_areas(request: ModelRequest, tag: str) -> MapOfScene:
    """A window's mask is all that the boxes sweep over in it."""
    study = request.study
    if tag not in (tags := tags_of(study.scenes)):
        raise UnavailableError(
            f"No area has the tag {tag}. {suggest(tag, tags)} Mark some, or correct "
            f"models.{request.name}.tag in protocol.yaml."
        )

    @cache
    def regions(scene: str) -> list[Region]:
        every = scene_regions(study.stimuli_folder, scene, study.scenes[scene])
        return [region for region in every if tag in region.tags and not region.combined]

    def answer(scene: str, window: Window) -> ModelMap:
        shape = request.shape(scene)
        times_s: Floats = np.zeros(1)
        if study.scenes[scene].tagged(tag) is None:
            return ModelMap.missing(shape, f"The tag {tag} is not marked in this scene.")
        if window != WHOLE:
            numbers = np.unique(request.frame_numbers(scene, window, _RATE_HZ))
            times_s = request.timing(scene).times_s[numbers]
        elif any(region.is_moving for region in regions(scene)):
            why = f"The areas tagged {tag} move, and the {request.modality} image is still."
            return ModelMap.missing(shape, why)
        edges_px = np.reshape([region.edges_px(times_s) for region in regions(scene)], (-1, 4))
        edges_px = np.unique(edges_px[~np.isnan(edges_px[:, 0])], axis=0)
        boxes = boxes_within(shape, edges_px, [""] * len(edges_px))
        return box_map(boxes, shape, f"No area tagged {tag} is in view.")

    return answer


def _of_file(request: ModelRequest) -> MapOfScene:
    from gazelab.analysis.models.box_file import read_boxes  # pandas is slow to import.

    path = request.data_path
    if not path.is_file():
        raise UnavailableError(
            f"{request.settings.public_path} is not a file. Put the boxes there, or correct "
            f"models.{request.name}.path in protocol.yaml."
        )
    boxes = read_boxes(path, request.study, min_confidence=request.settings.min_confidence)
    protocol = request.study.protocol
    known = protocol.box_labels.get(protocol.model_tag(request.name) or "", ())
    try:
        boxes = chosen_boxes(boxes, request.settings.labels, known)
    except GazelabError as error:
        found = sorted({box.label or "(nothing)" for same in boxes.values() for box in same})
        raise GazelabError(
            f"The boxes in {path} are labelled {listing(found)}. In protocol.yaml, set "
            f"models.{request.name}.labels to those of them that count, as in [{found[0]}]."
        ) from error

    def answer(scene: str, window: Window) -> ModelMap:
        if window != WHOLE:
            return ModelMap.missing(
                request.shape(scene),
                f"{path.name} is read as boxes on still images, and this is a clip. Import its "
                "tracks with gazelab areas, and give the model their tag in place of the path.",
            )
        if scene not in boxes:
            return ModelMap.missing(request.shape(scene), f"{path.name} has no row for this scene.")
        return box_map(boxes[scene], request.shape(scene), f"{path.name} has no box in this scene.")

    return answer


def box_map(boxes: tuple[Box, ...], shape: tuple[int, int], if_none: str) -> ModelMap:
    """The mask of these boxes. `if_none` is the reason to give if it is empty."""
    spans = (_pixels(box, shape, shape) for box in boxes)
    covers = any(range(shape[0])[rows] and range(shape[1])[columns] for rows, columns in spans)
    reason = None if covers else if_none
    key, drawn = digest("mask", boxes, shape, reason), partial(_mask, boxes, shape)
    return ModelMap(key, lambda: drawn(shape).astype(np.float32), drawn, boxes, reason)


def _mask(boxes: Iterable[Box], scene_shape: tuple[int, int], shape: tuple[int, int]) -> Mask:
    mask = np.zeros(shape, bool)
    for box in boxes:
        mask[_pixels(box, scene_shape, shape)] = True
    return mask


def _pixels(box: Box, scene_shape: tuple[int, int], shape: tuple[int, int]) -> tuple[slice, slice]:
    """The rows and columns whose centres lie in a box, when the scene is drawn at `shape`."""

    def span(start_px: float, size_px: float, axis: int) -> slice:
        edges = (edge * shape[axis] / scene_shape[axis] for edge in (start_px, start_px + size_px))
        return slice(*(max(0, math.ceil(edge - 0.5)) for edge in edges))

    return span(box.top_px, box.height_px, 0), span(box.left_px, box.width_px, 1)
