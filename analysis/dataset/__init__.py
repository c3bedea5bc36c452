"""A study prepared once for every analysis: its tables, and each trial's samples on request."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.dataset.clip_columns import frame_notes
from gazelab.analysis.dataset.clip_frames import FramesOnShow, clip_images, study_frames
from gazelab.analysis.dataset.clip_gaze import ClipGaze, Looks, session_clip_gaze
from gazelab.analysis.dataset.displays import clip_rows, displays_in_motion
from gazelab.analysis.dataset.exclusions import apply_exclusions
from gazelab.analysis.dataset.eye_movements import measure_session, session_hashes
from gazelab.analysis.dataset.responses import response_table
from gazelab.analysis.dataset.samples import SessionSamples, session_samples
from gazelab.analysis.dataset.selection import not_excluded, select
from gazelab.analysis.dataset.session_pupil import pupil_traces, session_pupil
from gazelab.analysis.dataset.trial_tables import TRIAL_ID, movement_tables, trial_table
from gazelab.analysis.dataset.variables import variable_table
from gazelab.analysis.pupil.luminance import LUMINANCE_STEP_S
from gazelab.analysis.pupil.study_pupil import PupilCourses, study_pupil
from gazelab.analysis.threads import in_threads
from gazelab.errors import GazelabError
from gazelab.geometry import Indices, Mask
from gazelab.progress import Progress, silent
from gazelab.protocols.steps import NO_IMAGE
from gazelab.session.blocks import in_order
from gazelab.session.folder import Session
from gazelab.session.gaze import samples_in
from gazelab.session.info import Source
from gazelab.study import Study

T = TypeVar("T")
_PX_PER_SAMPLE = 40
"""A session is held whole, so long ones get fewer threads, as large images do."""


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
    pursuits: pd.DataFrame
    """They are looked for only while a clip is on show."""
    saccades: pd.DataFrame
    blinks: pd.DataFrame
    during: Mapping[str, pd.DataFrame]
    """Those four by name, with all of a display's movements under each of its presentations."""
    pupil: pd.DataFrame
    """For each row of `trials`, the pupil's measures or why there are none, and the luminance."""
    pupil_courses: PupilCourses
    _held: dict[str, tuple[str, dict[Any, Any]]] = field(default_factory=dict, init=False)

    @property
    def read_sessions(self) -> list[Session]:
        return not_excluded(self.sessions)

    @cached_property
    def variables(self) -> pd.DataFrame:
        """For each row of `trials`, what is known of its trial, its scene and its participant."""
        return variable_table(self.study, self.read_sessions, self.trials, self.participants)

    @cached_property
    def is_clip(self) -> Mask:
        """Which rows of `trials` are presentations of clips."""
        return clip_rows(self.trials)

    @cached_property
    def in_motion(self) -> Mask:
        """Which rows of `trials` are clips, or were shown together with one."""
        return displays_in_motion(self.trials)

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

        A pupil in arbitrary units is in `pupil_au` instead. A clip adds the `frame` on show,
        and that frame's own time `clip_s`.
        Only one participant's samples are held at a time, so go through `trials` in its order.
        """
        row = self._row(participant, trial, presentation)
        table = self._of("samples", row, lambda each, _: session_samples(self.study, each))
        if not self.is_clip[row]:
            return table.copy()
        frames = self.frames_on_show(row)
        at = frames.index_at(table["time_s"].to_numpy())
        return table.assign(frame=frames.frame[at], clip_s=frames.clip_s[at])

    def frames_on_show(self, row: int) -> FramesOnShow:
        """Those of a row of `trials`. No gaze is read."""

        def read(session: Session, rows: Indices) -> Iterable[tuple[int, FramesOnShow]]:
            durations_s = self.trials["trial_duration_s"].to_numpy()[rows]
            return enumerate(study_frames(self.study, [session], durations_s))

        return self._of("frames", row, read)

    def clip_gaze(self, row: int) -> ClipGaze:
        """For a row of `trials` that is `in_motion`. One participant is held at a time."""
        if not self.in_motion[row]:
            raise GazelabError(f"Row {row} of the table `trials` is not a presentation of a clip.")

        def read(session: Session, rows: Indices) -> Iterable[tuple[int, ClipGaze]]:
            wanted = {
                place: (self.looks(each), self.frames_on_show(each))
                for place, each in enumerate(rows)
                if self.in_motion[each]
            }
            return session_clip_gaze(self.study, session, wanted)

        return self._of("clip gaze", row, read)

    def looks(self, row: int) -> Looks:
        """All the fixations and pursuits during a row of `trials`, on its image or off it."""
        looks, rows = self._looks
        return Looks._make(values[rows[row]] for values in looks)

    def pupil_trace(self, participant: str, trial: int, presentation: int = 1) -> pd.DataFrame:
        """The pupil from a second before the onset, as recorded and as cleaned.

        The columns are `time_s`, `raw_<eye>` for each eye, `cleaned`, `bridged` and `unit`. The
        baseline is not subtracted. As with `samples`, one participant is held at a time. While a
        clip is on show, there is the screen's `luminance` too.
        """
        settings, row = self.study.protocol.analysis, self._row(participant, trial, presentation)
        table = self._of("pupil", row, lambda each, _: pupil_traces(SessionSamples(each), settings))
        if not (self.in_motion[row] and self.pupil_courses.luminance):
            return table.copy()
        light, time_s = self.pupil_courses.luminance[row], table["time_s"].to_numpy()
        on_show = (time_s >= 0) & (time_s < self.trials["trial_duration_s"].iat[row])
        step = (time_s / LUMINANCE_STEP_S + 1e-6).astype(np.intp).clip(0, len(light) - 1)
        return table.assign(luminance=np.where(on_show, light[step], np.nan))

    def _row(self, *key: Hashable) -> int:
        if key not in self._ids:
            raise _no_such_trial(*key)
        return int(self._ids.get_indexer(pd.MultiIndex.from_tuples([key]))[0])

    def _of(
        self, kind: str, row: int, read: Callable[[Session, Indices], Iterable[tuple[int, T]]]
    ) -> T:
        """`read` gets a session and its rows of `trials`, and gives values by place among those."""
        who = self.trials["participant"].iat[row]
        holder, held = self._held.get(kind, (None, {}))
        if holder != who:
            self._held.pop(kind, None)
            del held
            session, rows = self._by_participant[who]
            held = {rows[place]: value for place, value in read(session, rows)}
            self._held[kind] = session.info.participant, held
        return cast(T, held[row])

    @cached_property
    def _by_participant(self) -> Mapping[Any, tuple[Session, Indices]]:
        sessions: dict[Any, Session] = {each.info.participant: each for each in self.sessions}
        theirs = self.trials.groupby("participant").indices
        return {who: (sessions[who], np.asarray(rows, np.intp)) for who, rows in theirs.items()}

    @cached_property
    def _looks(self) -> tuple[Looks, list[Indices]]:
        fixations, pursuits = self.during["fixations"], self.during["pursuits"]

        def both(name: str, of_pursuit: str = "") -> Any:
            return np.r_[fixations[name].to_numpy(), pursuits[of_pursuit or name].to_numpy()]

        start_px, end_px = (
            both("x_px", f"{end}_x_px") + 1j * both("y_px", f"{end}_y_px")
            for end in ("start", "end")
        )
        index = np.r_[self.trial_index(fixations), self.trial_index(pursuits)]
        pursued = np.arange(len(index)) >= len(fixations)
        looks = Looks(
            both("onset_s"), both("duration_s"), start_px, end_px, pursued, both("at_onset")
        )
        ends = np.bincount(index, minlength=len(self.trials)).cumsum()
        return looks, np.split(np.lexsort((looks.onset_s, index)), ends[:-1])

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
    clips = clip_images(study)
    read = {session.info.participant: session for session in not_excluded(listed)}
    hashes = dict(zip(read, in_order(session_hashes, read.values()), strict=True))

    def measure(session: Session) -> tuple[Arrays, Arrays]:
        samples, info = SessionSamples(session), session.info
        # A session that is being recorded can gain events between reading and hashing them.
        events = session.summary.counts.total()
        inputs = hashes[info.participant], events, info.screen, info.device, info.imported

        def kept(step: tuple[Any, ...], compute: Callable[[], Arrays]) -> Arrays:
            return cache.get((*step, *inputs), compute) if cache else compute()

        of_pupil = "pupil", settings.pupil, settings.time_course.window_s
        of_movements = "movements", method, sorted(clips.intersection(session.images_shown))
        return (
            kept(of_movements, lambda: measure_session(samples, method, clips)),
            kept(of_pupil, lambda: session_pupil(samples, settings)),
        )

    sessions = [session for session in not_excluded(listed) if session.main_trials]
    if any(shown.stimulus.image == NO_IMAGE for s in sessions for _, shown in s.presentations):
        study = study.with_screen()
    room_px = _PX_PER_SAMPLE * max(samples_in(session.folder) for session in sessions) + 1
    measured, pupils = zip(
        *in_threads(measure, sessions, "Finding fixations", progress, px_each=room_px), strict=True
    )
    trials, movements = trial_table(study, sessions, measured)
    trials, participants, exclusions = apply_exclusions(trials, listed, study.protocol)
    tables = {"participants": participants, "trials": trials, "exclusions": exclusions}
    tables["responses"] = response_table(sessions, participants, study.protocol.analysis.exclusions)
    all_listed = movements["listed"].all()
    tables |= movement_tables(trials, movements if all_listed else movements[movements["listed"]])
    has_clips = clip_rows(trials).any()
    on_show = study_frames(study, sessions, trials["trial_duration_s"]) if has_clips else None
    pupil, courses, pupil_notes = study_pupil(study, sessions, pupils, on_show, cache, progress)
    tables["pupil"] = trials[TRIAL_ID].join(pupil)
    notes = *notes, *frame_notes(trials), *pupil_notes
    stamped = with_gaze(tables, gaze)
    during = {name: stamped[name] for name in ("fixations", "pursuits", "saccades", "blinks")}
    if not all_listed:
        during = movement_tables(trials, movements)
    return Dataset(
        study, gaze, notes, listed, hashes, during=during, pupil_courses=courses, **stamped
    )


def with_gaze(tables: Mapping[str, pd.DataFrame], gaze: Source) -> dict[str, pd.DataFrame]:
    """The tables, each with a column `gaze`. `assign` would copy all their other columns."""
    stamped = {name: table.copy(deep=False) for name, table in tables.items()}
    for table in stamped.values():
        table["gaze"] = gaze
    return stamped


def _no_such_trial(participant: Any, trial: Any, presentation: Any) -> GazelabError:
    return GazelabError(
        f"There is no trial {trial} of participant {participant} with a presentation "
        f"{presentation}. The table `trials` lists those that were read."
    )
