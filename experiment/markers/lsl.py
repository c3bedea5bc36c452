"""A marker stream of the Lab Streaming Layer, through pylsl."""

from collections.abc import Callable
from typing import Any

from gazelab.experiment.markers.outlet import MarkerError, Outlet
from gazelab.protocols.schema.markers import LslSettings


class LslOutlet(Outlet):
    kind = "lsl"
    carries_time = True

    def __init__(self, settings: LslSettings, now_us: Callable[[], int]) -> None:
        self._name, self.label = settings.name, f"LSL stream {settings.name}"
        self._now_us = now_us
        self._stream: Any = None

    def open(self) -> None:
        if self._stream is not None:
            return
        try:
            import pylsl
        except (ImportError, RuntimeError, OSError) as error:  # The last two: it finds no liblsl.
            raise MarkerError(
                f"markers.lsl needs pylsl and its library ({error}). Install it with: python "
                "bootstrap.py install --extras lab,lsl"
            ) from error
        # By the source id a recorder finds the stream again when a session is resumed.
        info = pylsl.StreamInfo(
            self._name, "Markers", 1, pylsl.IRREGULAR_RATE, "int32", f"gazelab-{self._name}"
        )
        self._stream, self._lsl_now_s = pylsl.StreamOutlet(info), pylsl.local_clock

    def send(self, code: int, time_us: int) -> None:
        # Another thread can run between two readings, so the closest of a few pairs is taken.
        _, ahead_s = min(self._compare_clocks() for _ in range(3))
        self._stream.push_sample([code], time_us / 1e6 + ahead_s)
        if not self._stream.have_consumers():
            raise MarkerError(f"No program records the {self.label}. Start the recorder.")

    def has_listener(self, timeout_s: float) -> bool:
        return bool(self._stream.wait_for_consumers(timeout_s))

    def close(self) -> None:
        self._stream = None  # pylsl ends a stream when nothing refers to it.

    def _compare_clocks(self) -> tuple[int, float]:
        """How long the comparison took, and how far LSL's clock is ahead of the session's."""
        before_us, lsl_s, after_us = self._now_us(), self._lsl_now_s(), self._now_us()
        return after_us - before_us, lsl_s - (before_us + after_us) / 2e6
