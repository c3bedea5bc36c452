"""The user's own model, as a folder of maps that are named by scene.

A clip has a folder of that name instead, with a numbered map for each frame.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.maps.map_files import SUFFIXES, read_map
from gazelab.analysis.maps.windows import WHOLE, Window
from gazelab.analysis.models.model_maps import NO_PIXELS, ModelMap, UnavailableError
from gazelab.analysis.models.request import MapOfScene, ModelRequest
from gazelab.analysis.models.user_maps import (
    RATE_HZ,
    blamed_on,
    checked_values,
    facts_of,
    user_map,
    window_values,
)
from gazelab.errors import GazelabError, listing
from gazelab.files import fold, sha256


def label(request: ModelRequest) -> str:
    return request.settings.source or f"Maps in {request.settings.public_path}"


def prepare(request: ModelRequest) -> MapOfScene:
    folder = request.data_path
    if not folder.is_dir():
        raise UnavailableError(
            f"{request.settings.public_path} is not a folder. Put the maps there, or correct "
            f"models.{request.name}.path in protocol.yaml."
        )
    files: dict[str, list[Path]] = defaultdict(list)
    folders: dict[str, list[Path]] = defaultdict(list)
    for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        if path.suffix.lower() in SUFFIXES:
            files[fold(path.relative_to(folder).with_suffix("").as_posix())].append(path)
        elif path.is_dir():
            folders[fold(path.relative_to(folder).as_posix())].append(path)

    @cache
    def paths_of(scene: str) -> list[Path]:
        """A still image's map, or that of each of a clip's frames."""
        modality, clip = request.modality, request.image(scene).clip
        named = folders if clip else files
        found = named[fold(f"{modality}/{scene}")] + named[fold(f"{scene}_{modality}")]
        found = found or named[fold(scene)]
        if len(found) > 1:
            raise GazelabError(
                f"{listing(map(str, found))} are all maps of scene {scene}. Keep one of them."
            )
        return _frame_files(found[0], clip.frames) if clip and found else found

    def answer(scene: str, window: Window) -> ModelMap:
        shape, paths = request.shape(scene), paths_of(scene)
        if not paths:
            names = f"{scene} or {scene}_{request.modality}"
            lack = f"map named {names}"
            if window != WHOLE:
                lack = f"folder named {names}, with a map for each frame of the clip"
            return ModelMap.missing(shape, f"{request.settings.path} has no {lack}.")
        if window != WHOLE:
            paths = [paths[number] for number in request.frame_numbers(scene, window, RATE_HZ)]

        hashes = list(map(sha256, paths))

        def checked() -> Map:
            for path, then in zip(paths, hashes, strict=True):
                if not path.is_file() or sha256(path) != then:
                    raise GazelabError(f"{path} has changed since it was scored. Analyse again.")
            maps = _checked(paths, shape)
            return next(maps) if window == WHOLE else window_values(maps, shape)

        # The files are their own cache. Only what was found out about them is stored.
        key = digest("folder", hashes, shape, window)
        facts, _ = request.cached(scene, key, lambda: (facts_of(checked()), NO_PIXELS))
        return user_map(key, checked, shape, facts)

    return answer


def _checked(paths: Iterable[Path], shape: tuple[int, int]) -> Iterator[Map]:
    for path in paths:
        values = read_map(path)
        with blamed_on(str(path)):
            values = checked_values(values, shape)
        yield values


def _frame_files(folder: Path, frames: int) -> list[Path]:
    """In the order of the last number in their names, which may begin anywhere."""
    numbered = sorted(
        (int(digits[-1]), path)
        for path in folder.iterdir()
        if path.suffix.lower() in SUFFIXES and not path.name.startswith(".")
        if (digits := re.findall(r"[0-9]+", path.stem))
    )
    numbers = [number - numbered[0][0] for number, _ in numbered]
    if numbers != list(range(frames)):
        found = f"{len(numbers):,} numbered maps, and its clip {frames:,} frames"
        if len(numbers) == frames:
            found = "maps whose numbers skip or repeat"
        raise GazelabError(
            f"{folder} has {found}. Give each frame one map, as in 0001.png, 0002.png and so on."
        )
    return [path for _, path in numbered]
