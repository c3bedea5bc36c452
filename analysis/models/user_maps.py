"""The user's own model: a folder of maps named by scene, or a Python function."""

import shutil
import tempfile
import weakref
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.arrays import as_map, extremes, require_mass
from gazelab.analysis.maps.files import SUFFIXES, read_map
from gazelab.analysis.maps.grids import Shape, cells_of, fitted
from gazelab.analysis.models.job import Answer, Job
from gazelab.analysis.models.maps import (
    NO_PIXELS,
    Findings,
    Map,
    ModelMap,
    UnavailableError,
)
from gazelab.errors import ArgumentError, GazelabError, listing
from gazelab.files import fold, sha256


def folder_of_maps(job: Job) -> Answer:
    folder = job.data_path
    if not folder.is_dir():
        raise UnavailableError(
            f"{job.settings.public_path} is not a folder. Put the maps there, or correct "
            f"models.{job.name}.path in protocol.yaml."
        )
    files: dict[str, list[Path]] = defaultdict(list)
    for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        if path.suffix.lower() in SUFFIXES:
            files[fold(path.relative_to(folder).with_suffix("").as_posix())].append(path)

    def answer(scene: str) -> ModelMap:
        shape, modality = job.shape(scene), job.modality
        found = files[fold(f"{modality}/{scene}")] + files[fold(f"{scene}_{modality}")]
        found = found or files[fold(scene)]
        if not found:
            names = f"{scene} or {scene}_{modality}"
            return ModelMap.missing(shape, f"{job.settings.path} has no map named {names}.")
        if len(found) > 1:
            raise GazelabError(
                f"{listing(map(str, found))} are all maps of scene {scene}. Keep one of them."
            )

        def checked() -> Map:
            values = read_map(found[0])
            with _blamed_on(str(found[0])):
                return _checked(values, shape)

        # The file is its own cache. Only what was found out about it is stored.
        key = digest("folder", sha256(found[0]), shape)
        facts, _ = job.cached(key, lambda: (_findings(checked()), NO_PIXELS))
        return _model_map(key, checked, shape, facts)

    return answer


class _Scratch:
    """A temporary folder that lasts as long as any map refers to it."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="gazelab-maps-"))
        weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)


def python_function(job: Job) -> Answer:
    function = job.function
    if function is None:
        raise UnavailableError(
            "A protocol never runs code, so this model is given from Python: "
            f"gazelab.analysis.analyze(study, models={{{job.name!r}: function}})"
        )
    # Nothing tells whether a function has changed, so it runs every time and is never cached.
    scratch = _Scratch()

    def answer(scene: str) -> ModelMap:
        shape, result = job.shape(scene), function(job.pixels(scene).copy())
        with _blamed_on(f"Model {job.name}, scene {scene}"):
            values = _checked(result, shape)
        facts = _findings(values)
        key = digest("callable", values, values.shape, shape)
        np.save(scratch.folder / f"{key}.npy", values)
        return _model_map(key, lambda: np.load(scratch.folder / f"{key}.npy"), shape, facts)

    return answer


@contextmanager
def _blamed_on(origin: str) -> Iterator[None]:
    try:
        yield
    except ArgumentError as error:
        raise GazelabError(f"{origin}: {error}") from error


def _checked(result: ArrayLike, shape: Shape) -> Map:
    array: NDArray[Any] = np.asarray(result)
    values = as_map(array.squeeze() if array.ndim > 2 else array)  # Networks add axes of length 1.
    low, high = extremes(values)
    require_mass(low)
    height, width = values.shape
    # Stretching would misplace a map that is transposed, or that covers the screen's margins too.
    if abs(width * shape[0] - height * shape[1]) > max(shape):
        raise ArgumentError(
            f"The map is {width}x{height} pixels and its scene {shape[1]}x{shape[0]}. Resize or "
            "crop it to the scene's proportions."
        )
    if high and not 1e-20 < high < 1e20:  # No metric minds the scale, but float32 does.
        values = values / high
    return np.asarray(values, np.float32)


def _findings(values: Map) -> Findings:
    if not values.any():
        return Findings(reason="The model's map is zero everywhere.")
    inside = values == values.max()
    return Findings(is_mask=not inside.all() and not values[~inside].any())


def _model_map(key: str, read: Callable[[], Map], shape: Shape, facts: Findings) -> ModelMap:
    def own() -> NDArray[Any]:
        return read() > 0 if facts.is_mask else read()

    def load() -> Map:
        return np.asarray(fitted(own(), shape), np.float32)

    def on_grid(grid: Shape) -> NDArray[Any]:
        values = own()  # Which need not be smooth, even if it has the size of the cells.
        return fitted(values, grid) if values.shape == cells_of(grid) else values

    return ModelMap(key, load, on_grid, **dict(facts))
