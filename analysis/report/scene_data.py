"""What the page's scripts need to show each scene: pictures, trials, scores and areas.

Each scene is a JSON block of its own, which the page parses only when it shows that scene.
"""

import json
from math import prod
from typing import Any

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.dataset.trial_tables import TRIAL_ID
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.maps.overlay import PREVIEW_PX, shrunk
from gazelab.analysis.metrics.formulas import AGREEMENT_METRICS
from gazelab.analysis.report.area_summaries import area_means, common_transitions
from gazelab.analysis.report.overview_tables import TASK_AND_MODALITY, TableRows
from gazelab.analysis.report.small_images import data_url, jpeg, mask_png, read_preview
from gazelab.analysis.report.wording import has_modalities, titled
from gazelab.analysis.results import Results
from gazelab.analysis.threads import in_threads
from gazelab.progress import Progress
from gazelab.stimuli.areas.regions import scene_regions
from gazelab.store.results import CACHE_FOLDER

_PICTURE_PX = 720
_MOST_LARGE_SCENES = 50  # With more, pictures are as small as the maps' previews.


def scene_names(results: Results) -> list[str]:
    """The scenes that somebody was shown, in the study's order."""
    shown = set(results.trials["scene"])
    return [name for name in results.study.scenes if name in shown]


def scene_data(results: Results, progress: Progress) -> list[dict[str, Any]]:
    study, names = results.study, scene_names(results)
    size_px = _PICTURE_PX if len(names) <= _MOST_LARGE_SCENES else PREVIEW_PX
    cache = Cache(study.results_folder / CACHE_FOLDER / "report")
    areas = area_means(results.areas, ["scene", "area", *TASK_AND_MODALITY])
    several = has_modalities(results)
    parts = {
        "trials": _by_scene(_trials(results)),
        "maps": _by_scene(titled(results, results.maps)),
        "scores": _by_scene(
            results.comparisons[["scene", "comparison", "maps", *AGREEMENT_METRICS]]
        ),
        "areas": _by_scene(titled(results, areas)),
        "transitions": _by_scene(common_transitions(results)),
    }

    def picture(name: str, modality: str) -> str:
        def compute() -> Arrays:
            return {"jpeg": jpeg(shrunk(study.pixels(name, modality), size_px), 82)}

        inputs = "picture", study.scenes[name].images[modality].sha256, size_px
        return data_url("jpeg", cache.get(inputs, compute)["jpeg"])

    def gather(name: str) -> dict[str, Any]:
        scene = study.scenes[name]
        own = {key: by_scene.get(name, []) for key, by_scene in parts.items()}
        shown = {row["modality"] for row in own["trials"] + own["maps"]}
        places = {row["file"]: place for place, row in enumerate(own["maps"])}
        for row in own["scores"]:
            sides = study.protocol.comparisons[row["comparison"]]
            row["pair"] = [places.get(MapId(name, side).stem) for side in (sides.a, sides.b)]
        for row in own["maps"]:
            heat, mask = read_preview(results, row.pop("file"), size_px)
            row |= {"heat": data_url("jpeg", jpeg(heat, 90))}
            row |= {"mask": data_url("png", mask_png(mask))}
        measured = results.measured_scenes[name] if own["areas"] else None
        regions = scene_regions(study.stimuli_folder, name, measured) if measured else []
        return own | {
            "name": name,
            "size": [scene.width_px, scene.height_px],
            "images": [
                {
                    "modality": key,
                    "title": key * several,
                    "simulated": image.simulated,
                    "url": picture(name, key),
                }
                for key, image in scene.images.items()
                if key in shown
            ],
            "outlines": [{"name": r.name, "rings": rings} for r in regions for rings in r.pieces],
        }

    px_each = max((prod(study.scenes[name].shape) for name in names), default=1)
    scenes = in_threads(gather, names, "Report: scenes", progress, px_each=px_each)
    cache.prune()
    return scenes


def _by_scene(table: pd.DataFrame) -> dict[str, TableRows]:
    """Rows as JSON holds them, with null for what is missing."""
    found: dict[str, TableRows] = {}
    for row in json.loads(table.to_json(orient="records", double_precision=6)):
        found.setdefault(row.pop("scene"), []).append(row)
    return found


def _trials(results: Results) -> pd.DataFrame:
    """With `path`: x_px, y_px, onset_ms, duration_ms, and whether it counts, for each fixation."""
    fixations = results.dataset.during["fixations"]
    columns = fixations[["x_px", "y_px", "onset_s", "duration_s", "used"]].to_numpy(float)
    numbers = np.nan_to_num(columns * (1, 1, 1000, 1000, 1)).round().astype(int)
    paths = [numbers[rows].tolist() for rows in results.dataset.rows_by_trial(fixations)]
    facts = [*TRIAL_ID, "scene", *TASK_AND_MODALITY, "trial_duration_s", "loss_percent", "reason"]
    trials = titled(results, results.trials[facts])
    return trials.assign(path=pd.Series(paths, trials.index, object))
