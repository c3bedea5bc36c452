"""One trial's rows of `trials.csv`, from the analysis's own code, without the rest of the study."""

from dataclasses import dataclass

import pandas as pd

from gazelab.analysis.dataset.clip_frames import clip_images
from gazelab.analysis.dataset.exclusions import trial_reasons
from gazelab.analysis.dataset.eye_movements import measure_session
from gazelab.analysis.dataset.samples import SessionSamples
from gazelab.analysis.dataset.trial_tables import trial_table
from gazelab.session.folder import Session
from gazelab.session.trials import Trial
from gazelab.study import Study


@dataclass(frozen=True)
class OneTrial(Session):
    """A session as if it had no other trial."""

    only: Trial

    @property
    def main_trials(self) -> list[Trial]:
        return [self.only]


@dataclass(frozen=True)
class TrialFigures:
    """Of several displays, the worst. NaN is not measured."""

    loss_percent: float
    rms_s2s_deg: float
    rate_hz: float
    fixations: int
    """On all its images, as counted in the maps."""
    pursuits: int | None
    dropped_frames: int | None
    """Both are None without a clip, and the frames also without a log."""
    broken_rules: tuple[str, ...]
    """The protocol's reasons to leave out its gaze, or that of a display."""


def trial_figures(study: Study, samples: SessionSamples) -> TrialFigures | None:
    """`samples` are those of a `OneTrial`. None if the study lacks one of its images."""
    study, session, settings = study.with_screen(), samples.session, study.protocol.analysis
    for scene, modality in (shown.stimulus.image for _, shown in session.presentations):
        if scene not in study.scenes or modality not in study.scenes[scene].images:
            return None
    measured = measure_session(samples, settings.fixations, clip_images(study))
    rows, _ = trial_table(study, [session], [measured])
    broken = (rule for own in trial_reasons(rows, settings.exclusions) for rule in own)
    return TrialFigures(
        float(rows["loss_percent"].max()),
        float(rows["rms_s2s_deg"].max()),
        float(rows["rate_hz"].max()),
        int(rows["fixations"].sum()),
        _total(rows, "pursuits"),
        _total(rows, "dropped_clip_frames"),
        tuple(dict.fromkeys(broken)),
    )


def _total(rows: pd.DataFrame, column: str) -> int | None:
    return int(rows[column].sum()) if column in rows and rows[column].notna().any() else None
