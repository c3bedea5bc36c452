"""Who has been recorded, how well, and what is missing."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

from gazelab.errors import GazelabError, explained
from gazelab.protocols.assignment import deciding_questions
from gazelab.protocols.schedule import all_planned_trials
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import NO_IMAGE, ImageId
from gazelab.session.folder import Session
from gazelab.session.info import SessionInfo, Source
from gazelab.session.quality import SessionQuality, session_quality
from gazelab.store.locks import in_use
from gazelab.study import Study, clashes, leading_source
from gazelab.study.edits import edits_since, screen_notes
from gazelab.study.freshness import ResultsState, results_state
from gazelab.study.groups import counts_for, group_sizes, misfit_notes, next_group
from gazelab.study.tags import unmarked_notes

STATES = {"recording": "running or cut off", "stopped": "stopped", "complete": "complete"}
"""A session's `status` in words."""


class Coverage(NamedTuple):
    """How many participants have seen each of a task's images of one modality."""

    task: str
    modality: str
    scenes: int
    least: int
    most: int
    fewest: tuple[str, ...]
    """The scenes with the least, unless all have the same."""


@dataclass(frozen=True)
class StudyStatus:
    """The counts are of `source` alone, without what is excluded and interrupted trials."""

    sessions: tuple[tuple[SessionInfo, SessionQuality], ...]
    source: Source
    groups: Mapping[str, int]
    next_group: str | None
    """None where it follows an answer."""
    viewers: Mapping[tuple[str, ImageId], int]
    """By task and image."""
    problems: tuple[str, ...]
    notes: tuple[str, ...]
    without_areas: tuple[str, ...]
    """The scenes of the protocol in which nobody has marked anything."""
    results: ResultsState | None

    @property
    def coverage(self) -> Iterator[Coverage]:
        conditions: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
        for (task, image), viewers in self.viewers.items():
            conditions[task, image.modality][image.scene] = viewers
        for condition, scenes in conditions.items():
            least, most = min(scenes.values()), max(scenes.values())
            fewest = sorted(scene for scene, viewers in scenes.items() if viewers == least < most)
            yield Coverage(*condition, len(scenes), least, most, tuple(fewest))


def sessions_in_use(study: Study) -> list[str]:
    """The folders that a command holds now, as `gazelab run` does while it records."""
    return [folder.name for folder in study.session_folders() if in_use(folder)]


def study_status(
    study: Study, quality_of: Callable[[Session, Protocol], SessionQuality] = session_quality
) -> StudyStatus:
    """Look at every session. One that is damaged or clashes is a problem, not an error.

    `quality_of` reads all of a session's samples, so a caller that asks often may remember it.
    """
    protocol, problems = study.protocol, []
    readable: list[tuple[Session, SessionQuality]] = []
    for folder in study.session_folders():
        try:
            session = Session.open(folder)
            readable.append((session, quality_of(session, protocol)))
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
        kept = ((t, p) for t, p in session.presentations if not t.excluded)
        seen = {(t.task, p.stimulus.image) for t, p in kept if not p.interrupted}
        viewers.update(each for each in seen if each[1] != NO_IMAGE)
    rows = tuple((session.info, quality) for session, quality in readable)
    following = None if deciding_questions(protocol.groups) else next_group(protocol, groups)
    notes = screen_notes(study, counted) + misfit_notes(
        protocol, (s.info for s in counted if s.summary.counts)
    )
    notes += unmarked_notes(study)
    shown = {image.scene for _, image in viewers}
    bare = (n for n, s in study.scenes.items() if n in shown and not (s.all_areas or s.marked))
    return StudyStatus(
        *(rows, source, groups, following, viewers, tuple(problems), tuple(notes), tuple(bare)),
        results_state(study, sessions),
    )
