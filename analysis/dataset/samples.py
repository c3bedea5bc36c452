"""One presentation's samples: time from its onset, position in the scene, and pupil."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from gazelab.analysis.dataset.eye_movements import CONTEXT_S
from gazelab.analysis.fixations.both_eyes import gaze_px, pupil_mm
from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.errors import GazelabError
from gazelab.session.folder import Session
from gazelab.session.gaze import FIXATIONS_FILE, Gaze, read_gaze
from gazelab.session.quality import TrialGaze, trial_gaze
from gazelab.study import Study

_SessionGaze = tuple[Mapping[int, Gaze], list[TrialGaze]]


class SampleReader:
    """Reads a session when one of its trials is asked for, and keeps it until another's is."""

    def __init__(self, study: Study) -> None:
        self._study = study
        self._held: dict[str, _SessionGaze] = {}

    def read(self, session: Session, trial: int, presentation: int) -> pd.DataFrame:
        """A row for each sample that arrived, with the eyes combined as for the fixations."""
        runs, assigned = self._gaze_of(session)
        own = [each for each in assigned if each.trial.number == trial][presentation - 1]
        onset_s, placed = own.presentation.onset_us / 1e6, own.presentation.stimulus
        run = runs.get(own.trial.run, own.gaze)
        around = run.between(onset_s - CONTEXT_S, onset_s + own.duration_s + CONTEXT_S)
        around = around.only(own.trial.eyes)
        clock = SampleClock(around.time_s, 1 / (own.rate_hz or 1), None)
        px = gaze_px(
            around, clock, as_pro_lab=self._study.protocol.analysis.fixations == "tobii-ivt"
        )
        rows = np.searchsorted(around.time_s, onset_s) + np.arange(len(own.gaze.time_s))
        shape = self._study.scenes[placed.image.scene].shape
        x_px, y_px = placed.rect.to_image_px(px.real[rows], px.imag[rows], shape)
        return pd.DataFrame(
            {
                "time_s": (own.gaze.time_s - onset_s).round(6),
                "x_px": x_px,
                "y_px": y_px,
                "pupil_mm": pupil_mm(around, clock)[rows],
            }
        )

    def _gaze_of(self, session: Session) -> _SessionGaze:
        who = session.info.participant
        if (session.folder / FIXATIONS_FILE).exists():
            raise GazelabError(
                f"Participant {who} was imported from fixations, and has no samples. "
                "Use the table `fixations`, or import a recording that holds the samples."
            )
        if (held := self._held.get(who)) is None:
            self._held.clear()  # First, so that two sessions are never in memory together.
            runs = read_gaze(session.folder, session.info.screen, pupils=True)
            held = self._held[who] = runs, trial_gaze(session, runs)
        return held
