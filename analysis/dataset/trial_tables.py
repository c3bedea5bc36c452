"""The tables of trials and of their eye movements, in each scene's own pixels."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays
from gazelab.analysis.dataset.clip_columns import clip_columns
from gazelab.analysis.dataset.displays import display_index, displays_in_motion, listed_once
from gazelab.geometry import Rect, Screen, on_image
from gazelab.protocols.schedule import all_planned_trials
from gazelab.protocols.steps import NO_IMAGE, CountStep
from gazelab.session.folder import Session
from gazelab.session.imported import screen_of
from gazelab.study import Study

TRIAL_ID = ["participant", "trial", "presentation"]
TRIAL_KEY = ["participant", "group", "trial", "presentation", "task", "scene", "modality"]
"""What every table of trials, or of things in them, begins with."""
CountedTags = Mapping[tuple[str, Hashable], str]
"""The tag that a count is scored against, by task and, with steps, by the trial's variables."""
_TALLIED = ["kind", "duration_s", "counted", "on_image"]
_COUNTS = "samples", "frames", "late_frames", "response", "true_count"


def trial_table(
    study: Study, sessions: Sequence[Session], measured: Sequence[Arrays]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each presentation, and the eye movements during each, under its index."""
    tags, pairs = counted_tags(study), zip(sessions, measured, strict=True)
    trials = _by_column(row for s, own in pairs for row in _rows(study, tags, s, own["quality"]))
    trials = trials.astype(dict.fromkeys(("accuracy_deg", "drift_deg"), float))
    trials = trials.astype(dict.fromkeys(_COUNTS, "Int64"))
    of_clips = clip_columns(study, sessions, trials, trials.pop("counted_tag"))
    trials = trials.assign(**of_clips)
    # One count does not say how many there were in each of several images.
    alone = trials.groupby(["participant", "trial"])["presentation"].transform("size") == 1
    scored = trials.pop("scored") & alone
    trials["count_error"] = (trials["response"] - trials["true_count"]).where(scored)
    movements = _in_scenes(study, sessions, measured, trials)
    tallies = _tallies(
        movements.loc[movements["listed"], _TALLIED], trials, trials.pop("in_the_way")
    )
    if not of_clips:
        del tallies["pursuits"], tallies["pursuit_s"]
    return trials.assign(**tallies), movements


def trial_count(rows: pd.DataFrame) -> int:
    """How many trials these presentations, or things in them, belong to."""
    return len(rows[["participant", "trial"]].drop_duplicates())


def counted_tags(study: Study) -> CountedTags:
    """Today's protocol decides, since it can be written down after recording."""
    tasks = study.protocol.tasks
    tags: dict[tuple[str, Hashable], str] = {
        (n, None): t.counts for n, t in tasks.items() if t.counts
    }
    if any(step.kind == "count" for task in tasks.values() for step in task.steps):
        for trial in all_planned_trials(study.protocol):
            for step in trial.steps:
                if isinstance(step, CountStep) and step.tag:
                    tags[trial.task, _identity(trial.variables)] = step.tag
    return tags


def _identity(variables: Mapping[str, str]) -> Hashable:
    return frozenset(item for item in variables.items() if item[1])


def _rows(
    study: Study, tags: CountedTags, session: Session, quality: Any
) -> Iterator[dict[str, Any]]:
    usual_tag = study.protocol.box_tag or ""
    figures = (dict(zip(quality.dtype.names, each, strict=True)) for each in quality.tolist())
    screens = {run: screen_of(session, run) for run in {each.run for each in session.main_trials}}
    px_per_deg = {run: _px_per_deg(screen) for run, screen in screens.items()}
    for trial in session.main_trials:
        screen, (across, down) = screens[trial.run], px_per_deg[trial.run]
        tag = tags.get((trial.task, None)) or tags.get((trial.task, _identity(trial.variables)))
        onsets_us = [shown.onset_us for shown in trial.presentations]
        for number, shown in enumerate(trial.presentations, 1):
            image, rect = shown.stimulus.image, shown.stimulus.rect
            scene = study.scenes[image.scene]
            areas = scene.tagged(tag or usual_tag)
            yield {
                "participant": session.info.participant,
                "group": session.info.group,
                "trial": trial.number,
                "presentation": number,
                "task": trial.task,
                **image._asdict(),
                "presentation_name": shown.name,
                "display": sorted({*onsets_us}).index(shown.onset_us) + 1,
                "images_at_once": onsets_us.count(shown.onset_us) * (image != NO_IMAGE),
                **next(figures),
                "accuracy_deg": trial.accuracy_deg,
                "drift_deg": shown.drift_deg,
                "frames": shown.frames,
                "late_frames": shown.late_frames,
                "interrupted": shown.interrupted,
                "response": trial.answer("count"),
                "true_count": None if areas is None else len(areas),
                "counted_tag": tag or usual_tag,
                "scored": bool(tag),
                "in_the_way": onsets_us.count(shown.onset_us) == 1
                and 0 <= screen.width_px / 2 - rect.left_px <= rect.width_px
                and 0 <= screen.height_px / 2 - rect.top_px <= rect.height_px,
                "image_simulated": scene.images[image.modality].simulated,
                "x_px_per_deg": across * scene.width_px / rect.width_px,
                "y_px_per_deg": down * scene.height_px / rect.height_px,
            }


def _by_column(rows: Iterable[Mapping[str, Any]]) -> pd.DataFrame:
    """Rows with the same keys. To hold them all as they come would take several times the room."""
    columns = defaultdict(list)
    for row in rows:
        for name, value in row.items():
            columns[name].append(value)
    return pd.DataFrame(columns)


def _px_per_deg(screen: Screen) -> tuple[float, float]:
    """Across and down, since a pixel need not be square."""
    across, px_per_mm = screen.px_per_deg, screen.width_px / screen.width_mm
    return across, across * (screen.height_px / screen.height_mm) / px_per_mm


def _in_scenes(
    study: Study, sessions: Sequence[Session], measured: Sequence[Arrays], trials: pd.DataFrame
) -> pd.DataFrame:
    fields = measured[0]["movements"].dtype.names or ()
    found = {
        name: np.concatenate([each["movements"][name] for each in measured]) for name in fields
    }
    counts = np.concatenate([each["movement_counts"] for each in measured])
    placed = [shown.stimulus for session in sessions for _, shown in session.presentations]
    index = np.arange(len(placed)).repeat(counts)
    # Each movement gets its own rectangle and shape, so that one call places them all.
    rects = np.array([list(vars(each.rect).values()) for each in placed])[index].T
    shapes: Any = np.array([study.scenes[each.image.scene].shape for each in placed])[index].T
    x_px, y_px = Rect(*rects).to_image_px(found["x_px"], found["y_px"], shapes)
    screen_px, inside = np.array([found["x_px"], found["y_px"]]), on_image(x_px, y_px, shapes)
    found |= {
        "screen_x_px": found["x_px"],
        "screen_y_px": found["y_px"],
        "x_px": x_px,
        "y_px": y_px,
    }
    for end in ("start", "end"):
        x, y = f"{end}_x_px", f"{end}_y_px"
        found[x], found[y] = Rect(*rects).to_image_px(found[x], found[y], shapes)
    movements = pd.DataFrame({**found, "kind": pd.Categorical(found["kind"])}, index, copy=False)
    distance_px = np.hypot(*(screen_px - screen_px.clip(rects[:2], rects[:2] + rects[2:])))
    listed = listed_once(movements, trials, np.where(inside, 0, distance_px + 1))
    movements["on_image"], movements["listed"] = inside & listed, listed
    # A pursuit follows something in the clip, even if it began where the cross was.
    movements["counted"] = (movements["kind"] == "pursuit") | (
        (movements["kind"] == "fixation")
        & (study.protocol.analysis.keep_onset_fixation | ~movements["at_onset"])
    )
    return movements


def _tallies(
    movements: pd.DataFrame, trials: pd.DataFrame, in_the_way: "pd.Series[bool]"
) -> dict[str, Any]:
    """All but the first two follow the maps' rule for the fixation at the onset.

    Only a lone image on the screen's centre is `in_the_way`. Not to look at any other is a result,
    so there a fixation anywhere shows that the eyes were tracked. A pursuit shows it as well.
    """

    def total(rows: "pd.Series[bool]", column: str | None = None) -> Any:
        weights = movements[column][rows] if column else None
        return np.bincount(movements.index[rows], weights, len(trials))

    def display_s(rows: "pd.Series[bool]") -> Any:
        return np.bincount(displays, total(rows, "duration_s"))[displays]

    displays = display_index(trials)
    sought = displays_in_motion(trials) & trials["samples"].notna().to_numpy()
    counted, seen = movements["counted"], movements["on_image"]
    every, pursued = movements["kind"] == "fixation", movements["kind"] == "pursuit"
    on, off, looks = counted & every & seen, counted & ~seen, every | pursued
    with np.errstate(invalid="ignore"):
        return {
            "on_image_fixations": total(every & seen),
            "judged_fixations": np.where(in_the_way, total(looks & seen), total(looks)),
            "fixations": total(on),
            "mean_fixation_s": total(on, "duration_s") / total(on),
            "off_image_fixations": total(off & every),
            "off_image_percent": 100 * display_s(off) / display_s(counted),
            "pursuits": pd.Series(total(pursued & seen), dtype="Int64").where(sought),
            "pursuit_s": np.where(sought, total(pursued & seen, "duration_s"), np.nan),
        }


def movement_tables(trials: pd.DataFrame, movements: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A table of each kind, with rows that name their trials. `used` ones go into the maps."""
    included = trials["included"].to_numpy()[movements.index]
    movements = movements.copy(deep=False)  # `assign` would copy every column.
    movements["used"] = movements["counted"] & movements["on_image"] & included
    own = {
        "fixation": ["x_px", "y_px", "screen_x_px", "screen_y_px", "at_onset", "on_image", "used"],
        "pursuit": [
            *("x_px", "y_px", "start_x_px", "start_y_px", "end_x_px", "end_y_px"),
            *("amplitude_deg", "speed_deg_s", "at_onset", "on_image", "used"),
        ],
        "saccade": ["x_px", "y_px", "amplitude_deg"],
        "blink": [],
    }
    tables = {}
    for kind, columns in own.items():
        rows = movements.loc[movements["kind"] == kind, ["onset_s", "duration_s", *columns]]
        tables[f"{kind}s"] = with_trial_keys(trials, rows)
    return tables


def with_trial_keys(trials: pd.DataFrame, rows: pd.DataFrame) -> pd.DataFrame:
    """Rows whose index is that of their trials, each with its `TRIAL_KEY` in front."""
    keys = trials.loc[rows.index, TRIAL_KEY].reset_index(drop=True)
    return keys.join(rows.reset_index(drop=True))
