import csv
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis import analyze
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.results import write_csv
from gazelab.errors import GazelabError
from gazelab.protocols.yaml.edit import editing
from gazelab.store.locks import locked
from tests.analysis.designs import add_viewers, two_scenes
from tests.studies import add_session

pytestmark = pytest.mark.usefixtures("no_report")


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file() and ".cache" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


@pytest.fixture
def study(tmp_path):
    return add_viewers(two_scenes(tmp_path / "étude 1"), sampled=True)


@pytest.fixture
def maps_made(monkeypatch):
    made, drawn = [], HumanMap.drawn
    monkeypatch.setattr(HumanMap, "drawn", lambda *call: made.append(call) or drawn(*call))
    return made


def test_an_unchanged_study_is_not_computed_again(study, maps_made):
    sessions = contents(study.sessions_folder)
    first = contents(analyze(study).folder)
    maps_made.clear()
    assert contents(analyze(study).folder) == first
    assert not maps_made
    assert contents(study.sessions_folder) == sessions


def change_setting(**change):
    def apply(study):
        with editing(study.protocol_file) as protocol:
            protocol["analysis"].update(change)

    return apply


def edit_gaze(study):
    path = study.sessions_folder / "p0" / "gaze.tsv"
    path.write_bytes(path.read_bytes().replace(b"\t0.4", b"\t0.5"))


def damage_results(study):
    for path in study.results_folder.glob(".cache/*/*.arrays"):
        path.write_bytes(path.read_bytes()[:-40])
    next(study.results_folder.glob("summary.csv")).unlink()


@pytest.mark.parametrize(
    "change",
    [
        change_setting(sigma_deg=1.5),
        change_setting(fixations="idt", keep_onset_fixation=True),
        change_setting(binarise={"share": 0.7}),
        change_setting(ssim_window="whole"),
        change_setting(statistics={"seed": 1, "resamples": 99}),
        change_setting(statistics={"resamples": 0}),
        lambda study: add_session(study, "late", "A", lambda _: [(5, 5, 1)]),
        edit_gaze,
        damage_results,
    ],
)
def test_cached_results_equal_fresh_ones(study, change, tmp_path):
    analyze(study)
    change(study)
    cached = contents(analyze(study.folder).folder)
    study.results_folder.rename(tmp_path / "put away")
    assert cached == contents(analyze(study.folder).folder)


@pytest.mark.parametrize("failure", [KeyboardInterrupt, OSError])
def test_an_interrupted_analysis_leaves_the_previous_results(study, failure):
    before = contents(analyze(study).folder)
    change_setting(sigma_deg=2)(study)

    def fail(*_):
        if list(study.folder.glob(".[dc]*/**/maps/*.npz")):  # Once new results are being written.
            raise failure

    with pytest.raises(failure):
        analyze(study.folder, maps=True, progress=fail)
    assert contents(study.results_folder) == before
    assert not list(study.folder.glob(".[dc]*"))


def test_a_file_that_windows_holds_open_is_named_and_nothing_changes(study, monkeypatch):
    before, replace = contents(analyze(study, quick=True).folder), Path.replace

    def refuse(path, target):
        if path == study.results_folder / "summary.csv":
            raise PermissionError
        return replace(path, target)

    change_setting(sigma_deg=2)(study)
    monkeypatch.setattr(Path, "replace", refuse)
    with pytest.raises(GazelabError, match=r"summary\.csv cannot be changed"):
        analyze(study.folder)
    assert contents(study.results_folder) == before


def test_two_analyses_do_not_run_at_once(study):
    with locked(study.folder, whole=True), pytest.raises(GazelabError, match="in use"):
        analyze(study)


def test_compare_on_saved_maps_gives_the_table(study, gazelab):
    results = analyze(study, maps=True)
    files = (results.folder / "maps" / f"s01+rgb+{task}.npz" for task in study.protocol.tasks)
    printed = gazelab("compare", *files).stdout.splitlines()[1:]
    row = results.comparisons.query("maps == 'continuous'").iloc[0]
    for name, value, _ in map(str.split, printed):
        assert float(value) == pytest.approx(row[name.lower()], abs=1e-4)


@pytest.mark.parametrize("who", [{"task": "counting"}, {"model": "centre_bias"}])
def test_a_map_needs_no_file_and_equals_the_one_that_is_asked_for(study, gazelab, who):
    results = analyze(study)
    assert not (results.folder / "maps").exists()
    gazelab("analyze", study.folder, "--quick", "--maps")
    names = {f"{file}.{kind}" for file in results.maps["file"] for kind in ("npz", "jpg")}
    assert contents(results.folder / "maps").keys() == names
    name = who.get("task", "model+centre_bias")
    with np.load(results.folder / "maps" / f"s02+rgb+{name}.npz") as stored:
        heat, binary = (results.map("s02", "rgb", binary=each, **who) for each in (False, True))
        assert (heat.dtype, heat.max()) == (np.float32, 1)
        np.testing.assert_allclose(heat, stored["heatmap"] / 65535, atol=1e-5)
        np.testing.assert_array_equal(binary, stored["binary"])


def test_the_next_analysis_clears_the_map_files_but_not_the_users(study):
    folder = analyze(study, maps=True).folder / "maps"
    mine = {"s01+rgb+mine.npz": b"mine", "s01+rgb+counting.jpg": b"edited"}
    for name, content in mine.items():
        (folder / name).write_bytes(content)
    assert any("--maps makes them again" in note for note in analyze(study).notes)
    assert contents(folder) == mine
    assert not any("--maps" in note for note in analyze(study).notes)


def test_map_files_follow_exclusions_and_withdrawals(study, gazelab):
    folder = analyze(study, maps=True).folder / "maps"
    before = contents(folder)
    gazelab("participant", "exclude", study.folder, "p1", "--reason", "asleep")
    analyze(study.folder, quick=True, maps=True)
    changed = {name for name, content in contents(folder).items() if content != before[name]}
    assert changed == {name for name in before if "counting" in name}
    gazelab("participant", "withdraw", study.folder, "p0", "--yes")
    assert not folder.exists()


def test_the_files_of_simulated_gaze_say_so(tmp_path):
    study = add_viewers(two_scenes(tmp_path), source="simulated")
    with np.load(analyze(study, maps=True).folder / "maps" / "s01+rgb+counting.npz") as stored:
        assert stored["note"] == "simulated gaze"


def test_formulas_stay_text_and_numbers_stay_numbers(tmp_path):
    table = pd.DataFrame(
        {"=name": ["=1+1", "@x", "-a", 'b,"c"\n', "é"], "p": [-1, 1e-30, 0.1 + 0.2, np.nan, 2]}
    )
    write_csv(tmp_path / "t.csv", table)
    with (tmp_path / "t.csv").open(encoding="utf-8", newline="") as file:
        assert list(csv.reader(file)) == [
            ["'=name", "p"],
            ["'=1+1", "-1"],
            ["'@x", "1e-30"],
            ["'-a", "0.3"],
            ['b,"c"\n', ""],
            ["é", "2"],
        ]


@pytest.mark.parametrize("kind", ["rvt", "detr", "boxes", "folder"])
def test_no_result_names_a_folder_of_this_computer(study, tmp_path, kind):
    weights = tmp_path / "someone" / "weights"
    weights.mkdir(parents=True)
    with editing(study.protocol_file) as protocol:
        path = str(weights) if kind in ("rvt", "detr") else "absent"
        protocol["models"]["centre_bias"] = {"kind": kind, "path": path, "source": "mine"}
    results = analyze(study.folder, quick=True)
    assert results.summary["note"].iloc[-1]
    assert not any(tmp_path.name.encode() in text for text in contents(results.folder).values())
