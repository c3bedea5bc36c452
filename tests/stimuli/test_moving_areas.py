"""Areas with keyframes and spans: their geometry, their tracks and their mistakes."""

from pathlib import Path

import numpy as np
import pytest
from pydantic import ValidationError

from gazelab.errors import GazelabError
from gazelab.stimuli.areas import Area
from gazelab.stimuli.areas.regions import area_problems, bounds, scene_regions
from gazelab.stimuli.areas.tracks import tracked_area
from gazelab.stimuli.scenes import Clip, Scene, SceneImage, read_scenes, write_scenes

TIMES_S = np.arange(50) / 25
TRIANGLE = {"polygon_px": [(0, 0), (9, 0), (0, 9)]}


def box(left=10, top=10, width=20, height=20, kind="rectangle"):
    return {kind: {"left_px": left, "top_px": top, "width_px": width, "height_px": height}}


def moving(*shapes, step_s=1, **more):
    keyframes = [{"time_s": n * step_s, **shape} for n, shape in enumerate(shapes)]
    return Area.model_validate({"keyframes": keyframes, **more})


def scene(clip=Clip(frames=50, duration_s=2), **areas):  # noqa: B008
    images = {"rgb": SceneImage(file="a.mp4", sha256="0", clip=clip)}
    return Scene(source="test", width_px=160, height_px=120, images=images, areas=areas)


def region(area):
    return scene_regions(Path(), "s01", scene(a=area))[0]


def random_shape(random, kind):
    left, top = random.uniform(-70, 170, 2)
    if kind == "shapes":
        return {"shapes": [random_shape(random, each) for each in ("ellipse", "polygon_px")]}
    if kind == "polygon_px":
        return {kind: np.add((left, top), random.uniform(0, 70, (5, 2))).tolist()}
    return box(left, top, *random.uniform(10, 70, 2), kind)


@pytest.mark.parametrize("kind", ["rectangle", "ellipse", "polygon_px", "shapes"])
def test_all_frames_at_once_give_what_each_frames_still_shape_does(kind):
    random = np.random.default_rng(len(kind))
    shapes = [random_shape(random, kind) for _ in range(9)]
    area = moving(*shapes, step_s=0.2, visible_s=[(0, 0.7), (0.9, 2)])
    x, y = random.uniform(0, 119, (2, len(TIMES_S), 40))
    found = region(area).distance(x.ravel(), y.ravel(), 30, TIMES_S.repeat(40)).reshape(x.shape)
    visible = []
    for row, time_s in enumerate(TIMES_S):
        wanted = np.full(40, np.inf)
        parts = still.parts if (still := area.at(time_s)) else ()
        seen = [p for p in parts if not area_problems(Path(), {"s": scene(a=Area.of([p]))})]
        if seen:
            wanted = region(Area.of(seen)).distance(x[row], y[row])
        assert found[row].clip(max=30) == pytest.approx(wanted.clip(max=30), abs=1e-6)
        visible.append(bool(seen))
    assert region(area).visible(TIMES_S).tolist() == visible
    assert 5 < sum(visible) < 45


def test_it_moves_evenly_and_rests_before_and_after():
    area = Area(keyframes=[{"time_s": 0.5, **box(0)}, {"time_s": 1.5, **box(100, 30, 40)}])
    found = [area.at(time_s).rectangle.numbers for time_s in (0, 0.75, 2)]
    assert found == [(0, 10, 20, 20), (25, 15, 25, 20), (100, 30, 40, 20)]
    assert area.scaled(2, 3).at(0.75).rectangle.numbers == (50, 45, 50, 60)
    assert region(area).edges_px([0.75]).tolist() == [[25, 15, 50, 35]]


def test_an_area_beyond_the_edge_is_not_within_the_margin():
    there_and_back = region(moving(box(150), box(161), box(150)))
    assert there_and_back.visible([0, 1, 2]).tolist() == [True, False, True]
    x, y = np.full(3, 159.0), np.full(3, 20.0)
    assert there_and_back.distance(x, y, 10, [0, 1, np.nan]).tolist() == [0, np.inf, np.inf]
    assert there_and_back.at(1) is None


def test_a_polygon_around_the_whole_image_is_visible():
    around = moving({"polygon_px": [(-900, -9), (900, -9), (0, 900)]})
    assert region(around).visible([0]).all()


def test_times_that_are_rounded_to_milliseconds_mean_their_frames():
    area = Area.model_validate({**box(), "visible_s": [0.067, 0.167]})
    assert np.flatnonzero(region(area).visible(np.arange(9) / 30)).tolist() == [2, 3, 4]


def test_what_needs_one_place_says_that_the_area_moves():
    area = moving(box(), box(50))
    for use in (
        lambda: area.parts,
        lambda: region(area).pieces,
        lambda: region(area).distance(np.zeros(1), np.zeros(1)),
        lambda: bounds(Path(), scene(), area),
    ):
        with pytest.raises(GazelabError, match="moves"):
            use()


def test_a_list_of_scenes_keeps_it(tmp_path):
    scenes = {"s01": scene(a=moving({"shapes": [box(), TRIANGLE]}, visible_s=[0, 1], tags="cars"))}
    write_scenes(tmp_path, scenes)
    assert read_scenes(tmp_path) == scenes


@pytest.mark.parametrize("seed", range(3))
def test_a_track_keeps_few_keyframes_within_half_a_pixel(seed):
    random = np.random.default_rng(seed)
    times_s = np.delete(np.arange(200) / 25, range(60, 70))
    boxes = 50 + 30 * np.sin(times_s[:, None] * random.uniform(0.3, 1, 4))
    area = tracked_area(times_s, boxes)
    errors = np.array([area.at(time_s).rectangle.numbers for time_s in times_s]) - boxes
    assert np.abs([errors[:, :2], errors[:, :2] + errors[:, 2:]]).max() <= 0.5
    assert len(area.keyframes) < 40
    assert area.visible_s == ((0, 2.4), (2.8, 8))


@pytest.mark.parametrize(
    ("shapes", "more", "message"),
    [
        ([box(), box(kind="ellipse")], {}, "a rectangle at 0 s cannot turn into an ellipse at 1 s"),
        ([TRIANGLE, {"polygon_px": [(0, 0)] * 4}], {}, "3 corners at 0 s cannot turn into"),
        ([{"mask": "a.png"}], {}, "a mask cannot move"),
        ([box(), box()], {"step_s": 0}, "in the order of time"),
        ([box()], {"visible_s": [1, 1]}, "does not end after it begins"),
        ([box()], {"visible_s": [[0, 1], [0.5, 2]]}, "without overlap"),
        ([box()], box(), "exactly one of these"),
    ],
)
def test_mistakes_in_an_area(shapes, more, message):
    with pytest.raises(ValidationError, match=message):
        moving(*shapes, **more)


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (scene(None, a=moving(box())), "it has keyframes, but there is no clip"),
        (scene(a=moving(box(), box(), step_s=1900)), "first frame, not milliseconds."),
        (scene(a=moving(box(), box(), step_s=49)), "first frame, not frames."),
        (scene(a=moving(box(), visible_s=[1, 2.5])), "reach 2.5 s, but the clip ends at 2 s"),
        (scene(a=moving(box(), visible_s=[2, 2.05])), "only when the clip has ended"),
        (scene(a=moving(box(), box(900), visible_s=[1, 2])), "never on the 160x120 image"),
        (scene(a=moving(box(0.1, 0.1, 0.2, 0.2))), "not shares of the image"),
        (scene().sharing({"a": moving(box(), box(), step_s=1900)}), "shared.areas.a: its times"),
    ],
)
def test_mistakes_that_only_the_scene_shows(faulty, message):
    (problem,) = area_problems(Path(), {"s01": faulty})
    assert message in problem
