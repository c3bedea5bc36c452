"""What the page's scripts need to show each scene: pictures, trials, scores and areas.

Each scene is a line of JSON of its own, which the page parses only when it shows that scene.
"""

import json
from collections.abc import Mapping
from typing import Any

import pandas as pd
from frozendict import frozendict

from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.maps.overlay import HEAT_OPACITY, PREVIEW_PX, at_most, heat_palette
from gazelab.analysis.metrics.formulas import AGREEMENT_METRICS
from gazelab.analysis.replay.outlines import outline_data
from gazelab.analysis.report.area_summaries import area_means, common_transitions
from gazelab.analysis.report.overview_tables import TASK_AND_MODALITY, TableRows
from gazelab.analysis.report.page_budget import MEDIA_BYTES, STILL_SIZES
from gazelab.analysis.report.scene_pictures import scene_pictures
from gazelab.analysis.report.trial_paths import trial_paths
from gazelab.analysis.report.wording import METRICS, has_modalities, titled
from gazelab.analysis.results import Results
from gazelab.progress import Progress
from gazelab.protocols.steps import NO_IMAGE, ImageId
from gazelab.stimuli.areas.regions import scene_regions
from gazelab.stimuli.scenes import SceneImage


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
    results: Results,
    progress: Progress,
    clips: Mapping[ImageId, Any] = frozendict(),
    budget_bytes: float = MEDIA_BYTES,
) -> list[dict[str, Any]]:
    """`clips` has what `report_clips` made, and the budget is for the still images and maps."""
    study, names = results.study, scene_names(results)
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
    shown: dict[str, dict[str, SceneImage]] = {}
    for name in names:
        seen = {row["modality"] for key in ("trials", "maps") for row in parts[key].get(name, [])}
        shown[name] = {key: each for key, each in study.scenes[name].images.items() if key in seen}
    stills = {name: [key for key, each in shown[name].items() if not each.clip] for name in names}
    pictures = scene_pictures(results, stills, budget_bytes, progress)

    def picture(name: str, modality: str) -> dict[str, Any]:
        """A clip has no still picture, and its `clip` is empty if it is left out."""
        if modality in stills[name]:
            return {"url": pictures[name].stimuli[modality]}
        return {"clip": clips.get(ImageId(name, modality), {})}

    def gather(name: str) -> dict[str, Any]:
        scene, size = study.scenes[name], pictures[name].size
        own = {key: by_scene.get(name, []) for key, by_scene in parts.items()}
        places = {row["file"]: place for place, row in enumerate(own["maps"])}
        for row in own["scores"]:
            sides = study.protocol.comparisons[row["comparison"]]
            row["pair"] = [places.get(MapId(name, side).stem) for side in (sides.a, sides.b)]
        for row in (row for row in own["maps"] if not scene.images[row["modality"]].clip):
            row |= pictures[name].maps[row.pop("file")]
        measured = results.measured_scenes[name] if own["areas"] else None
        regions = scene_regions(study.stimuli_folder, name, measured) if measured else []
        return own | {
            "name": name,
            "blank": name == NO_IMAGE.scene,
            "size": [scene.width_px, scene.height_px],
            "heat_size": at_most(scene.shape, PREVIEW_PX)[::-1],
            "reduced_px": size.longest_px if stills[name] and size != STILL_SIZES[0] else None,
            "images": [
                {
                    "modality": key,
                    "title": key * several,
                    "simulated": image.simulated,
                    **picture(name, key),
                }
                for key, image in shown[name].items()
            ],
            "outlines": outline_data(regions, None),
        }

    return list(map(gather, names))


def _by_scene(table: pd.DataFrame) -> dict[str, TableRows]:
    """Rows as JSON holds them, with null for what is missing."""
    found: dict[str, TableRows] = {}
    for row in json.loads(table.to_json(orient="records", double_precision=6)):
        found.setdefault(row.pop("scene"), []).append(row)
    return found
