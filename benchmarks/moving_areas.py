"""The time and memory that measuring many moving areas takes, as the clip grows longer.

    python benchmarks/moving_areas.py [SECONDS ...]

One viewer, sampled at 1200 Hz, follows one thing after another. A new one appears every second and
stays for five, so the work should grow in line with the clip's length.
"""

import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

from gazelab.analysis import prepare_dataset
from gazelab.analysis.areas.area_tables import area_tables
from gazelab.session.columns import write_columns
from gazelab.session.info import Device
from gazelab.stimuli.areas.tracks import tracked_area
from gazelab.stimuli.scenes import write_scenes
from gazelab.study import Study
from tests.analysis.clip_trials import RECT, SIZE, clip_trial
from tests.analysis.lab_trials import add_trials, at_us
from tests.videos import make_clip_study, numbered_clip

RATE_HZ, FRAME_HZ, STAYS_S = 1200, 25, 5


def centre_px(thing, time_s):
    return 15 + 26 * (time_s - thing), 15 + 22 * (thing % STAYS_S) + 0 * time_s


def viewed_study(folder, length_s):
    study = make_clip_study(folder, lambda path: numbered_clip(path, length_s * FRAME_HZ))
    areas = {}
    for thing in range(length_s):
        times_s = np.arange(thing * FRAME_HZ, min(thing + STAYS_S, length_s) * FRAME_HZ) / FRAME_HZ
        corners = np.transpose(centre_px(thing, times_s)) - 8
        boxes = np.c_[corners, np.full_like(corners, 16)]
        areas[f"thing {thing}"] = tracked_area(times_s, boxes, tags=["things"])
    first = study.scenes["s01"].revised(areas=areas)
    write_scenes(study.stimuli_folder, {**study.scenes, "s01": first})
    study = Study.open(folder)
    device = Device(model="test", rate_hz=RATE_HZ)
    add_trials(study, "p1", [clip_trial(1, duration_s=length_s)], device=device)
    time_s = np.arange(length_s * RATE_HZ) / RATE_HZ
    scene_px = np.random.default_rng(0).normal(centre_px(time_s // 1, time_s), 0.1)
    x_px, y_px = RECT.to_screen_px(*scene_px, SIZE[::-1])
    columns = {"run": np.ones(len(time_s), int)}
    columns["system_time_us"] = at_us(1) + np.rint(time_s * 1e6).astype(np.int64)
    (path := study.sessions_folder / "p1" / "gaze.tsv").unlink()
    write_columns(path, columns | {"left_x_norm": x_px / 1920, "left_y_norm": y_px / 1080})
    return study


def main():
    for length_s in map(int, sys.argv[1:] or (60, 600)):
        with tempfile.TemporaryDirectory() as folder:
            dataset = prepare_dataset(viewed_study(Path(folder) / "study", length_s))
            start_s = time.process_time()
            areas = area_tables(dataset, dataset.study.scenes)["areas"].set_index("area")
            took_s = time.process_time() - start_s
            tracemalloc.start()
            area_tables(dataset, dataset.study.scenes)
            peak_mb = tracemalloc.get_traced_memory()[1] / 1e6
            tracemalloc.stop()
        print(
            f"{length_s} s and areas: {took_s:.1f} s of CPU, {peak_mb:.0f} MB, "
            f"{areas.loc['all things', 'dwell_percent']:.1f}% of dwell on them, and at most "
            f"{areas['visits'].drop('all things').max()} visit to one"
        )


if __name__ == "__main__":
    main()
