"""Proposed outlines against the demo's vehicles: python -m benchmarks.outline_proposals

It needs the models extra. Each vehicle's true shape is painted by the demo's own drawing code. It
is clicked twice: where it is thickest, as one aims at a thing, and on a random pixel of it.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
import pandas as pd
from PIL import Image

from gazelab.analysis import OutlineProposer
from gazelab.stimuli.demo import COUNT
from gazelab.stimuli.demo.streets import street, vehicle_silhouettes


def iou(area, truth):
    """With the pixels that the analysis counts as inside the area."""
    y, x = np.indices(truth.shape, float).reshape(2, -1)
    inside = area.outline(Path(), truth.shape).distance(x, y, 0).reshape(truth.shape) == 0
    return (inside & truth).sum() / (inside | truth).sum()


def clicks(number, folder, proposer):
    """A row for each click on a street, which is saved as the demo saves it."""
    image, rng = folder / f"{number}.jpg", np.random.default_rng(number)
    Image.fromarray(street(number, 0)[1]).save(image, quality=92, subsampling=0)
    for vehicle, truth in enumerate(vehicle_silhouettes(number)):
        depth = cv2.distanceTransform(truth.view(np.uint8), cv2.DIST_L2, 5)
        pixels = {"middle": depth.argmax(), "random": rng.choice(np.flatnonzero(truth))}
        for aim, pixel in pixels.items():
            y, x = np.unravel_index(pixel, truth.shape)
            began_s = time.perf_counter()
            areas = proposer.propose(image, x + 0.5, y + 0.5)
            took_s = time.perf_counter() - began_s
            scores = [iou(area, truth) for area in areas] or [0]
            yield {
                "aim": aim,
                "first_click": (vehicle, aim) == (0, "middle"),
                "took_s": took_s,
                "iou": scores[0],
                "best_iou": max(scores),
                "corners": len(areas[0].polygon_px) if areas else 0,
            }


def main():
    numbers, proposer = list(map(int, sys.argv[1:])) or range(1, COUNT + 1), OutlineProposer()
    with TemporaryDirectory() as folder:
        rows = pd.DataFrame(
            [r for number in numbers for r in clicks(number, Path(folder), proposer)]
        )
    for aim, own in rows.groupby("aim"):
        print(
            f"{len(own)} {aim} clicks: median IoU {own['iou'].median():.3f}, "
            f"{(own['iou'] >= 0.8).sum()} of at least 0.8 ({(own['best_iou'] >= 0.8).sum()} with "
            f"the best of the outlines offered), median {own['corners'].median():g} corners"
        )
    first, later = (rows.loc[rows["first_click"] == each, "took_s"] for each in (True, False))
    print(
        f"An image's first click: median {first.median():.1f} s, with loading {first.iloc[0]:.1f} s"
    )
    print(f"Later clicks: median {later.median():.2f} s, slowest {later.max():.2f} s")


if __name__ == "__main__":
    main()
