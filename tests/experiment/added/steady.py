"""A whole tracker, as a newcomer would add it. It has no calibrator, and looks at the centre."""

import threading

import numpy as np

from gazelab.experiment.trackers.blocking_calls import done
from gazelab.experiment.trackers.feed import SAMPLE_COLUMNS
from gazelab.experiment.trackers.gaze_source import GazeSource
from gazelab.session.info import Device


class SteadyTracker(GazeSource):
    device = Device(model="Steady 1", rate_hz=60)
    versions = {"steady_sdk": "1.2"}  # noqa: RUF012

    @classmethod
    def connect(cls, protocol, study, seed):
        return cls()

    def start(self, feed):
        self._stopped = threading.Event()
        threading.Thread(target=self._send, args=[feed], daemon=True).start()
        return done(None)

    def stop(self):
        self._stopped.set()

    def _send(self, feed):
        while not self._stopped.wait(1 / 60):
            row = dict.fromkeys(("system_time_us", "device_time_us"), self.now_us())
            for eye in ("left", "right"):
                row |= {f"{eye}_x_norm": 0.5, f"{eye}_y_norm": 0.5, f"{eye}_point_valid": 1}
            feed.add(np.array([[row.get(name, np.nan) for name in SAMPLE_COLUMNS]]))
