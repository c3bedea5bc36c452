"""Whether the trial's last response was right."""

from functools import cached_property

from gazelab.experiment.screens.views import Blank, View, Wording
from gazelab.experiment.steps.running_step import RunningStep
from gazelab.protocols.steps import NO_RESPONSE, FeedbackStep, Lettering


class RunningFeedback(RunningStep[FeedbackStep]):
    def views(self) -> tuple[View, ...]:
        return tuple(self._by_outcome.values())

    def run(self) -> None:
        self._choose()
        super().run()

    def begin(self) -> None:
        self._choose()  # A key may have come in the last frame before this one.
        super().begin()

    def _choose(self) -> None:
        """After a response that is not scored there is nothing to say."""
        response = self.trial.response
        if asked := self.trial.unanswered:
            right = NO_RESPONSE in asked.ending.correct
            self.view = self._by_outcome["correct" if right else "too_slow"]
        elif response and response.correct is not None:
            self.view = self._by_outcome["correct" if response.correct else "wrong"]
        else:
            self.view = Blank()

    @cached_property
    def _by_outcome(self) -> dict[str, View]:
        step, words = self.step, self.loop.protocol.phrases
        own = {"correct": step.correct, "wrong": step.wrong, "too_slow": step.too_slow}
        return {
            outcome: Wording(Lettering(words(outcome) if text is None else text))
            for outcome, text in own.items()
        }
