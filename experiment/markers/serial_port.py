"""A trigger box on a serial port, through pyserial."""

import time
from contextlib import suppress

import serial
from serial.tools.list_ports import comports

from gazelab.errors import listing
from gazelab.experiment.markers.outlet import MarkerError, Outlet
from gazelab.protocols.schema.markers import SerialSettings

WRITE_TIMEOUT_S = 0.1
LOW_S = 0.004
"""The lines stay low for so long after a pulse, so that an amplifier sees two equal codes."""


class SerialOutlet(Outlet):
    kind = "serial"

    def __init__(self, settings: SerialSettings) -> None:
        self._settings, self.label = settings, f"serial port {settings.port}"
        self._port: serial.Serial | None = None

    def open(self) -> None:
        if self._port:
            return
        name, baud_rate = self._settings.port, self._settings.baud_rate
        try:
            self._port = serial.Serial(
                name, baud_rate, write_timeout=WRITE_TIMEOUT_S, exclusive=True
            )
        except (OSError, ValueError) as error:
            ports = listing(sorted(port.device for port in comports())) or "none"
            raise MarkerError(
                f"The {self.label} cannot be opened ({error}). Plug the trigger box in, close "
                f"other programs that use it, and check markers.serial.port. Ports here: {ports}."
            ) from error
        self.rest()  # A program that was killed during a pulse has left the lines high.

    def send(self, code: int, time_us: int) -> None:
        self._write(code)

    def rest(self) -> None:
        if self._settings.pulse_s:
            time.sleep(self._settings.pulse_s)
            self._write(0)
            time.sleep(LOW_S)

    def close(self) -> None:
        port, self._port = self._port, None
        if port:
            port.close()

    def _write(self, code: int) -> None:
        assert self._port
        try:
            self._port.write(bytes([code]))
        except OSError as error:
            with suppress(Exception):  # What is left in the buffer would arrive at a wrong time.
                self._port.reset_output_buffer()
            self.close()  # The next marker opens it again, which finds a box that is plugged back.
            raise MarkerError(f"The {self.label} failed ({error}). Check its cable.") from error
