"""Running one of a protocol's models on a study's scenes.

Each kind of model is the file `<kind>_model.py`, with two functions of a `ModelRequest`: `label`
says where its maps come from, and `prepare` gives a `MapOfScene`.
"""

from collections.abc import Mapping, Sequence
from importlib import import_module

from frozendict import frozendict

from gazelab.analysis.maps.windows import WHOLE
from gazelab.analysis.models.model_maps import ModelMap, ModelRun, UnavailableError
from gazelab.analysis.models.request import MapFunction, ModelRequest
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
    try:
        answer = model.prepare(request)
        step = f"Model {name} ({modality})"
        asked = [(scene, window) for scene in scenes for window in request.windows(scene)]
        found = {each: answer(*each) for each in tracked(asked, step, len(asked), progress)}
    except UnavailableError as error:
        remedy = str(error)
        if request.settings.kind != "callable":
            remedy += " (Then run gazelab analyze again.)"
        return ModelRun(model.label(request), frozendict(), remedy)

    def whole(scene: str) -> ModelMap:
        if not request.image(scene).clip:
            return found[scene, WHOLE]
        windows = {window: found[scene, window] for window in request.windows(scene)}
        return ModelMap.of_clip(request.shape(scene), windows)

    return ModelRun(model.label(request), frozendict({scene: whole(scene) for scene in scenes}))
