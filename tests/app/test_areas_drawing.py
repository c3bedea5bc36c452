"""Drawing with real pointer and key events, the same in Chromium and in Firefox."""

import numpy as np
import pytest

from gazelab.analysis import prepare_dataset
from gazelab.analysis.areas.shown_areas import ShownAreas
from gazelab.study import Study
from tests.app.drawing import BLUE, OLIVE, bare_study, saved_areas
from tests.studies import add_session

Keys = pytest.importorskip("selenium.webdriver").Keys
pytestmark = pytest.mark.browser


def without_margin(protocol):
    protocol["analysis"]["areas"] = {"margin_deg": 0}


def sides(corners):
    """The middle of each side of a clockwise polygon, with the direction that leads out."""
    along = np.roll(corners, -1, axis=0) - corners
    return corners + along / 2, along[:, ::-1] * (1, -1) / np.hypot(*along.T)[:, None]


def box_corners(left, top, right, bottom):
    return np.array([(left, top), (right, top), (right, bottom), (left, bottom)])


def test_the_analysis_uses_each_drawn_shape_to_within_a_pixel(open_areas, tmp_path):
    study, boxes = bare_study(tmp_path / "study", edit=without_margin)
    hand = open_areas(study)
    first, last = hand.edges_of(OLIVE)
    zoom = (last - first)[1] / 300
    assert zoom > 1.5
    assert first[0] > hand.tab.find("#stage").rect["x"] + 100, "the image is letterboxed"

    def aim(*points):
        """The window's pixels that are nearest to these points, and where they are in the scene."""
        pixels = (first + np.multiply(points, zoom)).round().astype(int)
        return pixels.tolist(), (pixels - first) / zoom

    edges = {}
    pixels, (corner, opposite) = aim((110, 20), (185, 75))
    hand.tab.press("r")
    hand.drag(*pixels[::-1])
    hand.tab.press("sign", Keys.ENTER)
    edges["sign"] = sides(box_corners(*corner, *opposite))

    pixels, (corner, opposite) = aim((20, 130), (150, 190))
    hand.tab.find("[data-tool=ellipse]").click()
    hand.drag(*pixels)
    hand.tab.press("pond", Keys.ENTER)
    turn = np.linspace(0, 2 * np.pi, 8, endpoint=False)
    circle, radii = np.c_[np.cos(turn), np.sin(turn)], (opposite - corner) / 2
    normals = circle / radii
    edges["pond"] = corner + radii + circle * radii, normals / np.hypot(*normals.T)[:, None]

    pixels, corners = aim((30, 220), (170, 210), (110, 250), (160, 290), (40, 280))
    hand.tab.press("p")
    hand.click(*pixels, pixels[0])
    hand.tab.press("roof", Keys.ENTER)
    edges["roof"] = sides(corners)

    # Zoomed in and panned, around the box that is painted in the image.
    hand.scroll(hand.edges_of(BLUE).mean(axis=0), -360)
    middle = hand.edges_of(BLUE).mean(axis=0).astype(int)
    hand.drag(middle.tolist(), (middle + np.array([37, 61])).tolist())
    painted, (left, top, width, height) = hand.edges_of(BLUE), boxes["s01"].numbers
    assert np.ptp(painted[:, 0]) > 1.5 * zoom * width
    np.testing.assert_allclose(painted.mean(axis=0) - middle, (37, 61), atol=1.5)
    hand.tab.press("r")
    hand.click(*painted.tolist())
    hand.tab.press("box", Keys.ENTER)
    edges["box"] = sides(box_corners(left, top, left + width, top + height))
    hand.save()

    # Gaze counts from the first pixel's centre, and lands a pixel to either side of each edge.
    looks = [
        (name, side < 0, *point)
        for name, (points, outward) in edges.items()
        for side in (-1, 1)
        for point in points + side * outward - 0.5
    ]
    study = Study.open(study.folder)
    add_session(study, "p1", "A", lambda _: [(x, y, 0.1) for *_, x, y in looks])
    dataset = prepare_dataset(study)
    fixations = dataset.fixations.query("scene == 's01'")
    shown = ShownAreas(dataset, study.scenes)
    for name in edges:
        inside = shown.rows_inside(fixations, name).tolist()
        assert inside == [own == name and within for own, within, *_ in looks], name


def test_shapes_are_moved_reshaped_joined_and_undone(open_areas, tmp_path):
    study, _ = bare_study(tmp_path / "study")
    hand = open_areas(study)
    tab, (first, last) = hand.tab, hand.edges_of(OLIVE)

    def at(*points):
        return (first + np.multiply(points, (last - first)[1] / 300)).round().astype(int).tolist()

    tab.press("e")
    hand.drag(*at((20, 20), (60, 60)))
    tab.press("eyes", Keys.ENTER)
    hand.drag(*at((40, 40), (45, 45), (50, 70)))
    hand.drag(*at((70, 90), (90, 100)))
    hand.drag(*at((60, 75), (150, 150)))
    hand.chord(Keys.CONTROL, "zzy")
    tab.press("p")
    hand.click(*at((20, 200), (180, 200), (180, 280), (20, 280)))
    tab.press(Keys.ENTER, "Eyes", Keys.ENTER, "tFace, left", Keys.ENTER)
    hand.drag(*at((100, 200), (100, 160)))
    hand.double_click(*at((20, 280)))
    hand.save()

    ((name, area),) = saved_areas(study).items()
    assert (name, area.tags) == ("eyes", ("face", "left"))
    np.testing.assert_allclose(area.shapes[0].ellipse.numbers, (30, 50, 60, 50), atol=1)
    corners = [(20, 200), (100, 160), (180, 200), (180, 280)]
    np.testing.assert_allclose(area.shapes[1].polygon_px, corners, atol=1)


def test_everything_can_be_done_with_keys(open_areas, tmp_path):
    study, _ = bare_study(tmp_path / "study")
    hand = open_areas(study)
    press, name = hand.tab.press, "<b>it's</b> & co"

    def tens(*keys):
        hand.chord(Keys.SHIFT, *keys)

    press("r", Keys.LEFT, Keys.SPACE)  # The crosshair starts in the middle, at (100, 150).
    tens(Keys.RIGHT * 3, Keys.DOWN * 2)
    press(Keys.SPACE, name, Keys.ENTER, Keys.UP, "hh", Keys.UP * 2, "p", Keys.RIGHT, Keys.SPACE)
    tens(Keys.RIGHT * 4)
    press(Keys.SPACE)
    tens(Keys.DOWN * 4)
    press(Keys.SPACE, Keys.ENTER, "roof", Keys.ENTER, "hhhi", Keys.LEFT, "hh", Keys.DELETE)
    press("c")
    hand.tab.find("#copy-dialog")
    press("s02", Keys.TAB, Keys.SPACE, Keys.ENTER)
    hand.tab.shows("#notice", "Copied 1 area.")
    hand.tab.shows("#area-list", name)
    hand.save()

    areas = saved_areas(study)
    assert areas[name].rectangle.numbers == (99, 147, 30, 22)
    assert areas["roof"].polygon_px == ((130, 170), (170, 210), (149, 190))
    assert saved_areas(study, "s02") == {"roof": areas["roof"]}
    press(Keys.PAGE_DOWN, "n", Keys.DELETE)
    hand.save()
    assert not saved_areas(study, "s02")
