"""The BIDS export, judged by the official validator and by importing it again."""

import gzip
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis.bids import export_bids
from gazelab.analysis.importing import import_recordings
from gazelab.analysis.readers import fixations_of, read_recordings
from gazelab.errors import GazelabError
from gazelab.files import sha256
from gazelab.session.events import event_line
from gazelab.session.info import write_info
from gazelab.session.trial_events import events_of
from gazelab.session.trials import Presentation, Response, Trial
from gazelab.study import Study
from tests.readers.recordings import SCREEN, assert_found, pictures, samples, saved, seen
from tests.studies import make_study, vehicles


def validator_issues(dataset, tmp_path):
    program = shutil.which("bids-validator-deno", path=Path(sys.executable).parent)
    if program is None:
        pytest.skip("bids-validator-deno is not installed")
    offline = os.environ | {"DENO_NO_UPDATE_CHECK": "1", "DENO_DIR": str(tmp_path / "deno")}
    run = subprocess.run(
        [program, dataset, "--json"], capture_output=True, env=offline, check=False
    )
    issues = json.loads(run.stdout)["issues"]["issues"]
    return [
        each
        for each in issues
        if "RECOMMENDED" not in each["code"] and "AUTHORS" not in each["code"]
    ]


def everything_in(dataset):
    files = (path for path in dataset.rglob("*") if path.is_file() and path.suffix != ".png")
    return b"".join(
        gzip.decompress(p.read_bytes()) if p.suffix == ".gz" else p.read_bytes() for p in files
    )


@pytest.fixture(scope="module")
def study(gazelab, tmp_path_factory):
    def edit(protocol):
        protocol["questions"]["remarks"] = {"text": "Anything else?"}
        for task in protocol["tasks"].values():
            task["duration_s"] = 1.5

    made = make_study(tmp_path_factory.mktemp("bids") / "study", edit=edit)
    gazelab("simulate", made.folder, "--participants", 2)
    session = made.sessions()[0]
    private = {
        "started": "2031-05-06T07:08:09",
        "device": session.info.device.model_copy(update={"serial": "TPNA1-0301"}),
        "answers": {"age": "93", "sex": "female", "glasses": "no", "remarks": "=Lives on Elm Road"},
        "excluded": "Fell ill",
    }
    write_info(session.folder, session.info.model_copy(update=private))
    return made


@pytest.fixture(scope="module")
def dataset(gazelab, study):
    gazelab("export", study.folder, "--bids", study.folder.parent / "dataset")
    return study.folder.parent / "dataset"


def test_the_validator_accepts_it(dataset, tmp_path):
    assert validator_issues(dataset, tmp_path) == []


def test_what_the_validator_does_not_check(dataset, study):
    session = study.sessions()[1]
    [events] = sorted(dataset.glob("sub-*/beh/*_events.json"))[1:]
    assert json.loads(events.read_text())["StimulusPresentation"] == {
        "ScreenDistance": 0.7,
        "ScreenOrigin": ["top", "left"],
        "ScreenResolution": [1920, 1080],
        "ScreenSize": [0.528, 0.297],
    }
    [path] = events.parent.glob("*_recording-eye2_physio.json")
    sidecar = json.loads(path.read_text())
    assert (sidecar["RecordedEye"], sidecar["x_coordinate"]["Units"]) == ("right", "pixel")
    assert 0 < sidecar["AverageCalibrationError"] <= sidecar["MaximalCalibrationError"] < 3
    assert [960, 540] in sidecar["CalibrationPosition"]
    rows = pd.read_csv(path.with_suffix(".tsv.gz"), sep="\t", names=sidecar["Columns"])
    own = pd.read_csv(session.folder / "gaze.tsv", sep="\t")
    np.testing.assert_allclose(rows["y_coordinate"], own["right_y_norm"] * 1080)
    onsets_s = pd.read_csv(events.with_suffix(".tsv"), sep="\t")["onset"]
    np.testing.assert_allclose(
        rows["timestamp"][0] + onsets_s * 1e6, [t.onset_us for t in session.trials]
    )
    assert "simulated" in json.loads((dataset / "dataset_description.json").read_text())["Name"]


def test_nothing_identifying_unless_asked(dataset, study, tmp_path):
    export_bids(study.folder, tmp_path / "full", identifying=True)
    for secret in (b"2031-05", b"TPNA1", b"Elm Road"):
        assert secret not in everything_in(dataset)
        assert secret in everything_in(tmp_path / "full")
    assert b"Fell ill" not in everything_in(dataset)
    assert b"\t=Lives" not in everything_in(tmp_path / "full")
    assert pd.read_csv(dataset / "participants.tsv", sep="\t")["age"][0] == 89
    assert all(path.read_bytes()[4:8] == bytes(4) for path in dataset.rglob("*.gz"))


@pytest.mark.parametrize("designed", [False, True])
def test_it_imports_back_to_the_same_sessions(dataset, study, tmp_path, designed):
    if designed:
        make_study(tmp_path / "back")
    imported = import_recordings(tmp_path / "back", dataset)
    for old, new in zip(study.sessions(), imported.sessions, strict=True):
        for name in ("participant", "group", "source", "screen", "stimulus_hashes"):
            assert getattr(new.info, name) == getattr(old.info, name)
        assert bool(new.info.excluded) == bool(old.info.excluded)
        assert new.trials == old.trials
        for method in ("adaptive", "tobii-ivt"):
            before, after = (
                fixations_of(read_recordings(s.folder), method=method) for s in (old, new)
            )
            assert len(before) > 50
            pd.testing.assert_frame_equal(after, before, rtol=0, atol=1e-6)
    assert vehicles(Study.open(tmp_path / "back").scenes["s01"]) == vehicles(study.scenes["s01"])


def test_an_export_of_version_0_1_imports_with_its_boxes_and_counts(dataset, study, tmp_path):
    old = shutil.copytree(dataset, tmp_path / "old")
    for path in old.rglob("*_events.tsv"):
        rows = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
        saved(path, rows.loc[:, :"count"], sep="\t")
    (old / "stimuli" / "scenes.yaml").write_text(
        "format: 1\nscenes:\n  s01:\n    source: s01\n    width_px: 160\n    height_px: 120\n"
        "    images:\n"
        f"      rgb: {{file: s01_rgb.png, sha256: {sha256(old / 'stimuli' / 's01_rgb.png')}}}\n"
        "    vehicles:\n    - {left_px: 1, top_px: 2, width_px: 30, height_px: 40}\n"
    )
    imported = import_recordings(tmp_path / "back", old)
    [box] = vehicles(Study.open(tmp_path / "back").scenes["s01"])
    assert (box.left_px, box.top_px, box.width_px, box.height_px) == (1, 2, 30, 40)
    before, after = (
        [trial.answer("count") for session in sessions for trial in session.trials]
        for sessions in (study.sessions(), imported.sessions)
    )
    assert after == before
    assert any(after)


def test_all_that_a_trial_holds_comes_back(tmp_path):
    images = pictures(tmp_path / "images", "a.png", "b.png")
    gaze = saved(tmp_path / "P1.csv", samples().assign(image=np.repeat(["a", "b"], 100)))
    [session] = import_recordings(tmp_path / "study", gaze, images=images, **SCREEN).sessions
    a, b = (shown.stimulus for _, shown in session.presentations)
    trials = [
        Trial(
            (
                Presentation(a, 5_000_000, 5_400_000, False, 0.25, 24, 1),
                Presentation(b, 5_500_000, 6_000_000),
            ),
            {"task": "free_viewing", "Cue side": "left", "cue_side": "007", "onset": "früh"},
            (Response("count", 0, 6_100_123, "participant"),),
            number=1,
            eyes=("combined",),
            accuracy_deg=2.5,
            calibration_concerns=("left eye: 2.5° off, past 1°", "2 points have no gaze"),
        ),
        Trial(
            (Presentation(b, 6_200_000, 6_900_000, interrupted=True),),
            {"task": "free_viewing"},
            (Response("count", None, 6_950_000),),
            number=2,
        ),
    ]
    lines = "".join(event_line(**event) for event in events_of(trials))
    (session.folder / "events.jsonl").write_text(lines, encoding="utf-8")
    dataset = export_bids(tmp_path / "study", tmp_path / "dataset").folder
    for name, source in (("from BIDS", dataset), ("from the session", session.folder)):
        assert import_recordings(tmp_path / name, source).sessions[0].trials == trials
    assert validator_issues(dataset, tmp_path) == []


def test_imported_samples_and_fixations_under_awkward_names(tmp_path):
    images = pictures(tmp_path / "images", "été 1.png")
    dated = samples(start_ms=1_700_000_000_000).assign(image="été 1", subject="P_1")
    ready = pd.DataFrame(
        {"subject": "P-1", "image": "été 1", "x_px": [9, 99.5], "y_px": 7, "duration_ms": 250}
    )
    files = saved(tmp_path / "a.csv", dated), saved(tmp_path / "b.csv", ready)
    import_recordings(tmp_path / "study", files, images=images, **SCREEN)
    exported = export_bids(tmp_path / "study", tmp_path / "dataset")
    assert len(set(exported.subjects.values())) == 2
    assert validator_issues(exported.folder, tmp_path) == []
    assert b"17000000" not in everything_in(exported.folder)
    back = {
        s.info.participant: s
        for s in import_recordings(tmp_path / "back", exported.folder).sessions
    }
    assert_found(fixations_of(read_recordings(back["P_1"].folder)), start_s=0)
    found = fixations_of(read_recordings(back["P-1"].folder))
    np.testing.assert_allclose(found, [[0, 0.25, 9, 7], [0.25, 0.25, 99.5, 7]])
    with pytest.raises(GazelabError, match="not empty"):
        export_bids(tmp_path / "study", exported.folder)


def test_another_programs_dataset_with_inherited_sidecars(tmp_path):
    (beh := tmp_path / "sub-07" / "ses-1" / "beh").mkdir(parents=True)
    pictures(tmp_path / "stimuli", "cat.png")
    shown_on = {"ScreenDistance": [0, 0.1, 0.6], "ScreenOrigin": ["top", "left"]}
    shown_on |= {"ScreenResolution": [1920, 1080], "ScreenSize": [0.528, 0.297]}
    physio = {"PhysioType": "eyetrack", "RecordedEye": "right", "StartTime": -0.5}
    physio |= {"Columns": ["timestamp", "x_coordinate", "y_coordinate"]}
    physio |= {"timestamp": {"Units": "ms"}, "x_coordinate": {"Units": "pixel"}}
    (tmp_path / "dataset_description.json").write_text("{}")
    (tmp_path / "task-look_events.json").write_text(json.dumps({"StimulusPresentation": shown_on}))
    (tmp_path / "task-look_physio.json").write_text(json.dumps(physio))
    (tmp_path / "task-other_physio.json").write_text(json.dumps({"StartTime": 9}))
    path = saved(
        beh / "sub-07_ses-1_task-look_recording-eye1_physio.tsv.gz",
        samples(),
        sep="\t",
        header=False,
    )
    events = beh / "sub-07_ses-1_task-look_events.tsv"
    events.write_text("onset\tduration\tstim_file\n0\t0.2\tn/a\n0.25\t1\tcat.png\n")
    [recording] = read_recordings(path)
    assert_found(fixations_of([recording]))
    [session] = import_recordings(tmp_path / "study", tmp_path).sessions
    assert (session.info.participant, session.info.screen.distance_mm) == ("07", 600)
    assert [(*seen(t), t.onset_us) for t in session.trials] == [("cat", "rgb", "look", 5_750_000)]
    events.write_text("onset\tduration\tstim_file\n0\t1\t../../cat.png\n")
    with pytest.raises(GazelabError, match="lies outside"):
        read_recordings(path)


@pytest.mark.parametrize(
    ("column", "cell", "message"),
    [
        ("eyes", "both", r"cannot have eyes \['both'\]"),
        ("count", "1e30", "cannot have count 1000"),
        ("count", "2.5", r"cannot have count 2\.5"),
        ("count_time", "1e20", "cannot have time_us 1000"),
        ("count_time", "1e305", "missing or wrong"),
        ("drift", "1e12", "cannot have drift_deg 1000"),
    ],
)
def test_an_impossible_cell_is_refused_and_makes_no_study(dataset, tmp_path, column, cell, message):
    edited = shutil.copytree(dataset, tmp_path / "dataset")
    path = min(edited.rglob("*_events.tsv"))
    events = pd.read_csv(path, sep="\t", dtype=str, keep_default_na=False)
    events.assign(**{"count": "3", column: cell}).to_csv(path, sep="\t", index=False)
    with pytest.raises(GazelabError, match=message):
        import_recordings(tmp_path / "study", edited)
    assert not (tmp_path / "study" / "sessions").exists()
