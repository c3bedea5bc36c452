"""The templates with steps: their reports, and their way through BIDS."""

import pandas as pd
import pytest

from gazelab.analysis import analyze, export_bids, import_recordings
from gazelab.analysis.report.methods_text import methods_of
from gazelab.experiment.simulate import simulate
from tests.studies import make_study

SAID = {
    "memory": (
        "“study”, each participant saw 10 images for a median of 3.0 s each.",
        "each after a fixation cross of 1 s",
        "The order of the tasks was “study”, “test”.",
        "a fixation cross for 0.8 to 1.2 s; then an image for 3 s, during which a key press was",
    ),
    "search": (
        "a text for 1 s; then a fixation cross for at least 0.5 to 1 s and until the gaze rested",
        "an image until a key press (at most 10 s); then feedback for 0.5 s.",
        "2 practice trials, which the analysis leaves out.",
    ),
    "preference": ("did 8 trials.", "2 images at once for 4 s; then a rating from 1 to 7."),
}


@pytest.fixture(scope="module", params=SAID)
def simulated(request, tmp_path_factory):
    study = make_study(tmp_path_factory.mktemp(request.param), request.param)
    simulate(study, 1, seed=1)
    return request.param, analyze(study, quick=True)


def test_the_methods_describe_the_steps(simulated):
    template, results = simulated
    procedure = methods_of(results).paragraphs["Procedure"]
    assert [words for words in SAID[template] if words not in procedure] == []


def test_an_export_imports_into_the_same_design_with_the_same_tables(simulated, tmp_path):
    template, before = simulated
    dataset = export_bids(before.study.folder, tmp_path / "dataset").folder
    copy = make_study(tmp_path / "copy", template)
    import_recordings(copy.folder, dataset)
    after = analyze(copy, quick=True)
    for name in ("trials", "responses", "observations"):
        pd.testing.assert_frame_equal(getattr(after, name), getattr(before, name), atol=1e-6)


def test_an_effect_that_is_spelled_loosely_reaches_the_report_with_its_range(tmp_path):
    loose = {"by": "Presence", "levels": ["absent", "present"], "item": "none"}
    effects = {
        "Slower": {"measure": "RT s", "where": {"RT s": "0.15 to 9"}, **loose},
        "Wider": {"measure": "Pupil change", **loose},
    }
    study = make_study(tmp_path, "search", edit=lambda protocol: protocol.update(effects=effects))
    simulate(study, 3, seed=1)
    results = analyze(study)
    assert list(results.effects["measure"]) == ["rt_s", "pupil_change"]
    methods = methods_of(results).paragraphs
    assert "fast or slow, except in “Slower” (rt_s = 0.15 to 9)." in methods["Data quality"]
    assert "The variable presence varied within" in methods["Design"]
    assert "was bridged" in methods["Pupil"]
