"""Who has been recorded, how well, and what is missing."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from gazelab.errors import GazelabError, explained
from gazelab.protocols.assignment import deciding_questions
from gazelab.protocols.schedule import all_planned_trials
from gazelab.protocols.steps import NO_IMAGE, ImageId
from gazelab.session.folder import Session
from gazelab.session.info import SessionInfo, Source
from gazelab.session.quality import SessionQuality, session_quality
from gazelab.study import Study, clashes, leading_source
from gazelab.study.edits import edits_since, screen_notes
from gazelab.study.groups import counts_for, group_sizes, misfit_notes, next_group


@dataclass(frozen=True)
class StudyStatus:
    """The counts are of `source` alone, without excluded participants and interrupted trials."""

    sessions: tuple[tuple[SessionInfo, SessionQuality], ...]
    source: Source
    groups: Mapping[str, int]
    next_group: str | None
    """None where it follows an answer."""
    viewers: Mapping[tuple[str, ImageId], int]
    """By task and image."""
    problems: tuple[str, ...]
    notes: tuple[str, ...]


def study_status(study: Study) -> StudyStatus:
    """Look at every session. One that is damaged or clashes is a problem, not an error."""
    protocol, problems = study.protocol, []
    readable: list[tuple[Session, SessionQuality]] = []
    for folder in study.session_folders():
        try:
            session = Session.open(folder)
            readable.append((session, session_quality(session, protocol)))
        except (GazelabError, OSError) as error:
            problems.append(explained(error))
    sessions = [session for session, _ in readable]
    problems += clashes(sessions)
    source = leading_source(sessions)
    counted = [session for session in sessions if counts_for(session.info, source)]
    problems += edits_since(study, counted)

    groups = group_sizes(protocol, (session.info for session in counted), source)
    planned = (trial for trial in all_planned_trials(protocol) if not trial.practice)
    viewers = Counter({(trial.task, image): 0 for trial in planned for image in trial.images})
    for session in counted:  # Whoever sees an image several times is one viewer of it.
        seen = {(t.task, p.stimulus.image) for t, p in session.presentations if not p.interrupted}
        viewers.update(each for each in seen if each[1] != NO_IMAGE)
    rows = tuple((session.info, quality) for session, quality in readable)
    following = None if deciding_questions(protocol.groups) else next_group(protocol, groups)
    notes = screen_notes(study, counted) + misfit_notes(
        protocol, (s.info for s in counted if s.events)
    )
    return StudyStatus(rows, source, groups, following, viewers, tuple(problems), tuple(notes))
