"""A study prepared once for every analysis: its tables, and each trial's samples on request."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.dataset.exclusions import apply_exclusions
from gazelab.analysis.dataset.eye_movements import measure_session, session_hashes
from gazelab.analysis.dataset.responses import response_table
from gazelab.analysis.dataset.samples import PresentationTables, SessionSamples, session_samples
from gazelab.analysis.dataset.selection import not_excluded, select
from gazelab.analysis.dataset.session_pupil import pupil_traces, session_pupil
from gazelab.analysis.dataset.trial_tables import TRIAL_ID, movement_tables, trial_table
from gazelab.analysis.dataset.variables import variable_table
from gazelab.analysis.pupil.study_pupil import PupilCourses, study_pupil
from gazelab.analysis.threads import in_threads
from gazelab.errors import GazelabError
from gazelab.geometry import Indices
from gazelab.progress import Progress, silent
from gazelab.protocols.steps import NO_IMAGE
from gazelab.session.folder import Session
from gazelab.session.info import Source
from gazelab.study import Study


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """The tables join on `participant`, `trial` and `presentation`."""

    study: Study
    """Its scenes include the screen, if a trial had no image."""
    gaze: Source
    """Where the gaze came from. Every table repeats it in its last column."""
    notes: tuple[str, ...]
    """What a reader must know about which sessions went in."""
    sessions: tuple[Session, ...]
    """With those that the researcher excluded, which are listed but not read."""
    sha256: Mapping[str, Mapping[str, str]]
    """By participant, the hash of each file that was read."""

    participants: pd.DataFrame
    trials: pd.DataFrame
    """A row for each presentation, excluded ones too. Practice is in no table."""
    exclusions: pd.DataFrame
    responses: pd.DataFrame
    """With their trials' variables, excluded ones too."""
    fixations: pd.DataFrame
    """Each is listed once: of several images, under the one that it lies on or nearest to."""
    saccades: pd.DataFrame
    blinks: pd.DataFrame
    during: Mapping[str, pd.DataFrame]
    """Those three by name, with all of a display's movements under each of its presentations."""
    pupil: pd.DataFrame
    """For each row of `trials`, the pupil's measures or why there are none, and the luminance."""
    pupil_courses: PupilCourses
    _held: dict[str, tuple[str, dict[tuple[int, int], pd.DataFrame]]] = field(
        default_factory=dict, init=False
    )

    @property
    def read_sessions(self) -> list[Session]:
        return not_excluded(self.sessions)

    @cached_property
    def variables(self) -> pd.DataFrame:
        """For each row of `trials`, what is known of its trial, its scene and its participant."""
        return variable_table(self.study, self.read_sessions, self.trials, self.participants)

    def trial_index(self, table: pd.DataFrame) -> Indices:
        """For each row of a table such as `fixations`, the row of `trials` that it belongs to."""
        index = self._ids.get_indexer(pd.MultiIndex.from_frame(table[TRIAL_ID]))
        if (index < 0).any():
            raise _no_such_trial(*table[TRIAL_ID].iloc[index.argmin()])
        return np.asarray(index)

    def rows_by_trial(self, table: pd.DataFrame) -> list[Indices]:
        """For each row of `trials`, the positions of its rows in such a table."""
        index = self.trial_index(table)
        ends = np.bincount(index, minlength=len(self.trials)).cumsum()
        return np.split(index.argsort(kind="stable"), ends[:-1])

    def samples(self, participant: str, trial: int, presentation: int = 1) -> pd.DataFrame:
        """`time_s` from the onset, `x_px` and `y_px` in the scene, and `pupil_mm`. NaN is lost.

        A pupil in arbitrary units is in `pupil_au` instead.
        Only one participant's samples are held at a time, so go through `trials` in its order.
        """
        key = participant, trial, presentation
        return self._of_presentation(
            "samples", lambda each: session_samples(self.study, each), *key
        )

    def pupil_trace(self, participant: str, trial: int, presentation: int = 1) -> pd.DataFrame:
        """The pupil from a second before the onset, as recorded and as cleaned.

        The columns are `time_s`, `raw_<eye>` for each eye, `cleaned`, `bridged` and `unit`. The
        baseline is not subtracted. As with `samples`, one participant is held at a time.
        """
        settings, key = self.study.protocol.analysis, (participant, trial, presentation)
        return self._of_presentation(
            "pupil", lambda each: pupil_traces(SessionSamples(each), settings), *key
        )

    def _of_presentation(
        self,
        kind: str,
        tables: Callable[[Session], PresentationTables],
        participant: str,
        trial: int,
        presentation: int,
    ) -> pd.DataFrame:
        if (participant, trial, presentation) not in self._ids:
            raise _no_such_trial(participant, trial, presentation)
        if self._held.get(kind, (None,))[0] != participant:
            self._held.pop(kind, None)
            session = next(each for each in self.sessions if each.info.participant == participant)
            self._held[kind] = participant, dict(tables(session))
        return self._held[kind][1][trial, presentation].copy()

    @cached_property
    def _ids(self) -> pd.MultiIndex:
        return pd.MultiIndex.from_frame(self.trials[TRIAL_ID])


def prepare_dataset(
    study: Study | str | os.PathLike[str],
    *,
    gaze: Source | None = None,
    cache: Cache | None = None,
    progress: Progress = silent,
) -> Dataset:
    """Find a study's eye movements and apply its exclusions. Without a cache, nothing is written.

    `gaze` picks the sessions: human ones by default, if there are any.
    """
    study = study if isinstance(study, Study) else Study.open(study)
    listed, notes = select(study, gaze)
    gaze, method = listed[0].info.source, study.protocol.analysis.fixations
    settings = study.protocol.analysis
    hashes = {session.info.participant: session_hashes(session) for session in not_excluded(listed)}

    def measure(session: Session) -> tuple[Arrays, Arrays]:
        samples, info = SessionSamples(session), session.info
        # A session that is being recorded can gain events between reading and hashing them.
        events = len(session.events)
        inputs = hashes[info.participant], events, info.screen, info.device, info.imported

        def kept(step: tuple[Any, ...], compute: Callable[[], Arrays]) -> Arrays:
            return cache.get((*step, *inputs), compute) if cache else compute()

        of_pupil = "pupil", settings.pupil, settings.time_course.window_s
        return (
            kept(("movements", method), lambda: measure_session(samples, method)),
            kept(of_pupil, lambda: session_pupil(samples, settings)),
        )

    sessions = [session for session in not_excluded(listed) if session.main_trials]
    if any(shown.stimulus.image == NO_IMAGE for s in sessions for _, shown in s.presentations):
        study = study.with_screen()
    measured, pupils = zip(
        *in_threads(measure, sessions, "Finding fixations", progress), strict=True
    )
    trials, movements = trial_table(study, sessions, measured)
    trials, participants, exclusions = apply_exclusions(trials, listed, study.protocol)
    tables = {"participants": participants, "trials": trials, "exclusions": exclusions}
    tables["responses"] = response_table(sessions, participants, study.protocol.analysis.exclusions)
    tables |= movement_tables(trials, movements[movements["listed"]])
    pupil, courses, pupil_notes = study_pupil(study, sessions, pupils, cache, progress)
    tables["pupil"], notes = trials[TRIAL_ID].join(pupil), (*notes, *pupil_notes)
    stamped = {name: table.assign(gaze=gaze) for name, table in tables.items()}
    during = {name: stamped[name] for name in ("fixations", "saccades", "blinks")}
    if not movements["listed"].all():
        during = movement_tables(trials, movements)
    return Dataset(
        study, gaze, notes, listed, hashes, during=during, pupil_courses=courses, **stamped
    )


def _no_such_trial(participant: Any, trial: Any, presentation: Any) -> GazelabError:
    return GazelabError(
        f"There is no trial {trial} of participant {participant} with a presentation "
        f"{presentation}. The table `trials` lists those that were read."
    )
