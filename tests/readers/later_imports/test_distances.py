"""Each import keeps its own viewing distance."""

import math

import numpy as np
import pytest

from gazelab.analysis import analyze
from gazelab.analysis.bids import export_bids
from gazelab.analysis.readers import read_recordings
from gazelab.errors import GazelabError
from tests.readers.later_imports.viewings import px_per_deg, viewing
from tests.readers.recordings import samples


def test_each_import_keeps_its_own_distance(bring_real, study):
    bring_real("near.csv", distance_mm=400)
    assert "at 400, 800 mm" in bring_real("far.csv", distance_mm=800).stdout
    trials = analyze(study, quick=True).trials
    np.testing.assert_allclose(trials["x_px_per_deg"], [px_per_deg(400), px_per_deg(800)], 1e-3)


def test_saccades_and_the_export_have_each_imports_distance(bring, study, tmp_path):
    for image, distance_mm in ((1, 400), (2, 800)):
        rows = samples([(300, 300), (500, 300)], image).assign(image=image, participant="P1")
        bring(rows, distance_mm=distance_mm)
    expected_deg = [2 * math.degrees(math.atan(50 / mm)) for mm in (400, 800)]
    np.testing.assert_allclose(
        analyze(study, quick=True).saccades["amplitude_deg"], expected_deg, 0.01
    )
    export_bids(study, tmp_path / "dataset")
    back = read_recordings(tmp_path / "dataset")
    assert [run.screen.distance_mm for run in back] == [400, 800]


def test_the_first_import_does_not_decide_between_two_distances(bring):
    bring(viewing("P1", "1.png", 1), distance_mm=400)
    assert (
        bring(viewing("P2", "1.png", 2), distance_mm=None).sessions[0].info.screen.distance_mm
        == 400
    )
    bring(viewing("P3", "1.png", 3), distance_mm=800)
    with pytest.raises(GazelabError, match="Give --distance-mm"):
        bring(viewing("P4", "1.png", 4), distance_mm=None)
