"""Effects, time courses and the pupil in a study of clips."""

import numpy as np
import pytest

from gazelab.analysis import analyze, estimate_effect
from gazelab.analysis.effects.checks import effect_findings
from gazelab.stimuli.scenes import write_scenes
from gazelab.stimuli.video.encoding import write_clip
from gazelab.study import Study
from tests.analysis.clip_trials import add_viewing, clip_study, clip_trial, dot_area, flips, on_dot
from tests.videos import clip_image

LATENCY_S = {"fast": 0.2, "slow": 0.6}
BY_PACE = {"by": "pace", "levels": ["slow", "fast"], "item": "none"}
APPEARS_S = {"s01": 1.0, "s02": 1.4}


def _halves(first, second):
    """Writes a clip that changes its grey after 1.52 s."""
    frames = [np.full((120, 160, 3), first if n < 38 else second, np.uint8) for n in range(75)]
    return lambda path: write_clip(path, frames, np.arange(75) / 25, 3, quality="lossless")


def _edit(protocol):
    protocol["analysis"] = {"time_course": {"bin_s": 0.2, "permutations": 99}}
    protocol["comparisons"], protocol["contrasts"] = {}, {}
    latency = {"measure": "appearance_to_look_s", "area": "dot", "align": "appearance"}
    protocol["effects"] = {
        "latency": latency | BY_PACE,
        "dwell": {"measure": "visible_dwell_percent", "area": "dot", **BY_PACE},
        "pursuit": {"measure": "pursuit_s", **BY_PACE},
        "pupil": {"measure": "pupil_change", "by": "scene", "levels": ["s01", "s02"]},
    }


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    study = clip_study(tmp_path_factory.mktemp("clips") / "study", {}, _edit, _halves(0, 255))
    _halves(255, 0)(other := study.stimuli_folder / "other.mp4")
    scenes = dict(study.scenes)
    scenes["s02"] = scenes["s02"].revised(images=dict.fromkeys(("rgb", "event"), clip_image(other)))
    for name, appears_s in (APPEARS_S | {"s03": 2.9}).items():
        scenes[name] = scenes[name].revised(areas={"dot": dot_area(visible_s=[appears_s, 3])})
    write_scenes(study.stimuli_folder, scenes)
    study = Study.open(study.folder)
    cells = [(scene, pace) for scene in APPEARS_S for pace in LATENCY_S]
    trials = [clip_trial(n, scene, pace=pace) for n, (scene, pace) in enumerate(cells, 1)]
    trials.append(clip_trial(5, "s03", 2, pace="fast"))
    for person in range(4):

        def gaze(number, time_s, person=person):
            scene, pace = cells[(number - 1) % 4]
            leaves_s = APPEARS_S[scene] + LATENCY_S[pace] + 0.01 * ((person + number) % 3 - 1)
            return np.where(time_s < leaves_s, [[80], [10]], on_dot(time_s))

        def pupil(number, time_s, person=person):
            return 3 + 0.01 * (person * number % 3) * np.tanh(time_s.clip(0))

        log = [*map(flips, range(1, 5)), flips(5, (1, 2) if person == 0 else (0, 0), 2)]
        add_viewing(study, f"p{person}", trials, gaze, log, pupil=pupil)
    return analyze(study, quick=True)


def test_the_protocol_may_name_the_measures_of_clips(results):
    assert effect_findings(results.study)[0] == []


def test_planted_latencies_are_found_from_the_appearance(results):
    effects = results.effects.set_index("effect")
    assert effects.loc["latency", "difference"] == pytest.approx(0.4, abs=0.01)
    pursued_s = np.mean([1.4, 1]) - np.mean([1.8, 1.4, 0.8])
    assert effects.loc["pursuit", "difference"] == pytest.approx(pursued_s, abs=0.02)
    assert effects.loc["dwell", "n_missing"] == 4
    assert "the area never appeared" in effects.loc["dwell", "missing"]


def curve(results, effect, level):
    own = results.time_course.query("effect == @effect and level == @level")
    return own.set_index(own["time_s"].round(1))


def test_a_course_is_missing_where_the_area_is_not_visible(results):
    slow = curve(results, "dwell", "slow")
    assert slow.loc[:0.9, "value"].isna().all()
    assert slow.loc[[0.9, 1.1, 1.5], "n_trials"].tolist() == [0, 4, 8]
    assert slow.loc[[1.1, 1.7, 2.5], "value"].tolist() == pytest.approx([0, 0.5, 1], abs=0.03)


def test_a_course_can_begin_when_the_area_appears(results):
    fast, slow = (curve(results, "latency", level)["value"] for level in LATENCY_S)
    assert fast[:0.9].tolist() == pytest.approx([0, 1, 1, 1, 1], abs=0.05)
    assert slow[:0.9].tolist() == pytest.approx([0, 0, 0, 1, 1], abs=0.05)


def test_luminance_is_that_of_the_frames_on_show(results):
    light = results.dataset.pupil.set_index(["participant", "trial"])["image_luminance"]
    assert light["p1"][[1, 3, 5]].tolist() == pytest.approx([1.48 / 3, 1.52 / 3, 0.48 / 2], 0.01)
    assert light["p0", 5] == pytest.approx(0, abs=0.001)  # The screen stalled on a dark frame.
    trace = results.dataset.pupil_trace("p1", 1).set_index("time_s")["luminance"]
    assert trace[:-0.01].isna().all()
    assert trace[2.003] - trace[1.003] == pytest.approx(0.75, abs=0.01)


def test_light_that_differs_only_at_times_is_noted(results):
    note = results.effects.set_index("effect").loc["pupil", "note"]
    assert "alike in mean luminance, but differ at times" in note


def test_an_effect_says_when_one_level_had_longer_to_look(results):
    def notes(measure):
        table, by = results.observations, {"by": "scene", "levels": ["s01", "s02"], "item": None}
        return " ".join(estimate_effect(table, measure=measure, area="dot", **by).notes)

    assert "visible for 2.00 s in s01, 1.60 s in s02" in notes("dwell_s")
    assert "67% of the time in s01, 53% of the time in s02" in notes("dwell_percent")
    assert "visible for" not in notes("visible_dwell_percent")
