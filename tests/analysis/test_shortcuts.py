"""What saves work on large maps and large studies gives the plain answer."""

import cv2
import numpy as np
import pytest
from scipy.ndimage import gaussian_filter, map_coordinates
from skimage.filters import threshold_otsu

from gazelab.analysis import binarise, heatmap, metrics
from gazelab.analysis.maps.arrays import interpolated
from gazelab.analysis.maps.baselines import ViewingBias
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.metrics.structural_similarity import window_shares
from tests.analysis.reference import five, half_mass


def blobs(shape, seed=0, sigma_px=20):
    y, x = np.random.default_rng(seed).random((2, 30)) * np.array(shape)[:, None]
    return heatmap(x, y, shape=shape, sigma_px=sigma_px)


@pytest.mark.parametrize("sigma_px", [0.4, 3, 20])
def test_a_sample_that_misses_narrow_peaks_does_not_move_the_level(sigma_px):
    values = blobs((400, 505), sigma_px=sigma_px)
    np.testing.assert_array_equal(binarise(values), half_mass(values.astype(float)))


def test_otsu_s_level_is_found_in_any_part_of_a_large_map():
    for values in blobs((300, 400)), 1 - blobs((300, 400)) * 1000:
        levels = cv2.normalize(values, None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
        expected = levels > threshold_otsu(levels)
        np.testing.assert_array_equal(binarise(levels, method="otsu"), expected)


def test_a_pair_that_is_large_enough_for_threads_gets_the_reference_s_scores():
    a, b = (blobs((601, 853), seed) for seed in (1, 2))
    expected = five(a.astype(float), b.astype(float))
    assert metrics.compare(a, b) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("width_px", range(128, 137))
def test_packed_bits_give_the_shares_of_every_fourth_window(width_px):
    mask = np.random.default_rng(0).random((width_px - 90, width_px)) < 0.4
    expected = gaussian_filter(mask.astype(float), 1.5, radius=5)[6:-5:4, 6:-5:4]
    found = window_shares(np.packbits(mask, axis=1), width_px)
    np.testing.assert_allclose(found, expected, atol=1e-6)


def test_a_map_is_interpolated_up_to_its_edges():
    rng = np.random.default_rng(0)
    values, (y, x) = rng.random((5, 7)), rng.uniform(-1, 8, (2, 200))
    expected = map_coordinates(values, [y, x], order=1, mode="nearest")
    np.testing.assert_allclose(interpolated(values, x, y), expected)


@pytest.mark.parametrize("count", [400, 40_000])
def test_a_baseline_has_none_of_its_own_scene_s_fixations(count):
    def viewers(x_px):
        x, ones = np.full(count, float(x_px)), np.ones(count)
        return HumanMap((8, 8), (8, 8), ("p",), np.zeros(count, int), x, ones, ones, ones)

    bias = ViewingBias({f"s{x}": viewers(x) for x in (1, 2, 3)}, (8, 8))
    baseline = bias.without("s2")
    for x in baseline.sample[0], baseline.values_in(np.tile(np.arange(8), (8, 1))):
        assert set(x) == {1, 3}
        assert np.mean(x) == pytest.approx(2, abs=0.03)
