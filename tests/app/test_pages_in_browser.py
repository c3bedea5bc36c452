"""The Study and Review pages in Chromium, with real keys and clicks."""

import pytest

from gazelab.session.info import read_info
from gazelab.study import participants
from tests.app import designs

pytestmark = pytest.mark.browser
Keys = pytest.importorskip("selenium.webdriver").Keys
REASON = "<img src=x> sneezed"
# The boxes around what is drawn on the stage in the image's olive and in the left eye's blue.
BOXES = """
const canvas = document.querySelector("#stage canvas"), {width, height} = canvas;
const data = canvas.getContext("2d").getImageData(0, 0, width, height).data;
const box = (matches) => {
  const found = [Infinity, Infinity, -Infinity, -Infinity];
  for (let at = 0; at < data.length; at += 4) {
    if (!matches(data[at], data[at + 1], data[at + 2])) continue;
    const [x, y] = [(at / 4) % width, Math.floor(at / 4 / width)];
    found.splice(0, 4, Math.min(found[0], x), Math.min(found[1], y),
                 Math.max(found[2], x + 1), Math.max(found[3], y + 1));
  }
  return found;
};
return [box((r, g, b) => Math.abs(r - 102) + Math.abs(g - 102) + b < 14),
        box((r, g, b) => r < 125 && g > 150 && b > 170)];
"""


def shows_trial(tab, title):
    tab.shows("#view[aria-busy=false] #title", title)
    tab.find("#trials [aria-current]")


def test_samples_lie_where_they_fell_on_a_portrait_and_every_view_has_an_address(tmp_path, visit):
    study = designs.portraits(tmp_path / "study")
    tab = visit(study.folder, "review?participant=P1&trial=2&t=1.1")
    shows_trial(tab, "P1, trial 2")
    tab.press("a")  # The areas' outlines are bluish too.
    tab.find("#stage canvas[aria-busy=false]")
    (left, top, right, bottom), dots = tab.browser.execute_script(BOXES)
    scale = (bottom - top) / 160
    assert (right - left) / scale == pytest.approx(90, abs=1)
    looks = [px + 0.5 for x_px, y_px, _ in designs.LOOKS for px in (x_px, y_px)]
    expected = [edge + px * scale for edge, px in zip((left, top) * 2, looks, strict=True)]
    assert dots == pytest.approx(expected, abs=2.5)

    tab.press(Keys.LEFT, Keys.LEFT)
    tab.shows("#moment", "Fixation of")
    tab.until(lambda: "&t=0.4" in tab.browser.current_url)
    tab.press(Keys.DOWN)
    shows_trial(tab, "P1, trial 3")
    tab.press(Keys.PAGE_DOWN)
    shows_trial(tab, "P2, trial 1")
    tab.press(Keys.SPACE)
    tab.until(lambda: "&t=1.5" in tab.browser.current_url)
    tab.browser.back()
    shows_trial(tab, "P1, trial 3")
    tab.go("review?participant=P1&trial=77").shows("#no-trial", "has no trial 77")


def test_the_worst_trial_is_excluded_and_the_analysis_and_the_report_follow(tmp_path, visit):
    study = designs.portraits(tmp_path / "study")
    tab, folder = visit(study.folder), study.sessions_folder / "P2"
    tab.shows("h1", "<b>Portraits</b>")
    tab.find(".heading a").click()
    shows_trial(tab, "P2, trial 3")
    tab.shows("#details", "data loss 66.7% is past 50%")
    tab.press("x")
    tab.find("#exclusion input").send_keys(REASON, Keys.ENTER)
    tab.shows("#details", f"This trial is excluded: {REASON}")
    assert read_info(folder).excluded_trials == {3: REASON}

    tab.find("#exclude-person").click()
    participants.exclude(study, "P2", "in another tab")
    tab.find("#exclusion input").send_keys("too late", Keys.ENTER)
    tab.shows("#exclusion", "changed elsewhere meanwhile")
    tab.press(Keys.ESCAPE)
    tab.shows("#details", "This person is excluded: in another tab")
    tab.press("p")
    tab.shows("#notice", "Included P2 again")

    tab.go("").shows("#sessions", "1 trial excluded")
    tab.find("#analyse").click()
    tab.find("#progress")
    tab.until(lambda: tab.all("#freshness.good"), 400)
    tab.browser.get(tab.find("#report").get_attribute("href"))
    assert REASON in tab.all("#exclusions")[0].get_attribute("textContent")
    participants.include(study, "P2", trials=[3])
    tab.go("").shows("#results", "The exclusions of P2 have changed.")


def test_700_scenes_with_ready_fixations(tmp_path, visit):
    tab = visit(designs.many_scenes(tmp_path / "study").folder)
    tab.shows("#missing", "No area is marked in 700 of 700 scenes: n000, n001")
    tab.go("review?participant=P1&trial=699")
    shows_trial(tab, "P1, trial 699")
    tab.shows("#details", "imported from fixations")
    tab.shows("#moment", "Fixation of 300 ms")
    tab.press(Keys.DOWN)
    shows_trial(tab, "P1, trial 700")
    assert not tab.find("#next").is_enabled()
    fits = "const page = document.documentElement; return page.scrollHeight <= innerHeight"
    assert tab.browser.execute_script(fits)
