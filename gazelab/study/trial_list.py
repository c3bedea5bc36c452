"""A session's trials at a glance, and which of a study's trials went worst."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from gazelab.protocols.schema.procedure import CalibrationSettings
from gazelab.protocols.steps import NO_IMAGE
from gazelab.session.folder import Session
from gazelab.session.quality import SampledFigures, sampled_figures
from gazelab.study import leading_source
from gazelab.study.groups import counts_for


@dataclass(frozen=True)
class ListedTrial:
    """The loss and the drift are those of its worst display, and None where unknown."""

    participant: str
    trial: int
    task: str
    scenes: tuple[str, ...]
    practice: bool
    interrupted: bool
    excluded: str | None
    loss_percent: float | None
    drift_deg: float | None
    accuracy_deg: float | None
    past_limits: tuple[str, ...]
    """Which of those three are past the limits in the protocol's calibration settings."""
    badness: float
    """The sum of those three as shares of their limits, and one more if it was interrupted."""


def list_trials(
    session: Session, limits: CalibrationSettings, losses_percent: Sequence[float] = ()
) -> list[ListedTrial]:
    """`losses_percent` are those of `sampled_figures`. Without them no sample need be read."""
    losses: dict[int, list[float]] = defaultdict(list)
    for (trial, _), loss in zip(session.presentations, losses_percent, strict=False):
        losses[trial.number].append(loss)
    listed = []
    for trial in session.trials:
        images = (shown.stimulus.image for shown in trial.presentations)
        drifts = (shown.drift_deg for shown in trial.presentations if shown.drift_deg is not None)
        figures = {
            "loss_percent": max(losses[trial.number], default=None),
            "drift_deg": max(drifts, default=None),
            "accuracy_deg": trial.accuracy_deg,
        }
        shares = {
            name: (value or 0) / max(getattr(limits, f"max_{name}"), 1e-6)
            for name, value in figures.items()
        }
        listed.append(
            ListedTrial(
                session.info.participant,
                trial.number,
                trial.task,
                tuple(dict.fromkeys(image.scene for image in images if image != NO_IMAGE)),
                trial.practice,
                trial.interrupted,
                trial.excluded,
                **figures,
                past_limits=tuple(name for name, share in shares.items() if share > 1),
                badness=sum(shares.values()) + trial.interrupted,
            )
        )
    return listed


def worst_first(
    sessions: Iterable[Session],
    limits: CalibrationSettings,
    figures_of: Callable[[Session], SampledFigures] = sampled_figures,
) -> list[ListedTrial]:
    """The trials of those whom `gazelab status` counts, without the practice."""
    source = leading_source(sessions := list(sessions))
    counted = (session for session in sessions if counts_for(session.info, source))
    listed = (row for s in counted for row in list_trials(s, limits, figures_of(s).losses_percent))
    return sorted((row for row in listed if not row.practice), key=lambda row: -row.badness)
