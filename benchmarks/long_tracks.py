"""How quickly the Areas page answers on a long clip with many tracks, in headless Chromium.

    python -m benchmarks.long_tracks [--minutes 3] [--tracks 200] [--screenshot FILE]

The clip has 640x480 pixels and 20 frames a second, as DSEC's event camera has. One track has a
keyframe on every frame, and each of the others on every frame of 3 s. The list of scenes holds a
comment, which makes saving take its slower way.
"""

import argparse
import os
import tempfile
import time
from pathlib import Path

import numpy as np

from benchmarks.open_trial import served
from gazelab.stimuli.areas import Area
from gazelab.stimuli.scenes import SCENES_FILE, write_scenes
from gazelab.study import Study
from tests.report import chromium
from tests.videos import make_clip_study, numbered_clip

RATE_HZ, SIZE_PX = 20, (640, 480)
_UNTIL = """
const [selector, done] = arguments;
const look = () => (document.querySelector(selector) ? done() : setTimeout(look, 5));
look();
"""
_KEYS = """
const [keys, done] = arguments;
const {state, now} = await import(new URL("static/areas/state.js", location));
const times_ms = [];
for (const key of keys) {
  const start_ms = performance.now();
  document.activeElement.dispatchEvent(new KeyboardEvent("keydown", {key, bubbles: true}));
  while (state.painted_s !== now()) await new Promise((resolve) => setTimeout(resolve));
  document.body.getBoundingClientRect();
  times_ms.push(performance.now() - start_ms);
  await new Promise(requestAnimationFrame);
}
done(times_ms);
"""


def tracked_study(folder: Path, frames: int, tracks: int) -> Study:
    random = np.random.default_rng(0)

    def track(first: int, count: int) -> Area:
        corners = random.uniform(100, 300, 2) + random.normal(0, 1.5, (count, 2)).cumsum(0)
        size = {"width_px": 60, "height_px": 40}
        keyframes = [
            {"time_s": frame / RATE_HZ, "rectangle": {"left_px": x, "top_px": y, **size}}
            for frame, (x, y) in enumerate(corners.round(2).tolist(), first)
        ]
        span_s = first / RATE_HZ, (first + count) / RATE_HZ
        return Area.model_validate({"keyframes": keyframes, "visible_s": [span_s]})

    study = make_clip_study(folder, lambda path: numbered_clip(path, frames, RATE_HZ, SIZE_PX))
    firsts = np.sort(random.integers(frames - 3 * RATE_HZ, size=tracks - 1)).tolist()
    areas = [track(0, frames), *(track(first, 3 * RATE_HZ) for first in firsts)]
    scene = study.scenes["s01"].revised(areas={f"car {n}": it for n, it in enumerate(areas, 1)})
    write_scenes(study.stimuli_folder, {**study.scenes, "s01": scene})
    listed = study.stimuli_folder / SCENES_FILE
    listed.write_text("# A comment\n" + listed.read_text(encoding="utf-8"), encoding="utf-8")
    print(f"{sum(len(it.keyframes or ()) for it in areas):,} keyframes, {os.cpu_count()} cores")
    return study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--minutes", type=int, default=3)
    parser.add_argument("--tracks", type=int, default=200)
    parser.add_argument("--screenshot")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        frames = options.minutes * 60 * RATE_HZ
        study = tracked_study(Path(scratch) / "study", frames, options.tracks)
        with served(study.folder) as address, chromium.start(Path(scratch) / "profile") as browser:
            chromium.resize(browser, 1366, 768)
            browser.set_script_timeout(300)
            start_s = time.perf_counter()
            browser.get(f"{address}areas")
            browser.execute_async_script(_UNTIL, "#frame:not([hidden])")
            print(f"Open the page: {time.perf_counter() - start_s:.1f} s")
            browser.execute_async_script(_UNTIL, "#scale-key li")
            for name, keys in (
                ("Step by a frame", ["n", *"." * 40]),
                ("Jump to either end", ["End", "Home"] * 10),
                ("Move the longest track's box", ["ArrowRight"] * 40),
            ):
                times_ms = browser.execute_async_script(_KEYS, keys)
                print(f"{name}: median {np.median(times_ms):.0f} ms, most {max(times_ms):.0f} ms")
            start_s = time.perf_counter()
            browser.find_element("id", "save").click()
            browser.execute_async_script(_UNTIL, "#save-state:not(.unsaved)")
            print(f"Save: {time.perf_counter() - start_s:.1f} s")
            if options.screenshot:
                browser.save_screenshot(options.screenshot)


if __name__ == "__main__":
    main()
