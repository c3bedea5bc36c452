"""Clips through the whole analysis, with viewers whose agreement is known."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from gazelab.analysis import analyze, metrics
from gazelab.analysis.cache import Cache
from gazelab.analysis.comparisons.compare_study import Comparer
from gazelab.analysis.comparisons.sensitivity import sensitivity_table
from gazelab.analysis.dataset import prepare_dataset
from gazelab.analysis.maps.windows import WHOLE, windows_of
from gazelab.analysis.power import predict_power
from gazelab.analysis.report import figures
from gazelab.analysis.report.centre_bias_verdicts import against_centre_bias
from gazelab.analysis.statistics.chance_level import meetings
from gazelab.errors import GazelabError
from gazelab.files import sha256
from gazelab.progress import silent
from gazelab.protocols.schema.conditions import Condition
from gazelab.stimuli.areas import Area
from gazelab.stimuli.scenes import SceneImage, write_scenes
from gazelab.study import Study
from tests.analysis.clip_trials import box
from tests.analysis.clip_viewers import CENTRE, OTHER_TASKS, TASKS, add_viewers, small_clip_study
from tests.studies import add_session
from tests.videos import clip_image, dot_clip

CC = "maps == 'continuous' and metric == 'cc'"


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    study = small_clip_study(tmp_path_factory.mktemp("clips"), resamples=39)
    add_viewers(study, "target", 0, cut_short=True)
    return analyze(study)


def comparer(study, folder):
    return Comparer(prepare_dataset(study), {}, Cache(folder / "cache"), silent)


def only_tasks(protocol):
    del protocol["comparisons"][OTHER_TASKS], protocol["comparisons"][CENTRE], protocol["contrasts"]


def test_a_windows_score_is_that_of_the_maps_that_results_give(results):
    a, b = (results.map("s01", "rgb", task=t, time_s=1.2) for t in ("counting", "free_viewing"))
    rows = results.windows.set_index(["comparison", "scene", "start_s", "maps"])
    row = rows.loc[TASKS, "s01", 1.0, "continuous"]
    assert (a.shape, a.max()) == ((120, 160), 1)
    assert row["cc"] == pytest.approx(np.corrcoef(a.ravel(), b.ravel())[0, 1], abs=0.005)
    a, b = (
        results.map("s01", "rgb", task=task, time_s=1.2, binary=True)
        for task in ("counting", "free_viewing")
    )
    assert row["iou"] == pytest.approx((a & b).sum() / (a | b).sum(), abs=0.02)
    with pytest.raises(GazelabError, match="no map at 4 s"):
        results.map("s01", "rgb", model="itti_koch", time_s=4)
    assert len(results.maps) == 8 * 5


def test_scores_are_over_windows_and_then_over_clips(results):
    windows = results.windows.query("maps == 'continuous' and comparison == @TASKS")
    by_clip = windows.groupby("scene")[["cc", "nss"]].mean()
    assert windows.groupby("scene")["cc"].count().nunique() > 1
    of = results.statistics.query("comparison == @TASKS").set_index(["maps", "metric"])
    assert of.loc[("continuous", "cc"), "value"] == pytest.approx(by_clip["cc"].mean())
    assert of.loc[("fixations", "nss"), "value"] == pytest.approx(by_clip["nss"].mean())
    assert set(of["n_scenes"]) == {8}
    left_out = windows["cc"].isna().sum()
    assert f"{left_out} of 32 windows: seen by under half" in results.summary["note"][0]
    course = results.comparisons_over_time.query(f"{CC} and comparison == @TASKS")
    assert course["value"].tolist() == pytest.approx(windows.groupby("start_s")["cc"].mean())


def test_a_shared_moving_target_beats_both_chance_levels(results):
    rows = results.statistics.query(CC).set_index("comparison")
    viewers, centre = rows.loc[TASKS], rows.loc[CENTRE]
    assert viewers["low"] > viewers[["chance", "chance_moments"]].max() + 0.15
    assert viewers["ceiling"] == pytest.approx(viewers["value"], abs=0.05)
    assert centre[["chance", "chance_moments"]].tolist() == pytest.approx(
        [centre["value"]] * 2, abs=0.005
    )
    assert (results.synchrony["gain_low"] > 0).all()
    assert results.contrasts["p_adjusted"].min() > 0.05


@pytest.mark.parametrize("shared", ["place", "centre"])
def test_what_does_not_move_scores_as_much_at_other_moments(tmp_path, shared):
    study = small_clip_study(tmp_path / "study", resamples=9, edit=only_tasks)
    add_viewers(study, shared, 1)
    tables = comparer(study, tmp_path).full_tables()
    for rows in (tables["statistics"].query(CC), tables["synchrony"]):
        value, chance, moments = rows[["value", "chance", "chance_moments"]].mean()
        assert moments == pytest.approx(value, abs=0.06)
        assert value > chance + 0.2 if shared == "place" else abs(value - chance) < 0.06


def test_synchrony_is_each_viewers_correlation_with_the_others(results):
    whole = results.window_maps("s02", Condition(task="free_viewing", modality="event"))
    human, found = whole[2, 3], []
    for viewer in range(len(human.participants)):
        own, others = (human.weight * ((human.viewer == viewer) == is_own) for is_own in (1, 0))
        found.append(metrics.cc(*(replace(human, weight=each).load() for each in (own, others))))
    rows = results.synchrony_windows.set_index(["task", "modality", "scene", "start_s"])
    value = rows.loc[("free_viewing", "event", "s02", 2.0), "value"]
    assert value == pytest.approx(np.mean(found), abs=0.01)


def test_windows_meet_the_same_moment_of_other_clips_and_stills_meet_stills():
    def met_by(*windows):
        return {(scene, number): sorted(others) for scene, number, others in meetings(windows, 0)}

    still, short, long = [WHOLE], windows_of(3, 1), windows_of(5, 1)
    met = met_by(still, short, still, long, long, still)
    assert len(met) == 3 + 13
    assert met[0, 0] == [(2, 0), (5, 0)]
    assert met[3, 4] == [(1, 2), (4, 4)]
    assert list(met_by(short).values()) == [[], [], []]
    met = met_by(long, long[2:], still)  # Too few looked at the start of the second clip.
    assert (met[0, 3], met[1, 0], met[2, 0]) == ([(1, 1)], [(0, 2)], [(0, 0), (1, 0)])


def test_a_group_that_only_responds_sooner_does_not_look_elsewhere(tmp_path):
    def between_groups(protocol):
        protocol["groups"]["B"] = protocol["groups"]["A"]
        sides = ({"task": "counting", "modality": "rgb", "group": group} for group in "AB")
        protocol["comparisons"] = {"Groups": dict(zip("ab", sides, strict=True))}
        protocol["analysis"]["sigma_deg"] = 0.4
        del protocol["contrasts"]

    study = small_clip_study(tmp_path / "study", 1, resamples=39, edit=between_groups)
    for n in range(8):
        # Each has a place of their own beside the shared one, so only the sides' sizes matter.
        second = [(80, 60, 0.5), (20 + 40 * (n % 4), 20 + 80 * (n // 4), 0.5)]
        add_session(study, f"p{n}", "AB"[n // 4], lambda _, own=second * (1 if n < 2 else 4): own)
    tables = comparer(study, tmp_path).full_tables()
    late = tables["comparisons_over_time"].query(f"{CC} and start_s == 2").iloc[0]
    assert late["value"] == pytest.approx((1.5 * 1.25) ** -0.5, abs=0.04)  # Two against four.
    assert late["ceiling"] == pytest.approx(late["value"], abs=0.003)


def test_stills_and_clips_of_unequal_length_in_one_study(tmp_path):
    def across_modalities(protocol):
        only_tasks(protocol)
        protocol["comparisons"][TASKS]["a"] = {"task": "free_viewing", "modality": "event"}

    study = small_clip_study(tmp_path, 1, resamples=9, edit=across_modalities)
    Image.new("RGB", (160, 120)).save(path := study.stimuli_folder / "still.png")
    still = SceneImage(file=path.name, sha256=sha256(path))
    short = clip_image(dot_clip(study.stimuli_folder / "short.mp4", 2.2, 10))
    scenes = dict(study.scenes)
    for name, images in (
        ("s01", {"rgb": still, "event": still}),
        ("s06", {"rgb": still}),
        ("s11", {"event": short}),
    ):
        scenes[name] = scenes[name].revised(images={**scenes[name].images, **images})
    write_scenes(study.stimuli_folder, scenes)
    add_viewers(study := Study.open(tmp_path), "target", 2, viewers=2)
    results = analyze(study)
    rows = results.comparisons.query("maps == 'continuous'").set_index("scene")
    assert rows["windows"].fillna(0).to_dict() == {"s01": 0, "s06": 0, "s11": 2, "s16": 4}
    whole = (results.map("s06", modality, task="free_viewing") for modality in ("rgb", "event"))
    assert rows.loc["s06", "cc"] == pytest.approx(metrics.cc(*whole), abs=0.005)
    assert "1 of 4 scenes: a clip is taken whole" in results.summary["note"][0]
    assert results.statistics["chance"].notna().all()
    assert results.statistics["chance_moments"].isna().all()
    assert "over clips and still images" in (results.folder / "report.html").read_text("utf-8")
    assert len(figures.scene(results, "s06").axes[0].images) == 2 + 2 * 4
    with pytest.raises(GazelabError, match="still image"):
        results.map("s06", "rgb", task="free_viewing", time_s=1)


def test_sensitivity_varies_the_windows(tmp_path):
    study = small_clip_study(tmp_path / "study", 1, edit=only_tasks)
    add_viewers(study, "target", 3, viewers=2)
    table = sensitivity_table(comparer(study, tmp_path))
    rows = table.query("varied == 'map_window_s' and maps == 'continuous'")
    assert rows["map_window_s"].tolist() == [0.5, 1, 2]
    assert rows["cc"].is_monotonic_increasing


def test_convergence_and_power_work_on_clips(results):
    curves = results.convergence.query(f"{CC} and task == 'free_viewing' and modality == 'rgb'")
    assert curves["viewers"].tolist() == [1, 2]
    assert curves["value"].is_monotonic_increasing
    table = predict_power(results.study, difference=0.1, participants=[16], scenes=[8, 40]).table
    small, large = table.set_index(["participants", "scenes"])["power"][[(16, 8), (16, 40)]]
    assert 0.05 < small < large


def test_the_report_says_what_was_done_with_clips(results):
    page = (results.folder / "report.html").read_text("utf-8")
    methods = (results.folder / "manuscript" / "methods.txt").read_text("utf-8")
    assert 'at the same moments? <span class="verdict yes">Yes' in page
    assert "the only fixation on the image was already under way" not in page
    assert "5 of 5 metrics clearly show that the maps change together over time." in page
    for words in (
        "The clips lasted 4.0 s, at 10 frames a second.",
        "a heatmap for each window of 1 s",
        "no log said which frame was on show",
        "Imported fixations on clips had no pursuit",
        "[MISSING: Which player",
    ):
        assert words in methods
    panel = figures.synchrony(results).axes[0]
    first = results.synchrony_over_time.query("task == 'counting' and modality == 'event'")
    drawn = [line.get_ydata().tolist() for line in panel.lines[-3:]]
    assert drawn == [first[name].tolist() for name in ("chance_moments", "chance", "value")]
    assert len(figures.comparisons_over_time(results, "fixations", "nss").axes) == 3
    with pytest.raises(GazelabError, match="no nss on binary"):
        figures.comparisons_over_time(results, "binary", "nss")


def test_differences_between_comparisons_are_taken_window_by_window(results):
    cc = results.windows.query("maps == 'continuous'").pivot_table(
        "cc", ["scene", "start_s"], "comparison"
    )
    paired = (cc[TASKS] - cc[OTHER_TASKS]).groupby("scene").mean().mean()
    means = cc.groupby("scene").mean().mean()
    assert abs(paired - (means[TASKS] - means[OTHER_TASKS])) > 0.001
    assert results.contrasts.query(CC)["difference"].item() == pytest.approx(paired)


def test_a_model_meets_the_centre_bias_only_in_the_windows_that_it_has(tmp_path):
    def with_boxes(protocol):
        protocol["models"]["boxes"] = {"kind": "boxes", "tag": "vehicles"}
        centre = protocol["comparisons"][CENTRE]
        boxes = {"a": dict(centre["a"]), "b": {"model": "boxes", "modality": "rgb"}}
        protocol["comparisons"] = {CENTRE: centre, "Boxes": boxes}
        del protocol["contrasts"]

    study = small_clip_study(tmp_path, 1, resamples=9, edit=with_boxes)
    late = {
        "car": Area.model_validate({**box(80, 60, 40), "visible_s": [3, 4], "tags": ["vehicles"]})
    }
    write_scenes(study.stimuli_folder, {n: s.revised(areas=late) for n, s in study.scenes.items()})
    add_viewers(study := Study.open(tmp_path), "target", 4, viewers=1)
    results = analyze(study)
    cc = results.windows.query("maps == 'continuous' and start_s == 3").groupby("comparison")["cc"]
    tests = {(t["maps"], t["metric"]): t for t in against_centre_bias(results)["Boxes"].tests}
    expected = cc.mean()["Boxes"] - cc.mean()[CENTRE]
    assert tests["continuous", "cc"]["difference"] == pytest.approx(expected)
