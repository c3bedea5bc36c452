from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from gazelab.analysis.models import run_model
from gazelab.analysis.models.rvt_model import histograms
from tests.models.studies import clip_of, one_map, with_model


def cells(histogram):
    return {tuple(at): histogram[tuple(at)] for at in np.argwhere(histogram).tolist()}


@given(st.lists(st.tuples(*(st.integers(0, most) for most in (49_999, 3, 2, 1))), min_size=1))
def test_the_histogram_counts_by_polarity_and_bin(events):
    first, last = min(events)[0], max(events)[0]
    counts = Counter(
        (10 * p + min(9, 10 * (t - first) // max(1, last - first)), y, x) for t, x, y, p in events
    )
    (histogram,) = histograms(clip_of(events, (3, 4)))
    assert histogram.shape == (20, 3, 4)
    assert cells(histogram) == {cell: min(count, 10) for cell, count in counts.items()}


def test_a_hot_pixel_is_clipped_and_does_not_wrap():
    (histogram,) = histograms(clip_of([(5, 159, 119, 1)] * 257))
    assert cells(histogram) == {(10, 119, 159): 10}


def test_windows_are_counted_back_from_the_end():
    end_us = 2**40
    ages_us = [150_000, 50_001, 50_000]
    clip = clip_of([(end_us - age, x, 0, 0) for x, age in enumerate(ages_us)], end_us=end_us)
    assert [cells(window) for window in histograms(clip)] == [{(0, 0, x): 1} for x in range(3)]


def test_no_events_are_one_empty_window():
    assert [cells(window) for window in histograms(clip_of([]))] == [{}]


def test_thinning_keeps_the_odd_pixels():
    (histogram,) = histograms(clip_of([(0, 4, 6, 0), (0, 5, 6, 0), (0, 5, 7, 0)]), thinning=2)
    assert (histogram.shape, cells(histogram)) == ((20, 60, 80), {(0, 3, 2): 1})


def test_without_a_checkpoint_rvt_does_not_run(study):
    for path in None, "absent.ckpt":
        run = run_model(with_model(study, kind="rvt", path=path), "m", "event", ["s01"])
        assert not run.maps
        assert "set models.m.path" in run.unavailable


def test_the_label_does_not_give_away_a_home_folder(study):
    for path in "/home/lab/b.ckpt", "C:\\Users\\lab\\b.ckpt", "~/b.ckpt":
        run = run_model(with_model(study, kind="rvt", path=path), "m", "event", [])
        assert run.label == "RVT (b.ckpt)"


def test_a_scene_without_events_says_so(study):
    found = one_map(with_model(study, kind="rvt", path="protocol.yaml"), modality="event")
    assert "RVT reads events" in found.reason
    assert found.boxes is None
