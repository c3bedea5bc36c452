"""Real files of other makers, and files as people type them, against a reading with pandas."""

import random

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis.importing import import_recordings
from gazelab.analysis.readers import fixations_of, read_recordings
from gazelab.errors import GazelabError
from tests.readers.recordings import SCREEN

ROUNDS = 25
SIZE = np.array(SCREEN["screen_px"])


def assert_eye(recording, eye, expected_px):
    """The same samples, lost in the same places."""
    np.testing.assert_allclose(recording.gaze().eyes_px[eye], expected_px, atol=1e-3)


def test_a_gazepoint_api_log(data):
    rows = pd.read_csv(path := data / "formats/gazepoint_api_log.tsv", sep="\t")
    [recording] = read_recordings(path, **SCREEN)
    np.testing.assert_allclose(recording.time_us, rows["TIME"] * 1e6, rtol=0, atol=1)
    for eye, side in (("left", "L"), ("right", "R")):
        shares = rows[[f"{side}POGX", f"{side}POGY"]].where(rows[f"{side}POGV"] == 1)
        assert_eye(recording, eye, shares * SIZE)
        pupil_mm = 1000 * rows[f"{side}PUPILD"].where(rows[f"{side}PUPILV"] == 1)
        np.testing.assert_allclose(recording.gaze().pupils[eye], pupil_mm)
    assert [text.partition("=")[0] for _, text in recording.messages] == ["STOP", "START", "STOP"]


def test_our_fixations_lie_where_gazepoints_own_do(data):
    """Its fixation point moves while a fixation lasts, so it is taken as it was at the time."""
    rows = pd.read_csv(path := data / "formats/gazepoint_api_log.tsv", sep="\t").query("FPOGV == 1")
    ours, near = fixations_of(read_recordings(path, **SCREEN)), []
    for each in ours.itertuples():
        meanwhile = rows[rows["TIME"].between(each.onset_s, each.onset_s + each.duration_s, "left")]
        away_px = np.hypot(*(meanwhile[["FPOGX", "FPOGY"]].mean() * SIZE - [each.x_px, each.y_px]))
        near.append(np.degrees(away_px * 528 / 1920 / 650) < 1)
    assert ours["duration_s"].sum() > 3
    assert np.average(near, weights=ours["duration_s"]) >= 0.9


def test_smis_samples(data):
    rows = pd.read_csv(path := data / "formats/smi_samples.txt", sep="\t", skiprows=41)
    message_us, rows = rows["Time"][0], rows[rows["Type"] == "SMP"]
    [recording] = read_recordings(path, **SCREEN)
    np.testing.assert_array_equal(recording.time_us, rows["Time"])
    assert_eye(recording, "left", rows[["L POR X [px]", "L POR Y [px]"]].astype(float))
    [shown] = recording.showings
    assert (shown.stimulus.name, shown.onset_us) == ("test.bmp", message_us)


def test_e_primes_gazedata(data):
    rows = pd.read_csv(path := data / "formats/eprime_tobii.gazedata", sep="\t")
    [recording] = read_recordings(path, screen_mm=(518, 324))
    assert (recording.screen.width_px, recording.screen.height_px) == (1920, 1200)
    assert (recording.participant, recording.rate_hz) == ("001", pytest.approx(60, abs=0.2))
    for side in ("Left", "Right"):
        shares = rows[[f"XGazePos{side}Eye", f"YGazePos{side}Eye"]]
        assert_eye(
            recording, side.lower(), shares.where(rows[f"Validity{side}Eye"] < 2) * [1920, 1200]
        )
    trials = rows.groupby("TrialId").first()
    assert [dict(t.variables) for t in recording.trials] == trials[["Target"]].to_dict("records")
    assert [s.name for s in recording.trials[0].steps] == ["CarrierStim", "Target", "Attention"]


def test_one_phase_of_e_primes_trials_can_be_the_trial(data):
    rows = pd.read_csv(path := data / "formats/eprime_tobii.gazedata", sep="\t")
    [recording] = read_recordings(
        path, screen_mm=(518, 324), onset_message="Target", image="{Target}"
    )
    starts_us = 1000 * rows.groupby(["Stimulus", "TrialId"])["TETTime"].first()
    found = [(each.onset_us, each.offset_us) for each in recording.showings[:5]]
    expected = np.column_stack([starts_us["Target"][:5], starts_us["Attention"]])
    np.testing.assert_allclose(found, expected, rtol=0, atol=1)
    assert [each.stimulus.name for each in recording.showings[:2]] == ["ImageL", "ImageR"]


def test_a_study_without_images_imports_and_analyses(gazelab, data, tmp_path):
    path = data / "formats/eprime_tobii.gazedata"
    gazelab("import", study := tmp_path / "study", path, "--screen-mm", "518x324")
    gazelab("analyze", study, "--quick")
    trials = pd.read_csv(study / "results/observations.csv")
    assert trials.set_index("trial")["Target"][[1, 6]].tolist() == ["ImageL", "ImageR"]
    [recording] = read_recordings(next((study / "sessions").iterdir()))
    assert np.nanmean(recording.gaze().pupils["left"]) == pytest.approx(
        pd.read_csv(path, sep="\t").query("ValidityLeftEye < 2")["DiameterPupilLeftEye"].mean()
    )


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("clean.csv", SCREEN),
        ("clock_times.csv", SCREEN),
        ("stamped_in_bursts.csv", SCREEN),
        ("message_row.csv", SCREEN),
        ("pygaze_log.tsv", {}),
        ("lost_as_minus_screen.csv", SCREEN),
        ("lost_eye_as_zero_from_centre.csv", SCREEN | {"coordinates": "px-from-centre"}),
    ],
)
def test_every_form_of_one_recording_gives_its_fixations(data, name, options):
    clean = pd.read_csv(data / "faults/typed/clean.csv")
    [recording] = read_recordings(data / "faults/typed" / name, **options)
    gaze = recording.gaze()
    np.testing.assert_allclose(gaze.time_s - gaze.time_s[0], clean["time_ms"] / 1000, atol=1e-4)
    lost = 0
    if "minus" in name:
        lost = (pd.read_csv(data / "faults/typed" / name)["x_px"] < 0).sum()
    assert np.count_nonzero(~gaze.valid) == lost
    px = np.nanmean([each[gaze.valid] for each in gaze.eyes_px.values()], axis=0)
    np.testing.assert_allclose(
        px, clean[["x_px", "y_px"]][gaze.valid], atol=8.1 if "zero" in name else 1e-3
    )
    expected = fixations_of(read_recordings(data / "faults/typed/clean.csv", **SCREEN))
    found = fixations_of([recording])
    assert len(expected) == 3
    if not lost:
        np.testing.assert_allclose(found[["x_px", "y_px"]], expected[["x_px", "y_px"]], atol=8.1)


@pytest.mark.parametrize(
    "name",
    [
        *("formats/gazepoint_api_log.tsv", "formats/smi_samples.txt"),
        *(
            "formats/eprime_tobii.gazedata",
            "faults/typed/pygaze_log.tsv",
            "faults/typed/clock_times.csv",
        ),
    ],
)
def test_a_damaged_file_gives_gaze_or_a_message(data, tmp_path, name):
    lines = (data / name).read_bytes().splitlines()[:60]
    junk = b"", b"-", b"NaN", b"1e308", b"-1e20", b"\xff", b'"', b"MSG", b"0", b"a\tb", b"9" * 30
    between = b"," if name.endswith("csv") else b"\t"
    for seed in range(ROUNDS):
        rng, table = random.Random(seed), [line.split(between) for line in lines]
        for _ in range(rng.randint(1, 4)):
            row, cell = rng.choice(table), rng.choice(junk)
            at = rng.randrange(max(len(row), 1))
            match rng.randrange(6):
                case 0:
                    row[at : at + 1] = [cell]
                case 1:
                    del row[at:]
                case 2:
                    table = [each[:at] + each[at + 1 :] for each in table]
                case 3:
                    for each in table[table.index(row) :]:
                        each[at : at + 1] = [cell]
                case 4:
                    table = table[: table.index(row) + 1]
                case 5:
                    table.insert(rng.randrange(len(table)), list(row))
        (path := tmp_path / "gaze.txt").write_bytes(b"\n".join(map(between.join, table)))
        try:
            planned = import_recordings(
                tmp_path / "study", path, no_images=True, dry_run=True, **SCREEN
            )
        except GazelabError as error:
            assert "gaze.txt" in str(error), seed  # noqa: PT017
        else:
            assert all((np.diff(each.time_us) >= 0).all() for each in planned.recordings), seed
