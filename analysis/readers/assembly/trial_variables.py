"""What other programs log about a trial, as its variables, its response and its image."""

import re
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import replace
from statistics import median
from unicodedata import normalize

from frozendict import frozendict

from gazelab.analysis.readers.hints import PLACEHOLDER
from gazelab.analysis.readers.recording import (
    SCREEN,
    Media,
    Recording,
    span_us,
    trial_span_us,
    with_stimuli,
)
from gazelab.analysis.readers.tables.cells import is_lost, number
from gazelab.errors import GazelabError, suggest
from gazelab.session.trials import Response, Trial

BOOKKEEPING = re.compile(
    r"(?i)_\w*|experiment_(file|path)|opensesame_\w+|\w+_backend|title|description|datetime"
    r"|(log|data|edf)_?file[\w.]*|session_?(name_?|date|time|startdate\w*)|name|participant"
    r"|(participant|subject|subj|sub)[ _.]?(id|nr|no|num|number|name|code|initials)"
)
"""What programs log of themselves and of the person. An id would outlive a change of id."""
_QUICKEST_US = 30_000
_RESPONSES = ("response", "response_time", "correct"), ("resp", "rt", "acc")


def with_variables(trial: Trial[Media], logged: Mapping[str, str]) -> Trial[Media]:
    """The trial with these as well. OpenSesame's and E-Prime's answer becomes its response."""
    # OpenSesame logs how often and when each of its items ran.
    items = [n[6:] for n in logged if n.startswith("count_") and f"time_{n[6:]}" in logged]
    own = {f"{kind}_{item}" for item in items for kind in ("count", "time")}
    kept = {n: text for n, text in logged.items() if n not in own}
    spelled = {name.casefold(): name for name in kept}
    for names in _RESPONSES:
        if names[0] in spelled and not trial.responses:
            answer, rt_ms, correct = (kept.pop(spelled.get(name, ""), "") for name in names)
            trial = replace(trial, responses=(_response(trial, answer, rt_ms, correct),))
    kept = {name: normalize("NFC", text) for name, text in kept.items() if text}
    return replace(trial, variables=frozendict({**trial.variables, **kept}))


def _response(trial: Trial[Media], answer: str, rt: str, correct: str) -> Response:
    """The logs say how long it took, but not from when. It is placed at the trial's end."""
    answered, rt_ms = answer not in ("", "None"), number(rt)
    return Response(
        *("key", answer if answered else None, trial_span_us(trial)[1], "participant"),
        rt_us=round(rt_ms * 1000) if answered and rt_ms and 0 < rt_ms < 1e9 else None,
        correct=bool(score) if (score := number(correct)) in (0, 1) else None,
    )


def with_sound_responses(trials: list[Trial[Media]], notes: list[str]) -> list[Trial[Media]]:
    """Logged times have no unit, and OpenSesame logs an answer again until there is a new one."""
    logged = {n: t.responses[0] for n, t in enumerate(trials) if t.responses}
    times_us = {n: response.rt_us for n, response in logged.items() if response.rt_us}
    factor = 1000 if times_us and median(times_us.values()) < _QUICKEST_US else 1
    if factor > 1:
        notes.append("The logged response times are taken as seconds.")
    stale = [
        n
        for n, rt_us in times_us.items()
        if rt_us % 1000 and rt_us in (times_us.get(n - 1), times_us.get(n + 1)) and factor == 1
    ]
    if stale:
        notes.append(
            "Responses that another trial has too, with the same time to the microsecond, were "
            f"left over from an earlier screen, and are left out: {len(stale)}."
        )
    for n, rt_us in times_us.items():
        own = () if n in stale else (replace(logged[n], rt_us=rt_us * factor),)
        trials[n] = replace(trials[n], responses=own)
    return trials


def within(trials: Sequence[Trial[Media]], known: Sequence[Trial[Media]]) -> list[Trial[Media]]:
    """Trials that the user timed, with what the file says of its own trial around each."""
    starts_us, answered = [each.onset_us for each in known], set()

    def completed(trial: Trial[Media]) -> Trial[Media]:
        at = bisect_right(starts_us, trial.onset_us) - 1
        if at < 0 or trial.onset_us >= trial_span_us(own := known[at])[1]:
            return trial
        if trial.presentations[0].stimulus.is_screen and (media := _shown_during(trial, own)):
            trial = with_stimuli(trial, lambda _: media)
        responses = trial.responses or (() if at in answered else own.responses)
        answered.add(at)
        return replace(
            trial,
            variables=frozendict({**own.variables, **trial.variables}),
            responses=responses,
            accuracy_deg=own.accuracy_deg,
            eyes=own.eyes,
        )

    return list(map(completed, trials))


def _shown_during(trial: Trial[Media], own: Trial[Media]) -> Media | None:
    """The file's only stimulus, or else the only one that was up for most of the trial."""
    start_us, end_us = trial_span_us(trial)
    shown = [
        each.stimulus
        for each in own.presentations
        if len(own.presentations) == 1
        or min(span_us(each)[1], end_us) - max(each.onset_us, start_us) > 0.9 * (end_us - start_us)
    ]
    return shown[0] if len(shown) == 1 else None


def with_images_named(recording: Recording, template: str) -> Recording:
    """Each trial's image by its variables, as in `{picture}`. One that lacks them keeps its own."""
    names = PLACEHOLDER.findall(template)
    known = dict.fromkeys(name for trial in recording.trials for name in trial.variables)
    for name in (name for name in names if name not in known and recording.trials):
        raise GazelabError(
            f"--image: the trials of {recording.where} have no variable {name}. "
            + (suggest(name, known) if known else "They have none.")
        )

    def named(trial: Trial[Media]) -> Trial[Media]:
        if any(is_lost(trial.variables.get(name)) for name in names):
            return trial
        media = Media(PLACEHOLDER.sub(lambda found: trial.variables[found[1]], template))
        return replace(trial, presentations=(replace(trial.presentations[0], stimulus=media),))

    return replace(recording, trials=tuple(map(named, recording.trials)))


def without_images(trial: Trial[Media]) -> Trial[Media]:
    """The trial on the bare screen, with the names of what it showed as its `stimulus`."""
    names = [each.stimulus.name for each in trial.presentations if not each.stimulus.is_screen]
    if not names:
        return trial
    onset_us, offset_us = trial_span_us(trial)
    whole = replace(trial.presentations[0], onset_us=onset_us, offset_us=offset_us, name="")
    bare = with_stimuli(replace(trial, presentations=(whole,)), lambda _: SCREEN)
    return replace(bare, variables=frozendict({"stimulus": " ".join(names), **trial.variables}))
