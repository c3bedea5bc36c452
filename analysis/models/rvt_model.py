"""RVT as a model of attention: the mask of the cars that it finds in a scene's events."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.windows import Window
from gazelab.analysis.models.boxes_model import box_map
from gazelab.analysis.models.model_maps import (
    NO_PIXELS,
    MapFacts,
    ModelMap,
    ModelOutput,
    UnavailableError,
)
from gazelab.analysis.models.request import MapOfScene, ModelRequest, needs_models_extra
from gazelab.errors import MissingExtraError
from gazelab.files import inside, sha256
from gazelab.stimuli.areas.boxes import boxes_within
from gazelab.stimuli.clips import EventClip

if TYPE_CHECKING:
    from gazelab.analysis.models.rvt_network import Network

MIN_CONFIDENCE = 0.1
WINDOW_US = 50_000
MAX_WINDOWS = 21
BINS = 10
MAX_COUNT = 10


def label(request: ModelRequest) -> str:
    return f"RVT ({request.settings.public_path})" if request.settings.path else "RVT"


def prepare(request: ModelRequest) -> MapOfScene:
    path = request.weights_path
    if path is None or not path.is_file():
        lack = f"{path.name} is not a file" if path else "RVT has no checkpoint"
        raise UnavailableError(
            f"{lack}. Download one from https://github.com/uzh-rpg/RVT and set "
            f"models.{request.name}.path to it in protocol.yaml. "
            f"{MissingExtraError('RVT also', 'models')}"
        )
    min_confidence = request.min_confidence(MIN_CONFIDENCE)
    method = "rvt", sha256(path), min_confidence

    @cache
    def network() -> "Network":
        with needs_models_extra("RVT"):
            from gazelab.analysis.models.rvt_detector import load_network
        return load_network(path)

    def answer(scene: str, window: Window) -> ModelMap:
        shape, events = request.shape(scene), request.image(scene).events
        if request.image(scene).clip:
            return ModelMap.missing(
                shape,
                "RVT is not run on clips. Mark the cars as moving areas, and compare with a model "
                "of kind boxes that names their tag.",
            )
        if events is None or not (file := inside(request.study.stimuli_folder, events)).is_file():
            return ModelMap.missing(
                shape,
                f"RVT reads events, and this {request.modality} image has no file of them. Make "
                "the scene from events with gazelab stimuli.",
            )

        def compute() -> ModelOutput:
            edges_px = cars_in_scene(network(), EventClip.load(file), min_confidence)
            boxes = boxes_within(shape, edges_px, ["car"] * len(edges_px))
            return MapFacts(boxes=boxes), NO_PIXELS

        found, _ = request.cached(scene, digest(method, sha256(file), shape), compute)
        if_none = f"RVT found no car with a confidence of {min_confidence:g} or more."
        return box_map(found.boxes or (), shape, if_none)

    return answer


def cars_in_scene(
    network: "Network", clip: EventClip, min_confidence: float
) -> NDArray[np.float64]:
    """Left, top, right and bottom edges in the scene of the cars at the clip's end."""
    from gazelab.analysis.models.rvt_detector import find_cars

    # The authors keep every other pixel of their 1280-wide sensor. Any sensor is thinned in that
    # way, so that cars appear at about the size that the network was trained on.
    thinning = max(1, clip.sensor_shape[1] // network.training.input_width_px)
    found_px = find_cars(network, histograms(clip, thinning), min_confidence)
    sensor_px = np.tile(clip.sensor_shape[::-1], 2)
    left, top, right, bottom = np.clip(found_px * thinning, 0, sensor_px).T
    seen = (left < right) & (top < bottom)  # The rest lie in the padding.
    # A lens bends a box's sides, so their midpoints are carried over as well as the corners.
    x, y = clip.to_scene_px(
        np.linspace(left[seen], right[seen], 3)[:, None] - 0.5,
        np.linspace(top[seen], bottom[seen], 3)[None] - 0.5,
    )
    points_px = np.stack([x, y], axis=-1) + 0.5
    return np.hstack([points_px.min((0, 1)), points_px.max((0, 1))])


def histograms(clip: EventClip, thinning: int = 1) -> Iterator[NDArray[np.uint8]]:
    """RVT's input for each 50 ms up to the clip's end, the oldest first.

    Channel `10 * polarity + bin` counts events, up to 10. The ten bins divide the time from a
    window's first event to its last.
    """
    span_us = clip.end_us - int(clip.t_us[0]) if len(clip.t_us) else 0
    windows = int(np.clip(round(span_us / WINDOW_US), 1, MAX_WINDOWS))
    edges = np.searchsorted(clip.t_us, clip.end_us - WINDOW_US * np.arange(windows, -1, -1))
    shape = 2 * BINS, *(-(-side // thinning) for side in clip.sensor_shape)
    for window in map(slice, edges[:-1], edges[1:]):
        x, y, t_us, p = (a[window].astype(np.int64) for a in (clip.x, clip.y, clip.t_us, clip.p))
        t_us -= t_us[:1]
        channel = p * BINS + np.minimum(t_us * BINS // t_us.max(initial=1), BINS - 1)
        kept = (x % thinning == thinning // 2) & (y % thinning == thinning // 2)
        cells = np.ravel_multi_index((channel, y // thinning, x // thinning), shape)[kept]
        counts = np.bincount(cells, minlength=np.prod(shape))
        yield np.minimum(counts, MAX_COUNT).astype(np.uint8).reshape(shape)
