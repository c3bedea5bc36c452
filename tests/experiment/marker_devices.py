"""Stand-ins for marker devices: a trigger box on a pseudo-terminal, and a fake pylsl."""

import os
import select
import sys
import time
from types import SimpleNamespace

from gazelab.experiment.markers.outlet import Outlet


class TriggerBox:
    def __init__(self):
        self._box, self._line = os.openpty()
        self.port = os.ttyname(self._line)

    def read(self, count, timeout_s=5):
        got = b""
        while len(got) < count and select.select([self._box], [], [], timeout_s)[0]:
            got += os.read(self._box, count - len(got))
        return list(got)

    def unplug(self):
        if self._box is not None:
            os.close(self._box)
            os.close(self._line)
        self._box = None


class FakeLsl:
    """Its clock is `AHEAD_S` ahead of the session's. It opens nothing."""

    AHEAD_S = 5000.25

    def __init__(self, monkeypatch, now_us):
        self.streams, self.samples, self.recorded = [], [], True
        fake = self

        class StreamOutlet:
            def __init__(self, info):
                fake.streams.append(info)

            def push_sample(self, x, timestamp=0.0, pushthrough=True):
                fake.samples.append((x, timestamp))

            def have_consumers(self):
                return fake.recorded

            def wait_for_consumers(self, timeout):
                return fake.recorded

        module = SimpleNamespace(
            IRREGULAR_RATE=0.0,
            StreamInfo=lambda *described: described,
            StreamOutlet=StreamOutlet,
            local_clock=lambda: now_us() / 1e6 + self.AHEAD_S,
        )
        monkeypatch.setitem(sys.modules, "pylsl", module)


class ScriptedOutlet(Outlet):
    """Calls `at[code]`, which may hang or raise, before it takes that code."""

    kind, label = "serial", "test box"

    def __init__(self, at=None):
        self.at, self.codes = at or {}, []

    def open(self):
        self.at.get("open", int)()

    def send(self, code, time_us):
        self.at.get(code, int)()
        self.codes.append(code)

    def close(self):
        pass


def until(condition):
    deadline = time.monotonic() + 20
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.002)
    return found
