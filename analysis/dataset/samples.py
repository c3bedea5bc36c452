"""A session's samples, read once for all that is made of them, and cut into presentations."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count, groupby

import numpy as np
import pandas as pd

from gazelab.analysis.fixations.both_eyes import gaze_px
from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.pupil.cleaning import mean_of_eyes
from gazelab.errors import GazelabError
from gazelab.session.folder import Session
from gazelab.session.gaze import FIXATIONS_FILE, Gaze, read_gaze
from gazelab.session.quality import NO_GAZE, TrialGaze, trial_gaze
from gazelab.session.stretches import Stretch
from gazelab.study import Study

_CONTEXT_S = 2  # Gaze around the trials, so that whole fixations and blinks are seen at their ends.
_SAMPLES_AT_ONCE = 500_000
PresentationTables = Iterator[tuple[int, pd.DataFrame]]
"""Each with the place of its presentation among the session's."""


@dataclass
class SessionSamples:
    """The file is read when it is first needed."""

    session: Session
    samples_at_once: int = _SAMPLES_AT_ONCE
    stretch: Stretch | None = None
    """If given, no other samples are read."""
    positions_only: bool = False
    """Without the eyes' places and the pupils, the samples take less than half the room."""
    _held: tuple[dict[int, Gaze], list[TrialGaze]] | None = field(default=None, init=False)

    @property
    def exist(self) -> bool:
        """They do not, if the session was imported from ready fixations."""
        return not (self.session.folder / FIXATIONS_FILE).exists()

    def stretches(self) -> Iterator[tuple[Gaze, list[TrialGaze]]]:
        """The gaze around presentations that share a run, their eyes and a rate, and those.

        A long session comes a few trials at a time, which bounds the memory.
        """
        assigned = self._read()[1]
        batches = np.cumsum([len(each.gaze.time_s) for each in assigned]) // self.samples_at_once
        for _, block in groupby(
            zip(assigned, batches, strict=True),
            lambda pair: (pair[0].trial.run, pair[0].trial.eyes, pair[0].rate_hz, pair[1]),
        ):
            shown = [each for each, _ in block]
            start_s = min(each.presentation.onset_us / 1e6 for each in shown)
            end_s = max(each.presentation.onset_us / 1e6 + each.duration_s for each in shown)
            yield self.around(shown[0], start_s, end_s), shown

    def around(self, shown: TrialGaze, start_s: float, end_s: float) -> Gaze:
        """The gaze in a presentation's run and of its eyes, from a little before to after."""
        run = self._read()[0].get(shown.trial.run, shown.gaze)
        return run.between(start_s - _CONTEXT_S, end_s + _CONTEXT_S).only(shown.trial.eyes)

    def of_run(self, run: int) -> Gaze:
        """Of every eye that was recorded."""
        return self._read()[0].get(run, NO_GAZE)

    def _read(self) -> tuple[dict[int, Gaze], list[TrialGaze]]:
        # Before Python 3.12, a cached_property would let only one thread read at a time.
        if self._held is None:
            folder, info = self.session.folder, self.session.info
            if not self.exist:
                raise GazelabError(
                    f"Participant {info.participant} was imported from fixations, and has no "
                    "samples. Use the table `fixations`, or import a recording that holds the "
                    "samples."
                )
            area = None if self.positions_only else info.device.display_area
            pupil = None if self.positions_only else info.device.pupil_column
            runs = read_gaze(folder, info.screen, area, pupil=pupil, stretch=self.stretch)
            self._held = runs, trial_gaze(self.session, runs)
        return self._held


def session_samples(study: Study, session: Session) -> PresentationTables:
    """A row for each sample, with the eyes combined as for fixations."""
    as_pro_lab = study.protocol.analysis.fixations.method == "tobii-ivt"
    pupil_column = session.info.device.pupil_column
    places = count()
    for gaze, shown in SessionSamples(session).stretches():
        clock = SampleClock(gaze.time_s, 1 / (shown[0].rate_hz or 1), None)
        px, pupil = gaze_px(gaze, clock, as_pro_lab=as_pro_lab), mean_of_eyes(gaze.pupils, clock)
        for each in shown:
            onset_s, placed = each.presentation.onset_us / 1e6, each.presentation.stimulus
            rows = np.searchsorted(gaze.time_s, onset_s) + np.arange(len(each.gaze.time_s))
            shape = study.scenes[placed.image.scene].shape
            x_px, y_px = placed.rect.to_image_px(px.real[rows], px.imag[rows], shape)
            time_s = (each.gaze.time_s - onset_s).round(6)
            columns = {"time_s": time_s, "x_px": x_px, "y_px": y_px, pupil_column: pupil[rows]}
            yield next(places), pd.DataFrame(columns)
