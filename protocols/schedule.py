"""A group's trials, and the order in which one participant gets them."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from gazelab.protocols.blocks import GroupBlock, blocks_of
from gazelab.protocols.orders import Kind, draw, limited_order, uniform
from gazelab.protocols.schema.conditions import ANSWER
from gazelab.protocols.schema.procedure import Task
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import NO_IMAGE, PlannedTrial, Step
from gazelab.protocols.trial_steps import trial_steps
from gazelab.protocols.variables import filled


def planned_trials(protocol: Protocol, group: str) -> Iterator[PlannedTrial]:
    """A group's trials, in the order in which the protocol lists them."""
    return (trial for block in blocks_of(protocol, group) for trial in block_trials(block))


def all_planned_trials(protocol: Protocol) -> Iterator[PlannedTrial]:
    return (trial for group in protocol.groups for trial in planned_trials(protocol, group))


def block_trials(block: GroupBlock) -> list[PlannedTrial]:
    task, shared, screen = block.task, block.shared, block.protocol.screen.geometry
    instructions = filled(task.instructions, shared)
    practice, main = list[PlannedTrial](), list[PlannedTrial]()
    for row in block.rows():
        steps = trial_steps(task, {**shared, **row.cells}, screen, block.scene_ids)
        is_practice = task.practice or row.practice
        trial = PlannedTrial(block.variables(row), steps, block.number, instructions, is_practice)
        (practice if row.practice else main).append(trial)
    return practice + main * task.repeats


def presentation_variables(trial: PlannedTrial, group: str) -> list[dict[str, str]]:
    """The variables of each image of a trial, or of its screen if it has no image."""
    images = trial.images or (NO_IMAGE,)
    return [{**trial.variables, "group": group, **image._asdict()} for image in images]


def planned_presentations(protocol: Protocol) -> Iterator[dict[str, str]]:
    """The variables of all that one participant of each group would give to the results."""
    for group in protocol.groups:
        for trial in planned_trials(protocol, group):
            yield from () if trial.practice else presentation_variables(trial, group)


def variable_levels(protocol: Protocol) -> dict[str, list[str]]:
    """Each variable that a protocol produces, with its values. Open questions have none."""
    levels: dict[str, dict[str, None]] = {}
    for row in planned_presentations(protocol):
        for name, value in row.items():
            levels.setdefault(name, {})[value] = None
    answers = {ANSWER + name: list(each.options) for name, each in protocol.questions.items()}
    return {name: list(filter(None, values)) for name, values in levels.items()} | answers


def scheduled_trials(protocol: Protocol, group: str, seed: int) -> tuple[PlannedTrial, ...]:
    """A participant's trials: in their order, with their breaks, and with their jitter drawn."""
    trials: list[PlannedTrial] = []
    listed = enumerate(planned_trials(protocol, group))
    for (block, _), same in groupby(listed, lambda each: (each[1].block, each[1].practice)):
        numbered = list(same)
        task = protocol.tasks[numbered[0][1].task]
        if task.shuffle:
            numbered.sort(key=lambda each: draw(seed, each[0]))
        if task.max_in_a_row:
            kinds = kinds_of(task, [trial for _, trial in numbered])
            order = limited_order(kinds, [*task.max_in_a_row.values()], f"{seed}:order:{block}")
            numbered = [numbered[at] for at in order] if order else numbered
        for done, (number, trial) in enumerate(numbered):
            steps = tuple(_drawn(s, seed, "jitter", number, n) for n, s in enumerate(trial.steps))
            rest = bool(done and task.break_every and done % task.break_every == 0)
            trials.append(replace(trial, steps=steps, break_before=rest))
    return tuple(trials)


def kinds_of(task: Task, trials: Sequence[PlannedTrial]) -> list[Kind]:
    """Each trial's values of the variables that `max_in_a_row` limits."""
    rows = ({**(t.images or (NO_IMAGE,))[0]._asdict(), **t.variables} for t in trials)
    return [tuple(row[name] for name in task.max_in_a_row) for row in rows]


def _drawn(step: Step, *key: object) -> Step:
    if not (ending := step.ending).jitter_s:
        return step
    duration_s = round((ending.duration_s or 0) + uniform(*key) * ending.jitter_s, 6)
    return replace(step, ending=replace(ending, duration_s=duration_s, jitter_s=0))
