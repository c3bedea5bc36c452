"""What the page's scripts need to show each scene: pictures, trials, scores and areas.

Each scene is a JSON block of its own, which the page parses only when it shows that scene.
"""

import json
from collections.abc import Mapping
from math import prod
from typing import Any

import pandas as pd
from frozendict import frozendict

from gazelab.analysis.cache import Arrays, Cache
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.maps.overlay import HEAT_OPACITY, PREVIEW_PX, heat_palette, shrunk
from gazelab.analysis.metrics.formulas import AGREEMENT_METRICS
from gazelab.analysis.replay.outlines import outline_data
from gazelab.analysis.report.area_summaries import area_means, common_transitions
from gazelab.analysis.report.overview_tables import TASK_AND_MODALITY, TableRows
from gazelab.analysis.report.small_images import data_url, jpeg, mask_png, small_map
from gazelab.analysis.report.trial_paths import trial_paths
from gazelab.analysis.report.wording import METRICS, has_modalities, titled
from gazelab.analysis.results import Results
from gazelab.analysis.threads import in_threads
from gazelab.progress import Progress
from gazelab.protocols.steps import NO_IMAGE, ImageId
from gazelab.stimuli.areas.regions import scene_regions
from gazelab.store.results import CACHE_FOLDER

_PICTURE_PX = 720
_MOST_LARGE_SCENES = 50  # With more, pictures are as small as the maps' previews.


def scene_names(results: Results) -> list[str]:
    """The scenes that somebody was shown, in the study's order."""
    shown = set(results.trials["scene"])
    return [name for name in results.study.scenes if name in shown]


def shared_data(results: Results) -> dict[str, Any]:
    """What belongs to no one scene. `scores` has each comparison's scenes, lowest CC first."""
    scored = results.comparisons.dropna(subset=list(AGREEMENT_METRICS), how="all")
    scores: dict[str, dict[str, Any]] = {
        name: {"continuous": [], "binary": []} for name in scored["comparison"].unique()
    }
    rows = scored.sort_values("cc")[["comparison", "maps", "scene", *AGREEMENT_METRICS]]
    for name, maps, *row in json.loads(rows.to_json(orient="values", double_precision=6)):
        scores[name][maps].append(row)
    return {
        "gaze": results.gaze,
        "background_grey": results.study.protocol.screen.background_grey,
        "heat": heat_palette().tolist(),
        "opacity_percent": round(100 * HEAT_OPACITY),
        "metrics": {name: METRICS[name].title for name in AGREEMENT_METRICS},
        "scores": scores,
    }


def scene_data(
    results: Results, progress: Progress, clips: Mapping[ImageId, Any] = frozendict()
) -> list[dict[str, Any]]:
    """`clips` has what `report_clips` made of those that there is room for."""
    study, names = results.study, scene_names(results)
    size_px = _PICTURE_PX if len(names) <= _MOST_LARGE_SCENES else PREVIEW_PX
    cache = Cache(study.results_folder / CACHE_FOLDER / "report")
    areas = area_means(results.areas, ["scene", "area", *TASK_AND_MODALITY])
    several = has_modalities(results)
    parts = {
        "trials": _by_scene(trial_paths(results)),
        "maps": _by_scene(titled(results, results.maps)),
        "scores": _by_scene(
            results.comparisons[["scene", "comparison", "maps", *AGREEMENT_METRICS]]
        ),
        "areas": _by_scene(titled(results, areas)),
        "transitions": _by_scene(common_transitions(results)),
    }

    def picture(name: str, modality: str) -> dict[str, Any]:
        """A clip has no still picture, and its `clip` is empty if it is left out."""
        if study.scenes[name].images[modality].clip:
            return {"clip": clips.get(ImageId(name, modality), {})}

        def compute() -> Arrays:
            return {"jpeg": jpeg(shrunk(study.pixels(name, modality), size_px), 82)}

        inputs = "picture", study.scenes[name].images[modality].sha256, size_px
        return {"url": data_url("image/jpeg", cache.get(inputs, compute)["jpeg"])}

    def layers(file: str) -> dict[str, str]:
        drawn = results.drawn_map(results.map_ids[file])

        def compute() -> Arrays:
            heat, mask = small_map(drawn, size_px)
            return {"heat": jpeg(heat, 90), "mask": mask_png(mask)}

        found = cache.get(("map", *drawn.inputs, size_px), compute)
        return {
            "heat": data_url("image/jpeg", found["heat"]),
            "mask": data_url("image/png", found["mask"]),
        }

    def gather(name: str) -> dict[str, Any]:
        scene = study.scenes[name]
        own = {key: by_scene.get(name, []) for key, by_scene in parts.items()}
        shown = {row["modality"] for row in own["trials"] + own["maps"]}
        places = {row["file"]: place for place, row in enumerate(own["maps"])}
        for row in own["scores"]:
            sides = study.protocol.comparisons[row["comparison"]]
            row["pair"] = [places.get(MapId(name, side).stem) for side in (sides.a, sides.b)]
        for row in (row for row in own["maps"] if not scene.images[row["modality"]].clip):
            row |= layers(row.pop("file"))
        measured = results.measured_scenes[name] if own["areas"] else None
        regions = scene_regions(study.stimuli_folder, name, measured) if measured else []
        return own | {
            "name": name,
            "blank": name == NO_IMAGE.scene,
            "size": [scene.width_px, scene.height_px],
            "images": [
                {
                    "modality": key,
                    "title": key * several,
                    "simulated": image.simulated,
                    **picture(name, key),
                }
                for key, image in scene.images.items()
                if key in shown
            ],
            "outlines": outline_data(regions, None),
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
