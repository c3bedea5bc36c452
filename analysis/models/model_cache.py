"""Where the models' outputs are kept, and which of them a study still needs.

A model can take hours, so an entry is never deleted merely because one analysis did not ask for
it. Its file name begins with a slot, which says what kind of model looked at which image, and the
slots that a study needs are known without running any model.
"""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazelab.analysis import models
from gazelab.analysis.cache import Cache, code_hash, digest
from gazelab.analysis.maps import grids
from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.models.model_maps import ModelRun
from gazelab.protocols.schema.comparisons import ModelSide
from gazelab.protocols.schema.models import ModelSettings
from gazelab.stimuli import clips, colour_profiles, images, video
from gazelab.stimuli.areas import boxes
from gazelab.stimuli.scenes import SceneImage
from gazelab.store.results import CACHE_FOLDER
from gazelab.study import Study

_USUAL_ERROR = 5  # In levels, of a pixel that is guessed from its neighbours. It takes five bits.
_LEVELS = 255, 65_535  # The fewest and the most.


def model_cache(study: Study, model: ModelSettings, image: SceneImage, window_s: float) -> Cache:
    return Cache(_folder(study), _code(), f"{_slot(model, image, window_s)}-")


def packed(values: Map) -> NDArray[np.uint8]:
    """A map from 0 to 1 in about a seventh of its bytes, as a PNG file of the steps between rows.

    It is rounded as finely as those bytes allow, so a smooth or sparse map gets more levels.
    The square root gives more of them to low values, where most pixels lie and ties would matter.
    """
    root = np.sqrt(values)
    roughness = float(np.abs(np.diff(np.diff(root, axis=0))).sum()) / root.size
    top = np.clip(_USUAL_ERROR / (roughness or 1e-9), *_LEVELS)
    levels = np.rint(root * float(top)).astype(np.uint16)
    steps = np.diff(levels, axis=0, prepend=np.uint16(0)) + np.uint16(128)  # Most fit one byte.
    return cv2.imencode(".png", np.vstack([steps & 255, steps >> 8]).astype(np.uint8))[1].ravel()


def unpacked(kept: NDArray[Any]) -> Map:
    """A map from the cache, where it is either `packed` or as it is."""
    if kept.ndim == 1:
        low, high = np.split(np.asarray(cv2.imdecode(kept, cv2.IMREAD_GRAYSCALE), np.uint16), 2)
        levels = np.cumsum((high << 8 | low) - np.uint16(128), 0, np.uint16)
        kept = np.square(levels / np.float32(levels.max() or 1))
    return np.asarray(kept, np.float32)


def prune_models(
    study: Study, windows_s: Collection[float], runs: Mapping[ModelSide, ModelRun]
) -> None:
    """Delete the outputs for images, models, lengths of window and code that are gone.

    Once `runs` have filled a slot for every model that shares it, its other entries go too, such
    as those of earlier weights.
    """
    shown = [image for scene in study.scenes.values() for image in scene.images.values()]
    used: set[Path] = set()
    kept: set[str] = set()
    for name, model in study.protocol.models.items():
        own = {path for side, run in runs.items() if side.model == name for path in run.cache_files}
        slots = {_slot(model, image, window_s) for image in shown for window_s in windows_s}
        kept |= slots - set(map(_slot_of, own))
        used |= own
    for path in set(_folder(study).glob("*")) - used:
        if _slot_of(path) not in kept:
            path.unlink()


def _folder(study: Study) -> Path:
    return study.results_folder / CACHE_FOLDER / "models"


def _code() -> str:
    """Maps made where PyTorch is installed must still serve in an environment without it."""
    return code_hash(models, grids, boxes, clips, colour_profiles, images, video)


def _slot(model: ModelSettings, image: SceneImage, window_s: float) -> str:
    """Not the model's name or path, so that renaming it or moving its weights costs nothing."""
    windows = float(window_s) if image.clip else None
    return digest(_code(), model.kind, image.sha256, windows)[:16]


def _slot_of(path: Path) -> str:
    return path.name.partition("-")[0]
