"""The work that `speed` times. A case prepares its inputs and returns ours and the peer's call.

Each call returns numbers that are compared between the two.
"""

import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks import inputs, usual_stack
from gazelab import analysis
from gazelab.session.gaze import Gaze
from gazelab.stimuli.frames import event_frame

Calls = tuple[Callable[[], Any], Callable[[], Any]]
SHAPE, SIGMA_PX = (1080, 1920), 40


@dataclass(frozen=True)
class Case:
    work: str
    peer: str
    target: float
    calls: Callable[[Path], Calls]
    tolerance: float = 1e-5
    answer: Callable[[Any], Any] = np.asarray
    """What is compared, taken from a call's result after the clock has stopped."""


def command(*arguments: object) -> str:
    words = [sys.executable, *map(str, arguments)]
    return subprocess.run(words, check=True, capture_output=True, text=True).stdout


def study(folder: Path, *options: str) -> Calls:
    """Whole commands, start-up included, with nothing cached but the models' maps."""
    path = inputs.paper_study(folder)

    def ours() -> Any:
        (path / "results" / ".cache" / "models").rename(kept := folder / "models")
        shutil.rmtree(path / "results")
        (path / "results" / ".cache").mkdir(parents=True)
        kept.rename(path / "results" / ".cache" / "models")
        command("-m", "gazelab", "analyze", path, *options)
        rows = pd.read_csv(path / "results" / "summary.csv")
        return rows.loc[rows["source"].isna(), ["ssim", "cc", "iou", "sim", "kls"]]

    return ours, lambda: np.loadtxt(command("-m", "benchmarks.usual_stack", path).splitlines())


def heatmaps(_: Path, points: int, peer: str) -> Calls:
    import cv2

    x, y = inputs.fixations(points, SHAPE)

    def opencv() -> Any:
        counts = np.bincount(y * SHAPE[1] + x, minlength=SHAPE[0] * SHAPE[1]).astype(np.float32)
        return cv2.GaussianBlur(
            counts.reshape(SHAPE), (0, 0), SIGMA_PX, borderType=cv2.BORDER_CONSTANT
        )

    ours = partial(analysis.heatmap, x, y, shape=SHAPE, sigma_px=SIGMA_PX)
    return ours, opencv if peer == "opencv" else partial(
        usual_stack.blurred, x, y, 1, SHAPE, SIGMA_PX
    )


def _map(seed: int, shape: tuple[int, int] = SHAPE) -> Any:
    return analysis.heatmap(*inputs.fixations(150, shape, seed), shape=shape, sigma_px=SIGMA_PX)


def five_metrics_at(_: Path, shape: tuple[int, int]) -> Calls:
    """The peer keeps the maps' float32, which is faster."""
    from scipy.spatial.distance import jensenshannon
    from skimage.metrics import structural_similarity

    a, b = _map(1, shape), _map(2, shape)

    def peer() -> Any:
        wang = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 1}
        one, other = map(usual_stack.half_mass, (a, b))
        p, q = (values.ravel() / values.sum() for values in (a, b))
        return [
            structural_similarity(_peak_one(a), _peak_one(b), **wang),
            np.corrcoef(p, q)[0, 1],
            np.count_nonzero(one & other) / np.count_nonzero(one | other),
            np.minimum(p, q).sum(),
            1 - jensenshannon(p, q, base=2) ** 2,
        ]

    return lambda: list(analysis.metrics.compare(a, b).values()), peer


def five_metrics(_: Path, binary: bool) -> Calls:
    a, b = (analysis.binarise(m) if binary else m for m in (_map(1), _map(2)))

    def peer() -> Any:
        return usual_stack.five(
            a, b, (a, b) if binary else tuple(map(usual_stack.half_mass, (a, b)))
        )

    return lambda: list(analysis.metrics.compare(a, b).values()), peer


def auc_judd(_: Path, jitter: bool) -> Calls:
    values, (x, y) = _peak_one(_map(1)), inputs.fixations(150, SHAPE, 2)

    def peer() -> Any:
        import pysaliency

        stimuli = pysaliency.Stimuli([np.zeros(SHAPE, np.uint8)])
        fixations = pysaliency.Fixations.create_without_history(x, y, np.zeros(len(x), int))
        model = pysaliency.GaussianSaliencyMapModel()
        model.saliency_map = lambda _: values
        return model.AUC_Judd(stimuli, fixations, jitter=jitter)

    return partial(analysis.metrics.auc_judd, values, x, y), peer


def _fixation_share(gaze: Gaze, method: str) -> float:
    from gazelab.analysis.fixations import eye_movements

    found = eye_movements(gaze, inputs.SCREEN, method=method)
    return found["duration_s"][found["kind"] == "fixation"].sum() / np.ptp(gaze.time_s)


def default_detector(folder: Path) -> Calls:
    gaze = inputs.recording(folder)

    def peer() -> Any:
        from I2MC import I2MC

        table = pd.DataFrame(
            np.hstack(list(gaze.eyes_px.values())), columns=["L_X", "L_Y", "R_X", "R_Y"]
        )
        table = table.assign(time=(gaze.time_s - gaze.time_s[0]) * 1000).fillna(-9999)
        options = {"xres": 1920, "yres": 1080, "freq": inputs.RATE_HZ, "scrSz": [52.8, 29.7]}
        options |= {"missingx": -9999, "missingy": -9999, "disttoscreen": 70}
        return np.sum(I2MC(table, options, logging=False)[0]["dur"]) / table["time"].max()

    return partial(_fixation_share, gaze, "adaptive"), peer


def pursuit(folder: Path) -> Calls:
    """The answer is the share of the samples in a fixation or a pursuit."""
    gaze = inputs.recording(folder)
    x_deg, y_deg = inputs.SCREEN.to_deg(*np.mean(list(gaze.eyes_px.values()), axis=0).T)

    def peer() -> Any:
        from remodnav import EyegazeClassifier

        classifier = EyegazeClassifier(px2deg=1, sampling_rate=inputs.RATE_HZ)
        samples = np.rec.fromarrays([x_deg, y_deg], names="x,y")
        events = classifier(classifier.preproc(samples, savgol_length=7.5 / inputs.RATE_HZ))
        looks = (e for e in events if e["label"] in ("FIXA", "PURS"))
        return sum(e["end_time"] - e["start_time"] for e in looks) * inputs.RATE_HZ / len(x_deg)

    return partial(analysis.classify_samples, gaze.time_s, x_deg, y_deg), peer


def _look_share(result: Any) -> Any:
    return np.isin(result, ("fixation", "pursuit")).mean() if np.ndim(result) else result


def tobii_ivt(folder: Path) -> Calls:
    gaze = inputs.recording(folder)
    table = pd.DataFrame({"time_ms": gaze.time_s * 1000, "time_us": gaze.time_s * 1e6})
    for eye, px in gaze.eyes_px.items():
        table[f"validity_{eye}"] = np.where(np.isnan(px[:, 0]), "Invalid", "Valid")
        table[[f"gaze_{eye}_x_px", f"gaze_{eye}_y_px"]] = px
        table[[f"gaze_{eye}_x_mm", f"gaze_{eye}_y_mm"]] = px * 0.275
        table[[f"eye_{eye}_{axis}_mm" for axis in "xyz"]] = 264.0, 148.5, 700.0

    def peer() -> Any:
        from ivt_filter.config import OlsenVelocityConfig
        from ivt_filter.processing.classification import apply_ivt_classifier
        from ivt_filter.processing.velocity import compute_olsen_velocity

        settings = OlsenVelocityConfig(smoothing_mode="median", smoothing_window_samples=3)
        labelled = apply_ivt_classifier(compute_olsen_velocity(table, settings))
        return (labelled["ivt_sample_type"] == "Fixation").mean()

    return partial(_fixation_share, gaze, "tobii-ivt"), peer


def importing(folder: Path) -> Calls:
    export, images = inputs.pro_lab_export(folder)

    def ours() -> Any:
        shutil.rmtree(folder / "imported", ignore_errors=True)
        command("-m", "gazelab", "import", folder / "imported", export, "--images", images)
        return sum(
            sum(1 for _ in path.open("rb")) - 1 for path in folder.glob("imported/*/*/gaze.tsv")
        )

    script = "import pandas, sys; print(len(pandas.read_csv(sys.argv[1], sep='\\t')))"
    return ours, lambda: int(command("-c", script, export))


def reading(folder: Path) -> Calls:
    export, _ = inputs.pro_lab_export(folder)

    def ours() -> Any:
        return sum(len(each.time_us) for each in analysis.read_recordings(export))

    return ours, lambda: len(pd.read_csv(export, sep="\t"))


def importing_asc(folder: Path) -> Calls:
    """The peer only reads the file. Both give the number of samples."""
    path, study = inputs.eyelink_asc(folder), folder / "from_asc"

    def ours() -> Any:
        shutil.rmtree(study, ignore_errors=True)
        screen = "--screen-mm", "528x297", "--distance-mm", "700"
        command("-m", "gazelab", "import", study, path, *screen)
        with next(study.glob("*/*/gaze.tsv")).open("rb") as file:
            return sum(part.count(b"\n") for part in iter(partial(file.read, 1 << 20), b"")) - 1

    script = "import pymovements as pm, sys; print(len(pm.gaze.from_asc(sys.argv[1]).samples))"
    return ours, lambda: int(command("-c", script, path))


def event_frames(_: Path) -> Calls:
    rng, count = np.random.default_rng(0), 1_000_000
    events = np.zeros(count, [("x", np.int16), ("y", np.int16), ("t", np.int64), ("p", bool)])
    events["t"] = np.arange(count) // 20
    for name, size in (("x", 640), ("y", 480), ("p", 2)):
        events[name] = rng.integers(size, size=count)
    x, y, p = (events[name].copy() for name in "xyp")

    def peer() -> Any:
        from tonic.transforms import ToFrame

        return ToFrame((640, 480, 2), event_count=count)(events)

    return partial(event_frame, x, y, p, shape=(480, 640)), peer


def _pixels_with_events(frame: Any) -> Any:
    return frame[0].any(0) if frame.ndim == 4 else (frame != 255).any(-1)


def _peak_one(values: Any) -> Any:
    return values / values.max()


# The peers cut their Gaussians at four sigmas, and their detectors are other algorithms.
_KERNEL, _DETECTOR = 1e-3, 0.1
CASES = {
    "table": Case(
        "The paper's table, `analyze --quick`",
        "The usual stack",
        10,
        lambda f: study(f, "--quick"),
        _DETECTOR,
    ),
    "analyze": Case("All of `analyze`", "The usual stack, table only", 2, study, _DETECTOR),
    "heatmap": Case(
        "Heatmap, 150 points",
        "SciPy",
        60,
        partial(heatmaps, points=150, peer="scipy"),
        _KERNEL,
        _peak_one,
    ),
    "crowded": Case(
        "Heatmap, 100,000 points",
        "OpenCV",
        1,
        partial(heatmaps, points=100_000, peer="opencv"),
        _KERNEL,
        _peak_one,
    ),
    "continuous": Case(
        "Five metrics, continuous",
        "scikit-image, pysaliency, SciPy",
        8,
        partial(five_metrics, binary=False),
    ),
    "odd": Case(
        "Five metrics, continuous, 1706x1200",
        "scikit-image, SciPy",
        8,
        partial(five_metrics_at, shape=(1200, 1706)),
    ),
    "binary": Case(
        "Five metrics, binary",
        "scikit-image, pysaliency, SciPy",
        15,
        partial(five_metrics, binary=True),
    ),
    "auc": Case("AUC-Judd", "pysaliency", 15, partial(auc_judd, jitter=True), 1e-4),
    "ties": Case("AUC-Judd", "pysaliency, jitter off", 2, partial(auc_judd, jitter=False)),
    "adaptive": Case("Default detector", "I2MC", 200, default_detector, _DETECTOR),
    "pursuit": Case("`classify_samples`", "REMoDNaV", 100, pursuit, _DETECTOR, _look_share),
    "ivt": Case("`tobii-ivt`", "tobii-ivt-filter", 1000, tobii_ivt, _DETECTOR),
    "read": Case("`read_recordings`, 500 MB from Pro Lab", "`pandas.read_csv`", 1, reading, 0),
    "import": Case("`import`, 500 MB from Pro Lab", "`pandas.read_csv`", 2, importing, 0),
    "asc": Case("`import`, 500 MB of EyeLink ASC", "pymovements", 5, importing_asc, 0),
    "events": Case(
        "Event frame, a million events", "tonic", 15, event_frames, 0, _pixels_with_events
    ),
}
