"""Putting DSEC's event camera and its RGB camera in one pixel frame, by their calibration."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazelab.errors import GazelabError
from gazelab.geometry import Floats
from gazelab.protocols.yaml.document import Document
from gazelab.stimuli.clips import through_grid

_STEP_PX = 8
"""Lenses bend so gently that a straight line between points this close is off by under 0.01 px."""


@dataclass(frozen=True, eq=False)
class Registration:
    """The part of the RGB picture that the event camera sees too, and how their pixels match."""

    rgb_shape: tuple[int, int]
    sensor_shape: tuple[int, int]
    left_px: int
    top_px: int
    shape: tuple[int, int]
    grid_px: Floats
    """From the sensor to the scene, as in `EventClip`."""

    @property
    def crop(self) -> tuple[slice, slice]:
        height, width = self.shape
        return slice(self.top_px, self.top_px + height), slice(self.left_px, self.left_px + width)

    def to_scene_px(self, x: Floats, y: Floats) -> Floats:
        return np.stack(through_grid(self.grid_px, self.sensor_shape, x, y), axis=-1)

    def sensor_px(self) -> NDArray[np.float32]:
        """The sensor's (x, y) for each pixel of the scene.

        Looking pixels up, rather than moving events, leaves no holes where the lens stretches.
        """
        ys, xs = (
            (np.arange(-1, side / _STEP_PX + 1) + 0.5) * _STEP_PX - 0.5 for side in self.shape
        )
        wanted = np.dstack(np.meshgrid(xs, ys))
        grid, (height, width) = self.grid_px, self.sensor_shape
        slopes = (grid[:, -1] - grid[:, 0]).mean(0) / width, (grid[-1] - grid[0]).mean(0) / height
        back = np.linalg.inv(slopes)
        guess = (wanted - grid[0, 0]) @ back
        for _ in range(20):
            guess += (wanted - self.to_scene_px(guess[..., 0], guess[..., 1])) @ back
        full = cv2.resize(guess.astype(np.float32), None, fx=_STEP_PX, fy=_STEP_PX)
        inner = full[_STEP_PX : _STEP_PX + self.shape[0], _STEP_PX : _STEP_PX + self.shape[1]]
        return np.ascontiguousarray(inner, np.float32)


def register(calibration: Path, rectify_map: Floats, depth_m: float | None = None) -> Registration:
    """Match the cameras for things `depth_m` away, or else for things far away."""
    homography, rgb_shape = _read_calibration(calibration, depth_m)
    height, width = sensor_shape = rectify_map.shape[0], rectify_map.shape[1]
    ys, xs = (np.linspace(0, side - 1, side // _STEP_PX + 2) for side in sensor_shape)
    rectified = np.dstack(through_grid(rectify_map, sensor_shape, *np.meshgrid(xs, ys)))
    grid = np.asarray(cv2.perspectiveTransform(rectified, homography), np.float64)

    left, top = (int(max(0, np.ceil(edge.max()))) for edge in (grid[:, 0, 0], grid[0, :, 1]))
    right = int(min(rgb_shape[1] - 1, grid[:, -1, 0].min()))
    bottom = int(min(rgb_shape[0] - 1, grid[-1, :, 1].min()))
    if right - left < width / 4 or bottom - top < height / 4:
        raise GazelabError(
            f"By {calibration} and rectify_map.h5, the two cameras hardly share a view. Download "
            "both again, for this very sequence."
        )
    shape = bottom - top + 1, right - left + 1
    return Registration(rgb_shape, sensor_shape, left, top, shape, grid - (left, top))


def _read_calibration(path: Path, depth_m: float | None) -> tuple[Floats, tuple[int, int]]:
    """The homography from rectified event pixels to rectified RGB pixels, and the RGB's shape."""
    data = Document(path).data

    def numbers(place: str, shape: tuple[int, ...]) -> Floats:
        try:
            value: Any = data
            for key in place.split("."):
                value = value[key]
            return np.asarray_chkfinite(value, np.float64).reshape(shape)
        except (KeyError, TypeError, ValueError) as error:
            raise GazelabError(
                f"{path}, {place}: expected {' by '.join(map(str, shape))} numbers. Download the "
                "sequence's calibration again."
            ) from error

    def camera(name: str) -> Floats:
        fx, fy, cx, cy = numbers(f"intrinsics.{name}.camera_matrix", (4,))
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    between = numbers("extrinsics.T_10", (4, 4))
    motion = between[:3, :3] @ numbers("extrinsics.R_rect0", (3, 3)).T
    if depth_m is not None:
        motion[:, 2] += between[:3, 3] / depth_m
    to_rgb = camera("camRect1") @ numbers("extrinsics.R_rect1", (3, 3))
    width, height = map(int, numbers("intrinsics.camRect1.resolution", (2,)))
    return to_rgb @ motion @ np.linalg.pinv(camera("camRect0")), (height, width)
