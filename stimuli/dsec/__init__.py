"""Scenes from DSEC: each RGB frame with the events before it, in one pixel frame."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from random import Random

import numpy as np

from gazelab.errors import GazelabError, listing, suggest
from gazelab.files import to_id
from gazelab.geometry import Floats
from gazelab.progress import Progress, silent, tracked
from gazelab.stimuli.adding.new_scenes import (
    EVENT,
    RGB,
    new_scene,
    write_event_image,
    write_rgb_image,
)
from gazelab.stimuli.adding.source_files import check_count, share_out
from gazelab.stimuli.areas.boxes import boxes_within
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.dsec.camera_alignment import Registration, register
from gazelab.stimuli.dsec.download import DsecSequence, find_sequences
from gazelab.stimuli.frames import DSEC_STYLE, WARM_UP_MS, FrameStyle
from gazelab.stimuli.images import read_rgb
from gazelab.stimuli.scenes import Scene

Picks = dict[DsecSequence, list[int]]


def dsec_scenes(
    folder: Path,
    download: Path,
    *,
    frames: Sequence[str] = (),
    count: int = 20,
    seed: int = 0,
    depth_m: float | None = None,
    warm_up_ms: float = WARM_UP_MS,
    style: FrameStyle = DSEC_STYLE,
    progress: Progress = silent,
) -> dict[str, Scene]:
    """The frames named like `zurich_city_09_b:120`, or else `count` spread over the sequences."""
    if not (depth_m is None or depth_m >= 1) or not 0 <= warm_up_ms <= 10_000:
        raise GazelabError("The depth must be 1 m or more, and the warm-up 0 to 10000 ms.")
    whole, partial = find_sequences(download)
    if not whole:
        raise GazelabError(
            " ".join([f"{download} holds no whole DSEC sequence.", *list(partial.values())[:3]])
            + " Unpack the left events, left images, image timestamps and calibration below it."
        )
    picks = _named(frames, whole, partial, style) if frames else _spread(count, seed, whole, style)
    made = (
        scene
        for sequence, numbers in picks.items()
        for scene in _write(folder, sequence, numbers, style, depth_m, round(warm_up_ms * 1000))
    )
    return dict(tracked(made, "Reading DSEC", sum(map(len, picks.values())), progress))


def _named(
    frames: Sequence[str],
    whole: Mapping[str, DsecSequence],
    partial: Mapping[str, str],
    style: FrameStyle,
) -> Picks:
    check_count(len(frames))
    picks: Picks = {}
    for text in frames:
        if not (match := re.fullmatch(r"(.+)[:/\\_](\d{1,9})(\.png)?", text.strip().lower())):
            raise GazelabError(f"{text!r} names no frame. Write it like {next(iter(whole))}:120.")
        name = next((n for n in whole if n.lower() == match[1]), match[1])
        if name not in whole:
            raise GazelabError(
                partial.get(name) or f"There is no sequence {name}. {suggest(name, whole)}"
            )
        picks[whole[name]] = sorted({*picks.get(whole[name], ()), int(match[2])})
    for sequence, numbers in picks.items():
        usable = _usable(sequence, style)
        if wrong := sorted(set(numbers) - set(usable)):
            raise GazelabError(
                f"{sequence.name} has no image with {style.window_ms:g} ms of events before it at "
                f"frame {listing(map(str, wrong))}. It has {len(usable)} such frames, from "
                f"{usable[0]} to {usable[-1]}."
            )
    return picks


def _spread(count: int, seed: int, whole: Mapping[str, DsecSequence], style: FrameStyle) -> Picks:
    """As many frames from each sequence, one from the middle half of each equal stretch of it."""
    rng = Random(seed)  # Only `random()` is promised to give the same numbers in every Python.
    usable = {s: _usable(s, style) for s in sorted(whole.values(), key=lambda _: rng.random())}
    shares = share_out(count, [len(frames) for frames in usable.values()])
    if sum(shares) < count:
        raise GazelabError(f"The download has only {sum(shares)} frames. Give a smaller --count.")
    picks = {}
    for (sequence, frames), share in zip(usable.items(), shares, strict=True):
        if share:
            stretches = pairwise(len(frames) * n // share for n in range(share + 1))
            picks[sequence] = [
                frames[a + int((b - a) * (0.25 + rng.random() / 2))] for a, b in stretches
            ]
    return dict(sorted(picks.items(), key=lambda pick: pick[0].name))


def _usable(sequence: DsecSequence, style: FrameStyle) -> list[int]:
    if not (frames := sequence.usable_frames(style.window_us)):
        raise GazelabError(
            f"No image in {sequence.images} was taken during {sequence.events}, going by "
            f"{sequence.timestamps}. Check that all three are of one sequence."
        )
    return frames


def _write(
    folder: Path,
    sequence: DsecSequence,
    frames: Sequence[int],
    style: FrameStyle,
    depth_m: float | None,
    warm_up_us: int,
) -> Iterator[tuple[str, Scene]]:
    view = register(sequence.calibration, sequence.read_rectify_map(), depth_m)
    sensor_px = None
    for frame in frames:
        name, rgb = to_id(f"{sequence.name}_{frame:06}"), read_rgb(sequence.image(frame))
        if rgb.shape[:2] != view.rgb_shape:
            raise GazelabError(
                f"{sequence.image(frame)} has {rgb.shape[1]}x{rgb.shape[0]} pixels, but its "
                f"calibration is for {view.rgb_shape[1]}x{view.rgb_shape[0]}. Use DSEC's rectified "
                "images at their full size."
            )
        sensor_px = view.sensor_px() if sensor_px is None else sensor_px
        clip = sequence.read_clip(frame, style.window_us, warm_up_us, view.sensor_shape)
        clip = replace(clip, grid_px=view.grid_px)
        images = {
            RGB: write_rgb_image(folder, name, rgb[view.crop]),
            EVENT: write_event_image(folder, name, clip, style, view.shape, sensor_px=sensor_px),
        }
        del clip  # Or two of them would be in memory while the next is read.
        made = style.provenance(
            sequence=sequence.name,
            frame=frame,
            time_us=sequence.times_us[frame],
            crop_left_px=view.left_px,
            crop_top_px=view.top_px,
            aligned_at_m=depth_m or "infinity",
        )
        vehicles = None
        if tracks := sequence.vehicles(frame):
            vehicles, made["vehicles_from"] = _in_scene(view, *tracks), "DSEC-Detection"
        scene = new_scene("DSEC (Gehrig et al. 2021)", view.shape, images, made)
        yield name, scene.with_boxes("vehicles", vehicles)


def _in_scene(view: Registration, edges_px: Floats, labels: list[str]) -> tuple[Box, ...]:
    left, top, right, bottom = np.clip(edges_px, 0, view.sensor_shape[::-1] * 2).T - 0.5
    # A lens bends a box's sides, so points along them are carried over as well as the corners.
    points = view.to_scene_px(np.linspace(left, right, 5)[:, None], np.linspace(top, bottom, 5))
    edges = np.hstack([points.min(axis=(0, 1)), points.max(axis=(0, 1))]) + 0.5
    edges[(left >= right) | (top >= bottom)] = 0
    return boxes_within(view.shape, edges.round(), labels)
