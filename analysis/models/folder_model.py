"""The user's own model, as a folder of maps that are named by scene."""

from collections import defaultdict
from pathlib import Path

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.arrays import Map
from gazelab.analysis.maps.map_files import SUFFIXES, read_map
from gazelab.analysis.models.model_maps import NO_PIXELS, ModelMap, UnavailableError
from gazelab.analysis.models.request import MapOfScene, ModelRequest
from gazelab.analysis.models.user_maps import blamed_on, checked_values, facts_of, user_map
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
    for path in sorted([*folder.glob("*"), *folder.glob("*/*")]):
        if path.suffix.lower() in SUFFIXES:
            files[fold(path.relative_to(folder).with_suffix("").as_posix())].append(path)

    def answer(scene: str) -> ModelMap:
        shape, modality = request.shape(scene), request.modality
        found = files[fold(f"{modality}/{scene}")] + files[fold(f"{scene}_{modality}")]
        found = found or files[fold(scene)]
        if not found:
            names = f"{scene} or {scene}_{modality}"
            return ModelMap.missing(shape, f"{request.settings.path} has no map named {names}.")
        if len(found) > 1:
            raise GazelabError(
                f"{listing(map(str, found))} are all maps of scene {scene}. Keep one of them."
            )

        def checked() -> Map:
            values = read_map(found[0])
            with blamed_on(str(found[0])):
                return checked_values(values, shape)

        # The file is its own cache. Only what was found out about it is stored.
        key = digest("folder", sha256(found[0]), shape)
        facts, _ = request.cached(key, lambda: (facts_of(checked()), NO_PIXELS))
        return user_map(key, checked, shape, facts)

    return answer
