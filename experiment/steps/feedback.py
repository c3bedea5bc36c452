"""Whether the trial's last scored response was right."""

from functools import cached_property

from gazelab.experiment.screens.views import Blank, Page, View, Wording
from gazelab.experiment.steps.running_step import RunningStep
from gazelab.protocols.steps import FeedbackStep, Lettering
from gazelab.session.trials import Response


class RunningFeedback(RunningStep[FeedbackStep]):
    def views(self) -> tuple[View, ...]:
        return tuple(self._by_outcome.values())

    def run(self) -> None:
        trial = self.trial
        if trial.undecided:  # A key may yet come, until a flip has taken its step away.
            self.loop.flip(Page(Blank()), trial.keys.page(Blank()))
        self.view = self._on(trial.judged)
        super().run()

    def _on(self, response: Response | None) -> View:
        """After a response that is not scored there is nothing to say."""
        if response and response.correct:
            return self._by_outcome["correct"]
        if response and response.rt_us is None:
            return self._by_outcome["too_slow"]
        return self._by_outcome["wrong"] if response and response.correct is False else Blank()

    @cached_property
    def _by_outcome(self) -> dict[str, View]:
        step, words = self.step, self.loop.protocol.phrases
        own = {"correct": step.correct, "wrong": step.wrong, "too_slow": step.too_slow}
        return {
            outcome: Wording(Lettering(words(outcome) if text is None else text))
            for outcome, text in own.items()
        }
