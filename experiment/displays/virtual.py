"""A display that draws nothing and keeps its own time, so that a session takes milliseconds."""

from collections.abc import Callable, Mapping

from frozendict import frozendict

from gazelab.experiment.screens.views import Page, Panel, Stimulus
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

    def prepare(self, stimulus: Stimulus) -> None:
        pass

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
