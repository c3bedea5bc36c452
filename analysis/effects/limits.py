"""The least and the most that a measure can be, beyond which no interval reaches."""

from math import inf

import pandas as pd

from gazelab.analysis.areas.dwell_time import CLIP_MEASURES, MEASURES
from gazelab.analysis.effects.measurements import SHARE
from gazelab.analysis.observations.levels import GAZE_MEASURES
from gazelab.protocols.schedule import all_planned_trials
from gazelab.protocols.schema.conditions import ANSWER
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import CountStep, RatingStep

Limits = tuple[float, float]
_OF_UNIT = {SHARE: (0, 1), "%": (0, 100), "s": (0, inf), "Hz": (0, inf)}
_WITHIN_PRESENTATION = *MEASURES, *CLIP_MEASURES, *GAZE_MEASURES
_NEVER_NEGATIVE = (
    *_WITHIN_PRESENTATION,
    *("samples", "frames", "late_frames", "clip_frames", "dropped_clip_frames", "true_count"),
    *("rms_s2s_deg", "accuracy_deg", "drift_deg", "pupil_baseline"),
)
_ROUNDING = 1e-6


def limits_of(
    table: pd.DataFrame, measure: str, unit: str, values: pd.Series, protocol: Protocol | None
) -> Limits:
    """A column of the user's may break the rule of its unit. If its `values` do, it has none."""
    least, most = _OF_UNIT.get(unit, (0 if measure in _NEVER_NEGATIVE else -inf, inf))
    if unit == "s" and measure in _WITHIN_PRESENTATION and "trial_duration_s" in table:
        most = max(pd.to_numeric(table["trial_duration_s"], "coerce").max(), values.max())
    elif measure in ("luminance", "image_luminance"):
        least, most = 0, 1
    elif protocol and unit != SHARE:
        least, most = _as_asked(protocol, measure) or (least, most)
    kept = values.between(least - _ROUNDING, most + _ROUNDING).all()
    return (least, most) if kept else (-inf, inf)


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
