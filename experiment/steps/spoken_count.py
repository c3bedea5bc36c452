"""The participant says a number, and the operator keys it in."""

from gazelab.experiment.inputs.key_presses import key_name
from gazelab.experiment.loop.prompts import prompt
from gazelab.experiment.screens.views import Blank, Message, Page
from gazelab.experiment.steps.operator_keys import COUNT_KEYS
from gazelab.experiment.steps.running_trial import RunningTrial
from gazelab.protocols.steps import CountStep
from gazelab.session.trial_events import response_event
from gazelab.session.trials import Response


def ask_count(trial: RunningTrial, step: CountStep) -> None:
    """Record the count, going on from what was typed during the image."""
    keys, view = trial.keys, Message("How many?", f"The count for image {trial.number}.")
    if not keys.entered:  # Else it is recorded first, as a stop would cost it.
        trial.pause_if_asked()

    def page() -> Page:
        offered = *COUNT_KEYS, ("x", "No answer"), keys.recalibrate_key
        return Page(view, offered, ("Count", keys.count))

    # Not deaf at first, as the operator may be in the middle of a number.
    presses = prompt(trial.loop, "count", page, meanwhile=Blank(), deaf=False)
    while not (answer := keys.entered):
        if (answer := next(presses)) and key_name(answer) == "x":
            break
        keys.type(answer)
    count = int(keys.count) if keys.entered else None
    trial.loop.log(**response_event(trial.number, Response("count", count, answer.time_us)))
