"""Signs that a file was misread, whichever reader read it."""

import numpy as np

from gazelab.analysis.readers.clocks import MAX_RATE_HZ, MIN_RATE_HZ, typical_step
from gazelab.analysis.readers.recording import Recording
from gazelab.geometry import Floats
from gazelab.session.gaze import EYES

_JUDGED_SAMPLES = 20_000
_FEWEST_RESTING = 20


def doubts(recording: Recording) -> list[str]:
    """What is most unlikely to be true of a recording, each with its likely cause."""
    if recording.format == "gazelab" or recording.source != "human":
        return []  # Nothing was guessed in reading it, and a mouse does rest on one value.
    x, y = _shares(recording)
    found = [_rate(recording), len(x) and (_resting(recording, x, y) or _place(recording, x, y))]
    return [f"{recording.where}: {each}" for each in found if each]


def _shares(recording: Recording) -> tuple[Floats, Floats]:
    """Valid positions from all over the recording, as shares of the screen."""
    columns, screen = recording.columns, recording.screen
    if not recording.has_samples:
        return columns["x_px"] / screen.width_px, columns["y_px"] / screen.height_px
    some = slice(None, None, len(recording.time_us) // _JUDGED_SAMPLES + 1)
    points: list[Floats] = [np.empty((2, 0))]
    for eye in (eye for eye in EYES if f"{eye}_x_norm" in columns):
        xy = np.array([columns[f"{eye}_{axis}_norm"][some] for axis in "xy"], float)
        flags = columns.get(f"{eye}_point_valid")
        points.append(xy if flags is None else xy[:, flags[some] == 1])
    x, y = np.hstack(points)
    return x[np.isfinite(x + y)], y[np.isfinite(x + y)]


def _rate(recording: Recording) -> str:
    if not recording.has_samples or len(recording.time_us) < 3:
        return ""
    step_us = typical_step(recording.time_us[: 10 * _JUDGED_SAMPLES])
    if step_us and MIN_RATE_HZ <= 1e6 / step_us <= MAX_RATE_HZ:
        return ""
    return (
        f"the samples are {step_us / 1e6:g} s apart, which no eye tracker delivers. Check the unit "
        "in the time column's name, or give --time-unit. If the rows are fixations, add their "
        "duration_ms."
    )


def _resting(recording: Recording, x: Floats, y: Floats) -> str:
    """A tracked eye is never still. A mouse and a simulation may be."""
    if recording.source != "human" or len(x) < _FEWEST_RESTING:
        return ""
    # A point that more than half of them share is the middle one on each axis.
    at_x, at_y = (np.sort(each)[len(x) // 2] for each in (x, y))
    if (share := np.mean((x == at_x) & (y == at_y))) <= 0.5:
        return ""
    screen = recording.screen
    return (
        f"{share:.0%} of the gaze rests on exactly ("
        f"{at_x * screen.width_px:g}, {at_y * screen.height_px:g}) px, which a tracked "
        "eye never does. Most likely the tracker wrote this for lost samples, or the columns hold "
        "a target or the mouse. Name the gaze or its validity with --column x= or --column valid="
    )


def _place(recording: Recording, x: Floats, y: Floats) -> str:
    screen = recording.screen
    for name, (at_x, at_y), near_px in (
        ("corner", (0, 0), 2),
        ("corner", (0, 1), 2),
        ("centre", (0.5, 0.5), 1),
    ):
        away_px = np.maximum(abs(x - at_x) * screen.width_px, abs(y - at_y) * screen.height_px)
        if np.mean((away_px > 0) & (away_px <= near_px)) > 0.75:
            return (
                f"the gaze stays within {near_px} px of the screen's {name}. Most likely its "
                "positions are shares of the screen, and not pixels. Check --coordinates."
            )
    before = (x < 0) | (y < 0)
    # An image can have more pixels than the screen that it was fitted to.
    beyond = ((x > 1) | (y > 1)) & (not recording.in_image_px)
    if (off := np.mean(before | beyond)) <= 0.5:
        return ""
    if np.median(np.maximum(abs(x), abs(y))) > 10:
        cause = "its positions are pixels, and not shares of the screen. Check --coordinates"
    elif before.sum() > beyond.sum():
        cause = "its positions count from the screen's centre. Check --coordinates"
    else:
        cause = "the screen had more pixels. Check --screen-px and --coordinates"
    size = f"{screen.width_px}x{screen.height_px}"
    return f"{off:.0%} of the gaze is off the screen of {size} px. Most likely {cause}."
