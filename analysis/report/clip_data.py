"""What the page's scripts need to replay a clip: a small copy, the gaze, the areas and the maps."""

import json
from base64 import b64encode
from collections import defaultdict
from dataclasses import dataclass
from io import BytesIO
from math import prod
from typing import Any

import numpy as np

from gazelab.analysis.cache import Arrays, Cache, code_hash
from gazelab.analysis.maps.binary import binarise
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.map_ids import MapId
from gazelab.analysis.maps.overlay import at_most
from gazelab.analysis.replay.moments import Moments, gaze_at
from gazelab.analysis.replay.outlines import outline_data
from gazelab.analysis.report.embedding import Embedded, encoded
from gazelab.analysis.report.page_budget import (
    CLIP_BYTES,
    ClipLoad,
    PreviewSize,
    fitting,
    plan_previews,
)
from gazelab.analysis.results import Results
from gazelab.analysis.threads import in_threads
from gazelab.geometry import Floats, on_image
from gazelab.progress import Progress
from gazelab.protocols.schema.conditions import Condition
from gazelab.protocols.steps import ImageId
from gazelab.stimuli import video
from gazelab.stimuli.areas.regions import scene_regions
from gazelab.stimuli.video.decoding import frames_at
from gazelab.stimuli.video.encoding import write_clip
from gazelab.store.results import CACHE_FOLDER
from gazelab.study import Study

_LARGEST_SHARE = 65534


@dataclass(frozen=True)
class ReportClips:
    shown: dict[ImageId, dict[str, Any]]
    left_out: list[ImageId]
    size: PreviewSize
    budget_bytes: int

    @property
    def page_bytes(self) -> int:
        return sum(map(_text_bytes, self.shown.values()))


def report_clips(
    results: Results, progress: Progress, budget_bytes: int = CLIP_BYTES
) -> ReportClips:
    """Every clip that was shown or has a map, as far as the budget goes, in the study's order."""
    study, dataset = results.study, results.dataset
    rows: dict[ImageId, list[int]] = defaultdict(list)
    for row, names in enumerate(results.trials[["scene", "modality"]].to_numpy()):
        rows[ImageId(*names)].append(row)
    maps: dict[ImageId, list[MapId]] = defaultdict(list)
    for each in results.map_sources:
        maps[ImageId(each.scene, each.side.modality)].append(each)
    listed = (ImageId(name, key) for name, scene in study.scenes.items() for key in scene.images)
    moments, outlines, loads = {}, {}, {}
    for image in listed:
        if (rows[image] or maps[image]) and (timing := study.timing(*image)):
            scene = results.measured_scenes[image.scene]
            regions = scene_regions(study.stimuli_folder, image.scene, scene)
            moments[image], outlines[image] = Moments.of(timing), outline_data(regions, timing)
            loads[image] = ClipLoad(
                timing.duration_s,
                len(moments[image].times_s) / timing.duration_s,
                len(rows[image]),
                sum(len(results.window_maps(*each)) for each in maps[image]),
                _text_bytes(outlines[image]),
            )
    planned, size = plan_previews(loads, budget_bytes)
    moments = {image: moments[image].thinned(size.most_hz) for image in planned}
    # In the order of the trials, each participant's samples are read once.
    gaze = {
        row: _packed(gaze_at(dataset, row, moments[image]), study.scenes[image.scene].shape)
        for row, image in sorted((row, image) for image in planned for row in rows[image])
    }
    sides = {each.side for image in planned for each in maps[image]}
    included = results.trials["included"].to_numpy()
    chosen = {s: s.selects(dataset.variables) & included for s in sides if isinstance(s, Condition)}
    cache = Cache(study.results_folder / CACHE_FOLDER / "clips", code_hash(video))

    def gather(image: ImageId) -> dict[str, Any]:
        own = moments[image]
        shape = _even(at_most(study.scenes[image.scene].shape, size.longest_px))
        return {
            "url": _preview(study, image, own, shape, size.bits_per_s, cache),
            "size": shape[::-1],
            "duration_s": own.duration_s,
            "times_s": own.times_s.round(6).tolist(),
            "frame_s": own.frame_s.round(6).tolist(),
            "frames": own.frames.tolist(),
            "outlines": outlines[image],
            "gaze": {row: gaze[row] for row in rows[image]},
            "maps": {
                each.stem: {
                    "windows": _windows(results, each, size.map_px),
                    "rows": [
                        r for r in rows[image] if each.side in chosen and chosen[each.side][r]
                    ],
                }
                for each in maps[image]
            },
        }

    made: dict[ImageId, dict[str, Any]] = {}
    if planned:
        px_each = max(prod(study.scenes[image.scene].shape) for image in planned)
        found = in_threads(gather, planned, "Report: clips", progress, px_each=px_each)
        made = dict(zip(planned, found, strict=True))
    cache.prune()
    kept = fitting({image: _text_bytes(data) for image, data in made.items()}, budget_bytes)
    left_out = [image for image in loads if image not in kept]
    return ReportClips({image: made[image] for image in kept}, left_out, size, budget_bytes)


def _text_bytes(data: object) -> int:
    return len(json.dumps(data, separators=(",", ":"), default=lambda file: file.url))


def _even(shape: tuple[int, int]) -> tuple[int, int]:
    """H.264 would pad an odd side, and the overlays would then be off by that."""
    return shape[0] + shape[0] % 2, shape[1] + shape[1] % 2


def _preview(
    study: Study,
    image: ImageId,
    moments: Moments,
    shape: tuple[int, int],
    bits_per_s: int,
    cache: Cache,
) -> Embedded:
    def encode() -> Arrays:
        frames = frames_at(study.image_path(*image), moments.frames, size_px=shape[::-1])
        times = moments.times_s, moments.duration_s
        write_clip(file := BytesIO(), frames, *times, "small", max_bits_per_s=bits_per_s)
        return {"mp4": np.frombuffer(file.getbuffer(), np.uint8)}

    source = study.scenes[image.scene].images[image.modality].sha256
    inputs = "preview", source, moments.frames, moments.times_s, shape, bits_per_s
    return Embedded("video/mp4", cache.get(inputs, encode)["mp4"].tobytes())


def _packed(gaze_px: Floats, shape: tuple[int, int]) -> str:
    """x and y as 16-bit shares of the scene, from 1. They are 0 without a look at the clip."""
    seen = on_image(gaze_px[:, 0], gaze_px[:, 1], shape)
    shares = np.where(seen[:, None], 1 + _LARGEST_SHARE * (gaze_px + 0.5) / shape[::-1], 0)
    return b64encode(shares.round().astype("<u2").tobytes()).decode()


def _windows(results: Results, name: MapId, longest_px: int) -> list[dict[str, Any]]:
    shape = at_most(results.study.scenes[name.scene].shape, longest_px)
    settings, found = results.study.protocol.analysis.binarise, []
    for window, source in results.window_maps(*name).items():
        if peak := float((values := source.drawn(shape)).max()):
            heat = encoded((values * (255 / peak)).round().astype(np.uint8), "jpeg", 85)
            mask = encoded(binarise(values, **dict(settings)), "png")
            viewers = len(source.participants) if isinstance(source, HumanMap) else None
            found.append({"span_s": window, "viewers": viewers, "heat": heat, "mask": mask})
    return found
