"""A study of clips, and sessions whose gaze and frames are known."""

import numpy as np

from gazelab.geometry import Rect
from gazelab.session.columns import write_columns
from gazelab.session.frames import ShownFrames, write_shown_frames
from gazelab.stimuli.areas import Area
from tests.analysis.lab_trials import add_trials, at_us, shown, trial
from tests.videos import dot_clip, dot_px, make_clip_study

SIZE, LENGTH_S, RATE_HZ = (160, 120), 3, 25
RECT = Rect(240, 0, 1440, 1080)


def on_dot(time_s):
    return np.subtract(dot_px(np.asarray(time_s, float), LENGTH_S), 0.5)


def box(x_px, y_px, size_px=16, kind="rectangle"):
    corner = {"left_px": x_px - size_px / 2, "top_px": y_px - size_px / 2}
    return {kind: {**corner, "width_px": size_px, "height_px": size_px}}


def dot_area(delay_s=0, **more):
    times_s = 0, LENGTH_S
    keyframes = [{"time_s": t, **box(*dot_px(t - delay_s, LENGTH_S))} for t in times_s]
    return Area.model_validate({"keyframes": keyframes, **more})


def clip_study(folder, areas, edit=None, write=lambda path: dot_clip(path, LENGTH_S, RATE_HZ)):
    return make_clip_study(folder, write, areas=areas, edit=edit)


def clip_trial(number, scene="s01", duration_s=LENGTH_S, **variables):
    return trial(number, [shown(number, scene, RECT, duration_s)], **variables)


def flips(number, stall_s=(0, 0), duration_s=LENGTH_S):
    """The log of a 50 Hz screen, which does not flip during the stall."""
    time_s = np.arange(round(duration_s * 50)) / 50
    time_s = time_s[(time_s <= stall_s[0]) | (time_s >= stall_s[1])]
    frame = (time_s * RATE_HZ + 1e-6).astype(np.int64)
    time_us = at_us(number) + np.rint(time_s * 1e6).astype(np.int64)
    return 1, number, 1, ShownFrames(time_us, frame, frame / RATE_HZ)


def add_viewing(study, participant, trials, gaze, log=None, noise_px=0.05, pupil=None, **info):
    """`gaze(number, time_s)` gives x and y in the scene, from a second before each onset."""
    add_trials(study, participant, trials, **info)
    folder, random = study.sessions_folder / participant, np.random.default_rng(len(participant))
    time_s = np.arange(-100, 500) / 100 + 0.003
    time_us = np.concatenate([at_us(t.number) + np.rint(time_s * 1e6).astype(int) for t in trials])
    px = np.hstack([np.broadcast_arrays(*gaze(t.number, time_s), time_s)[:2] for t in trials])
    x_px, y_px = RECT.to_screen_px(*random.normal(px, noise_px), SIZE[::-1])
    columns = {"run": np.ones(len(time_us), int), "system_time_us": time_us}
    columns |= {"left_x_norm": x_px / 1920, "left_y_norm": y_px / 1080}
    if pupil:
        columns["left_pupil_mm"] = np.concatenate([pupil(t.number, time_s) for t in trials])
    (folder / "gaze.tsv").unlink()
    write_columns(folder / "gaze.tsv", columns)
    write_shown_frames(folder, log or ())
    return folder
