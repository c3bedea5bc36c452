"""Real PsychoPy windows under Xvfb, real key presses, and the SDK over the fake device."""

import json
import os
import re
import time

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazelab.experiment.screens.drawables import EYE_COLOURS, NIGHT, WHITE
from gazelab.files import sha256
from gazelab.protocols.yaml.edit import editing
from gazelab.session.columns import read_columns
from gazelab.session.gaze import read_gaze
from gazelab.session.quality import trial_gaze
from gazelab.stimuli.scenes import Scene, SceneImage, write_scenes
from gazelab.study import Study
from tests.experiment import fake_tobii
from tests.experiment.desk import NO_QUESTIONS, Desk, xvfb
from tests.experiment.rigs import Operator, events, few_points, short_study
from tests.studies import make_study

pytestmark = pytest.mark.lab
SMALL = 800, 450


def small_screen(protocol):
    few_points(protocol)
    protocol["screen"].update(width_px=SMALL[0], height_px=SMALL[1])


def run(study, *arguments, **options):
    return Desk("run", study.folder, "--participant", "p1", *NO_QUESTIONS, *arguments, **options)


def seen(desk, find):
    """What `find` makes of the first screenshot that it makes anything of."""
    deadline_s = time.monotonic() + 30
    while (found := find(desk.screenshot())) is None:
        assert time.monotonic() < deadline_s
        time.sleep(0.05)
    return found


def heatmaps(study):
    for path in (study.results_folder / "maps").glob("*.npz"):
        with np.load(path) as arrays:
            yield path.stem, arrays["heatmap"]


def test_the_papers_session_on_photographs_with_human_gaze(tmp_path, x, data, gazelab):
    """Set GAZELAB_TRIAL_S=7 for the paper's duration."""
    study, recording = make_study(tmp_path / "study"), data / "tobii" / "sdk_60hz.csv"
    gazelab("stimuli", "photos", study.folder, data / "street_photos")
    with editing(study.protocol_file) as protocol:
        del protocol["contrasts"], protocol["models"]
        protocol["comparisons"] = {}
        protocol["analysis"]["keep_onset_fixation"] = True
        for task in protocol["tasks"].values():
            task["duration_s"] = float(os.environ.get("GAZELAB_TRIAL_S", 0.6))
            task["cross_s"] = min(1, task["duration_s"] / 4)
    study = Study.open(study.folder)
    counts = ["1 2 enter", "KP_7 KP_Enter", "9 backspace 0 enter"]
    options = {"replay": recording, "sent": tmp_path / "sent.json", "limit_s": 400}
    with run(study, x=x, operator=Operator(count=counts), **options) as desk:
        assert desk.finish() == 0, desk.output
    assert "20 of 20" in desk.output

    (session,) = study.sessions()
    assert [trial.answer("count") for trial in session.trials[10:]] == [12, 7, 0] + [3] * 7
    columns, human = read_columns(session.folder / "gaze.tsv"), fake_tobii.read_recording(recording)
    assert columns["system_time_us"].tolist() == json.loads(options["sent"].read_text())
    replayed = [sample["left_gaze_point_on_display_area"][1] for sample in human]
    found = columns["left_y_norm"]
    np.testing.assert_allclose(found, np.resize(replayed, len(found)), rtol=1e-6)

    gazelab("analyze", study.folder, "--maps")
    trials = pd.read_csv(study.results_folder / "trials.csv")
    assert len(trials) == 20
    # That viewer often looked past the images' edge, so a short trial may have no fixation on one.
    looked_at = trials["included"] & (trials["fixations"] > 0)
    assert sum(heatmap.any() for _, heatmap in heatmaps(study)) == looked_at.sum() >= 8


@pytest.mark.parametrize(
    ("enlarge", "sizes"),
    [(True, [(333, 251), (1001, 300)]), (False, [(801, 603), (2501, 1000)])],
)
def test_a_marker_that_is_looked_at_is_the_heatmaps_peak(tmp_path, x, gazelab, enlarge, sizes):
    study, scenes, markers, images = make_study(tmp_path, "free-viewing"), {}, {}, {}
    for width, height in sizes:
        name, pixels = f"marked{width}", np.zeros((height, width, 3), np.uint8)
        pixels[..., 2] = np.random.default_rng(0).integers(0, 256, (height, width))
        column, row = markers[name] = int(0.27 * width), int(0.69 * height)
        pixels[row - 3 : row + 4, column - 3 : column + 4, 0] = 255
        Image.fromarray(pixels).save(path := study.stimuli_folder / f"{name}.png")
        image, images[name] = SceneImage(file=path.name, sha256=sha256(path)), pixels
        scenes[name] = Scene(source="test", width_px=width, height_px=height, images={"rgb": image})
    write_scenes(study.stimuli_folder, scenes)
    with editing(study.protocol_file) as protocol:
        few_points(protocol)
        del protocol["models"], protocol["comparisons"], protocol["questions"]
        protocol["screen"]["enlarge_images"] = enlarge
        protocol["subsets"]["pictures"]["scenes"] = list(scenes)
        protocol["tasks"]["free_viewing"].update(duration_s=3, cross_s=0.3, shuffle=False)
    study, screenshots = Study.open(tmp_path), []

    def marker(screenshot):
        red = np.where(screenshot[..., 1] == 0, screenshot[..., 0], 0)
        if not red.any():
            return None
        screenshots.append(screenshot)
        profiles = red.sum(axis=0), red.sum(axis=1)
        return [np.average(np.arange(len(p)) + 0.5, weights=p) / len(p) for p in profiles]

    with Desk("run", study.folder, "--participant", "p1", x=x) as desk:
        for _, name in desk:
            if name == "Stimulus":
                desk.tell("look", *seen(desk, marker))
    gazelab("analyze", study.folder, "--maps")
    for name, (column, row) in markers.items():
        (heatmap,) = (heatmap for stem, heatmap in heatmaps(study) if name in stem)
        peak = np.argwhere(heatmap == heatmap.max()).mean(axis=0)
        assert peak == pytest.approx((row, column), abs=0.5)
    if not enlarge:  # An image of odd size is on the screen pixel for pixel.
        np.testing.assert_array_equal(screenshots[0][238:841, 559:1360], images["marked801"])


def test_the_operator_has_a_screen_and_keys_of_their_own(tmp_path, windows):
    def two_screens(protocol):
        few_points(protocol)
        protocol["screen"]["operator_number"] = 1

    def gaze_on_the_image(screenshot):
        operators = screenshot[:, 1920:]
        has_image = (operators == (0, 0, 255)).all(axis=2).any()
        gaze = np.argwhere((operators[:450, :730] == EYE_COLOURS["right"]).all(axis=2))
        return (screenshot[:, :1920], gaze.mean(axis=0)) if has_image and len(gaze) else None

    study = short_study(tmp_path, duration_s=60, scenes=1, edit=two_screens)
    operator = Operator(review=["p", "r", "b v", "e enter"], points=["2 enter"])
    with xvfb((1920, 1080), (960, 540)) as x, run(study, x=x, operator=operator) as desk:
        for _, name in desk:
            if name == "review":
                assert not (desk.screenshot()[:, :1920] == NIGHT).all(axis=2).any()
            if name == "Stimulus":
                participants, gaze = seen(desk, gaze_on_the_image)
                assert not (participants == EYE_COLOURS["right"]).all(axis=2).any()
                assert gaze == pytest.approx((247, 375), abs=2)  # The middle of the mirror.
                desk.focus_window_at(1920)
                desk.press("escape", "y")
    (session,) = study.sessions()
    assert session.events[-1]["cause"] == "escape", desk.output
    (accepted,) = events(session, "calibration_accepted")
    assert (accepted["attempt"], accepted["eyes"]) == (4, ["left"])


def test_the_mouse_is_recorded_where_it_points(tmp_path, windows):
    study = short_study(tmp_path, duration_s=1.5, scenes=1, edit=small_screen)
    with xvfb(SMALL) as x, run(study, "--tracker", "mouse", x=x) as desk:
        for _, name in desk:
            if name == "position":
                desk.xdotool("mousemove", 200, 100)
            if name == "count":
                desk.press("ctrl+c")
    (session,) = study.sessions()
    assert (session.info.source, session.events[-1]["cause"]) == ("mouse", "interrupt")
    gaze = trial_gaze(session, read_gaze(session.folder, session.info.screen))[0].gaze
    assert gaze.eyes_px["left"].mean(axis=0) == pytest.approx((200.5, 100.5), abs=0.01)


def test_an_unattended_run_needs_no_key(tmp_path, windows):
    study = short_study(tmp_path, scenes=1, edit=small_screen)
    arguments = "run", study.folder, "--participant", "p1", "--tracker", "simulated", "--unattended"
    with xvfb(SMALL) as x, Desk(*arguments, x=x) as desk:
        assert desk.finish() == 0, desk.output
    assert study.sessions()[0].info.source == "simulated"
    assert desk.operator.prompts == []


@pytest.mark.parametrize(
    ("screen", "words"),
    [
        ({}, "has 800 x 450 pixels, and the protocol says 1920 x 1080"),
        ({"number": 1}, "screen.number is 1"),
    ],
)
def test_a_screen_that_is_not_the_protocols_is_refused(tmp_path, windows, screen, words):
    study = short_study(tmp_path, edit=lambda protocol: protocol["screen"].update(screen))
    with xvfb(SMALL) as x, run(study, x=x) as desk:
        assert desk.finish() == 1
    assert words in desk.output
    assert study.sessions() == []


def test_check_reports_on_the_screen_and_the_tracker(tmp_path, windows):
    study = short_study(tmp_path, edit=small_screen)
    with xvfb(SMALL) as x, Desk("check", study.folder, x=x) as desk:
        desk.finish()
    output = " ".join(desk.output.split())
    assert "ok Screen 800 x 450 pixels" in output
    assert re.search(r"failed Refresh Flips do not wait|ok Refresh [\d.]+ Hz", output)
    assert "ok Tracker Fake Nano TPNA1-0001" in output
    assert "ok Samples 60.0 Hz measured" in output


def test_check_shows_each_screen_its_number(tmp_path, windows):
    def middle_of_a_numeral(left_px):
        def find(screenshot):
            screen = screenshot[:, left_px : left_px + SMALL[0]]
            numeral = (screen[:300] == WHITE).all(axis=2)
            return bool(numeral[192, 400]) if numeral.sum() > 3000 else None

        return find

    study = short_study(tmp_path, edit=small_screen)
    with xvfb(SMALL, SMALL) as x, Desk("check", study.folder, x=x) as desk:
        filled = [seen(desk, middle_of_a_numeral(left_px)) for left_px in (0, SMALL[0])]
        desk.finish()
    assert filled == [False, True]  # A 0 is hollow, and a 1 is not.
    assert "0 is 800 x 450, 1 is 800 x 450" in desk.output


def test_no_text_reaches_the_window_library(tmp_path, windows):
    """On Windows, pyglet's own text fails at the first character that joins another."""

    def accents(protocol):
        small_screen(protocol)
        protocol["consent"] = "Cafe\u0301 ❤\ufe0f สวัสดี नमस्ते"

    study = short_study(tmp_path, duration_s=0.2, scenes=1, edit=accents)
    with xvfb(SMALL) as x, run(study, x=x, windows_text=True) as desk:
        assert desk.finish() == 0, desk.output


def test_the_window_makes_way_for_the_questions_and_comes_back(tmp_path, windows):
    study = short_study(tmp_path, duration_s=1.5, scenes=1, edit=small_screen)
    arguments = "run", study.folder, "--participant", "p1", *NO_QUESTIONS[1:]
    with xvfb(SMALL) as x, Desk(*arguments, x=x, typed="24") as desk:
        steps, pressed_us = [], []
        for _, name in desk:
            steps.append(name)
            if name == "question":
                seen(desk, lambda screenshot: None if screenshot.any() else "the bare desktop")
                desk.tell("answer")
            if name == "Stimulus" and steps.count(name) == 3:
                pressed_us.append(fake_tobii.now_us())
                desk.press("7", "enter")
    assert steps.index("consent") < steps.index("question") < steps.index("position")
    (session,) = study.sessions()
    assert (session.info.status, session.info.answers) == ("complete", {"age": "24"}), desk.output
    response, trial = events(session, "response")[0], session.trials[2]
    assert response["count"] == 7
    assert pressed_us[0] < response["time_us"] < trial.presentations[0].offset_us
