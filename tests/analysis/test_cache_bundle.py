from contextlib import suppress

import numpy as np
import pytest

from gazelab.analysis.cache import Cache


def computed(folder, *keys, prune=False, code="1"):
    """The keys that one run had to compute."""
    cache, missed = Cache(folder, code), []
    with cache.bundle("small") as small:
        for key in keys:
            found = small.get((key,), lambda k=key: missed.append(k) or {"n": np.array([k])})
            assert found["n"].tolist() == [key]
    if prune:
        cache.prune()
    return missed


def test_entries_share_a_file_and_stay_until_they_are_pruned(tmp_path):
    assert computed(tmp_path, 1, 2, 1) == [1, 2]
    assert computed(tmp_path, 2, 3) == [3]
    assert computed(tmp_path, 1, 3, prune=True) == []
    assert computed(tmp_path, 1, 2, 3) == [2]
    assert computed(tmp_path, 1, code="2", prune=True) == [1]
    (file,) = tmp_path.iterdir()
    file.write_bytes(file.read_bytes()[:-1])
    assert computed(tmp_path, 1, code="2") == [1]


def test_an_interrupted_run_keeps_its_work(tmp_path):
    with suppress(KeyboardInterrupt), Cache(tmp_path, "1").bundle("small") as small:
        small.get((1,), lambda: {"n": np.array([1])})
        raise KeyboardInterrupt
    assert computed(tmp_path, 1) == []


def test_every_kind_of_array_comes_back_as_it_was(tmp_path):
    arrays = {
        "records": np.array([(1, 2.5)], [("trial", "i8"), ("loss", "f4")]),
        "columns": np.arange(6.0).reshape(2, 3).T,
        "none": np.empty((0, 4), bool),
        "no text": np.array(""),
        "text": np.array(["é\n", "ab"]),
    }
    Cache(tmp_path).get((), lambda: arrays)
    found = Cache(tmp_path).get((), pytest.fail)
    for name, values in arrays.items():
        np.testing.assert_array_equal(found[name], values, strict=True)
        assert found[name].flags.writeable
