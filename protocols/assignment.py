"""Which groups are open to a participant, by their answers."""

from collections.abc import Iterator, Mapping
from itertools import islice, product

from gazelab.errors import listing, suggest
from gazelab.protocols.schema.groups import Group
from gazelab.protocols.schema.procedure import Question

_MOST_COMBINATIONS = 10_000


def deciding_questions(groups: Mapping[str, Group]) -> list[str]:
    """The questions that must be answered before a participant's group is known."""
    return list(dict.fromkeys(name for group in groups.values() for name in group.answers))


def open_groups(groups: Mapping[str, Group], answers: Mapping[str, str]) -> list[str]:
    """The groups that these answers do not rule out. An unasked question rules out none."""
    return [
        name
        for name, group in groups.items()
        if all(
            answers[question].casefold() in map(str.casefold, allowed)
            for question, allowed in group.answers.items()
            if question in answers
        )
    ]


def answer_problems(
    groups: Mapping[str, Group], questions: Mapping[str, Question]
) -> list[tuple[tuple[str, ...], str]]:
    """Each mistake with its place among the groups."""
    if problems := list(_unknown_answers(groups, questions)):
        return problems
    deciding = deciding_questions(groups)
    for given in islice(product(*(questions[n].options for n in deciding)), _MOST_COMBINATIONS):
        if not open_groups(groups, answers := dict(zip(deciding, given, strict=True))):
            who = listing(f"{name}: {answer}" for name, answer in answers.items())
            problems.append(((), f"no group takes those who answer {who}. Add it to a group."))
    return problems


def _unknown_answers(
    groups: Mapping[str, Group], questions: Mapping[str, Question]
) -> Iterator[tuple[tuple[str, ...], str]]:
    for group, settings in groups.items():
        for name, answers in settings.answers.items():
            place = group, "answers", name
            if name not in questions:
                yield place, f"{name} is not among the questions. {suggest(name, questions)}"
            elif not (options := questions[name].options):
                yield place, f"{name} can be any number or text. Use a choice or a yes-no question."
            else:
                for answer in answers or ("nothing",):
                    if answer.casefold() not in map(str.casefold, options):
                        yield place, f"{answer} is no answer to {name}. {suggest(answer, options)}"
