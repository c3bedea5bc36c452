import gc
import io
import shutil
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
import pytest
from PIL import Image

from gazelab.errors import GazelabError
from gazelab.stimuli.video.checks import check_new_clip
from gazelab.stimuli.video.decoding import frame_of, frames_at, read_frames
from gazelab.stimuli.video.encoding import write_clip, write_palette_clip
from gazelab.stimuli.video.timing import read_timing
from tests.stimuli.odd_videos import SIZE, flat_frame, numbered, remux, write_video
from tests.videos import number_in, numbered_clip, numbered_frame

BT601, BT709, BT2020 = (0.299, 0.114), (0.2126, 0.0722), (0.2627, 0.0593)
B_FRAMES = {"x264-params": "bframes=3:b-adapt=0:keyint=20:scenecut=0"}
OPEN_GOP = {"x264-params": B_FRAMES["x264-params"] + ":open-gop=1:keyint=18"}
FINE = {"qmax": "3"}
KINDS = {
    "b_frames.mp4": {"options": B_FRAMES},
    "open_gop.mp4": {"options": OPEN_GOP},
    "fragments.mp4": {"options": B_FRAMES, "muxing": {"movflags": "frag_keyframe+empty_moov"}},
    "ntsc.mov": {"options": B_FRAMES, "rate": Fraction(30000, 1001)},
    "hevc.mp4": {"codec": "libx265", "options": {"x265-params": "keyint=20:log-level=0:pools=1"}},
    "sixty.mkv": {"options": OPEN_GOP, "rate": 60},
    "vp9.webm": {"codec": "libvpx-vp9", "gop_size": 20, "rate": 30},
    "vp8.webm": {"codec": "libvpx", "gop_size": 20},
    "b_frames.avi": {"options": B_FRAMES},
    "xvid.avi": {"codec": "mpeg4", "max_b_frames": 2, "options": FINE},
    "plain.avi": {"codec": "mpeg4", "options": FINE},
    "mjpeg.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
    "camcorder.mts": {"options": OPEN_GOP},
    "dvd.mpg": {"codec": "mpeg2video", "max_b_frames": 2, "options": FINE},
    "windows.wmv": {"codec": "wmv2", "options": FINE},
    "prores.mov": {"codec": "prores", "pix_fmt": "yuv422p10le"},
}


def numbers(frames):
    return [number_in(frame) for frame in frames]


def assert_holds(path, expected):
    """From the start, from the middle, and by seeking to and fro."""
    assert numbers(read_frames(path)) == expected
    assert numbers(read_frames(path, start=len(expected) // 2)) == expected[len(expected) // 2 :]
    places = np.random.default_rng(0).permutation(len(expected))[:25]
    assert numbers(frames_at(path, places)) == [expected[place] for place in places]


@pytest.mark.parametrize("name", KINDS)
def test_each_kind_of_file_gives_every_frame_at_its_time(tmp_path, name):
    path = write_video(tmp_path / name, numbered(70), **KINDS[name])
    timing, rate = check_new_clip(path), float(KINDS[name].get("rate", 25))
    assert timing.times_s == pytest.approx(np.arange(70) / rate, abs=1e-9)
    assert timing.duration_s == pytest.approx(70 / rate, abs=1e-9)
    assert (timing.shape, timing.has_sound, timing.is_steady) == (SIZE[::-1], False, True)
    assert_holds(path, list(range(70)))


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
def test_a_changing_rate_and_a_late_start_are_kept_apart(tmp_path, suffix):
    times_ms = 1400 + np.cumsum([0, *np.random.default_rng(1).integers(8, 120, 59)])
    path = tmp_path / f"a{suffix}"
    write_video(path, numbered(60), times_ms=times_ms.tolist(), options=B_FRAMES)
    timing = check_new_clip(path)
    assert timing.times_s == pytest.approx((times_ms - 1400) / 1000, abs=1e-9)
    assert 0 < timing.durations_s[-1] < 0.2
    assert not timing.is_steady
    assert timing.frame_at(timing.times_s.round(6)).tolist() == list(range(60))
    assert_holds(path, list(range(60)))


def test_frames_that_an_edit_list_hides_are_not_shown(tmp_path):
    whole = write_video(tmp_path / "a.mp4", numbered(70), options=B_FRAMES)
    path = remux(whole, tmp_path / "trimmed.mp4", shift_s=-27 / 25)
    assert check_new_clip(path).duration_s == pytest.approx(43 / 25)
    assert_holds(path, list(range(27, 70)))


def test_a_stream_that_begins_between_key_frames_starts_at_the_next(tmp_path):
    whole = write_video(tmp_path / "a.ts", numbered(70), options=OPEN_GOP)
    path = remux(whole, tmp_path / "late.ts", drop=5)
    assert check_new_clip(path).frames == 52
    assert_holds(path, list(range(18, 70)))


def test_the_frames_that_an_avi_file_dropped_leave_a_gap(tmp_path):
    times_ms = [0, 40, 80, 200, 240]
    path = write_video(tmp_path / "a.avi", numbered(5), "mpeg4", times_ms=times_ms, options=FINE)
    assert check_new_clip(path).times_s == pytest.approx(np.divide(times_ms, 1000))
    assert_holds(path, list(range(5)))


@pytest.mark.parametrize(("name", "count"), [("triple_jump", 143), ("BergoDalbana", 203)])
def test_real_clips_read_as_opencv_reads_them(data, name, count):
    path = data / "lund2013" / "videos" / f"{name}.avi"
    timing, capture = check_new_clip(path), cv2.VideoCapture(str(path))
    assert (timing.frames, timing.duration_s, timing.shape) == (count, count / 25, (576, 720))
    for _ in range(101):
        capture.grab()
    theirs = capture.retrieve()[1][..., ::-1].astype(int)
    capture.release()
    errors = [np.abs(frame - theirs).mean() for frame in frames_at(path, [99, 100, 101])]
    assert errors[1] < 1 < min(errors[0], errors[2])


@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
@pytest.mark.parametrize("mirrored", [False, True])
def test_a_phone_s_video_is_turned_upright(tmp_path, degrees, mirrored):
    picture = np.random.default_rng(0).integers(256, size=(32, 48, 3), dtype=np.uint8)
    path = write_video(
        tmp_path / "a.mov",
        [av.VideoFrame.from_ndarray(picture, "rgb24")],
        "png",
        pix_fmt="rgb24",
        prepare=lambda stream: stream.set_display_rotation(degrees, hflip=mirrored),
    )
    expected = np.rot90(picture, degrees // 90)[:, :: -1 if mirrored else 1]
    assert read_timing(path).shape == expected.shape[:2]
    assert np.array_equal(frame_of(path, 0), expected)
    assert frame_of(path, 0, size_px=(10, 20)).shape == (20, 10, 3)


@pytest.mark.parametrize(("degrees", "shape"), [(0, (64, 128)), (90, (128, 64))])
def test_wide_pixels_become_square(tmp_path, degrees, shape):
    path = write_video(
        tmp_path / "a.mp4",
        numbered(2),
        sample_aspect_ratio=Fraction(4, 3),
        prepare=lambda stream: stream.set_display_rotation(degrees),
    )
    assert read_timing(path).shape == frame_of(path, 1).shape[:2] == shape
    assert number_in(np.rot90(frame_of(path, 1), -degrees // 90)) == 1


COLOURS = [(0, 0, 0), (255, 255, 255), (128, 128, 128), (255, 0, 0), (30, 200, 60), (200, 140, 110)]


@pytest.mark.parametrize(
    ("weights", "coding", "tags"),
    [
        (BT709, {}, {"colorspace": 1, "color_range": 1}),
        (BT709, {"full": True}, {"colorspace": 1, "color_range": 2}),
        (BT601, {"size": (1280, 720)}, {"colorspace": 6}),
        (BT601, {"full": True}, {"colorspace": 5, "color_range": 2}),
        (BT601, {"size": (720, 576)}, {}),
        (BT709, {"size": (1280, 720)}, {}),
        (BT709, {"size": (720, 1280)}, {}),
        (BT709, {"bits": 10}, {"colorspace": 1}),
        (BT709, {"bits": 10, "full": True}, {"colorspace": 1, "color_range": 2}),
        (BT2020, {"bits": 10}, {"colorspace": 9}),
        (BT709, {"pix_fmt": "yuv422p"}, {"colorspace": 1}),
        (BT709, {"pix_fmt": "yuv444p", "size": (33, 17)}, {"colorspace": 1}),
    ],
)
def test_colours_follow_the_standards(tmp_path, weights, coding, tags):
    frames = [flat_frame(rgb, weights, **coding) for rgb in COLOURS]
    options = {"qp": "0", "preset": "ultrafast"}
    path = tmp_path / "a.mp4"
    write_video(path, frames, pix_fmt=frames[0].format.name, options=options, **tags)
    for pixels in ("rgb24", "rgba"):
        found = np.array([frame[8, 8, :3] for frame in read_frames(path, pixels=pixels)], int)
        assert np.abs(found - COLOURS).max() <= 2


def test_display_p3_is_converted_to_srgb(tmp_path):
    # CSS Color 4 gives sRGB's red and green in Display P3 as these.
    in_p3 = 255 * np.array([(0.9175, 0.2003, 0.1386), (0.4584, 0.9853, 0.2983), (0.5, 0.5, 0.5)])
    frames = [av.VideoFrame.from_ndarray(np.full((16, 16, 3), c.round(), "u1")) for c in in_p3]
    path = tmp_path / "a.mp4"
    write_video(
        path, frames, "libx264rgb", pix_fmt="rgb24", options={"qp": "0"}, color_primaries=12
    )
    found = np.array([frame[8, 8] for frame in read_frames(path, pixels="rgba")], int)
    assert np.abs(found - [(255, 0, 0, 255), (0, 255, 0, 255), (128, 128, 128, 255)]).max() <= 3


@pytest.mark.parametrize(("transfer", "name"), [(16, "PQ"), (18, "HLG")])
def test_hdr_is_refused_by_name(tmp_path, transfer, name):
    path = write_video(tmp_path / "a.mp4", numbered(3), pix_fmt="yuv420p10le", color_trc=transfer)
    with pytest.raises(GazelabError, match=f"is HDR video .{name}.*Export it as SDR"):
        check_new_clip(path)


def test_interlaced_video_has_no_combs_and_keeps_its_colours(tmp_path):
    frames = []
    for number in range(60):
        picture = np.full((64, 320, 3), (30, 200, 60), np.uint8)
        for field in (0, 1):
            picture[1 - field :: 2, 16 * (2 * number + field) % 288 :][:, :12] = 255
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        frames.append(frame.reformat(format="yuv422p", dst_colorspace=1, dst_color_range=2))
    options = {"x264-params": "bff=1:keyint=20:scenecut=0", "crf": "5"}
    path = tmp_path / "a.mp4"
    write_video(path, frames, pix_fmt="yuv422p", options=options, colorspace=1, color_range=2)
    whole = list(read_frames(path))
    assert check_new_clip(path).frames == len(whole) == 60
    bright = whole[40][8:-8, :, 0] > 140
    assert (bright[1:] != bright[:-1]).sum(axis=1).max() < 4  # Woven fields differ in 24.
    assert np.flatnonzero(bright[0]).mean() == pytest.approx(133.5, abs=1)
    assert whole[40][30, 310] == pytest.approx((30, 200, 60), abs=3)
    for number in (59, 41, 40, 20, 0):
        assert np.array_equal(frame_of(path, number), whole[number])


def test_an_animated_gif_keeps_its_delays_and_is_grey_where_transparent(tmp_path):
    pictures = [Image.fromarray(numbered_frame(n, SIZE)).convert("RGBA") for n in range(40)]
    for picture in pictures:
        picture.paste((0, 0, 0, 0), (0, 0, 96, 8))
    path, delays_ms = tmp_path / "a.gif", [50, 200] * 20
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=delays_ms, loop=0)
    assert check_new_clip(path).durations_s == pytest.approx(np.divide(delays_ms, 1000))
    assert frame_of(path, 3)[0, 0].tolist() == [128] * 3
    assert_holds(path, list(range(40)))


@pytest.mark.parametrize("name", ["a.mp4", "fast.mp4", "a.mkv", "a.avi", "a.gif"])
@pytest.mark.parametrize("share", [0.02, 0.5, 0.83])
def test_a_file_that_was_cut_short_is_refused(tmp_path, name, share):
    noise = np.random.default_rng(0).integers(256, size=(30, 32, 32, 3), dtype=np.uint8)
    frames = [av.VideoFrame.from_ndarray(each, "rgb24") for each in noise]
    settings = {
        "fast.mp4": {"muxing": {"movflags": "faststart"}},
        "a.gif": {"codec": "gif", "pix_fmt": "rgb8"},
    }
    path = write_video(tmp_path / name, frames, **settings.get(name, {"options": {"crf": "5"}}))
    check_new_clip(path)
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size)])
    with pytest.raises(GazelabError, match=f"{name} (is cut short|cannot be read|has no video)"):
        check_new_clip(path)


def test_damage_in_the_middle_is_placed(data, tmp_path):
    path = Path(shutil.copyfile(data / "events" / "highway.mp4", tmp_path / "a.mp4"))
    with av.open(path) as container:
        packet = list(container.demux(video=0))[20]
    with path.open("r+b") as file:
        file.seek(packet.pos + packet.size // 2)
        file.write(bytes(512))
    with pytest.raises(GazelabError, match=r"is damaged: it cannot be read at 0\.8 s .frame 20"):
        check_new_clip(path)
    assert frame_of(path, 19).shape == (720, 1280, 3)


@pytest.mark.parametrize(
    "text",
    [
        "ffconcat version 1.0\nfile other.ts\n",
        "#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\nother.ts\n#EXT-X-ENDLIST\n",
    ],
)
@pytest.mark.parametrize("name", ["list.mp4", "list.m3u8"])
def test_a_playlist_is_not_followed(tmp_path, text, name):
    write_video(tmp_path / "other.ts", numbered(3))
    (path := tmp_path / name).write_text(text)
    with pytest.raises(GazelabError, match="playlist"):
        read_timing(path)


@pytest.mark.parametrize("name", ["concat:other.mp4", "frame%d é.mp4"])
def test_a_name_is_only_a_name(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    numbered_clip(Path("other.mp4"), 3)
    assert read_timing(numbered_clip(Path(name), 5)).frames == 5


def test_a_title_in_a_windows_code_page_does_no_harm(tmp_path):
    path = write_video(tmp_path / "a.avi", numbered(3), "mpeg4")
    path.write_bytes(path.read_bytes().replace(b"Lavf", "Göta".encode("cp1252")))
    assert check_new_clip(path).frames == 3


def test_a_decoder_is_let_go_without_waiting_for_the_garbage_collector(tmp_path):
    def decoders():
        return sum(type(each) is av.VideoCodecContext for each in gc.get_objects())

    path = numbered_clip(tmp_path / "a.mp4")
    read_timing(path)
    gc.disable()
    try:
        before = decoders()
        assert [number_in(frame_of(path, number)) for number in (1, 11)] == [1, 11]
        assert decoders() == before
    finally:
        gc.enable()


def test_a_file_that_is_saved_again_is_read_again(tmp_path):
    path = tmp_path / "a.mp4"
    assert [read_timing(numbered_clip(path, count)).frames for count in (5, 9)] == [5, 9]
    with pytest.raises(GazelabError, match="has no frame 9"):
        frame_of(path, 9)


@pytest.mark.parametrize("seed", range(6))
def test_what_is_written_comes_back_at_any_size_and_times(tmp_path, seed):
    rng = np.random.default_rng(seed)
    (height, width), count = rng.integers(2, 50, 2), rng.integers(1, 30)
    *times_s, duration_s = np.cumsum([0, *rng.uniform(0.002, 0.5, count)])
    places = rng.integers(3, size=(count, height, width), dtype=np.uint8)
    palette = [(255, 255, 255), (255, 0, 0), (0, 0, 255)]
    write_palette_clip(exact := tmp_path / "a.mov", places, palette, times_s, duration_s)
    assert np.array_equal(list(read_frames(exact)), np.array(palette)[places])
    flat = np.broadcast_to(rng.integers(256, size=3, dtype=np.uint8), (count, height, width, 3))
    write_clip(usual := tmp_path / "a.mp4", flat, times_s, duration_s)
    assert np.abs(np.array(list(read_frames(usual)), int) - flat).max() <= 4
    for timing in map(read_timing, (exact, usual)):
        assert timing.times_s == pytest.approx(times_s, abs=1e-5)
        assert timing.duration_s == pytest.approx(duration_s, abs=1e-5)


def test_the_same_frames_give_the_same_bytes_whatever_the_memory_held():
    rng, written = np.random.default_rng(0), set()
    frames = rng.integers(0, 127, (33, 97, 3), np.uint8) + rng.integers(
        0, 20, (30, 33, 97, 3), np.uint8
    )
    for _ in range(100):
        litter = [rng.integers(0, 255, size, np.uint8) for size in rng.integers(100, 60_000, 60)]
        del litter
        write_clip(file := io.BytesIO(), frames, np.arange(30) / 30, 1.0)
        written.add(file.getvalue())
    assert len(written) == 1
