"""Scores follow what was shown: brute force at 44.4 pixels per degree is the reference."""

import cv2
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.stats import norm

from gazelab.analysis import analyze, binarise, metrics, models
from gazelab.files import sha256
from gazelab.geometry import Screen
from gazelab.protocols.yaml.edit import editing
from gazelab.stimuli.scenes import Scene, SceneImage, write_scenes
from gazelab.study import Study
from tests.analysis.designs import HUMAN_ROW, add_viewers, two_scenes
from tests.analysis.reference import five, half_mass
from tests.studies import add_session

pytestmark = pytest.mark.usefixtures("no_report")
PX_PER_DEG = 2 * 700 * np.tan(np.radians(0.5)) / 0.275
# At twice the paper's distance, a picture that fills the screen's height has half as many degrees.
FULL_HD, ULTRA_HD = Screen(1920, 1080, 528, 297, 1400), Screen(3840, 2160, 528, 297, 1400)
GRID = 540, 720
SCENES = "s01", "s02", "s03"
BOX = np.array([0.3, 0.4, 0.1, 0.15])
MODELS = {
    "itti_koch": {"kind": "itti-koch"},
    "centre_bias": {"kind": "centre-bias"},
    "boxes": {"kind": "boxes", "path": "boxes.csv", "source": "mine"},
    "smooth": {"kind": "folder", "path": "maps"},
    "sharp": {"kind": "callable"},
}
FUNCTIONS = {"sharp": lambda rgb: rgb[..., 0]}


def picture(scene, size):
    """Coloured patches at several scales, in a file of any size."""
    rng = np.random.default_rng(SCENES.index(scene))
    layers = (rng.random((3 * n, 4 * n, 3), np.float32) ** 3 for n in (2, 9, 30))
    whole = sum(cv2.resize(layer, (800, 600), interpolation=cv2.INTER_CUBIC) for layer in layers)
    return cv2.resize(np.uint8(np.clip(120 * whole, 0, 255)), size)


def blob(shape):
    down, across = (norm.pdf((np.arange(n) + 0.5) / n, 0.4, 0.15) for n in shape)
    return np.outer(down, across)


def study_of(folder, size, screen, viewers=2, **analysis):
    """The same pictures, models and gaze, whatever the files' size."""
    two_scenes(folder, scenes=SCENES, **analysis)
    (folder / "maps").mkdir()
    scenes = {}
    for name in SCENES:
        Image.fromarray(picture(name, size)).save(path := folder / "stimuli" / f"{name}.bmp")
        images = {"rgb": SceneImage(file=path.name, sha256=sha256(path))}
        scenes[name] = Scene(source="test", width_px=size[0], height_px=size[1], images=images)
        np.save(folder / "maps" / name, np.float32(blob((size[1] // 2, size[0] // 2))))
    write_scenes(folder / "stimuli", scenes)
    boxes = pd.DataFrame([BOX * np.tile(size, 2)] * 3, SCENES, list("xywh"))
    boxes.to_csv(folder / "boxes.csv", index_label="scene")
    with editing(folder / "protocol.yaml") as protocol:
        protocol["models"] = MODELS
        del protocol["comparisons"]["Centre"]
        for name in MODELS:
            sides = {"task": "free_viewing"}, {"model": name}
            a, b = ({**side, "modality": "rgb"} for side in sides)
            protocol["comparisons"][name] = {"a": a, "b": b}
    study, rng = Study.open(folder), np.random.default_rng(0)
    spots = {scene: [*rng.uniform(0.15, 0.85, (3, 2)), BOX[:2] + 0.05] for scene in SCENES}

    def looks(cell):
        at = rng.choice(spots[cell.scene], 12) + rng.normal(0, 0.04, (12, 2))
        return np.column_stack([at * size - 0.5, rng.uniform(0.1, 0.5, 12)])

    for number in range(2 * viewers):
        add_session(study, f"p{number}", "AB"[number % 2], looks, screen=screen)
    return study


def assert_same_scores(one, other, tolerance, tables=("comparisons", "predictions", "statistics")):
    for name in tables:
        a, b = (getattr(results, name).filter(regex="^(?!p_|low|high)") for results in (one, other))
        assert a.select_dtypes(float).count().sum()
        pd.testing.assert_frame_equal(a, b, check_exact=False, rtol=0, atol=tolerance, obj=name)


@pytest.fixture(scope="module")
def usual(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gazelab.analysis.report.write_report", lambda *_: None)
        study = study_of(tmp_path_factory.mktemp("usual"), (800, 600), FULL_HD)
        return analyze(study, models=FUNCTIONS, maps=True)


@pytest.mark.parametrize(
    ("size", "screen"), [((4000, 3000), FULL_HD), ((800, 600), ULTRA_HD), ((560, 420), ULTRA_HD)]
)
def test_neither_the_file_s_pixels_nor_the_monitor_s_change_a_score(usual, tmp_path, size, screen):
    other = analyze(study_of(tmp_path, size, screen), models=FUNCTIONS)
    assert other.map("s01", "rgb", model="itti_koch").shape == size[::-1]
    assert_same_scores(usual, other, 0.02)
    assert_same_scores(usual, other, 1e-4, ["convergence"])


def test_real_gaze_scores_alike_on_a_photograph_and_its_enlargement(data, gazelab, tmp_path):
    fixations = pd.read_csv(data / "osie" / "fixations.csv").query("stimulus <= '1003.jpg'")
    found = []
    for factor in (1, 5):
        (images := tmp_path / f"images {factor}").mkdir()
        for name in set(fixations["stimulus"]):
            with Image.open(data / "osie" / "images" / name) as image:
                image.resize((800 * factor, 600 * factor)).save(images / name, quality=97)
        fixations.to_csv(table := tmp_path / "fixations.csv", index=False)
        screen = "--screen-px", "800x600", "--screen-mm", "400x300", "--distance-mm", 600
        options = "--images", images, "--placement", "fit", *screen
        gazelab("import", study := tmp_path / str(factor), table, *options)
        found.append(analyze(study))
    assert_same_scores(*found, 0.02)


def human_map(results, task, scene, sigma_px):
    """With the fixations, on the grid."""
    rows = results.fixations.query("used and task == @task and scene == @scene")
    weights = rows["duration_s"] / rows.groupby("participant")["duration_s"].transform("sum")
    scale = GRID[0] / results.study.scenes[scene].height_px
    x, y = ((rows[name].to_numpy() + 0.5) * scale - 0.5 for name in ("x_px", "y_px"))
    down, across = (
        norm.pdf(np.arange(n), at[:, None], sigma_px) for n, at in zip(GRID, (y, x), strict=True)
    )
    values = (down.T * weights.to_numpy()) @ across
    return values * (values > 1e-100), (x, y)  # SciPy overflows on smaller numbers.


def model_map(name, scene):
    if name == "boxes":
        mask, (left, top, width, height) = np.zeros(GRID), np.rint(BOX * np.tile(GRID[::-1], 2))
        mask[int(top) : int(top + height), int(left) : int(left + width)] = 1
        return mask
    shown = cv2.resize(picture(scene, (800, 600)), GRID[::-1], interpolation=cv2.INTER_AREA)
    return {
        "itti_koch": models.itti_koch(shown),
        "centre_bias": models.centre_bias(GRID),
        "smooth": blob(GRID),
        "sharp": shown[..., 0],
    }[name]


def assert_brute_force(results, comparison, scene, a, b, tolerance):
    rows = results.comparisons.query("comparison == @comparison and scene == @scene")
    for kind, pair in (("continuous", (a, b)), ("binary", (half_mass(a), half_mass(b)))):
        expected = five(*pair)
        found = rows.set_index("maps").loc[kind, list(expected)].to_dict()
        assert found == pytest.approx(expected, abs=tolerance), kind


@pytest.mark.parametrize("name", MODELS)
def test_a_model_s_scores_equal_brute_force(usual, name):
    (seen, at), predicted = (
        human_map(usual, "free_viewing", "s02", PX_PER_DEG),
        model_map(name, "s02"),
    )
    assert_brute_force(usual, name, "s02", seen, predicted, 0.006)
    others = np.hstack([human_map(usual, "free_viewing", s, 1)[1] for s in ("s01", "s03")])
    expected = {
        "nss": metrics.nss(predicted, *at),
        "auc_judd": metrics.auc_judd(predicted, *at),
        "sauc": metrics.shuffled_auc(predicted, *at, other_x_px=others[0], other_y_px=others[1]),
        "kl": metrics.kl(0.99 * predicted / predicted.mean() + 0.01, seen),
    }
    row = usual.predictions.set_index(["comparison", "scene"]).loc[(name, "s02"), list(expected)]
    assert row.to_dict() == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("sigma_deg", "size"),
    [(0.1, (40, 30)), (0.4, (1204, 903)), (0.71, (160, 120)), (3, (332, 249))],
)
def test_two_groups_scores_equal_brute_force(tmp_path, sigma_deg, size):
    study = two_scenes(tmp_path, size, ["s01"], sigma_deg=sigma_deg)
    results = analyze(add_viewers(study, screen=FULL_HD), quick=True)
    a, b = (
        human_map(results, task, "s01", sigma_deg * PX_PER_DEG)[0] for task in study.protocol.tasks
    )
    assert_brute_force(results, HUMAN_ROW, "s01", a, b, 0.003)


def test_the_order_of_sessions_on_unlike_screens_changes_nothing(tmp_path):
    screens = [Screen(1920, 1080, 528, 297, distance_mm) for distance_mm in (1400, 900, 2000)]
    found = []
    for names in ("abc", "cab"):
        study = two_scenes(tmp_path / names, scenes=["s01"])
        for number, (name, screen) in enumerate(zip(names, screens, strict=True)):
            looks = [(30 + 20 * number, 40, 1)]
            add_session(study, name, "A", lambda _, looks=looks: looks, screen=screen)
        found.append(analyze(study, quick=True))
    assert_same_scores(*found, 1e-5, ["comparisons"])
    # The median screen gives the grid, and each viewer's own gives the blur.
    seen = sum(
        np.outer(
            *(
                norm.pdf(
                    np.arange(n), (at + 0.5) * 4.5 - 0.5, PX_PER_DEG * screen.distance_mm / 1400
                )
                for n, at in zip(GRID, (40, 30 + 20 * number), strict=True)
            )
        )
        for number, screen in enumerate(screens)
    )
    assert_brute_force(found[0], "Centre", "s01", seen, models.centre_bias(GRID), 0.003)


def test_a_constant_map_has_no_correlation_at_any_size(tmp_path):
    add_viewers(two_scenes(tmp_path), 1)
    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["models"]["centre_bias"]["kind"] = "callable"
    results = analyze(tmp_path, models={"centre_bias": lambda _: np.full((21, 28), 0.37)})
    rows = results.comparisons.query("comparison == 'Centre'")
    assert rows["cc"].isna().all()
    assert rows["reason"].str.contains("constant").all()
    assert results.predictions.query("comparison == 'Centre'")["nss"].isna().all()


def test_pixels_of_equal_value_stay_together_on_the_grid(tmp_path):
    add_viewers(two_scenes(tmp_path, scenes=["s01"]), 1, screen=FULL_HD)
    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["models"]["centre_bias"]["kind"] = "callable"
    steps = np.tile(np.repeat([0.11, 0.37, 0.9], [40, 110, 10]), (120, 1))
    results = analyze(tmp_path, models={"centre_bias": lambda _: steps})
    attended = results.map("s01", "rgb", model="centre_bias", binary=True)
    assert attended[:, 41:].all()
    assert not attended[:, :40].any()
    fixations = results.fixations.query("used and task == 'free_viewing'")
    expected = metrics.auc_judd(steps, fixations["x_px"], fixations["y_px"])
    found = results.predictions.set_index("comparison").loc["Centre", "auc_judd"]
    assert found == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("method", ["peak", "area", "otsu"])
def test_every_binarisation_keeps_the_region_that_it_keeps_on_the_grid(tmp_path, method):
    study = study_of(tmp_path, (800, 600), FULL_HD, 1, binarise={"method": method, "share": 0.3})
    results = analyze(study, quick=True)
    maps = human_map(results, "free_viewing", "s01", PX_PER_DEG)[0], model_map("itti_koch", "s01")
    a, b = (binarise(values, method=method, share=0.3) for values in maps)
    row = results.comparisons.query("comparison == 'itti_koch' and maps == 'binary'").iloc[0]
    expected = five(a, b)
    assert row[list(expected)].to_dict() == pytest.approx(expected, abs=0.005)


@pytest.mark.parametrize("distance_mm", [200, 50_000])
def test_the_nearest_and_the_farthest_screen_give_a_grid_that_fits(tmp_path, distance_mm):
    screen = Screen(1920, 1080, 528, 297, distance_mm)
    results = analyze(add_viewers(two_scenes(tmp_path, scenes=["s01"]), 1, screen=screen))
    assert results.comparisons["sim"].between(0, 1).all()


@pytest.mark.parametrize("name", [HUMAN_ROW, *MODELS])
def test_compare_on_two_map_files_gives_the_table(usual, gazelab, name):
    second = "counting" if name == HUMAN_ROW else f"model+{name}"
    files = [usual.folder / "maps" / f"s01+rgb+{who}.npz" for who in ("free_viewing", second)]
    rows = usual.comparisons.query("comparison == @name and scene == 's01'").set_index("maps")
    for metric, *values in map(str.split, gazelab("compare", *files).stdout.splitlines()[1:]):
        expected = rows.loc[["continuous", "binary"], metric.lower()].tolist()
        assert list(map(float, values)) == pytest.approx(expected, abs=5e-4)
    with np.load(files[1]) as arrays:
        heat, binary = arrays["heatmap"], arrays["binary"]
    assert (heat.shape, heat.dtype, heat.max()) == ((600, 800), np.uint16, 65535)
    assert metrics.iou(binary, half_mass(heat)) > 0.9


def test_compare_scores_a_user_s_own_file_on_the_grid_of_the_other(usual, gazelab, tmp_path):
    Image.fromarray(picture("s01", (800, 600))[..., 0]).save(mine := tmp_path / "mine.png")
    seen = usual.folder / "maps" / "s01+rgb+free_viewing.npz"
    table = usual.comparisons.query("comparison == 'sharp' and scene == 's01'").set_index("maps")
    _, *ssim = gazelab("compare", mine, seen).stdout.splitlines()[1].split()
    expected = table.loc[["continuous", "binary"], "ssim"].tolist()
    assert list(map(float, ssim)) == pytest.approx(expected, abs=5e-4)

    with np.load(seen) as arrays:
        np.savez(damaged := tmp_path / "damaged.npz", **{**arrays, "grid": [10**6, 10**6]})
    assert "damaged.npz is damaged" in gazelab("compare", mine, damaged, fails=True).output
