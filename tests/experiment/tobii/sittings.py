"""Sessions and calibrations on the fake device."""

from dataclasses import replace

import numpy as np

from gazelab.experiment.trackers.tobii import TobiiTracker
from gazelab.session.columns import read_columns
from tests.experiment.rigs import (
    HURRIED,
    RealTime,
    sit,
    until,
)


def run(study, device, operator=None, during=None, **waits):
    tracker = TobiiTracker(study.protocol.tracker)
    display = RealTime(tracker.now_us, device, during=during)
    return sit_with(study, operator, display, tracker, **waits)


def sit_with(study, operator, display, tracker, **waits):
    return sit(study, operator, display, tracker, source="human", waits=replace(HURRIED, **waits))


def next_sample(feed):
    count = feed.received
    until(lambda: feed.received > count + 1)


def calibrate(tracker, points=((0.1, 0.1), (0.9, 0.9))):
    tracker.calibrator.begin().result()
    for point in points:
        tracker.calibrator.collect(point).result()
    return tracker.calibrator.compute().result()


def measured_hz(session, start_us, end_us):
    time_us = read_columns(session.folder / "gaze.tsv")["system_time_us"]
    return round(1e6 / np.median(np.diff(time_us[(time_us >= start_us) & (time_us < end_us)])))


def trial_rates_hz(session, first=0):
    return [
        measured_hz(session, each.onset_us, each.presentations[0].offset_us)
        for each in session.trials[first:]
    ]
