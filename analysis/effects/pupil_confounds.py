"""What else could make the pupil differ between an effect's levels: light, gaze and duration."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd

from gazelab.analysis.dataset import Dataset
from gazelab.analysis.effects.selection import effect_rows
from gazelab.analysis.pupil.luminance import LUMINANCE_STEP_S
from gazelab.errors import ArgumentError
from gazelab.protocols.schema.effects import Effect
from gazelab.protocols.schema.pupil import PUPIL_CHANGES, PUPIL_MEASURES

LUMINANCE_RATIO = 1.03
GAZE_DEG = 1.0
DURATION_RATIO = 1.05
_PLACE = ["x_deg", "y_deg", "from_centre_deg"]


def with_pupil_notes(
    effects: pd.DataFrame, dataset: Dataset, observations: pd.DataFrame
) -> pd.DataFrame:
    """The table of effects, with these cautions added to the `note` of each on the pupil."""
    notes = dict(zip(effects["effect"], effects["note"], strict=True))
    places = cache(lambda: _places(dataset))
    for name, typed in dataset.study.protocol.effects.items():
        effect = typed.spelled_as(observations.columns)
        if effect.measure in PUPIL_MEASURES:
            with suppress(ArgumentError):  # The effect has it as its reason.
                rows = effect_rows(observations, effect).dropna(subset=effect.measure)
                notes[name] = " ".join(
                    [notes[name] or "", *_cautions(dataset, effect, rows, places)]
                ).strip()
    return effects.assign(note=list(notes.values()))


def _cautions(
    dataset: Dataset, effect: Effect, rows: pd.DataFrame, all_places: Callable[[], pd.DataFrame]
) -> Iterator[str]:
    """Each goes by the size of a difference, not by its p: one that chance made still acts."""
    if rows["level"].nunique() < len(effect.cells) or effect.measure not in PUPIL_CHANGES:
        return
    places = all_places().reindex(dataset.trial_index(rows)).set_axis(rows.index)
    figures = rows[["luminance", "trial_duration_s"]].astype(float).join(places)
    by_participant = figures.groupby([rows["level"], rows["participant"]], observed=True).mean()
    means = by_participant.groupby("level", observed=True).mean()

    def listed(column: str, form: str) -> str:
        return "; ".join(f"{level}: {form.format(mean)}" for level, mean in means[column].items())

    if means["luminance"].max() > LUMINANCE_RATIO * means["luminance"].min():
        yield (
            f"The levels differ in luminance ({listed('luminance', '{:.3g}')}, where white is 1). "
            "Light narrows the pupil, so that alone can make or hide this effect."
        )
    elif (second := _unlike_light_s(dataset, rows)) is not None:
        yield (
            f"The levels are alike in mean luminance, but differ at times, most {second} to "
            f"{second + 1} s after the onset. Light narrows the pupil, so that alone can shape "
            "its time course and its peak."
        )
    x, y, from_centre = (means[name].to_numpy() for name in _PLACE)
    apart_deg = max(np.hypot(x - x[:, None], y - y[:, None]).max(), np.ptp(from_centre))
    if apart_deg > GAZE_DEG:
        yield (
            f"The levels differ in where people looked, by {apart_deg:.1f}° on average. A pupil "
            "seems smaller as the eye turns from the camera, and follows the light where it looks."
        )
    durations_s, settings = means["trial_duration_s"], dataset.study.protocol.analysis.pupil
    if not settings.window_s and durations_s.max() > DURATION_RATIO * durations_s.min():
        yield (
            f"The levels differ in duration ({listed('trial_duration_s', '{:.2f} s')}), so the "
            "pupil is measured over different times. Set analysis.pupil.window_s."
        )


def _unlike_light_s(dataset: Dataset, rows: pd.DataFrame) -> int | None:
    """The second in which the levels' clips differ most in light, if they do so by too much."""
    index, light = dataset.trial_index(rows), dataset.pupil_courses.luminance
    if not (light and dataset.in_motion[index].any()):
        return None
    steps = pd.DataFrame([light[row] for row in index], rows.index)
    own = steps.groupby([rows["level"], rows["participant"]], observed=True).mean()
    by_step = own.groupby("level", observed=True).mean().T
    means = by_step.groupby(by_step.index // round(1 / LUMINANCE_STEP_S)).mean().T
    excess = means.max() - LUMINANCE_RATIO * means.min()
    return int(excess.idxmax()) if excess.max() > 0 else None


def _places(dataset: Dataset) -> pd.DataFrame:
    """By row of `trials`, the mean of `_PLACE` on the screen, over the pupil's window."""
    window_s = dataset.study.protocol.analysis.pupil.window_s or (0, np.inf)
    places = _fixated_places(dataset, window_s).reindex(dataset.trials.index)
    shown = ((s, each.stimulus) for s in dataset.read_sessions for _, each in s.presentations)
    for row, (session, placed) in enumerate(shown):
        if dataset.in_motion[row]:  # A pursuit has no one place, so its samples are taken.
            gaze, shape = dataset.clip_gaze(row), dataset.study.scenes[placed.image.scene].shape
            at = (gaze.look >= 0) & (gaze.time_s >= window_s[0]) & (gaze.time_s < window_s[1])
            screen_px = placed.rect.to_screen_px(gaze.x_px[at], gaze.y_px[at], shape)
            x, y = session.info.screen.to_deg(*screen_px)
            weights = gaze.duration_s[at]
            places.loc[row] = np.array([x, y, np.hypot(x, y)]) @ weights / (weights.sum() or np.nan)
    return places


def _fixated_places(dataset: Dataset, window_s: tuple[float, float]) -> pd.DataFrame:
    fixations = dataset.during["fixations"]
    start_s, x_px, y_px = (
        fixations[n].to_numpy() for n in ("onset_s", "screen_x_px", "screen_y_px")
    )
    weights = (start_s + fixations["duration_s"].to_numpy()).clip(*window_s) - start_s.clip(
        *window_s
    )
    x, y, theirs = (
        np.empty(len(x_px)),
        np.empty(len(x_px)),
        fixations.groupby("participant").indices,
    )
    for session in dataset.read_sessions:
        if (own := theirs.get(session.info.participant)) is not None:
            x[own], y[own] = session.info.screen.to_deg(x_px[own], y_px[own])
    weighted = pd.DataFrame(
        np.column_stack([x, y, np.hypot(x, y)]) * weights[:, None], columns=_PLACE
    )
    sums = weighted.assign(weight=weights).groupby(dataset.trial_index(fixations)).sum()
    return sums[_PLACE].div(sums["weight"], axis=0)
