"""Gazepoint Control on a free loopback port, after a real transcript and the API's manual."""

import queue
import random
import re
import socket
import threading
import time
from contextlib import suppress

TICK_HZ = 3_517_852
"""That of the real transcript."""
DEFAULT_POINTS = [(0.5, 0.5), (0.85, 0.15), (0.85, 0.85), (0.15, 0.85), (0.15, 0.15)]


def now_us():
    return time.perf_counter_ns() / 1000


def element(tag, **fields):
    values = "".join(f' {name}="{value}"' for name, value in fields.items())
    return f"<{tag}{values} />\r\n".encode()


class MockGazepoint:
    """Looks at `looks_at`. Tests disturb it through its attributes.

    By default its clock is another computer's, far off and 80 parts in a million fast. It sends
    only the fields that were asked for, and cuts all that it sends into packets at random places.
    """

    def __init__(self, rate_hz=60):
        self.rate_hz, self.states_rate = rate_hz, True
        self.clock_offset_us, self.drift = 3.3e11, 80e-6
        self.screen_px, self.looks_at, self.frequency = (1920, 1080), (0.5, 0.5), TICK_HZ
        self.first_answer_s, self.point_s = 0, 0.05
        self.unseen_points, self.refused = [], set()
        self.silent = self.deaf = self.window_shown = self.abandons_calibration = False
        self.skips = 0
        """So many of the next samples are counted, but never sent."""
        self.true_us = {}
        """When each sample that was sent was taken, by its stamp in whole microseconds."""
        self.commands, self.points, self.calibrations = [], list(DEFAULT_POINTS), 0
        self.count, self.began_us, self.stalled_until_us = 43_332, now_us(), 0
        self.clients = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        self._accepting = threading.Thread(target=self._accept, daemon=True)
        self._accepting.start()

    def named_in(self, protocol):
        protocol["tracker"].update(port=self.port, rate_hz=self.rate_hz)

    def stall(self, duration_s):
        """Hold everything back, then send it in one burst."""
        self.stalled_until_us = now_us() + duration_s * 1e6

    def send(self, content):
        self.clients[-1].outbox.put(content)

    def disconnect(self):
        """In the middle of a record, once all before it has gone out."""
        self.clients[-1].hang_up(b'<REC CNT="9')

    @property
    def is_connected(self):
        return any(client.thread.is_alive() for client in self.clients)

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._accepting.join()
        self._listener.close()
        for client in self.clients:
            client.hang_up()
            client.thread.join()

    def _accept(self):
        with suppress(OSError):
            while True:
                self.clients.append(client := _Client(self, self._listener.accept()[0]))
                client.thread.start()


class _Client:
    def __init__(self, mock, connection):
        self.mock, self.connection, self.outbox = mock, connection, queue.SimpleQueue()
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.enabled, self.ended, self.sampling = set(), threading.Event(), threading.Lock()
        self.calibration_over, self.was_set = threading.Event(), False
        self.thread = threading.Thread(target=self._serve, daemon=True)

    def hang_up(self, last=b""):
        with self.sampling:
            self.ended.set()
            self.outbox.put(last)
            self.outbox.put(None)

    def _serve(self):
        others = [threading.Thread(target=work, daemon=True) for work in (self._write, self._film)]
        for thread in others:
            thread.start()
        with suppress(OSError), self.connection.makefile("rb") as lines:
            for line in lines:
                self._answer(line.decode())
        self.hang_up()
        for thread in others:
            thread.join()
        self.connection.close()

    def _write(self):
        cuts = random.Random(1)
        with suppress(OSError):
            while (content := self.outbox.get()) is not None:
                if (stall_us := self.mock.stalled_until_us - now_us()) > 0:
                    time.sleep(stall_us / 1e6)
                cut = cuts.randint(0, len(content))
                self.connection.sendall(content[:cut])
                self.connection.sendall(content[cut:])
            self.connection.shutdown(socket.SHUT_RDWR)

    def _answer(self, line):
        mock = self.mock
        assert line.endswith(" />\r\n")
        fields = dict(re.findall(r'(\w+)="(.*?)"', line))
        mock.commands.append(name := fields["ID"])
        if mock.deaf:
            return
        if name in mock.refused:
            self.outbox.put(element("NACK", ID=name))
        elif line.startswith("<GET "):
            self.outbox.put(element("ACK", ID=name, **self._facts()[name]))
        else:
            time.sleep(0 if self.was_set else mock.first_answer_s)
            self.was_set = True
            self.outbox.put(element("ACK", **fields))
            self._set(name, fields.get("STATE") == "1", fields)

    def _facts(self):
        mock = self.mock
        width_px, height_px = mock.screen_px
        rate = {"BUS": "USB3", "RATE": mock.rate_hz} if mock.states_rate else {}
        return {
            "PRODUCT_ID": {"VALUE": "GP3HD", **rate},
            "SERIAL_ID": {"VALUE": 123456789},
            "API_ID": {"VALUE": 2.4},
            "SCREEN_SIZE": {"X": 0, "Y": 0, "WIDTH": width_px, "HEIGHT": height_px},
            "TIME_TICK_FREQUENCY": {"FREQ": mock.frequency},
        }

    def _set(self, name, on, fields):
        mock = self.mock
        if name.startswith("ENABLE_SEND_"):
            (self.enabled.add if on else self.enabled.discard)(name.removeprefix("ENABLE_SEND_"))
        elif name == "CALIBRATE_CLEAR":
            mock.points = []
        elif name == "CALIBRATE_ADDPOINT":
            mock.points.append((float(fields["X"]), float(fields["Y"])))
        elif name == "CALIBRATE_SHOW":
            mock.window_shown = on
        elif name == "CALIBRATE_START":
            self.calibration_over.set()
            if on:
                over = self.calibration_over = threading.Event()
                threading.Thread(target=self._calibrate, args=[over], daemon=True).start()

    def _calibrate(self, over):
        mock, result = self.mock, {}
        for number, (x, y) in enumerate(mock.points, 1):
            place = {"PT": number, "CALX": f"{x:.4f}", "CALY": f"{y:.4f}"}
            for _ in range(1 + (number == 1)):  # The transcript announces the first point twice.
                self.outbox.put(element("CAL", ID="CALIB_START_PT", **place))
            if over.wait(mock.point_s) or mock.abandons_calibration:
                return
            self.outbox.put(element("CAL", ID="CALIB_RESULT_PT", **place))
            result |= {f"CALX{number}": f"{x:.5f}", f"CALY{number}": f"{y:.5f}"}
            seen = number not in mock.unseen_points
            for eye, off in (("L", -0.004), ("R", 0.002)):
                values = f"{(x + off) * seen:.5f}", f"{y * seen:.5f}", int(seen)
                result |= {f"{eye}{n}{number}": v for n, v in zip("XYV", values, strict=True)}
        mock.calibrations, mock.began_us = mock.calibrations + 1, now_us()
        self.outbox.put(element("CAL", ID="CALIB_RESULT", **result))

    def _film(self):
        mock, due_us = self.mock, now_us()
        while not self.ended.wait(max(due_us - now_us(), 0) / 1e6):
            with self.sampling:
                if "DATA" in self.enabled and not mock.silent and not self.ended.is_set():
                    mock.count += 1
                    if mock.skips:
                        mock.skips -= 1
                    else:
                        self._send_sample(due_us)
            due_us += 1e6 / mock.rate_hz

    def _send_sample(self, true_us):
        mock, (x, y) = self.mock, self.mock.looks_at
        own_us = true_us + mock.clock_offset_us + mock.drift * true_us
        tick = round(own_us * TICK_HZ / 1e6)
        parts = {
            "COUNTER": {"CNT": mock.count},
            "TIME": {"TIME": f"{(true_us - mock.began_us) / 1e6:.5f}"},
            "TIME_TICK": {"TIME_TICK": tick},
        }
        for side, name, sign in (("L", "LEFT", -1), ("R", "RIGHT", 1)):
            for part, values in {
                "POG": {"POGX": f"{x:.5f}", "POGY": f"{y:.5f}", "POGV": 1},
                "PUPIL": {"PCX": 0.5 + 0.2 * sign, "PCY": 0.45, "PD": 17.6, "PS": 1.04, "PV": 1},
                "EYE": {"EYEX": 0.03 * sign, "EYEY": 0, "EYEZ": 0.65, "PUPILD": 4e-3, "PUPILV": 1},
            }.items():
                parts[f"{part}_{name}"] = {side + key: value for key, value in values.items()}
        fields = {k: v for part in parts if part in self.enabled for k, v in parts[part].items()}
        mock.true_us[round(tick * 1e6 / TICK_HZ)] = true_us
        self.outbox.put(element("REC", **fields))
