"""A stretch of events, and where its sensor's pixels lie in a scene."""

import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazelab.errors import GazelabError
from gazelab.geometry import Floats

FORMAT = 1
MAX_EVENTS = 20_000_000
MAX_SENSOR_PX = 8192
_MAX_BYTES = 16 * MAX_EVENTS


@dataclass(frozen=True, eq=False)
class EventClip:
    """Events in order of time, in the sensor's raw pixels, all earlier than `end_us`.

    The scene's window is the end of the clip. What precedes it warms up recurrent models.
    """

    x: NDArray[np.integer[Any]]
    y: NDArray[np.integer[Any]]
    t_us: NDArray[np.integer[Any]]
    p: NDArray[np.integer[Any]]
    """1 where the pixel grew brighter (ON), 0 where it grew darker (OFF)."""
    sensor_shape: tuple[int, int]
    end_us: int
    grid_px: "Floats | None" = None
    """(rows, columns, 2): the scene's (x, y) at an even grid of sensor points, from the centre of
    the first pixel to that of the last. None where the sensor's pixels are the scene's."""

    def to_scene_px(self, x: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
        """Sensor points in the scene. In both, (0, 0) is the centre of the top-left pixel."""
        return through_grid(self.grid_px, self.sensor_shape, x, y)

    def save(self, path: Path) -> None:
        """Write an .npz file, whose times are the steps from one event to the next."""
        if (self.t_us[1:] < self.t_us[:-1]).any():
            raise GazelabError(f"The events for {path.name} are not in order of time. Sort them.")
        first_us = int(self.t_us[0]) if len(self.t_us) else self.end_us
        longest_us = int(np.diff(self.t_us).max(initial=0))
        steps_us = np.zeros(len(self.t_us), np.min_scalar_type(longest_us))
        np.subtract(self.t_us[1:], self.t_us[:-1], out=steps_us[1:], casting="unsafe")
        arrays: dict[str, Any] = {
            "header": np.array([FORMAT, *self.sensor_shape, first_us, self.end_us], np.int64),
            "x": self.x.astype(np.uint16, copy=False),
            "y": self.y.astype(np.uint16, copy=False),
            "step_us": steps_us,
            "p": self.p.astype(np.uint8, copy=False),
        }
        if self.grid_px is not None:
            arrays["grid_px"] = self.grid_px
        with path.open("wb") as file:
            np.savez(file, **arrays)

    @classmethod
    def load(cls, path: Path) -> "EventClip":
        """Read what `save` wrote. Nothing in the file is unpickled."""
        try:
            return cls._from_arrays(_read_arrays(path))
        except (OSError, ValueError, LookupError, TypeError, EOFError, MemoryError,
                zipfile.BadZipFile, zlib.error) as error:  # fmt: skip
            raise GazelabError(
                f"{path} cannot be read as an event clip ({error}). Put the original back, or "
                "make the scene again with gazelab stimuli."
            ) from error

    @classmethod
    def _from_arrays(cls, arrays: dict[str, NDArray[Any]]) -> "EventClip":
        if (found := arrays["header"][0]) != FORMAT:
            raise ValueError(f"it has format {found}, and this gazelab reads format {FORMAT}")
        _, height, width, first_us, end_us = map(int, arrays["header"])
        x, y, steps_us, p = columns = [arrays[name] for name in ("x", "y", "step_us", "p")]
        if any(column.dtype.kind != "u" or column.shape != (len(x),) for column in columns):
            raise ValueError("x, y, step_us and p are not whole numbers of one length")
        if not 1 < min(height, width) <= max(height, width) <= MAX_SENSOR_PX:
            raise ValueError(f"a sensor's sides must be 2 to {MAX_SENSOR_PX} pixels")
        if len(x) and (x.max() >= width or y.max() >= height or p.max() > 1):
            raise ValueError("it has events that its sensor cannot give")
        grid = arrays.get("grid_px")
        if grid is not None and (
            grid.shape[2:] != (2,) or min(grid.shape) < 2 or not np.isfinite(grid).all()
        ):
            raise ValueError("grid_px is no grid of points")
        t_us = first_us + np.cumsum(steps_us, dtype=np.int64)
        return cls(x, y, t_us, p, (height, width), end_us, grid)


def _read_arrays(path: Path) -> dict[str, NDArray[Any]]:
    with zipfile.ZipFile(path) as archive:
        if sum(member.file_size for member in archive.infolist()) > _MAX_BYTES:
            raise ValueError(f"it is past the limit of {MAX_EVENTS:,} events")
    with np.load(path, allow_pickle=False) as arrays:
        return {name: np.asarray(array) for name, array in arrays.items()}


def stretch_grid(sensor_shape: tuple[int, int], scene_shape: tuple[int, int]) -> Floats:
    """The grid of a sensor whose picture fills the scene from edge to edge."""
    ys, xs = (
        (np.array([0, sensor - 1]) + 0.5) * scene / sensor - 0.5
        for sensor, scene in zip(sensor_shape, scene_shape, strict=True)
    )
    return np.dstack(np.meshgrid(xs, ys))


def through_grid(
    grid_px: "Floats | None", sensor_shape: tuple[int, int], x: ArrayLike, y: ArrayLike
) -> tuple[Floats, Floats]:
    """Interpolate a grid bilinearly. Beyond the sensor its outer cells are continued."""
    xs, ys = np.broadcast_arrays(np.asarray(x, np.float64), np.asarray(y, np.float64))
    if grid_px is None:
        return xs, ys
    row, down = _cell(ys, sensor_shape[0], grid_px.shape[0])
    column, right = _cell(xs, sensor_shape[1], grid_px.shape[1])
    upper, lower = (
        grid_px[r, column] * (1 - right) + grid_px[r, column + 1] * right for r in (row, row + 1)
    )
    points = upper * (1 - down) + lower * down
    return points[..., 0], points[..., 1]


def _cell(at_px: Floats, size_px: int, nodes: int) -> tuple[NDArray[np.intp], Floats]:
    position = at_px * (nodes - 1) / (size_px - 1)
    index = np.clip(position, 0, nodes - 2).astype(np.intp)
    return index, np.asarray(position - index)[..., None]
