"""The templates in a real window, answered with real keys and clicks.

With GAZELAB_SCREENSHOTS=FOLDER, each screen is also saved there.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

import pytest
from PIL import Image

from gazelab.experiment.screens.step_screens import scale_points
from gazelab.experiment.screens.views import Scale
from tests.experiment.desk import ROOT, Desk, xvfb
from tests.experiment.rigs import events, short_study, template_study

pytestmark = [pytest.mark.lab, pytest.mark.usefixtures("windows")]
SIZE_PX = 960, 540
SHOTS = os.environ.get("GAZELAB_SCREENSHOTS")


def answered(folder, template, trials, acts, edit=lambda protocol: None, layout="us"):
    """Run a template, with the mouse for the eyes. `acts` has xdotool's words for each view."""

    def on_a_small_screen(protocol):
        protocol["screen"].update(width_px=SIZE_PX[0], height_px=SIZE_PX[1])
        edit(protocol)

    study = template_study(folder, template, trials, on_a_small_screen)
    arguments = "run", study.folder, "--participant", "p1", "--tracker", "mouse"
    with xvfb(SIZE_PX) as x, Desk(*arguments, x=x) as desk:
        subprocess.run(["setxkbmap", "-display", x, layout], check=True)
        for number, (_, name) in enumerate(desk):
            if name in ("position", "Cross"):
                desk.xdotool("mousemove", SIZE_PX[0] // 2, SIZE_PX[1] // 2)
            if SHOTS and name not in ("Dot", "Blank"):
                time.sleep(0.1)
                path = Path(SHOTS) / f"{folder.name}-{number:03}-{name}.png"
                Image.fromarray(desk.screenshot()).save(path)
            if acts.get(name):
                desk.xdotool("sleep", 0.05, *acts[name].pop(0).split())
    (session,) = study.sessions()
    assert (desk.process.returncode, session.info.status) == (0, "complete"), desk.output
    return session


def given(session):
    return [(r.kind, r.value) for trial in session.trials for r in trial.responses]


def test_search_takes_keys_but_not_one_that_is_held_down(tmp_path):
    def quicker(protocol):
        protocol["tasks"]["search"]["steps"][0]["text"]["duration_s"] = 0.3

    acts = {"Stimulus": ["keydown f", "sleep 0.7 keyup f key c key j"]}
    session = answered(tmp_path, "search", 2, acts, quicker)
    assert given(session) == [("key", "present"), ("key", "absent")]
    for trial in session.trials:
        (response,), (shown,) = trial.responses, trial.presentations
        assert response.correct == (response.value == trial.variables["presence"])
        assert shown.onset_us < response.time_us <= shown.offset_us == trial.steps[-1].onset_us
    assert [each["cause"] for each in events(session, "step_ended")].count("gaze") == 2
    assert len(events(session, "calibration_accepted")) == 1


def test_memory_takes_a_key_while_its_image_stays(tmp_path):
    def in_german(protocol):
        protocol["language"] = "de"
        protocol["words"] = {"agree_key": "y"}
        protocol["tasks"]["study"].update(duration_s=0.3, cross_s=0.3)
        protocol["groups"]["A"]["variables"].update(old_key="left", new_key="rshift")

    acts = {"Stimulus": ["sleep 0", "sleep 0", "key Left", "key 62"]}
    session = answered(tmp_path, "memory", 2, acts, in_german)
    assert given(session) == [("key", "old"), ("key", "new")]
    for shown in (trial.presentations[0] for trial in session.trials[2:]):
        assert shown.offset_us - shown.onset_us > 2.9e6


def test_preference_takes_the_keypad_and_a_click(tmp_path, study):
    def quicker(protocol):
        protocol["tasks"]["preference"]["steps"][1]["show"]["duration_s"] = 0.4

    screen = study.protocol.screen.revised(width_px=SIZE_PX[0], height_px=SIZE_PX[1]).geometry
    box = scale_points(Scale("", 1, 7), screen)[2]
    x_px, y_px = int(box.x) + 9, int(box.y) + 9
    acts = {"Scale": ["key KP_6", f"mousemove {x_px} {y_px} click 1"]}
    session = answered(tmp_path / "preference", "preference", 2, acts, quicker)
    assert given(session) == [("rating", 6), ("rating", 2)]
    assert session.trials[1].responses[0].place_px == (x_px + 0.5, y_px + 0.5)
    assert [{shown.name for shown in t.presentations} for t in session.trials] == [
        {"busy", "quiet"}
    ] * 2


def test_another_layout_types_and_responds_in_its_own_script(tmp_path):
    def asking(protocol):
        images = [
            {"name": name, "scene": "{scene}", "x_deg": x_deg, "width_deg": 12}
            for name, x_deg in (("left", -8), ("right", 8))
        ]
        protocol["tasks"]["search"]["steps"] = [
            {"text": {"text": "Жми ж", "keys": ["ж", "f5"]}},
            {"show": {"images": images, "caption": "Какая?", "cross": True, "click": True}},
            {"rating": {"question": "Насколько?", "min": -3, "max": 3, "labels": ["нет", "да"]}},
            {"type": {"question": "Что было?"}},
        ]

    acts = {
        "Wording": ["key Cyrillic_zhe"],
        "Images": ["mousemove 480 20 click 1 mousemove 700 270 click 1"],
        "Scale": ["key Right Right Return"],
        "TypedLine": ["key Cyrillic_DE Cyrillic_a y BackSpace space 7 Return"],
    }
    session = answered(tmp_path, "search", 1, acts, asking, "us,ru")
    assert given(session) == [("key", "ж"), ("click", "right"), ("rating", 1), ("text", "Да 7")]


def test_a_window_that_is_borrowed_draws_pixel_for_pixel_and_is_handed_back(tmp_path):
    def edit(protocol):
        protocol["screen"].update(width_px=SIZE_PX[0], height_px=SIZE_PX[1])
        protocol["markers"] = {"photodiode": {"corner": "top-left"}}

    command = sys.executable, "-m", "tests.experiment.borrowed_window"
    folder = short_study(tmp_path, edit=edit).folder
    with xvfb(SIZE_PX) as x:
        environment = os.environ | {"DISPLAY": x}
        subprocess.run([*command, folder], cwd=ROOT, env=environment, check=True, timeout=120)
