"""What a dataset may say about people, unless the researcher asks for more."""

import re
from collections.abc import Iterable

from gazelab.files import fold, sha256
from gazelab.protocols.schema.procedure import Question
from gazelab.session.folder import Session
from gazelab.session.gaze import FIXATIONS_FILE, GAZE_FILE

MAX_AGE = 89
# Two letters may be initials, and more digits a date of birth or a student's number.
_CODE = re.compile(
    r"([a-z]|id|pp|vp|sub|subj|subject|participant|pilot|sim|test)?[ _.-]?\d{1,4}[a-z]?|anon\d{6}",
    re.ASCII,
)
_SMALL_NUMBER = re.compile(r"[+-]?\d{1,4}([.,]\d+)?")
_SEXES = {"f", "m", "o", "d", "w", "female", "male", "other", "diverse", "intersex", "non-binary"}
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


def capped_age(answer: str) -> str:
    old = _SMALL_NUMBER.fullmatch(answer) and float(answer.replace(",", ".")) > MAX_AGE
    return str(MAX_AGE) if old else answer


def tells_the_time(session: Session, first_us: int) -> bool:
    """Whether a clock that starts here may give the date or, in another program, the hour."""
    return first_us > (_HOUR_US if session.info.imported else _DATE_US)
