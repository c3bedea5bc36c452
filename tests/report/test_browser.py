"""The report in Chromium."""

import base64

import numpy as np
import pytest

from gazelab.analysis.maps.overlay import heat_overlay
from tests.report.designs import LATEX, MARKUP
from tests.report.tabs import DOWN, END, ENTER, HOME, RIGHT, TAB

pytestmark = pytest.mark.browser


def test_it_opens_on_the_answer_and_the_keyboard_switches_tables(tab, full):
    tab.open(full)
    assert tab.browser.title.startswith(MARKUP)
    assert tab[".claim"].rect["y"] < 300
    for shown in (["binary"], ["continuous"], ["fixations"]):
        assert tab.each("[data-kind]:not(.away)", "e.dataset.kind") == shown
        assert sum(tab.each("[data-kind] img", "e.offsetHeight > 0 && e.naturalWidth > 0")) == 1
        tab.press("[name=kind]:checked", RIGHT)
    tab.press("summary", ENTER)
    assert tab["details dd"].is_displayed()


def test_every_link_leads_somewhere_and_the_label_stays_in_view(tab, full):
    tab.open(full)
    assert all(tab.each("a", "Boolean(document.getElementById(e.hash.slice(1).split('?')[0]))"))
    for target in tab.each("nav a", "e.hash"):
        tab.press(f'nav a[href="{target}"]', ENTER)
        assert tab.each(".banner", "e.getBoundingClientRect().top") == [0]
        assert 0 < tab.each(target, "e.getBoundingClientRect().top")[0] < 768
    tab.until(lambda: tab.each("nav [aria-current]") == ["Methods"])


def test_tab_reaches_every_control_and_each_has_a_name(tab, full):
    from selenium.webdriver import ActionChains

    tab.open(full)
    controls = "a, button, select, summary, input:not([type=radio]), :checked[type=radio]"
    wanted = [each for each in tab.each(controls, "e.offsetParent && e.tabIndex >= 0 && e") if each]
    tab.run("window.reached = []; addEventListener('focusin', (e) => reached.push(e.target))")
    ActionChains(tab.browser, 0).send_keys(TAB * (len(wanted) + 10)).perform()
    assert len(wanted) > 40
    assert set(wanted) <= set(tab.run("return reached"))
    assert all(control.accessible_name for control in wanted)


def test_all_scene_pickers_move_together(tab, full):
    tab.open(full)
    for section in ("#scenes", "#scanpaths", "#areas"):
        for control, key, scene in (
            ("[data-step='-1']", ENTER, "s03"),
            ("[data-step='1']", ENTER, "s01"),
            ("select.scene", DOWN, "s02"),
            ("select.scene", HOME, "s01"),
        ):
            tab.press(f"{section} {control}", key)
            assert set(tab.each("select.scene :checked")) == {scene}
            assert set(tab.each(".stack img", "e.alt.split(',')[0]")) == {f"Scene {scene}"}


def test_the_maps_and_their_differences_are_painted_where_they_lie(tab, full):
    tab.open(full)
    first, second = (full.map("s01", "rgb", task=task) for task in (LATEX, "counting"))
    heat = tab.pixels('#maps canvas[aria-label="counting, rgb"]')
    under = np.full((*second.shape, 3), 90, np.uint8)
    alpha = heat[..., 3:] / 255 * float(tab["#opacity"].get_attribute("value")) / 100
    saved = heat_overlay((255 * second).round().astype(np.uint8), under)
    assert np.abs(alpha * heat[..., :3] + (1 - alpha) * under - saved)[second > 0.1].mean() < 3
    assert np.median(heat[second < 0.001][:, 3]) == 0
    red, _, blue, opacity = np.moveaxis(tab.pixels("#differences canvas"), -1, 0)
    more = first / first.sum() - second / second.sum()
    assert (red > blue)[more > 0.1 * more.max()].all()
    assert (blue > red)[more < 0.1 * more.min()].all()
    # The first map is far broader than the second, yet both show, at the strength of the key.
    assert min(opacity[more > 0].max(), opacity[more < 0].max()) > 200
    keyed = 255 * np.minimum(np.log1p(np.abs(more) * more.size) / np.log(21), 1)
    assert np.abs(opacity - keyed).mean() < 3

    tab.press("[name=maps]:checked", RIGHT)
    tab.painted()
    a, b = (full.map("s01", each, task="counting", binary=True) for each in ("rgb", "event"))
    overlap = tab.pixels("#differences figure:nth-child(2) canvas")
    assert np.array_equal((overlap == 255).all(-1), a & b)
    assert np.array_equal(overlap[..., 3] > 0, a | b)
    assert "in both" in tab["#differences-key"].text
    assert set(tab.each("#differences .stamp")) == {"simulated gaze"}


def test_opacity_and_colour(tab, full):
    tab.open(full)
    for key, opacity in ((HOME, "0"), (RIGHT, "0.05"), (END, "1")):
        tab.press("#opacity", key)
        assert set(tab.each("#scenes canvas", "getComputedStyle(e).opacity")) == {opacity}
    under = "#differences img"
    assert "grayscale" in tab[under].value_of_css_property("filter")
    tab.press("#colour", " ")
    assert tab[under].value_of_css_property("filter") == "none"


def test_a_trial_is_drawn_and_replayed(tab, full):
    tab.open(full)
    tab.press("#condition", END)
    tab.press("#viewer", DOWN)
    participant, trial = tab.each("#trial dd")[:2]
    fixations = full.fixations
    own = fixations[(fixations["participant"] == participant) & (fixations["trial"] == int(trial))]
    assert tab["#condition"].get_attribute("value") == f"{own['task'].iloc[0]}, event"
    drawn = tab.each("#replay .stack circle", "[e.cx.baseVal.value, e.cy.baseVal.value]")
    np.testing.assert_allclose(drawn, own[["x_px", "y_px"]] + 0.5, atol=0.5)
    assert tab.each("#replay .stack .fixation", "!e.matches('.unused')") == list(own["used"])

    def visible():
        return sum(tab.each("#replay .stack .fixation", "getComputedStyle(e).display !== 'none'"))

    tab.press("#time", HOME)
    assert visible() == 1
    tab.press("#time", RIGHT * 50)
    assert visible() == (own["onset_s"] <= float(tab["#time"].get_attribute("value")) / 1000).sum()
    tab.press("#speed", HOME)
    tab.press("#play", ENTER)
    assert tab["#play"].text == "Pause"
    tab.press("#play", ENTER)
    assert (tab["#play"].text, visible() < len(own)) == ("Play", True)
    tab.press("#speed", END)
    tab.press("#play", ENTER)
    tab.until(lambda: tab["#play"].text == "Play")
    assert visible() == len(own)

    tab.press("#viewer", END)
    cell = ["scene", "modality", "task"]
    assert visible() == (fixations[cell] == own[cell].iloc[0]).all(axis=1).sum()


def test_an_exclusion_leads_to_its_trial(tab, full):
    tab.open(full)
    tab.press("#exclusions button", ENTER)
    facts = dict(zip(tab.each("#trial dt"), tab.each("#trial dd"), strict=True))
    assert (facts["Participant"], facts["Trial"]) == ("blinker", "5")
    assert "data loss" in facts["Excluded"]
    assert tab.browser.switch_to.active_element == tab["#play"]


def test_areas_are_drawn_and_tables_sort(tab, full):
    tab.open(full)
    tab.press("#areas select", END)
    assert tab.each("#outlines text") == [MARKUP, "wedge", "painted"]
    boxes = tab.each("#outlines .outline", "['x', 'y', 'width', 'height'].map(k => e.getBBox()[k])")
    np.testing.assert_allclose(boxes, [(50, 70, 30, 60), (0, 0, 40, 40), (10, 20, 30, 40)], atol=1)
    own = full.areas[full.areas["scene"] == "s03"].groupby(["area", "task", "modality"])
    dwell = sorted(own["dwell_percent"].mean())
    for expected in (dwell, dwell[::-1]):
        tab.press("#scene-areas th:nth-child(5) button", ENTER)
        shown = tab.each("#scene-areas td:nth-child(5)", "parseFloat(e.textContent)")
        assert shown == pytest.approx(expected, abs=0.051)
    tab.press("#people button", ENTER)
    assert tab.each("#people tbody th") == ["away", "blinker", *(f"p{n}" for n in range(12))]


def test_print_has_every_table_and_the_label(tab, full):
    tab.open(full)
    pdf = base64.b64decode(tab.browser.execute_cdp_cmd("Page.printToPDF", {})["data"])
    assert 4 < pdf.count(b"/Type /Page\n") < 20
    tab.emulate(media="print")
    shown = tab.each(".banner, .scores, details dd, nav", "e.checkVisibility()")
    assert shown == [True, False] + [True] * 13


def test_the_page_forbids_the_network(tab, full):
    tab.open(full)
    policy = tab["meta[http-equiv=Content-Security-Policy]"].get_attribute("content")
    assert policy.startswith("default-src 'none'; img-src data:;")
    targets = tab.each("[src], [href]", "(e.src ?? e.getAttribute('href')).slice(0, 5)")
    assert all(target.startswith(("data:", "#")) for target in targets)


def use_on_a_phone(tab, results):
    """Every control once, with nothing wider than the screen."""
    tab.open(results, (360, 740))
    tab.run(
        "const controls = 'main :is(button:not(.enlarge), input, summary)';"
        "for (const e of document.querySelectorAll(controls)) e.click();"
        "for (const e of document.querySelectorAll('select')) {"
        "  e.selectedIndex = e.length - 1; e.dispatchEvent(new Event('change', {bubbles: true})); }"
    )
    tab.painted()
    assert tab.each("html", "e.scrollWidth - e.clientWidth") == [0]
    assert all(tab.each("img", "e.decode().then(() => e.naturalWidth)"))
    text = tab["main"].text
    assert not [word for word in ("undefined", "null", "NaN", "Infinity") if word in text]
    assert tab.each("#replay .stack circle")


def test_a_full_study_on_a_phone(tab, full):
    use_on_a_phone(tab, full)


def test_an_unusual_study_on_a_phone(tab, odd):
    use_on_a_phone(tab, odd[1])


def test_osie_on_a_phone(tab, osie):
    use_on_a_phone(tab, osie)
    assert not tab.each(".banner, .stamp")
    said = " ".join([tab["main"].text, *tab.each("img, canvas", "e.alt ?? e.ariaLabel")]).lower()
    assert not [word for word in ("modalit", "rgb", "vehicle", "paper") if word in said]
