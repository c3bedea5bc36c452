"""A DSEC sequence in the published format, made without gazelab's geometry.

Points in space are projected into each camera: into the event camera through its lens model, and
into the rectified RGB camera. gazelab uses neither the lens model nor the raw camera matrix.
"""

import shutil

import cv2
import h5py
import hdf5plugin
import numpy as np
import yaml
from PIL import Image

OFFSET_US = 58_177_000_000
BULK = {
    "events": "{0}/events/left",
    "images": "{0}/images/left/rectified",
    "timestamps": "{0}/images/timestamps.txt",
    "calibration": "{0}/calibration",
    "tracks": "{0}/object_detections/left",
}
SINGLE = {
    "events": "{0}_events_left",
    "images": "{0}_images_rectified_left",
    "timestamps": "{0}_image_timestamps.txt",
    "calibration": "{0}_calibration",
    "tracks": "{0}_object_detections/left",
}


class Rig:
    def __init__(self, calibration):
        self.file = calibration
        data = yaml.safe_load(calibration.read_text())
        self.cameras, self.poses = data["intrinsics"], data["extrinsics"]
        self.lens = np.array(self.cameras["cam0"]["distortion_coeffs"])

    def matrix(self, name):
        fx, fy, cx, cy = self.cameras[name]["camera_matrix"]
        return np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])

    def in_events(self, points):
        still = np.zeros(3)
        return cv2.projectPoints(points, still, still, self.matrix("cam0"), self.lens)[0][:, 0]

    def in_rgb(self, points):
        pose = np.array(self.poses["T_10"])
        turned = (points @ pose[:3, :3].T + pose[:3, 3]) @ np.array(self.poses["R_rect1"]).T
        return (turned @ self.matrix("camRect1").T)[:, :2] / turned[:, 2:]

    def rectify_map(self):
        raw = np.dstack(np.meshgrid(np.arange(640.0), np.arange(480.0))).reshape(-1, 1, 2)
        turn, new = np.array(self.poses["R_rect0"]), self.matrix("camRect0")
        points = cv2.undistortPoints(raw, self.matrix("cam0"), self.lens, R=turn, P=new)
        return points.reshape(480, 640, 2).astype(np.float32)


def markers(depth_m):
    """35 points all over the view."""
    x, y = np.meshgrid(np.linspace(-0.52, 0.46, 7), np.linspace(-0.33, 0.41, 5))
    return np.column_stack([x.ravel(), y.ravel(), np.ones(x.size)]) * depth_m


def _near(centres, shape, radius):
    mask = np.zeros(shape, bool)
    for x, y in centres:
        rows, columns = np.ogrid[int(y) - 20 : int(y) + 20, int(x) - 20 : int(x) + 20]
        row, column = np.nonzero(np.hypot(columns - x, rows - y) < radius)
        mask[rows[row, 0], columns[0, column]] = True
    return mask


def write_sequence(
    root, name, rig, *, layout=BULK, depth_m=200, frames=6, times_us=None, events=None
):
    """The markers as white discs in the RGB frames, and as ON events every 10 ms."""
    paths = {part: root / pattern.format(name) for part, pattern in layout.items()}
    for part, path in paths.items():
        (path.parent if part == "timestamps" else path).mkdir(parents=True, exist_ok=True)
    if times_us is None:
        times_us = OFFSET_US + 600_000 + 50_000 * np.arange(frames)
    np.savetxt(paths["timestamps"], times_us, "%d")
    shutil.copyfile(rig.file, paths["calibration"] / "cam_to_cam.yaml")
    discs = _near(rig.in_rgb(markers(depth_m)), (1080, 1440), 10)
    Image.fromarray(discs).save(first := paths["images"] / "000000.png")
    for frame in range(1, frames):
        shutil.copyfile(first, paths["images"] / f"{frame:06}.png")
    with h5py.File(paths["events"] / "rectify_map.h5", "w") as file:
        file.create_dataset("rectify_map", data=rig.rectify_map(), **hdf5plugin.Blosc())
    if events is None:
        y, x = np.nonzero(_near(rig.in_events(markers(depth_m)), (480, 640), 5))
        ticks = np.arange(0, times_us[frames - 1] - OFFSET_US + 20_000, 10_000)
        t = np.repeat(ticks, len(x))
        events = np.tile(x, len(ticks)), np.tile(y, len(ticks)), t, np.ones(len(t))
    with h5py.File(paths["events"] / "events.h5", "w") as file:
        for key, values, kind in zip("xytp", events, ("u2", "u2", "u4", "u1"), strict=True):
            file.create_dataset(f"events/{key}", data=np.array(values, kind), **hdf5plugin.Blosc())
        file["ms_to_idx"] = np.searchsorted(events[2], np.arange(0, events[2][-1], 1000)).astype(
            "u8"
        )
        file["t_offset"] = np.int64(OFFSET_US)
    return paths
