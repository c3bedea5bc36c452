"""Studies stored by version 0.1.0 must give the numbers that it gave.

They hold generated gaze and are never regenerated. `pinned/` has the tables that 0.1.0 wrote for
them. A number may differ only where the changelog says that 0.1.0 was wrong.
"""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis import analyze
from gazelab.files import sha256
from gazelab.session.columns import read_columns
from gazelab.stimuli.clips import EventClip
from gazelab.study import Study

STORED = Path(__file__).parent
STUDIES = sorted(path.name for path in (STORED / "pinned").iterdir())
# Areas now always count the fixation at the onset, as 0.1.0 did with `keep_onset_fixation`.
PINS = {name: f"{name}-with-onset-fixation" for name in ("areas", "transitions")}
RENAMED = {
    "trials": {"duration_s": "trial_duration_s", "vehicles": "true_count"},
    "areas": {"fixations": "area_fixations"},
    "participants": {
        "loss_percent": "mean_loss_percent",
        "accuracy_deg": "mean_accuracy_deg",
        "rms_s2s_deg": "median_rms_s2s_deg",
        "drift_deg": "median_drift_deg",
        "included": "participant_included",
        "reason": "participant_reason",
    },
}


@pytest.fixture(scope="module", params=STUDIES)
def results(request, tmp_path_factory):
    copy = tmp_path_factory.mktemp("stored") / request.param
    return analyze(shutil.copytree(STORED / request.param, copy))


def assert_pinned(results, name, atol=1e-6, pin=None):
    path = STORED / "pinned" / results.study.folder.name / f"{pin or PINS.get(name, name)}.csv"
    pinned = pd.read_csv(path).rename(columns=RENAMED.get(name, {}))
    now = pd.read_csv(results.folder / f"{name}.csv")
    if name == "areas":  # Version 0.1.0 had one column for `tags` and `combined`.
        kinds = {("vehicles", False): "vehicle", ("vehicles", True): "vehicles"}
        pairs = zip(now["tags"], now["combined"], strict=True)
        now = now.assign(kind=[kinds.get(pair, "drawn") for pair in pairs])
    pd.testing.assert_frame_equal(
        now[pinned.columns], pinned, check_dtype=False, check_exact=False, rtol=0, atol=atol
    )


@pytest.mark.parametrize("name", ["trials", "participants", "fixations", "areas", "transitions"])
def test_the_gaze_gives_the_pinned_tables(results, name):
    assert_pinned(results, name)


@pytest.mark.parametrize(("name", "atol"), [("comparisons", 0.003), ("predictions", 0.01)])
def test_the_maps_give_the_pinned_metrics(results, name, atol):
    """0.1.0 scored maps in the files' pixels, which was right only at the paper's 44.4 a degree.

    The other studies' scores moved with that correction, and are pinned as 0.2.0 gives them.
    """
    if results.study.folder.name == "format-1-recorded":
        assert_pinned(results, name, atol)
    else:
        assert_pinned(results, name, 1e-3, pin=f"{name}-in-degrees")


def test_scores_that_do_not_hang_on_the_pixels_stay_near_the_first_releases(results):
    pinned = pd.read_csv(STORED / "pinned" / results.study.folder.name / "comparisons.csv")
    rows, scores = ~pinned["comparison"].str.contains("Itti-Koch"), ["cc", "iou", "sim", "kls"]
    np.testing.assert_allclose(results.comparisons[rows][scores], pinned[rows][scores], atol=0.015)


def test_an_analysis_changes_no_stored_file(results):
    stored = STORED / results.study.folder.name
    for path in stored.rglob("*.*"):
        if (name := path.relative_to(stored)).parts[0] != "results":
            assert sha256(results.study.folder / name) == sha256(path), name


def test_a_killed_and_resumed_session_opens_whole():
    session = Study.open(STORED / "format-1-recorded").sessions()[0]
    assert dict(session.info.answers) == {"age": "31", "glasses": "yes"}
    assert [(t.run, p.offset_us is None, t.answer("count")) for t, p in session.presentations] == [
        (1, False, None),
        (1, True, None),
        (2, False, 2),
        (2, False, 1),
    ]
    table = pd.read_csv(session.folder / "gaze.tsv", sep="\t")
    columns = read_columns(session.folder / "gaze.tsv")
    np.testing.assert_allclose(pd.DataFrame(columns), table)


def test_an_event_clip_opens_whole():
    path = STORED / "format-1-recorded" / "stimuli" / "s01_event.npz"
    clip = EventClip.load(path)
    with np.load(path) as stored:
        assert clip.sensor_shape == tuple(stored["header"][1:3])
        assert clip.t_us[-1] == stored["header"][3] + stored["step_us"].sum(dtype=int)
        for name in "xyp":
            np.testing.assert_array_equal(getattr(clip, name), stored[name])
