"""Exported videos: the gaze lies on the right frame, and the files are safe to make and to keep."""

import shutil
import tracemalloc
from functools import partial

import numpy as np
import pytest

from gazelab.analysis import analyze, export_videos, prepare_dataset
from gazelab.analysis.replay.moments import Moments
from gazelab.errors import GazelabError
from gazelab.stimuli.video.decoding import frame_of, read_frames
from gazelab.stimuli.video.timing import Timing, read_timing
from gazelab.study import Study, participants
from tests.analysis.clip_trials import add_viewing, clip_study, clip_trial, on_dot
from tests.analysis.lab_trials import LEFT, ON_LEFT, add_trials, shown, trial
from tests.replay_clips import FRAMES, dot_at, followed_study, frame_number
from tests.studies import make_study
from tests.videos import number_in, numbered_clip

SCALE = 4
YELLOW, BLUE = (240, 228, 66), (86, 180, 233)


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    return followed_study(tmp_path_factory.mktemp("export") / "study").folder


@pytest.fixture
def study(original, tmp_path):
    return Study.open(shutil.copytree(original, tmp_path / "study"))


def centre_of(frame, colour, within=70):
    """The middle of the box around a colour, in the scene's pixels from its corner."""
    y, x = np.nonzero(np.abs(frame.astype(np.int16) - colour).sum(axis=2) < within)
    return [(each.min() + each.max() + 1) / 2 / SCALE for each in (x, y)] if len(x) > 9 else None


def test_the_ring_lies_on_the_target_in_the_frame_that_was_on_show(study):
    """P2 falls 5 frames behind, so by the clock the ring would be 8.5 px off."""
    (path,) = export_videos(study, participant="p2", trial=1).files
    assert path.name == "P2+trial=1+s01+rgb+free_viewing+gaze.mp4"
    on_show = set(prepare_dataset(study).frames_on_show(1).frame.tolist())
    ringed = set()
    for number, frame in enumerate(read_frames(path)):
        assert frame_number(frame[80, :, 0]) == number
        if ring := centre_of(frame, YELLOW):
            assert ring == pytest.approx(dot_at(number), abs=2 if number == 39 else 0.7)
            ringed.add(number)
    assert number == FRAMES - 1
    assert ringed <= on_show
    assert len(ringed) >= 0.9 * len(on_show) < 0.9 * FRAMES


def test_the_heat_and_the_area_follow_the_target(study):
    (path,) = export_videos(study, heatmap=True, areas=True).files
    for number in (12, 30, 60):
        frame = frame_of(path, number)
        assert centre_of(frame, (252, 225, 130), 75) == pytest.approx(dot_at(number), abs=1.5)
        below = frame[(60 - 4) * SCALE :].astype(int)
        columns = np.nonzero(below[..., 2] - below[..., 0] > 70)[1]
        assert (columns.min() + columns.max()) / 2 / SCALE == pytest.approx(
            dot_at(number)[0], abs=0.7
        )


def test_uneven_frames_keep_their_times_and_a_held_one_is_repeated(tmp_path):
    times_s = np.array([0, 0.04, 0.1, 0.12, 0.62, 0.7])
    study = clip_study(tmp_path, {}, write=lambda path: numbered_clip(path, times_s=times_s))
    add_viewing(study, "P1", [clip_trial(1)], lambda _, time_s: (20 + 0 * time_s, 20))
    (path,) = export_videos(study).files
    timing, numbers = read_timing(path), [number_in(frame) for frame in read_frames(path)]
    assert numbers == [0, 1, 2, *[3] * 15, 4, 5]
    assert timing.times_s[np.unique(numbers, return_index=True)[1]] == pytest.approx(times_s)
    assert timing.duration_s == pytest.approx(0.74)


@pytest.mark.parametrize("seed", range(20))
def test_moments_cover_any_clip_and_thin_to_any_rate(seed):
    random = np.random.default_rng(seed)
    lengths_s = random.choice([1 / 120, 1 / 60, 1 / 25, 0.7], 200, p=random.dirichlet([1] * 4))
    timing = Timing(lengths_s.cumsum() - lengths_s, lengths_s.sum(), (2, 2))
    moments = Moments.of(timing)
    assert moments.ends_s == pytest.approx([*moments.times_s[1:], timing.duration_s])
    assert (timing.frame_at(moments.times_s) == moments.frames).all()
    thinned = moments.thinned(10)
    assert thinned.times_s[0] == 0
    assert len(thinned.times_s) <= 10.2 * timing.duration_s + 1
    assert (timing.frame_at(thinned.times_s) == thinned.frames).all()


def test_a_still_image_shows_each_fixation_in_its_time_and_is_stamped(tmp_path):
    study = make_study(tmp_path)
    looks = {1: [(0.2, ON_LEFT), (0.6, (300, 400))]}
    add_trials(study, "P1", [trial(1, [shown(1, "s01", LEFT, 1)])], looks, source="simulated")
    (path,) = export_videos(study).files
    assert "simulated" in path.name
    assert read_timing(path).duration_s == pytest.approx(1)
    assert centre_of(frame_of(path, 12), YELLOW) == pytest.approx((80, 60), abs=0.7)
    assert centre_of(frame_of(path, 25), YELLOW) == pytest.approx((40, 32), abs=0.7)
    stamp = frame_of(path, 25)[:20, :180]
    assert np.median(stamp) < 30 < 200 < stamp.max()


def test_excluded_trials_are_left_out_unless_asked_for(study, gazelab):
    participants.exclude(study, "P2", "Sneezed", trials=[1])
    (path,) = export_videos(study, scenes="S01.mp4").files
    assert centre_of(frame_of(path, 20), YELLOW)
    assert not centre_of(frame_of(path, 20), BLUE)
    refused = gazelab("export-video", study.folder, "--participant", "P2", fails=True)
    assert "Sneezed" in refused.output
    said = gazelab("export-video", study.folder, "--with-excluded", "--where", "group=A").stdout
    (both,) = study.folder.rglob("*+excluded.mp4")
    assert str(both) in said
    assert centre_of(frame_of(both, 20), BLUE)


@pytest.mark.parametrize(
    ("choice", "words"),
    [
        ({"scenes": ["s1"]}, "No trial shows a scene s1"),
        ({"where": {"tusk": "a"}}, "no variable tusk"),
        ({"where": {"task": "counting"}}, "No trial has counting as its task"),
        ({"participant": "P9"}, "no participant P9"),
        ({"participant": "P1", "trial": 2}, "P1 has no trial 2"),
        ({"trial": 1}, "Name the participant"),
        ({"folder": "talk.mp4"}, "Give a folder"),
        *(({"folder": name}, "keeps other files") for name in (".", "stimuli", "sessions/a")),
    ],
)
def test_a_wrong_choice_is_explained_and_writes_nothing(study, monkeypatch, choice, words):
    monkeypatch.chdir(study.folder)
    with pytest.raises(GazelabError, match=words):
        export_videos(study, **choice)
    assert not {*study.folder.rglob("*.mp4")} - {study.stimuli_folder / "clip.mp4"}


def test_a_withdrawal_deletes_the_videos_but_never_a_file_of_the_users(study):
    (path,) = export_videos(study, participant="P2").files
    shutil.copytree(path.parent, talk := study.folder / "talk")
    (talk / "about-these-videos.txt").unlink()
    (mine := talk / "s01+rgb+free_viewing+gaze.mp4").write_text("my own cut")
    assert "in the way" in export_videos(study, talk).notes[-1]
    (aside,) = (each for each in talk.iterdir() if each.read_bytes() == b"my own cut")
    assert aside != mine
    assert participants.withdraw(study, "P2").left == ()
    assert list(talk.iterdir()) == [aside]
    assert not study.results_folder.exists()
    assert not list(study.folder.rglob("*P2*"))
    assert len(list(study.folder.rglob("frames.tsv"))) == 1


def test_memory_does_not_grow_with_the_frames(tmp_path):
    study = clip_study(tmp_path, {})
    add_viewing(study, "P1", [clip_trial(1)], lambda _, time_s: on_dot(time_s))
    export_videos(study)
    tracemalloc.start()
    try:
        export_videos(study, heatmap=True)
        assert tracemalloc.get_traced_memory()[1] < 15 * 640 * 480 * 3
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("again", [export_videos, partial(analyze, quick=True)])
def test_no_video_in_the_results_outlives_an_exclusion(study, again):
    (path,) = export_videos(study, participant="P2").files
    again(study)
    assert path.exists()
    participants.exclude(study, "P2", "asleep")
    assert "The exclusions have changed" in again(study).notes[-1]
    assert not path.exists()
