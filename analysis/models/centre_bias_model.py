"""The centre bias, a model that ignores the image."""

from functools import partial

import numpy as np

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.maps.grids import cells_of
from gazelab.analysis.maps.windows import Window
from gazelab.analysis.models.model_maps import ModelMap
from gazelab.analysis.models.request import MapOfScene, ModelRequest


def label(request: ModelRequest) -> str:
    return "Centre bias"


def prepare(request: ModelRequest) -> MapOfScene:
    def answer(scene: str, window: Window) -> ModelMap:
        shape = request.shape(scene)
        key = digest("centre-bias", shape)
        return ModelMap(
            key,
            partial(centre_bias, shape),
            lambda grid: centre_bias(cells_of(grid)),
            is_shared=True,
        )

    return answer


def centre_bias(shape: tuple[int, int]) -> Map:
    """A Gaussian on the image's centre, whose sigmas are a quarter of its height and width."""
    rows, columns = (np.exp(-8 * ((np.arange(n) + 0.5) / n - 0.5) ** 2) for n in shape)
    return np.outer(rows.astype(np.float32), columns.astype(np.float32))
