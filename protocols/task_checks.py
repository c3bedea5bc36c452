"""Whether every trial of a task can be shown: its steps, filled in from each row."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from itertools import groupby

from pydantic import ValidationError

from gazelab.errors import listing, suggest
from gazelab.protocols.blocks import GroupBlock
from gazelab.protocols.orders import least_limit, limited_order
from gazelab.protocols.schedule import block_trials, kinds_of
from gazelab.protocols.schema.procedure import StepAsTyped
from gazelab.protocols.schema.steps import KINDS, untimed_problem
from gazelab.protocols.schema.values import spelling
from gazelab.protocols.steps import CountStep, FeedbackStep, ShowStep, Step
from gazelab.protocols.trial_steps import is_left_out, named_steps, planned_step, trial_steps
from gazelab.protocols.trial_tables import Row
from gazelab.protocols.variables import names_in
from gazelab.protocols.yaml.advice import explain
from gazelab.protocols.yaml.typed import setting

ImageProblem = Callable[[str, str], str | None]
"""Says what is wrong with the image of a (scene, modality), if anything."""
IsStill = Callable[[str, str], bool]
"""Whether a (scene, modality) is known to be no clip."""
Problem = tuple[tuple[str | int, ...], str]
"""A place within the task, and what is wrong there."""
_DOLLAR = re.compile(r"\$[^\W\d]")
_NO_DURATION = "duration_s is missing. Give the time for each image, or list steps."


def task_problems(
    block: GroupBlock, image_problem: ImageProblem | None, is_still: IsStill | None
) -> list[Problem]:
    """Every mistake, with the rows that have it. The block's table and subsets are known."""
    if not (rows := block.rows()):
        return [(("trials",), f"{block.table} has only practice trials. Add some others.")]
    if problems := list(_unknown_variables(block, rows)):
        return problems
    faulty: dict[tuple[Problem, bool], list[int]] = defaultdict(list)
    for row in rows:
        for problem, varies in dict.fromkeys(_row_problems(block, row, image_problem, is_still)):
            faulty[problem, varies].append(row.number)
    for ((place, message), varies), numbers in faulty.items():
        if block.table and varies:
            which = f"row{'s' * bool(numbers[1:])} {listing(map(str, sorted(numbers)))}"
            message = f"in {block.table}, {which}: {message}"
        problems.append((place, message))
    return problems or list(_order_problems(block))


def _unknown_variables(block: GroupBlock, rows: list[Row]) -> Iterator[Problem]:
    task, shared, columns = block.task, block.shared, rows[0].cells
    known = [*columns, *shared]
    any_variables = any(group.variables for group in block.protocol.groups.values())
    source = f"a column of {block.table}" if block.table else "given by a table or a subset"

    def unknown(name: str) -> str:
        lacks = f", nor a variable of group {block.group}" * any_variables
        return f"{name} is not {source}{lacks}. {suggest(name, known)}"

    for at, step in enumerate(task.steps):
        for name in dict.fromkeys(names_in(step.settings)):
            if name not in known:
                yield ("steps", at, step.kind), unknown(name)
        for key, typed in step.settings.items():
            # Another program's way to name a column, which would be shown as it stands.
            if isinstance(typed, str) and _DOLLAR.match(typed) and spelling(typed[1:]) in known:
                yield (
                    ("steps", at, step.kind, key),
                    (
                        f'write a column like "{{{typed[1:]}}}". To show {typed} itself, '
                        "put it in a cell of the table or in a group's variable."
                    ),
                )
    if not task.steps and "scene" not in columns:
        yield ("trials",), unknown("scene")
    for name in task.max_in_a_row:
        if name not in (*columns, "scene", "modality"):
            yield ("max_in_a_row", name), unknown(name)
    for name in columns.keys() & block.recorded.keys():
        yield ("trials",), f"{name} is both {source} and a variable of a group. Rename one."
    asked = {("instructions",): task.instructions if task.steps or task.trials else ""}
    asked |= {("trials",): " ".join(cell for row in rows for cell in row.cells.values())}
    for place, text in asked.items():
        for name in sorted({*names_in(text)} - shared.keys()):
            yield (
                place,
                f"{{{name}}} is no variable of group {block.group}. {suggest(name, shared)}",
            )


def _row_problems(
    block: GroupBlock, row: Row, image_problem: ImageProblem | None, is_still: IsStill | None
) -> Iterator[tuple[Problem, bool]]:
    """Each with whether it depends on the row."""
    task, screen = block.task, block.protocol.screen.geometry
    variables = {**block.shared, **row.cells}
    steps: dict[tuple[str | int, ...], tuple[Step, bool]] = {}
    if not task.steps:
        steps["trials",] = trial_steps(task, variables, screen, block.scene_ids)[1], True
    for at, (typed, name) in enumerate(named_steps(task)):
        place, varies = ("steps", at, typed.kind), _varies(typed.settings, row)
        try:
            steps[place] = planned_step(typed, name, variables, screen, block.scene_ids), varies
        except ValidationError as error:
            for details in error.errors(include_url=False):
                keys, found = _as_typed(typed, details["loc"])
                message = explain(details, KINDS[typed.kind])
                if details["input"] == "" and _varies(found, row):
                    message = f"{listing(names_in(found))} is empty. Fill it in."
                in_row = _varies(found, row) and details["type"] not in (
                    "missing",
                    "extra_forbidden",
                )
                yield ((*place, *keys), message), in_row
        except ValueError as error:
            yield (place, str(error)), varies
    for where, (step, varies) in steps.items():
        if isinstance(step, ShowStep) and image_problem and not is_left_out(step):
            for image in (each.image for each in step.images):
                listed = not block.table and image == tuple(row.cells.values())  # With its subset.
                if not listed and (problem := image_problem(*image)):
                    if spelling(image.scene) in row.cells:
                        problem = f'{image.scene} is a column. Write it like "{{{image.scene}}}".'
                    yield (where, problem), varies
        if isinstance(step, ShowStep) and is_still:
            only_stills = all(is_still(*each.image) for each in step.images)
            if only_stills and (problem := untimed_problem(step.ending)):
                yield ((where, problem), varies) if task.steps else (((), _NO_DURATION), False)
    if len(steps) == len(task.steps):
        yield from _sequence_problems(block, steps)


def _sequence_problems(
    block: GroupBlock, steps: Mapping[tuple[str | int, ...], tuple[Step, bool]]
) -> Iterator[tuple[Problem, bool]]:
    names, scored, shown = set(), False, False
    for (place, (step, _)), typed in zip(steps.items(), block.task.steps, strict=True):
        if step.name in names:
            yield (place, f"another step is named {step.name}. Rename one of them."), False
        names.add(step.name)
        if isinstance(step, FeedbackStep) and not scored:
            yield (
                (place, "no step before this one has 'correct'. Add it, or delete this step."),
                False,
            )
        if isinstance(step, CountStep) and not shown:
            yield (place, "no image comes before this count. Move it after a 'show'."), False
        scored |= "correct" in typed.settings and not isinstance(step, FeedbackStep)
        shown |= isinstance(step, ShowStep)
    if all(is_left_out(step) for step, _ in steps.values()):
        yield (("steps",), "no step lasts any time. Give one a duration_s above 0."), True


def _varies(typed: object, row: Row) -> bool:
    return not row.cells.keys().isdisjoint(names_in(typed))


def _as_typed(typed: StepAsTyped, place: tuple[str | int, ...]) -> tuple[list[str | int], object]:
    """A mistake's place and what stands there, where one value was typed in place of a list."""
    found: object = typed.settings
    for depth, key in enumerate(place):
        if isinstance(found, Mapping):
            found = setting(dict(found), str(key))
        elif isinstance(found, tuple) and isinstance(key, int) and key < len(found):
            found = found[key]
        else:
            return [*place[:depth]], found
    return [*place], found


def _order_problems(block: GroupBlock) -> Iterator[Problem]:
    if not (limits := block.task.max_in_a_row):
        return
    # A few rows for practice need not keep to the limits.
    *_, main = (list(same) for _, same in groupby(block_trials(block), lambda t: t.practice))
    kinds = kinds_of(block.task, main)
    least = {name: least_limit([kind[at] for kind in kinds]) for at, name in enumerate(limits)}
    if tight := [name for name in limits if least[name] > limits[name]]:
        for name in tight:
            message = (
                f"so many trials share one {name} that at least {least[name]} must come in a row. "
                "Raise this limit, or add trials with other values."
            )
            yield ("max_in_a_row", name), message
    elif len(limits) > 1 and not limited_order(kinds, [*limits.values()], "check"):
        yield ("max_in_a_row",), "no order was found that keeps to all of these limits. Raise one."
