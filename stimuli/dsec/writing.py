"""A DSEC sequence's frames as scenes, still or moving, with the vehicles that its tracks give."""

from collections import Counter, defaultdict
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazelab.errors import GazelabError
from gazelab.files import to_id
from gazelab.stimuli.adding.new_clips import write_event_clip, write_rgb_clip
from gazelab.stimuli.adding.new_scenes import (
    EVENT,
    RGB,
    new_scene,
    write_event_image,
    write_rgb_image,
)
from gazelab.stimuli.areas import Area
from gazelab.stimuli.areas.boxes import boxes_within
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.areas.tracks import tracked_area
from gazelab.stimuli.dsec.camera_alignment import register
from gazelab.stimuli.dsec.download import DsecSequence
from gazelab.stimuli.frames import FrameStyle, last_polarity
from gazelab.stimuli.images import Pixels, read_rgb
from gazelab.stimuli.scenes import Scene, SceneImage

_TAG = "vehicles"


class SceneWriter:
    """Writes the scenes of one sequence into a folder."""

    def __init__(
        self, folder: Path, sequence: DsecSequence, style: FrameStyle, depth_m: float | None
    ) -> None:
        self.folder, self.sequence, self.style, self.depth_m = folder, sequence, style, depth_m
        self.view = register(sequence.calibration, sequence.read_rectify_map(), depth_m)

    def still(self, frame: int, warm_up_us: int) -> tuple[str, Scene]:
        folder, view, style = self.folder, self.view, self.style
        name, rgb = to_id(f"{self.sequence.name}_{frame:06}"), self._rgb(frame)
        clip = self.sequence.read_clip(frame, style.window_us, warm_up_us, view.sensor_shape)
        clip = replace(clip, grid_px=view.grid_px)
        images = {
            RGB: write_rgb_image(folder, name, rgb),
            EVENT: write_event_image(
                folder, name, clip, style, view.shape, sensor_px=self._sensor_px
            ),
        }
        vehicles = self._vehicles(frame)
        scene = self._scene(frame, images, tracked=vehicles is not None)
        return name, scene.with_boxes(_TAG, None if vehicles is None else [b for _, b in vehicles])

    def clip(self, frames: range) -> tuple[str, Scene]:
        """Each RGB frame at the time when it was taken, and with it the events just before."""
        name = to_id(f"{self.sequence.name}_{frames[0]:06}-{frames[-1]:06}")
        times_us = np.array(self.sequence.times_us[frames.start : frames.stop])
        times_s = (times_us - times_us[0]) / 1e6
        duration_s = round(float(times_s[-1] + np.median(np.diff(times_s))), 6)
        images = {
            RGB: write_rgb_clip(self.folder, name, map(self._rgb, frames), times_s, duration_s),
            EVENT: write_event_clip(
                self.folder,
                name,
                map(self._polarity, frames),
                times_s,
                duration_s,
                self.style,
                self.view.shape,
                sensor_px=self._sensor_px,
            ),
        }
        areas = self._tracks(frames, times_s, duration_s)
        scene = self._scene(frames[0], images, tracked=areas is not None)
        return name, scene if areas is None else scene.revised(areas=areas, marked=(_TAG,))

    @cached_property
    def _sensor_px(self) -> NDArray[np.float32]:
        return self.view.sensor_px()

    def _rgb(self, frame: int) -> Pixels:
        rgb, (height, width) = read_rgb(path := self.sequence.image(frame)), self.view.rgb_shape
        if rgb.shape[:2] != (height, width):
            raise GazelabError(
                f"{path} has {rgb.shape[1]}x{rgb.shape[0]} pixels, but its calibration is for "
                f"{width}x{height}. Use DSEC's rectified images at their full size."
            )
        return rgb[self.view.crop]

    def _polarity(self, frame: int) -> Pixels:
        events = self.sequence.read_clip(frame, self.style.window_us, 0, self.view.sensor_shape)
        return last_polarity(events.x, events.y, events.p, events.sensor_shape)

    def _scene(self, frame: int, images: dict[str, SceneImage], *, tracked: bool) -> Scene:
        made = self.style.provenance(
            sequence=self.sequence.name,
            frame=frame,
            time_us=self.sequence.times_us[frame],
            crop_left_px=self.view.left_px,
            crop_top_px=self.view.top_px,
            aligned_at_m=self.depth_m or "infinity",
        )
        if tracked:
            made[f"{_TAG}_from"] = "DSEC-Detection"
        return new_scene("DSEC (Gehrig et al. 2021)", self.view.shape, images, made)

    def _vehicles(self, frame: int, *, linked: bool = False) -> list[tuple[int, Box]] | None:
        """The track and the box of each one in the scene; None for an unlabelled frame."""
        if (found := self.sequence.vehicles(frame, linked=linked)) is None:
            return None
        (edges_px, labels, tracks), view = found, self.view
        left, top, right, bottom = np.clip(edges_px, 0, view.sensor_shape[::-1] * 2).T - 0.5
        # A lens bends a box's sides, so points along them are carried over as well as the corners.
        points = view.to_scene_px(np.linspace(left, right, 5)[:, None], np.linspace(top, bottom, 5))
        edges = np.hstack([points.min(axis=(0, 1)), points.max(axis=(0, 1))]) + 0.5
        edges[(left >= right) | (top >= bottom)] = 0
        return [
            (track, box)
            for track, row, label in zip(tracks, edges.round(), labels, strict=True)
            for box in boxes_within(view.shape, row, [label])
        ]

    def _tracks(
        self, frames: range, times_s: NDArray[np.float64], duration_s: float
    ) -> dict[str, Area] | None:
        """None unless every frame is labelled, since a gap would pass for an empty road."""
        seen: dict[int, dict[int, Box]] = defaultdict(dict)
        for place, frame in enumerate(frames):
            if (vehicles := self._vehicles(frame, linked=True)) is None:
                return None
            for track, box in vehicles:
                seen[track][place] = box
        steps_s, areas = np.diff(times_s, append=duration_s), {}
        for track, boxes in seen.items():
            ((label, _),) = Counter(box.label for box in boxes.values()).most_common(1)
            areas[f"{label} {track}"] = tracked_area(
                times_s[[*boxes]],
                [*boxes.values()],
                step_s=steps_s[[*boxes]],
                end_s=duration_s,
                tags=[_TAG],
            )
        return areas
