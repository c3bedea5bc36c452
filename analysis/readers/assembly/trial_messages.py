"""Trials that an experiment marked with messages, and the patterns that a file's messages have."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from gazelab.analysis.readers.assembly.trial_times import trial_of
from gazelab.analysis.readers.assembly.trial_variables import BOOKKEEPING, with_variables
from gazelab.analysis.readers.hints import PLACEHOLDER, Hints
from gazelab.analysis.readers.recording import Media, trial_span_us
from gazelab.errors import GazelabError
from gazelab.session.trials import StepOnset, Trial

Messages = Sequence[tuple[int, str]]
"""Each one's time in microseconds, and its text."""
IMAGE_FILE = r"(?i:\.(?:png|jpe?g|bmp|tiff?|gif|webp|mp4|m4v|mov|avi|mkv|webm|wmv|mpe?g))\b"
_PYGAZE = Hints(onset_message="start_trial*", offset_message="stop_trial*")
_LOGGED = re.compile(r"var (\w+)(?: (.*))?", re.DOTALL)
_LONGEST_MESSAGE = 300


def from_messages(messages: Messages, hints: Hints, end_us: int) -> list[Trial[Media]]:
    """A trial from each onset message to the next offset message, or else the next onset."""
    onset, offset = _pattern(hints.onset_message), _pattern(hints.offset_message)
    marks = [
        (time_us, started.groupdict() if started else None)
        for time_us, whole in sorted(messages, key=lambda message: message[0])
        if len(text := whole.strip()) <= _LONGEST_MESSAGE
        and ((started := onset.fullmatch(text)) or offset.fullmatch(text))
    ]
    ends = any(named is None for _, named in marks)
    return [
        # Where offsets are sent at all, a trial without one was broken off.
        with_variables(
            trial_of(
                {"stimulus": named.get("image")},
                *(onset_us, offset_us),
                interrupted=ends and following is not None,
            ),
            {name: value for name, value in named.items() if name != "image"},
        )
        for (onset_us, named), (offset_us, following) in pairwise([*marks, (end_us, {})])
        if named is not None and offset_us > onset_us
    ]


def has_offsets(messages: Messages, hints: Hints) -> bool:
    offset = _pattern(hints.offset_message)
    return any(offset.fullmatch(text.strip()[:_LONGEST_MESSAGE]) for _, text in messages)


def cut_short(trials: Sequence[Trial[Media]], own: Sequence[Trial[Media]]) -> list[Trial[Media]]:
    """Trials that no message ends, each until the file's own trial or its phase is over."""
    ends_us = sorted(
        at for each in own for at in (trial_span_us(each)[1], *(s.onset_us for s in each.steps))
    )
    cut = []
    for trial in trials:
        [shown], at = trial.presentations, bisect_right(ends_us, trial.onset_us)
        offset_us = min(trial_span_us(trial)[1:] + tuple(ends_us[at : at + 1]))
        cut.append(replace(trial, presentations=(replace(shown, offset_us=offset_us),)))
    return cut


def with_phases(trials: Sequence[Trial[Media]], messages: Messages) -> list[Trial[Media]]:
    """The trials with a step for each message in them."""
    ordered = sorted(messages)
    times_us = [at for at, _ in ordered]

    def steps(start_us: int, end_us: int) -> tuple[StepOnset, ...]:
        inside = ordered[bisect_left(times_us, start_us) : bisect_left(times_us, end_us)]
        return tuple(StepOnset("show", at, name) for at, name in inside)

    return [replace(trial, steps=steps(*trial_span_us(trial))) for trial in trials]


def by_convention(messages: Messages, end_us: int) -> list[Trial[Media]]:
    """The trials as PyGaze and OpenSesame mark them, with their variables."""
    return with_logged(from_messages(messages, _PYGAZE, end_us), messages)


def with_logged(trials: Sequence[Trial[Media]], messages: Messages) -> list[Trial[Media]]:
    """The trials with what was logged as `var NAME VALUE` during each, or between it and the next.

    If variables come before the first trial and none after the last, they precede their trials.
    """
    logged = [(at, found) for at, text in messages if (found := _LOGGED.fullmatch(text.strip()))]
    if not logged or not trials:
        return list(trials)
    starts_us, ends_us = zip(*map(trial_span_us, trials), strict=True)
    times_us = [at for at, _ in logged]
    ahead = min(times_us) < starts_us[0] and max(times_us) <= ends_us[-1]
    variables: dict[int, dict[str, str]] = defaultdict(dict)
    for at, found in logged:
        last = bisect_right(starts_us, at) - 1
        between = last < 0 or at > ends_us[last]
        if not BOOKKEEPING.fullmatch(found[1]):
            variables[last + (ahead and between)][found[1]] = found[2] or ""
    return [with_variables(trial, variables[n]) for n, trial in enumerate(trials)]


def _pattern(template: str) -> re.Pattern[str]:
    names = PLACEHOLDER.findall(template)
    if len(set(names)) < len(names) or len(names) + template.count("*") > 4:
        raise GazelabError(
            f"The message {template!r:.80} may hold each {{name}} once, and four of those and * in "
            "all. One * stands for any number of words."
        )
    parts = PLACEHOLDER.split(template.strip())
    parts[::2] = (re.escape(text).replace(r"\*", ".*?") for text in parts[::2])
    parts[1::2] = (f"(?P<{name}>.+)" for name in names)
    return re.compile("".join(parts), re.IGNORECASE)


@dataclass(frozen=True)
class MessagePattern:
    template: str
    """As --onset-message takes it."""
    count: int
    example: str


def patterns_of(messages: Messages) -> list[MessagePattern]:
    """The kinds of message: those that name an image, then those that may start a trial."""
    kinds: dict[str, list[str]] = defaultdict(list)
    for text in (text.strip() for _, text in messages):
        if 0 < len(text) <= _LONGEST_MESSAGE and not re.match("var |!V TRIAL_VAR|!CAL", text):
            kinds[_template(text)].append(text)
    found = [MessagePattern(template, len(texts), texts[0]) for template, texts in kinds.items()]
    return sorted(
        found,
        key=lambda each: (
            "{image}" not in each.template,
            is_offset(each.template),
            not re.search("(?i)onset|start|begin|stim|target|show", each.template),
            each.count == 1,
        ),
    )


def is_offset(template: str) -> bool:
    return bool(re.search(r"(?i)(?<![a-z])(off(set)?|stop|end|blank)(?![a-z])", template))


def _template(text: str) -> str:
    """The message with its image and its numbers left open."""
    text = re.sub(
        rf"[^\s=:]+{IMAGE_FILE}",
        "{image}",
        re.sub(r'[{}"%$`\x00-\x1f\x7f-\x9f]', "*", text),
        count=1,
    )
    text = re.sub(r"(?<![A-Za-z])-?\d[\d.]*|\d+", "*", text)
    head, *rest = re.sub(r"\*[\s*,;:]*\*", "*", text).split("*", 3)
    return "*".join([head, *rest[:2], *("{image}*" * ("{image}" in tail) for tail in rest[2:])])
