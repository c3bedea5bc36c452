"""Recordings of video, from other programs and through BIDS."""

from fractions import Fraction

import av
import numpy as np
import pandas as pd
import pytest

from gazelab.analysis import import_recordings
from gazelab.analysis.bids import export_bids
from gazelab.analysis.bids.bare_clips import write_bare_clip
from gazelab.errors import GazelabError
from gazelab.experiment.simulate import simulate
from gazelab.geometry import Rect
from gazelab.session.frames import read_shown_frames
from gazelab.session.trials import Playback
from gazelab.stimuli.areas import Area
from gazelab.stimuli.scenes import write_scenes
from gazelab.stimuli.video.decoding import read_frames
from gazelab.stimuli.video.timing import read_timing
from gazelab.study import Study
from tests.readers.eyelink_files import SIZE, asc, trial
from tests.readers.recordings import OPTIONS, SCREEN, pictures, printed, pro_lab, samples, saved
from tests.readers.test_bids import validator_issues
from tests.stimuli.odd_videos import write_video
from tests.videos import make_clip_study, number_in, numbered_clip, numbered_frame


@pytest.fixture
def media(tmp_path):
    """A clip of two seconds, its thumbnail, a clip of one second and a picture."""
    folder = pictures(tmp_path / "media", "drive.png", "cat.png", size=(160, 120))
    numbered_clip(folder / "drive.mp4", 50)
    numbered_clip(folder / "short.mp4", 25)
    return folder


def imported(tmp_path, path, media, **options):
    options = {"images": media, **SCREEN, **options}
    return import_recordings(tmp_path / "study", path, **options)


def spans(session):
    return [
        (shown.stimulus.image.scene, shown.onset_us / 1000, shown.offset_us / 1000)
        for _, shown in session.presentations
    ]


def test_pro_labs_video_media_become_clips(tmp_path, media):
    table = pro_lab(["drive.avi", "cat.png", "short.mp4", "cat.mp4"])
    path = saved(tmp_path / "export.tsv", table.replace("Image", "Video", regex=True), sep="\t")
    result = imported(tmp_path, path, media)
    [session], study = result.sessions, Study.open(tmp_path / "study")
    assert spans(session) == [("drive", 1000, 3000), ("cat", 4000, 6000), ("short", 7000, 8000)]
    assert [study.scenes[name].duration_s for name in ("drive", "cat", "short")] == [2, None, 1]
    assert session.trials[0].presentations[0].stimulus.rect == Rect(320, 60, 1280, 960)
    assert study.protocol.tasks["free_viewing"].duration_s == 2
    for words in ("no trials: cat.mp4", "end with them: short.mp4", "which frame was on"):
        assert any(words in note for note in result.notes)
    assert imported(tmp_path, path, media).unchanged == ("P1",)


def test_a_table_of_trials_names_clips_and_a_later_picture_gives_the_duration(tmp_path, media):
    (trials := tmp_path / "trials.csv").write_text("Video;video_onset_s;duration_s\nshort;5,5;1\n")
    path = saved(tmp_path / "P1.csv", samples())
    [session] = imported(tmp_path, path, media, trials=trials, placement="fit").sessions
    assert spans(session) == [("short", 5500, 6500)]
    assert Study.open(tmp_path / "study").protocol.tasks["free_viewing"].duration_s is None
    path = saved(tmp_path / "P2.csv", samples(seed=1))
    imported(tmp_path, path, media, image="cat.png", placement="fit")
    assert Study.open(tmp_path / "study").protocol.tasks["free_viewing"].duration_s == 2


def test_fixations_without_onsets_cannot_be_set_against_a_clip(tmp_path, media):
    (path := tmp_path / "P1.csv").write_text("video,duration_ms,x_px,y_px\nshort,300,900,500\n")
    with pytest.raises(GazelabError, match="when each fixation began"):
        imported(tmp_path, path, media, placement="fit")


def stalled(first=0):
    """At 100 Hz, with a player that hung on frame 10 for 200 ms."""
    frame = np.insert(np.arange(180) // 4, 40, [10] * 20)
    return samples().assign(video="drive.mp4", video_frame=frame + first)


@pytest.mark.parametrize("first", [0, 1])
def test_a_column_of_frames_is_the_log(tmp_path, media, first):
    path = saved(tmp_path / "P1.csv", stalled(first))
    [session] = imported(tmp_path, path, media, placement="fit").sessions
    log = read_shown_frames(session.folder)[1, 1]
    at = log.index_at([5_000_000, 5_399_000, 5_400_000, 5_639_000, 5_640_000, 6_999_000])
    assert log.frame[at].tolist() == [0, 9, 10, 10, 11, 44]
    np.testing.assert_allclose(log.clip_s, log.frame / 25)


@pytest.mark.parametrize("none", [np.nan, -1])
def test_a_clip_is_on_show_only_while_its_column_has_frames(tmp_path, media, none):
    rows = samples().assign(video_frame=np.r_[[none] * 40, np.arange(100) // 4, [none] * 60])
    path = saved(tmp_path / "P1.csv", rows)
    [session] = imported(tmp_path, path, media, image="short.mp4", placement="fit").sessions
    assert spans(session) == [("short", 5400, 6400)]
    [session] = imported(tmp_path / "b", path, media, image="cat.png", placement="fit").sessions
    assert spans(session) == [("cat", 5000, 7000)]


@pytest.mark.parametrize("frames", [np.arange(200) * 6 // 10, np.arange(200) // 8])
def test_frames_that_are_not_the_clips_are_refused(tmp_path, media, frames):
    path = saved(tmp_path / "P1.csv", stalled().assign(video_frame=frames))
    with pytest.raises(GazelabError, match="the clip has 50 at 25 a second"):
        imported(tmp_path, path, media, placement="fit")
    assert imported(tmp_path, path, media, placement="fit", columns={"frame": ""}).sessions


def test_eyelinks_frame_messages(tmp_path, media):
    played = [(500 + 40 * n, f"-2 !V VFRAME {n + 1} 100 50 ../videos/short.avi") for n in range(25)]
    path = asc(tmp_path, trial(1000, played), trial(4000, played[:10]))
    [session] = import_recordings(tmp_path / "study", path, images=media, **SIZE).sessions
    assert spans(session) == [("short", 1502, 2502), ("short", 4502, 4902)]
    assert session.trials[0].presentations[0].stimulus.rect == Rect(100, 50, 160, 120)
    log = read_shown_frames(session.folder)[2, 1]
    assert log.frame.tolist() == list(range(10))
    assert log.time_us.tolist() == list(range(4_502_000, 4_902_000, 40_000))


@pytest.mark.parametrize(("numbers", "first"), [(range(2, 12), 1), (range(10), 0)])
def test_eyelinks_frames_count_from_1_also_if_that_one_was_dropped(tmp_path, media, numbers, first):
    played = [(500 + 40 * n, f"!V VFRAME {n} 0 0 short.avi") for n in numbers]
    path = asc(tmp_path, trial(1000, played))
    [session] = import_recordings(tmp_path / "study", path, images=media, **SIZE).sessions
    assert read_shown_frames(session.folder)[1, 1].frame.tolist() == list(range(first, first + 10))


def test_a_frame_may_be_told_at_every_refresh(tmp_path, media):
    played = [(10 * n, f"!V VFRAME {n // 4 + 1} 0 0 ../video/drive.xvd") for n in range(180)]
    path = asc(tmp_path, trial(1000, played))
    [session] = import_recordings(tmp_path / "study", path, images=media, **SIZE).sessions
    assert spans(session) == [("drive", 1000, 2800)]
    assert read_shown_frames(session.folder)[1, 1].frame.tolist() == list(range(45))


def test_clips_side_by_side_and_one_that_goes_on_in_the_next_trial(tmp_path, media):
    def played(name, left_px, first):
        return [(500 + 40 * n, f"!V VFRAME {first + n} {left_px} 0 {name}") for n in range(20)]

    begun, resumed = played("short.mp4", 900, 1)[:5], played("short.mp4", 900, 6)
    both = played("drive.mp4", 0, 1) + played("short.mp4", 900, 1)
    path = asc(tmp_path, trial(1000, both), trial(4000, begun), trial(7000, resumed))
    [session] = import_recordings(tmp_path / "study", path, images=media, **SIZE).sessions
    assert spans(session) == [
        *(("drive", 1500, 2300), ("short", 1500, 2300)),
        *(("short", 4500, 4700), ("short", 7500, 8300)),
    ]
    assert read_shown_frames(session.folder)[3, 1].frame.tolist() == list(range(5, 25))


def test_all_of_a_recordings_clips_count_their_frames_alike(tmp_path, media):
    frames = np.r_[np.arange(100) // 4, 1 + np.arange(100) // 4]
    rows = samples().assign(video=np.repeat(["short", "drive.mp4"], 100), video_frame=frames)
    [session] = imported(tmp_path, saved(tmp_path / "a.csv", rows), media, placement="fit").sessions
    assert [log.frame[0] for log in read_shown_frames(session.folder).values()] == [0, 1]


def test_data_viewers_sample_report_has_its_frames(tmp_path, media):
    names = "TIMESTAMP", "LEFT_GAZE_X", "LEFT_GAZE_Y", "VIDEO_NAME", "VIDEO_FRAME_INDEX"
    rows = stalled(1).set_axis(names, axis=1).assign(RECORDING_SESSION_LABEL="P1", TRIAL_INDEX=1)
    path = saved(tmp_path / "report.txt", rows, sep="\t")
    [session] = imported(tmp_path, path, media, placement="fit").sessions
    log = read_shown_frames(session.folder)[1, 1]
    assert log.frame[log.index_at([5_639_000, 5_640_000])].tolist() == [10, 11]
    [session] = imported(
        tmp_path / "b", path, media, placement="fit", columns={"frame": ""}
    ).sessions
    assert not read_shown_frames(session.folder)


def test_each_scene_gets_its_own_moving_areas_back_from_bids(tmp_path):
    """All the scenes are one clip, as where a design asks about each of its objects in turn."""
    study = make_clip_study(tmp_path / "study")

    def with_area(number, scene):
        box = {"top_px": 50, "width_px": 20, "height_px": 20}
        keyframes = [
            {"time_s": t, "rectangle": {"left_px": number + 99 * t, **box}} for t in (0, 0.9)
        ]
        area = Area(keyframes=keyframes, visible_s=[(0.2, 0.8)], tags=("car",))
        return scene.revised(areas={"car": area})

    scenes = {name: with_area(n, each) for n, (name, each) in enumerate(study.scenes.items())}
    write_scenes(study.folder / "stimuli", scenes)
    simulate(Study.open(study.folder), 1)
    import_recordings(tmp_path / "again", export_bids(study.folder, tmp_path / "bids").folder)
    back = Study.open(tmp_path / "again").scenes
    assert len(back) > 1
    assert {name: each.areas for name, each in back.items()} == {n: scenes[n].areas for n in back}


def test_clips_and_their_frames_go_through_bids_and_a_later_import(tmp_path, media):
    first = saved(tmp_path / "a.csv", stalled().assign(participant="P1"))
    imported(tmp_path, first, media, placement="fit")
    later = samples(seed=3, start_ms=9000).assign(participant="P1", image="cat.png")
    [session] = imported(
        tmp_path, saved(tmp_path / "b.csv", later), media, placement="fit"
    ).sessions
    folder = export_bids(tmp_path / "study", tmp_path / "bids").folder
    assert not validator_issues(folder, tmp_path)
    [again] = import_recordings(tmp_path / "again", folder).sessions
    assert spans(again) == spans(session)
    mine, theirs = (read_shown_frames(each.folder) for each in (session, again))
    assert list(mine) == list(theirs) == [(1, 1)]
    np.testing.assert_equal(vars(mine[1, 1]), vars(theirs[1, 1]))
    assert Study.open(tmp_path / "again").scenes["drive"].duration_s == 2
    assert import_recordings(tmp_path / "study", folder).unchanged == ("P1",)


@pytest.mark.parametrize(("codec", "name"), [("libx264", "a.mov"), ("mjpeg", "a.avi")])
def test_an_exported_clip_has_its_frames_and_nothing_else(tmp_path, codec, name):
    with av.open(str(source := tmp_path / name), "w") as file:
        file.metadata["title"] = "Elm Road"
        video, sound = file.add_stream(codec, rate=25), file.add_stream("pcm_s16le", rate=8000)
        video.codec_context.width, video.codec_context.height = 160, 120
        video.codec_context.pix_fmt = "yuvj420p" if codec == "mjpeg" else "yuv420p"
        video.metadata["handler_name"] = video.metadata["title"] = "Elm Road"
        for number in range(12):
            file.mux(video.encode(av.VideoFrame.from_ndarray(numbered_frame(number), "rgb24")))
        file.mux(video.encode(None))
        noise = av.AudioFrame.from_ndarray(np.ones((1, 4000), np.int16), "s16", "mono")
        noise.sample_rate = 8000
        file.mux(sound.encode(noise))
    assert read_timing(source).has_sound
    target = write_bare_clip(source, tmp_path / "bare")
    assert b"Elm Road" not in target.read_bytes()
    assert not read_timing(target).has_sound
    assert [number_in(frame) for frame in read_frames(target)] == list(range(12))
    np.testing.assert_array_equal(*(list(read_frames(each)) for each in (source, target)))
    if codec == "libx264":  # It was copied, and without the encoder's note among its frames.
        assert b"x264 - core" in source.read_bytes()
        assert b"x264 - core" not in target.read_bytes()


UNEVEN_MS = [1400, 1410, 1500, 1533, 1620, 1700]
COPIED = {
    "turned.mov": {"prepare": lambda stream: stream.set_display_rotation(90, hflip=True)},
    "wide_pixels.mp4": {"sample_aspect_ratio": Fraction(4, 3)},
    "full_range.mp4": {"color_range": 2, "colorspace": 1},
    "full_range.webm": {"codec": "libvpx-vp9", "color_range": 2, "colorspace": 1},
    "uneven.mp4": {"times_ms": UNEVEN_MS},
    "odd.mp4": {"pix_fmt": "yuv444p"},
    "xvid.avi": {"codec": "mpeg4", "max_b_frames": 2},
    "h264.avi": {},
    "camcorder.mts": {},
}
OTHERS = {
    "odd_turned.mov": {"codec": "png", "pix_fmt": "rgb24"} | COPIED["turned.mov"],
    "uneven.mkv": {"times_ms": UNEVEN_MS},
    "uneven.webm": {"codec": "libvpx", "times_ms": UNEVEN_MS},
    "full_range.avi": {"codec": "mjpeg", "pix_fmt": "yuvj420p"},
}


def assert_same_clip(source, target):
    mine, theirs = read_timing(source), read_timing(target)
    np.testing.assert_allclose(
        [*theirs.times_s, theirs.duration_s], [*mine.times_s, mine.duration_s], atol=1e-5
    )
    assert all(map(np.array_equal, read_frames(source), read_frames(target)))


def codec_of(path):
    with av.open(str(path)) as file:
        return file.streams.video[0].codec_context.name, file.streams.video[0].codec_context.pix_fmt


@pytest.mark.parametrize("name", COPIED | OTHERS)
def test_an_exported_clip_keeps_its_turn_its_colours_its_times_and_its_size(tmp_path, name):
    shape = (6, 33, 47, 3) if "odd" in name else (6, 32, 48, 3)
    pixels = np.random.default_rng(0).integers(256, size=shape, dtype=np.uint8)
    frames = [av.VideoFrame.from_ndarray(each, "rgb24") for each in pixels]
    source = write_video(tmp_path / name, frames, **(COPIED | OTHERS)[name])
    assert_same_clip(source, target := write_bare_clip(source, tmp_path / "bare"))
    assert codec_of(target) == codec_of(source) or name in OTHERS
    assert list(tmp_path.glob("bare*")) == [target]


def test_an_exported_clip_of_ours_keeps_its_odd_size(tmp_path):
    source = numbered_clip(tmp_path / "a.mp4", 3, size=(161, 121))
    target = write_bare_clip(source, tmp_path / "bare")
    assert (read_timing(target).shape, codec_of(target)) == ((121, 161), codec_of(source))


def test_real_viewings_of_a_real_clip_go_from_import_to_report_and_bids(gazelab, data, tmp_path):
    paths = sorted((data / "lund2013" / "moving").glob("video_UL2*_triple_jump.csv"))
    gazelab(
        *("import", study := tmp_path / "study", *paths, "--images", data / "lund2013" / "videos"),
        *("--image", "triple_jump.avi", "--placement", "centre", "--screen-px", "1024x768"),
        *("--screen-mm", "380x300", "--distance-mm", "670"),
    )
    gazelab("analyze", study)
    trials = pd.read_csv(study / "results" / "trials.csv")
    viewings = [pd.read_csv(path) for path in paths]
    assert trials["samples"].tolist() == [len(each) for each in viewings]
    lost = [100 * (each["x_px"].fillna(0) == 0).mean() for each in viewings]
    np.testing.assert_allclose(trials["invalid_percent"], lost, atol=1e-6)
    coded = [(each[["coder_mn", "coder_ra"]] == "pursuit").to_numpy().mean() for each in viewings]
    np.testing.assert_allclose(trials["pursuit_s"] / trials["trial_duration_s"], coded, atol=0.1)
    assert "triple_jump" in (study / "results" / "report.html").read_text("utf-8")

    folder = export_bids(study, tmp_path / "bids").folder
    [clip] = (folder / "stimuli").glob("triplejump*")
    assert_same_clip(source := data / "lund2013" / "videos" / "triple_jump.avi", clip)
    assert clip.stat().st_size < 1.1 * source.stat().st_size
    assert len(import_recordings(study, folder).unchanged) == 2


def test_one_files_pursuits_are_printed_if_asked_for(gazelab, tmp_path):
    rows = samples([(400, 300), (900, 600), (900, 600), (400, 800)])
    rows.loc[50:149, "x_px"] += 4 * np.arange(100)  # 400 px of 0.275 mm a second, at 650 mm.
    path = saved(tmp_path / "a.csv", rows)
    found = printed(gazelab("fixations", path, "--pursuit", *OPTIONS))
    assert found["kind"].tolist() == ["fixation", "pursuit", "fixation"]
    assert found["speed_deg_s"][1] == pytest.approx(np.degrees(400 * 0.275 / 650), rel=0.05)
    assert found.loc[1, ["start_x_px", "end_x_px"]].tolist() == pytest.approx([900, 1296], abs=40)
    assert "kind" not in printed(gazelab("fixations", path, *OPTIONS))
    path.write_text("time_ms,duration_ms,x_px,y_px\n0,300,900,500\n")
    assert "no samples" in gazelab("fixations", path, "--pursuit", *OPTIONS, fails=True).output


def test_a_played_session_comes_back_from_bids_as_it_was(tmp_path):
    def one_second(protocol):
        for task in protocol["tasks"].values():
            del task["duration_s"]

    study = make_clip_study(tmp_path / "study", edit=one_second)
    simulate(study, 1)
    folder = export_bids(study.folder, tmp_path / "bids").folder
    [played], [again] = study.sessions(), import_recordings(tmp_path / "again", folder).sessions
    mine, theirs = ([shown.playback for _, shown in s.presentations] for s in (played, again))
    assert mine == theirs == [Playback(25, 0, 0)] * 20
    mine, theirs = (read_shown_frames(each.folder) for each in (played, again))
    np.testing.assert_equal(*([vars(log) for log in logs.values()] for logs in (mine, theirs)))
