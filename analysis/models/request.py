"""What every kind of model is given."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gazelab.analysis import models
from gazelab.analysis.cache import Arrays, Cache, code_hash
from gazelab.analysis.maps import grids
from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.maps.grids import cells_of, fitted
from gazelab.analysis.models.model_maps import MapFacts, ModelMap, ModelOutput, UnavailableError
from gazelab.errors import GazelabError, MissingExtraError
from gazelab.files import inside, sha256
from gazelab.protocols.schema.models import ModelSettings
from gazelab.stimuli import clips, colour_profiles, images
from gazelab.stimuli.areas import boxes
from gazelab.stimuli.images import Pixels, read_rgb
from gazelab.stimuli.scenes import SceneImage
from gazelab.store.results import CACHE_FOLDER
from gazelab.study import Study

MapOfScene = Callable[[str], ModelMap]
"""A model that is ready to be asked about scenes, by id."""
MapFunction = Callable[[Pixels], ArrayLike]
"""A user's model: from (height, width, 3) bytes to a map."""


@dataclass(frozen=True)
class ModelRequest:
    """One of a protocol's models, on one modality."""

    study: Study
    name: str
    modality: str
    grids: Mapping[str, tuple[int, int]]
    function: MapFunction | None = None

    @property
    def settings(self) -> ModelSettings:
        return self.study.protocol.models[self.name]

    @property
    def data_path(self) -> Path:
        """A box file or a folder of maps, which is part of the study."""
        return inside(self.study.folder, self.settings.path or ".")

    @property
    def weights_path(self) -> Path | None:
        """Weights are large and shared between studies, so they may lie anywhere."""
        if not self.settings.path:
            return None
        path = Path(self.settings.path.replace("\\", "/"))
        return self.study.folder / (path.expanduser() if path.parts[:1] == ("~",) else path)

    def min_confidence(self, default: float) -> float:
        return default if self.settings.min_confidence is None else self.settings.min_confidence

    def shape(self, scene: str) -> tuple[int, int]:
        return self.study.scenes[scene].shape

    def grid(self, scene: str) -> tuple[int, int]:
        return self.grids.get(scene, self.shape(scene))

    def image(self, scene: str) -> SceneImage:
        return self.study.scenes[scene].images[self.modality]

    def pixels(self, scene: str) -> Pixels:
        path = self.study.image_path(scene, self.modality)
        # Maps are cached under the listed hash, so another picture must never be used for it.
        if not path.is_file() or sha256(path) != self.image(scene).sha256:
            raise GazelabError(f"{path} is not the image that was added. Put the original back.")
        return read_rgb(path)

    def cached(self, key: str, compute: Callable[[], ModelOutput]) -> ModelOutput:
        """What `compute` gives, kept under a `key` that covers all that it depends on."""

        def arrays() -> Arrays:
            found, values = compute()
            return {"findings": np.array(found.model_dump_json()), "values": values}

        # Maps made where PyTorch is installed must still serve in an environment without it.
        code = code_hash(models, grids, boxes, clips, colour_profiles, images)
        kept = Cache(self.study.results_folder / CACHE_FOLDER / "models", code).get((key,), arrays)
        return MapFacts.model_validate_json(str(kept["findings"])), kept["values"]

    def cached_map(
        self, key: str, shape: tuple[int, int], compute: Callable[[], ModelOutput]
    ) -> ModelMap:
        """A smooth map, resized whenever it is loaded."""
        found, _ = self.cached(key, compute)

        def drawn(size: tuple[int, int]) -> Map:
            return fitted(self.cached(key, compute)[1], size)

        return ModelMap(
            key, partial(drawn, shape), lambda grid: drawn(cells_of(grid)), **dict(found)
        )


@contextmanager
def needs_models_extra(model: str) -> Iterator[None]:
    """Around imports that reach PyTorch or Hugging Face's libraries."""
    try:
        yield
    except (ImportError, OSError, RuntimeError) as error:
        # A missing DLL, or a torchvision made for another PyTorch, is not an ImportError.
        broken = "" if isinstance(error, ModuleNotFoundError) else f"PyTorch fails ({error}). "
        raise UnavailableError(f"{broken}{MissingExtraError(model, 'models')}") from error
