"""The human rows of the table as one would sensibly script them without gazelab.

pandas reads, pymovements finds fixations, SciPy blurs; scikit-image, pysaliency and SciPy score.
"""

import json
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml
from scipy.ndimage import gaussian_filter
from scipy.spatial.distance import jensenshannon
from skimage.metrics import structural_similarity


def blurred(x_px: Any, y_px: Any, weights: Any, shape: tuple[int, int], sigma_px: float) -> Any:
    image = np.zeros(shape)
    np.add.at(image, (np.round(y_px).astype(int), np.round(x_px).astype(int)), weights)
    return gaussian_filter(image, sigma_px, mode="constant")


def half_mass(values: Any) -> Any:
    falling = np.sort(values, axis=None)[::-1]
    mass = falling.cumsum(dtype=float)
    return values >= falling[np.searchsorted(mass, mass[-1] / 2)]


def five(a: Any, b: Any, masks: tuple[Any, Any]) -> list[float]:
    """SSIM, CC, IoU, SIM and KLS."""
    from pysaliency.metrics import CC, SIM

    a, b = a.astype(float), b.astype(float)
    wang = {"gaussian_weights": True, "use_sample_covariance": False, "data_range": 1}
    return [
        structural_similarity(a / a.max(), b / b.max(), **wang),
        CC(a, b),
        (masks[0] & masks[1]).sum() / (masks[0] | masks[1]).sum(),
        SIM(a, b),
        1 - jensenshannon(a.ravel(), b.ravel(), base=2) ** 2,
    ]


def trial_fixations(session: Path) -> Iterator[tuple[tuple[str, ...], pd.DataFrame]]:
    """Each trial's cell and fixations, for images that are shown pixel for pixel."""
    from pymovements.events import ivt

    screen = json.loads((session / "session.json").read_text())["screen"]
    size_px = np.array([screen["width_px"], screen["height_px"]])
    deg_per_px = np.degrees(screen["width_mm"] / screen["width_px"] / screen["distance_mm"])
    eyes = [[f"{eye}_{axis}_norm" for eye in ("left", "right")] for axis in "xy"]
    gaze = pd.read_csv(
        session / "gaze.tsv", sep="\t", usecols=["system_time_us", *eyes[0], *eyes[1]]
    )
    px = pd.concat([gaze[both].mean(axis=1) for both in eyes], axis=1) * size_px
    px = px.rolling(3, center=True).median().to_numpy()
    time_us = gaze["system_time_us"].to_numpy()
    velocity = (
        np.diff(px, axis=0, prepend=np.nan) * deg_per_px / np.gradient(time_us / 1e6)[:, None]
    )
    events = [json.loads(line) for line in (session / "events.jsonl").read_text().splitlines()]
    onsets, offsets = ([e for e in events if e["event"] == kind] for kind in ("onset", "offset"))
    for onset, offset in zip(onsets, offsets, strict=True):
        trial = slice(*np.searchsorted(time_us, (onset["time_us"], offset["time_us"])))
        found = ivt(velocity[trial], minimum_duration=3, velocity_threshold=30).frame
        left, top, width, height = onset["rect"].values()
        rows = [
            (
                *(np.nanmean(px[trial][first : last + 1], axis=0) - (left, top) - 0.5),
                last - first + 1,
            )
            for first, last in found.select("onset", "offset").cast(int).iter_rows()
            if first > 0
        ]
        table = pd.DataFrame(rows, columns=["x_px", "y_px", "weight"])
        table = table[table["x_px"].between(0, width - 1) & table["y_px"].between(0, height - 1)]
        table = table.assign(weight=table["weight"] / table["weight"].sum(), per_deg=1 / deg_per_px)
        yield (onset["scene"], onset["modality"], onset["task"], height, width), table


def human_rows(study: Path) -> Any:
    """The five metrics of each human comparison: on binary maps, then on continuous ones."""
    cells = defaultdict(list)
    for session in sorted((study / "sessions").glob("[!.]*")):
        for cell, table in trial_fixations(session):
            cells[cell].append(table)
    maps = {}
    for (*cell, height, width), tables in cells.items():
        rows = pd.concat(tables)
        values = blurred(
            rows["x_px"], rows["y_px"], rows["weight"], (height, width), rows["per_deg"].iloc[0]
        )
        maps[tuple(cell)] = values, half_mass(values)
    means = []
    for row in yaml.safe_load((study / "protocol.yaml").read_text())["comparisons"].values():
        scores = []
        for scene in {scene for scene, _, _ in maps} if "task" in row["b"] else ():
            a, b = (maps[scene, row[side]["modality"], row[side]["task"]] for side in "ab")
            scores.append([five(a[1], b[1], (a[1], b[1])), five(a[0], b[0], (a[1], b[1]))])
        means += [np.mean(scores, 0)] if scores else []
    return np.swapaxes(means, 0, 1).reshape(-1, 5)


if __name__ == "__main__":
    np.savetxt(sys.stdout, human_rows(Path(sys.argv[1])))
