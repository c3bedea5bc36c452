"""Gaze with known fixations, and the files that other programs would save it in."""

import io

import numpy as np
import pandas as pd
from PIL import Image

from gazelab.files import sha256

SCREEN = {"screen_px": (1920, 1080), "screen_mm": (528, 297), "distance_mm": 650}
OPTIONS = ("--screen-px", "1920x1080", "--screen-mm", "528x297", "--distance-mm", "650")
POINTS = [(400, 300), (1500, 350), (960, 800), (500, 700)]


def samples(points=POINTS, seed=0, start_ms=5000):
    """Half a second on each point at 100 Hz."""
    px = np.repeat(points, 50, axis=0) + np.random.default_rng(seed).normal(
        0, 2, (len(points) * 50, 2)
    )
    time_ms = start_ms + 10 * np.arange(len(px))
    return pd.DataFrame({"time_ms": time_ms, "x_px": px[:, 0].round(2), "y_px": px[:, 1].round(2)})


def saved(path, table, **options):
    table.to_csv(path, index=False, **options)
    return path


def printed(result):
    return pd.read_csv(io.StringIO(result.stdout))


def assert_found(fixations, start_s=5, points=POINTS):
    """Loosely in time: the points jump, and a detector allows each saccade its real duration."""
    np.testing.assert_allclose(fixations[["x_px", "y_px"]], points, atol=2)
    expected_s = start_s + 0.5 * np.arange(len(points))
    np.testing.assert_allclose(fixations["onset_s"], expected_s, atol=0.1, rtol=0)
    np.testing.assert_allclose(fixations["duration_s"], 0.5, atol=0.12)


def pictures(folder, *names, size=(1920, 1080)):
    folder.mkdir(exist_ok=True)
    for name in names:
        Image.new("L", size, sum(name.encode()) % 256).save(folder / name)
    return folder


def pro_lab(media, participant="P1", seed=0, recording="Recording1"):
    """An export in which each of `media` is shown for two seconds in a 1280x960 rectangle."""
    parts = []
    for number, name in enumerate(media):
        onset_ms = 1000 + 3000 * number
        gaze = samples(np.add(POINTS, 30 * seed), 100 * seed + number, onset_ms + 4)
        shown = {
            "Recording timestamp": gaze["time_ms"],
            "Sensor": "Eye Tracker",
            "Gaze point X": gaze["x_px"].round(),
            "Gaze point Y": gaze["y_px"].round(),
            "Presented Media name": name,
            "Presented Media width": 1280,
            "Presented Media height": 960,
            "Presented Media position X (DACSpx)": 320,
            "Presented Media position Y (DACSpx)": 60,
        }
        start, end = (
            {"Recording timestamp": [at], "Event": f"ImageStimulus{edge}", "Event value": name}
            for at, edge in ((onset_ms, "Start"), (onset_ms + 2000, "End"))
        )
        parts += map(pd.DataFrame, (start, shown, end))
    about = {"Participant name": participant, "Recording name": recording}
    about |= {"Recording resolution width": 1920, "Recording resolution height": 1080}
    return pd.concat(parts, ignore_index=True).assign(**about)


def snapshot(folder):
    """Every file's hash and every folder, but for the locks."""
    paths = (path for path in folder.rglob("*") if ".locks" not in path.parts)
    return {path: path.is_file() and sha256(path) for path in paths}


def seen(trial):
    """The scene, modality and task of a session's trial of one image."""
    [shown] = trial.presentations
    return (*shown.stimulus.image, trial.task)
