"""The trackers that `--tracker` offers. None is imported until it is chosen."""

from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from gazelab.experiment.trackers.gaze_source import GazeSource
    from gazelab.session.info import Source


class TrackerEntry(NamedTuple):
    gaze: "Source"
    """Whose gaze it gives, which each of its sessions states."""
    adapter: str
    """Its `GazeSource`, as module:class under `experiment`."""

    def load(self) -> "type[GazeSource]":
        from pkgutil import resolve_name

        adapter: type[GazeSource] = resolve_name(f"gazelab.experiment.{self.adapter}")
        return adapter


TRACKERS = {
    "tobii": TrackerEntry("human", "trackers.tobii:TobiiTracker"),
    "gazepoint": TrackerEntry("human", "trackers.gazepoint:GazepointTracker"),
    "simulated": TrackerEntry("simulated", "simulation.tracker:SimulatedTracker"),
    "mouse": TrackerEntry("mouse", "trackers.mouse:MouseTracker"),
}
DEFAULT_TRACKER = next(iter(TRACKERS))


def trackers_of(gaze: "Source") -> str:
    """The options that give this kind of gaze, for a message."""
    return " or ".join(f"--tracker {name}" for name, each in TRACKERS.items() if each.gaze == gaze)
