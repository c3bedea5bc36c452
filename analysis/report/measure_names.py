"""The columns of observations.csv in words."""

import re

_NAMES = {
    "looked": "the share of trials with a look at {}",
    "dwell_s": "the dwell time on {}",
    "dwell_percent": "the share of dwell time on {}",
    "area_fixations": "the number of fixations on {}",
    "first_fixation_s": "the time to the first fixation on {}",
    "first_visit_s": "the duration of the first visit to {}",
    "started_inside": "the share of trials that began on {}",
    "visits": "the number of visits to {}",
    "revisits": "the number of revisits to {}",
    "first_saccade_to_area": "the share of first saccades that went to {}",
    "first_saccade_s": "the latency of the first saccade",
    "visible_s": "the time for which {} was visible",
    "appeared_s": "the time at which {} appeared",
    "visible_dwell_percent": "the share of dwell time on {} while it was visible",
    "appearance_to_look_s": "the latency of the first look at {}",
    "appeared_inside": "the share of trials in which {} appeared where the eyes were",
    "pursuits": "the number of pursuits",
    "pursuit_s": "the time in pursuit",
    "rt_s": "the reaction time",
    "correct": "the share of right answers",
    "response": "the response",
    "count_error": "the error of the count",
    "fixations": "the number of fixations",
    "mean_fixation_s": "the duration of a fixation",
    "pupil_change": "the pupil’s change from its baseline",
    "pupil_peak": "the pupil’s peak over its baseline",
    "pupil_baseline": "the pupil’s baseline",
}


def measure_name(measure: str, area: str = "") -> str:
    """A user's own variable keeps its name.

    >>> measure_name("dwell_s", "signs"), measure_name("difficulty")
    ('the dwell time on signs', 'the variable difficulty')
    """
    if measure not in _NAMES:
        return f"the variable {measure}" + f" of {area}" * bool(area)
    if area:
        return _NAMES[measure].format(area)
    return re.sub(r"(?<=time|ions) on \{\}$", "", _NAMES[measure]).format("the area")
