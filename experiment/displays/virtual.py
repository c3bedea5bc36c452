"""A display that draws nothing and keeps its own time, so that a session takes milliseconds."""

from collections.abc import Callable, Mapping, Sequence

from frozendict import frozendict

from gazelab.experiment.displays.display import LEAD_S
from gazelab.experiment.screens.views import Page, Panel, View
from gazelab.session.trials import Input


class VirtualDisplay:
    """Each frame moves the clock on by one refresh."""

    has_operator = False
    versions: Mapping[str, str] = frozendict()

    def __init__(self, refresh_hz: float = 60) -> None:
        self.refresh_hz = refresh_hz
        self.refreshes = 0
        self._now_us = 0

    def now_us(self) -> int:
        return self._now_us

    def prepare(self, views: Sequence[View]) -> None:
        pass

    def ready(self, views: Sequence[View]) -> bool:
        return True

    def linger(self) -> None:
        latest_us = round(((self.refreshes + 1) / self.refresh_hz - LEAD_S) * 1e6)
        self._now_us = max(self._now_us, latest_us)

    def cue(self, view: View, frames: Sequence[int]) -> Sequence[int]:
        return frames

    def show(self, page: Page) -> int:
        self.refreshes += 1
        self._now_us = round(self.refreshes * 1e6 / self.refresh_hz)
        return self._now_us

    def show_operator(self, panel: Panel) -> None:
        pass

    def inputs(self) -> list[Input]:
        return []

    def show_pointer(self) -> Callable[[], None]:
        return lambda: None
