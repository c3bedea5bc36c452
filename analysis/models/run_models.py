"""Running one of a protocol's models on a study's scenes.

Each kind of model is the file `<kind>_model.py`, with two functions of a `ModelRequest`: `label`
says where its maps come from, and `prepare` gives a `MapOfScene`, which is asked about each window.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module
from math import prod

from frozendict import frozendict

from gazelab.analysis.maps.windows import WHOLE
from gazelab.analysis.models.model_maps import ModelMap, ModelRun, UnavailableError
from gazelab.analysis.models.request import MapFunction, ModelRequest
from gazelab.analysis.threads import in_threads
from gazelab.errors import GazelabError, suggest
from gazelab.progress import Progress, silent, tracked
from gazelab.study import Study


def run_model(
    study: Study,
    name: str,
    modality: str,
    scenes: Sequence[str],
    *,
    grids: Mapping[str, tuple[int, int]] = frozendict(),
    callables: Mapping[str, MapFunction] = frozendict(),
    window_s: float | None = None,
    progress: Progress = silent,
) -> ModelRun:
    """The maps of the protocol's model `name`, for these scenes in one modality.

    `grids` says how large each scene was shown. By default its own pixels are its grid.
    A clip's map has one for each window, of the protocol's length unless `window_s` is given.
    A model that lacks an extra, weights or a file comes back `unavailable`. A file that is there
    but cannot be used raises `GazelabError`.
    """
    if name not in study.protocol.models:
        raise GazelabError(
            f"{study.protocol_file} has no model {name}. {suggest(name, study.protocol.models)}"
        )
    window_s = window_s or study.protocol.analysis.map_window_s
    request = ModelRequest(study, name, modality, grids, window_s, callables.get(name))
    model = import_module(f"{__package__}.{request.settings.kind.replace('-', '_')}_model")
    step = f"Model {name} ({modality})"

    def whole(scene: str) -> ModelMap:
        try:
            windows = {window: answer(scene, window) for window in request.windows(scene)}
        finally:
            request.done_with(scene)
        return windows.get(WHOLE) or ModelMap.of_clip(request.shape(scene), windows)

    try:
        answer = model.prepare(request)
        # The others use every core by themselves, or may not be safe in threads.
        if request.settings.kind == "itti-koch":
            px_each = max((prod(request.shape(scene)) for scene in scenes), default=1)
            maps = in_threads(whole, scenes, step, progress, px_each=px_each)
        else:
            maps = list(map(whole, tracked(scenes, step, len(scenes), progress)))
    except UnavailableError as error:
        remedy = str(error)
        if request.settings.kind != "callable":
            remedy += " (Then run gazelab analyze again.)"
        return ModelRun(model.label(request), frozendict(), remedy)
    by_scene = frozendict(zip(scenes, maps, strict=True))
    return ModelRun(model.label(request), by_scene, cache_files=frozenset(request.cache_files))
