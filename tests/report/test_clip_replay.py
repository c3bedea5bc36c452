"""The report's replay of clips: exact frames under their own gaze, areas and maps, in a budget."""

import shutil
from dataclasses import replace
from functools import partial
from random import Random
from types import SimpleNamespace

import numpy as np
import pytest

from gazelab.analysis import analyze
from gazelab.analysis.report import page
from gazelab.analysis.report.clip_data import report_clips
from gazelab.analysis.report.content import content_of
from gazelab.analysis.report.page_budget import CLIP_BYTES, CLIP_SIZES, ClipLoad, plan_previews
from gazelab.progress import silent
from tests.app import firefox
from tests.replay_clips import dot_at, followed_study, frame_number
from tests.report.tabs import LEFT, RIGHT, Tab

ALL_VIEWERS = "#scanpaths?viewers=free_viewing&ms=810"

# In one picture at one instant: the clip's top row, the label, the rings and the areas.
LOOK = """
window.look = (selector) => {
  const stack = document.querySelector(selector), canvas = stack.querySelector("canvas.stimulus");
  const copy = new OffscreenCanvas(canvas.width, 1).getContext("2d");
  copy.drawImage(canvas, 0, -3);
  const row = copy.getImageData(0, 0, canvas.width, 1).data;
  const middle = (node) => { const box = node.getBBox(); return box.x + box.width / 2; };
  return {
    row: [...row.filter((_, at) => at % 4 === 0)],
    label: stack.querySelector(".frame-number").textContent,
    rings: [...stack.querySelectorAll("circle")].map((ring) => ring.cx.baseVal.value),
    areas: [...stack.querySelectorAll(".outline")].map(middle),
  };
};
"""


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return analyze(followed_study(tmp_path_factory.mktemp("clips") / "study", scenes=2))


def seen(tab, selector):
    tab.until(lambda: not tab.each(".player[aria-busy=true]", "1"))
    return checked(tab.run(f"{LOOK} return look(arguments[0])", selector))


def checked(found):
    """The frame's number by its pixels, and the rings. All that lies over it must be its own."""
    frame = frame_number(found["row"])
    assert found["label"].startswith(f"frame {frame},")
    assert found["areas"] == pytest.approx([dot_at(frame)[0]], abs=0.1)
    assert found["rings"] == pytest.approx([dot_at(frame)[0]] * len(found["rings"]), abs=1.5)
    return frame, len(found["rings"])


def step_and_play(tab):
    tab.until(lambda: tab.each("#replay .frame-number") not in ([], [""]))
    assert seen(tab, "#replay .stack") == (20, 2)
    for key, frame in ((RIGHT, 21), (RIGHT, 22), (LEFT, 21)):
        tab.press("#time", key)
        assert seen(tab, "#replay .stack") == (frame, 2)
    assert "ms=860" in tab.address

    during = tab.run(
        LOOK
        + """const found = [];
        document.querySelector("#play").click();
        return new Promise((done) => (function watch() {
          found.push(look("#replay .stack"));
          if (document.querySelector("#play").textContent === "Play") done(found);
          else requestAnimationFrame(watch);
        })())"""
    )
    assert len({checked(each)[0] for each in during}) > 3
    assert seen(tab, "#replay .stack")[0] == 74


@pytest.mark.browser
def test_firefox_plays_each_frame_with_its_own_gaze_too(results):
    with firefox.start() as browser:
        browser.get((results.folder / "report.html").as_uri() + ALL_VIEWERS)
        step_and_play(Tab(browser))


@pytest.mark.browser
def test_stepping_and_playing_show_each_frame_with_its_own_gaze_and_areas(tab, results):
    tab.open(results, address=ALL_VIEWERS)
    step_and_play(tab)
    tab.open(results, address="#scanpaths?participant=P2&ms=1620")  # It never came on show.
    assert seen(tab, "#replay .stack") == (40, 0)
    assert "Dropped frames" in tab["#trial"].text


@pytest.mark.browser
def test_each_window_has_its_own_map_and_an_enlarged_picture_keeps_its_frame(tab, results):
    tile = "[data-picture=map-free_viewing-rgb]"
    for ms, window in ((500, "0.00 to 1.00"), (2500, "2.00 to 3.00")):
        tab.open(results, address=f"#scenes?scene=s02&scenes_ms={ms}&areas_ms={ms}")
        assert seen(tab, f"{tile} .stack") == (ms // 40, 2)
        assert seen(tab, "#outlines .stack") == (ms // 40, 0)
        assert f"{window} s, 2 viewers" in tab[f"{tile} .window"].text
        heat = tab.pixels(f"{tile} .map")[..., 3].sum(axis=0)
        centre_px = 160 * np.average((np.arange(len(heat)) + 0.5) / len(heat), weights=heat)
        assert centre_px == pytest.approx(dot_at(ms // 40)[0], abs=4)
    tab.click("[name=rings]")
    assert "rings=no" in tab.address
    assert not tab[f"{tile} .moving-gaze"].is_displayed()
    tab.click(f"{tile} .enlarge")
    tab.until(lambda: tab["#enlarged"].get_attribute("open"))
    assert frame_number(np.array(tab.seen("#sheet .stack"))[20, :, 0] * 1.0) == 62


@pytest.mark.browser
def test_a_clip_without_room_is_left_out_and_said_to_be(tab, results, tmp_path, monkeypatch):
    monkeypatch.setattr(page, "report_clips", partial(report_clips, budget_bytes=80_000))
    shutil.copytree(results.folder / "manuscript", tmp_path / "manuscript")
    page.write_page(replace(content_of(results), results=replace(results, folder=tmp_path)), silent)
    tab.open(SimpleNamespace(folder=tmp_path), address="#scenes?scene=s02")
    assert "1 of 2 found no room" in tab["#clips-left-out"].text
    for place in ("#maps", "#replay", "#outlines"):
        assert "left out" in tab[place].text
        assert not tab.each(f"{place} .stack :is(img, canvas, circle, .outline)", "1")


def test_previews_are_encoded_once_and_keep_to_the_budget(results):
    def files():
        folder = results.folder / ".cache" / "clips"
        return {path: path.stat().st_mtime_ns for path in folder.iterdir()}

    first, before = report_clips(results, silent), files()
    assert report_clips(results, silent) == first
    assert files() == before != {}
    assert (first.size, first.left_out) == (CLIP_SIZES[0], [])
    small = report_clips(results, silent, 160_000)
    assert (small.size, small.left_out) == (CLIP_SIZES[-1], [])
    assert small.page_bytes < 160_000
    assert next(iter(small.shown.values()))["frames"] == list(range(0, 75, 3))


@pytest.mark.parametrize("seed", range(20))
def test_any_study_fits_and_no_clip_is_left_out_that_would(seed):
    random = Random(seed)
    loads = {
        number: ClipLoad(10 ** random.uniform(-1, 3.5), 60, random.randrange(99), 40, 999)
        for number in range(random.randrange(1, 60))
    }
    kept, size = plan_previews(loads, CLIP_BYTES)
    assert sum(loads[key].bytes_at(size) for key in kept) <= CLIP_BYTES
    for other in loads.keys() - kept:
        assert sum(loads[key].bytes_at(CLIP_SIZES[-1]) for key in (*kept, other)) > CLIP_BYTES
