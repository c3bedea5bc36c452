"""What is edited in the protocol after people have been recorded."""

import json

import pandas as pd
import pytest

from gazelab.analysis import analyze
from gazelab.protocols.yaml.edit import editing
from gazelab.session.events import event_line
from tests.studies import add_session, make_study


def edit(study, section, **settings):
    with editing(study.protocol_file) as protocol:
        for key in section.split("."):
            protocol = protocol[key]
        protocol.update(settings)


def recorded(folder, distance_mm):
    def shorten(protocol):
        protocol["screen"]["distance_mm"] = distance_mm
        protocol["subsets"]["pictures"]["scenes"] = ["s01", "s02"]

    study = make_study(folder, "free-viewing", edit=shorten)
    for name in ("P01", "P02"):
        session = add_session(study, name, "all", lambda _: [(9, 9, 1), (99, 60, 1)], sampled=True)
        accepted = event_line(1, 0, "calibration_accepted", accuracy_deg=0.4)
        events = session / "events.jsonl"
        events.write_text(accepted + events.read_text())
    return study


def test_a_mistyped_distance_is_named_and_can_be_corrected_and_corrected_back(tmp_path, gazelab):
    study, right = recorded(tmp_path / "mistyped", 1200), recorded(tmp_path / "right", 600)
    session = study.sessions_folder / "P01"
    raw = [(session / name).read_bytes() for name in ("gaze.tsv", "events.jsonl")]
    edit(study, "screen", distance_mm=600)
    for command in (["status"], ["analyze", "--quick"]):
        output = gazelab(*command, study.folder).stdout
        assert "P01, P02" in output
        assert "distance_mm 1200, not 600" in output
        assert "gazelab correct-screen" in output

    gazelab("correct-screen", study.folder, "p01")
    assert "of P02 uses" in gazelab("status", study.folder).stdout
    gazelab("correct-screen", study.folder)
    results, expected = analyze(study.folder, quick=True), analyze(right.folder, quick=True)
    pd.testing.assert_frame_equal(results.summary, expected.summary)
    pd.testing.assert_frame_equal(results.saccades, expected.saccades)
    assert results.trials["accuracy_deg"].tolist() == pytest.approx([0.8] * 4)
    assert "correct-screen" not in gazelab("status", study.folder).stdout
    assert (
        json.loads((session / "session.json").read_text())["recorded_screen"]["distance_mm"] == 1200
    )
    assert [(session / name).read_bytes() for name in ("gaze.tsv", "events.jsonl")] == raw

    edit(study, "screen", distance_mm=1200)
    gazelab("correct-screen", study.folder)
    assert [t.accuracy_deg for s in study.sessions() for t in s.trials] == [0.4] * 4


def test_a_session_on_another_monitor_is_not_corrected(tmp_path, gazelab):
    study = recorded(tmp_path, 600)
    edit(study, "screen", width_px=2560, height_px=1440, width_mm=600, height_mm=337)
    assert "other pixels" in gazelab("correct-screen", tmp_path, "P01", fails=True).output
    assert "No recorded session differs" in gazelab("correct-screen", tmp_path).stdout
    assert "correct-screen" not in gazelab("status", tmp_path).stdout


@pytest.mark.parametrize("shuffle", [False, True])
def test_reordering_scenes_is_a_change_unless_they_are_shuffled(tmp_path, gazelab, shuffle):
    study = make_study(
        tmp_path, "free-viewing", edit=lambda p: p["tasks"]["free_viewing"].update(shuffle=shuffle)
    )
    add_session(study, "P01", "all", lambda _: [(9, 9, 1)])
    edit(study, "subsets.pictures", scenes=sorted(study.scenes, reverse=True))
    output = gazelab("status", tmp_path, fails=not shuffle).output
    assert ("another order" in output) != shuffle
