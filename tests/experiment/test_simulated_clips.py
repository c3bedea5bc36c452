"""The simulated observer on clips, by the true gaze and then through the whole product."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.analysis import analyze
from gazelab.experiment.screens.views import Blank, Stimulus
from gazelab.experiment.simulate import simulate
from gazelab.experiment.simulation.eye_movements import FASTEST_DEG_S, Pursuit
from gazelab.experiment.simulation.observer import Intent, Pull
from gazelab.experiment.simulation.participant import Participant
from gazelab.geometry import Rect
from gazelab.protocols.steps import CountStep, ImageId
from gazelab.stimuli.areas import Area
from gazelab.stimuli.areas.tracks import tracked_area
from gazelab.stimuli.video.encoding import write_clip
from tests.videos import dot_clip, dot_px, make_clip_study

RECT, SCALE, PX_PER_DEG = Rect(240, 0, 1440, 1080), 9, 40
LENGTH_S, RATE_HZ, RADIUS_PX = 8, 30, 5
FRAMES_S = np.arange(LENGTH_S * RATE_HZ) / RATE_HZ
ONSET_S = 10


def eight_px(time_s):
    """A figure of eight from the middle of the picture, at 6 to 14 degrees a second."""
    turn = 2 * np.pi * np.maximum(time_s, 0) / LENGTH_S
    return np.stack([80 + 55 * np.sin(turn), 60 + 35 * np.sin(2 * turn)], axis=-1)


def clip_of(place_px, grey=lambda time_s: 90):
    y, x = np.mgrid[:120, :160] + 0.5

    def picture(time_s):
        x_px, y_px = place_px(time_s)
        dot = np.hypot(x - x_px, y - y_px) <= RADIUS_PX
        return np.where(dot[..., None], (255, 0, 0), grey(time_s)).astype(np.uint8)

    return lambda path: write_clip(path, map(picture, FRAMES_S), FRAMES_S, LENGTH_S)


def on_the_eight(delay_s=0, tags=()):
    corners_px = eight_px(FRAMES_S - delay_s) - RADIUS_PX
    boxes = np.hstack([corners_px, np.full_like(corners_px, 2 * RADIUS_PX)])
    return tracked_area(FRAMES_S, boxes, end_s=LENGTH_S, tags=tags)


def corner(**more):
    return Area(rectangle={"left_px": 2, "top_px": 2, "width_px": 12, "height_px": 12}, **more)


def watcher(study, seed, drawn_to=None, count=None):
    """A participant who sees s01 from `ONSET_S`."""
    image, person = ImageId("s01", "rgb"), Participant(study.protocol, study, seed, 0, 4)
    view = Stimulus(image, study.image_path(*image), RECT, count, timing=study.timing(*image))
    person.sees(view, ONSET_S)
    if drawn_to:
        pull = Pull(1, tuple(person.appearance.places_in(view, drawn_to)))
        person.observer.intends(Intent((pull,)), ONSET_S)
    return person


def gaze_px(person, times_s):
    """The true gaze in the scene."""
    x_px, y_px, _ = person.observer.gaze_px(ONSET_S + times_s)
    return np.column_stack([x_px - RECT.left_px, y_px]) / SCALE


def ramp(deg_s):
    return lambda t: np.stack([deg_s * PX_PER_DEG * np.maximum(t - 1, 0), 0 * t], axis=-1)


@given(seed=st.integers(0, 2**32), deg_s=st.floats(8, 25))
def test_pursuit_begins_late_falls_behind_and_catches_up(seed, deg_s):
    start = 0.0, 0.0, 0.0, False
    time_s, x_px, _, jumps = np.array(
        [start, *Pursuit(seed, PX_PER_DEG).follow(start, ramp(deg_s), 4)]
    ).T
    assert (np.diff(time_s) > 0).all()
    assert not x_px[time_s < 1.05].any()
    assert x_px[time_s < 1.2].any()
    speeds = (np.diff(x_px) / np.diff(time_s) / PX_PER_DEG)[(jumps[1:] == 0) & (time_s[1:] > 1.25)]
    assert 0.85 - 1e-6 < speeds.min() / deg_s <= speeds.max() / deg_s < 0.95 + 1e-6
    assert 2 <= jumps.sum() / 3 <= 12
    assert np.abs(ramp(deg_s)(time_s)[:, 0] - x_px)[time_s > 1.5].max() < 1.5 * PX_PER_DEG


def test_the_eyes_cannot_pursue_at_any_speed():
    start = 2.0, 100.0 * PX_PER_DEG, 0.0, False
    time_s, x_px, _, jumps = np.array(Pursuit(1, PX_PER_DEG).follow(start, ramp(100), 3)).T
    speeds = (np.diff(x_px) / np.diff(time_s) / PX_PER_DEG)[jumps[1:] == 0]
    assert speeds == pytest.approx(FASTEST_DEG_S)


def test_without_areas_the_gaze_goes_where_the_picture_is_now(tmp_path):
    study = make_clip_study(tmp_path, clip_of(lambda t: (40, 60) if t < 4 else (120, 60)))
    times_s = np.arange(0, LENGTH_S, 0.02)
    x_px = np.array([gaze_px(watcher(study, seed), times_s)[:, 0] for seed in range(20)])
    on_left, on_right = (np.abs(x_px - place) < 10 for place in (40, 120))
    assert on_left[:, (times_s > 1) & (times_s < 4)].mean() > 0.6
    assert on_right[:, times_s < 4.1].mean() < 0.02
    assert on_right[:, times_s > 5.5].mean() > 0.6


@pytest.fixture(scope="module")
def appearing(tmp_path_factory):
    areas = {
        "dot": on_the_eight(tags=["things"]),
        "late": corner(visible_s=[[3, 5]], tags=["things"]),
    }
    return make_clip_study(tmp_path_factory.mktemp("appearing"), clip_of(eight_px), areas=areas)


def in_corner(people, times_s):
    return np.array([(gaze_px(each, times_s) < 15).all(axis=1) for each in people]).mean(axis=0)


def test_what_appears_draws_the_eyes_after_a_reaction_time(appearing):
    people = [watcher(appearing, seed) for seed in range(60)]
    before, too_soon, after = in_corner(people, np.array([2.9, 3.17, 3.42]))
    assert before == too_soon == 0
    assert after == pytest.approx(0.6, abs=0.15)


def test_planted_looks_go_to_an_area_only_while_it_is_there(appearing):
    people = [watcher(appearing, seed, "late") for seed in range(20)]
    before, during, after = in_corner(people, np.array([2.9, 4.8, 7]))
    assert (before, after) == (0, 0)
    assert during > 0.9


def test_all_that_is_ever_seen_is_counted_once(appearing):
    count = CountStep(tag="things")
    observers = [watcher(appearing, seed, count=count).observer for seed in range(50)]
    assert [each.count for each in observers].count(2) > 40
    for each in observers:
        each.watches_for(3)
    assert [each.count for each in observers].count(1) > 40


def test_a_pursuit_ends_when_the_clip_does_and_begins_anew_with_it(appearing):
    person, times_s = watcher(appearing, 1, "dot"), np.arange(0, 2, 0.01)
    gaze_px(person, times_s)
    person.sees(Blank(), ONSET_S + 1)
    assert gaze_px(person, np.array([1.5]))[0] == pytest.approx((80, 60), abs=2)

    person = watcher(appearing, 1)
    image = ImageId("s01", "rgb")
    again = Stimulus(image, appearing.image_path(*image), RECT, timing=appearing.timing(*image))
    person.sees(again, ONSET_S + 2)
    pull = Pull(1, tuple(person.appearance.places_in(again, "dot")))
    person.observer.intends(Intent((pull,)), ONSET_S + 2)
    assert np.hypot(*(gaze_px(person, times_s + 3) - eight_px(times_s + 1)).T).max() < 10


def test_the_pupil_follows_the_light_of_the_frames_that_were_shown(tmp_path):
    study = make_clip_study(tmp_path, clip_of(eight_px, lambda t: 128 if t < 3 else 255))
    whole, cut, times_s = watcher(study, 1), watcher(study, 1), ONSET_S + np.arange(0, 6, 0.01)
    cut.sees(Blank(), ONSET_S + 2)
    change_mm = whole.pupil.measured_mm(times_s, ()) - cut.pupil.measured_mm(times_s, ())
    assert change_mm[:325] == pytest.approx(0, abs=0.01)
    assert change_mm[450:].max() < -0.35


def small_study(folder, effects, areas, scenes=("s01", "s02")):
    def edit(protocol):
        del protocol["tasks"]["free_viewing"]["duration_s"]
        protocol["subsets"]["pictures"]["scenes"] = list(scenes)
        protocol["simulation"] = {"effects": effects}
        for part in ("models", "comparisons", "effects"):
            del protocol[part]

    return make_clip_study(folder, clip_of(eight_px), "free-viewing", edit, areas)


def test_a_follower_dwells_on_the_target_and_not_on_its_path_a_second_later(tmp_path):
    areas = {"target": on_the_eight(), "delayed": on_the_eight(delay_s=1)}
    study = small_study(tmp_path, {"Follows": {"looks": 1, "area": "target"}}, areas)
    simulate(study, 6, seed=1)
    results = analyze(study, quick=True)
    target, delayed = (results.areas[results.areas.area == name] for name in areas)
    assert len(target) == len(delayed) == 12
    assert target.dwell_percent.min() > 95
    assert delayed.dwell_percent.max() < 10
    # Of the clip's length, catch-up saccades and blinks take their share.
    assert target.dwell_s.mean() > 0.85 * LENGTH_S
    assert delayed.dwell_s.max() < 0.1 * LENGTH_S
    assert results.trials.pursuit_s.mean() > 0.8 * LENGTH_S


def test_planted_effects_on_a_moving_area_and_the_pupil_come_out_at_their_size(tmp_path):
    """The area is far from the dot, so that nothing else draws the gaze there."""
    boxes = np.array([[5, 2, 20, 14], [135, 2, 20, 14]])
    areas = {"banner": tracked_area([0, LENGTH_S], boxes, end_s=LENGTH_S)}
    effect = {"where": {"scene": "s01"}, "looks": 0.5, "area": "banner", "pupil_mm": 0.5}
    study = small_study(tmp_path, {"Both": effect}, areas)
    simulate(study, 12, seed=2)
    rows = analyze(study, quick=True).observations.query("area == 'banner'")
    means = rows.groupby("scene")[["dwell_percent", "pupil_change"]].mean()
    assert means.dwell_percent.to_numpy() == pytest.approx([50, 0], abs=8)
    assert -means.pupil_change.diff().iloc[1] == pytest.approx(0.475, abs=0.1)


def test_the_video_template_simulates_and_analyses_as_it_is(tmp_path):
    """On short clips of one dot, which stands for a vehicle."""
    boxes = np.array([[*np.subtract(dot_px(t, 2), 10), 20, 20] for t in (0, 2)])
    areas = {"car 1": tracked_area([0, 2], boxes, end_s=2, tags=["vehicles"])}
    study = make_clip_study(tmp_path, lambda path: dot_clip(path, 2, 10), "video", areas=areas)
    simulate(study, 8)
    results = analyze(study, quick=True)
    assert list(results.summary.comparison.unique()) == list(study.protocol.comparisons)
    assert results.summary.cc.notna().all()
    assert (results.trials.query("task == 'counting'").count_error == 0).mean() > 0.8
    assert results.effects.difference.item() > 0
    assert set(results.time_course.level) == {"counting", "free_viewing"}
