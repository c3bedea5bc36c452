"""The user's own model, as a Python function."""

import shutil
import tempfile
import weakref
from pathlib import Path

import numpy as np

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.maps.windows import WHOLE, Window
from gazelab.analysis.models.model_maps import ModelMap, UnavailableError
from gazelab.analysis.models.request import MapOfScene, ModelRequest
from gazelab.analysis.models.user_maps import (
    RATE_HZ,
    blamed_on,
    checked_values,
    facts_of,
    user_map,
    window_values,
)
from gazelab.stimuli.images import Pixels


class _Scratch:
    """A temporary folder that lasts as long as any map refers to it."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="gazelab-maps-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)


def label(request: ModelRequest) -> str:
    name = getattr(request.function, "__name__", request.name)
    return request.settings.source or f"Python function {name}"


def prepare(request: ModelRequest) -> MapOfScene:
    function = request.function
    if function is None:
        raise UnavailableError(
            "A protocol never runs code, so this model is given from Python: "
            f"gazelab.analysis.analyze(study, models={{{request.name!r}: function}})"
        )
    # Nothing tells whether a function has changed, so it runs every time and is never cached.
    scratch = _Scratch()

    def answer(scene: str, window: Window) -> ModelMap:
        shape = request.shape(scene)

        def of_picture(pixels: Pixels) -> Map:
            result = function(pixels.copy())
            with blamed_on(f"Model {request.name}, scene {scene}"):
                return checked_values(result, shape)

        maps = map(of_picture, request.pictures(scene, window, RATE_HZ))
        values = next(maps) if window == WHOLE else window_values(maps, shape)
        facts = facts_of(values)
        key = digest("callable", values, values.shape, shape)
        np.save(scratch.folder / f"{key}.npy", values)
        return user_map(key, lambda: np.load(scratch.folder / f"{key}.npy"), shape, facts)

    return answer
