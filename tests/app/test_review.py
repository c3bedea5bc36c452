"""A trial's replay, against the files and against the analysis of the whole study."""

import json
import shutil
from base64 import b64decode
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis import prepare_dataset
from gazelab.analysis.replay import replay_trial
from gazelab.app.sessions import reading_all
from gazelab.experiment.simulate import simulate
from gazelab.session.info import read_info
from gazelab.store.locks import locked
from gazelab.study import Study
from tests.app import designs
from tests.studies import add_session, make_study

STORED = Path(__file__).parents[1] / "stored"


def unpacked(trial, name):
    return np.frombuffer(b64decode(trial["samples"][name]), "<f4")


def events_in(folder):
    return list(map(json.loads, (folder / "events.jsonl").read_text("utf-8").splitlines()))


@pytest.fixture(scope="module")
def pairs(tmp_path_factory):
    return designs.simulated(tmp_path_factory.mktemp("pairs") / "study", "preference")


def test_the_samples_responses_and_calibration_are_those_in_the_files(pairs, serve):
    folder = pairs.sessions_folder / "sim01"
    trial = serve(pairs.folder).get("api/trial", participant="sim01", trial=3).json
    events = events_in(folder)
    own = {e["event"]: e for e in events if e.get("trial") == 3}
    gaze = pd.read_csv(folder / "gaze.tsv", sep="\t")
    time_s = (gaze["system_time_us"] - own["onset"]["time_us"]) / 1e6
    sent_s = unpacked(trial, "time_s") + trial["span_s"][0]
    rows = gaze[time_s.between(sent_s[0] - 1e-3, sent_s[-1] + 1e-3)]
    assert len(rows) / 60 == pytest.approx(np.diff(trial["span_s"])[0], abs=0.05)
    x_px = rows["left_x_norm"].where(rows["left_point_valid"] == 1) * 1920
    np.testing.assert_allclose(unpacked(trial, "left_x_px"), x_px, atol=1e-3)
    pupil = rows["right_pupil_mm"].where(rows["right_pupil_valid"] == 1)
    np.testing.assert_allclose(unpacked(trial, "right_pupil"), pupil, atol=1e-5)

    timeline = trial["timeline"]
    assert [step["kind"] for step in timeline["steps"]] == ["cross", "show", "rating"]
    assert [image["name"] for image in timeline["images"]] == ["busy", "quiet"]
    assert timeline["responses"][0][1]["value"] == own["response"]["rating"]
    [attempt] = [event for event in events if event["event"] == "calibration_attempt"]
    assert trial["calibration"]["points"] == [
        {name: row[name] for name in ("eye", "target_px", "accuracy_deg")}
        for row in attempt["validation"]
    ]


def test_what_is_shown_of_a_trial_is_what_the_analysis_of_the_whole_study_finds(pairs):
    dataset, [session] = prepare_dataset(pairs), pairs.sessions()
    for number, rows in dataset.trials.groupby("trial"):
        replay = replay_trial(pairs, session, number)
        assert replay.figures.loss_percent == rows["loss_percent"].max()
        assert replay.figures.fixations == rows["fixations"].sum()
        whole = dataset.fixations.query(f"trial == {number} and onset_s > 0")
        shown = replay.movements.query("kind == 'fixation'")
        shown = shown[shown["onset_s"].between(1e-6, rows["trial_duration_s"].max() - 1e-6)]
        np.testing.assert_allclose(shown["onset_s"], whole["onset_s"].sort_values(), atol=0.02)
        trace = dataset.pupil_trace("sim01", number).query("time_s >= 0")
        cleaned = np.interp(trace["time_s"], replay.samples["time_s"], replay.samples["pupil"])
        assert np.nanmedian(abs(cleaned - trace["cleaned"])) < 1e-3


def test_every_trial_opens_without_an_image_after_a_crash_and_in_practice(tmp_path, serve):
    def with_words(protocol):
        protocol["tasks"]["search"]["steps"] = [{"text": {"text": "Ready?", "duration_s": 1}}]
        del protocol["effects"], protocol["simulation"]
        protocol.pop("comparisons", None)

    simulate(study := make_study(tmp_path / "study", "search", edit=with_words), 1)
    events = events_in(folder := study.sessions_folder / "sim01")
    last = next(at for at, e in enumerate(events) if e["event"] == "onset" and e["trial"] == 4)
    (folder / "events.jsonl").write_text("".join(f"{json.dumps(e)}\n" for e in events[: last + 1]))
    client = serve(study.folder)
    listed = client.get("api/trials", participant="sim01", with_loss=True).json["trials"]
    assert [(row["practice"], row["interrupted"]) for row in listed[::3]] == [(1, 0), (0, 1)]
    for row in listed:
        trial = client.get("api/trial", participant="sim01", trial=row["trial"]).json
        assert trial["timeline"]["images"] == []
        assert np.isfinite(unpacked(trial, "x_px")).sum() > 30
    assert trial["figures"]["broken_rules"][-1] == "interrupted"


def test_a_trial_without_any_sample_or_with_its_image_replaced_says_so(tmp_path, serve):
    study = designs.portraits(tmp_path / "study")
    path, scenes = study.sessions_folder / "P1/gaze.tsv", study.stimuli_folder / "scenes.yaml"
    path.write_text(path.read_text().partition("\n")[0] + "\n")
    digest = study.scenes["s02"].images["rgb"].sha256
    scenes.write_text(scenes.read_text().replace(digest, "f" * 64))
    trial = serve(study.folder).get("api/trial", participant="P1", trial=2).json
    assert (trial["figures"]["loss_percent"], trial["movements"]) == (100, [])
    assert not trial["timeline"]["images"][0]["unchanged"]


def test_a_very_long_trial_comes_in_parts_that_join_up(tmp_path):
    study = designs.portraits(tmp_path / "study")
    looks = {"s01": designs.LOOKS * 500}
    group = next(iter(study.protocol.groups))
    add_session(study, "P3", group, lambda c: looks.get(c.scene, designs.LOOKS), sampled=True)
    session = Study.open(study.folder).sessions()[-1]
    parts = [replay_trial(study, session, 1, part) for part in (1, 2)]
    assert parts[0].parts == 2
    time_s = np.concatenate([part.samples["time_s"] for part in parts])
    np.testing.assert_allclose(np.diff(time_s), 0.01, atol=1e-6)
    assert time_s[0] < 0 < 500 < time_s[-1]


def test_the_worst_trial_comes_first_on_the_page_and_in_the_command(tmp_path, serve, gazelab):
    study = designs.portraits(tmp_path / "study")
    first = serve(study.folder).get("api/trials/worst").json["trials"][0]
    assert (first["participant"], first["trial"]) == ("P2", 3)
    assert first["loss_percent"] == pytest.approx(100 * 0.8 / 1.2, abs=1)
    printed = gazelab("status", study.folder, "--worst", 2).output.splitlines()
    assert (len(printed), printed[1].split()[:3]) == (3, ["P2", "3", "s03"])


@pytest.mark.parametrize("stored", sorted(STORED.glob("format-*")), ids=lambda path: path.name)
def test_what_the_first_release_stored_can_be_reviewed(stored, tmp_path, serve):
    client = serve(shutil.copytree(stored, tmp_path / "study"))
    for session in client.get("api/status").json["sessions"]:
        who = {"participant": session["participant"]}
        last = client.get("api/trials", **who).json["trials"][-1]
        trial = client.get("api/trial", **who, trial=last["trial"]).json
        assert trial["timeline"]["images"][0]["unchanged"]
        assert trial["movements"]
        if not trial["samples"]:
            assert len(trial["movements"]) >= trial["figures"]["fixations"]
            assert min(each["onset_s"] + each["duration_s"] for each in trial["movements"]) > 1e-6


def test_a_trial_does_not_wait_while_whole_sessions_are_read(pairs, serve):
    client = serve(pairs.folder)
    with reading_all():
        assert client.get("api/trials", participant="sim01", with_loss=True).status == 202
        assert client.get("api/status").status == 202
        assert client.get("api/trial", participant="sim01", trial=1).status == 200
    assert client.get("api/status").status == 200


def test_a_second_tab_a_recording_and_bad_requests_change_nothing(tmp_path, serve):
    study = designs.portraits(tmp_path / "study")
    client, folder = serve(study.folder), study.sessions_folder / "P1"
    asked = {"participant": "P1", "trial": 2, "reason": "first", "was": None}
    with locked(folder):
        assert client.get("api/trial", participant="P1", trial=2).json["in_use"]
        assert "is in use" in client.post("api/exclusion", asked).json["error"]
        assert "P1 is in use" in client.post("api/analysis").json["error"]
    assert client.post("api/exclusion", asked).json == {"reason": "first"}
    for change, status in (
        ({"reason": "second"}, 409),
        ({"reason": None, "was": "older"}, 409),
        ({"trial": 9}, 409),
        ({"participant": "../sessions/P1"}, 409),
        ({"trial": "x"}, 400),
        ({"trial": 1, "reason": "\ud800"}, 400),
    ):
        assert client.post("api/exclusion", asked | change).status == status
    assert client.request("POST", "api/exclusion", json.dumps(asked)).status == 415
    assert (read_info(folder).excluded, read_info(folder).excluded_trials) == (None, {2: "first"})
    assert not [*study.folder.glob(".locks/*"), *study.sessions_folder.glob(".locks/*")]
