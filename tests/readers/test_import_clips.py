"""Recordings of video, from other programs and through BIDS."""

import av
import numpy as np
import pytest

from gazelab.analysis import import_recordings
from gazelab.analysis.bids import export_bids
from gazelab.analysis.bids.bare_clips import write_bare_clip
from gazelab.errors import GazelabError
from gazelab.experiment.simulate import simulate
from gazelab.geometry import Rect
from gazelab.session.frames import read_shown_frames
from gazelab.session.trials import Playback
from gazelab.stimuli.video.decoding import read_frames
from gazelab.stimuli.video.timing import read_timing
from gazelab.study import Study
from tests.readers.eyelink_files import SIZE, asc, trial
from tests.readers.recordings import SCREEN, pictures, pro_lab, samples, saved
from tests.readers.test_bids import validator_issues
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
    write_bare_clip(source, target := tmp_path / "bare.mp4")
    assert b"Elm Road" not in target.read_bytes()
    assert not read_timing(target).has_sound
    assert [number_in(frame) for frame in read_frames(target)] == list(range(12))
    np.testing.assert_array_equal(*(list(read_frames(each)) for each in (source, target)))
    if codec == "libx264":  # It was copied, and without the encoder's note among its frames.
        assert b"x264 - core" in source.read_bytes()
        assert b"x264 - core" not in target.read_bytes()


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
