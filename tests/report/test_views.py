"""Finding a view in the report, and taking it away: addresses, enlarged pictures and saved ones."""

import shutil
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from PIL import Image

from gazelab.analysis import analyze
from gazelab.analysis.report import page
from gazelab.analysis.report.content import content_of
from gazelab.analysis.report.scene_data import scene_data, shared_data
from gazelab.experiment.simulate import simulate
from gazelab.progress import silent
from tests.app import firefox
from tests.report.designs import LATEX, MARKUP
from tests.report.tabs import DOWN, END, ENTER, ESCAPE, HOME, RIGHT, TAB, Tab
from tests.studies import make_study

pytestmark = pytest.mark.browser


def enlarged(tab):
    tab.until(lambda: tab["#enlarged"].is_displayed())
    return tab["#sheet"].text


def saved(tab, folder):
    """The name and the pixels of the file, at the size of the sheet on the screen."""
    if tab.browser.name != "firefox":
        where = {"behavior": "allow", "downloadPath": str(folder)}
        tab.browser.execute_cdp_cmd("Browser.setDownloadBehavior", where)
    tab["#save"].click()
    tab.until(lambda: any(each.read_bytes()[-8:-4] == b"IEND" for each in folder.glob("*.png")))
    [path] = folder.glob("*.png")
    size = tab.each("#sheet", "[e.offsetWidth, e.offsetHeight]")[0]
    with Image.open(path) as image:
        assert image.width >= 2 * size[0]
        return path.name, np.asarray(image.convert("RGB").resize(size, Image.Resampling.BOX), int)


def assert_saved_as_seen(tab, folder):
    _, pixels = saved(tab, folder)
    seen = tab.seen("#sheet").resize(pixels.shape[1::-1])
    blocks = [
        np.asarray(each.reduce(16), int) for each in (seen, Image.fromarray(np.uint8(pixels)))
    ]
    # A screenshot may take in a line of what lies around the sheet.
    assert np.abs(blocks[0] - blocks[1])[1:-1, 1:-1].mean() < 2


def part(tab, pixels, selector):
    sheet, own = tab["#sheet"].rect, tab[f"#sheet {selector}"].rect
    x, y = round(own["x"] - sheet["x"]), round(own["y"] - sheet["y"])
    return pixels[y : y + int(own["height"]), x : x + int(own["width"])]


def facts(tab):
    return dict(zip(tab.each("#trial dt"), tab.each("#trial dd"), strict=True))


def test_a_saved_heatmap_holds_the_stimulus_the_key_and_the_stamp(tab, full, tmp_path):
    tab.open(full, address="#scenes?scene=s02")
    tab.click("#colour")
    tab.click('#maps .stack:has([aria-label="counting, rgb"])')
    words = enlarged(tab)
    for said in ("Scene s02", "viewers", "own peak", "Simulated gaze, not people", MARKUP):
        assert said in words
    name, pixels = saved(tab, tmp_path)
    assert name == "Scene-s02-rgb-heatmap-of-counting.png"

    picture = Image.fromarray(part(tab, pixels, ".stack").astype(np.uint8))
    picture = np.asarray(picture.resize((160, 120), Image.Resampling.BOX), int)
    heat, stimulus = full.map("s02", "rgb", task="counting"), full.study.pixels("s02", "rgb")
    error = np.abs(picture - stimulus).max(-1)
    assert np.median(error[heat < 0.001]) < 4
    assert np.median(error[(stimulus[..., 2] == 255) & (heat < 0.001)]) < 8  # The blue box in it.
    assert (picture[heat > 0.9][:, :2] > 180).all()
    for selector in (".stamp", "footer b", "figcaption", ".scale"):
        own, seen = part(tab, pixels, selector), np.asarray(tab.seen(f"#sheet {selector}"))
        assert np.ptp(own.mean(-1)) > 100  # It has letters.
        np.testing.assert_allclose(own.mean((0, 1)), seen.mean((0, 1)), atol=12)


@pytest.mark.parametrize("name", ["scanpath", "agreement-binary", "difference-=1%2B1", "areas"])
def test_any_picture_is_saved_as_seen_and_a_portrait_fits(tab, full, tmp_path, name):
    tab.open(full, (1920, 1080), f"#scenes?scene=s03&picture={name}")
    enlarged(tab)
    assert_saved_as_seen(tab, tmp_path)
    if name != "agreement-binary":
        shown = tab["#sheet .stack"].rect
        assert shown["width"] / shown["height"] == pytest.approx(90 / 140, abs=0.01)
        assert 750 < shown["height"] < tab["#sheet"].rect["height"] < 1080


def test_firefox_follows_an_address_and_saves_as_seen(full, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (downloads := tmp_path / "Downloads").mkdir()
    with firefox.start() as browser:
        tab = Tab(browser)
        browser.get((full.folder / "report.html").as_uri() + "#scenes?scene=s02")
        tab.painted()
        tab.click("#differences .stack")
        assert "Scene s02" in enlarged(tab)
        assert_saved_as_seen(tab, downloads)
        browser.back()
        tab.until(lambda: not tab["#enlarged"].is_displayed())


def test_every_picture_can_be_enlarged_by_keyboard(tab, full):
    tab.open(full)
    lone = "!e.closest('[data-picture]')?.querySelector('.enlarge')"
    assert not any(tab.each("main :is(img, canvas)", lone))
    button = tab["#maps .enlarge"]
    button.send_keys(ENTER)
    assert "stimulus" in enlarged(tab)
    tab.press("#close", RIGHT)
    tab.until(lambda: "heatmap" in enlarged(tab))
    tab.press("#close", ESCAPE)
    tab.until(lambda: "picture" not in tab.address)
    assert tab.browser.switch_to.active_element == button


def test_reload_a_link_and_back_keep_the_view(tab, full):
    def view():
        tab.painted()
        chosen = tab.each(":checked", "e.label ?? e.value")
        return chosen, tab.each("#people tbody th"), tab.each("#enlarged[open] .heading")

    tab.open(full)
    views = [view()]
    for control, key in (
        ("[name=kind]:checked", RIGHT),
        ("#scenes select", END),
        ("[name=maps]:checked", RIGHT),
        ("#ranked", DOWN),
        ("#condition", END),
        ("#viewer", DOWN),
        ("#replay .enlarge", ENTER),
    ):
        tab.press(control, key)
        views.append(view())
        assert views[-1] != views[-2]
    address = tab.address
    assert "scene=s03" in address
    top = tab.top("#scanpaths")
    tab.browser.refresh()
    assert view() == views[-1]
    tab.until(lambda: abs(tab.top("#scanpaths") - top) < 2)
    for earlier in views[-2::-1]:
        tab.browser.back()
        tab.until(lambda earlier=earlier: view() == earlier)

    tab.open(full, address=address)
    assert view() == views[-1]
    tab.open(full, address="#participants?sort-people=-1")
    assert tab.each("#people tbody th")[:2] == ["p11", "p10"]
    assert 0 < tab.top("#participants") < 150
    tab.open(full, address="#table-fixations")
    assert 0 < tab.top("#table-fixations") < 150


def test_an_address_of_what_is_not_there_says_so(tab, full):
    tab.open(full, address="#nowhere?scene=<b>s9&participant=gone&picture=x&kind=y&ms=z&opacity=q")
    said = tab["#astray"].text
    assert all(f"“{name}”" in said for name in ("<b>s9", "gone", "x", "y"))
    assert tab.each("#replay .stack circle", "e.checkVisibility()") == [True] * 7


def test_the_next_scene_keeps_the_participant_or_says_why_not(tab, full):
    tab.open(full, address="#scanpaths?participant=p5")
    for _ in range(3):
        tab.press("#scanpaths [data-step='1']", ENTER)
        assert (facts(tab)["Participant"], tab["#changed"].text) == ("p5", "")
    trials = full.trials[full.trials["participant"] == "p5"]
    own = {f"{row.task}, {row.modality}" for row in trials.itertuples()}
    other = next(each for each in tab.each("#condition option") if each not in own)
    tab.press("#condition", HOME + DOWN * tab.each("#condition option").index(other))
    assert facts(tab)["Participant"] != "p5"
    assert "has no trial here, so this is" in tab["#changed"].text

    tab.press("#viewer", END)
    colours = tab.each("#path-key .viewers g", "e.getAttribute('color')")
    assert colours == tab.each("#replay .viewer > :first-child", "e.getAttribute('color')")
    assert len(set(colours)) == len(colours) > 5
    name = tab.each("#path-key .viewers a")[-1]
    tab.click("#path-key .viewers li:last-child a")
    assert facts(tab)["Participant"] == name

    tab.press("#time", HOME)
    top = tab.top("#time")
    tab.press("#time", " ")
    tab.until(lambda: float(tab["#time"].get_attribute("value")) > 300)
    assert tab.top("#time") == top


def test_the_bar_and_the_column_heads_stay(tab, full):
    from selenium.webdriver import ActionChains

    tab.open(full, (1366, 400))
    bar = tab[".top"].rect["height"]
    for table in ("#table-binary", "#scene-areas"):
        tab.run("arguments[0].scrollIntoView(); scrollBy(0, 100)", tab[table])
        assert tab.top(f"{table} thead th") == pytest.approx(bar, abs=1.5)
    top = tab.top("#people")
    tab.run("document.querySelector('nav a').focus()")
    ActionChains(tab.browser, 0).send_keys(TAB * 4).perform()
    assert tab.top("#people") == top


def test_marks_show_in_forced_colours(tab, full):
    tab.emulate(features=[{"name": "forced-colors", "value": "active"}])
    tab.open(full)
    paper = tab.run("return getComputedStyle(document.documentElement).backgroundColor")
    marks = ".gauge :is(.mean, .chance, .interval), .swatch i, .choice :checked + span"
    assert paper not in tab.each(marks, "getComputedStyle(e).backgroundColor")
    assert all(tab.each(".ramp i", "getComputedStyle(e).backgroundImage.includes('gradient')"))


def test_scenes_are_listed_by_score(tab, full):
    tab.open(full, address="#by-score")
    tab.press("#ranked", DOWN)
    own = full.comparisons.query("maps == 'continuous'")
    own = own[own["comparison"] == LATEX].sort_values("cc")
    assert tab.each("#ranking tbody th") == list(own["scene"])
    shown = tab.each("#ranking td:nth-child(3)", "Number(e.textContent.replace('−', '-'))")
    assert shown == pytest.approx(list(own["cc"]), abs=0.00051)


def test_700_scenes(tab, full, tmp_path, monkeypatch):
    few, shared = scene_data(full, silent), shared_data(full)
    scenes = [few[n % 3] | {"name": f"n{n}"} for n in range(700)]
    rows = [[f"n{n}", *[n * 3 % 700 / 700] * 5] for n in range(700)]
    shared["scores"] = {"Many": {"continuous": rows, "binary": rows}}
    monkeypatch.setattr(page, "scene_data", lambda *_: scenes)
    monkeypatch.setattr(page, "shared_data", lambda _: shared)
    shutil.copytree(full.folder / "manuscript", tmp_path / "manuscript")
    page.write_page(replace(content_of(full), results=replace(full, folder=tmp_path)), silent)

    tab.open(SimpleNamespace(folder=tmp_path))
    assert len(tab.each("#maps .tiles", "1")) == 2  # Only the scene on show is drawn.
    assert tab["#by-score"].rect["height"] < 768
    assert sum(tab.each("#ranking a", "e.tabIndex === 0")) == 1
    for _ in range(2):
        tab.press("#ranking th:nth-child(3) button", ENTER)
    tab.press("#ranking a", DOWN)
    top = tab.top("#by-score")
    tab.browser.switch_to.active_element.send_keys(ENTER)
    assert tab["#maps img"].get_attribute("alt") == "Scene n466, rgb"  # 466 * 3 % 700 is 698.
    assert 0 < tab.top("#scenes") < 150
    tab.browser.back()
    tab.until(lambda: tab["#maps img"].get_attribute("alt") == "Scene n0, rgb")
    tab.until(lambda: abs(tab.top("#by-score") - top) < 2)


@pytest.fixture(scope="module")
def steps(tmp_path_factory):
    """Trials of two images at once and then a third, and trials of words alone."""

    def edit(protocol):
        pair = [
            {"name": "left", "scene": "s01", "x_deg": -8, "width_deg": 10},
            {"name": "right", "scene": "s02", "x_deg": 7, "y_deg": 2, "width_deg": 8},
        ]
        shows = [
            {"show": {"duration_s": 2, "images": each}}
            for each in (pair, [pair[0] | {"scene": "s03"}])
        ]
        protocol["tasks"] = {
            "look": {"steps": shows},
            "read": {"steps": [{"text": {"duration_s": 2, "text": "Words"}}]},
        }
        protocol["groups"] = {"A": ["look", "read"]}
        protocol["analysis"]["statistics"]["resamples"] = 0
        del protocol["effects"], protocol["simulation"]

    study = make_study(tmp_path_factory.mktemp("steps"), "preference", edit=edit)
    simulate(study, 2, seed=1)
    return analyze(study)


def test_a_scanpath_over_several_images_lies_on_each(tab, steps):
    tab.open(steps, address="#scanpaths?scene=s02")
    assert facts(tab)["Images"] == "s01 (left), s02 (right)"
    first = steps.fixations["participant"] == facts(tab)["Participant"]
    own = steps.fixations[first & steps.fixations["scene"].isin(["s01", "s02"])]
    own = own.sort_values("onset_s")
    assert set(own[own["used"]]["scene"]) == {"s01", "s02"}
    box = "(({x, y, width, height}) => [x, y, width, height])(e.getBoundingClientRect())"
    images = dict(zip(("s01", "s02"), np.array(tab.each("#replay img", box)), strict=True))
    under = np.array([images[scene] for scene in own["scene"]])
    circles = np.array(tab.each("#replay .stack circle", box))
    at = (circles[:, :2] + circles[:, 2:] / 2 - under[:, :2]) / under[:, 2:] * (160, 120) - 0.5
    np.testing.assert_allclose(at, own[["x_px", "y_px"]], atol=1)
    assert tab.each("#replay .stack .fixation", "!e.matches('.unused')") == list(own["used"])

    tab.press("#viewer", END)
    on_it = steps.fixations.query("scene == 's02' and on_image")
    assert len(tab.each("#replay .stack circle")) == len(on_it)
    tab.press("#viewer", HOME)
    tab.click("#trial a")
    assert (tab["#replay img"].get_attribute("alt"), facts(tab)["Shown before"]) == (
        "Scene s03",
        "s01",
    )


def test_a_scanpath_with_no_image_lies_on_the_screen(tab, steps):
    tab.open(steps, address="#scanpaths?scene=(screen)")
    assert tab["#replay img"].get_attribute("alt") == "The screen, with no image"
    first = steps.fixations["participant"] == facts(tab)["Participant"]
    own = steps.fixations[first & (steps.fixations["task"] == "read")]
    drawn = tab.each("#replay .stack circle", "[e.cx.baseVal.value, e.cy.baseVal.value]")
    np.testing.assert_allclose(drawn, own[["screen_x_px", "screen_y_px"]], atol=0.51)
