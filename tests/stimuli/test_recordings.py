import struct
import sys

import cv2
import faery
import numpy as np
import pytest

from gazelab.errors import GazelabError
from gazelab.protocols.yaml.edit import editing
from gazelab.stimuli.clips import EventClip
from gazelab.stimuli.event_files import event_file_scenes
from gazelab.stimuli.frames import FrameStyle
from gazelab.stimuli.images import read_rgb
from gazelab.stimuli.pictures import pair_scenes
from gazelab.stimuli.video import video_scenes
from gazelab.study import Study
from tests.studies import make_study, seen_by


def write_recording(path, **options):
    """A second in which x is the time in hundredths, on a sensor of 120x90."""
    events = np.zeros(100_000, faery.EVENTS_DTYPE)
    events["t"] = np.arange(len(events)) * 10
    events["x"], events["y"] = events["t"] // 10_000, np.arange(len(events)) % 20
    events["on"] = events["y"] < 5
    faery.events_stream_from_array(events, dimensions=(120, 90)).to_file(path, **options)
    return path


def decode_evt3(path):
    """Prophesee's EVT 3.0, word by word from its specification."""
    raw = path.read_bytes()
    while raw.startswith(b"%"):
        raw = raw[raw.index(b"\n") + 1 :]
    events, y, low, high, base, on = [], 0, 0, 0, 0, 0
    for word in np.frombuffer(raw, "<u2").tolist():
        kind, value = word >> 12, word & 0xFFF
        if kind == 0:
            y = value & 0x7FF
        elif kind == 2:
            events.append((value & 0x7FF, y, high << 12 | low, value >> 11))
        elif kind == 3:
            base, on = value & 0x7FF, value >> 11
        elif kind in (4, 5):
            bits = 12 if kind == 4 else 8
            events += [(base + b, y, high << 12 | low, on) for b in range(bits) if value >> b & 1]
            base += bits
        elif kind == 6:
            low = value
        elif kind == 8:
            high = value
    return np.array(events)


def test_the_real_evt3_recording_reads_as_its_specification_says(data, tmp_path):
    path = data / "events" / "street_evt3.raw"
    (scene,) = event_file_scenes(tmp_path, [path], style=FrameStyle(8.812)).values()
    clip, expected = EventClip.load(tmp_path / scene.images["event"].events), decode_evt3(path)
    assert scene.shape == clip.sensor_shape == (720, 1280)
    assert len(clip.x) == 219_596
    assert np.array_equal(np.column_stack([clip.x, clip.y, clip.p]), expected[:, [0, 1, 3]])
    late_us = clip.t_us - (expected[:, 2] - expected[0, 2])
    assert (late_us == 0).mean() > 0.99
    assert abs(late_us).max() < 12
    with pytest.raises(GazelabError, match=r"lasts 8\.812 ms, less than the window"):
        event_file_scenes(tmp_path, [path])


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.raw", {"version": "evt2"}),
        ("a.raw", {"version": "evt3"}),
        ("a.dat", {}),
        ("a.aedat4", {}),
        ("a.es", {}),
    ],
)
def test_each_format_gives_the_window_asked_for(tmp_path, name, options):
    path = write_recording(tmp_path / name, **options)
    path = path.rename(path.with_suffix(path.suffix.upper()))
    scenes = event_file_scenes(tmp_path, [path], at_s=[0.9, 0.3])
    assert list(scenes) == ["a_300ms", "a_900ms"]
    expected = np.full((90, 120, 3), 255)
    expected[:5, 85:90], expected[5:20, 85:90] = (0, 0, 255), (255, 0, 0)
    image = scenes["a_900ms"].images["event"]
    assert np.array_equal(read_rgb(tmp_path / image.file), expected)
    assert EventClip.load(tmp_path / image.events).t_us[[0, -1]].tolist() == [350_000, 899_990]


def test_an_unstated_sensor_size_is_asked_for(tmp_path):
    path = write_recording(tmp_path / "a.raw", version="evt2")
    raw = path.read_bytes()
    while raw.startswith(b"%"):
        raw = raw[raw.index(b"\n") + 1 :]
    path.write_bytes(b"% evt 2.0\n" + raw)
    with pytest.raises(GazelabError, match="does not state its size"):
        event_file_scenes(tmp_path, [path])
    with pytest.raises(GazelabError, match="do not fit 64x48"):
        event_file_scenes(tmp_path, [path], sensor_shape=(48, 64))
    scenes = event_file_scenes(tmp_path, [path], sensor_shape=(480, 640), count=3)
    assert [scene.shape for scene in scenes.values()] == [(480, 640)] * 3


def test_a_recording_pairs_with_a_photograph(tmp_path):
    (given := tmp_path / "in").mkdir()
    write_recording(given / "a.aedat4")
    cv2.imwrite(str(given / "a.png"), np.zeros((180, 240, 3), np.uint8))
    image = pair_scenes(tmp_path, given, stretch=True)["a"].images["event"]
    assert np.flatnonzero(read_rgb(tmp_path / image.file)[0, :, 0] == 0).tolist() == [
        *range(190, 200)
    ]
    assert EventClip.load(tmp_path / image.events).to_scene_px(0, 0) == (0.5, 0.5)


def test_the_events_command_fills_a_study_of_events(gazelab, tmp_path):
    study = make_study(tmp_path / "study", "free-viewing").folder
    with editing(study / "protocol.yaml") as protocol:
        protocol["subsets"]["pictures"]["modality"] = "DVS"
        del protocol["comparisons"]
    path = write_recording(tmp_path / "a.dat")
    gazelab("stimuli", "events", study, path, "--count", 2, "--modality", "dvs")
    # Nineteen whole windows fit, and the 5th and the 15th are the middles of their halves.
    assert Study.open(study).protocol.subsets["pictures"].scenes == ("a_250ms", "a_750ms")


@pytest.mark.parametrize("name", ["a.raw", "a.dat", "a.aedat4", "a.es", "a.mp4"])
@pytest.mark.parametrize("content", [b"", b"not a recording at all"])
def test_what_is_no_recording_is_named(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(GazelabError, match=f"{name} cannot be read"):
        (video_scenes if name == "a.mp4" else event_file_scenes)(tmp_path, [tmp_path / name])


def test_without_faery_the_extra_is_named(tmp_path, monkeypatch):
    path = write_recording(tmp_path / "a.dat")
    monkeypatch.setitem(sys.modules, "faery", None)
    with pytest.raises(GazelabError, match="'events' extra"):
        event_file_scenes(tmp_path, [path])


def test_video_events_come_from_the_frames_just_before(tmp_path):
    path = tmp_path / "bar é.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 40, (320, 64))
    for index in range(20):
        frame = np.zeros((64, 320, 3), np.uint8)
        frame[:, 16 * index : 16 * index + 16] = 0, 0, 255
        writer.write(frame)
    writer.release()
    scene = video_scenes(tmp_path, [path], at_s=[0.25])["bar é_000010"]
    rgb, event = (read_rgb(tmp_path / image.file) for image in scene.images.values())
    assert rgb[30, 168] == pytest.approx((255, 0, 0), abs=5)
    assert np.median(event[:, [136, 152, 168]], axis=0).tolist() == [
        [255, 0, 0],
        [255] * 3,
        [0, 0, 255],
    ]
    assert [image.simulated for image in scene.images.values()] == [False, True]
    with pytest.raises(GazelabError, match=r"from 0\.05 to 0\.475 s"):
        video_scenes(tmp_path, [path], at_s=[0.5])


def write_numbered_video(path, steps_ms, pixel_shape=(1, 1)):
    """An MP4 whose frame n has a bar from x = 4n, and is shown for `steps_ms[n]`."""
    count = len(steps_ms)
    rate_hz = 1000 * count / sum(steps_ms)
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), rate_hz, (4 * count, 32))
    for index in range(count):
        frame = np.zeros((32, 4 * count, 3), np.uint8)
        frame[:, 4 * index : 4 * index + 4] = 255
        writer.write(frame)
    writer.release()
    # OpenCV writes only steady rates and square pixels, so the file's index is edited.
    file = bytearray(path.read_bytes())

    def grow(names, at, old_size, new):
        file[at : at + old_size] = new
        for name in (b"moov", b"trak", b"mdia", b"minf", b"stbl", *names):
            box = file.rindex(name) - 4
            size = int.from_bytes(file[box : box + 4], "big") + len(new) - old_size
            file[box : box + 4] = size.to_bytes(4, "big")

    (ticks_hz,) = struct.unpack_from(">I", file, file.rindex(b"mdhd") + 16)
    steps = b"".join(struct.pack(">II", 1, step_ms * ticks_hz // 1000) for step_ms in steps_ms)
    grow([b"stts"], file.rindex(b"stts") + 8, 12, struct.pack(">I", count) + steps)
    shape = struct.pack(">I4sII", 16, b"pasp", *pixel_shape)
    grow([b"stsd", b"mp4v"], file.rindex(b"stts") - 4, 0, shape)
    path.write_bytes(file)
    return path


def number_in(folder, scene):
    return read_rgb(folder / scene.images["rgb"].file).mean(axis=(0, 2)).argmax() // 4


def test_a_video_of_changing_rate_gives_the_frames_of_the_times_asked_for(tmp_path):
    path = write_numbered_video(tmp_path / "a.mp4", [10] * 50 + [90] * 50)
    scenes = video_scenes(tmp_path, [path], at_s=[0.3, 1.4, 4.15]).values()
    assert [number_in(tmp_path, scene) for scene in scenes] == [30, 60, 90]
    assert [scene.provenance["frame"] for scene in scenes] == ["30", "60", "90"]
    assert [round(float(scene.provenance["window_ms"])) for scene in scenes] == [50, 90, 90]


@pytest.mark.parametrize("steps_ms", [[40] * 100, [70, 10] * 50], ids=["steady", "uneven"])
@pytest.mark.parametrize("count", [2, 30])
def test_each_scene_holds_the_frame_that_it_names(tmp_path, steps_ms, count):
    path = write_numbered_video(tmp_path / "a.mp4", steps_ms)
    scenes = video_scenes(tmp_path, [path], count=count, style=FrameStyle(200)).values()
    named = [int(scene.provenance["frame"]) for scene in scenes]
    assert [number_in(tmp_path, scene) for scene in scenes] == named
    assert len(named) == count


def test_video_with_wide_pixels_is_not_squeezed(tmp_path):
    path = write_numbered_video(tmp_path / "a.mp4", [40] * 12, pixel_shape=(4, 3))
    (scene,) = video_scenes(tmp_path, [path], count=1).values()
    assert scene.shape == (32, 64)


def test_real_video_fills_the_paper_s_study(gazelab, data, tmp_path):
    make_study(tmp_path)
    gazelab("stimuli", "video", tmp_path, data / "events" / "highway.mp4", "--count", 4)
    study = Study.open(tmp_path)
    scenes = [study.scenes[cell.scene] for cell in seen_by(study.protocol, "A")]
    assert sorted(int(scene.provenance["frame"]) for scene in scenes) == [5, 14, 24, 33]
    assert {scene.provenance["window_ms"] for scene in scenes} == {"40"}
