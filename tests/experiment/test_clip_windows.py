"""Clips in a real window under Xvfb, with the log set against the pixels."""

import json
import os
import subprocess
import sys
import time

import numpy as np
import pytest
from PIL import Image, ImageGrab

from gazelab.session.frames import read_shown_frames, session_log
from gazelab.stimuli.video.encoding import write_clip
from tests.experiment import desk
from tests.experiment.clip_studies import clip_study
from tests.videos import number_in

pytestmark = pytest.mark.lab
SMALL = 800, 450
NOISE = np.random.default_rng(0).integers(0, 256, (121, 161, 3), np.uint8)


def start(study, screen, *options):
    witness = study.folder.parent / "witness.jsonl"
    return subprocess.Popen(
        [sys.executable, "-m", "tests.experiment.witnessed", study.folder, witness, *options],
        cwd=desk.ROOT,
        env=os.environ | {"DISPLAY": screen},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def finish(process):
    with process:
        output = process.communicate(timeout=240)[0]
    assert process.returncode == 0, output


def witnessed(study):
    """The numbers that were drawn, by the time of their flip."""
    path = study.folder.parent / "witness.jsonl"
    return dict(map(json.loads, path.read_text().split("\n")[:-1] if path.exists() else ()))


def logged(log):
    numbers = {}
    for _, flips in sorted(log.items()):
        for time_us, frame in zip(flips.time_us.tolist(), flips.frame.tolist(), strict=True):
            numbers.setdefault(time_us, []).append(frame)
    return numbers


def test_the_log_agrees_with_the_pixels_at_every_flip(tmp_path, windows):
    pair = [
        {"name": "a", "scene": "film", "x_px": -250, "width_px": 211},
        {"name": "b", "scene": "still", "width_px": 100},
        {"name": "c", "scene": "uneven", "x_px": 250, "width_px": 160},
    ]
    shows = [{"scene": "fast"}, {"scene": "fast"}, {"images": pair, "caption": "Which?"}]
    shows.append({"scene": "noise", "duration_s": 0.1})
    uneven_s = np.cumsum([0, *np.random.default_rng(0).uniform(0.02, 0.09, 20)]).round(3)
    scenes = {"fast": np.arange(61) / 60, "film": np.arange(19) / 24, "uneven": uneven_s}
    scenes["still"] = None
    scenes["noise"] = lambda path: write_clip(path, [NOISE] * 2, [0, 1], 2, quality="lossless")
    task = {"steps": [{"show": each} for each in shows], "repeats": 2}
    study = clip_study(tmp_path / "s", scenes, task, listed=False, screen={"enlarge_images": False})
    with desk.xvfb(SMALL) as screen:
        finish(start(study, screen))
    (session,) = study.sessions()
    log, seen = session_log(session), witnessed(study)
    numbered = {key: flips for key, flips in log.items() if key[1] != 6}
    noise_us = {time_us for key in log.keys() - numbered for time_us in log[key].time_us.tolist()}
    assert logged(numbered) == {us: numbers for us, numbers in seen.items() if us not in noise_us}
    assert sorted(numbered) == [(trial, place) for trial in (1, 2) for place in (1, 2, 3, 5)]
    for (number, place), flips in numbered.items():
        shown = session.trial(number).presentations[place - 1]
        assert (flips.frame[0], flips.time_us[0]) == (0, shown.onset_us)
        assert 1 < len(set(flips.frame)) == shown.playback.frames - shown.playback.dropped

    expected = np.full((450, 800, 3), 128, np.uint8)
    rect = session.trial(1).presentations[5].stimulus.rect
    expected[int(rect.top_px) :, int(rect.left_px) :][:121, :161] = NOISE
    np.testing.assert_array_equal(Image.open(tmp_path / "noise.png"), expected)


def test_the_operator_sees_the_clip_and_a_kill_during_it_resumes(tmp_path, windows):
    scenes = {"long": np.arange(601) / 10, "short": np.arange(6) / 10}
    study = clip_study(tmp_path / "s", scenes, screen={"operator_number": 1})
    with desk.xvfb(SMALL, (960, 540)) as screen:
        with start(study, screen) as process:
            try:
                deadline_s, mirrored = time.monotonic() + 200, 0
                while not 5 < mirrored < 600 or not witnessed(study):
                    assert process.poll() is None, process.stdout.read()
                    assert time.monotonic() < deadline_s
                    time.sleep(0.3)
                    picture = ImageGrab.grab(xdisplay=screen)
                    mirrored = number_in(np.asarray(picture)[60:100, 905:1445])
                time.sleep(0.3)
            finally:
                process.kill()
        picture.save(tmp_path / "screens.png")
        (killed,), seen = study.sessions(), witnessed(study)
        kept = logged(read_shown_frames(killed.folder))
        assert [mirrored] in seen.values()
        assert list(kept.items())[: len(seen)] == list(seen.items())[: len(kept)]
        assert max(seen) - max(kept) < 250_000
        finish(start(study, screen, "--resume"))
    (session,) = study.sessions()
    assert session.info.status == "complete"
    assert [(trial.run, trial.interrupted) for trial in session.trials] == [(1, True), (2, False)]
    log = session_log(session)
    assert logged({1: log[1, 1]}) == kept
    assert logged({2: log[2, 1]}).items() <= witnessed(study).items()
