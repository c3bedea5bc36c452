"""Running one of a protocol's models on a study's scenes."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from frozendict import frozendict

from gazelab.analysis.models.bottom_up import centre_bias, coarse_itti_koch
from gazelab.analysis.models.cache import Cache, Findings, Output
from gazelab.analysis.models.maps import ModelMap, ModelRun, key_of
from gazelab.progress import Progress, silent, tracked
from gazelab.stimuli.images import read_rgb
from gazelab.study import Study


def run_model(
    study: Study,
    name: str,
    modality: str,
    scenes: Sequence[str],
    *,
    callables: Mapping[str, Callable[..., Any]] = frozendict(),
    progress: Progress = silent,
) -> ModelRun:
    """The maps of the protocol's model `name`, for these scenes in one modality."""
    kind = study.protocol.models[name].kind

    def saliency(scene: str) -> Output:
        return Findings(), coarse_itti_koch(read_rgb(study.image_path(scene, modality)))

    def answer(scene: str) -> ModelMap:
        shape = study.scenes[scene].shape
        if kind == "centre-bias":
            return ModelMap(key_of(kind, shape), partial(centre_bias, shape))
        key = key_of(kind, 0, study.scenes[scene].images[modality].sha256)
        return Cache.of(study).map(key, shape, partial(saliency, scene))

    if kind not in ("itti-koch", "centre-bias"):
        return ModelRun(kind, frozendict(), f"Models of kind {kind} are not implemented yet.")
    maps = {scene: answer(scene) for scene in tracked(scenes, name, len(scenes), progress)}
    return ModelRun("Itti-Koch" if kind == "itti-koch" else "Centre bias", frozendict(maps))
