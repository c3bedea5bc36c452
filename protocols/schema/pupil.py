"""How the pupil is cleaned and measured, and what its measures are called."""

from typing import Annotated

from pydantic import AfterValidator, Field

from gazelab.protocols.schema.values import Percent, Value

PUPIL_CHANGES = "pupil_change", "pupil_peak"
PUPIL_MEASURES = (*PUPIL_CHANGES, "pupil_baseline")
"""In the unit that the column `pupil_unit` names."""
PUPIL_COLUMNS = (
    *PUPIL_MEASURES,
    *("pupil_unit", "pupil_bridged_percent", "pupil_lost_percent", "pupil_missing"),
    *("luminance", "image_luminance"),
)


def _forwards(window_s: tuple[float, float]) -> tuple[float, float]:
    if window_s[0] >= window_s[1]:
        raise ValueError("a window ends after it starts. Write it in seconds, like [0.5, 2].")
    return window_s


_Time = Annotated[float, Field(ge=-3600, le=3600)]
Window = Annotated[tuple[_Time, _Time], AfterValidator(_forwards)]
"""From and to, in seconds."""


def _from_onset(window_s: tuple[float, float]) -> tuple[float, float]:
    if window_s[0] < 0:
        raise ValueError("the window counts from the onset, and cannot start before it.")
    return window_s


class PupilSettings(Value):
    """From the tracker's pupil sizes to a change from the baseline."""

    baseline_s: Annotated[float, Field(ge=0.05, le=5)] = 0.25
    """The baseline is the mean size over this many seconds before the image appears."""
    window_s: Annotated[Window, AfterValidator(_from_onset)] | None = None
    """From when to when the pupil is measured, in seconds after the image appears, like `[0.5, 2]`.
    If it is empty, the whole presentation is measured."""
    margin_s: Annotated[float, Field(ge=0, le=0.5)] = 0.05
    """How many seconds are dropped on each side of a blink, where the lid covers part of the
    pupil."""
    max_gap_s: Annotated[float, Field(ge=0, le=3)] = 0.75
    """The longest gap that is bridged by a straight line, in seconds and with its margins."""
    max_bridged_percent: Percent = 40
    """A presentation gets no value if more than this percentage of its window is bridged or
    lost."""
    smooth_hz: Annotated[float, Field(ge=0.5, le=100)] | None = 4
    """Changes that are faster than this frequency in hertz are smoothed away. If it is empty,
    nothing is smoothed."""
