"""Drawing areas that move, with real pointer and key events on clips of numbered frames."""

import numpy as np
import pytest
from PIL import Image

from gazelab.analysis import import_areas
from gazelab.analysis.areas.outline_proposals import OutlineProposer
from gazelab.files import sha256
from gazelab.stimuli.areas import Area, SharedAreas
from gazelab.stimuli.areas.regions import usable_regions
from gazelab.stimuli.areas.shapes import AreaShape
from gazelab.stimuli.scenes import SceneImage, read_scenes, write_scenes
from gazelab.stimuli.video.decoding import frame_of
from gazelab.study.area_edits import AreaEdit, edit_areas
from tests.analysis.clip_trials import add_viewing, box, clip_study, clip_trial, on_dot
from tests.app.drawing import Hand, saved_areas
from tests.videos import clip_image, make_clip_study, number_in, numbered_clip

Keys = pytest.importorskip("selenium.webdriver").Keys
pytestmark = pytest.mark.browser

_FRAME = """
const canvas = document.getElementById("frame");
const {data} = canvas.getContext("2d").getImageData(0, canvas.height >> 1, canvas.width, 1);
return canvas.hidden ? null : [...data];
"""
_DRAWN = """
const [frame, stage] = ["frame", "canvas"].map((id) => document.getElementById(id).getBoundingClientRect());
const zoom = frame.width / 160;
const points = arguments[0].map(([x, y]) => new DOMPoint(frame.x - stage.x + x * zoom, frame.y - stage.y + y * zoom));
return [...document.querySelectorAll("#overlay .shape:not(.absent)")].map((path) => {
  const {x, y, width, height} = path.getBBox();
  const [left, top] = [x + stage.x - frame.x, y + stage.y - frame.y];
  const edges = [left, top, left + width, top + height].map((px) => px / zoom);
  return [Number(path.dataset.area), edges, points.map((point) => path.isPointInFill(point))];
});
"""  # noqa: E501


def numbered_study(folder, areas=None):
    """Clips of 160 x 120 pixels, and 50 frames in 2 s."""
    return make_clip_study(folder / "study", lambda path: numbered_clip(path, 50), areas=areas)


def track(*times_and_x, **more):
    keyframes = [{"time_s": time_s, **box(x_px, 60)} for time_s, x_px in times_and_x]
    return Area.model_validate({"keyframes": keyframes, **more})


def path_of(area):
    return [(each.time_s, each.parts[0].numbers[0] + 8) for each in area.keyframes]


def sees(hand, frame):
    """Wait until the picture on the stage is the one with this number."""

    def number():
        row = hand.tab.browser.execute_script(_FRAME)
        return row and number_in(np.reshape(row, (1, -1, 4)))

    hand.tab.until(lambda: number() == frame)


def on_stage(hand, *points):
    picture = hand.tab.find("#frame").rect
    scaled = np.multiply(points, picture["width"] / 160)
    return np.add(scaled, (picture["x"], picture["y"])).round().astype(int).tolist()


def on_timeline(hand, row, *times_s, lower_px=0):
    """Row -1 is the ruler."""
    canvas = hand.tab.find("#tracks-canvas").rect
    left = np.clip(0.16 * canvas["width"], 100, 190)
    across = canvas["x"] + left + np.divide(times_s, 2) * (canvas["width"] - 10 - left)
    return [(round(x), round(canvas["y"] + 39 + 22 * row + lower_px)) for x in across]


def random_area(random, times_s, size=(160, 120)):
    """Its times are those of frames, those rounded to milliseconds, and any between."""

    def times(count):
        frames = random.choice(times_s, count, replace=False)
        ways = frames, frames.round(3), random.uniform(0, times_s[-1], count)
        return np.unique(ways[random.integers(3)]).tolist()

    def shape(kind):
        middle = random.uniform(0.1, 0.9, 2) * size
        if kind < 3:
            left, top, width, height = (*middle - 12, *random.uniform(15, 70, 2))
            sides = {"left_px": left, "top_px": top, "width_px": width, "height_px": height}
            return {"ellipse" if kind == 1 else "rectangle": sides}
        return {"polygon_px": (middle + random.uniform(-40, 40, (kind, 2))).tolist()}

    kinds = random.choice([0, 1, 1, 3, 6], random.integers(1, 3))
    keyframes = [
        {"time_s": time_s, "shapes": [shape(kind) for kind in kinds]}
        for time_s in times(random.integers(1, 6))
    ]
    spans_s = np.reshape(times(2 * random.integers(3)), (-1, 2)).tolist() or None
    moves = (
        {"keyframes": keyframes} if random.random() < 0.85 else {"shapes": keyframes[0]["shapes"]}
    )
    return Area.model_validate({**moves, "visible_s": spans_s})


def test_what_is_drawn_on_each_frame_is_what_the_analysis_measures(open_areas, tmp_path):
    random = np.random.default_rng(5)
    uneven_s = np.r_[0, random.choice([1, 1, 2, 3], 13).cumsum()] / 30
    study = make_clip_study(tmp_path / "study", lambda path: numbered_clip(path, times_s=uneven_s))
    times_s = study.timing("s01", "rgb").times_s
    own = {f"own {n}": random_area(random, times_s) for n in range(24)}
    shared = {f"shared {n}": random_area(random, times_s, (320, 160)) for n in range(6)}
    scenes = {**study.scenes, "s01": study.scenes["s01"].revised(areas=own)}
    folder = study.stimuli_folder
    write_scenes(folder, scenes, SharedAreas(width_px=320, height_px=160, areas=shared))
    regions, problems = usable_regions(folder, "s01", read_scenes(folder)["s01"])
    assert (problems, len(regions)) == ([], 30)

    hand, inside = open_areas(study), 0
    for frame, time_s in enumerate(times_s):
        sees(hand, frame)
        points = random.uniform((0, 0), (160, 120), (60, 2))
        drawn = hand.tab.browser.execute_script(_DRAWN, points.tolist())
        for index, region in enumerate(regions):
            pieces = [piece for area, *piece in drawn if area == index]
            (measured,) = region.edges_px(np.array([time_s]))
            assert bool(pieces) == np.isfinite(measured).all(), (frame, region.name)
            if not pieces:
                continue
            edges, hits = map(np.array, zip(*pieces, strict=True))
            around = *edges[:, :2].min(0), *edges[:, 2:].max(0)
            np.testing.assert_allclose(around, measured, atol=0.05)
            # Gaze counts from the first pixel's centre. A hair from an edge, either side will do.
            nearby = [points - 0.5 + hair for hair in 0.05 * np.r_[np.eye(2), -np.eye(2)]]
            within = np.array([region.distance(*at.T, 1, clip_s=time_s) == 0 for at in nearby])
            assert (within == hits.any(0)).any(0).all(), (frame, region.name)
            inside += hits.any(0).sum()
        hand.tab.press(".")
    assert inside > 500


def test_an_area_is_drawn_moved_and_timed_with_the_pointer(open_areas, tmp_path):
    hand = open_areas(study := numbered_study(tmp_path))
    tab = hand.tab
    sees(hand, 0)
    hand.drag(*on_timeline(hand, -1, 1.5, 0.9, 0.2))
    sees(hand, 5)
    tab.press("r")
    hand.drag(*on_stage(hand, (12, 52), (28, 68)))
    tab.press("car", Keys.ENTER)
    for frame, start, end in ((15, 20, 60), (25, 60, 80), (40, 80, 140)):
        hand.click(*on_timeline(hand, -1, frame / 25))
        sees(hand, frame)
        hand.drag(*on_stage(hand, (start, 60), (end, 60)))
    hand.drag(*on_timeline(hand, 0, 0.6, 0.7, 1.9))  # It stops short of the next keyframe.
    sees(hand, 24)
    hand.drag(*on_timeline(hand, 0, 2, 1.8))
    hand.drag(*on_timeline(hand, 0, 0.2, 0.12, lower_px=8))  # The edge, and not the keyframe.
    hand.double_click(*on_timeline(hand, 0, 1.2))
    hand.save()
    car = saved_areas(study)["car"]
    expected = [(0.2, 20), (0.96, 60), (1, 80), (1.2, 100), (1.6, 140)]
    assert [time_s for time_s, _ in path_of(car)] == [time_s for time_s, _ in expected]
    np.testing.assert_allclose(path_of(car), expected, atol=0.7)
    assert car.visible_s == ((0.12, 1.8),)

    hand.click(*on_timeline(hand, 0, 0.96))
    hand.shift_click(*on_timeline(hand, 0, 1.2))
    tab.shows("#hint", "3 keyframes are picked")
    tab.press(Keys.DELETE)
    hand.save()
    assert saved_areas(study)["car"].keyframes == (car.keyframes[0], car.keyframes[-1])
    tab.press(Keys.HOME)
    hand.chord(Keys.CONTROL, "z")
    sees(hand, 30)
    hand.save()
    assert saved_areas(study)["car"] == car
    tab.press(Keys.END, "," * 4, Keys.SPACE)
    sees(hand, 49)
    tab.find("#play[aria-pressed=false]")


def test_keyframes_spans_and_corners_are_edited_with_keys(open_areas, tmp_path):
    sign = Area(polygon_px=[(10, 10), (50, 10), (30, 40)])
    areas = {"sign": sign, "car": track((0, 20), (0.4, 30), (0.81, 40), (1.6, 90))}
    hand = open_areas(study := numbered_study(tmp_path, areas))
    press = hand.tab.press
    sees(hand, 0)
    press("n", Keys.RIGHT)
    hand.save()
    assert not saved_areas(study)["sign"].is_moving, "on the first frame, it only takes its place"
    press(">", Keys.DOWN * 4, ">", "hi", Keys.UP * 2, "hh", Keys.DELETE, ".d", ">a")
    hand.chord(Keys.SHIFT, "j")  # There is no keyframe here to move.
    press("j")
    hand.chord(Keys.SHIFT, "ll")
    sees(hand, 22)
    press(Keys.HOME, "nl")
    sees(hand, 10)
    press("l")
    hand.chord(Keys.SHIFT, "k")
    press("j")
    hand.chord(Keys.SHIFT, "k")
    press(Keys.RIGHT * 3, Keys.ESCAPE, "lll", "k", ">", Keys.LEFT)
    hand.save()

    sign, car = saved_areas(study).values()
    assert [(each.time_s, each.polygon_px) for each in sign.keyframes] == [
        (0, ((11, 10), (31, 10), (51, 10))),
        (0.4, ((11, 14), (31, 14), (51, 14))),
        (0.88, ((11, 14), (31, 12), (51, 14))),
    ]
    assert sign.visible_s == ((0, 0.84), (1.24, 2))
    assert path_of(car) == [(0, 20), (0.4, 33), (0.81, 43), (1.96, 42)]


def test_no_keyframe_is_lost_to_a_conflict_a_reload_a_copy_or_another_modality(visit, tmp_path):
    car = track((0, 20), (0.5, 33.333), (1.5, 90), visible_s=[(0.1, 2)])
    study = numbered_study(tmp_path)
    folder, scenes = study.stimuli_folder, dict(study.scenes)
    fast = clip_image(numbered_clip(folder / "fast.mp4", 100, 50))
    short = clip_image(numbered_clip(folder / "short.mp4", 10))
    large = clip_image(numbered_clip(folder / "large.mp4", 75, size=(320, 240)))
    Image.new("RGB", (160, 120)).save(folder / "still.png")
    still = SceneImage(file="still.png", sha256=sha256(folder / "still.png"))
    images = {**scenes["s01"].images, "event": fast, "poster": still}
    scenes["s01"] = scenes["s01"].revised(images=images, areas={"car": car, "bus": car})
    scenes["s02"] = scenes["s02"].revised(images={"rgb": short, "event": short})
    scenes["s03"] = scenes["s03"].revised(
        images={"rgb": large, "event": large}, width_px=320, height_px=240
    )
    write_scenes(folder, scenes)

    hand = Hand(tab := visit(study.folder, "areas"))
    sees(hand, 0)
    tab.press(">", "n")
    tab.all("#modalities label")[2].click()
    tab.shows("#shape-facts", "not measured on this still image")
    assert not tab.all("#timeline")[0].is_displayed()
    tab.all("#modalities label")[1].click()
    sees(hand, 20)
    tab.press("l")
    sees(hand, 25)
    tab.press(".", Keys.RIGHT)
    theirs = car.revised(keyframes=car.keyframes[1:])
    edit_areas(study.folder, [AreaEdit("s01", "car", car, theirs)])
    leaving = "return !dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert tab.browser.execute_script(leaving)
    tab.browser.refresh()
    tab.shows("#alerts", "Your version is beside it, as “car (mine)”")
    sees(hand, 26)
    tab.all("#area-list button")[1].click()
    tab.press("c")
    tab.find("#copy-filter").send_keys("s0")
    tab.find("#copy-all").click()
    tab.find("#copy-confirm").click()
    tab.shows("#notice", "Copied 7 areas. Left out 1 whose times need a longer clip")
    tab.all("#area-list button")[2].click()
    tab.find("#shared").click()
    hand.save()

    areas = saved_areas(study)
    assert (areas["car"], areas["bus"]) == (theirs, car)
    mine = [(0, 20), (0.5, 33.333), (0.52, 35.5), (1.5, 90)]
    np.testing.assert_allclose(path_of(areas["car (mine)"]), mine, atol=1e-3)
    assert list(saved_areas(study, "s02")) == ["car (mine)"]
    copy = saved_areas(study, "s03")["bus"]
    assert copy == car.scaled(2, 2).revised(visible_s=((0.1, 3),))


def test_tracks_are_joined_by_name_and_outlive_the_server(visit, tmp_path):
    first = track((0, 20), (1, 70), visible_s=[(0, 0.6)])
    second = track((1.2, 90), (1.6, 50), visible_s=[(0.6004, 1.8)])
    wheel = Area.model_validate(box(40, 100, kind="ellipse") | {"visible_s": first.visible_s})
    areas = {"car": first, "again": second, "van": first, "wheel": wheel}
    hand = Hand(tab := visit((study := numbered_study(tmp_path, areas)).folder, "areas"))
    sees(hand, 0)
    for row, name, notice in (
        (3, "again", "can be one only if"),
        (3, "van", "one area of 2 shapes"),
        (1, "car", "holds both tracks"),
    ):
        tab.all("#area-list button")[row].click()
        tab.press(Keys.ENTER, name, Keys.ENTER)
        tab.shows("#notice", notice)
    sees(hand, 15)
    table = hand.rescue_into(tmp_path)
    hand.save()
    saved = saved_areas(study)
    for time_s in np.arange(50) / 25:
        found, wanted = saved["car"].at(time_s), first.at(time_s) or second.at(time_s)
        assert (found and found.numbers) == (wanted and pytest.approx(wanted.numbers))
    assert saved["van"].at(0.4).parts == tuple(
        AreaShape.model_validate(each) for each in (box(40, 60), box(40, 100, kind="ellipse"))
    )

    rescued = numbered_study(tmp_path / "other")
    import_areas(rescued.folder, [table], replace=True)
    assert saved_areas(rescued) == saved


def test_a_proposal_and_the_gaze_are_those_of_the_frame_on_show(visit, tmp_path, monkeypatch):
    study = clip_study(tmp_path / "study", {})
    add_viewing(study, "p1", [clip_trial(1)], lambda _, time_s: on_dot(time_s))

    def at_the_dot(_, clip, x_px, y_px, frame):
        y, x = np.argwhere(frame_of(clip, frame)[..., 0] > 200).mean(0).round() + 0.5
        return [Area(polygon_px=[(x, y), (x + n, y), (x, y + n)]) for n in (20, 9)]

    monkeypatch.setattr(OutlineProposer, "propose", at_the_dot)
    monkeypatch.setattr("gazelab.analysis.areas.outline_proposals.why_no_proposals", lambda: None)
    hand = Hand(tab := visit(study.folder, "areas?scene=s01&modality=rgb"))
    tab.find("#frame")
    tab.press(">" * 5, "o", Keys.UP, Keys.SPACE)
    tab.find("#another").click()
    tab.press("g")
    hand.save()
    ((keyframe,), spans_s) = (area := saved_areas(study)["area 1"]).keyframes, area.visible_s
    assert (keyframe.time_s, spans_s) == (2, ((2, 3),))
    x, y = on_dot(2) + 0.5
    np.testing.assert_allclose(keyframe.polygon_px, [(x, y), (x + 9, y), (x, y + 9)], atol=1)
    tab.shows("#stamp", "of this frame")
    point = tab.all("#fixations path")[0].get_attribute("d").strip("M").removesuffix("h0")
    np.testing.assert_allclose(np.array(point.split(","), float), on_dot(2.02) + 0.5, atol=0.5)
