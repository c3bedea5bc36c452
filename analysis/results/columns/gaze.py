"""The tables of eye movements."""

from gazelab.analysis.results.columns.description import (
    DEGREES,
    SCENE_PX,
    SCREEN_PX,
    SECONDS,
    YES_OR_NO,
    Column,
    Table,
)
from gazelab.analysis.results.columns.trials import PRESENTATION

_TIMED = {
    **PRESENTATION,
    "onset_s": Column(
        SECONDS,
        "When it began, from the moment at which the image appeared. It is 0 if it was already "
        "under way.",
    ),
    "duration_s": Column(SECONDS, "How long it lasted while the image was shown."),
}
_PLACE = {
    "x_px": Column(SCENE_PX, "The gaze's mean position across the image."),
    "y_px": Column(SCENE_PX, "The gaze's mean position down the image."),
}
_USE = {
    "at_onset": Column(YES_OR_NO, "Whether it was already under way when the image appeared."),
    "on_image": Column(YES_OR_NO, "Whether its mean position lies on the image."),
    "used": Column(YES_OR_NO, "Whether it counts for the heatmaps."),
}
_FIXATIONS = {
    **_TIMED,
    **_PLACE,
    "screen_x_px": Column(SCREEN_PX, "The same position across the screen."),
    "screen_y_px": Column(SCREEN_PX, "The same position down the screen."),
    **_USE,
}
_SACCADES = {
    **_TIMED,
    "x_px": Column(SCENE_PX, "Where it landed, across the image."),
    "y_px": Column(SCENE_PX, "Where it landed, down the image."),
    "amplitude_deg": Column(DEGREES, "The angle between where it left and where it landed."),
}
_PURSUITS = {
    **_TIMED,
    **_PLACE,
    "start_x_px": Column(SCENE_PX, "Where it began, across the image."),
    "start_y_px": Column(SCENE_PX, "Where it began, down the image."),
    "end_x_px": Column(SCENE_PX, "Where it ended, across the image."),
    "end_y_px": Column(SCENE_PX, "Where it ended, down the image."),
    "amplitude_deg": Column(
        DEGREES, "The angle from its start to its end, so a full circle has none."
    ),
    "speed_deg_s": Column("degrees per second", "Its mean speed along its path, without saccades."),
    **_USE,
}

TABLES = {
    "fixations": Table(
        "fixation, in which the eyes rest on one place",
        _FIXATIONS,
        "Of several images at once, it is listed under the one that it lies on or nearest to. See "
        "docs/fixations.md.",
    ),
    "saccades": Table("saccade, in which the eyes jump to another place", _SACCADES),
    "blinks": Table("blink", _TIMED),
    "pursuits": Table(
        "smooth pursuit, in which the eyes follow a moving thing",
        _PURSUITS,
        "Only a study that showed a clip has this table. See docs/pursuit.md.",
    ),
}
