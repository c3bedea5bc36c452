import shutil

import numpy as np
import pytest
from PIL import Image

from gazelab.errors import GazelabError
from gazelab.protocols.yaml.edit import editing
from gazelab.stimuli.areas.tracks import tracked_area
from gazelab.stimuli.contact_sheets import write_sheets
from gazelab.stimuli.dsec import dsec_scenes
from gazelab.stimuli.event_files import event_file_scenes
from gazelab.stimuli.frames import FrameStyle
from gazelab.stimuli.images import read_rgb
from gazelab.stimuli.scenes import update_scenes
from gazelab.stimuli.video import video_scenes
from gazelab.stimuli.video.clip_scenes import clip_scenes
from gazelab.stimuli.video.decoding import frame_of, read_frames
from gazelab.stimuli.video.encoding import write_clip
from gazelab.stimuli.video.timing import read_timing
from gazelab.study import Study
from tests.stimuli.fake_dsec import Rig, write_sequence
from tests.stimuli.odd_videos import numbered, write_video
from tests.stimuli.snapshots import snapshot
from tests.stimuli.test_recordings import write_recording
from tests.studies import make_study
from tests.videos import dot_clip, dot_px, make_clip_study, number_in, numbered_clip

WHITE, OFF, ON = [255, 255, 255], [255, 0, 0], [0, 0, 255]


@pytest.fixture
def stimuli(gazelab):
    """Run one of the stimuli commands, and give what it says."""
    return lambda *words, **options: gazelab("stimuli", *words, **options).output


@pytest.fixture
def given(tmp_path):
    (folder := tmp_path / "given").mkdir()
    return folder


@pytest.fixture
def study(tmp_path):
    """In one modality, with one subset."""
    return make_study(tmp_path / "study", "free-viewing").folder


def shown(folder, scene):
    return [number_in(frame) for frame in read_frames(folder / scene.images["rgb"].file)]


def test_whole_files_are_kept_as_they_are_and_sound_is_named(stimuli, study, given):
    talk = write_video(given / "talk.MOV", numbered(50), sound=True)
    numbered_clip(given / "quiet.mp4", 30, 60)
    Image.new("RGB", (8, 8)).save(given / "photo.png")
    said = stimuli("clips", study, given)
    assert "the sound track of talk.MOV will not be heard" in said
    assert "photo.png. This command does not read .png files" in said
    opened = Study.open(study)
    assert opened.protocol.subsets["pictures"].scenes == ("quiet", "talk")
    assert opened.image_path("talk", "rgb").read_bytes() == talk.read_bytes()
    assert opened.timing("quiet", "rgb").duration_s == opened.scenes["quiet"].duration_s == 0.5
    assert number_in(opened.pixels("talk", "rgb")) == 25
    assert "rgb (2 s)" in stimuli("list", study)


def test_the_command_for_images_says_where_video_goes(stimuli, study, given):
    numbered_clip(given / "a.mp4")
    assert "gazelab stimuli clips" in stimuli("images", study, given, fails=True)


def test_cuts_hold_the_frames_asked_for_and_can_be_added_again(stimuli, study, given):
    path = numbered_clip(given / "a.mp4", 120, 30000 / 1001, size=(97, 33))
    command = "clips", study, path, "--at-s", 3, "--at-s", 0.5, "--clip-s", 1
    stimuli(*command)
    scenes, folder = Study.open(study).scenes, study / "stimuli"
    assert shown(folder, scenes["a_0.5-1.5s"]) == list(range(15, 45))
    assert shown(folder, scenes["a_3-4s"]) == list(range(90, 120))
    assert scenes["a_3-4s"].shape == (33, 97)
    assert read_timing(folder / "a_3-4s_rgb.mp4").durations_s == pytest.approx(1.001 / 30)
    before = snapshot(folder)
    stimuli(*command)
    assert snapshot(folder) == before


def test_a_cut_may_begin_and_end_while_a_frame_is_held(tmp_path, given):
    path = numbered_clip(given / "a.mp4", times_s=[0, 0.04, 2, 2.04, 2.08, 2.12, 5, 5.04])
    (scene,) = clip_scenes(tmp_path, [path], at_s=[1], clip_s=2).values()
    timing = read_timing(tmp_path / scene.images["rgb"].file)
    assert [*timing.times_s, timing.duration_s] == pytest.approx([0, 1, 1.04, 1.08, 1.12, 2])
    assert shown(tmp_path, scene) == [1, 2, 3, 4, 5]
    with pytest.raises(GazelabError, match="only one frame from 3 to 4 s"):
        clip_scenes(tmp_path, [path], at_s=[3], clip_s=1)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--clip-s", "3"], "lasts 2 s, less than 3 s"),
        (["--at-s", "1.5", "--clip-s", "1"], "from 0 to 1 s"),
        (["--at-s", "-1"], "from 0 to 1.9 s"),
        (["--at-s", "nan"], "from 0 to 1.9 s"),
        (["--clip-s", "0"], "0.1 s or more"),
        (["--clip-s", "0:04"], "Give seconds"),
    ],
)
def test_a_cut_that_is_not_there_is_explained(stimuli, study, given, words, message):
    path = numbered_clip(given / "a.mp4", 50)
    assert message in stimuli("clips", study, path, *words, fails=True)


def test_every_damaged_file_is_named_and_nothing_is_added(stimuli, study, given):
    whole = numbered_clip(given / "good.mp4", 50).read_bytes()
    for name in ("b.mp4", "c.mp4"):
        (given / name).write_bytes(whole[:-200])
    before = snapshot(study / "stimuli")
    assert stimuli("clips", study, given, fails=True).count("is cut short") == 2
    assert snapshot(study / "stimuli") == before


def test_simulated_events_follow_the_frames_and_say_that_they_are_simulated(tmp_path, given):
    frames = np.zeros((20, 64, 320, 3), np.uint8)
    for number, frame in enumerate(frames):
        frame[:, 16 * number : 16 * number + 16] = 255
    write_clip(path := given / "bar.mp4", frames, np.arange(20) / 40, 0.5)
    (scene,) = video_scenes(tmp_path, [path], at_s=[0.25], clip_s=0.2).values()
    rgb, event = scene.images["rgb"], scene.images["event"]
    assert (rgb.simulated, event.simulated, rgb.clip) == (False, True, event.clip)
    found = list(read_frames(tmp_path / event.file))
    assert len(found) == 8
    for number, frame in enumerate(found, 10):  # The window of 50 ms spans two frames.
        columns = 16 * np.arange(number - 2, number + 1) + 8
        assert np.median(frame[:, columns], axis=0).tolist() == [OFF, WHITE, ON]
    assert (found[0][:, :100] != found[1][:, :100]).any(), "The noise stands still."
    (still,) = video_scenes(tmp_path, [path], at_s=[0.25]).values()
    assert (read_rgb(tmp_path / still.images["event"].file) == found[0]).mean() > 0.99
    (scene,) = video_scenes(tmp_path, [path], at_s=[0], clip_s=0.2).values()
    found = list(read_frames(tmp_path / scene.images["event"].file))
    assert len(found) == 8
    for number, frame in zip([2, 2, 2, 3], found, strict=False):  # Nothing precedes the start.
        columns = 16 * np.arange(number - 2, number + 1) + 8
        assert np.median(frame[:, columns], axis=0).tolist() == [OFF, WHITE, ON]


def test_paired_clips_are_spread_over_the_paper_s_design(stimuli, tmp_path, given):
    study = make_study(tmp_path / "study").folder
    path = numbered_clip(given / "a.mp4", 100, size=(64, 32))
    said = stimuli("video", study, path, "--clip-s", 0.4, "--count", 4)
    assert "simulated" in said
    scenes = [scene for scene in Study.open(study).scenes.values() if scene.is_moving]
    assert [shown(study / "stimuli", scene)[0] for scene in scenes] == [10, 30, 60, 80]
    stimuli("video", study, path, "--clip-s", "ALL", "--no-fill")
    assert Study.open(study).image_path("a", "rgb").read_bytes() == path.read_bytes()
    assert Study.open(study).timing("a", "event").frames == 100


def test_a_study_of_clips_stays_one(stimuli, tmp_path, given):
    study = make_clip_study(tmp_path / "study", template="video").folder
    for name in "abcd":
        Image.new("RGB", (32, 32)).save(given / f"{name}.png")
    before = snapshot(study)
    assert "duration_s" in stimuli("photos", study, given, fails=True)
    assert snapshot(study) == before
    path = numbered_clip(given / "mine.mp4", 100, size=(64, 32))
    assert "--clip-s 1 is taken" in stimuli("video", study, path)
    assert Study.open(study).timing("mine_3-4s", "event").frames == 25


def test_an_event_recording_plays_window_after_window(tmp_path):
    path = write_recording(tmp_path / "a.dat")
    scenes = event_file_scenes(tmp_path, [path], at_s=[0, 0.2, 0.7], clip_s=0.3)
    for start, scene in zip((0, 20, 70), scenes.values(), strict=True):
        frames = list(read_frames(tmp_path / scene.images["event"].file))
        assert len(frames) == (5 if start == 70 else 6)  # The last window is 9 µs short.
        for left, frame in zip(range(start, 100, 5), frames, strict=False):
            expected = np.full((90, 120, 3), 255)
            expected[:5, left : left + 5], expected[5:20, left : left + 5] = ON, OFF
            assert np.array_equal(frame, expected)
    (scene,) = event_file_scenes(tmp_path, [path], clip_s=np.inf, style=FrameStyle(5)).values()
    assert read_timing(tmp_path / scene.images["event"].file).rate_hz == pytest.approx(60)


def test_dsec_gives_registered_clips_with_its_tracks_as_moving_areas(data, tmp_path, given):
    real = data / "dsec" / "zurich_city_09_b"
    times_us = np.loadtxt(real / "timestamps.txt", dtype=np.int64)[:9]
    tracks = np.load(real / "tracks.npy")
    shift_us = 58_177_600_000 - times_us[0]
    tracks["t"] = tracks["t"].astype(np.int64) + shift_us
    rig = Rig(data / "dsec" / "cam_to_cam.yaml")
    paths = write_sequence(given, "a", rig, frames=9, times_us=times_us + shift_us)
    np.save(paths["tracks"] / "tracks.npy", tracks)
    scene = dsec_scenes(tmp_path, given, frames=["a:2"], clip_s=0.2)["a_000002-000005"]
    still = dsec_scenes(tmp_path, given, frames=["a:4"])["a_000004"]
    rgb, event = (tmp_path / image.file for image in scene.images.values())
    for timing in map(read_timing, (rgb, event)):
        assert timing.times_s == pytest.approx((times_us[2:6] - times_us[2]) / 1e6, abs=2e-5)
    assert np.array_equal(frame_of(event, 2), read_rgb(tmp_path / still.images["event"].file))
    assert (
        np.abs(frame_of(rgb, 2) - read_rgb(tmp_path / still.images["rgb"].file).astype(int)).mean()
        < 0.5
    )
    now = filter(None, (area.at(timing.times_s[2]) for area in scene.tagged("vehicles").values()))
    boxes = [area.rectangle.numbers for area in still.areas.values()]
    assert boxes
    assert np.array(sorted(a.rectangle.numbers for a in now)) == pytest.approx(
        np.array(sorted(boxes)), abs=1
    )
    with pytest.raises(GazelabError, match="from 0 to 5"):
        dsec_scenes(tmp_path, given, frames=["a:6"], clip_s=0.2)
    with pytest.raises(GazelabError, match=r"only 2 clips of 0\.2 s"):
        dsec_scenes(tmp_path, given, count=3, clip_s=0.2)
    np.save(paths["tracks"] / "tracks.npy", tracks[tracks["t"] > times_us[0] + shift_us])
    (whole,) = dsec_scenes(tmp_path, given, clip_s=np.inf).values()
    assert (whole.images["rgb"].clip.frames, whole.tagged("vehicles")) == (9, None)


def following_the_dot():
    boxes = np.array([(dot_px(time_s)[0] - 12, 48, 24, 24) for time_s in (0, 0.96)])
    return {"dot": tracked_area([0, 0.96], boxes, end_s=1, tags=["dots"])}


def test_an_edited_clip_is_accepted_unless_its_areas_would_be_out_of_step(stimuli, study, given):
    stimuli("clips", study, numbered_clip(given / "a.mp4", 50))
    dot_clip(path := study / "stimuli" / "a_rgb.mp4")
    with pytest.raises(GazelabError, match="has changed since it was added"):
        Study.open(study)
    stimuli("refresh", study)
    scenes = dict(Study.open(study).scenes)
    assert scenes["a"].duration_s == 1
    update_scenes(path.parent, scenes | {"a": scenes["a"].revised(areas=following_the_dot())})
    said = stimuli("clips", study, given, "--replace", fails=True)
    assert "moving areas are timed for 1 s" in said
    stimuli("clips", study, numbered_clip(given / "a.mp4", 25), "--replace")
    assert Study.open(study).scenes["a"].areas["dot"].is_moving
    shutil.copyfile(numbered_clip(given / "b.mp4", 9), Study.open(study).image_path("a", "rgb"))
    assert "would last 0.36 s" in stimuli("refresh", study, fails=True)


@pytest.mark.parametrize("entry", [None, {"frames": 12, "duration_s": 9}])
def test_a_wrong_length_in_the_scene_list_is_corrected(stimuli, study, given, entry):
    stimuli("clips", study, numbered_clip(given / "a.mp4"))
    with editing(study / "stimuli" / "scenes.yaml") as listed:
        listed["scenes"]["a"]["images"]["rgb"]["clip"] = entry
    with pytest.raises(GazelabError, match=r"needs clip: \{frames: 12, duration_s: 0\.48\}"):
        Study.open(study)


def test_the_contact_sheet_shows_an_area_where_it_is_in_each_frame(tmp_path, given):
    scene = clip_scenes(tmp_path, [dot_clip(given / "a.mp4")])["a"]
    (path,) = write_sheets(tmp_path, {"a": scene.revised(areas=following_the_dot())}, tmp_path)
    row = read_rgb(path).astype(int)[48 + 150]
    red, green = (np.flatnonzero(row[:, c] - row[:, 1 - c] > 150) for c in (0, 1))
    for panel, time_s in enumerate((0, 0.48, 0.96)):
        for columns in (red, green):
            own = columns[(columns - 16) // 408 == panel] - 16 - 408 * panel
            assert (own.min() + own.max()) / 2 == pytest.approx(2.5 * dot_px(time_s)[0], abs=3)
