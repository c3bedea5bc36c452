"""The keys that work while a trial runs. None of them disturbs the image."""

from gazelab.experiment.inputs.key_presses import ROW, key_name
from gazelab.experiment.loop.frame_loop import STOP_KEY, Paused, Stopped
from gazelab.experiment.screens.views import Keys, OperatorStatus, Page, Stimulus, View
from gazelab.session.trials import Input

COUNT_KEYS = ("0-9", "Count"), ("enter", "Confirm")


class OperatorKeys:
    """What the operator has asked for and typed so far."""

    def __init__(self, status: OperatorStatus) -> None:
        self.count, self._status = "", status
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
    def recalibrate_key(self) -> tuple[str, str]:
        return "c", "Cancel recalibration" if self._status.recalibrate else "Recalibrate next"

    def page(self, view: View) -> Page:
        keys: Keys = self.recalibrate_key, STOP_KEY
        if self.pause:
            keys = ("y", "Stop now, in the middle of the image"), ("n", "Do not stop")
        if not (isinstance(view, Stimulus) and view.count):
            return Page(view, keys)
        label = "Count (confirmed)" if self.entered else "Count"
        return Page(view, (*COUNT_KEYS, *keys), (label, self.count))
