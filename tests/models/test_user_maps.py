import gc
import tempfile

import numpy as np
import pytest
from PIL import Image

from gazelab.analysis.models import run_model
from gazelab.errors import GazelabError
from tests.models.studies import one_map, with_model

RAMP = np.tile(np.arange(160, dtype=np.uint8), (120, 1))


@pytest.fixture
def maps(study):
    """Saves a file in the folder of maps, and gives the study."""
    (study.folder / "my maps" / "RGB").mkdir(parents=True)
    study = with_model(study, kind="folder", path="my maps")

    def save(name, values):
        path = study.folder / "my maps" / name
        write = {".npy": np.save, ".npz": np.savez_compressed}.get(path.suffix)
        write(path, values) if write else Image.fromarray(values).save(path)
        return study

    return save


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("s01.npy", RAMP / 7),
        ("s01.npy", RAMP[None, :, :, None]),
        ("s01.npz", np.asfortranarray(RAMP)),
        ("S01.PNG", RAMP),
        ("s01_rgb.png", RAMP.astype(np.uint16) * 3),
        ("RGB/s01.tif", np.float32(RAMP / 1000)),
        ("s01.bmp", np.dstack([RAMP] * 3)),
        ("s01.npy", RAMP * 1e-60),
    ],
)
def test_a_map_is_read_however_it_was_saved(maps, name, values):
    found = one_map(maps(name, values))
    loaded = found.load()
    assert (found.on_grid((120, 160)).dtype, found.boxes, found.reason) == (np.float32, None, None)
    assert loaded.dtype == np.float32
    np.testing.assert_allclose(loaded / loaded.max(), RAMP / 159, rtol=1e-5)


def test_a_modality_s_own_map_wins_and_a_missing_one_has_a_reason(maps):
    maps("s01.png", RAMP)
    study = maps("s01_event.png", RAMP[:, ::-1])
    assert one_map(study).load()[0, 0] == 0
    assert one_map(study, modality="event").load()[0, 0] == 159
    assert "no map named s02" in one_map(study, "s02").reason
    assert not one_map(study, "s02").load().any()


def test_a_changed_file_is_read_again(maps):
    before, after = one_map(maps("s01.png", RAMP)), one_map(maps("s01.png", RAMP * 0))
    assert before.key != after.key
    assert "zero everywhere" in after.reason


def test_a_small_mask_stays_a_mask(maps):
    found = one_map(maps("s01.png", np.uint8([[0, 255, 0, 0]] * 3)))
    assert found.on_grid((120, 160)).dtype == bool
    np.testing.assert_array_equal(found.load(), RAMP // 40 == 1)


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("s01.npy", RAMP.T, "120x160 pixels and its scene 160x120"),
        ("s01.npy", RAMP - 1.0, "cannot be negative"),
        ("s01.npy", RAMP * np.nan, "NaN"),
        ("s01.npy", np.array([{}]), "not an array of numbers"),
        ("s01.npz", np.array([{}]), "not an array of numbers"),
        ("s01.npy", np.broadcast_to(False, (8001, 8000)), "past the limit"),
        ("s01.png", np.dstack([RAMP, RAMP, RAMP * 0]), "colour"),
    ],
)
def test_what_is_no_map_of_the_scene_is_refused(maps, name, values, message):
    with pytest.raises(GazelabError, match=f"{name}.*{message}"):
        one_map(maps(name, values))


def test_two_maps_of_one_scene_are_refused(maps):
    maps("s01.png", RAMP)
    with pytest.raises(GazelabError, match="Keep one"):
        one_map(maps("s01.npy", RAMP))


def test_the_folder_must_be_in_the_study(study):
    run = run_model(with_model(study, kind="folder", path="absent"), "m", "rgb", ["s01"])
    assert "models.m.path" in run.unavailable
    with pytest.raises(GazelabError, match="lies outside"):
        one_map(with_model(study, kind="folder", path=".."))


def test_a_function_is_given_the_image_and_is_never_cached(study):
    study = with_model(study, kind="callable")
    blue, red = (one_map(study, callables={"m": lambda rgb, c=c: rgb[..., c]}) for c in (2, 0))
    box = study.scenes["s01"].areas["vehicle 1"].rectangle
    assert blue.on_grid((120, 160)).dtype == bool
    assert blue.load().sum() == box.width_px * box.height_px
    np.testing.assert_array_equal(red.load(), 1 - blue.load())
    assert red.key != blue.key


def test_a_function_s_maps_leave_no_files(study, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    found = one_map(with_model(study, kind="callable"), callables={"m": lambda rgb: RAMP})
    gc.collect()
    np.testing.assert_array_equal(found.load(), RAMP)
    del found
    gc.collect()
    assert list(tmp_path.iterdir()) == [study.folder]


def test_a_function_that_is_absent_or_wrong_is_explained(study):
    study = with_model(study, kind="callable")
    assert "models={'m': function}" in run_model(study, "m", "rgb", ["s01"]).unavailable
    with pytest.raises(GazelabError, match="Model m, scene s01: A map is a"):
        one_map(study, callables={"m": lambda rgb: rgb})
