"""A Gazepoint tracker, through the Open Gaze API that Gazepoint Control serves."""

import struct
import threading
import time
from concurrent.futures import Future
from contextlib import closing
from typing import NamedTuple

from gazelab.experiment.trackers.blocking_calls import (
    STOP_TIMEOUT_S,
    TrackerError,
    done,
    in_thread,
)
from gazelab.experiment.trackers.feed import CONNECTION_LOST, Feed
from gazelab.experiment.trackers.gaze_source import GazeSource
from gazelab.experiment.trackers.gazepoint.calibration import GazepointCalibrator
from gazelab.experiment.trackers.gazepoint.connection import ANSWER_S, LOST, Connection
from gazelab.experiment.trackers.gazepoint.messages import Message, MessageError, query, setting
from gazelab.experiment.trackers.gazepoint.samples import RATE_TOLERANCE, STREAMS, SampleStream
from gazelab.protocols.schema.procedure import TrackerSettings
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.info import Device
from gazelab.study import Study


class _Setup(NamedTuple):
    device: Device
    api: str | None
    screen_px: tuple[int, int]
    tick_hz: float


class GazepointTracker(GazeSource):
    """It holds a connection only between `start` and `stop`, and asks for no gaze before."""

    calibrator: GazepointCalibrator
    setup_program = "Gazepoint Control"

    def __init__(self, settings: TrackerSettings) -> None:
        self._settings = settings
        self.calibrator = GazepointCalibrator(self._connected)
        self._connection: Connection | None = None
        self._stream: SampleStream | None = None
        self._starting, self._stopped = threading.Lock(), threading.Event()
        with closing(Connection(settings.host, settings.port)) as connection:
            self.device, api, self.screen_px, _ = self._read_setup(connection)
        self.versions = {"open_gaze_api": api} if api else {}

    @classmethod
    def connect(cls, protocol: Protocol, study: Study, seed: int) -> "GazepointTracker":
        return cls(protocol.tracker)

    def start(self, feed: Feed) -> Future[None]:
        self._stopped.set()
        stopped = self._stopped = threading.Event()

        def start() -> None:
            with self._starting:
                self._release()
                try:
                    self._start(feed, stopped)
                except BaseException:
                    self._release()
                    raise

        return in_thread(start)

    def stop(self) -> None:
        self._stopped.set()
        self._release()

    def explain_silence(self) -> Future[None]:
        """After a stall, the samples that were held up come before the answer."""

        def ask() -> None:
            self._connected().ask(query("API_ID"))

        return in_thread(ask)

    def restore_rate(self) -> Future[float]:
        """The API cannot set the rate, so this gives the one that is measured."""
        return done(self._stream.rate_hz if self._stream else self._settings.rate_hz)

    def _connected(self) -> Connection:
        if (connection := self._connection) is None:
            raise TrackerError(LOST)
        return connection

    def _read_setup(self, connection: Connection) -> _Setup:
        names = "PRODUCT_ID", "SERIAL_ID", "API_ID", "SCREEN_SIZE", "TIME_TICK_FREQUENCY"
        product, serial, api, screen, ticks = connection.ask(*map(query, names))
        if "RATE" in product.fields:  # Older versions do not say, and `start` measures it anyway.
            self._check_rate(product.measure("RATE"))
        device = Device(
            model=f"Gazepoint {_value(product) or ''}".strip(),
            rate_hz=self._settings.rate_hz,
            serial=_value(serial),
        )
        size_px = screen.integer("WIDTH"), screen.integer("HEIGHT")
        return _Setup(device, _value(api), size_px, _tick_hz(ticks))

    def _check_rate(self, rate_hz: float) -> None:
        wanted_hz = self._settings.rate_hz
        if abs(rate_hz - wanted_hz) > RATE_TOLERANCE * wanted_hz:
            raise TrackerError(
                f"The Gazepoint runs at {rate_hz:g} Hz, and tracker.rate_hz is {wanted_hz:g}. "
                "Change that, or the rate in Gazepoint Control. 150 Hz needs a GP3 HD on USB 3."
            )

    def _start(self, feed: Feed, stopped: threading.Event) -> None:
        settings = self._settings
        connection = self._connection = Connection(settings.host, settings.port)
        setup = self._read_setup(connection)
        if setup.screen_px != self.screen_px:
            raise TrackerError(
                "Gazepoint Control now tracks another screen. Choose the participant's in it."
            )
        stream = self._stream = SampleStream(
            feed, setup.tick_hz, settings.rate_hz, this_computer=connection.this_computer
        )
        connection.require(*(setting(f"ENABLE_SEND_{name}", STATE=1) for name in STREAMS))
        if stopped.is_set():
            raise TrackerError("The tracker was stopped while it started.")
        connection.on_sample, connection.on_unreadable = stream.add, stream.note_unreadable
        connection.on_loss = lambda: feed.notices.append(CONNECTION_LOST)
        connection.require(setting("ENABLE_SEND_DATA", STATE=1))
        deadline_s = time.monotonic() + ANSWER_S
        while not stream.settled.wait(0.05) and connection.is_open:
            if time.monotonic() > deadline_s:
                raise stream.problem or TrackerError(
                    "Gazepoint Control answers, but sends no samples. Check that it shows the "
                    "camera's picture, and that both of the tracker's cables are plugged in."
                )
        if not connection.is_open:
            raise TrackerError(LOST)
        self._check_rate(stream.rate_hz)

    def _release(self) -> None:
        self.calibrator.close(STOP_TIMEOUT_S)
        connection, stream = self._connection, self._stream
        self._connection = self._stream = None
        if connection:
            connection.close()
        if stream:
            stream.finish()


def _value(answer: Message) -> str | None:
    """Some versions give a placeholder for what they do not know."""
    value = answer.fields.get("VALUE", "")
    return value[:100] if value.isprintable() and value not in ("", "0", "NONE") else None


def _tick_hz(answer: Message) -> float:
    hz: float = answer.integer("FREQ")
    if 2**62 <= hz < 2**63:  # The bits of a float, as in the example in the API's manual.
        (hz,) = struct.unpack("d", struct.pack("q", hz))
    if not 1e3 <= hz <= 1e11:
        raise MessageError(f"{hz:g} as its clock's ticks in a second")
    return hz
