"""Other makers' tables, built in their documented layout around gaze with known fixations."""

import gzip

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis.importing import import_recordings
from gazelab.analysis.readers import fixations_of, read_recordings
from gazelab.errors import GazelabError
from tests.readers.recordings import POINTS, SCREEN, assert_found, pictures, samples, saved, seen

CLEAN = samples()
MS, X, Y = (CLEAN[name].to_numpy() for name in CLEAN)
BLINK = np.isin(np.arange(200), range(20, 24))
MEDIA = np.repeat(["a.png", "b.png"], 100)


def read(tmp_path, columns, saving=(), **hints):
    path = saved(tmp_path / "gaze.csv", pd.DataFrame(columns), **dict(saving))
    [recording] = read_recordings(path, **SCREEN | hints)
    return recording


def assert_gaze(recording, name, start_s=5):
    assert recording.format == name
    gaze = recording.gaze()
    np.testing.assert_array_equal(~gaze.valid, BLINK)
    np.testing.assert_allclose(gaze.time_s, start_s + np.arange(200) / 100, rtol=0, atol=1e-5)
    for px in gaze.eyes_px.values():
        np.testing.assert_allclose(px[~BLINK], np.column_stack([X, Y])[~BLINK], atol=1e-3)


def spans_s(recording):
    return [(s.stimulus.name, s.onset_us / 1e6, s.offset_us / 1e6) for s in recording.showings]


GAZEPOINT = pd.DataFrame(
    {
        "MEDIA_ID": np.repeat([0, 1], 100),
        "MEDIA_NAME": MEDIA,
        "TIME(2026/03/01 14:05:09.250)": np.tile(np.arange(100) / 100, 2),
        "TIMETICK(f=10000000)": 50_000_000_000 + 10_000 * MS,
        "FPOGX": np.repeat(POINTS, 50, axis=0)[:, 0] / 1920,
        "FPOGY": np.repeat(POINTS, 50, axis=0)[:, 1] / 1080,
        "FPOGS": np.repeat([0.05, 0.55, 0.05, 0.55], 50),
        "FPOGD": 0.44,
        "FPOGID": np.repeat([1, 2, 1, 2], 50),
        "FPOGV": 1,
        "BPOGX": X / 1920,
        "BPOGY": Y / 1080,
        "BPOGV": 1 - BLINK,
        **{"LPD": 17.5, "LPV": 1, "LPMM": 4.25, "LPMMV": 1 - BLINK, "": ""},
    }
)


def test_gazepoints_all_gaze_is_put_on_one_clock(tmp_path):
    recording = read(tmp_path, GAZEPOINT)
    assert_gaze(recording, "Gazepoint samples", start_s=0)
    assert spans_s(recording) == [("a.png", 0, 1), ("b.png", 1, 2)]
    np.testing.assert_array_equal(recording.gaze().pupils["left"], np.where(BLINK, np.nan, 4.25))
    older = read(tmp_path, GAZEPOINT.drop(columns=["LPMM", "LPMMV"]))
    assert (older.device.pupil_unit, older.gaze().pupils["left"][0]) == ("diameter_au", 17.5)


def test_a_gazepoint_pupil_that_the_camera_does_not_find_is_lost(tmp_path):
    log = GAZEPOINT.drop(columns=["LPMM", "LPMMV"]).assign(LPUPILD=0.004, LPUPILV=1, LPV=1 - BLINK)
    sizes_mm = read(tmp_path, log).gaze().pupils["left"]
    np.testing.assert_allclose(sizes_mm, np.where(BLINK, np.nan, 4), rtol=1e-6)


def test_gazepoints_fixations_have_the_same_header_and_keep_their_trials_onsets(tmp_path):
    recording = read(tmp_path, GAZEPOINT[49::50])
    expected = np.column_stack([[0.05, 0.55, 1.05, 1.55], [0.44] * 4, POINTS])
    np.testing.assert_allclose(fixations_of([recording]), expected)
    assert spans_s(recording) == [("a.png", 0, 0.99), ("b.png", 1, 1.99)]


def test_smis_header_states_the_screen_and_its_messages_the_images(tmp_path):
    lines = [
        *("## [iView]", "## Subject:\tP07", "## Calibration Area:\t1920\t1080"),
        *("## Stimulus Dimension [mm]:\t528\t297", "## Head Distance [mm]:\t700", "## "),
        "Time\tType\tTrial\tR Dia X [px]\tR POR X [px]\tR POR Y [px]",
    ]
    for n, (x, y) in enumerate(np.where(BLINK, 0, [X, Y]).T):
        lines += [f"{MS[n] * 1000 - 7}\tMSG\t1\t# Message: {MEDIA[n]}"] * (n % 100 == 0)
        lines.append(f"{MS[n] * 1000}\tSMP\t1\t15.5\t{x}\t{y}")
    (path := tmp_path / "Samples.txt").write_text("\r\n".join(lines), newline="")
    [recording] = read_recordings(path)
    assert_gaze(recording, "SMI samples")
    assert (recording.participant, recording.device.pupil_unit) == ("P07", "diameter_au")
    assert [*vars(recording.screen).values()] == [1920, 1080, 528, 297, 700]
    assert spans_s(recording) == [("a.png", 4.999993, 5.999993), ("b.png", 5.999993, 7)]


def test_begazes_raw_data_loses_its_blinks_and_separators(tmp_path):
    rows = pd.DataFrame({"RecordingTime [ms]": MS, "Stimulus": MEDIA, "Participant": "P1"})
    rows["Category Group"], rows["Category Binocular"] = "Eye", np.where(BLINK, "Blink", "Fixation")
    for side, off_px in (("Binocular", 0), ("Right", 350)):
        rows[f"Point of Regard {side} X [px]"], rows[f"Point of Regard {side} Y [px]"] = (
            X + off_px,
            Y,
        )
    separator = rows[:1].assign(
        **dict.fromkeys(rows.columns[4:], "-") | {"Category Group": "Information"}
    )
    recording = read(tmp_path, pd.concat([separator, rows]), {"sep": "\t"})
    assert_gaze(recording, "SMI BeGaze raw data")
    assert spans_s(recording) == [("a.png", 5, 6), ("b.png", 6, 7)]


def test_begazes_events_give_one_eyes_fixations_on_one_clock(tmp_path):
    header = "Trial,Stimulus,Participant,Category,Eye L/R,Event Start Trial Time [ms]"
    (path := tmp_path / "events.txt").write_text(
        f"{header},Event Duration [ms],Fixation Position X [px],Fixation Position Y [px]\n"
        "Trial001,a.png,P1,Fixation,Right,100,300,400,300\n"
        "Trial001,a.png,P1,Fixation,Left,110,250,420,310\n"
        "Trial001,a.png,P1,Saccade,Right,400,40,-,-\n"
        "Trial001,a.png,P1,Fixation,Right,440,200,900,500\n"
        "Trial002,b.png,P1,Fixation,Right,50,250,700,600\n"
    )
    [recording] = read_recordings(path, **SCREEN)
    expected = [[0.1, 0.3, 400, 300], [0.44, 0.2, 900, 500], [2.05, 0.25, 700, 600]]
    np.testing.assert_allclose(fixations_of([recording]), expected)
    assert spans_s(recording) == [("a.png", 0, 0.64), ("b.png", 2, 2.3)]


def opensesame_log(path, size_cm="52.8x29.7", rts_ms=(612.5, 480.25)):
    """Two trials, with the calibration's report among the samples."""
    sides = [f"GazePointX{s}\tGazePointY{s}\tValidity{s}" for s in ("Left", "Right")]
    pupils = [f"PupilSize{s}\tPupilValidity{s}" for s in ("Left", "Right")]
    lines = [
        *("display resolution: 1920x1080", f"display size in cm: {size_cm}"),
        "\t".join(["TimeStamp", "Event", *sides, "GazePointX", "GazePointY", *pupils]),
        "accuracy (in pixels): LX=30, LY=40, RX=0, RY=30",
        "distance between participant and display: 63.0 cm",
    ]
    for n, ms in enumerate(MS):
        lines += [f"{ms - 1}\tstart_trial"] * (n % 100 == 0)
        eye = "-1\t-1\t0" if BLINK[n] else f"{X[n]}\t{Y[n]}\t1"
        lines.append(f"{ms}\t\t{eye}\t{eye}\t{X[n]}\t{Y[n]}\t3.5\t1\t3.4\t1")
        if n % 100 == 99:
            logged = {"picture": MEDIA[n], "load": "high" if n < 100 else 'a "low', "response": "z"}
            logged |= {
                "response_time": rts_ms[n // 100],
                "correct": n // 100,
                "logfile": "/home/ann/1.csv",
            }
            lines += [f"{ms + 1}\tvar {name} {value}" for name, value in logged.items()]
            lines.append(f"{ms + 2}\tstop_trial")
    path.write_text("\n".join(lines))
    return path


def test_an_opensesame_log_gives_everything_but_its_paths(tmp_path):
    [recording] = read_recordings(opensesame_log(tmp_path / "subject-1.tsv"))
    assert_gaze(recording, "PyGaze log")
    assert [dict(trial.variables) for trial in recording.trials] == [
        {"picture": "a.png", "load": "high"},
        {"picture": "b.png", "load": 'a "low'},
    ]
    answers = [(r.value, r.rt_us, r.correct) for t in recording.trials for r in t.responses]
    assert answers == [("z", 612_500, False), ("z", 480_250, True)]
    assert recording.trials[0].accuracy_deg == pytest.approx(1, abs=0.01)  # 40 px are 11 mm.


def test_a_variable_can_name_each_trials_image(tmp_path):
    path, images = (
        opensesame_log(tmp_path / "1.tsv"),
        pictures(tmp_path / "images", "a.png", "b.png"),
    )
    with pytest.raises(GazelabError, match="variables are picture") as asked:
        import_recordings(tmp_path / "study", path, images=images)
    assert asked.value.words == ["--image", "{picture}"]
    [session] = import_recordings(
        tmp_path / "study", path, images=images, image="{picture}"
    ).sessions
    assert [seen(trial)[0] for trial in session.trials] == ["a", "b"]
    assert [trial.answer("key") for trial in session.trials] == ["z", "z"]


def test_an_answer_that_is_logged_again_on_every_trial_is_none(tmp_path):
    [recording] = read_recordings(opensesame_log(tmp_path / "1.tsv", rts_ms=(612.5, 612.5)))
    assert [trial.responses for trial in recording.trials] == [(), ()]


def test_pygazes_default_screen_size_is_not_believed(tmp_path):
    with pytest.raises(GazelabError, match="Give --screen-mm"):
        read_recordings(opensesame_log(tmp_path / "1.tsv", "33.8x27.1"))


def test_pygazes_log_of_an_older_tobii_has_validity_codes(tmp_path):
    rows = {"TimeStamp": MS}
    for side in ("Left", "Right"):
        rows |= {f"GazePointX{side}": X, f"GazePointY{side}": Y, f"Validity{side}": 4 * BLINK}
    assert_gaze(read(tmp_path, rows | {"Event": ""}, {"sep": "\t"}), "PyGaze log")


def test_pygazes_log_of_an_eyetribe(tmp_path):
    lines = ["timestamp\ttime\tstate\tLrawx\tLrawy\tLpsize\tRrawx\tRrawy\tRpsize"]
    lines += ["MSG\t2026-03-01 10:00:00.0\t\tdisplay resolution: 1920x1080"]
    lines += ["MSG\t2026-03-01 10:00:00.0\t5500\tstart_trial"]
    for ms, (x, y) in zip(MS, np.where(BLINK, 0, [X, Y]).T, strict=True):
        lines.append(f"2026-03-01 10:00:00.0\t{ms}\t7" + f"\t{x}\t{y}\t21.5" * 2)
    (path := tmp_path / "1.tsv").write_text("\n".join(lines))
    [recording] = read_recordings(path, screen_mm=(528, 297), distance_mm=650)
    assert_gaze(recording, "PyGaze log")
    assert [trial.onset_us for trial in recording.trials] == [5_500_000]


@pytest.mark.parametrize(
    ("clock", "point", "validity", "codes"),
    [
        ({"Timestamp": MS * 1000}, "{eye}GazePoint2D{axis}", "{eye}Validity", (0, 4)),
        (
            {"Timestamp": MS * 1000},
            "{eye}GazePoint2D.{axis}",
            "{eye}Validity",
            ("Valid", "Invalid"),
        ),
        (
            {"timestamp_sec": MS // 1000, "timestamp_microsec": MS % 1000 * 1000},
            *("{axis}_gazepos_{eye}eye", "validity_{eye}eye", (0, 4)),
        ),
        (
            {"RTTime": MS},
            "GazePointPositionDisplay{axis}{eye}Eye",
            "GazePointValidity{eye}Eye",
            (1, 0),
        ),
    ],
)
def test_tables_of_tobiis_older_kits(tmp_path, clock, point, validity, codes):
    rows = dict(clock)
    for eye in ("Left", "Right"):
        rows[point.format(eye=eye, axis="X")], rows[point.format(eye=eye, axis="Y")] = (
            X / 1920,
            Y / 1080,
        )
        rows[validity.format(eye=eye)] = np.where(BLINK, codes[1], codes[0])
    assert_gaze(read(tmp_path, rows), "E-Prime" if "RTTime" in clock else "Tobii's older SDK")


def test_pupil_players_gaze_has_y_upwards_and_repeats_rows(tmp_path):
    rows = pd.DataFrame(
        {"world_timestamp": MS // 30, "world_index": 1, "gaze_timestamp": MS / 1000}
    )
    rows = rows.assign(
        x_norm=X / 1920, y_norm=1 - Y / 1080, on_surf=True, confidence=1 - 0.7 * BLINK
    )
    assert_gaze(read(tmp_path, pd.concat([rows[:90], rows[87:]])), "Pupil Player gaze")


def test_pupil_players_fixations_are_one_each(tmp_path):
    rows = {
        "world_index": range(4),
        "fixation_id": [7, 7, 7, 8],
        "on_surf": [True, True, False, True],
    }
    rows |= {"start_timestamp": [9.5, 9.5, 9.5, 10], "duration": [300, 300, 300, 150]}
    rows |= {"norm_pos_x": [0.24, 0.25, 0.26, 0.5], "norm_pos_y": 0.75}
    found = fixations_of([read(tmp_path, rows)])
    np.testing.assert_allclose(found, [[9.5, 0.3, 480, 270], [10, 0.15, 960, 270]])


def test_pupil_players_fixations_of_two_people_stay_apart(tmp_path):
    rows = {"participant": ["a", "a", "b"], "fixation_id": 7, "on_surf": True, "duration": 300}
    rows |= {"start_timestamp": 9.5, "norm_pos_x": [0.25, 0.25, 0.5], "norm_pos_y": 0.75}
    found = fixations_of(read_recordings(saved(tmp_path / "a.csv", pd.DataFrame(rows)), **SCREEN))
    assert found[["participant", "x_px"]].to_numpy().tolist() == [["a", 480], ["b", 960]]


@pytest.mark.parametrize(("unit", "per_ms"), [("s", 1e-3), ("ns", 10**6)])
def test_neon_players_gaze_has_y_downwards(tmp_path, unit, per_ms):
    rows = {f"timestamp [{unit}]": MS * per_ms, "gaze detected on surface": ~BLINK}
    for axis, shares in (("x", X / 1920), ("y", Y / 1080)):
        rows[f"gaze position on surface {axis} [normalized]"] = shares
    assert_gaze(recording := read(tmp_path, rows), recording.format)


def test_neon_players_fixations_say_what_share_lay_on_the_surface(tmp_path):
    starts_ns = 1.7e18 + np.array([0, 4e8, 8e8])
    rows = {"fixation id": [1, 2, 3], "start timestamp [ns]": starts_ns}
    rows |= {"end timestamp [ns]": starts_ns + 3e8, "duration [ms]": 300.0}
    rows |= {"fixation detected on surface": [1.0, 0.0, 0.8]}
    rows |= {"fixation x [normalized]": [0.25, 1.5, 0.5], "fixation y [normalized]": 0.25}
    found = fixations_of([read(tmp_path, rows)])
    np.testing.assert_allclose(found.iloc[:, 1:], [[0.3, 480, 270], [0.3, 960, 270]])


def test_pupil_clouds_gaze_has_y_downwards(tmp_path):
    rows = {"section id": "s", "timestamp [ns]": 1_700_000_000 * 10**9 + (MS - 5000) * 10**6}
    rows |= {"gaze detected on surface": True, "blink id": np.where(BLINK, 1, np.nan)}
    for axis, shares in (("x", X / 1920), ("y", Y / 1080)):
        rows[f"gaze position on surface {axis} [normalized]"] = shares
    recording = read(tmp_path, rows)
    assert_gaze(recording, "Pupil Labs gaze on surface", start_s=1_700_000_000)
    rows["blink id"] = np.nan
    assert_found(fixations_of([read(tmp_path, rows)]), start_s=1_700_000_000)


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        (b"SR_RESEARCH_1000FILE\nDATE: \x00\x01", "edf2asc"),
        (b"XDF:\x01\x3a\x01\x00", "pyxdf"),
        (b"MATLAB 5.0 MAT-file\x00", "writetable"),
        (b'[\n {"x": 1, "y": 2}]', "json_normalize"),
        (gzip.compress(b'{"type":"gaze"}', mtime=0), "json_normalize"),
        (
            b"gaze_timestamp,world_index,confidence,norm_pos_x,norm_pos_y\n1,1,1,.5,.5\n",
            "Surface Tracker",
        ),
        (b"timestamp [ns],gaze x [px],gaze y [px],worn\n1,800,600,1\n", "Marker Mapper"),
        (
            b"Recording timestamp\tGaze point X\tGaze point Y\tGaze point 3D X\n1\t2\t3\t4\n",
            "snapshot",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named_with_its_remedy(tmp_path, content, remedy):
    (path := tmp_path / "gaze.dat").write_bytes(content)
    with pytest.raises(GazelabError, match=remedy):
        read_recordings(path)
