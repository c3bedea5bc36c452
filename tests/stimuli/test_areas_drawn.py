"""The contact sheet shows each area where the analysis measures it."""

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from matplotlib.path import Path as Outline
from PIL import Image

from gazelab.files import sha256
from gazelab.stimuli.areas import Area
from gazelab.stimuli.areas.regions import area_problems, scene_regions
from gazelab.stimuli.contact_sheets import write_sheets
from gazelab.stimuli.scenes import Scene, SceneImage

RING = np.zeros((300, 400), np.uint8)
RING[60:200, 100:300] = 1
RING[110:150, 160:240] = 0


def coloured(outside, inside):
    return Image.fromarray(np.array([outside, inside], np.uint8)[RING])


def with_palette(*colours):
    image = Image.frombytes("P", RING.shape[::-1], RING.tobytes())
    image.putpalette(np.ravel(colours).tolist())
    return image


MASKS = {
    "0 and 1": lambda: Image.fromarray(RING),
    "0 and 1 in 16 bits": lambda: Image.fromarray(RING.astype(np.uint16)),
    "white in 16 bits": lambda: Image.fromarray(RING.astype(np.uint16) * 65000 + 300),
    "one bit": lambda: Image.fromarray(RING > 0),
    "green": lambda: coloured((0, 0, 0), (0, 255, 0)),
    "dark green": lambda: coloured((0, 0, 0), (0, 128, 0)),
    "palette": lambda: with_palette((0, 0, 0), (128, 0, 0)),
    "blue on transparent": lambda: coloured((255, 255, 255, 0), (0, 0, 255, 255)),
}


def scene_with(area, size=(400, 300), images=()):
    return Scene(
        source="test", width_px=size[0], height_px=size[1], images=dict(images), areas={"a": area}
    )


def sheet_of(folder, area):
    Image.new("RGB", (400, 300), (0, 0, 160)).save(path := folder / "scene.png")
    scene = scene_with(area, images={"rgb": SceneImage(file=path.name, sha256=sha256(path))})
    (sheet,) = write_sheets(folder, {"s": scene}, folder / "sheets")
    with Image.open(sheet) as image:
        return np.asarray(image)[48:348, 16:416]


@pytest.mark.parametrize("kind", MASKS)
def test_any_kind_of_mask_is_drawn_as_it_is_measured(tmp_path, kind):
    MASKS[kind]().save(tmp_path / "mask.png")
    red = sheet_of(tmp_path, area := Area(mask="mask.png"))[..., 0]
    assert red[[60, 199, 109, 150], 200].min() > 200  # The outlines, of the hole too.
    assert ((red > 40) != RING)[5:-5, 5:-5].mean() < 0.02
    y, x = np.indices(RING.shape).reshape(2, -1)
    (region,) = scene_regions(tmp_path, "s", scene_with(area))
    assert np.array_equal(region.distance(x, y) == 0, RING.ravel())


def test_the_sheet_says_that_an_area_cannot_be_drawn(tmp_path):
    Image.new("L", (40, 30), 255).save(tmp_path / "small.png")
    sheet = sheet_of(tmp_path, area := Area(mask="small.png")).astype(int)
    assert (sheet[:22, :, 0] - sheet[:22, :, 1] > 150).sum() > 50  # Red letters.
    assert "is 40x30 pixels" in area_problems(tmp_path, {"s": scene_with(area)})[0]


def test_a_dark_mask_with_several_labels_is_refused(tmp_path):
    Image.fromarray(RING + RING * (np.arange(400) > 200)).save(tmp_path / "labels.png")
    (problem,) = area_problems(tmp_path, {"s": scene_with(Area(mask="labels.png"))})
    assert "several dark values" in problem


@given(st.lists(st.tuples(st.integers(-6, 10), st.integers(-6, 10)), min_size=3, max_size=3))
def test_a_triangle_is_refused_exactly_when_it_covers_none_of_the_image(corners):
    assume(np.max(corners) > 1)
    points = np.indices((397, 397)).reshape(2, -1).T * 0.01 + (0.0051, 0.0073)
    covers = Outline(corners).contains_points(points).any()
    problems = area_problems(None, {"s": scene_with(Area(polygon_px=corners), (4, 4))})
    assert bool(problems) != covers
