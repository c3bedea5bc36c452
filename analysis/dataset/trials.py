"""The tables of trials and of eye movements, in each scene's own pixels."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays
from gazelab.analysis.dataset.eye_movements import KINDS, MOVEMENT_FIGURES, TRIAL_FIGURES
from gazelab.analysis.maps.arrays import on_image
from gazelab.session.folder import Session
from gazelab.session.imported import screen_of
from gazelab.session.trials import Trial
from gazelab.study import Study

TRIAL_KEY = ["participant", "group", "trial", "task", "scene", "modality"]
_COUNTS = "samples", "frames", "late_frames", "response", "vehicles"


def tabulate(
    study: Study, sessions: Sequence[Session], found: Sequence[Arrays]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The trials, and their movements. `trial_row` is a movement's row among the trials."""
    rows: list[dict[str, Any]] = []
    blocks = []
    for session, arrays in zip(sessions, found, strict=True):
        moved = np.array(arrays["movements"])
        placed = np.empty((len(moved), 3))
        x_px, y_px = (moved[:, MOVEMENT_FIGURES.index(name)] for name in ("x_px", "y_px"))
        ends = np.searchsorted(moved[:, 0], range(len(session.trials) + 1))
        for index, trial in enumerate(session.trials):
            own, shape = slice(*ends[index : index + 2]), study.scenes[trial.cell.scene].shape
            x, y = trial.rect.to_image_px(x_px[own], y_px[own], shape)
            placed[own] = np.column_stack([x, y, on_image(x, y, shape)])
        moved[:, 0] += len(rows)
        blocks.append(np.hstack([moved, placed]))
        for trial, figures in zip(session.trials, arrays["trials"].tolist(), strict=True):
            rows.append(_row(study, session, trial, figures))
    trials = pd.DataFrame(rows).astype(dict.fromkeys(("accuracy_deg", "drift_deg"), float))
    trials = trials.astype(dict.fromkeys(_COUNTS, "Int64"))
    # Today's protocol decides, since what was counted can be written down after recording.
    scored = [name for name, task in study.protocol.tasks.items() if task.counts == "vehicles"]
    error = trials["response"] - trials["vehicles"]
    trials["count_error"] = error.where(trials["task"].isin(scored))

    names = [f"screen_{name}" if name.endswith("_px") else name for name in MOVEMENT_FIGURES[1:]]
    movements = pd.DataFrame(
        np.vstack(blocks), columns=["trial_row", *names, "x_px", "y_px", "on_image"]
    ).astype({"trial_row": int, "at_onset": bool, "on_image": bool})
    movements["kind"] = movements["kind"].astype("category").map(dict(enumerate(KINDS)))
    movements["counted"] = (movements["kind"] == "fixation") & (
        study.protocol.analysis.keep_onset_fixation | ~movements["at_onset"]
    )
    movements["used"] = movements["counted"] & movements["on_image"]
    return trials.assign(**_tallies(movements, len(trials))), movements


def _row(study: Study, session: Session, trial: Trial, figures: list[float]) -> dict[str, Any]:
    scene, screen = study.scenes[trial.cell.scene], screen_of(session, trial.run)
    across = screen.px_per_deg
    down = across * (screen.height_px / screen.height_mm) / (screen.width_px / screen.width_mm)
    return {
        "participant": session.info.participant,
        "group": session.info.group,
        "trial": trial.number,
        "task": trial.cell.task,
        "scene": trial.cell.scene,
        "modality": trial.cell.modality,
        **dict(zip(TRIAL_FIGURES, figures, strict=True)),
        "accuracy_deg": trial.accuracy_deg,
        "drift_deg": trial.drift_deg,
        "frames": trial.frames,
        "late_frames": trial.late_frames,
        "interrupted": trial.interrupted,
        "response": trial.response,
        "vehicles": None if scene.vehicles is None else len(scene.vehicles),
        "image_simulated": scene.images[trial.cell.modality].simulated,
        "x_px_per_deg": across * scene.width_px / trial.rect.width_px,
        "y_px_per_deg": down * scene.height_px / trial.rect.height_px,
    }


def _tallies(movements: pd.DataFrame, trials: int) -> dict[str, Any]:
    """All but `on_image_fixations` follow the maps' rule for the fixation at the onset."""

    def total(rows: "pd.Series[bool]", column: str | None = None) -> Any:
        weights = movements[column][rows] if column else None
        return np.bincount(movements["trial_row"][rows], weights, trials)

    counted, used = movements["counted"], movements["used"]
    off_image = counted & ~used
    with np.errstate(invalid="ignore"):
        return {
            "on_image_fixations": total((movements["kind"] == "fixation") & movements["on_image"]),
            "fixations": total(used),
            "mean_fixation_s": total(used, "duration_s") / total(used),
            "off_image_fixations": total(off_image),
            "off_image_percent": 100
            * total(off_image, "duration_s")
            / total(counted, "duration_s"),
        }


def movement_tables(trials: pd.DataFrame, movements: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Fixations, saccades and blinks, each row naming its trial."""
    own = {
        "fixation": ["x_px", "y_px", "screen_x_px", "screen_y_px", "at_onset", "on_image", "used"],
        "saccade": ["x_px", "y_px", "amplitude_deg"],
        "blink": [],
    }
    tables = {}
    for kind, columns in own.items():
        rows = movements[movements["kind"] == kind].reset_index(drop=True)
        keys = trials[TRIAL_KEY].take(rows["trial_row"].to_numpy()).reset_index(drop=True)
        tables[f"{kind}s"] = keys.join(rows[["onset_s", "duration_s", *columns]])
    return tables
