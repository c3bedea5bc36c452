import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy.stats import entropy, mannwhitneyu, zscore

from gazelab.analysis import binarise, heatmap, metrics
from tests.analysis.reference import five

NAMES = "ssim", "cc", "iou", "sim", "kls"


@st.composite
def maps(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    shape = draw(st.sampled_from([(12, 17), (45, 31), (120, 340)]))

    def one():
        if draw(st.booleans()):
            return rng.random(shape) ** 3
        x, y = rng.uniform(0, shape[1] - 1, 5), rng.uniform(0, shape[0] - 1, 5)
        return heatmap(x, y, shape=shape, sigma_px=rng.uniform(1, 8))

    return one(), one()


@pytest.mark.parametrize("image", ["1001.jpg", "1007.jpg", "1013.jpg", "1020.jpg"])
def test_agree_with_scikit_image_and_scipy_on_real_fixations(data, image):
    rows = pd.read_csv(data / "osie" / "fixations.csv").query("stimulus == @image")
    a, b = (
        heatmap(half.x_px, half.y_px, shape=(600, 800), sigma_px=24, weights=half.duration_ms)
        for _, half in rows.groupby(rows.participant < "S08")
    )
    for pair in ((a, b), (binarise(a), binarise(b)), (a, binarise(b))):
        assert metrics.compare(*pair) == pytest.approx(five(*pair), abs=1e-5)


def test_cases_worked_on_paper():
    a, b = [[1, 1, 0, 0]], [[0, 1, 1, 0]]
    assert metrics.iou(a, b) == pytest.approx(1 / 3)
    assert metrics.cc(a, b) == pytest.approx(0)
    assert metrics.sim(a, b) == pytest.approx(0.5)
    assert metrics.kls(a, b) == pytest.approx(0.5)
    # Means 1/2, variances 1/4 and no covariance leave only C2 above the line.
    assert metrics.ssim(a, b, window="whole") == pytest.approx(0.0009 / 0.5009)
    assert metrics.kls([[1, 0]], [[0, 1]]) == pytest.approx(0, abs=1e-6)
    assert metrics.kls([[1, 0]], [[1, 1]]) == pytest.approx(0.75 * np.log2(3) - 0.5)
    assert metrics.cc([[-1, 0, 1]], [[3, 2, 1]]) == pytest.approx(-1)


@given(maps())
def test_reference_range_symmetry_and_identity(pair):
    a, b = pair
    found = metrics.compare(a, b)
    assert list(found) == list(NAMES)
    assert found == pytest.approx(five(a, b), abs=1e-5)
    assert found == pytest.approx({name: getattr(metrics, name)(b, a) for name in NAMES}, abs=1e-6)
    assert all((-1 if name in ("ssim", "cc") else 0) <= found[name] <= 1 for name in NAMES)
    assert metrics.compare(a, a) == pytest.approx(dict.fromkeys(NAMES, 1), abs=1e-5)
    # Mass that is not shared costs at most its own weight, and shared mass gains at least its own.
    shared = found["sim"]
    assert shared - 1e-5 <= found["kls"] <= entropy([shared, 2 - shared], base=2) + 1e-5


@given(maps())
def test_the_inequalities_of_binary_maps(pair):
    a, b = map(binarise, pair)
    found = metrics.compare(a, b)
    assert found == pytest.approx(five(a, b), abs=1e-5)
    assert found["sim"] >= found["iou"]
    assert found["cc"] <= np.sqrt(found["iou"]) + 1e-12


@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
def test_scale_does_not_matter(scale):
    a, b = np.random.default_rng(0).random((2, 30, 30), np.float32)
    assert metrics.compare(a * np.float32(scale), b) == pytest.approx(five(a, b), abs=1e-5)


def test_plateaus_and_large_offsets_keep_their_accuracy():
    rng = np.random.default_rng(0)
    a, b = np.ones((300, 400)), np.full((300, 400), 0.3)
    a[0, 0], b[-1, -1] = 0.5, 1
    assert metrics.ssim(a, b) == pytest.approx(five(a, b)["ssim"], abs=1e-5)
    a, b = (1000 + rng.random((2, 300, 400))).astype(np.float32)
    assert metrics.cc(a, a + b) == pytest.approx(five(a, a + b)["cc"], abs=1e-5)


def test_a_few_narrow_peaks_on_a_large_map_keep_their_accuracy():
    a, b = (heatmap([x, 900], [300, 500], shape=(720, 1280), sigma_px=9) for x in (200, 212))
    assert metrics.compare(a, b) == pytest.approx(five(a, b), abs=2e-6)
    expected = zscore(a.astype(float), None)[300, 200]
    assert metrics.nss(a, [200], [300]) == pytest.approx(expected, abs=1e-5)


def test_what_is_undefined_is_nan_with_its_reason():
    some = np.random.default_rng(0).random((20, 20))
    assert np.isnan(list(metrics.compare(some, np.zeros((20, 20))).values())).all()
    assert all(np.isnan(getattr(metrics, name)(0 * some, 0 * some)) for name in NAMES)
    assert metrics.why_undefined(some, 0 * some) == "the second map is empty"
    assert np.isnan(metrics.compare(np.ones((20, 20)), some)["cc"])
    assert "constant" in metrics.why_undefined(np.ones((20, 20)), some)
    assert np.isnan(metrics.ssim(some[:5], some[:5]))
    assert metrics.why_undefined(some, some) is None


@pytest.mark.parametrize(
    ("bad", "message"),
    [
        (np.ones((3, 4)), "one size"),
        (np.ones((4, 4, 3)), "height, width"),
        (np.full((4, 4), np.nan), "NaN"),
        (-np.eye(4), "negative"),
    ],
)
def test_bad_maps_are_refused(bad, message):
    with pytest.raises(ValueError, match=message):
        metrics.compare(np.eye(4), bad)


@given(maps(), st.integers(0, 99))
def test_metrics_on_fixations_against_scipy(pair, seed):
    a, b = (values.astype(float) + 1e-4 * values.max() for values in pair)
    (y, other_y), (x, other_x) = (
        np.random.default_rng(seed).integers(n, size=(2, 9)) for n in a.shape
    )
    assert metrics.nss(a, x + 0.4, y - 0.4) == pytest.approx(zscore(a, None)[y, x].mean(), abs=1e-5)
    assert metrics.kl(a, b) == pytest.approx(entropy(b.ravel(), a.ravel()), abs=1e-5)
    shuffled = metrics.shuffled_auc(a, x, y, other_x_px=other_x, other_y_px=other_y)
    assert shuffled == pytest.approx(mannwhitneyu(a[y, x], a[other_y, other_x])[0] / 81)
    gain = np.log2((a / a.sum())[y, x] / (b / b.sum())[y, x]).mean()
    assert metrics.information_gain(a, x, y, baseline=b) == pytest.approx(gain, abs=1e-5)


def test_auc_judd_worked_on_paper():
    # Fixated 5 and 2 against 4, 3, 1 and 0: the curve runs (0, 0), (0, 1/2), (1/2, 1), (1, 1).
    assert metrics.auc_judd([[0, 1, 2, 3, 4, 5]], [2, 5], [0, 0]) == pytest.approx(0.875)
    assert metrics.auc_judd([[0, 0, 1, 1]], [3], [0]) == pytest.approx(5 / 6)
    assert np.isnan(metrics.auc_judd([[0, 1]], [7], [0]))
    assert np.isnan(metrics.nss([[1, 1]], [0], [0]))


def test_compare_reads_images_and_arrays(gazelab, tmp_path):
    a, b = np.random.default_rng(0).integers(0, 256, (2, 30, 40), np.uint8)
    Image.fromarray(a).convert("RGB").save(tmp_path / "a.png")
    np.save(tmp_path / "b.npy", b / 7)
    lines = gazelab("compare", tmp_path / "a.png", tmp_path / "b.npy").stdout.splitlines()[1:]
    printed = {line.split()[0].lower(): float(line.split()[1]) for line in lines}
    assert printed == pytest.approx(five(a, b), abs=1e-5)

    np.save(tmp_path / "small.npy", b[:20])
    failure = gazelab("compare", tmp_path / "a.png", tmp_path / "small.npy", fails=True)
    assert "40x30 and 40x20" in failure.output
