"""Trials with several images, none, variables and responses, in the tables."""

import pandas as pd
import pytest

from gazelab.analysis import analyze
from gazelab.analysis.observations import observe
from gazelab.analysis.observations.levels import KEYS
from gazelab.analysis.report import overview_tables
from gazelab.geometry import Rect
from gazelab.session.quality import session_quality
from tests.analysis.lab_trials import (
    BETWEEN,
    LEFT,
    LOST,
    ON_LEFT,
    ON_RIGHT,
    add_trials,
    answer,
    pair,
    shown,
    trial,
)
from tests.studies import make_study


def rating(number, value):
    return answer(number, value, 1, kind="rating", name="liking", after_s=2)


TRIALS = [
    trial(1, pair(1, "s09", "s10"), answer(1, "j", 1, False), practice=True),
    trial(2, pair(2), answer(2, "f", 0.8, True), rating(2, 6), size="4", correct="f", code="07"),
    trial(3, pair(3, "s03", "s04"), answer(3, "j", 1.2, False), rating(3, 2), size="8", area="V1"),
    trial(4, pair(4), answer(4, "f", 1.9, True), size="4"),
    trial(5, [shown(5, "s05", LEFT, 0.05)], answer(5, None, 1, False), size=""),
    trial(6, [shown(6, None, duration_s=0.4)], answer(6, "f", 0.4, True), word="red"),
    trial(7, [shown(7, "s06", interrupted=True)], answer(7, "f", 0.5, True)),
]
LOOKS = {
    2: [(0.2, ON_LEFT), (1.0, ON_RIGHT), (1.4, BETWEEN), (1.6, ON_LEFT)],
    3: [(0.2, ON_LEFT)],
    4: [(0.1, LOST)],
}


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    study = make_study(tmp_path_factory.mktemp("lab") / "study", "free-viewing")
    add_trials(study, "P1", TRIALS, LOOKS)
    return analyze(study, quick=True)


def test_every_response_is_listed_and_lost_gaze_excludes_none(results):
    responses = pd.read_csv(results.folder / "responses.csv")
    assert list(responses["trial"]) == [2, 2, 3, 3, 4, 5, 6, 7]
    main = responses[responses["main_response"]].set_index("trial")
    assert main["rt_s"].dropna().to_dict() == {2: 0.8, 3: 1.2, 4: 1.9, 6: 0.4, 7: 0.5}
    assert list(main["correct"]) == [1, 0, 1, 0, 1, 1]
    assert main["response_reason"].dropna().to_dict() == {7: "interrupted"}
    assert main.loc[2, ["size", "variable_correct"]].tolist() == [4, "f"]


def test_a_trial_whose_gaze_is_lost_keeps_its_response_and_no_measure_of_gaze(results):
    lost = results.observations.query("trial == 4")
    assert list(lost["rt_s"]) == [1.9, 1.9]
    assert not lost["included"].any()
    assert lost[["area", "dwell_s", "fixations"]].isna().all(axis=None)
    assert set(results.observations["trial"]) == {2, 3, 4, 5, 6}


def test_variables_and_named_responses_are_columns_of_their_own_type(results):
    first = results.observations.query("first_of_trial").set_index("trial")
    assert first["size"].dropna().to_dict() == {2: 4, 3: 8, 4: 4}
    assert first["liking_response"].dropna().to_dict() == {2: 6, 3: 2}
    assert first.loc[2, ["response", "correct", "variable_correct", "code"]].tolist() == [
        *("f", 1, "f", "07")
    ]
    assert first.loc[3, "variable_area"] == "V1"


def test_each_column_has_one_value_in_each_unit_of_its_level(results):
    observations = observe(results.dataset, results.areas)
    table = observations.table
    for column, level in observations.levels.items():
        values = table.groupby(list(KEYS[level]), dropna=False)[column].nunique(dropna=False)
        assert (values == 1).all(), column
    assert table.loc[table["first_of_trial"], "rt_s"].sum() == pytest.approx(4.3)
    assert table["first_of_display"].sum() == 5


def test_images_shown_at_once_share_their_gaze_and_count_it_once(results):
    trials = results.trials.set_index(["trial", "presentation"])
    assert list(trials.loc[2, "fixations"]) == [2, 1]
    assert trials.loc[2, "off_image_fixations"].sum() == 1
    assert list(trials.loc[2, "off_image_percent"]) == pytest.approx([100 * 0.2 / 1.8] * 2, abs=1.5)
    assert len(results.fixations.query("trial == 2")) == 5
    assert len(results.saccades.query("trial == 2")) == 4
    assert len(results.dataset.during["fixations"].query("trial == 2")) == 10
    assert trials.loc[(3, 2), ["included", "fixations"]].tolist() == [True, 0]
    assert trials.loc[(2, 2), "x_px_per_deg"] == pytest.approx(
        2 * trials.loc[(2, 1), "x_px_per_deg"]
    )


def test_a_brief_image_needs_no_fixation_and_a_trial_without_one_presents_the_screen(results):
    assert results.trials.query("trial in (5, 6)")["included"].all()
    (fixation,) = results.fixations.query("trial == 6").itertuples()
    assert (fixation.scene, fixation.x_px, fixation.y_px) == ("(screen)", 959.5, 539.5)


def test_eyes_that_keep_to_the_centre_beside_the_images_are_a_result(tmp_path):
    study = make_study(tmp_path, "free-viewing")
    aside = [shown(2, "s01", LEFT)], [shown(3, "s01", LEFT)]
    central = [shown(4, "s01", Rect(860, 465, 200, 150))]
    trials = [trial(n, each) for n, each in enumerate([pair(1), *aside, central], 1)]
    add_trials(study, "P1", trials, {3: [(0.2, ON_RIGHT)], 4: [(-0.5, ON_RIGHT)]})
    found = analyze(study, quick=True).trials
    assert list(found["on_image_fixations"]) == [0] * 5
    assert list(found["included"]) == [True, True, True, True, False]


def test_a_missed_rating_without_a_name_is_that_rating(tmp_path):
    study = make_study(tmp_path, "free-viewing")
    given = [
        answer(1, None, 1, False),
        *(answer(n, n, 1, True, kind="rating") for n in (2, 3)),
        answer(4, "unsure", 1, False),
    ]
    add_trials(study, "P1", [trial(n, [shown(n, "s01")], r) for n, r in enumerate(given, 1)])
    assert list(analyze(study, quick=True).observations.query("first_of_trial")["correct"]) == [
        0,
        1,
        1,
        0,
    ]


def test_a_count_corrects_only_one_of_its_own_name(tmp_path):
    study = make_study(tmp_path, "free-viewing")
    given = [("cars", 2), ("cars", 3), ("people", 7)]
    counts = [answer(1, n, 2 + n / 10, kind="count", name=name) for name, n in given]
    add_trials(study, "P1", [trial(1, [shown(1, "s01")], *counts)])
    first = analyze(study, quick=True).observations.iloc[0]
    assert (first["cars_response"], first["people_response"]) == (3, 7)


def test_a_flash_is_excluded_only_if_the_gaze_around_it_is_lost_too(tmp_path):
    study = make_study(tmp_path, "free-viewing")
    flashes = [trial(n, [shown(n, "s01", duration_s=0.02)]) for n in (1, 2)]
    add_trials(study, "P1", flashes, {1: [(0, LOST), (0.02, BETWEEN)], 2: [(-0.5, LOST)]})
    trials = analyze(study, quick=True).trials
    assert list(trials["invalid_percent"]) == [100, 100]
    assert list(trials["included"]) == [True, False]


def test_quality_leaves_out_practice_and_counts_a_display_once(tmp_path):
    study = make_study(tmp_path, "free-viewing")
    trials = [trial(1, pair(1), practice=True), trial(2, pair(2)), trial(3, [shown(3, "s03")])]
    add_trials(study, "P1", trials, {1: [(0, LOST)], 2: [(0, LOST)]})
    quality = session_quality(study.sessions()[0], study.protocol)
    assert quality.loss_percent == pytest.approx(50)
    assert "1 with most of the gaze lost" in quality.concerns


def test_a_report_counts_trials_and_maps_each_image_from_those_who_looked(tmp_path):
    def no_comparisons(protocol):
        del protocol["comparisons"]

    study = make_study(tmp_path, "free-viewing", edit=no_comparisons)
    add_trials(study, "P1", TRIALS[:3], LOOKS)
    add_trials(study, "P2", TRIALS[:3], {2: [(0.2, ON_LEFT)], 3: [(0.2, ON_LEFT)]})
    results = analyze(study)
    assert results.maps.set_index("scene")["viewers"].to_dict() == {"s01": 2, "s02": 1, "s03": 2}
    dwell = results.observations.query("area == 'right'").set_index(["participant", "trial"])
    assert list(dwell["dwell_percent"]) == pytest.approx([20, 0, 0, 0], abs=1.5)
    page = (results.folder / "report.html").read_text(encoding="utf-8")
    assert "<b>4</b> of 4 trials" in page
    assert "This left 4 of 4 trials." in page
    assert "the only fixation" not in page
    [key, liking] = overview_tables.responses(results)
    assert (key["trials"], key["right"], key["rt_s"], key["right_rt_s"]) == (4, 50, 1, 0.8)
    assert liking["rating"] == 4
