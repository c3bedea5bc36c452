"""What every kind of model is given."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gazelab.analysis.cache import Arrays
from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.maps.grids import cells_of, fitted
from gazelab.analysis.maps.windows import WHOLE, Window, scene_windows
from gazelab.analysis.models.model_cache import model_cache, unpacked
from gazelab.analysis.models.model_maps import MapFacts, ModelMap, ModelOutput, UnavailableError
from gazelab.errors import GazelabError, MissingExtraError
from gazelab.files import inside, sha256
from gazelab.geometry import Indices
from gazelab.protocols.schema.models import ModelSettings
from gazelab.stimuli.images import Pixels, read_rgb
from gazelab.stimuli.scenes import SceneImage
from gazelab.stimuli.video.decoding import frames_at
from gazelab.stimuli.video.timing import Timing, read_timing
from gazelab.study import Study

MapOfScene = Callable[[str, Window], ModelMap]
"""A model that is ready to be asked about a window of a scene. A still image's is `WHOLE`."""
MapFunction = Callable[[Pixels], ArrayLike]
"""A user's model: from (height, width, 3) bytes to a map."""


class _OpenClip:
    """Keeps its place from one window to the next, since a seek can cost hundreds of frames."""

    def __init__(self, path: Path, shape: tuple[int, int] | None) -> None:
        self._wanted: deque[int] = deque()
        size_px = shape and (shape[1], shape[0])
        self._frames = frames_at(path, iter(self._wanted.popleft, -1), size_px=size_px)

    def frame(self, number: int) -> Pixels:
        self._wanted.append(number)
        return next(self._frames)


@dataclass(frozen=True)
class ModelRequest:
    """One of a protocol's models, on one modality."""

    study: Study
    name: str
    modality: str
    grids: Mapping[str, tuple[int, int]]
    window_s: float
    function: MapFunction | None = None
    cache_files: set[Path] = field(default_factory=set)
    """Those that hold its answers so far."""
    _checked: set[Path] = field(default_factory=set)
    _open: dict[str, _OpenClip] = field(default_factory=dict)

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

    def windows(self, scene: str) -> list[Window]:
        if not (clip := self.image(scene).clip):
            return [WHOLE]
        shared = scene_windows(self.study.scenes[scene], self.window_s)
        return [window for window in shared if window.middle_s <= clip.duration_s]

    def timing(self, scene: str) -> Timing:
        return read_timing(self._file(scene))

    def frame_numbers(self, scene: str, window: Window, rate_hz: float) -> Indices:
        """The frames at evenly spaced moments of a window. One moment is its middle."""
        timing = self.timing(scene)
        length_s = min(window.end_s, timing.duration_s) - window.start_s
        count = max(1, round(length_s * rate_hz))
        return timing.frame_at(window.start_s + (np.arange(count) + 0.5) * length_s / count)

    def frames(
        self, scene: str, numbers: Iterable[int], shape: tuple[int, int] | None = None
    ) -> Iterator[Pixels]:
        """A model asks for all of a clip's frames at one size."""
        if scene not in self._open:
            self._open[scene] = _OpenClip(self._file(scene), shape)
        return map(self._open[scene].frame, numbers)

    def done_with(self, scene: str) -> None:
        """Let go of a clip's file."""
        self._open.pop(scene, None)

    def pictures(self, scene: str, window: Window, rate_hz: float) -> Iterator[Pixels]:
        """A still image, or so many frames for each second of a clip's window."""
        if self.image(scene).clip:
            return self.frames(scene, self.frame_numbers(scene, window, rate_hz))
        return iter([read_rgb(self._file(scene))])

    def _file(self, scene: str) -> Path:
        path = self.study.image_path(scene, self.modality)
        # Maps are cached under the listed hash, so another picture must never be used for it.
        if path not in self._checked:
            if not path.is_file() or sha256(path) != self.image(scene).sha256:
                raise GazelabError(
                    f"{path} is not the image that was added. Put the original back."
                )
            self._checked.add(path)
        return path

    def cached(self, scene: str, key: str, compute: Callable[[], ModelOutput]) -> ModelOutput:
        """What `compute` gives, kept under a `key` that covers all that it depends on."""

        def arrays() -> Arrays:
            found, values = compute()
            return {"findings": np.array(found.model_dump_json()), "values": values}

        cache = model_cache(self.study, self.settings, self.image(scene), self.window_s)
        self.cache_files.add(cache.path((key,)))
        kept = cache.get((key,), arrays)
        return MapFacts.model_validate_json(str(kept["findings"])), kept["values"]

    def cached_map(self, scene: str, key: str, compute: Callable[[], ModelOutput]) -> ModelMap:
        """A smooth map, resized whenever it is loaded."""
        shape, (found, _) = self.shape(scene), self.cached(scene, key, compute)

        def drawn(size: tuple[int, int]) -> Map:
            return fitted(unpacked(self.cached(scene, key, compute)[1]), size)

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
