"""What a dataset may say about people, unless the researcher asks for more."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import replace

from frozendict import frozendict

from gazelab.analysis.readers.recording import Media
from gazelab.files import fold, sha256
from gazelab.protocols.schema.procedure import Question
from gazelab.session.folder import Session
from gazelab.session.gaze import FIXATIONS_FILE, GAZE_FILE
from gazelab.session.trials import Trial

MAX_AGE = 89
# Two letters may be initials, and more digits a date of birth or a student's number.
_CODE = re.compile(
    r"([a-z]|id|pp|vp|sub|subj|subject|participant|pilot|sim|test)?[ _.-]?\d{1,4}[a-z]?|anon\d{6}",
    re.ASCII,
)
_SMALL_NUMBER = re.compile(r"[+-]?\d{1,4}([.,]\d+)?")
_SEXES = {"f", "m", "o", "d", "w", "female", "male", "other", "diverse", "intersex", "non-binary"}
_PERSONAL = re.compile(
    r" (sub(j|ject)?|pp|pid|(first|last|sur|user) ?name|initials|age|sex|gender|birth\w*|dob|date"
    r"|e?mail|experimenter|operator|user) |^ (id|name|participant) $"
)
_DATE = re.compile(
    r"(?i)(?<!\d)((19|20)\d\d([-/._])(\d\d?|[a-z]{3})\3\d\d?|\d\d?([-/.])\d\d?\5(19|20)\d\d)(?!\d)"
)
_FOLDERS = re.compile(r"^\"?([A-Za-z]:[/\\]|\\\\|~?/(?=[^/\s]+/))(.*[/\\])?")
_DATE_US = 10 * 365 * 86_400 * 10**6  # No computer has been up for so long: such a time is a date.
_HOUR_US = 3600 * 10**6


def public_ids(sessions: Iterable[Session]) -> dict[str, str]:
    """Each participant's id if it is a code such as P01, else a number drawn from their gaze.

    That number is the same in every export, and tells nothing of the name or its place in a list.
    """
    ids = {session.info.participant: session for session in sessions}
    public = {name: name for name in ids if _CODE.fullmatch(fold(name))}
    for name in (name for name in ids if name not in public):
        ready = ids[name].folder / FIXATIONS_FILE
        number = int(sha256(ready if ready.exists() else ready.with_name(GAZE_FILE)), 16)
        while (code := f"anon{number % 10**6:06}") in map(fold, public.values()):
            number += 1
        public[name] = code
    return public


def is_age(key: str) -> bool:
    return bool(re.fullmatch(r"\W*age[\W_]*(in)?[\W_]*(y|yrs|years)?\W*", fold(key)))


def public_answers(session: Session) -> dict[str, str]:
    """The answers that are one of few that could be given, and so no name, date or address."""
    return {
        key: answer
        for key, answer in session.info.answers.items()
        if not answer or _is_closed(key, answer, session.protocol.questions.get(key))
    }


def _is_closed(key: str, answer: str, question: Question | None) -> bool:
    kind = question.kind if question else "number" if is_age(key) else fold(key)
    return {
        "number": bool(_SMALL_NUMBER.fullmatch(answer)),
        "choice": bool(question and answer in question.choices),
        "yes-no": fold(answer) in ("yes", "no"),
        "sex": fold(answer) in _SEXES,
    }.get(kind, False)


def personal_variables(session: Session) -> set[str]:
    """Those of another program's variables that tell who took part, or on which day."""
    values: dict[str, set[str]] = defaultdict(set)
    for trial in session.trials if session.info.imported else ():
        for name, value in trial.variables.items():
            values[name].add(value)
    who = session.info.participant
    own_name = None if _CODE.fullmatch(fold(who)) else _words(who)

    def is_personal(name: str, texts: set[str]) -> bool:
        texts = set(map(_without_folders, texts))
        # What changes from trial to trial is about the stimuli, such as a face's sex.
        if len(texts) == 1 and _PERSONAL.search(_words(name)):
            return True
        if len(dates := {_day(text) for text in texts}) == 1 and all(dates):
            return True
        return any(own_name and own_name in _words(text) for text in texts)

    return {name for name, texts in values.items() if name != "task" and is_personal(name, texts)}


def _day(text: str) -> str:
    return found[0] if (found := _DATE.search(text)) else ""


def _words(text: str) -> str:
    """Each between spaces, also those of camelCase."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", text)
    return f" {fold(spaced.strip())} "


def _without_folders(text: str) -> str:
    """A full path names the computer's user."""
    return _FOLDERS.sub("", text)


def public_trials(session: Session, trials: Iterable[Trial[Media]]) -> tuple[Trial[Media], ...]:
    """Some of a session's trials, with nothing personal in their variables."""
    hidden = personal_variables(session)

    def public(variables: Mapping[str, str]) -> frozendict[str, str]:
        return frozendict({n: _without_folders(v) for n, v in variables.items() if n not in hidden})

    return tuple(replace(trial, variables=public(trial.variables)) for trial in trials)


def capped_age(answer: str) -> str:
    old = _SMALL_NUMBER.fullmatch(answer) and float(answer.replace(",", ".")) > MAX_AGE
    return str(MAX_AGE) if old else answer


def tells_the_time(session: Session, first_us: int) -> bool:
    """Whether a clock that starts here may give the date or, in another program, the hour."""
    return first_us > (_HOUR_US if session.info.imported else _DATE_US)
