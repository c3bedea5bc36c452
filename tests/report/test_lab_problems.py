"""What went wrong in the lab reaches the status, the participants' table, the page and the text."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.analysis import analyze
from gazelab.protocols.yaml.edit import editing
from gazelab.session import gaze
from gazelab.session.events import event_line
from gazelab.session.info import Device
from tests.report.designs import SCENES, Page, free_viewing
from tests.studies import add_session

NOISY = ["left eye RMS-S2S 0.90°", "right eye not seen at validation point 2"]
REASON = "Mrs Example's glasses"


def record(study, name, *, before=(), late=(0, 0, 0), slow_from_s=np.inf, second_run=False, **info):
    """Three trials at 100 Hz. `before` has events that precede a trial, each after its number."""
    group = next(iter(study.protocol.groups))
    folder = add_session(
        study, name, group, lambda _: [(30, 20, 1), (90, 70, 0.8)], sampled=True, **info
    )
    lines = [event_line(1, 0, "calibration_accepted", accuracy_deg=0.4, reason=None)]
    for event in map(json.loads, (folder / "events.jsonl").read_text().splitlines()):
        event["run"] += second_run and event["trial"] == 3
        if event["event"] == "onset":
            due = (each for trial, each in before if trial == event["trial"])
            lines += [event_line(event["run"], event["time_us"], **each) for each in due]
        else:
            event |= {"frames": 100, "late_frames": late[event["trial"] - 1]}
        lines.append(event_line(**event))
    (folder / "events.jsonl").write_text("".join(lines), encoding="utf-8")
    samples = pd.read_csv(folder / "gaze.tsv", sep="\t")
    samples["run"] += second_run & (samples["system_time_us"] >= 7e6)
    kept = (samples["system_time_us"] < slow_from_s * 1e6) | (samples.index % 3 == 0)
    samples[kept].to_csv(folder / "gaze.tsv", sep="\t", index=False, lineterminator="\n")


def poor(trial, eyes=("left", "right"), **fields):
    accepted = {"eyes": eyes, "accuracy_deg": 0.4, "reason": REASON} | fields
    return [
        (trial, {"event": "calibration_attempt", "attempt": 1, "concerns": NOISY}),
        (trial, {"event": "calibration_accepted", "attempt": 1, **accepted}),
    ]


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    study = free_viewing(tmp_path_factory.mktemp("lab"), 0, SCENES, comparisons=False)
    record(study, "fine", before=poor(1) + poor(1, reason=None))  # Redone before any trial.
    record(study, "noisy", before=poor(2))
    record(study, "one_eye", before=poor(1, ["left"]))
    record(study, "listed", before=poor(3, concerns=["no data at calibration point 1"]))
    record(study, "late", late=(30, 30, 30))
    record(study, "silent", slow_from_s=0)
    record(study, "midway", slow_from_s=4)
    changed = {"event": "rate_changed", "rate_hz": 33, "wanted_hz": 100}
    record(study, "logged", before=[(3, changed)], slow_from_s=7)
    resumed = {"event": "sitting_started", "device": {"model": "other", "rate_hz": 33}}
    record(study, "resumed", before=[(3, resumed)], slow_from_s=7, second_run=True)
    return analyze(study)


CONCERNS = {
    "noisy": f"poor calibration accepted for 2 of 3 trials ({NOISY[0]}, {NOISY[1]})",
    "one_eye": f"poor calibration accepted for 3 of 3 trials ({NOISY[0]})",
    "listed": "poor calibration accepted for 1 of 3 trials (no data at calibration point 1)",
    "late": "late frames 30.0% is past 5%",
    "silent": "3 of 3 trials recorded at 33 Hz, not 100 Hz",
    "midway": "2 of 3 trials recorded at 33 Hz, not 100 Hz",
    "logged": "1 of 3 trials recorded at 33 Hz, not 100 Hz",
    "resumed": "1 of 3 trials recorded at 33 Hz, not 100 Hz",
}


@pytest.mark.parametrize("name", CONCERNS)
def test_the_status_the_table_and_the_page_say_the_same(results, gazelab, name):
    assert f"{name} yes {CONCERNS[name]}".replace(" ", "") in Page(results).text.replace(" ", "")
    status = gazelab("status", results.study.folder).stdout.splitlines()
    assert next(line for line in status if line.startswith(name)).endswith(CONCERNS[name])
    table = pd.read_csv(results.folder / "participants.csv").set_index("participant")
    assert table["concerns"].dropna().to_dict() == CONCERNS


def test_the_top_of_the_page_names_who(results):
    text = Page(results).text
    assert "A poor calibration was accepted for listed, noisy, one_eye." in text
    assert "sampling rate changed for logged, midway, resumed, silent." in text
    assert "Mrs Example" not in text


def test_the_methods_count_them_and_give_the_rates_really_recorded(results):
    text = (results.folder / "manuscript" / "methods.txt").read_text(encoding="utf-8")
    for fact in (
        "test at 100 Hz in 20 trials and at 33 Hz in 7 trials",
        "A poor calibration was accepted for 3 of 9 included participants.",
        "of a trial for 1 of 9 included participants.",
        "3.3% came late",  # 90 of 2,700.
        "sampling rate changed for 4 of 9",
    ):
        assert fact in text


def test_a_slower_rate_is_no_loss_and_gives_the_same_fixations(results):
    assert results.trials["loss_percent"].tolist() == pytest.approx([0] * 27, abs=0.1)
    durations_s = results.fixations.query("used")["duration_s"]
    assert durations_s.tolist() == pytest.approx([1, 0.8] * 27, abs=0.08)


def test_one_stuttering_trial_is_not_hidden_by_a_long_session(tmp_path, gazelab):
    study = free_viewing(tmp_path, 0, [f"s0{n}" for n in range(1, 10)])
    record(study, "once", late=(30, *[0] * 8))
    assert "late frames past 20% in 1 of 9 trials" in gazelab("status", tmp_path).stdout


def test_a_rate_that_was_lost_before_the_first_trial_is_a_concern(tmp_path, gazelab):
    changed = {"event": "rate_changed", "rate_hz": 33, "wanted_hz": 100}
    slow = {"slow_from_s": 0, "device": Device(model="Spark", rate_hz=33)}
    record(free_viewing(tmp_path, 0), "slow", before=[(1, changed)], **slow)
    assert "3 of 3 trials recorded at 33 Hz, not 100 Hz" in gazelab("status", tmp_path).stdout


@given(st.sampled_from([33, 60, 120, 600]), st.floats(0, 0.8), st.integers(1, 9), st.integers(0))
def test_neither_loss_nor_batching_is_taken_for_another_rate(rate_hz, lost, batch, seed):
    ticks = np.arange(3 * rate_hz)
    time_s = ticks // batch * batch / rate_hz + ticks % batch * 1e-5
    arrived = np.random.default_rng(seed).random(len(ticks)) >= lost
    assert gaze.steady_rate_hz(time_s[arrived]) in (None, pytest.approx(rate_hz, rel=0.1))
    with_gap = np.delete(ticks, slice(rate_hz, 2 * rate_hz)) / rate_hz
    assert gaze.steady_rate_hz(with_gap) == pytest.approx(rate_hz)


def test_a_changed_distance_is_named_until_it_is_corrected_and_then_in_the_methods(
    tmp_path, gazelab
):
    free_viewing(tmp_path, 2, ["s01"], comparisons=False)
    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["screen"]["distance_mm"] = 600
    assert "screen.distance_mm 700, not 600" in Page(analyze(tmp_path)).text
    gazelab("correct-screen", tmp_path)
    text = Page(analyze(tmp_path)).text
    assert "not 600" not in text
    assert "from 528 × 297 mm at 700 mm to 528 × 297 mm at 600 mm." in text
