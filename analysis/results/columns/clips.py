"""The tables that follow heatmaps through the time of clips."""

from gazelab.analysis.results.columns.description import (
    COUNT,
    NO_UNIT,
    SECONDS,
    Column,
    Table,
    some,
)
from gazelab.analysis.results.columns.maps import (
    AGREEMENT,
    CONDITION,
    ESTIMATE,
    KEYS,
    PREDICTION,
    VIEWERS,
)

_WINDOW = {
    "start_s": Column(SECONDS, "When the window begins, in the clip's own time."),
    "end_s": Column(SECONDS, "When the window ends."),
}
_WINDOWS = {
    **some(KEYS, "comparison", "scene"),
    **_WINDOW,
    **some(KEYS, "maps"),
    **AGREEMENT,
    **PREDICTION,
    **VIEWERS,
}
_OVER_TIME = {
    **some(KEYS, "comparison"),
    **_WINDOW,
    **some(KEYS, "maps", "metric", "n_scenes"),
    **ESTIMATE,
}
_SCORES = {
    "value": Column(
        NO_UNIT,
        "The mean correlation of each viewer's map with the map of all the others, from −1 to 1.",
    ),
    "chance": Column(NO_UNIT, "The same against the others' gaze at that moment of other clips."),
    "chance_moments": Column(
        NO_UNIT, "The same against the others' gaze at other moments of the same clip."
    ),
}
_MEANS = {
    **some(KEYS, "n_scenes"),
    **_SCORES,
    "low": Column(NO_UNIT, "The lower end of the interval of `value`."),
    "high": Column(NO_UNIT, "The upper end of the interval of `value`."),
    "gain": Column(NO_UNIT, "`value` minus the higher of the two chance levels."),
    "gain_low": Column(
        NO_UNIT,
        "The lower end of its interval. If it is above zero, the viewers looked at the same "
        "places at the same moments.",
    ),
    "gain_high": Column(NO_UNIT, "The upper end of its interval."),
}
_SYNCHRONY_WINDOWS = {
    **CONDITION,
    **some(KEYS, "scene"),
    **_WINDOW,
    "viewers": Column(COUNT, "The viewers whose gaze is in this window."),
    **_SCORES,
}

TABLES = {
    "windows": Table(
        "comparison, clip, window and kind of map",
        _WINDOWS,
        "A quick analysis leaves out the metrics on fixations. See docs/attention-over-time.md.",
    ),
    "comparisons_over_time": Table(
        "comparison, moment, kind of map and metric",
        _OVER_TIME,
        "Its means are over the clips that have a window then. It needs resamples and a full "
        "analysis.",
    ),
    "synchrony": Table(
        "condition whose viewers saw clips",
        {**CONDITION, **_MEANS},
        "It says how far viewers look at the same places at the same moments, and needs resamples "
        "and a full analysis. See docs/attention-over-time.md#agreement-between-viewers.",
    ),
    "synchrony_over_time": Table("condition and moment", {**CONDITION, **_WINDOW, **_MEANS}),
    "synchrony_windows": Table("condition, clip and window", _SYNCHRONY_WINDOWS),
}
