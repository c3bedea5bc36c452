"""Which columns are read: those that the user names, and guesses that have no rival."""

import re
import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazelab.analysis.readers import fixations_of, read_recordings
from gazelab.errors import GazelabError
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
from tests.readers.test_hdf5 import store_like_pandas, titta

XY = ["x_px", "y_px"]


def read(folder, rows, **hints):
    [recording] = read_recordings(saved(folder / "gaze.csv", rows), **SCREEN | hints)
    return recording


def gaze_px(recording):
    return np.mean(list(recording.gaze().eyes_px.values()), axis=0)


def point(header, shift_px=0):
    """Two columns, with the header's {} as X and Y."""
    gaze = samples()
    return {header.format("X"): gaze["x_px"] + shift_px, header.format("Y"): gaze["y_px"]}


@pytest.mark.parametrize(
    "columns", [{}, {"x": "BPOGX"}, {"x": "BPOGX", "y": "BPOGY"}, {"y": "LPOGY"}], ids=str
)
def test_gazepoints_gaze_is_not_its_eye_positions(data, columns):
    path = data / "formats" / "gazepoint_api_log.tsv"
    [recording] = read_recordings(path, columns=columns, coordinates="share", **SCREEN)
    stem = "LPOG" if "LPOGY" in columns.values() else "BPOG"
    expected = pd.read_csv(path, sep="\t")[[f"{stem}X", f"{stem}Y"]] * [1920, 1080]
    np.testing.assert_allclose(gaze_px(recording), expected, atol=0.05)


@pytest.mark.parametrize("header", ["{}eye{}", "Eye Position {} {} [mm]", "{}_eye_{}"])
def test_eye_positions_are_not_gaze(tmp_path, header):
    eyes = {header.format(eye, axis): 0.3 for eye in "LR" for axis in "XYZ"}
    assert_found(fixations_of([read(tmp_path, samples().assign(**eyes))]))
    with pytest.raises(GazelabError, match="--column x="):
        read(tmp_path, samples()[["time_ms"]].assign(**eyes), coordinates="px")


def begaze(*eyes):
    """BeGaze's raw data, in which only the binocular point is calibrated."""
    rows = pd.DataFrame({"RecordingTime [ms]": samples()["time_ms"], "Participant": "P1"})
    rows = rows.assign(**{"Category Group": "Eye", "Category Binocular": "Visual Intake"})
    rows = rows.assign(**point("Point of Regard Binocular {} [px]"))
    for eye in eyes:
        rows = rows.assign(**point(f"Point of Regard {eye} {{}} [px]", 353))
        rows[[f"Eye Position {eye} {axis} [mm]" for axis in "XYZ"]] = 30, 5, 20
    separator = {"RecordingTime [ms]": [4990], "Participant": "P1", "Category Group": "Information"}
    return pd.concat([pd.DataFrame(separator), rows]).astype(object).where(pd.notna, "-")


@pytest.mark.parametrize("eyes", [["Right"], ["Left", "Right"]], ids=str)
def test_the_binocular_point_beats_an_uncalibrated_eye(tmp_path, eyes):
    rows = begaze(*eyes).drop(columns=begaze(*eyes).filter(like="Eye Position").columns)
    for each in (rows, begaze(*eyes)):
        np.testing.assert_allclose(gaze_px(read(tmp_path, each)), samples()[XY])


def test_each_eye_is_kept_where_the_point_for_both_is_their_mean(tmp_path):
    rows = samples().assign(**point("left_{}_px", -30), **point("right_{}_px", 30))
    eyes = read(tmp_path, rows).gaze().eyes_px
    np.testing.assert_allclose(eyes["left"], samples()[XY] - [30, 0])
    np.testing.assert_allclose(eyes["right"], samples()[XY] + [30, 0])


@pytest.mark.parametrize(
    "columns",
    [
        point("{}_px") | point("right_{}_px", 353),
        point("{}_px") | point("left_eye_{}_px", 340) | point("right_eye_{}_px", 366),
        point("Smoothed Gaze {} [px]") | point("Right Gaze {} [px]", 353),
    ],
    ids=lambda columns: " ".join(columns),
)
def test_rival_points_are_a_question_whose_answers_both_work(gazelab, tmp_path, columns):
    path = saved(tmp_path / "gaze.csv", samples()[["time_ms"]].assign(**columns))
    message = gazelab("fixations", path, *OPTIONS, fails=True).stderr
    eyes, other = re.search(r"Choose with (.*), or with (.*)\. The", message).groups()
    for answer, shift_px in ((eyes, 353), (other, 0)):
        found = printed(gazelab("fixations", path, *OPTIONS, *shlex.split(answer)))
        assert_found(found, points=np.add(POINTS, (shift_px, 0)))


RIVALS = ["{}_px", "left_{}_px", "right_{}_px", "Binocular {} [px]", "Gaze {} [px]", "own_{}_px"]


@settings(max_examples=30)
@given(
    headers=st.lists(st.sampled_from(RIVALS), min_size=1, unique=True),
    role=st.sampled_from(["x", "y", "left_x", "right_y"]),
    data=st.data(),
)
def test_a_named_point_wins_over_any_others(tmp_path_factory, headers, role, data):
    rows = samples()[["time_ms"]]
    for number, header in enumerate(headers):
        rows = rows.assign(**point(header, 10 * number))
    chosen = data.draw(st.sampled_from(headers))
    columns = {role: chosen.format(role[-1].upper())}
    recording = read(tmp_path_factory.getbasetemp(), rows, columns=columns)
    np.testing.assert_allclose(gaze_px(recording), samples()[XY] + [10 * headers.index(chosen), 0])


def test_a_named_point_keeps_its_own_flag(tmp_path):
    rows = samples()[["time_ms"]].assign(**point("left_{}_px"), **point("right_{}_px"))
    rows = rows.assign(left_valid=np.repeat([1, 0], [150, 50]), right_valid=1, ok=1)
    assert read(tmp_path, rows, columns={"x": "left_X_px"}).gaze().valid.sum() == 150
    assert read(tmp_path, rows, columns={"x": "left_X_px", "valid": "ok"}).gaze().valid.all()
    eyes = read(tmp_path, rows, columns={"valid": "ok"}).gaze().eyes_px
    np.testing.assert_allclose(eyes["left"], samples()[XY])


def test_a_named_end_wins_over_a_guessed_duration(tmp_path):
    rows = pd.DataFrame({"onset_ms": [0, 400], "duration_ms": 300, "stop_ms": [120, 550]})
    recording = read(tmp_path, rows.assign(x_px=5, y_px=6), columns={"end": "stop_ms"})
    assert fixations_of([recording])["duration_s"].tolist() == [0.12, 0.15]


def test_named_columns_win_in_a_pro_lab_export(tmp_path):
    rows = pro_lab(["a.png"])
    own = {"Corrected X [px]": rows["Gaze point X"] + 50, "Corrected Y [px]": rows["Gaze point Y"]}
    rows = rows.assign(**own, clock_s=rows["Recording timestamp"] / 1000 + 7)
    rows["ok"] = (rows["Recording timestamp"] < 2900).astype(int)
    columns = {"x": "Corrected X [px]", "time": "clock_s", "valid": "ok"}
    recording = read(tmp_path, rows, columns=columns)
    expected = rows.query("Sensor == 'Eye Tracker'")
    np.testing.assert_allclose(gaze_px(recording), expected[[*own]].where(expected["ok"] == 1))
    assert [(each.stimulus.name, each.onset_us) for each in recording.showings] == [("a.png", 8e6)]


@pytest.mark.parametrize(
    ("name", "columns", "stem"),
    [
        ("60hz_raw_filter", {"x": "Gaze point right X"}, "Gaze point right"),
        ("60hz_raw_filter", {"right_x": ""}, "Gaze point left"),
        ("60hz_few_columns", {"x": "Gaze point X"}, "Gaze point"),
    ],
)
def test_one_of_pro_labs_own_points_can_be_chosen(data, name, columns, stem):
    path = data / "tobii" / f"prolab_{name}.tsv"
    [recording] = read_recordings(path, columns=columns, **SCREEN)
    rows = pd.read_csv(path, sep="\t", decimal=",")
    expected = rows[[f"{stem} X", f"{stem} Y"]].dropna()
    np.testing.assert_allclose(gaze_px(recording)[recording.gaze().valid], expected, atol=1e-3)


def test_named_columns_win_in_an_sdks_table(tmp_path):
    rows = pd.DataFrame({"system_time_stamp": samples()["time_ms"] * 1000})
    rows = rows.assign(left_gaze_point_on_display_area="(0.2, 0.3)", **point("filtered_{}_px"))
    recording = read(tmp_path, rows, columns={"x": "filtered_X_px", "y": "filtered_Y_px"})
    np.testing.assert_allclose(gaze_px(recording), samples()[XY])


def test_a_file_without_columns_does_not_ignore_the_option(tmp_path):
    with pytest.raises(GazelabError, match="leave out --column"):
        read_recordings(titta(tmp_path / "a.h5", store_like_pandas), columns={"x": "H"}, **SCREEN)


@pytest.mark.parametrize(
    ("columns", "message"),
    [
        ({"x": "x_pz"}, "no column x_pz. Did you mean x_px"),
        ({"left_x": "H"}, "Give --column left_y=NAME"),
        ({"x": "H", "y": "H"}, "both the x and the y"),
        ({"x": ""}, "Give --column x=NAME"),
        ({"time": ""}, "Give --column time=NAME"),
        ({"x": "H", "y": "y_px", "trial": "H"}, "both a number and a name"),
    ],
)
def test_a_wrong_or_missing_name_is_the_cause_that_is_given(tmp_path, columns, message):
    with pytest.raises(GazelabError, match=message):
        read(tmp_path, samples().assign(H=1), columns=columns)


def test_names_that_differ_only_in_spelling_can_be_told_apart(data, tmp_path):
    report, path = data / "formats" / "data_viewer_fixations.csv", tmp_path / "plain.csv"
    path.write_text(report.read_text().replace("CURRENT_FIX_", "FIX_"))
    options = {"coordinates": "px", "time_unit": "ms", **SCREEN}
    with pytest.raises(GazelabError, match="TRIAL_INDEX, Trial_Index_ could each be the trial"):
        read_recordings(path, **options)
    [recording] = read_recordings(path, columns={"trial": "TRIAL_INDEX"}, **options)
    rows = pd.read_csv(path)
    assert recording.participant == rows["RECORDING_SESSION_LABEL"][0]
    np.testing.assert_allclose(recording.columns["x_px"], rows["FIX_X"])


def test_of_e_primes_clocks_only_a_whole_one_will_do(data):
    path, options = data / "formats" / "eprime_tobii.gazedata", {"coordinates": "share", **SCREEN}
    with pytest.raises(GazelabError, match="starts again each second"):
        read_recordings(path, columns={"time": "TimestampMicrosec"}, **options)
    [recording] = read_recordings(path, columns={"time": "TETTime"}, **options)
    rows = pd.read_csv(path, sep="\t")
    np.testing.assert_allclose(recording.time_us, rows["TETTime"] * 1000, rtol=0, atol=1)


START_NS = 1_700_000_000_000_000_000
ON_SURFACE = pd.DataFrame(
    {
        "section id": "s1",
        "recording id": "r1",
        "fixation id": [1, 2, 3, 4],
        "start timestamp [ns]": START_NS + np.array([0, 400, 900, 1500]) * 10**6,
        "end timestamp [ns]": START_NS + np.array([300, 650, 1100, 1850]) * 10**6,
        "duration [ms]": [300, 250, 200, 350],
        "fixation detected on surface": [False, True, False, True],
        "fixation x [normalized]": [0.9, 0.25, 1.4, 0.5],
        "fixation y [normalized]": [0.9, 0.5, 0.2, 0.75],
    }
)


def assert_on_surface(recording):
    found = fixations_of([recording]) - [START_NS / 1e9, 0, 0, 0]
    np.testing.assert_allclose(found, [[0.4, 0.25, 480, 540], [1.5, 0.35, 960, 810]], atol=1e-5)
    assert recording.has_onsets


@pytest.mark.parametrize("without", [[], "start timestamp [ns]", "duration [ms]"], ids=str)
def test_fixations_on_a_surface_keep_their_onsets_and_lose_those_off_it(tmp_path, without):
    recording = read(tmp_path, ON_SURFACE.drop(columns=without), image="a.png")
    assert_on_surface(recording)
    # The trial began with a fixation off the surface, so the next is not the one on the cross.
    assert recording.showings[0].onset_us == START_NS // 1000


def test_a_cameras_pixels_are_not_preferred_to_the_surface(tmp_path):
    rows = ON_SURFACE.assign(**{"fixation x [px]": 700, "fixation y [px]": 600})
    assert_on_surface(read(tmp_path, rows))
    assert_on_surface(read(tmp_path, rows, columns={"x": "fixation x [normalized]"}))


def test_pupil_players_surfaces_count_from_the_bottom(tmp_path):
    gaze = samples()
    rows = pd.DataFrame({"gaze_timestamp": gaze["time_ms"] / 1000, "on_surf": True})
    rows = rows.assign(x_norm=gaze["x_px"] / 1920, y_norm=1 - gaze["y_px"] / 1080)
    assert_found(fixations_of([read(tmp_path, rows, columns={"time": "gaze_timestamp"})]))


READY = pd.DataFrame({"x_px": [10, 20], "y_px": 5, "duration_ms": 200})


@pytest.mark.parametrize(
    ("header", "per_s"),
    [("start_timestamp_us", 1e6), ("t_start_ms", 1e3), ("Begin (s)", 1), ("FixTimeStart_ms", 1e3)],
)
def test_an_onset_is_known_by_many_names(tmp_path, header, per_s):
    recording = read(tmp_path, READY.assign(**{header: np.array([2, 3]) * per_s}))
    assert recording.time_us.tolist() == [2e6, 3e6]


def test_a_column_that_may_be_the_onset_is_asked_about(tmp_path):
    rows = READY.assign(**{"Event Start Trial Time [ms]": [2000, 3000], "trial_start": 9, "rt": 1})
    with pytest.raises(GazelabError, match=r'csv: Event Start Trial Time \[ms\] may.*"time=Event'):
        read(tmp_path, rows)
    named = read(tmp_path, rows, columns={"time": "Event Start Trial Time [ms]"})
    assert named.time_us.tolist() == [2e6, 3e6]
    assert not read(tmp_path, rows, columns={"time": ""}).has_onsets


@pytest.mark.parametrize(
    ("column", "kept_px"),
    [
        ({"type": ["Saccade", "Fixation"]}, [20]),
        ({"valid": [0, 1]}, [20]),
        ({"type": ["saccade", "pursuit"]}, [10, 20]),
        ({"blink": [1, 0]}, [10, 20]),
    ],
    ids=str,
)
def test_rows_that_are_not_valid_fixations_are_left_out(tmp_path, column, kept_px):
    assert fixations_of([read(tmp_path, READY.assign(**column))])["x_px"].tolist() == kept_px


def test_a_typed_value_that_the_file_overrules_is_named(tmp_path):
    assert "--time-unit s is not used" in " ".join(read(tmp_path, READY, time_unit="s").notes)
    notes = read(tmp_path, pro_lab(["a.png"]), screen_px=(1600, 900)).notes
    assert "1600x900 is not used where the file states its own value: 1920x1080" in " ".join(notes)


def test_a_label_that_is_typed_another_way_splits_nothing(tmp_path):
    rows = samples().assign(image="café.png", participant="P1")
    rows.loc[50, "image"], rows.loc[90, "participant"] = "Cafe\u0301.png", "p1"
    [showing] = read(tmp_path, rows).showings
    assert (showing.onset_us, showing.offset_us) == (5e6, 7e6)


def test_a_pupil_in_millimetres_beats_one_in_pixels(tmp_path):
    recording = read(tmp_path, samples().assign(pupil_px=41, pupil_mm=3.5))
    assert set(recording.columns["combined_pupil_mm"]) == {3.5}


def test_an_images_onset_is_not_passed_over_in_a_table_of_trials(tmp_path):
    trials = pd.DataFrame({"image": ["a"], "image_onset_ms": 5500, "duration_ms": 1000})
    [showing] = read(tmp_path, samples(), trials=saved(tmp_path / "t.csv", trials)).showings
    assert (showing.onset_us, showing.offset_us) == (5.5e6, 6.5e6)
    saved(tmp_path / "t.csv", trials.assign(start_ms=5000))
    with pytest.raises(GazelabError, match=r"image_onset_ms, start_ms could .*Delete or rename"):
        read(tmp_path, samples(), trials=tmp_path / "t.csv")


HEADERS = [
    *("time_ms", "Recording timestamp", "system_time_stamp", "duration_ms", "end_ms", "own"),
    *("{}_px", "left_{}_px", "right_{}_norm", "Gaze point {}", "Gaze point left {}"),
    *("Fixation point {}", "left_gaze_point_on_display_area_{}", "pupil_mm", "confidence"),
    *("valid", "Validity left", "right_valid", "blink", "on_surf", "Event", "image", "subject"),
]
ROLES = ["time", "duration", "end", "x", "y", "left_x", "right_y", "valid", "left_valid", "lost"]


@settings(max_examples=150)
@given(random=st.randoms(use_true_random=True))
def test_any_columns_and_any_choice_give_gaze_or_a_message(tmp_path_factory, random):
    rising = 1000 + 100 * np.arange(12)
    cells = [rising, rising, 100, 1, [0, 1], [0, 4], 0, np.nan, [300, np.nan], ["Fixation", "MSG"]]
    headers = [random.choice(HEADERS[:3]), *random.sample(HEADERS, random.randint(2, 7))]
    names = dict.fromkeys(header.format(axis) for header in headers for axis in "XY")
    rows = pd.DataFrame({name: np.resize(random.choice(cells), 12) for name in names})
    rows[headers[0]] = rising
    roles = random.sample(ROLES, random.randint(0, 2))
    columns = {role: random.choice(["", *names]) for role in roles}
    path = saved(tmp_path_factory.getbasetemp() / "gaze.csv", rows)
    try:
        recordings = read_recordings(path, columns=columns, coordinates="px", **SCREEN)
    except GazelabError as error:
        assert "gaze.csv" in str(error) or "--column" in str(error)  # noqa: PT017
    else:
        assert 0 < sum(len(each.time_us) for each in recordings) <= len(rows)
