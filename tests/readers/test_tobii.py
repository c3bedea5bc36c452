"""Pro Lab and Studio exports and SDK dumps, real and made up."""

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis.readers import fixations_of, read_recordings
from gazelab.errors import GazelabError
from gazelab.geometry import Rect
from tests.readers.recordings import (
    OPTIONS,
    POINTS,
    SCREEN,
    assert_found,
    printed,
    pro_lab,
    samples,
    saved,
)


@pytest.mark.parametrize(
    ("name", "rows", "rate_hz", "first_s", "width_mm"),
    [
        ("prolab_60hz_few_columns.tsv", 1106, 60, 38.098, 528),
        ("prolab_60hz_raw_filter.tsv", 1298, 60, 98.826, 351),
        ("prolab_120hz_microseconds.tsv", 5633, 120, 0.071382, 528),
        ("prolab_120hz_resaved_in_r.tsv", 5633, 120, 0.071382, 528),
        ("prolab_300hz_unit_suffixes.tsv", 4860, 300, 0.203, 528),
        ("sdk_60hz.csv", 980, 60, 6405.415231, 352.5),
        ("sdk_semicolons.csv", 453, 90, 1564666170.332, 597),
    ],
)
def test_real_files_read(data, name, rows, rate_hz, first_s, width_mm):
    [recording] = read_recordings(data / "tobii" / name, **SCREEN)
    time_s = recording.gaze().time_s
    assert len(time_s) == rows
    assert 1 / np.mean(np.diff(time_s)) == pytest.approx(rate_hz, rel=0.025)
    assert time_s[0] == pytest.approx(first_s, abs=1e-3, rel=0)
    assert recording.screen.width_mm == pytest.approx(width_mm, abs=0.2)
    assert 500 < recording.screen.distance_mm <= 650
    assert 0.1 < fixations_of([recording])["duration_s"].median() < 1


@pytest.mark.parametrize("method", ["adaptive", "tobii-ivt", "idt"])
def test_both_saves_of_one_recording_give_the_same_fixations(gazelab, data, method):
    exported, resaved = (
        gazelab("fixations", data / "tobii" / f"prolab_120hz_{name}.tsv", "--method", method)
        for name in ("microseconds", "resaved_in_r")
    )
    assert exported.stdout == resaved.stdout
    assert len(printed(exported)) > 20


@pytest.mark.parametrize(
    ("name", "unit_us"),
    [("60hz_few_columns", 1000), ("120hz_microseconds", 1), ("300hz_unit_suffixes", 1000)],
)
def test_the_printed_times_select_pro_labs_fixation_samples(gazelab, data, name, unit_us):
    path = data / "tobii" / f"prolab_{name}.tsv"
    found = printed(gazelab("fixations", path, "--method", "tobii-ivt", *OPTIONS[:5], "600"))
    rows = pd.read_csv(path, sep="\t", low_memory=False)
    rows = rows[rows["Sensor"] == "Eye Tracker"] if "Sensor" in rows else rows
    onset_us, duration_us = (found[["onset_s", "duration_s"]].to_numpy().T * 1e6).round()
    time_us = rows.iloc[:, :1].to_numpy() * unit_us
    ours = ((onset_us <= time_us) & (time_us < onset_us + duration_us)).any(axis=1)
    theirs = (rows["Eye movement type"] == "Fixation").to_numpy()
    chance = ours.mean() * theirs.mean() + (1 - ours.mean()) * (1 - theirs.mean())
    assert ((ours == theirs).mean() - chance) / (1 - chance) > 0.98


def test_samples_trial_and_placement_are_the_files_own(data):
    path = data / "tobii" / "prolab_60hz_raw_filter.tsv"
    [recording] = read_recordings(path)
    rows = pd.read_csv(path, sep="\t", decimal=",").dropna(subset="Eyetracker timestamp")
    gaze = recording.gaze()
    np.testing.assert_allclose(
        gaze.eyes_px["left"], rows[["Gaze point left X", "Gaze point left Y"]], atol=1e-3
    )
    eye_mm = rows[[f"Eye position right {axis} (RCSmm)" for axis in "XYZ"]]
    np.testing.assert_allclose(gaze.origins_mm["right"], eye_mm, atol=0.1)
    [showing] = recording.showings
    assert (showing.stimulus.name, showing.stimulus.rect) == (
        "bear_raindeer.jpg",
        Rect(260, -160, 1400, 1400),
    )
    assert (showing.onset_us, showing.offset_us) == (98_821_000, 120_812_000)


def test_a_real_export_as_a_workbook_or_with_commas(data, tmp_path):
    path = data / "tobii" / "prolab_60hz_few_columns.tsv"
    rows = pd.read_csv(path, sep="\t", decimal=",")
    rows.to_excel(tmp_path / "export.xlsx", index=False)
    expected = fixations_of(read_recordings(path, **SCREEN))
    for other in (
        tmp_path / "export.xlsx",
        saved(tmp_path / "export.csv", rows.rename(columns=str.lower)),
    ):
        pd.testing.assert_frame_equal(fixations_of(read_recordings(other, **SCREEN)), expected)


def test_an_export_of_only_pro_labs_fixations(data, tmp_path):
    rows = pd.read_csv(data / "tobii" / "prolab_60hz_few_columns.tsv", sep="\t")
    kept = rows[["Recording timestamp", "Fixation point X", "Fixation point Y"]]
    found = fixations_of(read_recordings(saved(tmp_path / "export.csv", kept), **SCREEN))
    theirs = rows[rows["Eye movement type"] == "Fixation"].drop_duplicates(
        "Eye movement type index"
    )
    np.testing.assert_allclose(found["x_px"], theirs["Fixation point X"], atol=0.01)
    # The export begins and ends within a fixation.
    np.testing.assert_allclose(
        found["duration_s"][1:-1] * 1000, theirs["Gaze event duration"][1:-1], atol=9
    )


@pytest.mark.parametrize(
    "without",
    [
        [],
        ["Sensor"],
        ["Presented Media name"],
        ["Event", "Event value"],
        ["Sensor", "Event", "Event value"],
    ],
    ids=str,
)
def test_any_choice_of_columns(tmp_path, without):
    rows = pro_lab(["a.png", "b.png"]).drop(columns=without)
    [recording] = read_recordings(saved(tmp_path / "export.tsv", rows, sep="\t"), **SCREEN)
    assert recording.gaze().valid.sum() == 400
    assert [each.stimulus.name for each in recording.showings] == ["a.png", "b.png"]
    assert recording.showings[1].onset_us == (4_004_000 if "Event" in without else 4_000_000)
    assert_found(fixations_of([recording])[:4], start_s=1)


def test_fixation_points_are_not_split_by_events_nor_taken_from_the_raw_filter(data, tmp_path):
    rows = pd.DataFrame({"Recording timestamp": [0, 10, 20, 25, 30, 40, 50]})
    rows = rows.assign(
        **{"Fixation point X": 5, "Fixation point Y": 6, "Image": [*"aaa", "", *"aaa"]}
    )
    [recording] = read_recordings(saved(tmp_path / "a.csv", rows), **SCREEN)
    assert fixations_of([recording]).to_numpy().tolist() == [[0, 0.06, 5, 6]]
    assert [showing.stimulus.name for showing in recording.showings] == ["a"]
    raw = pd.read_csv(data / "tobii" / "prolab_60hz_raw_filter.tsv", sep="\t")
    with pytest.raises(GazelabError, match="Raw filter"):
        read_recordings(saved(tmp_path / "a.csv", raw.filter(regex="^(?!Gaze)")), **SCREEN)


def test_positions_within_the_media_are_moved_to_the_screen(tmp_path):
    rows = pro_lab(["a.png"])
    rows["Gaze point X (MCSnorm)"] = (rows.pop("Gaze point X") - 320) / 1280
    rows["Gaze point Y (MCSnorm)"] = (rows.pop("Gaze point Y") - 60) / 960
    assert_found(fixations_of(read_recordings(saved(tmp_path / "a.csv", rows), **SCREEN)), 1)
    with pytest.raises(GazelabError, match="not where the media lay"):
        read_recordings(saved(tmp_path / "a.csv", rows.drop(columns="Presented Media width")))


def test_one_image_twice_in_a_row_makes_two_trials(tmp_path):
    [recording] = read_recordings(saved(tmp_path / "a.csv", pro_lab(["a.png"] * 2)), **SCREEN)
    assert [(s.onset_us, s.offset_us) for s in recording.showings] == [(1e6, 3e6), (4e6, 6e6)]


def test_many_recordings_in_one_file(gazelab, tmp_path):
    rows = [pro_lab(["a"], "Ann"), pro_lab(["a"], "Ann", recording="Again"), pro_lab(["a"], "=B")]
    found = printed(gazelab("fixations", saved(tmp_path / "a.csv", pd.concat(rows)), *OPTIONS))
    assert found.groupby(["participant", "run"]).size().tolist() == [4, 4, 4]
    assert not found["participant"].str.startswith("=").any()


def test_recordings_that_only_their_clocks_tell_apart(tmp_path):
    rows = pd.concat([pro_lab(["a", "b"]), pro_lab(["b", "a"], seed=1)])
    rows = rows.drop(columns=["Recording name", "Presented Media name"])
    recordings = read_recordings(saved(tmp_path / "a.csv", rows), **SCREEN)
    assert [[s.stimulus.name for s in each.showings] for each in recordings] == [
        ["a", "b"],
        ["b", "a"],
    ]


def test_a_typed_quote_swallows_no_rows(tmp_path):
    lines = pro_lab(["a.png"]).to_csv(sep="\t", index=False).splitlines()
    lines.insert(50, '1490\tKeyboardEvent\t"' + "\t" * 8 + "\tP1\tRecording1\t1920\t1080")
    (tmp_path / "a.tsv").write_text("\n".join(lines))
    assert len(read_recordings(tmp_path / "a.tsv", **SCREEN)[0].time_us) == 200


def test_an_export_without_gaze_says_what_to_export(tmp_path):
    rows = pro_lab(["a.png"]).drop(columns="Gaze point X")
    with pytest.raises(GazelabError, match="Export it again with Gaze point X"):
        read_recordings(saved(tmp_path / "a.csv", rows))


def test_a_recording_without_samples_is_named(tmp_path):
    rows = pd.concat([pro_lab(["a"]), pro_lab(["a"], "P2").query("Sensor != 'Eye Tracker'")])
    with pytest.raises(GazelabError, match=r"\(P2, Recording1\) has no gaze samples"):
        read_recordings(saved(tmp_path / "a.csv", rows), **SCREEN)


def test_studio_3(tmp_path):
    gaze = samples()
    rows = pd.DataFrame({"ParticipantName": "P7", "RecordingTimestamp": gaze["time_ms"]})
    rows = rows.assign(RecordingResolution="1920 x 1080", MediaName="a.jpg", SceneName="other")
    rows[["MediaPosX (ADCSpx)", "MediaPosY (ADCSpx)", "MediaWidth", "MediaHeight"]] = 1, 2, 30, 40
    for eye, code in (("Left", 0), ("Right", 4)):
        rows[f"GazePoint{eye}X (ADCSpx)"] = gaze["x_px"] + 100 * code
        rows[f"GazePoint{eye}Y (ADCSpx)"] = gaze["y_px"]
        rows[f"GazePoint{eye}X (ADCSmm)"] = (gaze["x_px"] + 100 * code) * 0.275
        rows[f"GazePoint{eye}Y (ADCSmm)"] = 297 - gaze["y_px"] * 0.275
        rows[[f"EyePos{eye}{axis} (ADCSmm)" for axis in "XYZ"]] = 230, 200, 610 + 50 * code
        rows[f"Validity{eye}"] = code
    [recording] = read_recordings(saved(tmp_path / "a.tsv", rows, sep="\t", decimal=","))
    assert (recording.format, recording.participant) == ("Tobii Studio", "P7")
    assert list(vars(recording.screen).values()) == [1920, 1080, 528, 297, 610]
    np.testing.assert_allclose(recording.gaze().origins_mm["left"][0], (230, 97, 610))
    assert [(s.stimulus.name, s.stimulus.rect) for s in recording.showings] == [
        ("a.jpg", Rect(1, 2, 30, 40))
    ]
    assert_found(fixations_of([recording]))


def test_studio_2(tmp_path):
    rows = samples().set_axis(["Timestamp", "GazePointXLeft", "GazePointYLeft"], axis=1)
    rows = rows.assign(ValidityLeft=0, StimuliName="a.jpg")
    rows.loc[10, ["GazePointXLeft", "GazePointYLeft", "ValidityLeft"]] = -1920, -1080, 4
    title = "Data properties:\n\nRecording resolution:\t 1920 x 1080\nParticipant:\t P106\n\n"
    (tmp_path / "a.tsv").write_text(title + rows.to_csv(sep="\t", index=False))
    [recording] = read_recordings(tmp_path / "a.tsv", screen_mm=(528, 297), distance_mm=600)
    assert (recording.participant, recording.screen.width_px) == ("P106", 1920)
    assert np.flatnonzero(~recording.gaze().valid).tolist() == [10]
    assert_found(fixations_of([recording]))


def test_an_sdk_dump_with_one_eye_flagged_and_a_table_of_trials(tmp_path):
    gaze = samples()
    points = [str((x / 1920, y / 1080)) for x, y in zip(gaze["x_px"], gaze["y_px"], strict=True)]
    rows = pd.DataFrame({"system_time_stamp": gaze["time_ms"] * 1000})
    rows = rows.assign(left_gaze_point_on_display_area=points, left_gaze_point_validity=1)
    rows = rows.assign(right_gaze_point_on_display_area="(0.0, 0.0)", right_gaze_point_validity=0)
    (trials := tmp_path / "trials.csv").write_text("Image;Onset;Duration (s)\na.png;5500000;1,25\n")
    [recording] = read_recordings(saved(tmp_path / "a.csv", rows), trials=trials, **SCREEN)
    assert_found(fixations_of([recording]), points=POINTS)
    assert [(s.onset_us, s.offset_us) for s in recording.showings] == [(5_500_000, 6_750_000)]
    trials.write_text("image,onset_s,offset_s\na.png,0,1\n")
    with pytest.raises(GazelabError, match="Use the same clock"):
        read_recordings(tmp_path / "a.csv", trials=trials, **SCREEN)


def test_the_sdks_distance_is_from_the_screens_plane(data):
    [recording] = read_recordings(data / "tobii" / "sdk_60hz.csv", screen_px=(1920, 1080))
    # The screen is tilted by 20 degrees, and its lower edge lies at y 32.8 mm and z 6.1 mm.
    tilt = np.radians(20)
    expected_mm = (644.22 - 6.07) * np.cos(tilt) + (32.76 - 1.42) * np.sin(tilt)
    assert recording.gaze().origins_mm["left"][0, 2] == pytest.approx(expected_mm, abs=0.1)
