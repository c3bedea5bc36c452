"""What a reader sees in Chromium, in the states that the demo lacks."""

import shutil
from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest

from gazelab.analysis.report.content import content_of
from gazelab.analysis.report.page import write_page
from gazelab.analysis.report.scene_data import scene_data
from gazelab.progress import silent
from tests.report.designs import MARKUP
from tests.report.tabs import DOWN, ENTER

pytestmark = pytest.mark.browser
SEEN = "e.innerText.trim()"


def test_each_verdict_is_seen_and_only_a_clear_one_stands_out(tab, full, osie, tmp_path):
    tab.open(full)
    effects = ["Difference found", "No clear difference", "No estimate", "No clear difference"]
    assert tab.each(".verdict", SEEN) == [*effects, "Supported", "Not supported", "Not tested"]
    assert tab.each(".verdict.yes", SEEN) == ["Difference found", "Supported"]
    assert tab.each(".effect", "e.querySelector('img')?.naturalWidth > 0") == [
        True,
        True,
        False,
        True,
    ]
    tab.press('a[href="#effect-4"]', ENTER)
    assert 0 < tab.top("#effect-4") < 300

    first = full.contrasts["contrast"] == MARKUP
    contrasts = full.contrasts.assign(
        difference=0.4,
        ceiling_difference=np.where(first, 0.3, 0),
        p_adjusted=np.where(first | (full.contrasts["metric"] == "cc"), 0.01, 0.5),
    )
    folder = shutil.copytree(full.folder, tmp_path / "results")
    write_page(content_of(other := replace(full, contrasts=contrasts, folder=folder)), silent)
    tab.open(other)
    shown = tab.each(".verdict:not(.yes)", SEEN)
    assert shown[3:5] == ["Mostly due to more consistent viewers", "Partly supported"]
    assert "75% of the difference" in tab["#answer"].text

    tab.open(osie)
    assert tab.each(".verdict:not(.yes)", SEEN) == ["Not on most scores"]
    assert tab.each("#table-binary tbody tr:first-child b", "e.className") == ["weak"] * 5


def test_exclusions_answers_and_gaps_are_seen(tab, full):
    tab.open(full)
    assert tab.each("#exclusions tbody th", SEEN) == ["away", "blinker"]
    assert tab.each("#exclusions .words", SEEN)[0] == f"by the researcher: {MARKUP}"
    assert "Age in years: 25.5 (SD 3.6), n = 12" in tab["#participants"].text
    gaps = tab.each("#checklist tr:has(.gap) th", SEEN)
    assert {"Calibration", "Accuracy"} <= set(gaps)
    assert not {"Lighting", "Head restraint", "Data loss"} & set(gaps)


def test_an_area_that_nobody_looked_at_never_sorts_as_the_soonest(tab, full):
    tab.open(full)
    column = 1 + [
        each.startswith("First look") for each in tab.each("#scene-areas thead th")
    ].index(True)
    for _ in ("up", "down"):
        tab.press(f"#scene-areas th:nth-child({column}) button", ENTER)
        shown = tab.each(f"#scene-areas td:nth-child({column})", "e.textContent === '–'")
        assert shown == [False] * 4 + [True] * 4


def test_the_names_of_areas_that_lie_together_do_not_overprint(tab, full, tmp_path, monkeypatch):
    scenes = scene_data(full, silent)
    scenes[1]["outlines"] = [
        {"name": f"parked car {n}", "rings": [[[140 + n, 50], [160, 50], [160, 60], [140 + n, 60]]]}
        for n in range(4)
    ]
    monkeypatch.setattr("gazelab.analysis.report.page.scene_data", lambda *_: scenes)
    shutil.copytree(full.folder / "manuscript", tmp_path / "manuscript")
    write_page(content_of(other := replace(full, folder=tmp_path)), silent)
    tab.open(other)
    tab.press("#areas select", DOWN)
    boxes = tab.each("#outlines text", "e.getBoundingClientRect().toJSON()")
    assert len(boxes) == 4
    for a, b in combinations(boxes, 2):
        assert min(a["bottom"], b["bottom"]) - max(a["top"], b["top"]) <= 1
    frame = tab.each("#outlines svg", "e.getBoundingClientRect().right")[0]
    assert max(box["right"] for box in boxes) <= frame
