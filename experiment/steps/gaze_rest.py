"""Waiting for the gaze to rest in a place, and what follows if it does not."""

import math

import numpy as np

from gazelab.experiment.loop.prompts import ask, operator_words, titled, worded
from gazelab.experiment.quality.accuracy_and_precision import BOTH_EYES
from gazelab.experiment.steps.running_trial import RunningTrial
from gazelab.experiment.trackers.feed import Feed
from gazelab.protocols.steps import GazeWait

LONGEST_GAP_US = 50_000
"""A rest outlasts a few lost samples, but not a blink."""


class GazeRest:
    """Follows the mean of the eyes that are seen, sample by sample."""

    def __init__(self, wait: GazeWait, feed: Feed, eyes: tuple[str, ...], rate_hz: float) -> None:
        self._wait, self._feed = wait, feed
        self._eyes = [eye for eye in eyes if eye in BOTH_EYES] or BOTH_EYES
        self._gap_us = max(LONGEST_GAP_US, 1.5e6 / rate_hz)
        self._read_us = self._inside_us = self._since_us = -math.inf

    def is_over(self, onset_us: int) -> bool:
        """Whether samples have come since the last call, and the newest completes a rest."""
        wait, samples = self._wait, self._feed.between(max(onset_us, self._read_us + 1), math.inf)
        if not len(samples):
            return False
        eyes_px = np.stack([self._feed.gaze_px(samples, eye) for eye in self._eyes], axis=1)
        for time_us, eyes in zip(samples[:, 0].tolist(), eyes_px.tolist(), strict=True):
            self._read_us = time_us
            if not (seen := [eye for eye in eyes if math.isfinite(eye[0] + eye[1])]):
                continue
            mean_px = [sum(axis) / len(seen) for axis in zip(*seen, strict=True)]
            if math.dist(mean_px, (wait.x_px, wait.y_px)) > wait.radius_px:
                self._inside_us = -math.inf
                continue
            if time_us - self._inside_us > self._gap_us:
                self._since_us = time_us
            self._inside_us = time_us
        # Time stamps are rounded, which must not cost a whole sample.
        rested_us = self._inside_us - self._since_us + 1
        return self._inside_us == self._read_us and rested_us >= wait.rest_s * 1e6


def offer_calibration(trial: RunningTrial) -> bool:
    """Ask the operator about a wait that ran out, and give whether they want a new calibration."""
    loop, wait, trial.overdue = trial.loop, trial.overdue, None
    assert wait
    words = operator_words(loop)
    page = titled(words, "gaze_wait", timeout_s=f"{wait.timeout_s:g}")
    wanted = ask(loop, "gaze", page, worded(words, c="recalibrate", space="go_on")) == "c"
    loop.log("gaze_timeout", trial=trial.number, recalibrate=wanted)
    loop.status.recalibrate = loop.status.recalibrate or wanted
    return bool(loop.status.recalibrate)
