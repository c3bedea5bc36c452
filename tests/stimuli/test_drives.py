"""The built-in streets in motion, and the template that is made of them."""

import numpy as np
import pytest

from gazelab.new_study import create_study
from gazelab.stimuli.areas.regions import scene_regions
from gazelab.stimuli.demo import drives, is_untouched_demo, moving_scene, traffic
from gazelab.stimuli.video.decoding import frames_at
from tests.studies import seen_by

FRAMES_S = np.arange(80) / 20


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return create_study(tmp_path_factory.mktemp("drives") / "study", "video")


def tracks_px(study, name):
    regions = scene_regions(study.stimuli_folder, name, study.scenes[name])
    return np.array([each.edges_px(FRAMES_S) for each in regions if not each.combined])


def pixels_of(edges_px):
    left, top, right, bottom = np.round(edges_px).astype(int).clip(0)
    return slice(top, bottom), slice(left, right)


def test_everyone_sees_each_scene_once_and_each_cell_is_seen_by_one_group(study):
    seen = [seen_by(study.protocol, group) for group in "ABCD"]
    assert all(sorted(cell.scene for cell in cells) == list(study.scenes) for cells in seen)
    assert len({cell for cells in seen for cell in cells}) == 4 * len(study.scenes) == 32
    for subset in study.protocol.subsets.values():
        assert sum(len(study.scenes[name].tagged("vehicles")) for name in subset.scenes) == 8


def test_vehicles_enter_leave_and_are_hidden(study):
    seen = np.concatenate([np.isfinite(tracks_px(study, name)[..., 0]) for name in study.scenes])
    spans = np.diff(seen, prepend=False, append=False).sum(axis=1) // 2
    assert min((~seen[:, 0]).sum(), (~seen[:, -1]).sum(), (spans > 1).sum()) >= 4


def test_each_vehicle_shows_whole_and_alone_in_the_events_for_a_second(study):
    for name in study.scenes:
        frames = frames_at(study.image_path(name, "event"), range(0, 80, 2))
        tracks, clear = tracks_px(study, name)[:, ::2], 0
        for frame, boxes in zip(frames, tracks.swapaxes(0, 1), strict=True):
            cover, plain = np.zeros(drives.SHAPE, int), np.zeros(len(boxes), int)
            present = {n: pixels_of(b) for n, b in enumerate(boxes) if np.isfinite(b[0])}
            for box in present.values():
                cover[box] += 1
            for number, (rows, columns) in present.items():
                whole = columns.start > 0 and columns.start + 20 < columns.stop < drives.WIDTH
                # Of two that overlap, the one whose wheels are lower in the picture is in front.
                front = rows.stop == max(
                    r.stop
                    for r, c in present.values()
                    if c.start < columns.stop and columns.start < c.stop
                )
                alone = front or (cover[rows, columns] > 1).mean() < 0.2
                plain[number] = whole and alone and (frame[rows, columns, 1] == 0).mean() > 0.08
            clear += plain
        assert clear.min() >= 10, name


@pytest.mark.parametrize("number", [2, 7])
def test_areas_are_where_the_vehicles_are_painted(study, number, monkeypatch):
    name, usual = f"s{number:02}", drives.Drive(number)
    monkeypatch.setattr(traffic, "PAINTS", [(255, 0, 255)] * len(traffic.PAINTS))
    repainted, tracks = drives.Drive(number), tracks_px(study, name)
    numbers = range(0, 80, 8)
    for n, stored in zip(numbers, frames_at(study.image_path(name, "rgb"), numbers), strict=True):
        picture, edges_px = usual.frame(n / 20)
        assert np.abs(stored.astype(int) - picture).mean() < 3
        assert tracks[:, n] == pytest.approx(edges_px, abs=0.7, nan_ok=True)
        changed = (repainted.frame(n / 20)[0] != picture).any(axis=2)
        boxes, everywhere = [b for b in tracks[:, n] if np.isfinite(b[0])], changed.sum()
        assert all(changed[pixels_of(box)].mean() > 0.1 for box in boxes)
        for box in boxes:
            changed[pixels_of(box + np.array([-2, -2, 2, 2]))] = False
        assert changed.sum() < 0.1 * everywhere  # What peeps out from behind something.


def test_a_drive_is_the_same_every_time_and_its_edited_tracks_are_the_users(study, tmp_path):
    assert moving_scene(tmp_path, "a", 1, 0.2) == moving_scene(tmp_path, "a", 1, 0.2)
    folder, scene = study.stimuli_folder, study.scenes["s01"]
    assert is_untouched_demo(folder, scene)
    moved = {**scene.areas, "car 1": scene.areas["car 1"].scaled(1.1, 1)}
    assert not is_untouched_demo(folder, scene.revised(areas=moved))
