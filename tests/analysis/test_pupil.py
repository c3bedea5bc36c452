"""The pupil's measures, its units and its cautions, through a study."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazelab.analysis import analyze, export_bids, import_recordings, prepare_dataset
from gazelab.analysis.dataset import samples
from gazelab.analysis.pupil.sentences import pupil_methods
from gazelab.errors import GazelabError
from gazelab.geometry import Rect
from gazelab.stimuli.luminance import relative_luminance
from tests.analysis.lab_trials import LEFT, ON_LEFT, add_trials, pair, shown, trial
from tests.analysis.pupils import add_pupils, widening
from tests.studies import add_session, make_study

EFFECT = {"measure": "pupil_change", "by": "load", "levels": ["high", "low"]}


def study_with(folder, effects=None, **pupil):
    def edit(protocol):
        protocol["analysis"]["pupil"] = pupil
        protocol["effects"], protocol["comparisons"] = effects or {}, {}

    return make_study(folder, "free-viewing", edit=edit)


def plain(count):
    return [trial(n, [shown(n, f"s{n:02}")]) for n in range(1, count + 1)]


def lost(size, time_s, start_s, end_s):
    return np.where((time_s >= start_s) & (time_s < end_s), np.nan, size)


def test_measures_and_the_reasons_for_none(tmp_path):
    study = study_with(tmp_path)
    gaps = {2: (1, 1.2), 3: (-0.3, 0.1), 4: (0.7, 1.7)}
    add_pupils(
        study, "A", plain(4), lambda n, t: lost(4 + widening(t, 0.2), t, *gaps.get(n, (0, 0)))
    )
    analyze(study, quick=True)
    table = pd.read_csv(tmp_path / "results" / "observations.csv").drop_duplicates("trial")
    assert table["pupil_change"][:2].tolist() == pytest.approx([0.16, 0.16], abs=0.001)
    assert table["pupil_peak"][:2].tolist() == pytest.approx([0.2, 0.2], abs=0.001)
    assert table["pupil_baseline"][:2].tolist() == pytest.approx([4, 4], abs=0.001)
    assert table["pupil_bridged_percent"].tolist() == pytest.approx([0, 15, 7.5, 0], abs=0.3)
    assert table["pupil_lost_percent"].tolist() == pytest.approx([0, 0, 0, 55], abs=0.3)
    assert table["pupil_missing"][2:].tolist() == ["no baseline", "too much bridged or lost"]
    assert table[["pupil_change", "pupil_peak", "pupil_unit"]][2:].isna().all(axis=None)


def test_a_window_may_pass_the_offset_but_not_the_next_onset(tmp_path):
    for end_s, expected in ((3, 0.2), (7, np.nan)):
        study = study_with(tmp_path / str(end_s), window_s=[1, end_s])
        add_pupils(study, "A", plain(2), lambda n, t: 4 + widening(t, 0.2))
        first = prepare_dataset(study).pupil.iloc[0]
        assert first["pupil_change"] == pytest.approx(expected, abs=0.001, nan_ok=True)
    assert first["pupil_missing"] == "the window runs into the next trial"


@pytest.mark.parametrize("window_s", [[2, 1], [-1, 1], 2])
def test_a_window_that_is_none_is_refused(tmp_path, window_s):
    with pytest.raises(GazelabError, match="window_s"):
        study_with(tmp_path, window_s=window_s)


def test_the_trace_shows_what_was_done(tmp_path):
    study = study_with(tmp_path)
    add_pupils(study, "A", plain(2), lambda n, t: lost(3 + n, t, 1, 1.2))
    dataset = prepare_dataset(study)
    trace = dataset.pupil_trace("A", 2)
    assert trace.columns.tolist() == ["time_s", "raw_left", "cleaned", "bridged", "unit"]
    assert trace["time_s"].iloc[[0, -1]].tolist() == [-1, 1.99]
    after = trace[trace["time_s"] >= 0]
    assert (after["raw_left"].isna().sum(), after["bridged"].sum()) == (20, 30)
    assert after["cleaned"].to_numpy() == pytest.approx(5)
    text = pupil_methods(study.protocol.analysis.pupil, dataset.pupil)
    assert "0 of 2 had none, and in the rest 15.0% of the time was bridged" in text


def test_units_are_never_pooled_nor_taken_for_mm(tmp_path):
    study = study_with(tmp_path)
    for who in "AB":
        add_pupils(study, who, plain(1), lambda n, t: 2000 + widening(t, 100), "area_au")
    add_pupils(study, "C", plain(1), lambda n, t: 4)
    add_pupils(study, "D", plain(1), lambda n, t: 2000)
    dataset = prepare_dataset(study)
    assert dataset.pupil["pupil_change"].tolist() == pytest.approx(
        [80, 80, np.nan, np.nan], abs=0.5, nan_ok=True
    )
    assert dataset.pupil["pupil_unit"][:2].tolist() == ["area_au"] * 2
    assert "another unit" in dataset.pupil["pupil_missing"][2]
    assert "The pupil of C is left out" in (notes := " ".join(dataset.notes))
    assert "The pupil sizes of D are said to be in mm" in notes
    assert dataset.samples("A", 1).columns[-1] == "pupil_au"
    assert "1.5 to 9 mm" not in pupil_methods(study.protocol.analysis.pupil, dataset.pupil)


def test_an_area_stays_one_through_bids(tmp_path):
    study = study_with(tmp_path / "study")
    add_pupils(study, "A", plain(2), lambda n, t: 2000 + widening(t, 100), "area_au")
    export_bids(study.folder, tmp_path / "bids")
    import_recordings(tmp_path / "again", tmp_path / "bids", placement="fill", accept_doubtful=True)
    pupil = prepare_dataset(tmp_path / "again").pupil
    assert pupil["pupil_unit"].tolist() == ["area_au"] * 2
    assert pupil["pupil_change"].tolist() == pytest.approx([80, 80], abs=0.5)


def test_studies_without_a_pupil_say_why(tmp_path):
    effect = {"Wider": {**EFFECT, "by": "answer_glasses", "levels": ["yes", "no"]}}
    study = study_with(tmp_path, effect)
    add_session(study, "A", "all", lambda cell: [(50, 50, 1)], answers={"glasses": "yes"})
    add_trials(study, "B", plain(2), answers={"glasses": "no"})
    results = analyze(study, quick=True)
    reasons = results.observations.groupby("participant")["pupil_missing"].first().tolist()
    assert reasons == ["imported from fixations", "no pupil size was recorded"]
    assert "imported from fixations" in results.clusters["note"].item()
    assert results.effects["reason"].item()
    assert results.time_course.empty


def test_luminance_is_that_of_the_whole_screen(tmp_path):
    study = study_with(tmp_path)
    beyond = Rect(-1920, 0, 3840, 1080)
    trials = [trial(1, [shown(1, "s01", LEFT)]), trial(2, pair(2)), trial(3, [shown(3, None)])]
    add_pupils(study, "A", [*trials, trial(4, [shown(4, "s01", beyond)])], lambda n, t: 4)
    pupil, grey = prepare_dataset(study).pupil, 0.21586
    olive, blue, box = grey * (0.2126 + 0.7152), 0.0722, 22 * 20 / (160 * 120)
    image, left, right = olive + box * (blue - olive), 800 * 600 / 2073600, 400 * 300 / 2073600
    both = grey + (left + right) * (image - grey)
    assert pupil["image_luminance"].tolist() == pytest.approx([*[image] * 3, grey, olive], abs=1e-4)
    expected = [grey + left * (image - grey), both, both, grey, olive]
    assert pupil["luminance"].tolist() == pytest.approx(expected, abs=1e-4)


def test_light_is_averaged_and_not_the_pixels_levels():
    assert relative_luminance(np.array([[[0] * 3, [255] * 3]], np.uint8)) == pytest.approx(0.5)


@pytest.mark.parametrize("unlike", ["", "luminance", "where people looked", "duration"])
def test_an_effect_says_what_else_differs(tmp_path, unlike):
    study = study_with(tmp_path, {"Effort": EFFECT})

    def one(n):
        high = n % 2 and unlike
        rect = Rect(760, 390, 400, 300) if high == "luminance" else Rect(0, 0, 1920, 1080)
        image = shown(n, f"s{n:02}", rect, 3 if high == "duration" else 2)
        return trial(n, [image], load="high" if n % 2 else "low")

    looks = {n: [(0.2, ON_LEFT)] for n in (1, 3, 5) if unlike == "where people looked"}
    for who in "ABC":
        add_pupils(study, who, [one(n) for n in range(1, 7)], lambda n, t: 4, looks=looks)
    note = analyze(study, quick=True).effects["note"].item()
    assert note.count("The levels differ in") == bool(unlike)
    assert not unlike or f"differ in {unlike}" in note


def test_a_session_is_read_once_and_then_not_again(tmp_path, monkeypatch):
    study, reads, read = study_with(tmp_path), [], samples.read_gaze
    add_pupils(study, "A", plain(2), lambda n, t: 4)
    monkeypatch.setattr(samples, "read_gaze", lambda *a, **k: reads.append(1) or read(*a, **k))
    first, again = (analyze(study, quick=True).dataset.pupil for _ in range(2))
    assert len(reads) == 1
    pd.testing.assert_frame_equal(first, again)


def test_a_real_recording_keeps_its_baselines_through_import(tmp_path, data):
    Image.new("RGB", (1920, 1080), "grey").save(tmp_path / "grey.png")
    file = data / "tobii" / "prolab_300hz_unit_suffixes.tsv"
    (tmp_path / "trials.csv").write_text("stimulus,onset_ms,duration_ms\ngrey.png,11000,3000\n")
    import_recordings(tmp_path / "study", file, images=tmp_path, trials=tmp_path / "trials.csv")
    dataset = prepare_dataset(tmp_path / "study")
    trace = dataset.pupil_trace(dataset.trials["participant"].item(), 1)
    before = trace[trace["time_s"].between(-0.25, 0)]
    raw_mm = before[["raw_left", "raw_right"]].mean(axis=None)
    assert dataset.pupil["pupil_baseline"].item() == pytest.approx(raw_mm, abs=0.005)
    assert trace["raw_right"].min() < 2.4 < 2.8 < trace["cleaned"].min()  # A blink's lid.
    assert 5 < dataset.pupil["pupil_bridged_percent"].item() < 15
