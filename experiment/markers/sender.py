"""Sending markers to the devices that a protocol names, and logging each of them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from gazelab.experiment.markers.codes import NO_MARKER, check_code, response_code, step_code
from gazelab.experiment.markers.courier import HANG_US, Courier, Marker
from gazelab.experiment.markers.lsl import LslOutlet
from gazelab.experiment.markers.outlet import Outlet
from gazelab.experiment.real_time import real_time_us
from gazelab.protocols.schema.markers import MarkerSettings
from gazelab.protocols.steps import Step
from gazelab.session.trials import Response

OPEN_TIMEOUT_S = 10


class Markers:
    """Sending never waits for a device, and never raises for one. Use it from one thread.

    Without outlets the markers are only logged, as in a simulation.
    """

    def __init__(
        self,
        settings: MarkerSettings,
        now_us: Callable[[], int] = real_time_us,
        outlets: Sequence[Outlet] = (),
    ) -> None:
        self.settings, self._now_us = settings, now_us
        self.log: Callable[..., None] = lambda event, *, time_us, **fields: None
        """Whoever records the session's events sets this."""
        self._couriers = [Courier(outlet, now_us) for outlet in outlets]

    def marks(self, step: Step) -> bool:
        """Whether a step has a marker, and so whether the photodiode's patch flashes."""
        return self.settings.in_use and step_code(step) != NO_MARKER

    def step(self, step: Step, flip_us: int, trial: int) -> None:
        self.send(step_code(step), flip_us, trial=trial, kind=step.kind, name=step.name)

    def response(self, response: Response, trial: int) -> None:
        if self.settings.responses:
            code = response_code(response)
            self.send(code, response.time_us, trial=trial, kind="response", name=response.name)

    def send(self, code: int, time_us: int, **fields: Any) -> None:
        """Mark what happened at `time_us` with a code from 1 to 255. A code of 0 marks nothing."""
        check_code(code)
        if code == NO_MARKER or not self.settings.in_use:
            return
        marker = Marker(int(code), time_us, self._now_us())
        for courier in self._couriers:
            courier.take(marker)
        self.log("marker", **marker._asdict(), **fields)

    def poll(self) -> str | None:
        """Log the markers that have been lost or late since the last call, and give a notice."""
        notice = None
        for courier in self._couriers:
            for marker, outcome, notice, delay_us in courier.faults():
                self.log(
                    "marker_fault",
                    time_us=marker.time_us,
                    code=marker.code,
                    outlet=courier.outlet.kind,
                    outcome=outcome,
                    delay_us=delay_us,
                    detail=notice,
                )
        return notice

    def ready(self, timeout_s: float = OPEN_TIMEOUT_S) -> None:
        """Raise a `MarkerError` with the remedy, unless every device has opened."""
        for courier in self._couriers:
            courier.ready(timeout_s)

    def close(self) -> str | None:
        """Send what is left, let go of the devices, and `poll` for the last time."""
        for courier in self._couriers:
            courier.close(HANG_US / 1e6)
        return self.poll()


def outlets_of(settings: MarkerSettings, now_us: Callable[[], int]) -> list[Outlet]:
    outlets: list[Outlet] = []
    if settings.serial:
        from gazelab.experiment.markers.serial_port import SerialOutlet

        outlets.append(SerialOutlet(settings.serial))
    if settings.lsl:
        outlets.append(LslOutlet(settings.lsl, now_us))
    return outlets


@contextmanager
def open_markers(
    settings: MarkerSettings, now_us: Callable[[], int], *, simulated: bool
) -> Iterator[Markers]:
    """Open the devices, or raise a `MarkerError`. For simulated gaze none is opened."""
    markers = Markers(settings, now_us, () if simulated else outlets_of(settings, now_us))
    try:
        markers.ready()
        yield markers
    finally:
        markers.close()
