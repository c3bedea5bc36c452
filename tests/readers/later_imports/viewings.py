"""Made-up viewings, and what a study has of them."""

import math
from pathlib import Path

import numpy as np
import pandas as pd

from gazelab.study import Study
from tests.readers.recordings import seen

SIZE = 800, 600
SCREEN = {"screen_px": SIZE, "screen_mm": (400, 300), "distance_mm": 600}
OPTIONS = "--screen-px", "800x600", "--screen-mm", "400x300"


def viewing(who, image, seed, *, sampled=False):
    """Nine fixations, as they are or as noisy samples on a clock that the image's number sets."""
    rng = np.random.default_rng(seed)
    px, ms = rng.uniform(60, 540, (9, 2)).round(1), rng.integers(15, 45, 9) * 10
    if not sampled:
        rows = {"duration_ms": ms}
    else:
        px = (np.repeat(px, ms // 10, axis=0) + rng.normal(0, 2, (ms.sum() // 10, 2))).round(2)
        rows = {"time_ms": 5000 * int(Path(image).stem) + 10 * np.arange(len(px))}
    return pd.DataFrame(
        {"participant": who, "image": image, "x_px": px[:, 0], "y_px": px[:, 1], **rows}
    )


def session_of(who, images=(1, 2, 3), seed=0, **options):
    return pd.concat(viewing(who, f"{n}.png", [seed, n], **options) for n in images)


def shown(study):
    sessions = Study.open(study).sessions()
    return {s.info.participant: [seen(trial)[0] for trial in s.trials] for s in sessions}


def px_per_deg(distance_mm):
    return 800 / 400 * distance_mm * math.pi / 180
