"""Each public function on plain arrays, on a small input and a large one.

python -m benchmarks.every_function

Small is a map of 320x240 with 30 points, or 2 s of gaze at 60 Hz. Large is a map of 3841x2161 with
100,000 points, or ten minutes at 1200 Hz. Each time is the fastest of three calls.
"""

from collections.abc import Callable
from functools import partial
from timeit import repeat

import numpy as np

from gazelab.analysis import binarise, classify_samples, detect_fixations, heatmap, metrics, models


def on_maps(shape: tuple[int, int], points: int) -> dict[str, Callable[[], object]]:
    rng = np.random.default_rng(0)
    (x, y), (x2, y2) = rng.beta(3, 3, (2, 2, points)) * np.array(shape[::-1])[:, None]
    drawn = partial(heatmap, shape=shape, sigma_px=shape[1] / 40)
    a, b, rgb = drawn(x, y), drawn(x2, y2), rng.integers(0, 256, (*shape, 3), np.uint8)
    pairs = metrics.ssim, metrics.cc, metrics.iou, metrics.sim, metrics.kls, metrics.kl
    return {
        "heatmap": partial(drawn, x, y),
        "binarise": partial(binarise, a),
        **{each.__name__: partial(each, a, b) for each in (*pairs, metrics.compare)},
        **{each.__name__: partial(each, b, x, y) for each in (metrics.nss, metrics.auc_judd)},
        "shuffled_auc": partial(metrics.shuffled_auc, b, x, y, other_x_px=x2, other_y_px=y2),
        "information_gain": partial(metrics.information_gain, b, x, y, baseline=a),
        "itti_koch": partial(models.itti_koch, rgb),
    }


def on_gaze(rate_hz: int, duration_s: int) -> dict[str, Callable[[], object]]:
    rng, time_s = np.random.default_rng(0), np.arange(rate_hz * duration_s) / rate_hz
    places_deg = rng.uniform(-10, 10, (2, 4 * duration_s))[:, (4 * time_s).astype(int)]
    gaze = time_s, *(places_deg + rng.normal(0, 0.03, places_deg.shape))
    return {
        **{
            f"detect_fixations, {method}": partial(detect_fixations, *gaze, method=method)
            for method in ("adaptive", "tobii-ivt", "idt")
        },
        "classify_samples": partial(classify_samples, *gaze),
    }


def main() -> None:
    small = on_maps((240, 320), 30) | on_gaze(60, 2)
    large = on_maps((2161, 3841), 100_000) | on_gaze(1200, 600)
    print("| Function | Small | Large |\n|---|---|---|")
    for name in small:
        times_ms = (1e3 * min(repeat(each[name], number=1, repeat=3)) for each in (small, large))
        print(f"| `{name}` | " + " | ".join(f"{ms:.3g} ms" for ms in times_ms) + " |", flush=True)


if __name__ == "__main__":
    main()
