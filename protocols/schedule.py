"""A group's trials, and the order in which one participant gets them."""

import hashlib
from collections.abc import Iterator

from frozendict import frozendict

from gazelab.protocols.schema.procedure import Task
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import (
    CountStep,
    CrossStep,
    Ending,
    ImageId,
    PlannedImage,
    PlannedTrial,
    ShowStep,
    Step,
)


def planned_trials(protocol: Protocol, group: str) -> Iterator[PlannedTrial]:
    """A group's trials, in the order in which the protocol lists them."""
    for block, (task, names) in enumerate(protocol.groups[group].items()):
        settings = protocol.tasks[task]
        for subset in (protocol.subsets[name] for name in names):
            for image in (ImageId(scene, subset.modality) for scene in subset.scenes):
                steps = _steps(settings, image)
                yield PlannedTrial(frozendict(task=task), steps, block, settings.instructions)


def all_planned_trials(protocol: Protocol) -> Iterator[PlannedTrial]:
    return (trial for group in protocol.groups for trial in planned_trials(protocol, group))


def _steps(task: Task, image: ImageId) -> tuple[Step, ...]:
    count = [CountStep(task.counts)] * (task.response == "count")
    show = ShowStep((PlannedImage(image),), ending=Ending(task.duration_s))
    return CrossStep(ending=Ending(task.cross_s)), show, *count


def scheduled_trials(protocol: Protocol, group: str, seed: int) -> tuple[PlannedTrial, ...]:
    """A participant's trials: the group's tasks in order, each with its trials shuffled.

    The order comes from hashes, not from a random generator, so that a recorded seed gives the
    same order under every later Python and NumPy.
    """
    tasks = list(protocol.groups[group])

    def rank(numbered: tuple[int, PlannedTrial]) -> tuple[int, bytes]:
        number, trial = numbered
        draw = hashlib.sha256(f"{seed}:{number}".encode()).digest()
        return tasks.index(trial.task), draw if protocol.tasks[trial.task].shuffle else b""

    return tuple(trial for _, trial in sorted(enumerate(planned_trials(protocol, group)), key=rank))
