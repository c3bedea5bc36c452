"""Areas that are too small for the accuracy with which gaze was measured."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from gazelab.analysis.areas.shown_areas import ShownAreas
from gazelab.analysis.dataset import Dataset
from gazelab.errors import listing
from gazelab.stimuli.areas.outlines import Outline
from gazelab.stimuli.scenes import Scene


def small_area_notes(dataset: Dataset, scenes: Mapping[str, Scene]) -> list[str]:
    """A note if some areas are narrower than twice the mean error of those who saw them.

    A look at the very middle of such an area is typically recorded outside it.
    """
    trials, shown = dataset.trials, ShownAreas(dataset, scenes)
    known = trials[trials["included"] & trials["accuracy_deg"].notna()]
    means = known[["accuracy_deg", "x_px_per_deg"]].join(shown.images).groupby(["scene", "name"])
    sizes_deg: dict[tuple[str, str], list[float]] = defaultdict(list)
    for scene, name, accuracy_deg, px_per_deg in means.mean().reset_index().to_numpy():
        for region in (each for each in shown.regions(scene, name) if not each.combined):
            if (size_deg := max(map(_width_px, region.outlines)) / px_per_deg) < 2 * accuracy_deg:
                sizes_deg[region.name, scene].append(size_deg)
    if not sizes_deg:
        return []
    ranked = sorted((min(sizes), *key) for key, sizes in sizes_deg.items())
    some = listing((f"{area} in {scene} ({size:.1f}°)" for size, area, scene in ranked), 3)
    are = "1 area is" if len(ranked) == 1 else f"{len(ranked)} areas are"
    return [
        f"{are} less than twice as wide as the measured accuracy, which averages "
        f"{known['accuracy_deg'].mean():.2f}°: {some}. Looks at so small an area can be missed, or "
        "confused with looks at what lies beside it."
    ]


def _width_px(outline: Outline) -> float:
    """Across a shape's narrow side, however it is turned."""
    import cv2  # Slow to import.

    return float(min(cv2.minAreaRect(np.concatenate(outline.rings).astype(np.float32))[1]))
