"""The variables that an experiment logged, and the trial that each value belongs to."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gazelab.analysis.readers.assembly.trial_variables import BOOKKEEPING
from gazelab.analysis.readers.formats.eyelink.log import Message

_VARIABLE = re.compile(r"(?:!V\s+TRIAL_VAR|var)\s+(\S+)\s*(.*)")
_LISTED = re.compile(r"(?:!V\s+)?TRIAL_VAR_(LABELS|DATA)\s+(.*)")


def variables_by_trial(
    messages: Sequence[Message], starts: Sequence[int], ends: Sequence[int | None]
) -> list[dict[str, str]]:
    """For trials that begin at these lines, and where known end at those.

    A value belongs to the trial that began last. But a variable that is first logged before all
    trials, and only ever between them, holds for those that follow.
    """
    logged: dict[str, list[tuple[int, str]]] = defaultdict(list)
    for line, name, value in _logged(messages):
        if not BOOKKEEPING.fullmatch(name):
            logged[name].append((line, value))
    trials: list[dict[str, str]] = [{} for _ in starts]
    for name, values in logged.items():
        places = [bisect_right(starts, line) - 1 for line, _ in values]
        inside = (
            n >= 0 and line < (ends[n] or 0) for n, (line, _) in zip(places, values, strict=True)
        )
        ahead = places[0] < 0 and places[-1] < len(starts) - 1 and not any(inside)
        for n, until, (_, value) in zip(places, [*places[1:], len(starts)], values, strict=True):
            for trial in trials[n + 1 : until + 1] if ahead else trials[max(n, 0) : n + 1]:
                trial[name] = value
    return trials


def _logged(messages: Sequence[Message]) -> Iterator[tuple[int, str, str]]:
    labels: list[str] = []
    for _, text, line in messages:
        if found := _VARIABLE.fullmatch(text):
            yield line, found[1], re.sub(r'^"(.*)"$|^(?:NA|UNDEFINED)$', r"\1", found[2])
        elif (found := _LISTED.fullmatch(text)) and found[1] == "LABELS":
            labels = found[2].split()
        elif found and len(values := found[2].split()) == len(labels):
            yield from ((line, name, value) for name, value in zip(labels, values, strict=True))
