"""Studies recorded by released versions. They are never regenerated, and must always open whole."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd

from gazelab.analysis import analyze
from gazelab.geometry import Rect, Screen
from gazelab.protocols.schedule import scheduled_trials
from gazelab.session.gaze import read_gaze
from gazelab.study import Study
from gazelab.study.edits import changed_images, changed_procedure
from tests.studies import vehicles

FORMAT_1 = Path(__file__).parent / "format-1"


def test_format_1_opens_whole():
    study = Study.open(FORMAT_1)
    first, second = study.sessions()
    assert (first.info.participant, first.info.group, second.info.group) == ("sim01", "A", "B")
    assert first.info.screen == Screen(1920, 1080, 528, 297, 700)
    assert [
        ((*p.stimulus.image, t.task), p.onset_us, t.answer("count")) for t, p in first.presentations
    ] == [
        (("s01", "rgb", "free_viewing"), 10_816_667, None),
        (("s03", "event", "free_viewing"), 12_933_333, None),
        (("s04", "event", "counting"), 15_600_000, 1),
        (("s02", "rgb", "counting"), 18_283_333, 1),
    ]
    assert {shown.stimulus.rect for _, shown in first.presentations} == {Rect(240, 0, 1440, 1080)}
    assert [len(vehicles(scene)) for scene in study.scenes.values()] == [1] * 4
    for session in (first, second):
        info = session.info
        assert len(session.events) == 30
        planned = scheduled_trials(session.protocol, info.group, info.seed)
        assert [(t.task, *t.images) for t in planned] == [
            (t.task, p.stimulus.image) for t, p in session.presentations
        ]
        assert not changed_images(study, session) + changed_procedure(study, session)
        table = pd.read_csv(session.folder / "gaze.tsv", sep="\t")
        gaze = read_gaze(session.folder, info.screen, info.device.display_area)[1]
        assert len(gaze.time_s) == 1350
        np.testing.assert_allclose(gaze.time_s, table["system_time_us"] / 1e6)
        np.testing.assert_allclose(gaze.eyes_px["right"][:, 1], table["right_y_norm"] * 1080)


def test_format_1_analyses(tmp_path):
    results = analyze(shutil.copytree(FORMAT_1, tmp_path / "study"), quick=True)
    assert results.trials["trial_duration_s"].round(3).tolist() == [1.5] * 8
    assert results.summary["n_scenes"].tolist() == [2] * 6
