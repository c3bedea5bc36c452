import zipfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.errors import GazelabError
from gazelab.stimuli.clips import EventClip, stretch_grid
from gazelab.stimuli.frames import event_frame
from gazelab.stimuli.simulated_events import CONTRAST, events_between, photo_events


def random_clip(seed, count, gap_us=10):
    rng = np.random.default_rng(seed)
    t_us = 58_000_000_000 + np.cumsum(rng.integers(gap_us, size=count))
    x, y, p = (rng.integers(most, size=count) for most in (7, 5, 2))
    return EventClip(
        x, y, t_us, p, (5, 7), int(t_us.max(initial=0)) + 1, stretch_grid((5, 7), (10, 21))
    )


@pytest.mark.parametrize("kind", [np.uint16, np.int16, np.int64, np.uint64])
def test_the_last_event_of_a_pixel_wins(kind):
    rng = np.random.default_rng(0)
    x, y, p = (rng.integers(most, size=100_000) for most in (400, 300, 2))
    expected = np.full((300, 400, 3), 255)
    for column, row, on in zip(x, y, p, strict=True):
        expected[row, column] = (0, 0, 255) if on else (255, 0, 0)
    for polarity in (p, p.astype(bool), 2 * p - 1):
        frame = event_frame(x.astype(kind), y.astype(kind), polarity, shape=(300, 400))
        assert np.array_equal(frame, expected)


@pytest.mark.parametrize(("x", "y"), [(7, 0), (-1, 1), (0, 5)])
def test_an_event_off_the_sensor_never_wraps_to_another_row(x, y):
    with pytest.raises(GazelabError, match="outside a sensor of 7x5"):
        event_frame(np.array([x]), np.array([y]), np.array([1]), shape=(5, 7))


@given(st.integers(0, 99), st.integers(0, 50), st.sampled_from([1, 300, 2**40]))
def test_a_clip_comes_back_as_it_was_saved(tmp_path_factory, seed, count, gap_us):
    clip, path = random_clip(seed, count, gap_us), tmp_path_factory.getbasetemp() / "clip.npz"
    clip.save(path)
    for name, value in vars(EventClip.load(path)).items():
        assert np.array_equal(value, getattr(clip, name)), name


def test_the_sensor_s_outer_edges_are_the_scene_s():
    x, y = random_clip(0, 0).to_scene_px([-0.5, 3, 6.5], [-0.5, 2, 4.5])
    assert x == pytest.approx([-0.5, 10, 20.5])
    assert y == pytest.approx([-0.5, 4.5, 9.5])


@pytest.mark.parametrize(
    "change",
    [
        {"x": np.array([None] * 9)},
        {"x": np.full(9, 7, np.uint16)},
        {"p": np.zeros(3, np.uint8)},
        {"header": np.array([2, 5, 7, 0, 0])},
        {"header": np.array([1, 10**9, 7, 0, 0])},
        {"grid_px": np.zeros(3)},
    ],
)
def test_a_wrong_clip_is_refused(tmp_path, change):
    random_clip(0, 9).save(path := tmp_path / "clip.npz")
    with np.load(path) as saved:
        arrays = dict(saved) | change
    np.savez(path, **arrays)
    with pytest.raises(GazelabError, match="cannot be read as an event clip"):
        EventClip.load(path)


def test_a_clip_past_the_limit_is_refused_before_it_is_unpacked(tmp_path):
    with zipfile.ZipFile(tmp_path / "clip.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("x.npy", bytes(1001))
        archive.getinfo("x.npy").file_size = 10**9  # Which the archive's directory then claims.
    with pytest.raises(GazelabError, match="past the limit"):
        EventClip.load(tmp_path / "clip.npz")


def test_simulated_events_count_steps_of_log_brightness():
    before, after = np.full((2, 100, 100), 84, np.uint8)
    after[:, :30], after[:, 70:] = 184, 34  # With the offset of 16: twice and half as bright.
    clip = events_between(before, after, window_us=50_000, scene_shape=(100, 100))
    assert clip.p[clip.x < 30].mean() > 0.99
    assert clip.p[clip.x >= 70].mean() < 0.01
    assert (clip.x < 30).sum() / 3000 == pytest.approx(np.log(2) / CONTRAST, abs=0.2)
    assert ((clip.x >= 30) & (clip.x < 70)).sum() < 20
    assert (np.diff(clip.t_us) >= 0).all()
    assert 0 <= clip.t_us[0] < clip.t_us[-1] < clip.end_us


@given(st.integers(20, 1200), st.integers(20, 880))
def test_a_photograph_s_events_lie_on_its_edges_everywhere(left, top):
    rgb = np.full((960, 1280, 3), 40, np.uint8)
    rgb[top : top + 60, left : left + 60] = 220
    clip = photo_events(rgb, 50_000)
    x, y = clip.to_scene_px(clip.x, clip.y)
    on_edge = abs(np.maximum(abs(x - left - 29.5), abs(y - top - 29.5)) - 30) < 7
    assert on_edge.sum() > 200
    assert (~on_edge).sum() <= 0.002 * 640 * 480 + 1
