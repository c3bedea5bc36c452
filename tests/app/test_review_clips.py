"""Clips on the Review page: the frame that was on show, whatever the codec."""

import io
import shutil

import numpy as np
import pytest
from PIL import Image

from tests.replay_clips import FRAMES, as_mpeg2, dot_at, followed_study, frame_number, late_log

# At one instant: a row of the clip's numbered strip, and where the area and the gaze are.
LOOK = """
window.look = () => {
  const canvas = document.querySelector("#stage canvas"), {width, height} = canvas;
  const scale = Math.min((width - 20) / 160, (height - 20) / 120);
  const [left, top] = [width / 2 - 80 * scale, height / 2 - 60 * scale];
  const context = canvas.getContext("2d");
  const row = (y) => [...context.getImageData(left, top + y * scale, 160 * scale, 1).data];
  const middle = (y, matches) => {
    const data = row(y), found = [];
    for (let at = 0; at < data.length; at += 4) {
      if (matches(...data.slice(at, at + 3))) found.push(at / 4);
    }
    return ((found[0] + found.at(-1) + 1) / 2 + Math.trunc(left) - left) / scale;
  };
  return [row(20).filter((_, at) => at % 4 === 0),
          middle(66.5, (r, g, b) => g - r > 60 && b - r > 60),
          middle(60, (r, g, b) => r > 225 && g > 225 && b > 225)];
};
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return followed_study(tmp_path_factory.mktemp("review") / "study", write=as_mpeg2)


def test_any_frame_is_served_in_any_order_and_nothing_else_is(study, serve):
    client, clip = serve(study.folder), {"scene": "s01", "modality": "rgb"}
    assert len(client.get("api/clip", **clip).json["times_s"]) == FRAMES
    wanted = [*np.random.default_rng(0).integers(FRAMES, size=20), *range(40, 20, -1), 0, 74]
    for number in wanted:
        answer = client.get("api/frame", **clip, frame=number)
        assert frame_number(np.array(Image.open(io.BytesIO(answer.body)))[9, :, 0]) == number
    assert answer.headers["Cache-Control"] == "no-store"
    for odd in ({"frame": -1}, {"frame": FRAMES}, {"scene": "clip.mp4"}, {"modality": "depth"}):
        assert client.get("api/frame", **clip | {"frame": 0} | odd).status == 404
    assert client.get("api/frame", **clip, frame="first").status == 400


def test_a_trial_has_its_log_or_says_that_it_has_none_and_outlives_its_clip(study, serve, tmp_path):
    folder = shutil.copytree(study.folder, tmp_path / "study")
    client = serve(folder)
    trial = client.get("api/trial", participant="P2", trial=1).json
    assert trial["on_show"][0]["frames"]["frame"] == np.unique(late_log(1)[3].frame).tolist()
    pursued_s = sum(each["duration_s"] for each in trial["movements"] if each["kind"] == "pursuit")
    assert pursued_s > 2.4
    assert trial["figures"]["dropped_frames"] == 6  # Frame 40, and the last five.

    (folder / "sessions/P2/frames.tsv").unlink()
    frames = client.get("api/trial", participant="P2", trial=1).json["on_show"][0]["frames"]
    assert (frames["logged"], frames["frame"]) == (False, list(range(FRAMES)))

    (folder / "stimuli/clip.mp4").write_text("damaged")
    trial = client.get("api/trial", participant="P2", trial=1).json
    assert (trial["on_show"], "x_px" in trial["samples"]) == ([None], True)
    refused = client.get("api/frame", scene="s01", modality="rgb", frame=0)
    assert (refused.status, "clip.mp4" in refused.json["error"]) == (409, True)


def checked(found):
    row, area_px, gaze_px = found
    frame = frame_number(row)
    assert area_px == pytest.approx(dot_at(frame)[0], abs=0.7)
    assert gaze_px == pytest.approx(dot_at(frame)[0], abs=3)
    return frame


@pytest.mark.browser
def test_stepping_scrubbing_and_playing_follow_the_log(study, visit):
    from selenium.webdriver import ActionChains

    def frame_on_stage():
        tab.find("#stage canvas[aria-busy=false]")
        frame = checked(tab.browser.execute_script(f"{LOOK} return look()"))
        tab.shows("#moment", f"Frame {frame} ")
        return frame

    tab = visit(study.folder, "review?participant=P2&trial=1&t=1.53")
    tab.shows("#view[aria-busy=false] #title", "P2, trial 1")
    tab.press("f")
    assert frame_on_stage() == 38
    tab.shows("#key", "Pursuit")
    for key, frame in zip("]]][[[[", (39, 41, 42, 41, 39, 38, 37), strict=True):
        tab.press(key)  # Frame 40 never came on the screen.
        assert frame_on_stage() == frame

    traces, log = tab.find("#traces"), late_log(1)[3]
    for from_px, to_px in ((0, 400), (400, 150), (150, 300)):
        drag = ActionChains(tab.browser, 30).move_to_element_with_offset(traces, from_px, 0)
        drag.click_and_hold().move_by_offset(to_px - from_px, 0).release().perform()
        time_us = log.time_us[0] + 1e6 * float(traces.get_attribute("aria-valuenow"))
        assert frame_on_stage() in log.frame[log.index_at([time_us - 500, time_us + 500])]

    tab.go("review?participant=P1&trial=1&t=0.3").shows("#view[aria-busy=false] #title", "P1")
    tab.press("f")
    assert frame_on_stage() == 7
    during = tab.browser.execute_script(
        """const found = [];
        document.querySelector("#play").click();
        return new Promise((done) => (function watch() {
          if (document.querySelector("#traces").ariaValueNow > 2.9) return done(found);
          found.push(look());
          requestAnimationFrame(watch);
        })())"""
    )
    assert len({checked(each) for each in during}) > 3
