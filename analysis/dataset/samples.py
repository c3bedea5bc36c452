"""Each presentation's samples: time from its onset, position in the scene, and pupil."""

from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd

from gazelab.analysis.dataset.eye_movements import stretches
from gazelab.analysis.fixations.both_eyes import gaze_px
from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.pupil.cleaning import mean_of_eyes
from gazelab.errors import GazelabError
from gazelab.session.folder import Session
from gazelab.session.gaze import FIXATIONS_FILE, read_gaze
from gazelab.study import Study


def session_samples(
    study: Study, session: Session
) -> Iterator[tuple[tuple[int, int], pd.DataFrame]]:
    """(trial, presentation), and a row for each sample with the eyes combined as for fixations."""
    if (session.folder / FIXATIONS_FILE).exists():
        raise GazelabError(
            f"Participant {session.info.participant} was imported from fixations, and has no "
            "samples. Use the table `fixations`, or import a recording that holds the samples."
        )
    as_pro_lab = study.protocol.analysis.fixations == "tobii-ivt"
    pupil_column = session.info.device.pupil_column
    runs = read_gaze(session.folder, session.info.screen, pupil=pupil_column)
    presented: Counter[int] = Counter()
    for gaze, shown in stretches(session, runs):
        clock = SampleClock(gaze.time_s, 1 / (shown[0].rate_hz or 1), None)
        px, pupil = gaze_px(gaze, clock, as_pro_lab=as_pro_lab), mean_of_eyes(gaze.pupils, clock)
        for each in shown:
            onset_s, placed = each.presentation.onset_us / 1e6, each.presentation.stimulus
            rows = np.searchsorted(gaze.time_s, onset_s) + np.arange(len(each.gaze.time_s))
            shape = study.scenes[placed.image.scene].shape
            x_px, y_px = placed.rect.to_image_px(px.real[rows], px.imag[rows], shape)
            time_s = (each.gaze.time_s - onset_s).round(6)
            columns = {"time_s": time_s, "x_px": x_px, "y_px": y_px, pupil_column: pupil[rows]}
            presented[each.trial.number] += 1
            yield (each.trial.number, presented[each.trial.number]), pd.DataFrame(columns)
