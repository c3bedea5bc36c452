"""The maps of a clip's windows, from gaze that is known."""

from dataclasses import replace

import numpy as np
import pytest

from gazelab.analysis.dataset import prepare_dataset
from gazelab.analysis.maps.human_maps import human_maps
from gazelab.analysis.maps.windows import windows_of
from gazelab.protocols.schema.conditions import Condition
from tests.analysis.clip_trials import SIZE, add_viewing, clip_study, clip_trial, flips, on_dot

VIEWERS = Condition(task="free_viewing", modality="rgb")


@pytest.fixture
def study(tmp_path):
    return clip_study(tmp_path, {})


def maps_of(study, **settings):
    protocol = study.protocol.revised(analysis=study.protocol.analysis.revised(**settings))
    dataset = prepare_dataset(replace(study, protocol=protocol))
    return human_maps(dataset, protocol.analysis)[VIEWERS]["s01"].windows


def centre_px(human):
    values = human.load()
    return np.average(np.arange(SIZE[0]), weights=values.sum(0))


def follows(number, time_s):
    return on_dot(time_s.clip(0))


def test_windows_cover_any_clip_once_and_none_is_short():
    for duration_s, window_s in np.random.default_rng(0).uniform(0.1, [60, 5], (200, 2)):
        starts_s, ends_s = np.transpose(windows_of(duration_s, window_s))
        assert (starts_s[0], ends_s[-1]) == pytest.approx((0, duration_s), abs=1e-6)
        assert np.array_equal(starts_s[1:], ends_s[:-1])
        assert min(duration_s, window_s / 2) - 1e-5 <= (ends_s - starts_s).min()
        assert (ends_s - starts_s).max() <= 1.5 * window_s + 1e-5


@pytest.mark.parametrize("weight", ["duration", "count"])
def test_pursuit_leaves_an_even_trail_in_each_window(study, weight):
    add_viewing(study, "p1", [clip_trial(1)], follows)
    maps = maps_of(study, weight=weight)
    assert list(maps) == [(0, 1), (1, 2), (2, 3)]
    assert centre_px(maps[1, 2]) == pytest.approx(on_dot(1.5)[0], abs=1)
    row = maps[1, 2].load()[SIZE[1] // 2]
    at = [row[round(on_dot(time_s)[0])] / row.max() for time_s in (0.5, 1.3, 1.5, 1.7, 2.5)]
    assert at == pytest.approx([0, 1, 1, 1, 0], abs=0.06)


def test_windows_keep_to_the_frames_that_were_on_show(study):
    """The screen stalls on the frame of 0.8 s for a second, and the gaze stays on its dot."""

    def gaze(number, time_s):
        return on_dot(np.where((time_s > 0.8) & (time_s < 1.8), 0.8, time_s.clip(0)))

    add_viewing(study, "p1", [clip_trial(1)], gaze, [flips(1, stall_s=(0.8, 1.8))])
    assert centre_px(maps_of(study)[1, 2]) == pytest.approx(on_dot(1.9)[0], abs=3)


def test_gaze_on_a_held_last_frame_is_in_no_window(study):
    def gaze(number, time_s):
        return on_dot(np.where(time_s > 3.05, 0, time_s.clip(0)))

    add_viewing(study, "p1", [clip_trial(1, duration_s=4.5)], gaze)
    assert centre_px(maps_of(study)[2, 3]) == pytest.approx(on_dot(2.5)[0], abs=1.5)


def test_a_viewer_needs_half_of_a_window_and_a_window_half_of_the_viewers(study):
    for number, duration_s in enumerate((3, 2.4, 1.6, 1.4)):
        add_viewing(study, f"p{number}", [clip_trial(1, duration_s=duration_s)], follows)
    viewers = {window: each.participants for window, each in maps_of(study).items()}
    assert viewers == {(0, 1): ("p0", "p1", "p2", "p3"), (1, 2): ("p0", "p1", "p2")}


def test_the_fixation_that_the_cross_left_is_not_mapped(study):
    add_viewing(study, "p1", [clip_trial(1)], lambda _, t: (np.where(t < 0.5, 80, 30), 60))
    assert centre_px(maps_of(study)[0, 1]) == pytest.approx(30, abs=1)
    assert centre_px(maps_of(study, keep_onset_fixation=True)[0, 1]) == pytest.approx(55, abs=3)
