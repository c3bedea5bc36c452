"""Which of a study's sessions may be analysed together."""

from collections import defaultdict
from collections.abc import Iterable

from gazelab.errors import GazelabError, ProblemsError, listing
from gazelab.session.folder import Session
from gazelab.session.info import Source
from gazelab.study import Study, leading_source
from gazelab.study.edits import changed_images, changed_procedure, screen_notes


def select(study: Study, source: Source | None) -> tuple[tuple[Session, ...], tuple[str, ...]]:
    """The sessions of `source`, by default the human ones, and notes on the choice."""
    by_source: dict[Source, list[Session]] = defaultdict(list)
    sessions = study.sessions()
    for session in sessions:
        by_source[session.info.source].append(session)
    source = source or leading_source(sessions)
    if source not in by_source:
        raise GazelabError(
            f"{study.folder} has no {f'{source} ' if sessions else ''}sessions. Record one with "
            "gazelab run, or use gazelab import or gazelab simulate."
        )
    notes = [
        f"{len(others)} {other} session(s) are left out, because sources are never pooled. "
        f"Analyse them with --gaze {other}."
        for other, others in by_source.items()
        if other != source
    ]
    active = not_excluded(by_source[source])
    if not any(session.main_trials for session in active):
        raise GazelabError(
            f"{study.folder} has no {source} trial to analyse: every session is excluded or ended "
            "before its first trial, practice aside. See: gazelab status"
        )
    notes += _check_alike(study, active) + screen_notes(study, active)
    return tuple(by_source[source]), tuple(notes)


def not_excluded(sessions: Iterable[Session]) -> list[Session]:
    """Those that the researcher excluded are listed, but not read."""
    return [session for session in sessions if session.info.excluded is None]


def _check_alike(study: Study, sessions: list[Session]) -> list[str]:
    other_images: dict[str, list[str]] = defaultdict(list)
    other_procedure: dict[str, list[str]] = defaultdict(list)
    for session in sessions:
        if images := changed_images(study, session):
            other_images[listing(images)].append(session.info.participant)
        if changes := changed_procedure(study, session):
            other_procedure["; ".join(changes)].append(session.info.participant)
    unlike = [
        f"The protocol has changed since {listing(who)} took part: {changes}."
        for changes, who in other_procedure.items()
    ]
    problems = [
        f"{listing(who)} saw images that the study no longer has as they were: {images}. "
        "Put the originals back, or leave these sessions out with gazelab participant exclude."
        for images, who in other_images.items()
    ]
    if not study.protocol.analysis.pool_unlike_sessions:
        problems += [
            f"{text} Change it back (each session's folder has the protocol as run), leave these "
            "sessions out with gazelab participant exclude, or set analysis.pool_unlike_sessions."
            for text in unlike
        ]
    if problems:
        raise ProblemsError(problems)
    return [f"Unlike sessions are pooled. {text}" for text in unlike]
