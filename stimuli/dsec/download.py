"""The files of a DSEC download: where they lie, and reading no more of them than is needed."""

import os
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import hdf5plugin  # noqa: F401  It teaches h5py the Blosc compression that DSEC uses.
import numpy as np
from numpy.typing import NDArray

from gazelab.errors import GazelabError
from gazelab.geometry import Floats
from gazelab.stimuli.clips import MAX_EVENTS, MAX_SENSOR_PX, EventClip

VEHICLES = {2: "car", 3: "bus", 4: "truck"}
_SAME_TIME_US = 1000
_DEEPEST = 7
_PARTS = {  # What follows a sequence's name, in the bulk archives and in the single downloads.
    "events": ("/events/left/events.h5", "_events_left/events.h5"),
    "rectify_map": ("/events/left/rectify_map.h5", "_events_left/rectify_map.h5"),
    "images": ("/images/left/rectified", "_images_rectified_left"),
    "timestamps": ("/images/timestamps.txt", "_image_timestamps.txt"),
    "calibration": ("/calibration/cam_to_cam.yaml", "_calibration/cam_to_cam.yaml"),
    "tracks": ("/object_detections/left/tracks.npy", "_object_detections/left/tracks.npy"),
}


@dataclass(frozen=True)
class DsecSequence:
    """One drive."""

    name: str
    events: Path
    rectify_map: Path
    images: Path
    timestamps: Path
    calibration: Path
    tracks: Path | None = None

    def image(self, frame: int) -> Path:
        return self.images / f"{frame:06}.png"

    @cached_property
    def times_us(self) -> list[int]:
        """When each frame was taken."""
        with _reading(self.timestamps):
            return [int(word) for word in self.timestamps.read_bytes().decode("utf-8-sig").split()]

    def usable_frames(self, window_us: int) -> list[int]:
        """The frames that were downloaded and have a whole window of events before them."""
        with _reading(self.events), h5py.File(self.events) as file:
            offset_us, t_us = _offset_us(file), file["events/t"]
            first_us, last_us = offset_us + int(t_us[0]), offset_us + int(t_us[-1])
        there = {path.name for path in self.images.iterdir()}
        return [
            frame
            for frame, time_us in enumerate(self.times_us)
            if first_us - _SAME_TIME_US <= time_us - window_us
            and time_us <= last_us + _SAME_TIME_US
            and self.image(frame).name in there
        ]

    def read_rectify_map(self) -> Floats:
        with _reading(self.rectify_map), h5py.File(self.rectify_map) as file:
            points = file["rectify_map"]
            if points.shape[2:] != (2,) or min(points.shape) < 2 or points.size > MAX_SENSOR_PX**2:
                raise ValueError(f"its map has the shape {points.shape}")
            return np.asarray_chkfinite(points[()], np.float64)

    def read_clip(
        self, frame: int, window_us: int, warm_up_us: int, shape: tuple[int, int]
    ) -> EventClip:
        """The events before a frame, on the event file's own clock."""
        with _reading(self.events), h5py.File(self.events) as file:
            end_us = self.times_us[frame] - _offset_us(file)
            start, window, end = (
                _first_at(file, end_us - back_us)
                for back_us in (window_us + warm_up_us, window_us, 0)
            )
            if end - window > MAX_EVENTS:
                raise GazelabError(
                    f"{self.events} has more than the limit of {MAX_EVENTS:,} events in the window "
                    f"of frame {frame}. Give a smaller --window-ms."
                )
            x, y, t_us, p = (file["events"][k][max(start, end - MAX_EVENTS) : end] for k in "xytp")
            if any(
                column.dtype.kind not in "iub" or len(column) != len(x)
                for column in (x, y, t_us, p)
            ):
                raise ValueError("x, y, t and p are not whole numbers of one length")
            if len(x) and not (
                0 <= x.min() <= x.max() < shape[1] and 0 <= y.min() <= y.max() < shape[0]
            ):
                raise ValueError("it has events outside rectify_map")
        return EventClip(x, y, t_us, (p > 0).view(np.uint8), shape, end_us)

    def vehicles(self, frame: int, *, linked: bool) -> tuple[Floats, list[str], list[int]] | None:
        """Left, top, right and bottom on the sensor, labels and tracks; None if not labelled.

        Only `linked` boxes need the numbers of their tracks.
        """
        if self.tracks is None:
            return None
        with _reading(self.tracks):
            tracks: NDArray[Any] = np.load(self.tracks, mmap_mode="r", allow_pickle=False)
            late_us = tracks["t"].astype(np.int64) - self.times_us[frame]
            if (
                not len(tracks)
                or not late_us.min() - _SAME_TIME_US < 0 < late_us.max() + _SAME_TIME_US
            ):
                return None
            rows = tracks[(abs(late_us) < _SAME_TIME_US) & np.isin(tracks["class_id"], [*VEHICLES])]
            x, y, w, h = (np.asarray_chkfinite(rows[key], np.float64) for key in "xywh")
            labels = [VEHICLES[c] for c in rows["class_id"]]
            ids = rows["track_id"].tolist() if linked else [0] * len(rows)
            return np.column_stack([x, y, x + w, y + h]), labels, ids


def find_sequences(root: Path) -> tuple[dict[str, DsecSequence], dict[str, str]]:
    """The whole sequences anywhere below a folder, and what each of the others lacks."""
    found: dict[str, dict[str, Path]] = defaultdict(dict)
    for path in _walk(Path(os.path.normpath(root.absolute()))):
        text = path.as_posix()
        for part, endings in _PARTS.items():
            for ending in filter(text.endswith, endings):
                found[text.removesuffix(ending).rpartition("/")[2]][part] = path
    whole, partial = {}, {}
    for name, parts in sorted(found.items()):
        if lacking := [part for part in _PARTS if part not in (*parts, "tracks")]:
            places = (" or ".join(name + ending for ending in _PARTS[part]) for part in lacking)
            partial[name] = f"{name} lacks {', and '.join(places)}."
        else:
            whole[name] = DsecSequence(name, **parts)
    return whole, partial


def _walk(root: Path) -> Iterator[Path]:
    for parent, folders, files in os.walk(root, followlinks=True):
        folders.sort()
        yield from (Path(parent, name) for name in (*folders, *files) if not name.endswith(".png"))
        too_deep = len(Path(parent).parts) - len(root.parts) >= _DEEPEST
        # Folders of frames hold thousands of files, and nothing that is looked for.
        folders[:] = [
            f for f in folders if not too_deep and not re.search("rectified|distorted", f)
        ]


def _offset_us(file: Any) -> int:
    return int(file["t_offset"][()].item())


def _first_at(file: Any, time_us: int) -> int:
    """The index of the first event at or after a time. It takes some thirty single values."""
    t_us = file["events/t"]
    return bisect_left(range(len(t_us)), time_us, key=lambda index: int(t_us[index]))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, LookupError, ValueError, TypeError, EOFError) as error:
        raise GazelabError(
            f"{path} is not as DSEC publishes it ({error}). Download and unpack it again."
        ) from error
