"""The effects that a protocol plants in simulated participants."""

import random
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from gazelab.errors import suggest
from gazelab.protocols.schedule import planned_trials, presentation_variables, variable_levels
from gazelab.protocols.schema.conditions import ANSWER
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.schema.simulation import PlantedEffect
from gazelab.protocols.steps import ImageId, PlannedTrial, ShowStep
from gazelab.stimuli.areas import plain_name
from gazelab.study import Study


class Looks(NamedTuple):
    """A share of the fixations goes to an area of any of these images."""

    share: float
    area: str
    images: tuple[ImageId, ...]


class Planted(NamedTuple):
    """The sum of the effects on one participant in one trial."""

    pupil_mm: float = 0
    rt_s: float = 0
    correct: float = 0
    rating: float = 0
    looks: tuple[Looks, ...] = ()


class Susceptibility:
    """The protocol's effects, at one participant's own sizes."""

    def __init__(self, protocol: Protocol, seed: int) -> None:
        self._effects = [
            (effect, random.Random(f"{seed}:effect:{name}").gauss(1, effect.spread))
            for name, effect in protocol.simulation.effects.items()
        ]
        self._group, self._answers = "", dict[str, str]()

    def belongs_to(self, group: str, answers: Mapping[str, str]) -> None:
        self._group, self._answers = group, {ANSWER + name: answers[name] for name in answers}

    def in_trial(self, trial: PlannedTrial) -> Planted:
        total = Planted()
        for effect, gain in self._effects:
            if images := _selected(effect, trial, self._group, self._answers):
                looks = [Looks(gain * effect.looks, _area(effect, trial), images)]
                total = Planted(
                    total.pupil_mm + gain * effect.pupil_mm,
                    total.rt_s + gain * effect.rt_s,
                    total.correct + gain * effect.correct,
                    total.rating + gain * effect.rating,
                    (*total.looks, *(looks if effect.looks else ())),
                )
        return total


def _selected(
    effect: PlantedEffect, trial: PlannedTrial, group: str, answers: Mapping[str, str]
) -> tuple[ImageId, ...]:
    """Those of a trial's images that have all the values in the effect's `where`."""
    return tuple(
        ImageId(row["scene"], row["modality"])
        for row in presentation_variables(trial, group)
        if effect.where.items() <= {**row, **answers}.items()
    )


def _area(effect: PlantedEffect, trial: PlannedTrial) -> str:
    area = effect.area or ""
    return trial.variables.get(area[1:-1], "") if area[:1] + area[-1:] == "{}" else area


def planting_problems(study: Study) -> list[str]:
    """A message for each effect that would plant nothing, and so rehearse a false null."""
    protocol = study.protocol
    if not protocol.simulation.effects:
        return []
    trials = [(trial, name) for name in protocol.groups for trial in planned_trials(protocol, name)]
    levels = variable_levels(protocol)
    return [
        f"{study.protocol_file.name}, simulation.effects.{name}: {problem}"
        for name, effect in protocol.simulation.effects.items()
        for problem in list(_unknown(effect, levels)) or _idle(effect, trials, study)
    ]


def _unknown(effect: PlantedEffect, levels: Mapping[str, list[str]]) -> Iterator[str]:
    for name, value in effect.where.items():
        if name not in levels:
            meant = ANSWER + name if ANSWER + name in levels else name
            yield f"{name} is not among the variables. {suggest(meant, levels)}"
        elif not levels[name]:
            yield f"{name} can be any number or text. Select by a choice or yes-no question."
        elif value not in levels[name]:
            yield f"{value} is not among the values of {name}. {suggest(value, levels[name])}"


def _idle(
    effect: PlantedEffect, trials: list[tuple[PlannedTrial, str]], study: Study
) -> Iterator[str]:
    answers = {name: value for name, value in effect.where.items() if name.startswith(ANSWER)}
    selected = [
        (trial, images)
        for trial, group in trials
        if (images := _selected(effect, trial, group, answers))
    ]
    if not selected:
        yield "no trial has all of these values at once. Leave one out of 'where'."
        return
    steps = [step for trial, _ in selected for step in trial.steps]
    rated = any(step.kind == "rating" for step in steps)
    answered = any(step.kind == "type" or step.ending.keys or step.ending.click for step in steps)
    needs = (
        ("rt_s", "a response", rated or answered),
        ("correct", "a right response", any(step.ending.correct for step in steps)),
        ("rating", "a rating", rated),
    )
    for size, what, found in needs:
        if getattr(effect, size) and not found:
            yield f"none of these trials has {what}. Delete {size}, or change 'where'."
    if effect.area:
        names = [(_area(effect, trial), _names(study, trial, images)) for trial, images in selected]
        if not any(plain_name(area) in known for area, known in names):
            advice = suggest(effect.area, sorted({name for _, known in names for name in known}))
            yield f"none of these trials has the area {effect.area}. {advice}"


def _names(study: Study, trial: PlannedTrial, images: tuple[ImageId, ...]) -> set[str]:
    """Of these images, and of their areas and tags."""
    names: set[str] = set()
    for step in trial.steps:
        for shown in step.images if isinstance(step, ShowStep) else ():
            if shown.image in images:
                areas = study.scenes[shown.image.scene].all_areas
                names.update([shown.name], areas, *(area.tags for area in areas.values()))
    return {plain_name(name) for name in names if name}
