"""Who has been recorded, how well, and what is missing."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from gazelab.errors import GazelabError, explained, listing
from gazelab.protocols.schedule import least_filled_group
from gazelab.protocols.schema.protocol import Cell
from gazelab.session.folder import Session
from gazelab.session.info import SessionInfo, Source
from gazelab.session.quality import SessionQuality, session_quality
from gazelab.study import Study, clashes, leading_source


@dataclass(frozen=True)
class StudyStatus:
    """The counts are of `source` alone, without excluded participants and interrupted trials."""

    sessions: tuple[tuple[SessionInfo, SessionQuality], ...]
    source: Source
    groups: Mapping[str, int]
    next_group: str
    viewers: Mapping[Cell, int]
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
    counted = [s for s in sessions if s.info.source == source and s.info.excluded is None]
    changes: dict[str, list[str]] = {}
    for session in counted:
        images = [
            f"the image {image} is not the one shown" for image in study.changed_images(session)
        ]
        for change in study.changed_procedure(session) + images:
            changes.setdefault(change, []).append(session.info.participant)
    problems += [f"Since {listing(who)} took part, {change}." for change, who in changes.items()]

    groups = Counter(dict.fromkeys(protocol.groups, 0))
    viewers = Counter({cell: 0 for group in protocol.groups for cell in protocol.cells(group)})
    for session in counted:
        groups[session.info.group] += 1
        viewers.update({trial.cell for trial in session.trials if not trial.interrupted})
    rows = tuple((session.info, quality) for session, quality in readable)
    following = least_filled_group(protocol, groups.elements())
    notes = study.screen_notes(counted)
    return StudyStatus(rows, source, groups, following, viewers, tuple(problems), tuple(notes))
