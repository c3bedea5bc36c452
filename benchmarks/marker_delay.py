"""From a flip to its byte on a serial line: python -m benchmarks.marker_delay

The line is a pseudo-terminal that another process reads, so no USB delay is included. After each
marker this thread stays busy for a while, as a frame's own work keeps it.
"""

import multiprocessing
import os
import time

import numpy as np

from gazelab.experiment.markers.sender import open_markers
from gazelab.experiment.real_time import real_time_us
from gazelab.protocols.schema.markers import MarkerSettings

MARKERS = 300
BUSY_US = 1000


def listen(box: int, arrivals: "multiprocessing.SimpleQueue[list[int]]") -> None:
    times_us: list[int] = []
    while len(times_us) < MARKERS:
        if os.read(box, 1) != b"\0":
            times_us.append(real_time_us())
    arrivals.put(times_us)


def main() -> None:
    box, line = os.openpty()
    context = multiprocessing.get_context("fork")
    arrivals = context.SimpleQueue()
    context.Process(target=listen, args=(box, arrivals), daemon=True).start()
    settings = MarkerSettings(serial={"port": os.ttyname(line)})
    flips_us, returns_us = [], []
    with open_markers(settings, real_time_us, simulated=False) as markers:
        for _ in range(MARKERS):
            time.sleep(2 / 60)
            flips_us.append(flip_us := real_time_us())
            markers.send(1, flip_us)
            returns_us.append(real_time_us())
            while real_time_us() < flip_us + BUSY_US:
                pass
    for what, times_us in (("send returns", returns_us), ("the byte arrives", arrivals.get())):
        median_ms, worst_ms = np.percentile(np.subtract(times_us, flips_us) / 1e3, (50, 99))
        print(f"{what} after a median of {median_ms:.2f} ms, 99th percentile {worst_ms:.2f} ms")


if __name__ == "__main__":
    main()
