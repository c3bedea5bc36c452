"""Whether one participant's recordings hold a viewing twice."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations, product

import numpy as np

from gazelab.analysis.importing.repeats.same_gaze import GazeTrail, same_viewing
from gazelab.analysis.readers.formats.gazelab_session import runs_of
from gazelab.analysis.readers.recording import Media, Recording, span_us
from gazelab.errors import GazelabError
from gazelab.files import fold
from gazelab.protocols.steps import ImageId
from gazelab.session.folder import Session
from gazelab.session.trials import Presentation


def is_copy(run: Recording, other: Recording) -> bool:
    """Whether two recordings have the same gaze in the same trials."""
    mine, theirs = (
        [(span_us(s), s.stimulus.image) for s in each.showings] for each in (run, other)
    )
    return (
        mine == theirs
        and np.array_equal(run.time_us, other.time_us)
        and run.source == other.source
        and GazeTrail.of(run).equals(GazeTrail.of(other))
    )


def has_copies(session: Session, runs: Sequence[Recording]) -> bool:
    """Whether all of these were imported into the session, as far as that shows before placing."""
    if not session.info.imported or any(run.in_image_px for run in runs):
        return False
    onsets_us = {trial.onset_us for trial in session.trials}
    if not all(trial.onset_us in onsets_us for run in runs for trial in run.trials):
        return False  # And its samples need not be read.
    stored = runs_of(session, positions_only=True).values()
    return all(any(is_copy(run, old) for old in stored) for run in runs)


def check_no_repeat(
    who: str, before: Sequence[Recording], new: Sequence[Recording], *, images_typed: bool
) -> None:
    """Raise if a new recording holds a viewing that another of this participant's holds too."""
    files: dict[str, list[tuple[Recording, GazeTrail]]] = defaultdict(list)
    for run in (*before, *new) if len(before) + len(new) > 1 else ():
        files[run.where].append((run, GazeTrail.of(run)))
    for a, b in (*combinations(files, 2), *((w, w) for w in files.keys() & {r.where for r in new})):
        mine, theirs = _viewings(files[a]), _viewings(files[b])
        verdicts = [
            any(same)
            for image in mine.keys() & theirs.keys()
            if (
                same := [
                    same_viewing(*one, *other)
                    for one, other in product(mine[image], theirs[image])
                    if one[0] is not other[0]
                ]
            )
        ]
        repeated = 2 * sum(verdicts) >= len(verdicts) > 0
        if not repeated and a != b and (verdicts or images_typed):
            first, second = (GazeTrail.joined([trail for _, trail in files[w]]) for w in (a, b))
            repeated = first.shares_stretch(second) or second.begins_with(first)
        if repeated:
            raise GazelabError(
                f"{b} and {a} hold the same viewing by {who}, so they are two exports of one "
                "recording. Import only one of them. To correct or extend what was imported for "
                f"{who} before, give all of this participant's files and --replace."
            )


def _viewings(
    runs: Sequence[tuple[Recording, GazeTrail]],
) -> dict[ImageId, list[tuple[GazeTrail, Presentation[Media]]]]:
    by_image = defaultdict(list)
    for run, trail in runs:
        for shown in run.showings:
            by_image[shown.stimulus.image].append((trail, shown))
    return by_image


def without_copies(recordings: Sequence[Recording], notes: list[str]) -> list[Recording]:
    """Each recording once, though two of the files hold it. It adds to `notes`."""
    alike: dict[object, list[Recording]] = defaultdict(list)
    kept = []
    for run in recordings:
        others = alike[len(run.time_us), float(np.nansum(list(run.columns.values())[2]))]
        for other in others:
            one_person = fold(run.participant) == fold(other.participant)
            if (one_person or (run.unnamed and other.unnamed)) and is_copy(run, other):
                if other.where != run.where:
                    notes.append(f"{run.where} repeats {other.where}, and is left out.")
                break
        else:
            others.append(run)
            kept.append(run)
    return kept
