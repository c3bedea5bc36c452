"""The steps of one trial, from those of its task and its variables."""

from collections import Counter
from collections.abc import Iterator, Mapping
from functools import lru_cache

from frozendict import frozendict

from gazelab.geometry import Screen
from gazelab.protocols.schema.procedure import StepAsTyped, Task
from gazelab.protocols.schema.steps import KINDS
from gazelab.protocols.schema.values import DEFAULT_MODALITY
from gazelab.protocols.steps import (
    CountStep,
    CrossStep,
    Ending,
    ImageId,
    PlannedImage,
    ShowStep,
    Step,
)
from gazelab.protocols.variables import filled, names_in
from gazelab.protocols.yaml.typed import setting, typed_key


def trial_steps(
    task: Task, variables: Mapping[str, str], screen: Screen, ids: Mapping[str, str]
) -> tuple[Step, ...]:
    """`ids` has the id of each scene that is named in another way."""
    if not task.steps:
        scene = ids.get(variables["scene"], variables["scene"])
        image = ImageId(scene, variables.get("modality") or DEFAULT_MODALITY)
        show = ShowStep(
            (PlannedImage(image),), ends_with_clips=True, ending=Ending(task.duration_s)
        )
        count = [CountStep(task.counts)] * (task.response == "count")
        return CrossStep(ending=Ending(task.cross_s)), show, *count
    steps = (planned_step(typed, name, variables, screen, ids) for typed, name in named_steps(task))
    return tuple(step for step in steps if not is_left_out(step))


def named_steps(task: Task) -> Iterator[tuple[StepAsTyped, str]]:
    """Each step with the name that it has unless it gives one: show, then show_2."""
    seen = Counter[str]()
    for step in task.steps:
        seen[step.kind] += "name" not in step.settings
        yield step, step.kind if seen[step.kind] < 2 else f"{step.kind}_{seen[step.kind]}"


def is_left_out(step: Step) -> bool:
    """A table leaves a step out of a trial by giving it no time."""
    return step.ending.duration_s == step.ending.jitter_s == 0 and not step.ending.gaze


def planned_step(
    typed: StepAsTyped,
    name: str,
    variables: Mapping[str, str],
    screen: Screen,
    ids: Mapping[str, str],
) -> Step:
    """Raises ValueError, or pydantic's kind of it, for settings that are wrong."""
    used = frozendict({key: variables[key] for key in _asked_for(typed) if key in variables})
    return _planned(typed, name, used, screen, ids)


@lru_cache(maxsize=1024)
def _asked_for(typed: StepAsTyped) -> tuple[str, ...]:
    return *names_in(typed.settings), *(["modality"] if typed.kind == "show" else [])


@lru_cache(maxsize=50_000)  # Rows, groups and sessions mostly have the same steps.
def _planned(
    typed: StepAsTyped,
    name: str,
    variables: Mapping[str, str],
    screen: Screen,
    ids: Mapping[str, str],
) -> Step:
    given = filled(typed.settings, variables)
    modality = variables.get("modality")  # As a subset or a column of that name gives it.
    images = given.get("images", [given] if typed.kind == "show" else [])
    for image in (e for e in images if isinstance(e, dict)) if isinstance(images, list) else ():
        if modality and "modality" not in map(str.lower, image):
            image["modality"] = modality
        if isinstance(scene := setting(image, "scene"), str) and scene in ids:
            image[typed_key(image, "scene")] = ids[scene]
            if image.get("correct") == scene and not image.get("keys"):  # A click on it.
                image["correct"] = ids[scene]
    settings = KINDS[typed.kind].model_validate(given)
    return settings.planned(screen, settings.name or name)
