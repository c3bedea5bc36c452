"""Displays: the presentations of a trial that begin together, and so share their gaze."""

import numpy as np
import pandas as pd

from gazelab.geometry import Floats, Indices, Mask

DISPLAY_ID = ["participant", "trial", "display"]


def display_index(trials: pd.DataFrame) -> Indices:
    """For each row of `trials`, the number of its display among all of the study's."""
    return np.asarray(trials.groupby(DISPLAY_ID, sort=False).ngroup(), np.intp)


def clip_rows(trials: pd.DataFrame) -> Mask:
    """Which rows of `trials` are presentations of clips."""
    if "clip_frames" not in trials:
        return np.zeros(len(trials), bool)
    return trials["clip_frames"].notna().to_numpy()


def displays_in_motion(trials: pd.DataFrame) -> Mask:
    """Which rows of `trials` are clips, or were shown together with one."""
    displays = display_index(trials)
    return np.isin(displays, displays[clip_rows(trials)])


def listed_once(movements: pd.DataFrame, trials: pd.DataFrame, distance_px: Floats) -> Mask:
    """Of each movement's rows, one for each image of its display, that of the nearest image.

    Where images overlap, it is the one that was drawn last. A blink goes to the first.
    """
    own = np.ones(len(movements), bool)
    shared = np.flatnonzero(trials["images_at_once"].to_numpy()[movements.index] > 1)
    rows, distance_px = movements.index.to_numpy()[shared], distance_px[shared]
    keys = movements[["kind", "onset_s"]].iloc[shared].assign(display=display_index(trials)[rows])
    order = np.lexsort((np.where(distance_px == 0, -rows, rows), distance_px))
    own[shared[order]] = ~keys.iloc[order].duplicated().to_numpy()
    return own
