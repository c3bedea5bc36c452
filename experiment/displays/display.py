"""What a session needs from a display."""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

from gazelab.errors import GazelabError
from gazelab.experiment.screens.views import XY, Page, Panel, View
from gazelab.session.trials import Input

LEAD_S = 0.004
"""How long before a refresh `linger` returns: the time that is left for drawing."""


class WrongScreenError(GazelabError):
    """The screen's pixels or millimetres are not the protocol's."""


class Display(Protocol):
    """The participant's screen, the keyboard, and the operator's screen if there is one."""

    refresh_hz: float
    versions: Mapping[str, str]
    """Of the libraries that draw it, by package."""

    @property
    def has_operator(self) -> bool: ...

    def prepare(self, views: Sequence[View]) -> None:
        """Name the views to come, in order. They are loaded while other frames are shown."""

    def ready(self, views: Sequence[View]) -> bool:
        """Whether there is nothing to gain by waiting before these are shown."""

    def linger(self) -> None:
        """Wait until just before the next refresh, so that its frame rests on the latest gaze."""

    def cue(self, view: View, frames: Sequence[int]) -> Sequence[int]:
        """Ask for a frame of each of a view's clips, and give those that `show` will now show.

        It never waits. For a frame that is not decoded yet, it takes the latest that is.
        """

    def show(self, page: Page) -> int:
        """Show a page for one frame, and give the flip's time on the tracker's clock."""

    def show_operator(self, panel: Panel) -> None:
        """Hand over what the operator should see, without waiting for it to be drawn."""

    def inputs(self) -> Sequence[Input]:
        """The keys and clicks since the last call, at their own times on the tracker's clock.

        A value is a character or a name such as `enter`. `by` says in whose window it came.
        """

    def show_pointer(self) -> Callable[[], XY | None]:
        """Make the mouse visible, and give the way to read its place."""
