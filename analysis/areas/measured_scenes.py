"""Which areas are measured: the scenes' own but for the tags left out, and a model's boxes."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any

from gazelab.analysis.areas.model_boxes import model_boxes
from gazelab.analysis.dataset import Dataset
from gazelab.errors import ProblemsError, listing
from gazelab.progress import Progress
from gazelab.protocols.steps import NO_IMAGE
from gazelab.stimuli.areas.regions import respelled_areas
from gazelab.stimuli.scenes import Scene
from gazelab.study import Study


def unmeasured_area_notes(dataset: Dataset, scenes: Mapping[str, Scene]) -> list[str]:
    """A note if scenes whose areas move were also shown as still images."""
    stills = dataset.trials["scene"][dataset.trials["included"] & ~dataset.is_clip].unique()
    names = [n for n in stills if any(a.is_moving for a in scenes[n].all_areas.values())]
    note = (
        "A still image has no time, so the areas that move, and their tags as a whole, are not "
        f"measured on the still images of {listing(names)}."
    )
    return [note] if names else []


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
