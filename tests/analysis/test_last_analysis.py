"""An analysis is skipped only if it could not come out otherwise."""

import shutil
import sys

import numpy as np
import pytest
from PIL import Image

from gazelab.analysis import analyze, last_analysis
from gazelab.analysis.last_analysis import Inputs, LastAnalysis, unchanged_headlines
from gazelab.protocols.yaml.edit import editing
from gazelab.study import Study
from tests.analysis.designs import add_viewers, two_scenes
from tests.studies import add_session, make_study

UNCHANGED = "Nothing has changed since the last analysis, so its results stand.\n"


@pytest.fixture(autouse=True)
def reports(monkeypatch):
    """One entry for each report that is written."""
    written = []

    def write(results, _):
        written.append(results.folder / "report.html")
        written[-1].write_text(f"Report {len(written)}")

    monkeypatch.setattr("gazelab.analysis.report.write_report", write)
    return written


def with_model(folder, **model):
    study = add_viewers(two_scenes(folder, statistics={"resamples": 0}), viewers=1, sampled=True)
    with editing(study.protocol_file) as protocol:
        protocol["models"]["centre_bias"] = model
    return folder


def draw_map(path, column):
    values = np.zeros((120, 160), np.uint8)
    values[:, column : column + 50] = 200
    np.save(path, values)


@pytest.fixture(scope="module")
def analysed(tmp_path_factory):
    folder = with_model(tmp_path_factory.mktemp("last") / "study", kind="folder", path="own")
    (folder / "own").mkdir()
    draw_map(folder / "own" / "s01.npy", 10)
    analyze(folder, quick=True)
    return folder


@pytest.fixture
def folder(analysed, tmp_path):
    return shutil.copytree(analysed, tmp_path / "copy")


def stands(folder, gaze=None, quick=True, sensitivity=False, maps=False):
    inputs = Inputs(Study.open(folder), gaze, quick, sensitivity, maps)
    return unchanged_headlines(inputs) is not None


def test_the_command_prints_the_same_and_touches_nothing(folder, gazelab, reports):
    def stamps():
        return {path: path.stat().st_mtime_ns for path in (folder / "results").rglob("*.*")}

    first = gazelab("analyze", folder)
    (folder / "results" / "notes.txt").write_text("Mine")
    before, second = stamps(), gazelab("analyze", folder)
    assert (second.stdout, second.stderr) == (first.stdout, UNCHANGED)
    assert "Continuous maps" in second.stdout
    assert stamps() == before
    assert len(analyze(folder).summary) == 4
    assert len(reports) == 1


def replace_in(name, old, new):
    def change(folder, _):
        content = (folder / name).read_bytes()
        assert old in content
        (folder / name).write_bytes(content.replace(old, new))

    return change


def add_area(folder, _):
    with editing(folder / "stimuli" / "scenes.yaml") as listed:
        listed["scenes"]["s01"]["areas"] = {"new": {"polygon_px": [[0, 0], [9, 0], [0, 9]]}}


def repaint(folder, gazelab):
    Image.new("RGB", (160, 120), "red").save(Study.open(folder).image_path("s03", "rgb"))
    gazelab("stimuli", "refresh", folder)


CHANGES = {
    "setting": replace_in("protocol.yaml", b"resamples: 0", b"resamples: 9"),
    "gaze of the same size": replace_in("sessions/p0/gaze.tsv", b"\t0.5", b"\t0.4"),
    "area": add_area,
    "stimulus": repaint,
    "new session": lambda f, _: add_session(Study.open(f), "late", "A", lambda _: [(5, 5, 1)]),
    "lost session": lambda f, _: shutil.rmtree(f / "sessions" / "p1"),
    "exclusion": lambda f, run: run("participant", "exclude", f, "p1", "--reason", "asleep"),
    "model's file of the same size": lambda f, _: draw_map(f / "own" / "s01.npy", 90),
    "model's new file": lambda f, _: draw_map(f / "own" / "s02.npy", 90),
    "deleted result": lambda f, _: (f / "results" / "trials.csv").unlink(),
    "edited result": replace_in("results/trials.csv", b"p0", b"p9"),
    "lost ledger": lambda f, _: (f / "results" / ".gazelab-files.json").write_text("{"),
    "damaged note": replace_in("results/.cache/last-analysis.json", b"2 of 2", b"1 of 2"),
}


@pytest.mark.parametrize("change", CHANGES)
def test_every_change_is_noticed(folder, gazelab, change):
    assert stands(folder)
    CHANGES[change](folder, gazelab)
    assert not stands(folder)


def test_other_options_code_and_libraries_are_noticed(folder, monkeypatch, tmp_path):
    for option in ({"gaze": "mouse"}, {"quick": False}, {"sensitivity": True}, {"maps": True}):
        assert not stands(folder, **option)
    with monkeypatch.context() as patch:
        patch.setattr(last_analysis, "code_hash", lambda *_: "other code")
        assert not stands(folder)
    assert stands(folder)
    (tmp_path / "scipy-99.0.dist-info").mkdir()
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    assert not stands(folder)


def test_an_edit_of_a_trial_table_is_noticed(tmp_path):
    folder = make_study(tmp_path / "study", "search").folder
    before = Inputs(Study.open(folder), None, False, False, False).contents
    table = min(folder.rglob("*.csv"))
    header, first, second, *rest = table.read_text().splitlines()
    table.write_text("\n".join([header, second, first, *rest, ""]))
    assert Inputs(Study.open(folder), None, False, False, False).contents != before


def test_a_session_behind_a_link_is_read_and_a_circle_of_links_ends(folder, tmp_path):
    elsewhere = (folder / "sessions" / "p0").rename(tmp_path / "p0")
    (folder / "sessions" / "p0").symlink_to(elsewhere)
    assert stands(folder)
    CHANGES["gaze of the same size"](folder, None)
    assert not stands(folder)
    for name in "ab":
        (elsewhere / name).symlink_to(elsewhere)
    assert not stands(folder)


def test_an_edited_report_is_kept_and_written_anew(folder, reports):
    analyze(folder)
    (folder / "results" / "report.html").write_text("Mine")
    analyze(folder)
    assert (folder / "results" / "report-yours.html").read_text() == "Mine"
    assert (folder / "results" / "report.html").read_text() == "Report 2"


def test_an_edit_during_the_analysis_counts_as_a_change(folder):
    def edit(step, done, _):
        if step == "Comparing maps":
            draw_map(folder / "own" / "s01.npy", 10)
            (folder / "sessions" / "p0" / "late.txt").write_text("Saved meanwhile")

    analyze(folder, progress=edit)
    assert LastAnalysis.of(Inputs(Study.open(folder), None, False, False, False)) is None


def test_a_function_is_asked_each_time_and_its_new_maps_are_reported(tmp_path, reports):
    folder = with_model(tmp_path / "study", kind="callable")
    ramp = np.tile(np.arange(160.0), (120, 1))
    for values, expected in ((ramp, 1), (ramp, 1), (ramp[:, ::-1], 2)):
        analyze(folder, models={"centre_bias": lambda _, values=values: values})
        assert len(reports) == expected
    assert not stands(folder, quick=False)
