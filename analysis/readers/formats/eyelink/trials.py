"""An ASC file's trials: where each begins and ends, and what is known of it."""

import math
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate
from operator import attrgetter

from gazelab.analysis.readers.assembly.trial_messages import from_messages
from gazelab.analysis.readers.assembly.trial_variables import with_sound_responses, with_variables
from gazelab.analysis.readers.formats.eyelink import displays
from gazelab.analysis.readers.formats.eyelink.interest_areas import InterestAreas
from gazelab.analysis.readers.formats.eyelink.log import Block, Log, Message
from gazelab.analysis.readers.formats.eyelink.setup import Axes, Calibrations
from gazelab.analysis.readers.formats.eyelink.variables import variables_by_trial
from gazelab.analysis.readers.hints import Hints
from gazelab.analysis.readers.recording import (
    Media,
    ScreenArea,
    span_us,
    trial_span_us,
    with_stimuli,
)
from gazelab.geometry import Screen
from gazelab.session.trials import Response, Trial

_CONVENTIONS = {
    "TRIALID": (r"TRIALID(?:\s+(.*))?", r"TRIAL_RESULT(?:\s+(.*))?"),
    "start_trial": (r"start_trial(?:\s+(.*))?", r"stop_trial()(?:\s.*)?"),
}
_RESPONSE = re.compile(r"(RESPONSE|ENDBUTTON|(?i:key_pressed))(?:_\d+)?(?:\s+(\S+))?")
_PRESSED = "press"
"""Marks a response whose time counts from the onset, until that is settled."""
_LINE, _TIME, _START, _END = map(attrgetter, ("line", "time_us", "start_us", "end_us"))


@dataclass(frozen=True)
class _Span:
    """A trial as the file marks it, whether or not gaze was recorded all the while."""

    start: Message
    end_us: int
    result: Message | None = None
    broken_off: bool = False


def trials_of(
    log: Log, blocks: Sequence[Block], screen: Screen, axes: Axes, hints: Hints, notes: list[str]
) -> tuple[list[Trial[Media]], list[ScreenArea]]:
    """With their interest areas.

    Where the user gives the times, each is whole, so that it can be found around theirs.
    """
    marked = _by_convention(log, blocks[-1])
    by, spans = marked or _by_pattern(log, blocks[-1], hints) or ("", _by_block(blocks))
    lines = [span.start.line for span in spans]
    logged = variables_by_trial(log.messages, lines, [s.result and s.result.line for s in spans])
    presses, trials, areas = sorted(log.presses), [], InterestAreas(log, axes)
    for span, variables, messages in zip(spans, logged, _by_trial(log, lines), strict=True):
        if not (own := _overlapping(blocks, span.start.time_us, span.end_us)):
            continue
        start_us, end_us = (
            max(span.start.time_us, own[0].start_us),
            min(span.end_us, own[-1].end_us),
        )
        if not (shown := displays.presentations(messages, start_us, end_us, screen, axes)):
            continue
        if hints.messages_chosen or hints.trials:
            shown[0] = replace(shown[0], onset_us=span.start.time_us)
            shown[-1] = replace(shown[-1], offset_us=end_us)
        shown[-1] = replace(shown[-1], interrupted=span.broken_off)
        areas.add(messages, shown)
        marks = {
            "trial_id": span.start.text,
            "trial_result": span.result.text if span.result else "",
        }
        trial = with_variables(Trial(tuple(shown)), marks | variables)
        pressed = presses[slice(*(bisect_left(presses, t, key=_TIME) for t in (start_us, end_us)))]
        trial = replace(trial, responses=trial.responses or tuple(_responses(messages, pressed)))
        if hints.one_image:
            trial = with_stimuli(trial, lambda _: Media(str(hints.image)))
        trials.append(trial)
    if unseen := len(spans) - len(trials):
        notes.append(f"{log.path}: trials in which no gaze was recorded are left out: {unseen}.")
    timed = bool(hints.messages_chosen or hints.trials) or by == hints.onset_message
    timed = timed or not all(each.stimulus.is_screen for t in trials for each in t.presentations)
    if not timed and not any(displays.ONSET.match(message.text) for message in log.messages):
        notes.append(
            f"No message marks a stimulus's onset, so each trial begins with its "
            f"{f'{by} message' if by else 'recording'}. To begin later, as a pupil's baseline "
            "needs, give --onset-message. --dry-run lists the file's messages."
        )
    notes += areas.notes()
    return with_sound_responses(trials, notes), areas.found


def _by_trial(log: Log, starts: Sequence[int]) -> list[list[Message]]:
    """Each trial's messages. Some experiments name each image before its trial begins."""
    loads = [each.line for each in log.messages if displays.IMAGE.fullmatch(each.text)]
    early = set(loads) if loads and loads[0] < starts[0] and loads[-1] < starts[-1] else set()
    trials: list[list[Message]] = [[] for _ in starts]
    for each in log.messages:
        if (n := bisect_right(starts, each.line) - 1 + (each.line in early)) >= 0:
            trials[n].append(each)
    return trials


def _by_convention(log: Log, last: Block) -> tuple[str, list[_Span]] | None:
    for name, patterns in _CONVENTIONS.items():
        starts, results = (
            [m._replace(text=found[1] or "") for m in log.messages if (found := match(m.text))]
            for match in (re.compile(pattern).fullmatch for pattern in patterns)
        )
        if not starts:
            continue
        times_us = [*accumulate((each.time_us for each in starts), max), last.end_us]
        spans = []
        for n, start in enumerate(starts):
            stop = starts[n + 1].line if n + 1 < len(starts) else math.inf
            at = bisect_left(results, start.line, key=_LINE)
            result = next((each for each in results[at : at + 1] if each.line < stop), None)
            end_us = min(result.time_us, times_us[n + 1]) if result else times_us[n + 1]
            cut = not result and stop == math.inf and not last.ended
            spans.append(_Span(start._replace(time_us=times_us[n]), end_us, result, cut))
        return name, spans
    return None


def _by_pattern(log: Log, last: Block, hints: Hints) -> tuple[str, list[_Span]] | None:
    found = from_messages([each[:2] for each in log.messages], hints, last.end_us)
    lines = {each.time_us: each.line for each in reversed(log.messages)}
    spans = [_Span(Message(t.onset_us, "", lines[t.onset_us]), trial_span_us(t)[1]) for t in found]
    return (hints.onset_message, spans) if spans else None


def _by_block(blocks: Sequence[Block]) -> list[_Span]:
    return [_Span(Message(b.start_us, "", b.line), b.end_us, None, not b.ended) for b in blocks]


def _overlapping(blocks: Sequence[Block], start_us: int, end_us: int) -> Sequence[Block]:
    return blocks[
        bisect_right(blocks, start_us, key=_END) : bisect_left(blocks, end_us, key=_START)
    ]


def _responses(messages: Sequence[Message], presses: Sequence[Message]) -> Iterator[Response]:
    """The button box's, else those that messages tell of."""
    found = ((each, _RESPONSE.fullmatch(each.text)) for each in messages)
    told = (each._replace(text=said[2] or said[1].lower()) for each, said in found if said)
    for each in presses or told:
        yield Response("key", each.text, each.time_us, "participant", _PRESSED)


def completed(
    trials: Sequence[Trial[Media]],
    whole: Sequence[Trial[Media]],
    blocks: Sequence[Block],
    calibrations: Calibrations,
) -> tuple[Trial[Media], ...]:
    """With what depends on the times that were settled on. `whole` are those of `trials_of`."""
    all_eyes = {eye for block in blocks for eye in block.eyes}
    done: list[Trial[Media]] = []
    for trial in trials:
        if not (own := _overlapping(blocks, *trial_span_us(trial))):
            continue
        end_us, eyes = own[-1].end_us, own[0].eyes
        at = bisect_right(whole, trial.onset_us, key=attrgetter("onset_us")) - 1
        if at >= 0 and trial.onset_us < (result_us := trial_span_us(whole[at])[1]):
            end_us = min(end_us, result_us)
        # The check that began a recording is logged some milliseconds into it.
        checked_us = max(trial.onset_us, own[0].start_us) + 20_000
        since_us = done[-1].onset_us + 20_000 if done else -math.inf
        drift_deg = calibrations.drift_deg(eyes, since_us, checked_us)
        shown = [
            replace(each, offset_us=min(span_us(each)[1], end_us), drift_deg=drift_deg)
            for each in trial.presentations
            if each.onset_us < end_us
        ]
        responses = [
            replace(each, name="", rt_us=each.time_us - trial.onset_us) if timed else each
            for each in trial.responses
            if not (timed := each.name == _PRESSED) or each.time_us >= trial.onset_us
        ]
        one_eye = any(each.samples for each in own) and {e for b in own for e in b.eyes} != all_eyes
        done.append(
            replace(
                trial,
                presentations=tuple(shown),
                responses=tuple(responses),
                eyes=eyes if one_eye else None,
                accuracy_deg=calibrations.accuracy_deg(eyes, trial.onset_us),
            )
        )
    return tuple(done)
