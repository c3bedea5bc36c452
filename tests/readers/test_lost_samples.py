"""What counts as a lost sample: codes and flags do, and messages and real gaze do not."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazelab.analysis.readers import fixations_of, read_recordings
from gazelab.analysis.readers.tables.lines import MAX_LINE_BYTES
from gazelab.errors import GazelabError
from tests.readers.recordings import POINTS, SCREEN, assert_found, samples, saved

CENTRE = [960, 540]
XY = ["x_px", "y_px"]


def read(folder, content, **hints):
    path = folder / "gaze.csv"
    path.write_text(content if isinstance(content, str) else content.to_csv(index=False))
    [recording] = read_recordings(path, **SCREEN | hints)
    return recording


def lost_rows(recording, eye="combined"):
    return np.flatnonzero(np.isnan(recording.gaze().eyes_px[eye][:, 0])).tolist()


def assert_same_gaze(recording, rows):
    np.testing.assert_array_equal(recording.time_us, (rows["time_ms"] * 1000).round())
    for px in recording.gaze().eyes_px.values():
        np.testing.assert_allclose(px, rows[XY], atol=1e-6)


@pytest.mark.parametrize("name", ["pygaze_log.tsv", "message_row.csv"])
def test_a_log_with_messages_has_the_samples_of_the_clean_file(data, name):
    folder = data / "faults" / "typed"
    [recording] = read_recordings(folder / name, coordinates="px", **SCREEN)
    assert_same_gaze(recording, pd.read_csv(folder / "clean.csv"))
    assert len(fixations_of([recording])) == 3


MESSAGES = {
    "cut short": "{},var n{}",
    "in the event column": "{},var n{},,",
    "with NA for the gaze": "{},var n{},NA,NA",
    "in place of the gaze": "{},,trial,number {}",
    "tagged, with a number": "{},,MSG,{}",
    "tagged first": "MSG,{},trial,{}",
    "holding the separator": "{},,MSG,trial {}, image a, left",
    "without a time": "calibration report {} {}",
}


@pytest.mark.parametrize("form", MESSAGES)
@settings(max_examples=8)
@given(places=st.lists(st.integers(0, 200), min_size=1, max_size=40))
def test_messages_anywhere_change_nothing(tmp_path_factory, form, places):
    rows = samples()
    rows.loc[60:69, XY] = np.nan
    lines = rows.assign(event="")[["time_ms", "event", *XY]].to_csv(index=False).splitlines()
    for number, at in enumerate(sorted(places, reverse=True)):
        lines.insert(at + 1, MESSAGES[form].format(4999 + 10 * at - number / 10, number))
    assert_same_gaze(read(tmp_path_factory.getbasetemp(), "\n".join(lines) + "\n"), rows)


def test_messages_in_a_column_of_any_name_are_known_by_their_time(tmp_path):
    said = pd.DataFrame({"time_ms": [5203, 5204, 6110], "Bemerkung": "Taste"})
    rows = pd.concat([samples(), said]).sort_values("time_ms", kind="stable")
    assert_same_gaze(read(tmp_path, rows), samples())


def test_messages_among_an_sdks_samples(tmp_path):
    gaze = samples()
    points = [str((x / 1920, y / 1080)) for x, y in gaze[XY].to_numpy().tolist()]
    rows = pd.DataFrame({"system_time_stamp": gaze["time_ms"] * 1000})
    rows = rows.assign(left_gaze_point_on_display_area=points)
    said = pd.DataFrame({"system_time_stamp": [4e6, 5_203_000, 8e6], "msg": ["go", "key", "end"]})
    assert_same_gaze(read(tmp_path, pd.concat([rows, said]).sort_values("system_time_stamp")), gaze)


@pytest.mark.parametrize("label", ["", "Blink", "trial 7", None])
@pytest.mark.parametrize("lost", [range(60, 90), range(1, 199, 2), range(0, 200, 3)], ids=str)
def test_rows_without_gaze_that_keep_the_beat_are_lost_samples(tmp_path, label, lost):
    rows = samples().assign(event="viewing")
    rows.loc[lost, XY] = np.nan
    if label != "trial 7" or lost.step == 1:
        rows.loc[lost, "event"] = "viewing" if label is None else label
    assert lost_rows(read(tmp_path, rows)) == list(lost)


@pytest.mark.parametrize("line", ["5100,4OO.1,300", "5100,abc,300", "51OO,400,300", "now,400,300"])
def test_a_slip_in_a_sample_is_not_taken_for_a_message(tmp_path, line):
    lines = samples().to_csv(index=False).splitlines()
    lines[5:5], lines[12] = ["5031,MSG,go"], line
    with pytest.raises(GazelabError, match=r"line 13, .*not a number"):
        read(tmp_path, "\n".join(lines) + "\n")


def test_gaze_that_is_all_words_is_not_all_messages(tmp_path):
    rows = samples().assign(x_px="left", y_px="top")
    rows.loc[20, XY] = None
    with pytest.raises(GazelabError, match="found 'left', which is not a number"):
        read(tmp_path, rows)


def test_a_long_file_may_end_in_nothing_but_messages(tmp_path):
    said = "".join(f"{7000 + n},MSG,{'words ' * 100}\n" for n in range(MAX_LINE_BYTES // 140))
    assert_same_gaze(read(tmp_path, samples().to_csv(index=False) + said), samples())


def test_minus_the_screens_size_is_lost(data):
    path = data / "faults" / "typed" / "lost_as_minus_screen.csv"
    [recording] = read_recordings(path, **SCREEN)
    rows = pd.read_csv(path)
    rows.loc[rows["x_px"] == -1920, XY] = np.nan
    assert_same_gaze(recording, rows)
    assert (fixations_of([recording])["x_px"] > 0).all()


def test_an_eye_at_zero_from_the_centre_is_lost(data):
    folder = data / "faults" / "typed"
    path = folder / "lost_eye_as_zero_from_centre.csv"
    [recording] = read_recordings(path, coordinates="px-from-centre", **SCREEN)
    assert lost_rows(recording, "left") == pd.read_csv(path).query("left_x_px == 0").index.tolist()
    assert lost_rows(recording, "right") == []
    clean = fixations_of(read_recordings(folder / "clean.csv", **SCREEN))
    np.testing.assert_allclose(fixations_of([recording])[XY], clean[XY] + [4, 0], atol=4)


@pytest.mark.parametrize("whole_px", [False, True])
@pytest.mark.parametrize("code", [(0, 0), (-1, -1), (-960, -540), (-32768, 32767), (-2880, -1620)])
@settings(max_examples=8)
@given(start=st.integers(0, 150), length=st.integers(4, 50), seed=st.integers(0, 99))
def test_any_code_is_lost_from_the_centre_too(
    tmp_path_factory, whole_px, code, start, length, seed
):
    rows = samples(seed=seed)
    rows[XY] = (rows[XY] - CENTRE).round(0 if whole_px else 2)
    rows.loc[start : start + length - 1, XY] = code
    recording = read(tmp_path_factory.getbasetemp(), rows, coordinates="px-from-centre")
    assert lost_rows(recording) == list(range(start, start + length))


def test_a_code_on_the_screen_is_lost_even_for_single_samples(tmp_path):
    rows, lost = samples(), [10, 30, 31, 80, 81, 120, 121, 122, 170]
    rows.loc[lost, XY] = CENTRE
    assert lost_rows(read(tmp_path, rows)) == lost


def test_a_last_position_that_is_kept_through_a_blink_is_lost(tmp_path):
    rows = samples()
    rows.loc[60:85, XY] = rows.loc[60, XY].tolist()
    assert lost_rows(read(tmp_path, rows)) == list(range(60, 86))


def test_an_eye_that_was_never_tracked_is_not_averaged_in(tmp_path):
    gaze = samples()
    rows = pd.DataFrame({"time_ms": gaze["time_ms"], "left_x": 0.5, "left_y": 0.5})
    rows = rows.assign(right_x=gaze["x_px"] / 1920, right_y=gaze["y_px"] / 1080)
    assert_found(fixations_of([read(tmp_path, rows, coordinates="share")]))


@pytest.mark.parametrize(
    ("header", "scale", "code"),
    [
        (("Recording timestamp", "Gaze point X", "Gaze point Y"), 1, (-1920, -1080)),
        (("Recording timestamp", "Gaze point X", "Gaze point Y"), 1, (0, 0)),
        (
            ("system_time_stamp", *(f"left_gaze_point_on_display_area_{a}" for a in "xy")),
            (1920, 1080),
            (-1, -1),
        ),
    ],
)
def test_codes_are_lost_in_tobiis_tables_too(tmp_path, header, scale, code):
    rows = samples()
    rows[XY] /= np.array(scale)
    rows.loc[60:79, XY] = code
    gaze = read(tmp_path, rows.set_axis(header, axis=1)).gaze()
    assert np.flatnonzero(~gaze.valid).tolist() == list(range(60, 80))


def still_gaze():
    """Gaze that does rest, from the screen's centre and also on it."""
    rng = np.random.default_rng(0)
    targets = np.array([(0, 0), (300, -200), (0, 0), (-400, 100), (-1100, -700), (0, 0)], float)
    yield "noiseless", np.repeat(targets, 40, axis=0)
    yield "one point", np.zeros((100, 2))
    knots = np.repeat(targets, 2, axis=0).T
    mouse = np.column_stack([np.interp(np.arange(440), 40 * np.arange(12), k) for k in knots])
    yield "mouse", mouse.round()
    repeated = np.repeat(targets, 40, axis=0)
    between = np.arange(240) % 40 > 31
    repeated[between] += rng.normal(0, 30, (between.sum(), 2))
    yield "fixation points on each sample", repeated
    for noise_px in (0.15, 0.3, 0.5, 1, 3):
        noisy = np.repeat(targets, 200, axis=0) + rng.normal(0, noise_px, (1200, 2))
        yield f"whole pixels with noise of {noise_px}", noisy.round()
    polled = np.repeat(targets, 20, axis=0) + rng.normal(0, 3, (120, 2))
    yield "each sample logged four times", np.repeat(polled, 4, axis=0)


@pytest.mark.parametrize(
    ("name", "px"), [*still_gaze()], ids=lambda v: v if isinstance(v, str) else ""
)
def test_gaze_that_really_rests_is_kept(tmp_path, name, px):
    rows = pd.DataFrame({"time_ms": 10 * np.arange(len(px)), "x_px": px[:, 0], "y_px": px[:, 1]})
    options = {"coordinates": "px-from-centre", "accept_doubtful": name == "one point"}
    assert lost_rows(read(tmp_path, rows, **options)) == []


@pytest.mark.parametrize("grain_px", [0.01, 1, 4])
def test_real_gaze_loses_nothing_however_it_is_rounded(data, tmp_path, grain_px):
    for path in sorted((data / "lund2013" / "gaze").glob("*.csv")):
        rows = pd.read_csv(path, usecols=["time_ms", *XY])
        rows[XY] = ((rows[XY] - [512, 384]) / grain_px).round() * grain_px
        recording = read(tmp_path, rows, coordinates="px-from-centre")
        assert lost_rows(recording) == rows.index[rows["x_px"].isna()].tolist(), path.name


def test_e_primes_validity_codes_count_from_zero(data):
    path = data / "formats" / "eprime_tobii.gazedata"
    columns = {"time": "TETTime"}
    for eye in ("Left", "Right"):
        columns |= {f"{eye}_{axis}".lower(): f"{axis}GazePos{eye}Eye" for axis in "XY"}
    rows = pd.read_csv(path, sep="\t")
    [recording] = read_recordings(path, columns=columns, screen_mm=(518, 324))
    for eye in ("Left", "Right"):
        px = rows[[f"XGazePos{eye}Eye", f"YGazePos{eye}Eye"]] * [1920, 1200]
        px[rows[f"Validity{eye}Eye"] >= 2] = np.nan
        np.testing.assert_allclose(recording.gaze().eyes_px[eye.lower()], px)


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [
        ("validity", 0, 4),
        ("ValidityCode", 0, [4] * 18 + [2, 3]),
        ("is_valid", 1, -1),
        ("blink", 0, 1),
        ("TrackLoss", False, True),
        ("gaze detected on surface", True, False),
    ],
)
def test_flags_of_any_kind_are_used(tmp_path, header, good, bad):
    rows = samples().assign(**{header: good})
    rows.loc[60:79, header] = bad
    assert lost_rows(read(tmp_path, rows, coordinates="px")) == list(range(60, 80))


def test_one_point_is_lost_where_both_eyes_are(tmp_path):
    rows = samples().assign(left_valid=1, right_valid=1)
    rows.loc[60:79, "left_valid"] = rows.loc[70:89, "right_valid"] = 0
    assert lost_rows(read(tmp_path, rows)) == list(range(70, 80))


def test_studios_codes_without_studios_headers(tmp_path):
    rows = samples().set_axis(["RecordingTimestamp", "GazePointLeftX", "GazePointLeftY"], axis=1)
    rows = rows.assign(ValidityLeft=np.repeat([0, 4, 0], [60, 20, 120]))
    assert lost_rows(read(tmp_path, rows), "left") == list(range(60, 80))


@pytest.mark.parametrize("codes", [[0], [0, 1, 2], [0, 100], ["good", "bad"]], ids=str)
def test_validity_that_could_run_either_way_is_asked_about(tmp_path, codes):
    rows = samples().assign(validity=np.resize(codes, 200))
    with pytest.raises(GazelabError, match=r"--column valid=$"):
        read(tmp_path, rows)
    assert lost_rows(read(tmp_path, rows, columns={"valid": ""})) == []


def test_low_confidence_is_asked_about(tmp_path):
    rows = samples().assign(confidence=np.repeat([0.95, 0.1, 0.8], [60, 20, 120]))
    with pytest.raises(GazelabError, match=r'20 positions .*"confidence=confidence"'):
        read(tmp_path, rows)
    assert lost_rows(read(tmp_path, rows, columns={"confidence": "confidence"})) == [*range(60, 80)]
    assert lost_rows(read(tmp_path, rows, columns={"confidence": ""})) == []
    assert lost_rows(read(tmp_path, rows.assign(confidence=np.repeat([0, 3, 5, 7], 50)))) == []


@pytest.mark.parametrize(
    "left",
    [{"left_x_px": 0, "left_y_px": 0}, {"left_x_px": 77, "left_y_px": 88, "left_valid": False}],
)
def test_a_lost_eye_is_not_averaged_into_a_ready_fixation(tmp_path, left):
    rows = pd.DataFrame(np.subtract(POINTS, CENTRE), columns=["right_x_px", "right_y_px"])
    path = saved(tmp_path / "a.csv", rows.assign(duration_ms=200, **left))
    found = fixations_of(read_recordings(path, coordinates="px-from-centre", **SCREEN))
    np.testing.assert_allclose(found[XY], POINTS)
