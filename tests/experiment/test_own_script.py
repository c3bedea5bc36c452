"""Users' own scripts in a real window. The first is the manual's."""

import itertools
import json
import os
import subprocess
import sys
import time
from textwrap import dedent, indent

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazelab.analysis import analyze, export_bids
from gazelab.geometry import Rect
from gazelab.protocols.yaml.edit import editing
from gazelab.session.folder import Session
from gazelab.session.frames import session_log
from gazelab.session.quality import session_quality
from tests.docs.pages import PAGES, blocks
from tests.experiment import desk
from tests.videos import numbered_clip

pytestmark = pytest.mark.lab
COLOURS = {"a": (200, 30, 30), "b": (30, 200, 30), "c": (30, 30, 200)}
HEAD = """
import json, os, sys
import numpy as np
from psychopy import core, event, visual
from gazelab.errors import GazelabError
from gazelab.experiment import record
win = visual.Window(fullscr=True, units="norm", checkTiming=False)
def start(participant="P01", **options):
    return record(win, "my-study", participant, tracker="simulated", unattended=True,
                  images="pictures", **options)
"""


@pytest.fixture
def screen(windows):
    with desk.xvfb((800, 600)) as name:
        yield name


@pytest.fixture
def folder(tmp_path, screen):
    from gazelab.protocols.templates import template_text

    (study := tmp_path / "my-study").mkdir()
    (study / "protocol.yaml").write_text(template_text("own-script"), encoding="utf-8")
    with editing(study / "protocol.yaml") as protocol:
        protocol["screen"].update(width_px=800, height_px=600, width_mm=400, height_mm=300)
        protocol["calibration"].update(points=[[0.5, 0.5]], validation_points=[[0.5, 0.5]])
    (tmp_path / "pictures").mkdir()
    for name, colour in COLOURS.items():
        Image.new("RGB", (320, 240), colour).save(tmp_path / "pictures" / f"{name}.jpg")
    return tmp_path


def launch(folder, screen, code, *arguments):
    (folder / "experiment.py").write_text(code, encoding="utf-8")
    return subprocess.Popen(
        [sys.executable, "experiment.py", *arguments],
        cwd=folder,
        env=os.environ | {"DISPLAY": screen},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def run(folder, screen, code):
    with launch(folder, screen, HEAD + dedent(code)) as process:
        output = process.communicate(timeout=240)[0]
    return process.returncode, output


def session_in(folder):
    return Session.open(folder / "my-study" / "sessions" / "P01")


def test_the_manuals_script_records_real_keys_and_the_mouse(folder, screen):
    code, _ = blocks("docs/own-script.md", "python")
    assert len(code.splitlines()) <= 25
    # Each page takes one of these keys, and the script takes only the j.
    keys = itertools.cycle(["y", "space", "Return", "j"])
    with launch(folder, screen, code, "P01", "mouse") as process:
        limit_s = time.monotonic() + 240
        while process.poll() is None and time.monotonic() < limit_s:
            words = ["xdotool", "mousemove", 400, 300, "key", next(keys), "sleep", 0.1]
            subprocess.run(list(map(str, words)), env=os.environ | {"DISPLAY": screen}, check=True)
        process.kill()
        assert process.wait() == 0, process.stdout.read()
    session = session_in(folder)
    assert (session.info.status, session.info.source) == ("complete", "mouse")
    shown = [(each.stimulus.image.scene, each.stimulus.rect) for _, each in session.presentations]
    assert shown == [(name, Rect(100, 75, 600, 450)) for name in COLOURS]
    for trial, each in session.presentations:
        (response,) = trial.responses
        assert each.onset_us - trial.steps[0].onset_us >= 500_000
        assert each.onset_us + response.rt_us == response.time_us < each.offset_us
    assert session_quality(session, session.protocol).finished_trials == 3
    results = analyze(folder / "my-study")
    assert list(results.responses["response"]) == ["j"] * 3
    assert list(results.responses["file"]) == ["a.jpg", "b.jpg", "c.jpg"]
    gaze = results.dataset.samples("P01", 1)[["x_px", "y_px"]].dropna()
    assert gaze.to_numpy() == pytest.approx(np.full((len(gaze), 2), (160, 120)), abs=1)
    export_bids(folder / "my-study", folder / "bids")
    (events,) = (folder / "bids").glob("sub-*/**/*_events.tsv")
    assert {"a.jpg", "c.jpg"} <= set(pd.read_csv(events, sep="\t").stack())


def test_places_are_those_of_the_pixels_and_a_killed_script_resumes(folder, screen):
    code = """
        left = visual.ImageStim(win, "pictures/a.jpg", name="left", pos=(-0.5, 0.5), size=0.5)
        right = visual.ImageStim(win, "pictures/b.jpg", name="right", units="pix", pos=(50, -50),
                                 anchor="top-left")
        session = start(resume=RESUME)
        for number in range(session.trials_done, 3):
            session.trial({"n": np.float64(number), "no": None}, images=[left, right], task="pair")
            left.draw(); win.clearBuffer(); win.flip()
            left.autoDraw = right.autoDraw = True
            win.flip()
            core.wait(0.3)
            session.respond(np.int64(number), correct=number % 2, name="liking")
            if number == 1:
                core.wait(0.3)
                os.kill(os.getpid(), 9)
            win.flip(clearBuffer=False)
            win.getMovieFrame(buffer="back").save("screen.png")
            win.clearBuffer()
            left.autoDraw = right.autoDraw = False
            win.flip()
        core.wait(0.6)
        print("gaze", json.dumps([session.gaze() or core.wait(0.1) for _ in range(5)]))
        session.close()
    """
    assert run(folder, screen, code.replace("RESUME", "False"))[0] == -9
    assert [trial.answer("rating") for trial in session_in(folder).trials] == [0, 1]
    code, output = run(folder, screen, code.replace("RESUME", "True"))
    assert code == 0, output
    session = session_in(folder)
    found = [
        (t.run, dict(t.variables), t.interrupted, t.responses[0].correct) for t in session.trials
    ]
    assert found == [
        (run, {"task": "pair", "n": str(n)}, n == 1, n == 1) for n, run in enumerate((1, 1, 2))
    ]
    assert session.info.status == "complete"
    pixels = np.asarray(Image.open(folder / "screen.png").convert("RGB"), int)
    for each, name in zip(session.trials[2].presentations, ("left", "right"), strict=True):
        rows, columns = np.nonzero(abs(pixels - COLOURS[each.stimulus.image.scene]).max(2) < 9)
        width_px, height_px = np.ptp(columns) + 1, np.ptp(rows) + 1
        drawn = Rect(columns.min(), rows.min(), width_px, height_px)
        assert (each.name, each.stimulus.rect) == (name, drawn)
    gaze = json.loads(output.split("gaze ")[-1].splitlines()[0])
    assert np.abs(list(filter(None, gaze))).max() < 0.2  # At the centre, in the units of norm.


def test_the_builder_lines_and_what_is_refused(folder, screen):
    rows = (line.split("|") for line in PAGES["docs/own-script.md"].splitlines())
    tabs = {row[1].strip(): row[2].strip(" `") for row in rows if len(row) == 4}
    Image.new("RGB", (9, 9)).save(folder / "other.png")
    begin = tabs["Begin Experiment"].replace(
        "images=", "tracker='simulated', unattended=True, images="
    )
    code = dedent("""
        from types import SimpleNamespace
        def refused(call):
            try:
                call()
            except GazelabError as error:
                print("refused:", error)
        win.color = "black"
        refused(start)
        win.color = [0, 0, 0]
        expInfo = {"participant": "P01"}
        image = visual.ImageStim(win, name="image", size=(1, 1))
        BEGIN
        for thisTrial, keys in [({"file": "a"}, "f"), ({"file": "b"}, None)]:
            image.setImage(f"pictures/{thisTrial['file']}.jpg")
            key_resp = SimpleNamespace(keys=keys, rt=0.03 if keys else [])
        ROUTINE
            image.setAutoDraw(True)
            for _ in range(9):
                win.flip()
                core.wait(0.01)
            image.setAutoDraw(False)
        RESPOND
        for change in ({"flipHoriz": True}, {"ori": 90}, {"ori": 180}, {"image": "other.png"},
                       {"image": np.zeros((4, 4))}):
            bad = visual.ImageStim(win, **{"image": "pictures/c.jpg", "size": 1, **change})
            session.trial(images=[bad])
            refused(bad.draw)
        refused(lambda: session.trial(images=[visual.Rect(win)]))
        core.quit()
    """)
    for name, lines in (("ROUTINE", tabs["Begin Routine"]), ("RESPOND", tabs["End Routine"])):
        code = code.replace(name, indent(lines, "    "))
    status, output = run(folder, screen, code.replace("BEGIN", begin))
    assert status == 0, output
    causes = ["background_grey to 0", *["turned or mirrored"] * 3, "not among", "no file", "A Rect"]
    refusals = [line for line in output.splitlines() if line.startswith("refused:")]
    assert all(cause in line for cause, line in zip(causes, refusals, strict=True)), output
    session = session_in(folder)
    assert session.info.status == "stopped"
    assert [(t.responses[0].value, t.responses[0].rt_us) for t in session.trials] == [
        ("f", 30_000),
        (None, None),
    ]
    assert [each.stimulus.image.scene for _, each in session.presentations] == ["a", "b"]


def test_with_an_operators_screen_a_tracker_that_falls_silent_stops_the_next_trial(folder):
    with editing(folder / "my-study" / "protocol.yaml") as protocol:
        protocol["screen"]["operator_number"] = 1
    code = """
        from gazelab.experiment import SessionStoppedError
        from gazelab.experiment.trackers.feed import Feed
        print("begun", flush=True)
        session = start()
        session.trial({"word": "red"})
        win.flip()
        Feed.add = lambda feed, block: None
        core.wait(1.2)
        print("gaze", session.gaze())
        try:
            session.trial({"word": "blue"})
        except SessionStoppedError as error:
            print(error)
    """
    with desk.xvfb((800, 600), (800, 600)) as two_screens:
        status, output = run(folder, two_screens, code)
    assert (status, output.count("begun")) == (0, 1), output
    assert "gaze None" in output
    assert "resume=True" in output
    session = session_in(folder)
    assert [(t.variables["word"], t.interrupted) for t in session.trials] == [("red", False)]
    assert "tracker" in [event.get("cause") for event in session.events]


WITNESS = """
from gazelab.geometry import Rect
from tests.experiment.witnessed import number_drawn
seen, flip, type(win).flip = [], type(win).flip, lambda *given: witness(*given)
def witness(*given):
    seen.append(number_drawn((800, 600), Rect(200, 150, 400, 300)))
    return flip(*given)
"""


def test_the_manuals_clip_is_logged_as_it_was_drawn(folder, screen, monkeypatch):
    (folder / "films").mkdir()
    numbered_clip(folder / "films" / "crossing.mp4", frames=20)
    monkeypatch.setenv("PYTHONPATH", str(desk.ROOT))
    _, lines = blocks("docs/own-script.md", "python")
    code = f"""
with start(clips="films") as session:
    spans = []
    for _ in range(2):
        first = len(seen)
{indent(lines, " " * 8)}
        spans.append(seen[first:-1])
    class MovieStim: pass
    for mistake in (
        lambda: session.trial(images=[MovieStim()]),
        lambda: session.clip("pictures/a.jpg"),
        lambda: session.clip("other.mp4"),
        lambda: session.clip("films/crossing.mp4", pos=(3, 0)),
    ):
        try:
            mistake()
        except GazelabError as error:
            print(error)
json.dump(spans, open("seen.json", "w"))
"""
    status, output = run(folder, screen, WITNESS + code)
    assert status == 0, output
    for words in ("session.clip(FILE)", "is a still image", "clips='films'", "off the screen"):
        assert words in output
    session, seen = session_in(folder), json.loads((folder / "seen.json").read_text())
    log = session_log(session)
    assert [log[trial, 1].frame.tolist() for trial in (1, 2)] == seen
    for (trial, shown), numbers in zip(session.presentations, seen, strict=True):
        assert (shown.stimulus.image.scene, numbers[0]) == ("crossing", 0)
        assert shown.stimulus.rect == Rect(200, 150, 400, 300)
        assert shown.onset_us == log[trial.number, 1].time_us[0]
        assert shown.playback.frames - shown.playback.dropped == len(set(numbers)) > 1
    assert len(analyze(folder / "my-study").trials) == 2
