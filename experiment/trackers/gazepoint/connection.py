"""One connection to Gazepoint Control, and the thread that reads it."""

import ipaddress
import socket
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable
from concurrent import futures
from concurrent.futures import Future
from contextlib import suppress

from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.trackers.blocking_calls import NoTrackerError, TrackerError
from gazelab.experiment.trackers.gazepoint.messages import Message, MessageError, MessageReader

CONNECT_S = 3.0
ANSWER_S = 5.0
"""For each command. A real one has been seen to take a second."""
LOST = "The connection to Gazepoint Control was lost. Check that it is running."


class Connection:
    """Its `on_` functions are called on the reading thread, so they must be quick."""

    def __init__(self, host: str, port: int) -> None:
        self._address = f"{host}, port {port}"
        try:
            self._socket = socket.create_connection((host, port), CONNECT_S)
        except (OSError, ValueError) as error:
            raise NoTrackerError(
                f"Gazepoint Control does not answer at {self._address} ({error}). Start it, and "
                "leave it running. If its settings name another port, or it runs on another "
                "computer, set tracker.port or tracker.host in protocol.yaml."
            ) from None
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.this_computer = ipaddress.ip_address(self._socket.getsockname()[0]).is_loopback
        self.on_sample: Callable[[Message, int], None] = lambda record, arrival_us: None
        self.on_calibration: Callable[[Message], None] = lambda message: None
        self.on_unreadable: Callable[[MessageError], None] = lambda error: None
        self.on_loss: Callable[[], None] = lambda: None
        self.is_open, self._closing = True, False
        self._waiting: dict[str, deque[Future[Message]]] = defaultdict(deque)
        self._lock = threading.Lock()
        self._thread = threading.Thread(target=self._keep_reading, daemon=True)
        self._thread.start()

    def ask(self, *commands: Message) -> list[Message]:
        """Send the commands together, and wait for their answers, which may be refusals."""
        answers: list[Future[Message]] = [Future() for _ in commands]
        with self._lock:
            if not self.is_open:
                raise TrackerError(LOST)
            for command, answer in zip(commands, answers, strict=True):
                self._waiting[command.id].append(answer)
        try:
            self._socket.sendall(b"".join(command.encode() for command in commands))
            return [answer.result(ANSWER_S) for answer in answers]
        except futures.TimeoutError:
            raise TrackerError(
                f"The program at {self._address} has not answered for {ANSWER_S:g} s. Start "
                "Gazepoint Control again, and check tracker.port against its settings."
            ) from None
        except OSError:
            raise TrackerError(LOST) from None
        finally:
            with self._lock:  # Or an answer that never came would take the next one's place.
                for command, answer in zip(commands, answers, strict=True):
                    with suppress(ValueError):
                        self._waiting[command.id].remove(answer)

    def require(self, *commands: Message) -> list[Message]:
        """As `ask`, but a refusal is an error."""
        answers = self.ask(*commands)
        if refused := [answer.id for answer in answers if answer.tag == "NACK"]:
            raise MessageError(f"a refusal of {refused[0]}")
        return answers

    def close(self) -> None:
        """What has been read is still passed on, and nothing after this returns."""
        self._closing = True
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._thread.join(CONNECT_S + 1)

    def _keep_reading(self) -> None:
        reader = MessageReader()
        try:
            while packet := self._receive():
                arrival_us = real_time_us()
                for message in reader.read(packet):
                    self._pass_on(message, arrival_us)
                time.sleep(0)  # Even a flood must leave the frames their turn.
        finally:
            with self._lock:
                self.is_open = False
                for answers in self._waiting.values():
                    while answers:
                        answers.popleft().set_exception(TrackerError(LOST))
            self._socket.close()
            if not self._closing:
                self.on_loss()

    def _receive(self) -> bytes:
        """Empty once the connection has ended. Silence is the watchdog's to judge."""
        while not self._closing:
            try:
                return self._socket.recv(65_536)
            except TimeoutError:
                continue
            except OSError:
                break
        return b""

    def _pass_on(self, message: Message | MessageError, arrival_us: int) -> None:
        if isinstance(message, MessageError):
            self.on_unreadable(message)
        elif message.tag == "REC":
            self.on_sample(message, arrival_us)
        elif message.tag == "CAL":
            self.on_calibration(message)
        elif message.tag in ("ACK", "NACK"):
            with self._lock:
                if answers := self._waiting.get(message.id):
                    answers.popleft().set_result(message)
