"""What `check` and `run` say of clips before anybody sits down."""

import numpy as np
import pytest

from gazelab.errors import ProblemsError
from gazelab.experiment import lab
from gazelab.experiment.check import check_files, check_playback, check_tracker
from gazelab.experiment.clip_checks import (
    clips_at_once,
    duration_notes,
    rate_notes,
    rehearse,
    worst_load,
)
from gazelab.experiment.displays.virtual import VirtualDisplay
from gazelab.experiment.screens.views import Stimulus
from gazelab.geometry import Rect
from gazelab.protocols.steps import ImageId
from gazelab.session.trials import Playback
from gazelab.stimuli.video.encoding import write_clip
from gazelab.stimuli.video.timing import Timing
from tests.experiment.clip_studies import clip_study, show

SECOND_S = np.arange(26) / 25


def steady(rate_hz, duration_s=20):
    frames = round(duration_s * rate_hz)
    return Timing(np.arange(frames) / rate_hz, frames / rate_hz, (2, 2))


@pytest.mark.parametrize(
    ("timing", "refresh_hz", "words"),
    [
        (steady(30), 60, None),
        (steady(30000 / 1001), 60, None),
        (steady(30), 59.94, None),
        (steady(60, duration_s=5), 59.94, None),
        (steady(24), 144, None),
        (steady(24), 60, "24 frames a second do not divide 60 Hz. Frames stay for 2 or 3"),
        (steady(60), 144, "multiple of 60 Hz"),
        (steady(60), 59.94, "0.1% of them are dropped"),
        (steady(120), 60, "50% of them are dropped"),
        (Timing(np.array([0, 0.04, 0.1]), 0.2, (2, 2)), 60, "the frame rate varies"),
        (Timing(np.array([0, 0.01, 0.1]), 0.2, (2, 2)), 60, "may be dropped"),
    ],
)
def test_a_rate_that_does_not_suit_the_screen_is_named(tmp_path, timing, refresh_hz, words):
    clip = Stimulus(ImageId("a", "rgb"), tmp_path, Rect(0, 0, 2, 2), timing=timing)
    notes = rate_notes([clip, clip], refresh_hz)
    assert [words in note for note in notes] == ([True] if words else [])


@pytest.mark.parametrize(
    ("task", "words"),
    [
        ({}, []),
        ({"duration_s": 1}, []),
        ({"duration_s": 5}, ["a (rgb, 1 s) will play to the end"]),
        (show(scene="{scene}", duration_s=1), []),
        (show(scene="{scene}", duration_s=0.5), ["cuts off the end of a (rgb, 1 s)"]),
        (show(scene="{scene}", duration_s=[0.5, 2]), ["cuts off", "freezes the last frame"]),
    ],
)
def test_a_duration_that_is_not_the_clips_is_named(tmp_path, task, words):
    notes = duration_notes(clip_study(tmp_path, {"a": SECOND_S}, task))
    assert all(each in note for each, note in zip(words, notes, strict=True))


def test_decoding_is_judged_by_its_slowest_stretch():
    costs_s = np.full(500, 0.004)
    assert worst_load(np.cumsum(costs_s), steady(25)) == pytest.approx(0.1)
    costs_s[200:300] = 0.06
    assert worst_load(np.cumsum(costs_s), steady(25)) == pytest.approx(1.5)


def test_check_reports_on_clips_and_a_rehearsal_counts_their_frames(tmp_path, gazelab):
    study = clip_study(tmp_path, {"a": SECOND_S, "still": None}, {"duration_s": 5})
    output = gazelab("check", tmp_path, "--files-only", "--tracker", "simulated").output
    for words in ("1 images and 1 clips", "times the speed", "do not divide 60 Hz", "to the end"):
        assert words in output
    (clips,) = clips_at_once(study)
    assert rehearse(VirtualDisplay(60), clips) == Playback(25, 0, 0)
    assert rehearse(VirtualDisplay(12.5), clips).dropped == 12


def test_a_tracker_that_sends_several_samples_at_once_is_checked(tmp_path):
    study = clip_study(tmp_path, {"a": SECOND_S}, tracker={"rate_hz": 600})
    *_, clock = check_tracker(study, "simulated", listen_s=0.5)
    assert (clock.subject, "after their time stamps" in clock.detail) == ("Clock", True)


def damaged(path):
    noise = np.random.default_rng(0).integers(0, 256, (25, 120, 160, 3), np.uint8)
    write_clip(path, noise, SECOND_S[:-1], 1)
    content = bytearray(path.read_bytes())
    content[len(content) // 2 : len(content) // 2 + 2000] = bytes(2000)
    path.write_bytes(content)


def test_a_damaged_clip_is_refused_before_anything_opens(tmp_path):
    study = clip_study(tmp_path, {"a": SECOND_S, "b": damaged})
    (failed,) = (each for each in check_files(study) if each.outcome == "failed")
    assert "b.mp4 is damaged" in failed.detail
    assert not list(check_playback(study, on_screen=False))
    options = {"group": None, "resume": False, "despite_changes": False, "answers": {}}
    unopened = lab.Lab("simulated", True, lambda *_: pytest.fail("A window was opened."))
    with pytest.raises(ProblemsError, match=r"b\.mp4 is damaged"):
        lab.run(study, "p1", unopened, ask=None, announce=print, made_room=bool, **options)
    assert not study.sessions()
