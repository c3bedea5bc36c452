"""A model's boxes, to serve as areas of interest."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from gazelab.analysis.models.model_maps import ModelMap
from gazelab.analysis.models.run_models import run_model
from gazelab.errors import GazelabError
from gazelab.progress import Progress
from gazelab.protocols.schema.comparisons import ModelSide
from gazelab.protocols.schema.values import DEFAULT_MODALITY
from gazelab.stimuli.areas.shapes import Box
from gazelab.study import Study


def model_boxes(
    study: Study,
    name: str,
    scenes: Iterable[str],
    callables: Mapping[str, Callable[..., Any]],
    progress: Progress,
) -> dict[str, tuple[Box, ...] | None]:
    """The boxes that the model `name` finds in each scene, or None where it could not look."""
    where = f"{study.protocol_file}, analysis.areas.model: {name} gives no boxes."
    if study.protocol.models[name].kind not in ("detr", "rvt", "boxes"):
        raise GazelabError(f"{where} Name a model of kind detr, rvt or boxes.")
    by_modality: dict[str, list[str]] = {}
    for scene in scenes:
        if study.scenes[scene].is_moving:
            raise GazelabError(
                f"{study.protocol_file}, analysis.areas.model: {scene} has a clip, and a model's "
                "boxes do not follow things from frame to frame. Delete that line, and add a "
                "tracking tool's table with gazelab areas, or draw the areas in gazelab open."
            )
        by_modality.setdefault(_modality(study, name, scene), []).append(scene)
    answers: dict[str, ModelMap] = {}
    for modality, own in by_modality.items():
        run = run_model(study, name, modality, own, callables=callables, progress=progress)
        if run.unavailable:
            raise GazelabError(f"{where} {run.unavailable}")
        answers |= run.maps
    if answers and all(made.boxes is None for made in answers.values()):
        raise GazelabError(f"{where} {next(iter(answers.values())).reason}")
    return {scene: made.boxes for scene, made in answers.items()}


def _modality(study: Study, name: str, scene: str) -> str:
    """The image to ask about. A scene's images share one frame, so its boxes serve for all."""
    protocol, images = study.protocol, study.scenes[scene].images
    sides = (side for row in protocol.comparisons.values() for side in (row.a, row.b))
    compared = {
        side.modality for side in sides if isinstance(side, ModelSide) and side.model == name
    }
    reads_events = protocol.models[name].kind == "rvt"

    def fitness(modality: str) -> tuple[bool, ...]:
        has_events = images[modality].events is not None
        if reads_events:
            return has_events, modality in compared
        return modality in compared, not has_events, modality == DEFAULT_MODALITY

    return max(images, key=fitness)
