"""Running one of a protocol's models on a study's scenes."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from frozendict import frozendict

from gazelab.analysis.cache import digest
from gazelab.analysis.maps.grids import Shape, cells_of
from gazelab.analysis.models.bottom_up import centre_bias, coarse_itti_koch
from gazelab.analysis.models.boxes import boxes_from_file
from gazelab.analysis.models.detr import DEFAULT_MODEL, detr
from gazelab.analysis.models.job import Answer, Job, MapFunction
from gazelab.analysis.models.maps import Findings, ModelMap, ModelRun, Output, UnavailableError
from gazelab.analysis.models.rvt import rvt
from gazelab.analysis.models.user_maps import folder_of_maps, python_function
from gazelab.errors import GazelabError, suggest
from gazelab.progress import Progress, silent, tracked
from gazelab.protocols.schema.models import Kind
from gazelab.study import Study


def run_model(
    study: Study,
    name: str,
    modality: str,
    scenes: Sequence[str],
    *,
    grids: Mapping[str, Shape] = frozendict(),
    callables: Mapping[str, MapFunction] = frozendict(),
    progress: Progress = silent,
) -> ModelRun:
    """The maps of the protocol's model `name`, for these scenes in one modality.

    `grids` says how large each scene was shown. By default its own pixels are its grid.
    A model that lacks an extra, weights or a file comes back `unavailable`. A file that is there
    but cannot be used raises `GazelabError`.
    """
    if name not in study.protocol.models:
        raise GazelabError(
            f"{study.protocol_file} has no model {name}. {suggest(name, study.protocol.models)}"
        )
    job = Job(study, name, modality, grids, callables.get(name))
    try:
        answer = _KINDS[job.settings.kind](job)
        step = f"Model {name} ({modality})"
        maps = {scene: answer(scene) for scene in tracked(scenes, step, len(scenes), progress)}
    except UnavailableError as error:
        return ModelRun(_label(job), frozendict(), str(error))
    return ModelRun(_label(job), frozendict(maps))


def _label(job: Job) -> str:
    path, source = job.settings.public_path, job.settings.source
    match job.settings.kind:
        case "itti-koch":
            return "Itti-Koch"
        case "centre-bias":
            return "Centre bias"
        case "detr":
            return f"DETR ({path or DEFAULT_MODEL})"
        case "rvt":
            return f"RVT ({path})" if path else "RVT"
        case "boxes":
            # Boxes that a user got from RVT elsewhere must not pass for a run of it here.
            return f"{source} (boxes from {path})" if str(source).upper() == "RVT" else str(source)
        case "folder":
            return source or f"Maps in {path}"
        case "callable":
            return source or f"Python function {getattr(job.function, '__name__', job.name)}"


def _itti_koch(job: Job) -> Answer:
    def compute(scene: str) -> Output:
        values = coarse_itti_koch(job.pixels(scene), job.grid(scene))
        reason = None if values.any() else "Itti-Koch finds no contrast in this image."
        return Findings(reason=reason), values

    def answer(scene: str) -> ModelMap:
        key = digest("itti-koch", job.image(scene).sha256, job.shape(scene), job.grid(scene))
        return job.cached_map(key, job.shape(scene), partial(compute, scene))

    return answer


def _centre_bias(job: Job) -> Answer:
    def answer(scene: str) -> ModelMap:
        shape = job.shape(scene)
        return ModelMap(
            digest("centre-bias", shape),
            partial(centre_bias, shape),
            lambda grid: centre_bias(cells_of(grid)),
        )

    return answer


_KINDS: Mapping[Kind, Callable[[Job], Answer]] = {
    "itti-koch": _itti_koch,
    "centre-bias": _centre_bias,
    "detr": detr,
    "rvt": rvt,
    "boxes": boxes_from_file,
    "folder": folder_of_maps,
    "callable": python_function,
}
