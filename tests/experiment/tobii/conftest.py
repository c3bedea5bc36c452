"""The adapter through the SDK's real Python layer. .ci/run tests it with SDK 2.1 and 1.11."""

import pytest

from gazelab.experiment.trackers.feed import Feed
from gazelab.experiment.trackers.tobii import TobiiTracker
from tests.experiment.rigs import (
    few_points,
    short_study,
)


@pytest.fixture
def study(tmp_path):
    return short_study(tmp_path, duration_s=0.2, cross_s=0, scenes=1, edit=few_points)


@pytest.fixture
def started(device, study):
    """A running tracker and its feed."""
    tracker = TobiiTracker(study.protocol.tracker)
    feed = Feed(study.protocol.screen.geometry, tracker.device)
    tracker.start(feed).result()
    yield tracker, feed
    tracker.stop()
