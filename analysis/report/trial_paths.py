"""Each presentation's fixations for the page, and what else its trial showed."""

from collections.abc import Hashable, Iterator
from dataclasses import astuple
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.dataset.displays import display_index
from gazelab.analysis.dataset.trial_tables import TRIAL_ID
from gazelab.analysis.report.overview_tables import TASK_AND_MODALITY
from gazelab.analysis.report.wording import titled
from gazelab.analysis.results import Results

_FACTS = [*TRIAL_ID, "scene", *TASK_AND_MODALITY, "trial_duration_s", "loss_percent", "reason"]
_OF_CLIPS = ["fixations", "pursuits", "dropped_clip_frames"]


def trial_paths(results: Results) -> pd.DataFrame:
    """`trials` with a `path` in the scene's pixels, and with what the rest of the trial showed.

    `before` and `after` name the neighbouring displays of its trial. Where several images were
    shown at once, `screen` has them all, and the path in the screen's pixels. A clip has no
    path, since that would lie on no one frame, and an image `beside` a clip is drawn alone.
    """
    dataset, trials = results.dataset, results.trials
    fixations = dataset.during["fixations"]
    numbers = _path(fixations, "x_px", "y_px")
    own_rows = zip(dataset.rows_by_trial(fixations), dataset.is_clip, strict=True)
    paths: list[Any] = [[] if is_clip else numbers[rows].tolist() for rows, is_clip in own_rows]
    displays = display_index(trials)
    firsts = trials.iloc[np.unique(displays, return_index=True)[1]]
    starts = dict(enumerate(firsts[[*TRIAL_ID, "scene"]].to_dict("records")))

    def neighbour(display: int, step: int) -> dict[str, Any] | None:
        own, other = starts[display], starts.get(display + step)
        if other is None or any(own[key] != other[key] for key in ("participant", "trial")):
            return None
        return {"scene": other["scene"], "presentation": other["presentation"]}

    screens = dict(_screens(results))
    columns: dict[str, list[Any]] = {
        "path": paths,
        "before": [neighbour(display, -1) for display in displays],
        "after": [neighbour(display, 1) for display in displays],
        "screen": [screens.get(display) for display in displays],
    }
    facts = trials[_FACTS]
    if dataset.is_clip.any():
        beside = dataset.in_motion & (trials["images_at_once"] > 1)
        facts = facts.join(trials[_OF_CLIPS]).assign(row=np.arange(len(trials)), beside=beside)
    return titled(results, facts).assign(
        **{name: pd.Series(values, trials.index, object) for name, values in columns.items()}
    )


def _path(fixations: pd.DataFrame, x: str, y: str) -> Any:
    """x_px, y_px, onset_ms, duration_ms, and whether it counts, for each fixation."""
    columns = fixations[[x, y, "onset_s", "duration_s", "used"]].to_numpy(float)
    return np.nan_to_num(columns * (1, 1, 1000, 1000, 1)).round().astype(int)


def _screens(results: Results) -> Iterator[tuple[Hashable, dict[str, Any]]]:
    """Each display of several images, by its `display_index`."""
    dataset, trials = results.dataset, results.trials
    several = np.flatnonzero((trials["images_at_once"] > 1) & ~dataset.in_motion)
    if not len(several):
        return
    placed = [
        (session.info.screen, shown)
        for session in dataset.read_sessions
        for _, shown in session.presentations
    ]
    numbers = _path(results.fixations, "screen_x_px", "screen_y_px")
    listed = dataset.rows_by_trial(results.fixations)
    displays = display_index(trials)[several]
    for display, places in pd.Series(several).groupby(displays).indices.items():
        rows = several[places]
        path = numbers[np.concatenate([listed[row] for row in rows])]
        screen = placed[rows[0]][0]
        images = [
            {**shown.stimulus.image._asdict(), "name": shown.name}
            | {"rect": astuple(shown.stimulus.rect)}
            for _, shown in (placed[row] for row in rows)
        ]
        yield (
            display,
            {
                "size": [screen.width_px, screen.height_px],
                "images": images,
                "path": path[path[:, 2].argsort(kind="stable")].tolist(),
            },
        )
