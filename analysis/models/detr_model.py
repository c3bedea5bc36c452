"""DETR as a model of attention: where its decoder looks when it finds a vehicle."""

import re
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.windows import Window
from gazelab.analysis.models.hub_files import hub_folder
from gazelab.analysis.models.model_maps import (
    NO_PIXELS,
    MapFacts,
    ModelMap,
    ModelOutput,
    UnavailableError,
    mean_map,
)
from gazelab.analysis.models.request import MapOfScene, ModelRequest, needs_models_extra
from gazelab.files import sha256
from gazelab.stimuli.areas.boxes import boxes_within

if TYPE_CHECKING:
    from gazelab.analysis.models.detr_detector import Detector

MIN_CONFIDENCE = 0.9
RATE_HZ = 2
"""The frames of a clip that it looks at. Each takes a second or two."""
MAX_ASPECT = 40
"""Past this, the resized image is thinner than one cell of the attention grid."""
DEFAULT_MODEL = "facebook/detr-resnet-50"
DEFAULT_REVISION = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
"""Fixed, so that every lab gets the same maps, and cached ones need neither weights nor hub."""
FILES = ("config.json", "preprocessor_config.json", "model.safetensors")
_HUB_NAME = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def label(request: ModelRequest) -> str:
    return f"DETR ({request.settings.public_path or DEFAULT_MODEL})"


def prepare(request: ModelRequest) -> MapOfScene:
    folder, name = request.weights_path, request.settings.path or DEFAULT_MODEL
    if folder and not folder.parent.exists() and _HUB_NAME.fullmatch(name):
        # The default's files are not needed until a scene turns out not to be cached.
        folder = None if name == DEFAULT_MODEL else _from_hub(request, name, "main")
    weights = _hashes(request, folder) if folder else DEFAULT_REVISION
    min_confidence = request.min_confidence(MIN_CONFIDENCE)
    if_none = f"DETR found no car, bus or truck with a confidence over {min_confidence:g}."

    @cache
    def detector() -> "Detector":
        with needs_models_extra("DETR"):  # Before the download, which is no use without it.
            from gazelab.analysis.models.detr_detector import Detector

            return Detector(folder or _from_hub(request, DEFAULT_MODEL, DEFAULT_REVISION))

    def answer(scene: str, window: Window) -> ModelMap:
        shape = request.shape(scene)
        if max(shape) > MAX_ASPECT * min(shape):
            return ModelMap.missing(shape, "The image is too narrow a strip for DETR.")

        def compute() -> ModelOutput:
            pictures = request.pictures(scene, window, RATE_HZ)
            seen = (detector().find_vehicles(pixels, min_confidence) for pixels in pictures)
            if not (found := [each for each in seen if each.labels]):
                return MapFacts(boxes=(), reason=if_none), NO_PIXELS
            if request.image(scene).clip:
                maps = [each.attention for each in found]
                return MapFacts(), mean_map(maps, (maps[0].shape[0], maps[0].shape[1]))
            boxes = boxes_within(shape, found[0].edges_px, found[0].labels)
            return MapFacts(boxes=boxes), found[0].attention

        key = digest("detr", weights, min_confidence, request.image(scene).sha256, shape, window)
        return request.cached_map(scene, key, compute)

    return answer


def _hashes(request: ModelRequest, folder: Path) -> list[str]:
    if absent := [file for file in FILES if not (folder / file).is_file()]:
        raise UnavailableError(
            f"{folder.name} has no {absent[0]}. {_remedy(request, DEFAULT_MODEL)}"
        )
    return [sha256(folder / file) for file in FILES]


def _from_hub(request: ModelRequest, name: str, revision: str) -> Path:
    remedy = "It is no folder in the study either. Run again when online, or: "
    return hub_folder(name, revision, FILES, remedy + _remedy(request, name))


def _remedy(request: ModelRequest, name: str) -> str:
    return (
        f"Put {', '.join(FILES)} from https://huggingface.co/{name} in a folder, and set "
        f"models.{request.name}.path to it in protocol.yaml."
    )
