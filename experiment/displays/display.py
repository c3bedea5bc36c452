"""What a session needs from a display."""

from collections.abc import Sequence
from typing import Protocol

from gazelab.errors import GazelabError
from gazelab.experiment.screens.views import Page, Panel, Stimulus


class WrongScreenError(GazelabError):
    """The screen's pixels or millimetres are not the protocol's."""


class Display(Protocol):
    """The participant's screen, the keyboard, and the operator's screen if there is one."""

    refresh_hz: float

    @property
    def has_operator(self) -> bool: ...

    def prepare(self, stimulus: Stimulus) -> None:
        """Load the next image, so that its first frame is on time."""

    def show(self, page: Page) -> int:
        """Show a page for one frame, and give the flip's time on the tracker's clock."""

    def show_operator(self, panel: Panel) -> None:
        """Hand over what the operator should see, without waiting for it to be drawn."""

    def keys(self) -> Sequence[str]:
        """The keys pressed since the last call: characters, or names such as `enter`.

        One whose moment is known is a `Key`, on the tracker's clock.
        """
