"""Whether the two sides of a comparison select gaze that can be compared."""

from collections.abc import Iterator, Mapping, Sequence

from gazelab.errors import listing, suggest
from gazelab.protocols.schema.comparisons import Comparison, ModelSide
from gazelab.protocols.schema.conditions import ANSWER, Condition
from gazelab.protocols.schema.effects import plain_level
from gazelab.protocols.schema.procedure import Question

_EXACT = "task", "group", "scene", "modality"
"""Names that the protocol gives, of which any two are meant to differ."""
Shown = Sequence[Mapping[str, str]]
"""The variables of every image that the protocol shows, its scene and modality among them."""


def comparison_problems(
    comparison: Comparison, shown: Shown, questions: Mapping[str, Question]
) -> Iterator[tuple[tuple[str, ...], str]]:
    """Each mistake with its place in the comparison. Its tasks are known to exist."""
    a, b = comparison.a, comparison.b
    conditions = {key: side for key, side in (("a", a), ("b", b)) if isinstance(side, Condition)}
    problems = [
        ((key,), problem)
        for key, side in conditions.items()
        for problem in list(_unknown(side, shown, questions)) or _unseen(side, shown)
    ]
    yield from problems
    if a == b:
        yield (), "both sides are the same. Change one of them."
    elif isinstance(a, ModelSide) and isinstance(b, ModelSide):
        yield (), "both sides are models. Give one of them a task."
    elif isinstance(a, Condition) and isinstance(b, Condition) and not problems:
        yield from (((), problem) for problem in _mismatched(a, b, shown))


def _unknown(side: Condition, shown: Shown, questions: Mapping[str, Question]) -> Iterator[str]:
    names = dict.fromkeys(name for row in shown for name in row if not name.startswith(ANSWER))
    levels = {n: list(dict.fromkeys(row[n] for row in shown if row.get(n))) for n in names}
    levels |= {ANSWER + name: list(question.options) for name, question in questions.items()}
    for name, value in side.items():
        if name not in levels:
            advice = suggest(ANSWER + name if name in questions else name, [*levels, "model"])
            yield f"{name} is not among the variables. {advice}"
        elif not levels[name]:
            yield (
                f"{name} can be any number or text, so it does not divide the participants. "
                "Select by a question of kind choice or yes-no."
            )
        elif value not in levels[name] and name != "task":  # `_unseen` says more of a task.
            yield f"{value} is not among the values of {name}. {suggest(value, levels[name])}"
        elif name not in _EXACT and (twins := _twins(value, levels[name])):
            yield (
                f"{name} is {value} in some trials and {twins[0]} in others, which this side would "
                "leave out. Write it in one way in the tables."
            )


def _twins(value: str, values: Sequence[str]) -> list[str]:
    return [each for each in values if each != value and plain_level(each) == plain_level(value)]


def _unseen(side: Condition, shown: Shown) -> Iterator[str]:
    tasks = _tasks_by_scene(side, shown)
    if not tasks:
        yield (
            f"no group sees {side.modality} images in {side.label}, so this comparison would have "
            "no data. Give a group such a subset, or delete the comparison."
        )
    # Viewers who are dealt at random would mix the tasks in other shares than the real sides do.
    elif mixed := next((scene for scene in tasks if len(tasks[scene]) > 1), None):
        yield (
            f"scene {mixed} is seen in several tasks here ({listing(sorted(tasks[mixed]))}), and a "
            "heatmap is of one. Give this side either a task or a model."
        )


def _mismatched(a: Condition, b: Condition, shown: Shown) -> Iterator[str]:
    if not a.differs_in(b):
        yield (
            "one trial could belong to both sides, and its gaze would then agree with itself. "
            "Give both sides a variable with different values, such as their task or group."
        )
    elif _tasks_by_scene(a, shown).keys().isdisjoint(_tasks_by_scene(b, shown)):
        yield (
            "no scene is seen on both sides, so this comparison would have no data. "
            "Counterbalance the subsets across groups, or delete the comparison."
        )


def _tasks_by_scene(side: Condition, shown: Shown) -> dict[str, set[str]]:
    """What a side can see, whatever its participants answer."""
    tasks: dict[str, set[str]] = {}
    for row in shown:
        if all(row.get(name) == side[name] for name in side if not name.startswith(ANSWER)):
            tasks.setdefault(row["scene"], set()).add(row["task"])
    return tasks
