"""Which areas are measured: the scenes' own but for the tags left out, and a model's boxes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from gazelab.analysis.areas.model_boxes import model_boxes
from gazelab.errors import ProblemsError
from gazelab.progress import Progress
from gazelab.protocols.steps import NO_IMAGE
from gazelab.stimuli.areas.regions import respelled_areas
from gazelab.stimuli.scenes import Scene
from gazelab.study import Study


def measured_scenes(
    study: Study,
    names: Iterable[str],
    callables: Mapping[str, Callable[..., Any]],
    progress: Progress,
) -> dict[str, Scene]:
    """These scenes, each with the areas that the protocol asks to be measured in it."""
    settings = study.protocol.analysis.areas
    scenes = {name: study.scenes[name].without_tags(settings.leave_out) for name in names}
    if problems := list(respelled_areas(scenes)):
        raise ProblemsError(problems)
    if settings.model is None:
        return scenes
    tag = study.protocol.model_tag(settings.model) or settings.model.lower()
    pictured = [name for name in scenes if name != NO_IMAGE.scene]
    found = model_boxes(study, settings.model, pictured, callables, progress)
    return {name: scene.with_boxes(tag, found.get(name)) for name, scene in scenes.items()}
