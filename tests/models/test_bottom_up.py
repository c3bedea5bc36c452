import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import norm

from gazelab.analysis.models import centre_bias, itti_koch
from gazelab.analysis.models.model_cache import packed, unpacked
from gazelab.errors import GazelabError
from gazelab.stimuli.images import read_rgb

WHITE, GREY, RED, GREEN = (255, 255, 255), (110, 110, 110), (200, 0, 0), (0, 200, 0)
sides = st.integers(1, 300)


def test_it_agrees_with_pysaliencymap(data):
    correlations = []
    for expected in sorted((data / "itti_koch").glob("*.png")):
        (image,) = (path for path in data.rglob(f"{expected.stem}.*") if path != expected)
        maps = itti_koch(read_rgb(image)).ravel(), read_rgb(expected)[..., 0].ravel()
        correlations.append(np.corrcoef(*maps)[0, 1])
    assert len(correlations) == 8
    assert np.mean(correlations) >= 0.85


@pytest.mark.parametrize("place", [(0, 7), (2, 3), (4, 1)])
@pytest.mark.parametrize(
    ("odd_one", "others"),
    [
        ((RED, 90), (GREEN, 90)),
        ((GREEN, 90), (RED, 90)),
        (((0, 187, 0), 90), (GREY, 90)),  # This green and this yellow are as bright as the grey.
        (((124, 124, 0), 90), (GREY, 90)),
        ((WHITE, 90), (GREY, 90)),
        ((WHITE, 0), (WHITE, 90)),
        ((WHITE, 45), (WHITE, 135)),
        ((WHITE, 45), (WHITE, 90)),
    ],
)
def test_the_odd_bar_pops_out(odd_one, others, place):
    image, random = np.zeros((480, 640, 3), np.uint8), np.random.default_rng(place)
    for cell in np.ndindex(6, 8):
        colour, angle_deg = odd_one if cell == place else others
        centre = 80 * np.array(cell[::-1]) + 40 + random.integers(-6, 7, 2)
        half = 20 * np.array([np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))])
        ends = np.round([centre - half, centre + half]).astype(int).tolist()
        cv2.line(image, *ends, colour, 6, cv2.LINE_AA)
    row, column = np.unravel_index(itti_koch(image).argmax(), image.shape[:2])
    assert (row // 80, column // 80) == place


@given(sides, sides, st.tuples(*[st.integers(0, 255)] * 3))
def test_a_flat_image_has_no_saliency(height, width, colour):
    assert not itti_koch(np.full((height, width, 3), colour, np.uint8)).any()


@given(sides, sides)
def test_any_size_gives_a_map_that_mirrors_with_the_image(height, width):
    image = np.random.default_rng(0).integers(0, 256, (height, width, 3), np.uint8)
    saliency = itti_koch(image)
    assert (saliency.shape, saliency.dtype) == ((height, width), np.float32)
    assert 0 <= saliency.min() <= saliency.max() <= 1
    np.testing.assert_allclose(itti_koch(image[:, ::-1])[:, ::-1], saliency, atol=0.02)


def test_a_spot_is_found_in_a_thumbnail():
    image = np.zeros((32, 32), np.uint8)
    image[8:12, 20:24] = 255
    assert image.flat[itti_koch(image).argmax()] == 255


def test_a_grey_photograph_is_the_same_however_it_is_stored(data):
    grey = read_rgb(data / "osie/images/1003.jpg")[..., 1]
    for same in grey / 255, np.dstack([grey] * 3), grey.tolist():
        np.testing.assert_allclose(itti_koch(same), itti_koch(grey), atol=1e-4)


@pytest.mark.parametrize(
    "image",
    [np.zeros((3, 9, 9)), np.zeros((0, 9)), np.full((9, 9), 255.0), [[np.nan]], [[300]], "a.png"],
)
def test_what_is_no_image_is_refused(image):
    with pytest.raises(GazelabError, match="itti_koch needs"):
        itti_koch(image)


def test_the_centre_bias_is_a_gaussian():
    y, x = np.mgrid[:41, :81]
    expected = norm.pdf(y, 20, 41 / 4) * norm.pdf(x, 40, 81 / 4)
    np.testing.assert_allclose(centre_bias((41, 81)), expected / expected.max(), rtol=1e-5)


@pytest.mark.parametrize("power", [1, 8])
def test_a_packed_map_is_small_and_keeps_its_z_scores_however_sparse(data, power):
    values = cv2.resize(itti_koch(read_rgb(data / "osie/images/1003.jpg")), (380, 285)) ** power
    kept = packed(values := values / values.max())
    assert kept.nbytes < values.nbytes / 6
    assert np.abs(unpacked(kept) - values).mean() < 0.005 * values.std()


@given(sides, sides, st.floats(0, 1))
def test_any_map_is_unpacked_as_it_was(height, width, share):
    values = np.float32(np.random.default_rng(0).random((height, width)) < share**4)
    np.testing.assert_array_equal(unpacked(packed(values)), values)
