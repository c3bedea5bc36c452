"""How long a session takes, with usual times for whatever waits for a person."""

from collections.abc import Sequence

from gazelab.protocols.clip_lengths import ClipLengths, with_clip_lengths
from gazelab.protocols.schedule import scheduled_trials
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import CountStep, PlannedTrial, RatingStep, Step, TypedStep

SETUP_S = 300
"""Consent, questions and calibration."""
PAGE_S = 30
"""A page of instructions, or a break."""
RESPONSE_S = 2
_OTHER_RESPONSES_S = {RatingStep: 3, TypedStep: 10, CountStep: RESPONSE_S}


def usual_s(step: Step) -> float:
    ending = step.ending
    timed_s = None if ending.duration_s is None else ending.duration_s + ending.jitter_s / 2
    if ending.gaze:
        return max(timed_s or 0, ending.gaze.rest_s)
    response_s = _OTHER_RESPONSES_S.get(type(step), RESPONSE_S * bool(ending.keys or ending.click))
    if timed_s is None:
        return response_s
    return min(timed_s, response_s) if response_s and ending.on_response else timed_s


def _length_s(trials: Sequence[PlannedTrial]) -> float:
    pages = len({(t.block, t.practice) for t in trials}) + sum(t.break_before for t in trials)
    return SETUP_S + PAGE_S * pages + sum(usual_s(step) for t in trials for step in t.steps)


def longest_session(protocol: Protocol, clips_s: ClipLengths | None = None) -> tuple[float, int]:
    """The seconds and the trials of the group that takes longest."""
    schedules = (scheduled_trials(protocol, group, seed=0) for group in protocol.groups)
    timed = ([with_clip_lengths(trial, clips_s or {}) for trial in trials] for trials in schedules)
    return max((_length_s(trials), len(trials)) for trials in timed)
