"""Every kind of model answers for each window of a clip, or says that it cannot."""

import numpy as np
import pytest

from gazelab.analysis.models import run_model
from gazelab.analysis.models.motion_channels import change_energies
from gazelab.errors import GazelabError
from gazelab.stimuli.video.encoding import write_clip
from tests.analysis.clip_trials import clip_study, dot_area, on_dot
from tests.models.studies import with_model

PLACES = [(x, y) for x in (60, 160, 260) for y in (50, 120, 190)]


@pytest.fixture
def study(tmp_path):
    return clip_study(tmp_path, {"dot": dot_area(tags=["dots"], visible_s=[[0, 2]])})


def windows(study, function=None, **settings):
    run = run_model(with_model(study, **settings), "m", "rgb", ["s01"], callables={"m": function})
    return list(run.maps["s01"].windows.values())


def centres_px(maps):
    return [np.average(np.arange(160), weights=each.load().sum(0)) for each in maps]


def items(places, background=60, level=200):
    frame = np.full((240, 320, 3), background, np.uint8)
    for x, y in places:
        frame[y - 8 : y + 8, x - 8 : x + 8] = level
    return frame


def saliency(folder, frame_at, seconds=1):
    times_s = np.arange(24 * seconds) / 24

    def write(path):
        write_clip(path, map(frame_at, times_s), times_s, seconds)

    return [each.load() for each in windows(clip_study(folder, {}, write=write), kind="itti-koch")]


def peaks(values):
    return np.array([values[y - 24 : y + 24, x - 24 : x + 24].max() for x, y in PLACES])


@pytest.mark.parametrize(("odd", "way"), [(0, (1, 0)), (5, (0, -1)), (7, (-1, 1))])
def test_a_moving_item_wins_among_like_still_ones(tmp_path, odd, way):
    def frame_at(time_s):
        places = np.array(PLACES)
        places[odd] += np.multiply(way, round(30 * (time_s - 0.5)))
        return items(places)

    found = peaks(*saliency(tmp_path, frame_at))
    assert found[odd] > 1.5 * np.delete(found, odd).max()


def test_a_flickering_item_wins(tmp_path):
    found = peaks(*saliency(tmp_path, lambda t: items(PLACES[int(t * 6) % 2 :])))
    assert found[0] > 1.5 * found[1:].max()


@pytest.mark.parametrize("cut_s", [1, 1.1, 0.95])
def test_a_cut_leaks_into_neither_window(tmp_path, cut_s):
    shots = items(PLACES[:2]), items(PLACES[7:], background=150, level=20)
    first, second = saliency(tmp_path / "cut", lambda t: shots[int(t >= cut_s)], seconds=2)
    for number, values in enumerate((first, second)):
        (alone,) = saliency(tmp_path / str(number), lambda t, shot=shots[number]: shot)
        assert np.abs(values - alone).max() < 0.05


def test_a_pan_is_motion_one_way_and_no_cut():
    scene = np.random.default_rng(0).random((15, 30), np.float32).repeat(4, 0).repeat(4, 1)
    flicker, right, left, *_ = change_energies([scene[:, 9 - n : 89 - n] for n in range(6)])
    assert flicker.mean() > 0.1
    assert right.sum() > 3 * left.sum()


def test_boxes_sweep_over_each_window(study):
    first, second, third = windows(study, kind="boxes", tag="dots")
    columns = np.flatnonzero(second.load().any(0))
    assert (columns[0], columns[-1]) == pytest.approx((on_dot(1)[0] - 8, on_dot(2)[0] + 8), abs=3)
    assert centres_px([first]) == pytest.approx([on_dot(0.5)[0]], abs=1.5)
    assert third.reason == "No area tagged dots is in view."
    unknown = run_model(with_model(study, kind="boxes", tag="dot"), "m", "rgb", ["s01"])
    assert "No area has the tag dot." in unknown.unavailable


def test_a_function_sees_the_frames_of_each_window(study):
    maps = windows(study, lambda rgb: rgb[..., 0] > 200, kind="callable")
    assert centres_px(maps) == pytest.approx(on_dot([0.5, 1.5, 2.5])[0], abs=1.5)
    assert np.ptp(np.flatnonzero(maps[1].load().any(0))) > 50  # A trail: the dot is 20 wide.


def test_a_folder_needs_a_map_for_each_frame(study):
    (frames := study.folder / "maps" / "s01").mkdir(parents=True)
    np.save(study.folder / "maps" / "s01.npy", np.ones((12, 16)))
    for number in range(75):
        values = np.zeros((12, 16))
        values[:, 2 + 5 * (number // 25)] = 1
        np.save(frames / f"frame{number + 1}.npy", values)
    found = centres_px(windows(study, kind="folder", path="maps"))
    assert found == pytest.approx([24.5, 74.5, 124.5], abs=0.5)
    (frames / "frame75.npy").unlink()
    with pytest.raises(GazelabError, match="74 numbered maps, and its clip 75 frames"):
        windows(study, kind="folder", path="maps")
    frames.rename(frames.with_name("other"))
    assert "a map for each frame" in windows(study, kind="folder", path="maps")[0].reason


def test_rvt_and_a_file_of_still_boxes_refuse_clips(study):
    (study.folder / "boxes.csv").write_text("scene,x,y,w,h\ns01,5,5,20,20\n")
    for settings, words in (
        ({"kind": "boxes", "source": "Mine"}, "this is a clip"),
        ({"kind": "rvt"}, "RVT is not run on clips"),
    ):
        run = run_model(with_model(study, path="boxes.csv", **settings), "m", "rgb", ["s01"])
        assert words in run.maps["s01"].reason
        assert not run.maps["s01"].load().any()
