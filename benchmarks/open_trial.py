"""How long a trial of an hour-long 1200 Hz session takes to open on the Review page.

    python -m benchmarks.open_trial [--minutes 60] [--trial-s 5] [--browser]

It writes a session with every column of a recording, and starts `gazelab open` on it. Each time
covers the page, the trial and its image. The first is the server's first request of all. With
`--browser` it is headless Chromium's time from the navigation until the trial is drawn, while the
server also reads the whole session for the list's figures of loss.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode
from urllib.request import ProxyHandler, build_opener

import numpy as np

from gazelab.experiment.recorder import Recorder
from gazelab.new_study import create_study
from gazelab.protocols.steps import ImageId
from gazelab.session.folder import new_session
from gazelab.session.gaze import EYE_COLUMNS
from gazelab.session.info import Device, DisplayArea, SessionInfo
from gazelab.session.trial_events import events_of
from gazelab.session.trials import PlacedImage, Presentation, StepOnset, Trial
from gazelab.study import Study

RATE_HZ = 1200
_DRAWN = """
const done = arguments[0];
const look = () => document.querySelector("#view[aria-busy=false]:not([hidden])")
  ? requestAnimationFrame(() => done(performance.now() / 1000)) : setTimeout(look, 5);
look();
"""


def samples(second: int, random: np.random.Generator) -> np.ndarray:
    """One second of four fixations, with a blink in every fourth second."""
    time_us = (second + np.arange(RATE_HZ) / RATE_HZ) * 1e6
    places = random.uniform(0.2, 0.8, (4, 2)).repeat(RATE_HZ // 4, axis=0)
    columns = [time_us, time_us]
    for side in (-1, 1):
        eye = {name: random.normal(0, 0.1, RATE_HZ) for name in EYE_COLUMNS}
        eye["x_norm"], eye["y_norm"] = random.normal(places, 0.001).T
        eye["origin_x_mm"] += 30 * side
        eye["origin_z_mm"] += 650
        eye["pupil_mm"] = 3.5 + eye["pupil_mm"] / 20
        for name in ("point_valid", "origin_valid", "pupil_valid"):
            eye[name] = 1.0 * ((np.arange(RATE_HZ) > RATE_HZ // 8) | (second % 4 > 0))
        columns += eye.values()
    return np.column_stack(columns)


def add_session(study: Study, seconds: int, trial_s: int) -> int:
    """Returns how many trials there are. Each is a second's cross, and then an image."""
    screen, scenes = study.protocol.screen.geometry, list(study.scenes)
    area = DisplayArea(
        top_left_mm=(-screen.width_mm / 2, screen.height_mm, 0),
        top_right_mm=(screen.width_mm / 2, screen.height_mm, 0),
        bottom_left_mm=(-screen.width_mm / 2, 0, 0),
    )
    info = SessionInfo(
        participant="P01",
        group=next(iter(study.protocol.groups)),
        source="simulated",
        status="complete",
        screen=screen,
        device=Device(model="benchmark", rate_hz=RATE_HZ, display_area=area),
        stimulus_hashes=study.stimulus_hashes(ImageId(scene, "rgb") for scene in scenes),
    )
    trials, variables = [], {"task": next(iter(study.protocol.tasks))}
    for number in range(1, seconds // trial_s + 1):
        scene, start_us = scenes[number % len(scenes)], (number - 1) * trial_s * 10**6
        placed = PlacedImage(ImageId(scene, "rgb"), screen.place(study.scenes[scene].shape))
        shown = Presentation(placed, start_us + 10**6, start_us + trial_s * 10**6)
        steps = StepOnset("cross", start_us), StepOnset("show", shown.onset_us)
        trials.append(Trial((shown,), variables, number=number, accuracy_deg=0.4, steps=steps))
    with new_session(study.sessions_folder, info, study.protocol_file) as folder:
        recorder, random = Recorder(folder, 1), np.random.default_rng(0)
        for second in range(seconds):
            recorder.samples(samples(second, random))
            recorder.write()
        for event in events_of(trials):
            recorder.event(**{name: value for name, value in event.items() if name != "run"})
        recorder.close()
    return len(trials)


@contextmanager
def served(study: Path) -> Iterator[str]:
    command = sys.executable, "-m", "gazelab", "open", str(study), "--port", "0", "--no-browser"
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().decode().strip()
        finally:
            server.terminate()


def by_requests(address: str, trial: int) -> float:
    def get(path: str, **query: object) -> bytes:
        with build_opener(ProxyHandler({})).open(f"{address}{path}?{urlencode(query)}") as answer:
            return bytes(answer.read())

    start_s = time.perf_counter()
    get("review")
    found = json.loads(get("api/trial", participant="P01", trial=trial))
    get("api/image", scene=found["scenes"][0], longest_px=1600)
    assert found["movements"]
    return time.perf_counter() - start_s


@contextmanager
def by_browser(profile: Path) -> Iterator[Callable[[str, int], float]]:
    from tests.report import chromium  # Only this needs Selenium.

    def open_trial(address: str, trial: int) -> float:
        browser.get(f"{address}review?participant=P01&trial={trial}")
        return float(browser.execute_async_script(_DRAWN))

    with chromium.start(profile) as browser:
        chromium.resize(browser, 1920, 1080)
        browser.get("data:text/html,<canvas>")
        yield open_trial


def measure(name: str, open_trial: Callable[[str, int], float], study: Path, trials: int) -> None:
    numbers = dict.fromkeys([trials, 1, *np.random.default_rng(1).integers(1, trials + 1, 10)])
    with served(study) as address:
        times_s = [open_trial(address, int(number)) for number in numbers]
    print(
        f"{name}: first {times_s[0]:.2f} s, median {np.median(times_s):.2f} s, slowest "
        f"{max(times_s):.2f} s, of {len(times_s)} trials"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--trial-s", type=int, default=5)
    parser.add_argument("--browser", action="store_true", help="Also in Chromium.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        study = create_study(Path(scratch) / "study", "free-viewing")
        trials = add_session(study, options.minutes * 60, options.trial_s)
        size_mb = (study.sessions_folder / "P01/gaze.tsv").stat().st_size / 1e6
        print(f"{trials} trials at {RATE_HZ} Hz, {size_mb:.0f} MB, {os.cpu_count()} cores")
        measure("Requests", by_requests, study.folder, trials)
        if options.browser:
            with by_browser(Path(scratch) / "profile") as open_trial:
                measure("Chromium", open_trial, study.folder, trials)


if __name__ == "__main__":
    main()
