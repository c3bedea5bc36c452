"""Whose gaze a recording holds. A session keeps no earlier id, so only the gaze can tell."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

from gazelab.analysis.importing.repeats.same_gaze import SAME_ONSET_US, GazeTrail
from gazelab.analysis.readers.formats.gazelab_session import runs_of
from gazelab.analysis.readers.recording import Recording, span_us
from gazelab.errors import GazelabError, listing
from gazelab.files import fold
from gazelab.session.folder import Session
from gazelab.session.imported import id_from_file

_EXPORTS = "gazelab", "BIDS"
"""Formats whose ids gazelab may have made up."""


def named_by_file(run: Recording, participant_typed: bool) -> bool:
    return not (run.unnamed or participant_typed or run.format in _EXPORTS)


@dataclass(eq=False)
class _Viewer:
    """The recordings that go by one name."""

    runs: Sequence[Recording]
    named: bool
    """The name is the one that the gaze file states. Two such names are taken for two people."""

    @property
    def name(self) -> str:
        return self.runs[0].participant

    @cached_property
    def spans_us(self) -> dict[str, list[tuple[int, int]]]:
        """When each scene was shown."""
        spans_us = defaultdict(list)
        for shown in (shown for run in self.runs for shown in run.showings):
            spans_us[shown.stimulus.image.scene].append(span_us(shown))
        return spans_us

    @cached_property
    def trails(self) -> list[GazeTrail]:
        return [GazeTrail.of(run) for run in self.runs]

    @cached_property
    def trail(self) -> GazeTrail:
        return GazeTrail.joined(self.trails)

    def repeats(self, other: "_Viewer") -> bool:
        """Recordings too short for a telling stretch count only if all of them come again."""
        again = (any(mine.begins_with(theirs) for mine in self.trails) for theirs in other.trails)
        return all(again) or self.trail.shares_stretch(other.trail)


def identify(
    recordings: Sequence[Recording],
    sessions: Iterable[Session],
    *,
    participant_typed: bool,
    images_typed: bool,
) -> tuple[list[Recording], list[str]]:
    """The recordings, each under the id of the session that has some of its gaze; and notes."""
    grouped: dict[tuple[str, str], list[Recording]] = defaultdict(list)
    for run in recordings:
        grouped[fold(run.participant), run.where if run.unnamed else ""].append(run)
    people = [_Viewer(runs, named_by_file(runs[0], participant_typed)) for runs in grouped.values()]

    def comparable(person: _Viewer, scenes: Collection[str], source: str) -> bool:
        return person.runs[0].source == source and (
            images_typed or bool(person.spans_us.keys() & scenes)
        )

    notes: list[str] = []
    holders: dict[_Viewer, list[Session]] = defaultdict(list)
    for session in sessions:
        scenes = session.info.stimulus_hashes
        rivals = [
            each
            for each in people
            if comparable(each, scenes, session.info.source) and _worth_reading(session, each)
        ]
        if rivals and (runs := list(runs_of(session, positions_only=True).values())):
            stored = _Viewer(runs, id_from_file(session))
            for person in (each for each in rivals if each.repeats(stored)):
                holders[person].append(session)
    known: list[Recording] = []
    for person in people:
        owner = _owner(person, holders[person], notes)
        known += (replace(r, participant=owner, unnamed=False) if owner else r for r in person.runs)
    for a, b in combinations((each for each in people if not holders[each]), 2):
        one_file = a.runs[0].where.rpartition(" (")[0] == b.runs[0].where.rpartition(" (")[0]
        if (a.named and b.named and one_file) or not comparable(a, b.spans_us, b.runs[0].source):
            continue
        if a.trail.shares_stretch(b.trail):
            if not (a.named and b.named):
                raise GazelabError(
                    f"{a.runs[0].where} and {b.runs[0].where} hold the same gaze, so they are two "
                    "exports of one recording. Import only one of them."
                )
            notes.append(_twins(b.name, [a.name]))
    return known, notes


def _worth_reading(session: Session, person: _Viewer) -> bool:
    """Reading every session's samples would make each import slower than the one before.

    Two names that the files state stay two people whatever their gaze. To point out a copy among
    those, it is enough to look where a scene began or ended at one time in both, as in a copy.
    """
    apart = fold(person.name) != fold(session.info.participant)
    if not (apart and person.named and id_from_file(session) and person.runs[0].has_samples):
        return True
    return any(
        min(abs(onset_us - shown.onset_us), abs(offset_us - (shown.offset_us or 0)))
        <= SAME_ONSET_US
        for _, shown in session.presentations
        for onset_us, offset_us in person.spans_us.get(shown.stimulus.image.scene, ())
    )


def _owner(person: _Viewer, holders: Sequence[Session], notes: list[str]) -> str | None:
    """The id under which the study has this person, if it has any of their gaze."""
    named = {each.info.participant: id_from_file(each) for each in holders}
    others = [name for name in named if fold(name) != fold(person.name)]
    known = len(others) < len(named)
    owners = [name for name in others if not (known or (named[name] and person.named))]
    if len(owners) > 1:
        raise GazelabError(
            f"{person.runs[0].where} holds gaze of {listing(owners)}. Import one person's "
            "recordings at a time, and give that person's id with --participant."
        )
    if owners:
        notes.append(f"{person.name} is the study's participant {owners[0]}: the gaze is the same.")
    elif others:
        notes.append(_twins(person.name, others))
    return person.name if known else next(iter(owners), None)


def _twins(name: str, others: Sequence[str]) -> str:
    return (
        f"{name} has the same gaze as {listing(others)}, though the files name them apart. If "
        "they are one person, remove one with gazelab participant withdraw."
    )
