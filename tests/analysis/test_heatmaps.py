import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import colormaps
from scipy.ndimage import gaussian_filter
from skimage.filters import threshold_otsu

from gazelab.analysis import binarise, heatmap
from gazelab.analysis.maps.overlay import heat_overlay

seeds = st.integers(0, 2**32 - 1)


@pytest.mark.parametrize(
    ("points", "sigma_px"),
    [(1, 3), (40, 6), (40, (3, 7)), (5000, 1.5), (5000, 12), (5000, (9, 14))],
)
def test_equals_blurring_an_image(points, sigma_px):
    rng = np.random.default_rng(0)
    x, y, weights = rng.integers(0, 201, points), rng.integers(0, 150, points), rng.random(points)
    image = np.zeros((150, 201))
    np.add.at(image, (y, x), weights)
    expected = gaussian_filter(image, sigma_px, mode="constant", truncate=8)
    found = heatmap(x, y, shape=image.shape, sigma_px=sigma_px, weights=weights)
    np.testing.assert_allclose(found, expected, atol=1e-5 * expected.max())


@given(st.floats(20, 60), st.floats(20, 40))
def test_the_centre_of_mass_is_the_unrounded_position(x, y):
    values = heatmap([x], [y], shape=(61, 81), sigma_px=3).astype(float)
    assert values.sum(0) @ np.arange(81) == pytest.approx(x, abs=1e-3)
    assert values.sum(1) @ np.arange(61) == pytest.approx(y, abs=1e-3)


def test_points_off_the_image_are_not_moved_to_its_border():
    x, y = [-0.6, 19.5, 5, np.nan, np.inf], [5, 5, 9.5, 5, 5]
    assert not heatmap(x, y, shape=(10, 20), sigma_px=3).any()
    assert not heatmap([], [], shape=(10, 20), sigma_px=3).any()


@pytest.mark.parametrize(
    "change",
    [{"sigma_px": 0}, {"shape": (0, 4)}, {"weights": [-1]}, {"weights": [1, 2]}, {"y_px": [1, 2]}],
)
def test_bad_arguments_are_named(change):
    arguments = {"x_px": [1], "y_px": [1], "shape": (4, 4), "sigma_px": 1} | change
    with pytest.raises(ValueError, match=next(iter(change))):
        heatmap(**arguments)


@given(seeds, st.floats(0.05, 0.95), st.sampled_from([(9, 13), (400, 500)]), st.booleans())
def test_mass_keeps_the_smallest_region_with_its_ties(seed, share, shape, tied):
    rng = np.random.default_rng(seed)
    values = rng.integers(0, 6, shape).astype(float) if tied else rng.random(shape) ** 4
    mask = binarise(values, share=share)
    level = values[mask].min()
    assert (mask == (values >= level)).all()
    assert values[values > level].sum() < share * values.sum() <= values[mask].sum() * (1 + 1e-9)


def test_mass_finds_a_peak_that_a_sample_misses():
    values = np.zeros((400, 500))
    values[0, 1:4] = 1, 3, 1
    assert np.argwhere(binarise(values)).tolist() == [[0, 2]]


def test_the_other_methods():
    values = np.array([[0, 1, 2, 3, 4, 5, 6, 10]])
    assert values[binarise(values, method="peak", share=0.5)].tolist() == [5, 6, 10]
    assert values[binarise(values, method="area", share=0.25)].tolist() == [6, 10]
    grey = (np.random.default_rng(1).random((40, 40)) ** 3 * 255).astype(np.uint8)
    assert (binarise(grey, method="otsu") == (grey > threshold_otsu(grey))).all()


@pytest.mark.parametrize("method", ["mass", "otsu", "peak", "area"])
def test_a_mask_stays_as_it_is_and_an_empty_map_stays_empty(method):
    mask = np.random.default_rng(0).random((20, 20)) < 0.1
    assert (binarise(mask * 255, method=method) == mask).all()
    assert not binarise(np.zeros((5, 5)), method=method).any()


def test_an_overlay_shows_the_image_where_nobody_looked_and_inferno_at_the_peak():
    under = np.full((1, 2, 3), 100, np.uint8)
    cold, hot = heat_overlay(np.array([[0, 255]], np.uint8), under)[0]
    assert cold.tolist() == [100, 100, 100]
    assert hot == pytest.approx(0.8 * 255 * np.array(colormaps["inferno"](255)[:3]) + 20, abs=1)
