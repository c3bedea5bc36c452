import shutil
import subprocess
import sys
from typing import get_args

import numpy as np
import pytest

from gazelab.analysis.cache import Cache
from gazelab.analysis.models import itti_koch, run_model
from gazelab.errors import GazelabError
from gazelab.protocols.schema.models import ModelKind
from gazelab.stimuli.images import read_rgb
from tests.models.studies import clip_of, one_map, with_model, with_scene


@pytest.fixture
def study(study):
    return with_model(study, kind="itti-koch")


def test_a_map_is_computed_once_and_equals_the_public_function(study):
    expected, first = itti_koch(read_rgb(study.image_path("s01", "rgb"))), one_map(study)
    study.image_path("s01", "rgb").unlink()
    assert one_map(study) == first
    np.testing.assert_allclose(one_map(study).load(), expected, atol=1 / 255)


def test_a_map_serves_another_environment(study, monkeypatch):
    expected = one_map(study).load()
    study.image_path("s01", "rgb").unlink()
    monkeypatch.setattr(np, "__version__", "99")
    np.testing.assert_allclose(one_map(study).load(), expected, atol=1 / 255)


def test_a_new_image_gets_a_new_map(study):
    before = one_map(study)
    after = one_map(with_scene(study, "s01", np.zeros((120, 160, 3))))
    assert before.key != after.key
    assert before.load().any()
    assert not after.load().any()
    assert "no contrast" in after.reason


def test_an_image_swapped_behind_the_list_is_not_cached_under_its_hash(study):
    shutil.copy(study.image_path("s02", "rgb"), study.image_path("s01", "rgb"))
    with pytest.raises(GazelabError, match="not the image that was added"):
        one_map(study)


def test_a_map_outlives_the_results_folder(study):
    expected = (found := one_map(study)).load()
    shutil.rmtree(study.results_folder)
    np.testing.assert_array_equal(found.load(), expected)


def test_no_damaged_byte_changes_what_comes_back(tmp_path):
    def plain(arrays):
        return {name: values.tolist() for name, values in arrays.items()}

    cache, arrays = Cache(tmp_path), {"why": np.array("so"), "values": np.float32([[1, 2], [3, 4]])}
    cache.get(("key",), lambda: arrays)
    (path,) = tmp_path.iterdir()
    whole = path.read_bytes()
    for at, byte in enumerate(whole):
        for damaged in whole[:at], whole[:at] + bytes([byte ^ 1]) + whole[at + 1 :]:
            path.write_bytes(damaged)
            assert plain(cache.get(("key",), lambda: arrays)) == plain(arrays)
    assert plain(cache.get(("key",), pytest.fail)) == plain(arrays)


def test_an_entry_that_windows_will_not_replace_is_no_error(tmp_path, monkeypatch):
    def refuse(*paths):
        raise PermissionError

    monkeypatch.setattr(type(tmp_path), "replace", refuse)
    assert Cache(tmp_path).get(("key",), lambda: {"a": np.array(3)}) == {"a": 3}
    assert not list(tmp_path.iterdir())


def test_progress_counts_scenes(study):
    calls = []
    run_model(study, "m", "rgb", ["s01", "s02"], progress=lambda *call: calls.append(call[1:]))
    assert calls == [(0, 2), (1, 2), (2, 2)]


def test_an_unknown_model_is_named(study):
    with pytest.raises(GazelabError, match="Did you mean detr"):
        run_model(study, "detrr", "rgb", ["s01"])


@pytest.mark.parametrize("kind", get_args(ModelKind))
def test_every_kind_has_a_file_that_runs_it_and_labels_it(study, kind):
    run = run_model(with_model(study, kind=kind, path="absent", source="Mine"), "m", "rgb", [])
    assert run.label


def test_importing_the_models_leaves_torch_alone():
    code = "import sys, gazelab.analysis.models; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("kind", ["detr", "rvt"])
def test_a_missing_extra_gives_the_install_command(study, monkeypatch, kind):
    monkeypatch.setitem(sys.modules, f"gazelab.analysis.models.{kind}_detector", None)
    study = with_scene(study, "s01", np.zeros((120, 160, 3)), clip_of([]))
    study = with_model(study, kind=kind, path="protocol.yaml" if kind == "rvt" else None)
    run = run_model(study, "m", "event", ["s01"])
    assert not run.maps
    assert 'pip install ".[models]"' in run.unavailable
