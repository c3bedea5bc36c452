import numpy as np
import pandas as pd
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from gazelab.analysis import analyze
from gazelab.analysis.dataset.eye_movements import measure_session
from gazelab.analysis.dataset.samples import SessionSamples
from gazelab.errors import GazelabError
from gazelab.geometry import Screen
from gazelab.protocols.schema.analysis import FixationSettings
from gazelab.protocols.yaml.edit import editing
from gazelab.session.events import event_line
from gazelab.stimuli.areas import Area
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.scenes import write_scenes
from gazelab.study import Study
from tests.analysis.designs import HUMAN_ROW, add_viewers, two_scenes
from tests.studies import add_session

pytestmark = pytest.mark.usefixtures("no_report")
# One degree at 700 mm on 0.275 mm pixels, in a 120-pixel scene that fills 1080 rows.
SIGMA_PX = 2 * 700 * np.tan(np.radians(0.5)) / 0.275 / 9


def blurred(*points, sigma_px=SIGMA_PX):
    image = np.zeros((120, 160))
    for x, y, weight in points:
        image[y, x] += weight
    return gaussian_filter(image, sigma_px, mode="constant", truncate=8)


def test_samples_become_the_map_worked_out_separately(tmp_path):
    study = two_scenes(tmp_path)
    add_session(study, "a1", "A", lambda _: [(30, 20, 0.6), (120, 90, 0.2)], sampled=True)
    add_session(study, "a2", "A", lambda _: [(40, 24, 2), (-20, 50, 1)], sampled=True)
    add_session(study, "b1", "B", lambda _: [(34, 20, 0.5)], sampled=True)
    results = analyze(study)

    # Each viewer counts once; the cross's fixation and the one beside the image do not count.
    looking = blurred((30, 20, 0.75), (120, 90, 0.25), (40, 24, 1))
    found = results.map("s01", "rgb", task="free_viewing")
    np.testing.assert_allclose(found, looking / looking.max(), atol=0.02)
    assert found[60, 80] == 0
    off_image = results.trials.set_index("participant").loc["a2"]
    assert off_image["off_image_percent"].tolist() == pytest.approx([100 / 3] * 2, abs=1)
    assert results.fixations["at_onset"].sum() == 6
    assert results.fixations["used"].sum() == 8
    assert (results.trials["loss_percent"] == 0).all()


def test_each_session_is_analysed_with_its_own_screen(tmp_path):
    study = two_scenes(tmp_path, weight="count", equal_participants=False)
    add_session(study, "a1", "A", lambda _: [(30, 20, 1), (30, 20, 0.1)])
    add_session(
        study,
        "a2",
        "A",
        lambda _: [(100, 70, 1)],
        screen=Screen(960, 540, 528, 297, 1400),
    )
    expected = blurred((30, 20, 2)) + blurred((100, 70, 1), sigma_px=2 * SIGMA_PX)
    found = analyze(study).map("s02", "rgb", task="free_viewing")
    np.testing.assert_allclose(found, expected / expected.max(), atol=1e-4)


def test_a_comparison_without_data_stays_in_the_table_with_its_reason(tmp_path):
    study = two_scenes(tmp_path)
    add_session(study, "a1", "A", lambda _: [(30, 20, 1)])
    row = analyze(study).summary.set_index("comparison").loc[HUMAN_ROW].iloc[0]
    assert (row["n_scenes"], row["note"]) == (0, "no viewer in counting")
    assert np.isnan(row["cc"])


def test_an_empty_model_map_is_counted_out_of_the_mean(tmp_path):
    add_viewers(two_scenes(tmp_path))
    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["models"]["centre_bias"]["kind"] = "callable"

    def model(rgb):
        return (rgb[..., 2] > 200) * float(rgb[30, 30, 2] > 200)

    results = analyze(tmp_path, models={"centre_bias": model})
    rows = results.comparisons.query("comparison == 'Centre' and maps == 'binary'")
    assert rows["cc"].isna().tolist() == [False, True]
    assert rows["reason"].iloc[1]
    means = results.summary.query("comparison == 'Centre' and maps == 'binary'").iloc[0]
    assert (means["n_scenes"], means["cc"]) == (1, rows["cc"].iloc[0])
    with pytest.raises(GazelabError, match="no model other"):
        analyze(tmp_path, models={"other": model})


def test_exclusions_are_listed_with_their_reasons(tmp_path, gazelab):
    study = two_scenes(tmp_path, exclusions={"max_excluded_trials_percent": 60})

    def lost_in(*scenes):
        return lambda cell: [(30, 20, 0.3), (np.nan if cell.scene in scenes else 90, 20, 1.5)]

    add_session(study, "good", "A", lost_in(), sampled=True)
    add_session(study, "half", "A", lost_in("s01"), sampled=True)
    add_session(study, "lost", "A", lost_in("s01", "s02"), sampled=True)
    add_session(study, "sleepy", "A", lost_in(), sampled=True)
    events = add_session(study, "killed", "B", lost_in(), sampled=True) / "events.jsonl"
    events.write_bytes(events.read_bytes()[:-9])
    gazelab("participant", "exclude", tmp_path, "sleepy", "--reason", "=fell asleep")

    results = analyze(tmp_path)
    assert results.exclusions[["participant", "scene", "reason"]].fillna("").values.tolist() == [
        ["lost", "", "share of excluded trials 100% is past 60%"],
        ["sleepy", "", "by the researcher: =fell asleep"],
        ["half", "s01", "data loss 75% is past 50%"],
        ["killed", "s02", "interrupted"],
        ["lost", "s01", "data loss 75% is past 50%"],
        ["lost", "s02", "data loss 75% is past 50%"],
    ]
    viewers = results.maps.query("task == 'free_viewing'").set_index("scene")["viewers"]
    assert viewers.to_dict() == {"s01": 1, "s02": 2}


def test_a_study_with_every_trial_excluded_still_says_why(tmp_path):
    study = two_scenes(tmp_path)
    add_session(study, "a1", "A", lambda _: [(np.nan, np.nan, 3)], sampled=True)
    results = analyze(study, sensitivity=True)
    assert results.participants["participant_reason"].tolist() == ["no usable trial"]
    assert (results.summary["n_scenes"] == 0).all()


def test_sources_are_never_pooled(tmp_path):
    study = add_viewers(two_scenes(tmp_path), 2, prefix="sim", source="simulated")
    assert analyze(study).gaze == "simulated"
    for path in (tmp_path / "results").glob("*.csv"):
        assert (pd.read_csv(path)["gaze"] == "simulated").all()
    results = analyze(add_viewers(study, 1), quick=True)
    assert results.trials["participant"].unique().tolist() == ["p0", "p1"]
    assert "4 simulated" in results.notes[0]
    assert len(analyze(study, gaze="simulated", quick=True).participants) == 4


def test_unlike_sessions_are_pooled_only_on_request(tmp_path):
    add_viewers(two_scenes(tmp_path), 1)
    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["tasks"]["counting"]["duration_s"] = 9
    with pytest.raises(GazelabError, match=r"since p1 took part: tasks.counting.duration_s was 5"):
        analyze(tmp_path)
    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["analysis"]["pool_unlike_sessions"] = True
    assert "Unlike sessions are pooled" in analyze(tmp_path, quick=True).notes[0]


def test_gaze_is_never_laid_on_another_image(tmp_path):
    study = add_viewers(two_scenes(tmp_path), 1)
    write_scenes(study.stimuli_folder, {**study.scenes, "s01": study.scenes["s03"]})
    with pytest.raises(GazelabError, match=r"p0, p1 saw images .* s01 \(rgb\)"):
        analyze(tmp_path)


def test_areas_of_interest_worked_on_paper(tmp_path):
    study = two_scenes(tmp_path, scenes=["s01"], areas={"margin_deg": 0})
    mask = np.zeros((120, 160), np.uint8)
    mask[100:, :40] = 255
    Image.fromarray(mask).save(study.stimuli_folder / "kerb.png")
    shapes = {
        "sign": Area(polygon_px=[(100, 0), (160, 0), (160, 60)]),
        "kerb": Area(mask="kerb.png"),
    }
    car = Box(left_px=20, top_px=20, width_px=40, height_px=30, label="car")
    scene = study.scenes["s01"].model_copy(update={"areas": shapes}).with_boxes("vehicles", [car])
    write_scenes(study.stimuli_folder, {"s01": scene})
    study = Study.open(tmp_path)
    path = [
        (105, 40, 0.1),
        (20, 20, 0.2),
        (59, 49, 0.3),
        (150, 10, 0.4),
        (30, 30, 0.5),
        (60, 30, 0.5),
    ]
    folder = add_session(study, "b1", "B", lambda _: path)
    with (folder / "events.jsonl").open("a") as events:
        events.write(event_line(1, 9_000_000, "response", trial=1, count=3))

    results = analyze(study, quick=True)
    areas = results.areas.set_index("area")
    columns = [
        "dwell_s",
        "dwell_percent",
        "area_fixations",
        "first_fixation_s",
        "visits",
        "area_percent",
    ]
    assert areas.loc["car 1", columns].tolist() == pytest.approx([1, 50, 3, 0.1, 2, 6.25], rel=0.01)
    assert areas.loc["sign", columns].tolist() == pytest.approx([0.4, 20, 1, 0.6, 1, 9.4], rel=0.03)
    assert areas.loc["kerb", columns].tolist() == pytest.approx(
        [0, 0, 0, np.nan, 0, 4.1], rel=0.03, nan_ok=True
    )
    steps = results.transitions.set_index(["from_area", "to_area"])["count"].to_dict()
    assert steps == dict.fromkeys(
        [("(elsewhere)", "car 1"), ("car 1", "sign"), ("sign", "car 1"), ("car 1", "(elsewhere)")],
        1,
    )
    assert results.trials["count_error"].tolist() == [2]

    with editing(study.protocol_file) as protocol:
        protocol["analysis"]["areas"]["margin_deg"] = 0.5
    assert analyze(tmp_path, quick=True).areas.set_index("area").loc["car 1", "area_fixations"] == 4


def test_sensitivity_repeats_the_table_under_other_choices(tmp_path):
    results = analyze(add_viewers(two_scenes(tmp_path)), quick=True, sensitivity=True)
    rows = results.sensitivity.query("comparison == @HUMAN_ROW and maps == 'binary'")
    own = results.summary.query("comparison == @HUMAN_ROW and maps == 'binary'")["iou"].item()
    assert rows[rows["chosen"]]["iou"].tolist() == [own, own]
    assert rows[rows["varied"] == "sigma_deg"]["iou"].is_monotonic_increasing
    assert rows[rows["varied"] == "binarise"]["iou"].nunique() == 5


def test_maps_that_windows_would_take_for_one_file_are_refused(tmp_path):
    add_viewers(two_scenes(tmp_path), 1)
    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["models"]["Centre_Bias"] = {"kind": "itti-koch"}
        model, viewers = ({"modality": "rgb"} for _ in range(2))
        model["model"], viewers["task"] = "Centre_Bias", "counting"
        protocol["comparisons"]["Other"] = {"a": model, "b": viewers}
    with pytest.raises(GazelabError, match="differ only in letter case"):
        analyze(tmp_path, quick=True)


def test_a_cache_that_windows_will_not_move_does_not_fail_the_analysis(tmp_path, monkeypatch):
    add_viewers(two_scenes(tmp_path), 1)
    rename = type(tmp_path).rename

    def held_open(source, target):
        if source.name == ".cache":
            raise PermissionError
        return rename(source, target)

    monkeypatch.setattr(type(tmp_path), "rename", held_open)
    assert (analyze(tmp_path, quick=True).folder / "summary.csv").is_file()


def test_a_long_session_gives_the_same_fixations_in_batches(tmp_path):
    session = add_viewers(two_scenes(tmp_path), 1, sampled=True).sessions()[0]
    whole = measure_session(SessionSamples(session), FixationSettings())
    assert whole["movement_counts"].min() > 1
    for name, values in measure_session(SessionSamples(session, 100), FixationSettings()).items():
        pd.testing.assert_frame_equal(pd.DataFrame(values), pd.DataFrame(whole[name]))
