"""Reading the Tobii SDK's dictionaries. This runs on its thread, so it only hands them on."""

from typing import Any

import numpy as np

from gazelab.experiment.quality.accuracy_and_precision import BOTH_EYES
from gazelab.experiment.screens.views import XY
from gazelab.experiment.trackers.feed import SAMPLE_COLUMNS, Feed


def on_gaze(feed: Feed, gaze: dict[str, Any]) -> None:
    try:
        row = [gaze["system_time_stamp"], gaze["device_time_stamp"]]
        for eye in BOTH_EYES:
            row += (
                *gaze[f"{eye}_gaze_point_on_display_area"],
                *gaze[f"{eye}_gaze_point_in_user_coordinate_system"],
                gaze[f"{eye}_gaze_point_validity"],
                *gaze[f"{eye}_gaze_origin_in_user_coordinate_system"],
                gaze[f"{eye}_gaze_origin_validity"],
                gaze[f"{eye}_pupil_diameter"],
                gaze[f"{eye}_pupil_validity"],
            )
        feed.add(np.array(row, float).reshape(1, len(SAMPLE_COLUMNS)))
    except Exception as error:  # The SDK would swallow it.
        feed.notices.append(f"a sample could not be read ({error!r})")


def on_position(feed: Feed, guide: dict[str, Any]) -> None:
    def place(eye: str) -> XY | None:
        x, y, _ = guide[f"{eye}_user_position"]
        # The tracker's x runs to the participant's left.
        return (1 - x, y) if guide[f"{eye}_user_position_validity"] and np.isfinite(x + y) else None

    feed.eye_places = place("left"), place("right")
