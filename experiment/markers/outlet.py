"""What the markers need from a device."""

from abc import ABC, abstractmethod

from gazelab.errors import GazelabError


class MarkerError(GazelabError):
    """A marker device cannot be opened, or did not take a marker."""


class Outlet(ABC):
    """Any of its calls may block or raise, so a session makes them on a thread of its own."""

    kind: str
    """Its key under `markers`."""
    label: str
    """What messages call it."""
    carries_time = False
    """Whether a marker brings its own time along, and so cannot be late."""

    @abstractmethod
    def open(self) -> None:
        """Make it ready, if it is not. A `MarkerError` gives the remedy."""

    @abstractmethod
    def send(self, code: int, time_us: int) -> None:
        """Hand over the marker of something that happened at this time."""

    def has_listener(self, timeout_s: float) -> bool:
        """Wait for something at the other end, where that can be known."""
        return True

    def rest(self) -> None:  # noqa: B027
        """Get ready for the next marker."""

    @abstractmethod
    def close(self) -> None:
        """Let go of the device."""
