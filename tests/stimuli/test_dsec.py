import shutil
from collections import Counter

import numpy as np
import pytest
from scipy import ndimage

from gazelab.errors import GazelabError
from gazelab.stimuli.clips import EventClip
from gazelab.stimuli.dsec import dsec_scenes
from gazelab.stimuli.frames import FrameStyle
from gazelab.stimuli.images import read_rgb
from gazelab.study import Study
from tests.stimuli.fake_dsec import BULK, OFFSET_US, SINGLE, Rig, markers, write_sequence
from tests.stimuli.snapshots import snapshot
from tests.studies import make_study, seen_by, vehicles

RGB_PX_PER_EVENT_PX = 1150.8 / 583.3


@pytest.fixture(scope="module")
def rig(data):
    return Rig(data / "dsec" / "cam_to_cam.yaml")


@pytest.fixture(scope="module")
def download(rig, tmp_path_factory):
    root = tmp_path_factory.mktemp("DSEC é")
    write_sequence(root / "train", "thun_00_a", rig, frames=20)
    write_sequence(root, "interlaken_00_c", rig, layout=SINGLE)
    return root


def centres(mask):
    labels, count = ndimage.label(mask)
    return np.array(ndimage.center_of_mass(mask, labels, range(1, count + 1)))[:, ::-1]


def misalignment_event_px(folder, scene):
    rgb, event = (read_rgb(folder / image.file) for image in scene.images.values())
    assert rgb.shape == event.shape == (*scene.shape, 3)
    lit, fired = centres(rgb[..., 0] > 128), centres((event == (0, 0, 255)).all(axis=2))
    assert len(lit) == len(fired) == 35
    return np.linalg.norm(lit[:, None] - fired, axis=2).min(axis=1) / RGB_PX_PER_EVENT_PX


@pytest.mark.parametrize("frame", ["thun_00_a:3", "Interlaken_00_c/000003.png"])
def test_both_layouts_register_to_under_an_event_pixel(download, tmp_path, frame):
    (scene,) = dsec_scenes(tmp_path, download, frames=[frame]).values()
    assert misalignment_event_px(tmp_path, scene).max() < 0.5
    assert scene.provenance["time_us"] == str(OFFSET_US + 750_000)
    assert (scene.provenance["palette"], scene.provenance["window_ms"]) == ("dsec", "50")
    assert vehicles(scene) is None
    assert not scene.images["event"].simulated


def test_near_things_have_parallax_unless_their_depth_is_given(rig, tmp_path):
    write_sequence(tmp_path / "in", "a", rig, depth_m=10, frames=1)
    (far,) = dsec_scenes(tmp_path, tmp_path / "in", frames=["a:0"]).values()
    assert misalignment_event_px(tmp_path, far).mean() == pytest.approx(
        583.3 * 0.0441 / 10, abs=0.3
    )
    (near,) = dsec_scenes(tmp_path, tmp_path / "in", frames=["a:0"], depth_m=10).values()
    assert misalignment_event_px(tmp_path, near).max() < 0.5


def test_the_rgb_is_only_cropped_and_the_clip_lands_on_it(rig, download, tmp_path):
    (scene,) = dsec_scenes(tmp_path, download, frames=["thun_00_a:1"]).values()
    left, top = (int(scene.provenance[f"crop_{side}_px"]) for side in ("left", "top"))
    whole = read_rgb(download / "train/thun_00_a/images/left/rectified/000001.png")
    cropped = whole[top : top + scene.height_px, left : left + scene.width_px]
    assert np.array_equal(read_rgb(tmp_path / scene.images["rgb"].file), cropped)
    clip = EventClip.load(tmp_path / scene.images["event"].events)
    found = np.column_stack(clip.to_scene_px(*rig.in_events(markers(1e6)).T))
    assert found == pytest.approx(rig.in_rgb(markers(1e6)) - (left, top), abs=0.1)
    assert (clip.t_us[0], clip.t_us[-1], clip.end_us) == (100_000, 640_000, 650_000)


def test_the_window_is_half_open_and_covers_the_whole_crop(rig, tmp_path):
    y, x = (axis.ravel() for axis in np.indices((480, 640)))
    t, p = [0, 579_999, 580_000, 600_000], [1, 1, 0, 1]
    events = np.tile(x, 4), np.tile(y, 4), np.repeat(t, len(x)), np.repeat(p, len(x))
    write_sequence(tmp_path / "in", "a", rig, frames=1, events=events)
    for window_ms, colour in ((20, 0), (19.999, 128)):
        style = FrameStyle(window_ms, "grey")
        (scene,) = dsec_scenes(tmp_path, tmp_path / "in", frames=["a:0"], style=style).values()
        assert np.unique(read_rgb(tmp_path / scene.images["event"].file)).tolist() == [colour]
    assert scene.width_px * scene.height_px > 0.85 * 640 * 480 * RGB_PX_PER_EVENT_PX**2


def test_real_tracks_become_the_scene_s_vehicles(rig, data, tmp_path):
    real = data / "dsec" / "zurich_city_09_b"
    times_us = np.loadtxt(real / "timestamps.txt", np.int64)
    paths = write_sequence(tmp_path / "in", "z", rig, frames=1, times_us=times_us)
    shutil.copyfile(real / "tracks.npy", paths["tracks"] / "tracks.npy")
    (scene,) = dsec_scenes(tmp_path, tmp_path / "in", frames=["z:0"]).values()
    rows = [
        r for r in np.load(real / "tracks.npy") if r["t"] == times_us[0] and 2 <= r["class_id"] <= 4
    ]
    assert len(vehicles(scene)) == len(rows) > 3
    # The car at x 330, y 203, 96 by 47 on the sensor: its middle, taken along its ray into the RGB.
    ray = np.linalg.inv(rig.matrix("cam0")) @ (377.5, 226, 1)
    crop = [int(scene.provenance[f"crop_{side}_px"]) for side in ("left", "top")]
    car = vehicles(scene)[2]
    middle = car.left_px + car.width_px / 2, car.top_px + car.height_px / 2
    assert middle == pytest.approx(rig.in_rgb(ray[None] * 1e6)[0] - crop + 0.5, abs=1)
    assert (car.width_px, list(scene.areas)[2]) == (
        pytest.approx(96 * 1150.8 / 556.7, abs=4),
        "car 3",
    )
    assert min(box.left_px for box in vehicles(scene)) == 0  # One begins at x = -13.
    assert max(box.left_px + box.width_px for box in vehicles(scene)) <= scene.width_px


def test_a_frame_with_no_vehicle_differs_from_an_unlabelled_one(rig, tmp_path):
    paths = write_sequence(tmp_path / "in", "a", rig, frames=2)
    fields = [("class_id", "u1"), ("h", "f8"), ("w", "f8"), ("y", "f8"), ("x", "f8"), ("t", "u8")]
    np.save(
        paths["tracks"] / "tracks.npy", np.array([(0, 9, 9, 9, 9, OFFSET_US + 600_000)], fields)
    )
    scenes = dsec_scenes(tmp_path, tmp_path / "in", frames=["a:0", "a:1"])
    assert [vehicles(scene) for scene in scenes.values()] == [(), None]


def test_the_command_spreads_frames_by_seed_and_fills_the_subsets(gazelab, download, tmp_path):
    shown = []
    for name, seed in (("a", 0), ("b", 0), ("c", 1)):
        make_study(tmp_path / name)
        gazelab("stimuli", "dsec", tmp_path / name, download, "--count", 4, "--seed", seed)
        study = Study.open(tmp_path / name)
        shown.append({cell.scene for cell in seen_by(study.protocol, "A")})
    assert shown[0] == shown[1] != shown[2]
    sequences = Counter(study.scenes[scene].provenance["sequence"] for scene in shown[2])
    assert sequences == {"thun_00_a": 2, "interlaken_00_c": 2}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--frame", "thun_00_a:20"], "20 such frames, from 0 to 19"),
        (["--frame", "thun_00:1"], "Did you mean thun_00_a?"),
        (["--frame", "thun"], "names no frame"),
        (["--count", 27], "only 26 frames"),
        (["--window-ms", "nan"], "The window must be"),
        (["--window-ms", 5000], "No image in"),
        (["--depth-m", 0], "1 m or more"),
        (["--count", 4, "--frame", "thun_00_a:1"], "not both"),
    ],
)
def test_wrong_requests_change_nothing(gazelab, download, tmp_path, options, message):
    before = snapshot(make_study(tmp_path).folder)
    assert message in gazelab("stimuli", "dsec", tmp_path, download, *options, fails=True).output
    assert snapshot(tmp_path) == before


@pytest.mark.parametrize(
    "file",
    [
        BULK["events"] + "/events.h5",
        BULK["events"] + "/rectify_map.h5",
        BULK["timestamps"],
        BULK["calibration"] + "/cam_to_cam.yaml",
        BULK["images"] + "/000001.png",
        BULK["tracks"] + "/tracks.npy",
    ],
)
def test_a_damaged_file_is_named(download, tmp_path, file):
    shutil.copytree(download / "train", tmp_path / "in")
    (path := tmp_path / "in" / file.format("thun_00_a")).write_text("half: done")
    with pytest.raises(GazelabError, match=path.name):
        dsec_scenes(tmp_path, tmp_path / "in", frames=["thun_00_a:1"])


def test_a_missing_download_is_named(download, tmp_path):
    shutil.copytree(download / "train", tmp_path / "in", ignore=shutil.ignore_patterns("calib*"))
    with pytest.raises(GazelabError, match=r"thun_00_a lacks thun_00_a/calibration/cam_to_cam"):
        dsec_scenes(tmp_path, tmp_path / "in")
