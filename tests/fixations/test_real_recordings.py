"""Agreement with human coders, and with Tobii Pro Lab's own labels."""

import re

import numpy as np
import pandas as pd
import pytest

from benchmarks import fixation_agreement as agreement
from benchmarks import pursuit_agreement
from gazelab.analysis.fixations import eye_movements
from gazelab.analysis.fixations.adaptive import adaptive
from gazelab.analysis.fixations.movements import detector
from gazelab.analysis.fixations.spans import Spans
from gazelab.geometry import Screen
from gazelab.session.gaze import Gaze


@pytest.fixture(scope="module")
def lund(data):
    return agreement.main_conditions(agreement.read_recordings(data / "lund2013" / "gaze"))


@pytest.mark.parametrize(
    ("condition", "least"),
    [
        ("Native", (0.80, 0.955)),
        ("Native, degraded", (0.65, 0.88)),
        ("60 Hz", (0.79, 0.94)),
        ("60 Hz, degraded", (0.65, 0.86)),
    ],
)
def test_the_default_agrees_with_human_coders(lund, condition, least):
    scores = agreement.scores(agreement.tally(adaptive, lund[condition]))
    assert (scores >= least).all(), scores


def test_from_the_landing_it_agrees_with_coders_better_than_tobii_ivt(data):
    native = agreement.read_recordings(data / "lund2013" / "gaze", ("fixation", "pso"))
    conditions = agreement.main_conditions(native, seeds=1)
    for name, lead in ("60 Hz", 0), ("60 Hz, degraded", 0.1):
        ours, theirs = (
            agreement.scores(agreement.tally(detect, conditions[name]))[0]
            for detect in (detector("adaptive", "landing"), detector("tobii-ivt"))
        )
        assert ours >= theirs + lead


def test_the_measures_on_a_case_worked_by_hand():
    coder = np.array([1, 1, 1, 1, 0, 0, 2, 2, 2, 2])
    found = Spans(np.array([0, 8]), np.array([3, 10]))
    # Observed agreement .7 and chance .5. The second pair overlaps by exactly half: no match.
    scores = agreement.scores(np.array([[agreement.counts(found, coder)]], float))
    assert scores == pytest.approx([0.4, 0.5])


@pytest.mark.parametrize(
    ("name", "decimal", "per_s"),
    [
        ("prolab_60hz_few_columns.tsv", ",", 1e3),
        ("prolab_120hz_microseconds.tsv", ".", 1e6),
        ("prolab_120hz_resaved_in_r.tsv", ".", 1e6),
        ("prolab_300hz_unit_suffixes.tsv", ",", 1e3),
    ],
)
@pytest.mark.parametrize("with_origins", [True, False])
def test_tobii_ivt_gives_pro_labs_labels(data, name, decimal, per_s, with_origins):
    export = pd.read_csv(data / "tobii" / name, sep="\t", decimal=decimal, low_memory=False)
    export.columns = [re.sub(r" \[.*|[ .]\W*DACSmm.*", "", c).replace(".", " ") for c in export]
    export = export.loc[:, ~export.columns.duplicated()]  # Pixels come before millimetres.
    if "Sensor" in export:
        export = export[export.Sensor == "Eye Tracker"]

    def per_eye(what, axes):
        names = {eye: [f"{what} {eye} {axis}" for axis in axes] for eye in ("left", "right")}
        return {eye: export[n].to_numpy(float) for eye, n in names.items() if n[0] in export}

    origins_mm = per_eye("Eye position", "XYZ") if with_origins else {}
    gaze = Gaze(export.iloc[:, 0].to_numpy() / per_s, per_eye("Gaze point", "XY"), origins_mm)
    table = eye_movements(gaze, Screen(1920, 1080, 528, 297, 600), method="tobii-ivt")
    found = table[table.kind == "fixation"]

    theirs = (export["Eye movement type"] == "Fixation").to_numpy()
    numbers = np.where(theirs, export["Eye movement type index"], 0).astype(int)
    spans = Spans(found.first_sample.to_numpy(), found.last_sample.to_numpy() + 1)
    kappa, f1 = agreement.scores(np.array([[agreement.counts(spans, numbers)]], float))
    assert kappa > 0.98
    assert f1 > 0.97
    middle = export.iloc[(spans.start + spans.stop) // 2]
    their_px = middle[["Fixation point X", "Fixation point Y"]].to_numpy(float)
    assert np.median(np.linalg.norm(found[["x_px", "y_px"]] - their_px, axis=1)) < 1


def test_pursuit_agrees_with_human_coders(data):
    native = {
        kind: agreement.read_recordings(data / "lund2013", ("pursuit",), pattern)
        for kind, pattern in pursuit_agreement.KINDS.items()
    }
    slow = pursuit_agreement.degraded(native, 60, 0.1, 0)
    for columns, least in (native, (0.68, 0.66)), (slow, (0.60, 0.57)):
        *kappas, in_stills = pursuit_agreement.figures(columns)
        assert (np.array(kappas) >= least).all(), kappas
        assert in_stills <= 0.05
