"""The tables of trials, their variables and their eye movements, in each scene's own pixels."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays
from gazelab.geometry import on_image
from gazelab.session.folder import Session
from gazelab.session.imported import screen_of
from gazelab.study import Study

TRIAL_ID = ["participant", "trial", "presentation"]
TRIAL_KEY = ["participant", "group", "trial", "presentation", "task", "scene", "modality"]
"""What every table of trials, or of things in them, begins with."""
_COUNTS = "samples", "frames", "late_frames", "response", "true_count", "count_error"


def trial_table(
    study: Study, sessions: Sequence[Session], measured: Sequence[Arrays]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each presentation, and their eye movements, each with its presentation's index."""
    rows = (
        _rows(study, each, own["quality"]) for each, own in zip(sessions, measured, strict=True)
    )
    trials = pd.DataFrame([row for own in rows for row in own])
    trials = trials.astype(dict.fromkeys(("accuracy_deg", "drift_deg"), float))
    trials = trials.astype(dict.fromkeys(_COUNTS, "Int64"))
    movements = _in_scenes(study, sessions, measured)
    return trials.assign(**_tallies(movements, len(trials))), movements


def _rows(study: Study, session: Session, quality: Any) -> Iterator[dict[str, Any]]:
    # Today's protocol decides, since what was counted can be written down after recording.
    counts = {name: task.counts for name, task in study.protocol.tasks.items() if task.counts}
    figures = (dict(zip(quality.dtype.names, each, strict=True)) for each in quality.tolist())
    for trial in session.trials:
        screen = screen_of(session, trial.run)
        across = screen.px_per_deg
        down = across * (screen.height_px / screen.height_mm) / (screen.width_px / screen.width_mm)
        for number, shown in enumerate(trial.presentations, 1):
            image, rect = shown.stimulus.image, shown.stimulus.rect
            scene, response = study.scenes[image.scene], trial.answer("count")
            tag = counts.get(trial.task) or next(iter(study.protocol.tags), "")
            true_count = None if (areas := scene.tagged(tag)) is None else len(areas)
            scored = trial.task in counts and response is not None and true_count is not None
            yield {
                "participant": session.info.participant,
                "group": session.info.group,
                "trial": trial.number,
                "presentation": number,
                "task": trial.task,
                **image._asdict(),
                **next(figures),
                "accuracy_deg": trial.accuracy_deg,
                "drift_deg": shown.drift_deg,
                "frames": shown.frames,
                "late_frames": shown.late_frames,
                "interrupted": shown.interrupted,
                "response": response,
                "true_count": true_count,
                "image_simulated": scene.images[image.modality].simulated,
                "x_px_per_deg": across * scene.width_px / rect.width_px,
                "y_px_per_deg": down * scene.height_px / rect.height_px,
                "count_error": response - true_count if scored else None,
            }


def _in_scenes(
    study: Study, sessions: Sequence[Session], measured: Sequence[Arrays]
) -> pd.DataFrame:
    found, counts = (
        np.concatenate([each[name] for each in measured])
        for name in ("movements", "movement_counts")
    )
    placed = [shown.stimulus for session in sessions for _, shown in session.presentations]
    points = (np.split(found[name], counts.cumsum()[:-1]) for name in ("x_px", "y_px"))
    in_scenes = []
    for stimulus, screen_x_px, screen_y_px in zip(placed, *points, strict=True):
        shape = study.scenes[stimulus.image.scene].shape
        x_px, y_px = stimulus.rect.to_image_px(screen_x_px, screen_y_px, shape)
        in_scenes.append((x_px, y_px, on_image(x_px, y_px, shape)))
    movements = pd.DataFrame(found, np.arange(len(placed)).repeat(counts))
    movements = movements.rename(columns={"x_px": "screen_x_px", "y_px": "screen_y_px"})
    for name, parts in zip(("x_px", "y_px", "on_image"), zip(*in_scenes, strict=True), strict=True):
        movements[name] = np.concatenate(parts)
    movements["kind"] = movements["kind"].astype("category")
    movements["counted"] = (movements["kind"] == "fixation") & (
        study.protocol.analysis.keep_onset_fixation | ~movements["at_onset"]
    )
    return movements


def _tallies(movements: pd.DataFrame, trials: int) -> dict[str, Any]:
    """All but `on_image_fixations` follow the maps' rule for the fixation at the onset."""

    def total(rows: "pd.Series[bool]", column: str | None = None) -> Any:
        weights = movements[column][rows] if column else None
        return np.bincount(movements.index[rows], weights, trials)

    counted, seen = movements["counted"], movements["on_image"]
    on, off = counted & seen, counted & ~seen
    with np.errstate(invalid="ignore"):
        return {
            "on_image_fixations": total((movements["kind"] == "fixation") & seen),
            "fixations": total(on),
            "mean_fixation_s": total(on, "duration_s") / total(on),
            "off_image_fixations": total(off),
            "off_image_percent": 100 * total(off, "duration_s") / total(counted, "duration_s"),
        }


def movement_tables(trials: pd.DataFrame, movements: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Fixations, saccades and blinks, each row naming its trial. `used` ones go into the maps."""
    included = trials["included"].to_numpy()[movements.index]
    movements = movements.assign(used=movements["counted"] & movements["on_image"] & included)
    own = {
        "fixation": ["x_px", "y_px", "screen_x_px", "screen_y_px", "at_onset", "on_image", "used"],
        "saccade": ["x_px", "y_px", "amplitude_deg"],
        "blink": [],
    }
    tables = {}
    for kind, columns in own.items():
        rows = movements.loc[movements["kind"] == kind, ["onset_s", "duration_s", *columns]]
        keys = trials.loc[rows.index, TRIAL_KEY].reset_index(drop=True)
        tables[f"{kind}s"] = keys.join(rows.reset_index(drop=True))
    return tables


def variable_table(
    study: Study, sessions: Sequence[Session], trials: pd.DataFrame, participants: pd.DataFrame
) -> pd.DataFrame:
    """For each presentation: its key, its trial's own variables, its scene and the answers."""
    own = pd.DataFrame(
        dict(trial.variables) for session in sessions for trial, _ in session.presentations
    )
    answers = participants.set_index("participant").filter(regex="^answer_")
    known = trials[[*TRIAL_KEY, "image_simulated"]].join(answers, on="participant")
    known["scene_source"] = [study.scenes[name].source for name in trials["scene"]]
    return known.join(own.drop(columns=list(known), errors="ignore"))
