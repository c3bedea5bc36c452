"""The operator's keys while a trial runs. None of them disturbs the image."""

from gazelab.experiment.inputs.key_presses import ROW, key_name
from gazelab.experiment.loop.frame_loop import Paused, Stopped
from gazelab.experiment.loop.prompts import worded
from gazelab.experiment.screens.views import Keys, OperatorStatus, Page, View, stimuli_in
from gazelab.protocols.schema.words import ENGLISH, Words
from gazelab.session.trials import Input


class OperatorKeys:
    """What the operator has asked for and typed so far."""

    def __init__(self, status: OperatorStatus, words: Words = ENGLISH) -> None:
        self.count, self._status, self._words = "", status, words
        self.pause = False
        self.entered: Input | None = None
        """The key that confirmed the count."""

    def press(self, key: Input) -> None:
        name = key_name(key)
        if self.pause and name in ("y", "escape"):
            raise Paused if name == "escape" else Stopped
        if name in ("escape", "n"):
            self.pause = name == "escape"
        else:
            self.type(key)

    def type(self, key: Input | None) -> None:
        name = key_name(key)
        if name == "c":
            self._status.recalibrate = not self._status.recalibrate
        elif name == "enter":
            self.entered = self.entered or (key if self.count else None)
        elif name == "backspace":
            self.count, self.entered = self.count[:-1], None
        elif (digit := name.removeprefix(ROW)).isdecimal():
            # After Enter a digit corrects the count: "five, no, six" is not 56.
            self.count, self.entered = (digit if self.entered else self.count + digit)[:4], None

    @property
    def count_keys(self) -> Keys:
        return ("0-9", self._words("count")), ("enter", self._words("confirm"))

    @property
    def recalibrate_key(self) -> Keys:
        phrase = "cancel_recalibration" if self._status.recalibrate else "recalibrate_next"
        return worded(self._words, c=phrase)

    def page(self, view: View) -> Page:
        """For the operator's own screen."""
        keys = self.recalibrate_key + worded(self._words, escape="stop")
        if self.pause:
            keys = ("y", "Stop now"), ("escape", "Pause now"), ("n", "Do not stop")
        if not any(each.count for each in stimuli_in(view)):
            return Page(view, keys)
        label = "Count (confirmed)" if self.entered else "Count"
        return Page(view, self.count_keys + keys, (label, self.count))
