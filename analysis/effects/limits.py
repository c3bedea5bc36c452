"""The least and the most that a measure can be, beyond which no interval reaches."""

from math import inf

import pandas as pd

from gazelab.analysis.areas.dwell_time import CLIP_MEASURES, MEASURES
from gazelab.analysis.effects.measurements import COUNTS, SHARE
from gazelab.analysis.observations.levels import GAZE_MEASURES
from gazelab.protocols.schedule import all_planned_trials
from gazelab.protocols.schema.conditions import ANSWER
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import CountStep, RatingStep

Limits = tuple[float, float]
_WITHIN_PRESENTATION = *MEASURES, *CLIP_MEASURES, *GAZE_MEASURES
_NEVER_NEGATIVE = (
    *_WITHIN_PRESENTATION,
    *COUNTS,
    *("rt_s", "trial_duration_s", "rate_hz", "area_percent", "invalid_percent", "loss_percent"),
    *("rms_s2s_deg", "accuracy_deg", "drift_deg"),
    *("pupil_baseline", "pupil_bridged_percent", "pupil_lost_percent"),
)
_ROUNDING = 1e-6


def limits_of(
    table: pd.DataFrame, measure: str, unit: str, values: pd.Series, protocol: Protocol | None
) -> Limits:
    """A unit alone sets none, since a column of the user's may be a change or a difference.

    Such a column may also have a name of ours. If its `values` break the limits, it has none.
    """
    least, most = -inf, inf
    if measure in _NEVER_NEGATIVE or _is_reaction_time(table, measure):
        least, most = 0, 100 if unit == "%" else inf
    if unit == "s" and measure in _WITHIN_PRESENTATION and "trial_duration_s" in table:
        most = max(pd.to_numeric(table["trial_duration_s"], "coerce").max(), values.max())
    elif unit == SHARE or measure in ("luminance", "image_luminance"):
        least, most = 0, 1
    elif protocol:
        least, most = _as_asked(protocol, measure) or (least, most)
    kept = values.between(least - _ROUNDING, most + _ROUNDING).all()
    return (least, most) if kept else (-inf, inf)


def _is_reaction_time(table: pd.DataFrame, measure: str) -> bool:
    """Of a named response, unlike a user's `change_in_rt_s`."""
    return measure.endswith("_rt_s") and f"{measure.removesuffix('rt_s')}response" in table


def _as_asked(protocol: Protocol, measure: str) -> Limits | None:
    """Those of an answer to a question, of a rating or of a count."""
    for name, asked in protocol.questions.items():
        if measure == ANSWER + name:
            return -inf if asked.min is None else asked.min, inf if asked.max is None else asked.max
    if not measure.endswith("response"):
        return None
    scales = {
        (step.least, step.most) if isinstance(step, RatingStep) else (0, inf)
        for trial in all_planned_trials(protocol)
        for step in trial.steps
        if isinstance(step, RatingStep | CountStep)
        and measure in ("response", f"{step.name or step.kind}_response")
    }
    return (min(scales)[0], max(most for _, most in scales)) if scales else None
