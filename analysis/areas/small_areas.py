"""Areas that are too small for the accuracy with which gaze was measured."""

from collections import defaultdict
from collections.abc import Mapping

import numpy as np

from gazelab.analysis.areas.shown_areas import ShownAreas
from gazelab.analysis.dataset import Dataset
from gazelab.errors import listing
from gazelab.stimuli.areas.outlines import Outline
from gazelab.stimuli.areas.regions import Region
from gazelab.stimuli.scenes import Scene

_STEP_S, _MOMENTS = 0.02, 15


def small_area_notes(dataset: Dataset, scenes: Mapping[str, Scene]) -> list[str]:
    """A note if some areas are narrower than twice the mean error of those who saw them.

    A look at the very middle of such an area is typically recorded outside it.
    """
    trials, shown = dataset.trials, ShownAreas(dataset, scenes)
    known = trials[trials["included"] & trials["accuracy_deg"].notna()]
    means = known[["accuracy_deg", "x_px_per_deg"]].join(shown.images)
    means["is_clip"] = dataset.is_clip[known.index]
    means = means.groupby(["scene", "name", "is_clip"]).mean().reset_index()
    sizes_deg: dict[tuple[str, str], list[float]] = defaultdict(list)
    for scene, name, is_clip, accuracy_deg, px_per_deg in means.to_numpy():
        for region in (each for each in shown.regions(scene, name, is_clip) if not each.combined):
            size_deg = _usual_width_px(region, scenes[scene]) / px_per_deg
            if size_deg < 2 * accuracy_deg:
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


def _usual_width_px(region: Region, scene: Scene) -> float:
    """Of its widest shape. For one that moves, the median of the time for which it is visible."""
    if not region.is_moving:
        return max(map(_width_px, region.outlines))
    times_s = np.arange(0, scene.duration_s or 0, _STEP_S)
    seen_s = times_s[region.visible(times_s)]
    stills = filter(None, map(region.at, seen_s[:: 1 + len(seen_s) // _MOMENTS]))
    return float(np.median([_usual_width_px(each, scene) for each in stills] or np.inf))


def _width_px(outline: Outline) -> float:
    """Across a shape's narrow side, however it is turned."""
    import cv2  # Slow to import.

    return float(min(cv2.minAreaRect(np.concatenate(outline.rings).astype(np.float32))[1]))
