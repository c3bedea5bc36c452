"""Some words, such as a cue."""

from gazelab.experiment.screens.views import View, Wording
from gazelab.experiment.steps.running_step import RunningStep
from gazelab.protocols.steps import TextStep


class RunningText(RunningStep[TextStep]):
    def first_view(self) -> View:
        return Wording(self.step.words)
