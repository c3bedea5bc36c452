"""A line that the participant types, and confirms with Enter."""

import unicodedata
from dataclasses import replace

from gazelab.experiment.inputs.typed_text import typed
from gazelab.experiment.screens.views import TypedLine
from gazelab.experiment.steps.running_step import Answer, RunningStep
from gazelab.protocols.steps import ANY_KEY, TypedStep
from gazelab.session.trials import Input

LONGEST_ANSWER = 500
STRAY_S = 1.0
"""So soon after the question, Enter on an empty line was meant for the step before."""


class RunningTypedAnswer(RunningStep[TypedStep]):
    asks_for = "text"
    view: TypedLine

    def first_view(self) -> TypedLine:
        words = self.loop.protocol.phrases
        hint = f"{words('typing_hint')}      {words.cap('enter')}: {words('confirm')}"
        return TypedLine(self.step.question, hint=hint)

    @property
    def keys(self) -> tuple[str, ...]:
        return (ANY_KEY,)

    def hear(self, given: Input) -> Answer | None:
        if given.value != "enter":
            self.view = replace(self.view, text=typed(self.view.text, given.value)[:LONGEST_ANSWER])
            return None
        answer = self.unconfirmed()
        return answer if answer.value or given.time_us - self.onset_us > STRAY_S * 1e6 else None

    def unconfirmed(self) -> Answer:
        return Answer("text", unicodedata.normalize("NFC", self.view.text.strip()) or None)

    def is_right(self, value: int | str) -> bool:
        return _plain(str(value)) in map(_plain, self.step.ending.correct)


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
