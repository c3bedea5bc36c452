"""The participant says a number, and the operator keys it in."""

from gazelab.experiment.inputs.key_presses import key_name
from gazelab.experiment.loop.prompts import operator_words, prompt, worded
from gazelab.experiment.screens.views import Blank, Message, Page
from gazelab.experiment.steps.running_step import RunningStep
from gazelab.experiment.steps.running_trial import RunningTrial
from gazelab.protocols.steps import CountStep
from gazelab.session.trials import Response


class RunningCount(RunningStep[CountStep]):
    """If the count was confirmed during the image, it takes no frame."""

    def run(self) -> None:
        if not self.trial.keys.entered:  # Else it is recorded first, as a stop would cost it.
            self.trial.pause_if_asked()
        self.await_onset()
        try:
            ask_count(self.trial, self.step.name)
            self.cause = "response"
        finally:
            self.await_offset()

    def end(self) -> None:
        """Its frames are a prompt's, and nobody counts them."""
        self.end_presentations()


def ask_count(trial: RunningTrial, name: str) -> None:
    """Record the count, going on from what was typed during the image."""
    keys, words = trial.keys, operator_words(trial.loop)
    view = Message(words("count_title"), words("count_prompt", number=trial.number))

    def page() -> Page:
        offered = keys.count_keys + worded(words, x="no_answer") + keys.recalibrate_key
        return Page(view, offered, (words("count"), keys.count))

    # Not deaf at first, as the operator may be in the middle of a number.
    presses = prompt(trial.loop, "count", page, meanwhile=Blank(), deaf=False)
    while not (answer := keys.entered):
        if (answer := next(presses)) and answer.by == "operator":
            if key_name(answer) == "x":
                break
            keys.type(answer)
    count = int(keys.count) if keys.entered else None
    trial.record(Response("count", count, answer.time_us, name=name))
    keys.count, keys.entered = "", None
