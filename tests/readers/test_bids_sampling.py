"""An export's rows are evenly spaced in time, whatever the tracker left out."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis import analyze
from gazelab.analysis.bids import export_bids
from gazelab.analysis.importing import import_recordings
from gazelab.analysis.readers import fixations_of, read_recordings
from tests.readers.recordings import SCREEN, pictures, samples, saved, seen
from tests.readers.test_bids import validator_issues
from tests.studies import make_study


def rows_and_rate(path):
    sidecar = json.loads(path.with_suffix("").with_suffix(".json").read_text())
    return pd.read_csv(path, sep="\t", names=sidecar["Columns"]), sidecar["SamplingFrequency"]


def lateness_s(rows, rate_hz):
    """How far each stamp is from the time that BIDS gives its row."""
    return abs((rows["timestamp"] - rows["timestamp"][0]) / 1e6 - np.arange(len(rows)) / rate_hz)


def exported(tmp_path, *tables):
    files = [
        saved(tmp_path / f"{n}.csv", rows.assign(participant="P1")) for n, rows in enumerate(tables)
    ]
    images = pictures(tmp_path / "images", "a.png", "b.png")
    import_recordings(tmp_path / "study", files, images=images, **SCREEN)
    return export_bids(tmp_path / "study", tmp_path / "dataset").folder


def assert_same_fixations(session, dataset):
    before, after = (fixations_of(read_recordings(each)) for each in (session, dataset))
    columns = ["onset_s", "duration_s", "x_px", "y_px"]
    assert len(before) > 3
    np.testing.assert_allclose(after[columns], before[columns], rtol=0, atol=1e-6)


@pytest.mark.parametrize("slowed", [False, True])
def test_an_unplugged_tracker_leaves_rows_of_nothing(gazelab, tmp_path, slowed):
    def edit(protocol):
        for task in protocol["tasks"].values():
            task["duration_s"] = 1.5

    study = make_study(tmp_path / "study", edit=edit)
    copy = shutil.copytree(study.folder, tmp_path / "copy")
    gazelab("simulate", study.folder, "--participants", 1)
    [session] = study.sessions()
    gaze = pd.read_csv(session.folder / "gaze.tsv", sep="\t")
    since_s = (gaze["system_time_us"] - session.trials[2].onset_us) / 1e6
    skipped = since_s.between(0.5, 5.5) | since_s.between(10, 10.2) | (gaze.index % 97 == 50)
    skipped |= slowed & (since_s > 20) & (gaze.index % 2 == 1)
    saved(session.folder / "gaze.tsv", gaze[~skipped], sep="\t", na_rep="nan")

    dataset = export_bids(study.folder, tmp_path / "dataset").folder
    rows, rate_hz = rows_and_rate(next(dataset.rglob("*eye1_physio.tsv.gz")))
    sent = gaze[: gaze.index[~skipped][-1] + 1]
    assert len(rows) == len(sent)
    assert rate_hz == pytest.approx(60, abs=0.01)
    assert lateness_s(rows, rate_hz).max() < 0.5 / 60
    expected_px = (sent["left_x_norm"] * 1920).where(~skipped & (sent["left_point_valid"] == 1))
    np.testing.assert_allclose(rows["x_coordinate"], expected_px)
    assert slowed or validator_issues(dataset, tmp_path) == []

    import_recordings(copy, dataset)
    old, new = (analyze(folder, quick=True) for folder in (study.folder, copy))
    assert old.trials["loss_percent"][3] == 100
    for name in ("fixations", "saccades", "blinks"):
        pd.testing.assert_frame_equal(getattr(new, name), getattr(old, name), atol=1e-6)
    for column in ("samples", "invalid_percent", "loss_percent"):
        pd.testing.assert_series_equal(new.trials[column], old.trials[column])


@pytest.mark.parametrize("seed", range(12))
def test_rows_keep_time_at_any_rate_with_any_gaps(tmp_path, seed):
    rng = np.random.default_rng(seed)
    rate_hz = rng.choice([30, 60, 120, 300, 600]) * rng.uniform(0.995, 1.005)
    ticks = np.arange(round(20 * rate_hz))
    time_ms = 1000 * (ticks + rng.uniform(0, 0.15, len(ticks))) / rate_hz
    kept = rng.random(len(ticks)) > rng.choice([0, 0.05])
    for start in rng.uniform(1, 16, 3) * rate_hz:
        kept[int(start) : int(start + rng.uniform(0.1, 2) * rate_hz)] = False
    kept[[0, -1]] = True
    px = rng.uniform(200, 900, (41, 2))[(time_ms // 500).astype(int)] + rng.normal(
        0, 2, (len(ticks), 2)
    )
    table = pd.DataFrame(
        {
            "time_ms": time_ms.round(3 if seed % 2 or rate_hz > 200 else 0),
            "x_px": px[:, 0],
            "y_px": px[:, 1],
        }
    )
    dataset = exported(tmp_path, table[kept].assign(image="a.png"))
    rows, stated_hz = rows_and_rate(next(dataset.rglob("*_physio.tsv.gz")))
    assert stated_hz == pytest.approx(rate_hz, rel=1e-3)
    assert lateness_s(rows, stated_hz).max() < 1 / rate_hz
    np.testing.assert_allclose(rows["x_coordinate"], np.where(kept, px[:, 0], np.nan))
    assert_same_fixations(tmp_path / "study" / "sessions" / "P1", dataset)


@pytest.mark.parametrize("steps_ms", [[30.3] * 900 + [16.7] * 150, [16.7] * 150 + [30.3] * 900])
def test_rows_keep_time_when_the_rate_changes(tmp_path, steps_ms):
    table = samples(np.random.default_rng(0).uniform(200, 900, (21, 2)))
    dataset = exported(tmp_path, table.assign(time_ms=np.cumsum(steps_ms), image="a.png"))
    rows, rate_hz = rows_and_rate(next(dataset.rglob("*_physio.tsv.gz")))
    assert lateness_s(rows, rate_hz).max() < 0.02
    assert_same_fixations(tmp_path / "study" / "sessions" / "P1", dataset)


@pytest.mark.parametrize("within_ms", [0.02, 0.3])
def test_samples_stamped_on_arrival_are_not_taken_for_gaps(gazelab, tmp_path, within_ms):
    exported(tmp_path, samples([(500, 500)] * 12).assign(image="a.png"))
    gaze = pd.read_csv(path := tmp_path / "study" / "sessions" / "P1" / "gaze.tsv", sep="\t")
    burst, place = np.divmod(gaze.index, 5)
    time_us = (5000 + 50 * burst + within_ms * place + 2000 * (burst >= 60)) * 1000
    saved(path, gaze.assign(system_time_us=np.round(time_us).astype(int)), sep="\t")
    gazelab("export", tmp_path / "study", "--bids", tmp_path / "bursts")
    rows, rate_hz = rows_and_rate(next((tmp_path / "bursts").rglob("*_physio.tsv.gz")))
    assert rate_hz == pytest.approx(100, rel=0.02)
    assert rows["x_coordinate"].isna().sum() == pytest.approx(2 * rate_hz, abs=10)
    assert lateness_s(rows, rate_hz).max() < 0.06


def test_a_long_pause_between_trials_starts_a_new_run(tmp_path):
    parts = (
        samples().assign(image="a.png"),
        samples(seed=1, start_ms=3_000_000).assign(image="b.png"),
    )
    dataset = exported(tmp_path, pd.concat(parts))
    assert [len(rows_and_rate(path)[0]) for path in dataset.rglob("*.gz")] == [200, 200]
    [session] = import_recordings(tmp_path / "back", dataset).sessions
    assert [(t.run, seen(t)[0], t.onset_us) for t in session.trials] == [
        (1, "a", 5e6),
        (2, "b", 3e9),
    ]


def test_runs_with_different_eyes_each_keep_their_gaze(tmp_path):
    both = samples(seed=1).rename(columns=lambda name: name.replace("_px", "_left_px"))
    both = both.assign(x_right_px=both["x_left_px"] + 4, y_right_px=both["y_left_px"])
    dataset = exported(tmp_path, samples().assign(image="a.png"), both.assign(image="b.png"))
    assert_same_fixations(tmp_path / "study" / "sessions" / "P1", dataset)
