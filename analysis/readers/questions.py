"""What a file leaves open, asked for all at once."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeVar

from gazelab.errors import GazelabError, ProblemsError

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Question:
    text: str
    words: tuple[str, ...]
    """The options that answer it. What only the user can know is a placeholder in capitals."""
    stand_in: Mapping[str, Any] = field(default_factory=dict)
    """Options with which to read on, only to find what else is missing."""


class OptionsNeededError(ProblemsError):
    """The files can be read once these questions are answered."""

    def __init__(self, *questions: Question) -> None:
        self.questions = questions
        super().__init__(dict.fromkeys(each.text for each in questions))

    @property
    def words(self) -> list[str]:
        """What to add to the command."""
        return [word for words in dict.fromkeys(q.words for q in self.questions) for word in words]


def ask(questions: Iterable[Question]) -> None:
    if questions := list(questions):
        raise OptionsNeededError(*questions)


def asking_once(attempt: Callable[..., _Result], options: Mapping[str, Any]) -> _Result:
    """The result of `attempt(**options)`, or every question on the way to it.

    Nothing that was made with a stand-in is returned, and no error that one may cause is shown.
    """
    asked: list[Question] = []
    options = dict(options)
    while True:
        try:
            result = attempt(**options)
        except OptionsNeededError as error:
            asked += error.questions
            before = dict(options)
            for name, value in (pair for q in error.questions for pair in q.stand_in.items()):
                several = isinstance(value, Mapping)
                options[name] = {**(options.get(name) or {}), **value} if several else value
            if options == before:
                break
            options["accept_doubtful"] = True  # A stand-in's screen makes any gaze doubtful.
        except GazelabError:
            if not asked:
                raise
            break
        else:
            if not asked:
                return result
            break
    raise OptionsNeededError(*asked)
