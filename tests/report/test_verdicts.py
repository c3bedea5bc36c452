"""The report claims no more than the data show, and says what it does not know."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text
from scipy.stats import ttest_rel

from gazelab.analysis.report import figures, robustness, verdicts
from gazelab.analysis.report.area_summaries import area_means, common_transitions
from gazelab.analysis.report.centre_bias_verdicts import against_centre_bias
from gazelab.analysis.report.methods_text import methods_of
from gazelab.protocols.differences import differences
from gazelab.protocols.schema.reporting import ReportingSettings
from tests.report.designs import FORMULA, LATEX, MARKUP, Page

MODEL, CENTRE = "Viewers vs Itti-Koch", "Viewers vs centre bias"


@pytest.mark.parametrize(
    ("p_adjusted", "ceiling", "verdict", "warning"),
    [
        (0.01, -0.1, "Supported", ""),
        (0.01, 0.1, "Supported", "25%"),
        (0.01, 0.3, "Mostly due to more consistent viewers", "75%"),
        (0.2, 0.3, "Not supported", ""),
    ],
)
def test_a_claim_has_its_size_its_sides_and_its_ceiling(
    full, p_adjusted, ceiling, verdict, warning
):
    figures = {"difference": 0.4, "low": 0.35, "high": 0.45, "ceiling_difference": ceiling}
    contrasts = full.contrasts.assign(p_adjusted=p_adjusted, **figures)
    claim = next(verdicts.judged_contrasts(replace(full, contrasts=contrasts)))
    assert (claim.verdict, claim.holds) == (verdict, verdict == "Supported")
    assert warning in claim.warning
    assert bool(warning) == bool(claim.warning)
    assert claim.text.startswith("The maps of “counting, rgb” and “counting, event”")
    assert "was 0.400 (95% CI 0.350 to 0.450" in claim.text


@pytest.mark.parametrize(("scenes", "says_so"), [(2, True), (20, False)])
def test_a_test_that_finds_nothing_says_if_its_scenes_were_too_few(full, scenes, says_so):
    contrasts = full.contrasts.assign(p_adjusted=0.2, n_scenes=scenes)
    claim = next(verdicts.judged_contrasts(replace(full, contrasts=contrasts)))
    assert ("had only 2 scenes" in claim.text) == ("more scenes" in claim.text) == says_so


def test_on_osie_the_model_is_not_praised_where_the_centre_bias_is_better(osie):
    verdict = against_centre_bias(osie)[MODEL]
    nss = osie.predictions.pivot(index="scene", columns="comparison", values="nss")
    expected = ttest_rel(nss[MODEL], nss[CENTRE])
    test = next(each for each in verdict.tests if each["metric"] == "nss")
    assert (test["p_value"], test["low"], test["high"]) == pytest.approx(
        (expected.pvalue, *expected.confidence_interval())
    )
    page = Page(osie)
    assert "better than the centre bias? Not on most scores" in page.text
    assert "the centre bias did better on 12 of 14 scores" in page.text
    assert "The centre bias scores better on 5 of 5 metrics." in page.text
    assert "Combined" not in page.text
    table = (osie.folder / "manuscript" / "table-binary.tex").read_text(encoding="utf-8")
    assert "Combined" not in table
    assert "the centre bias scores better on 5 of 5" in table


@pytest.mark.parametrize(("gain", "verdict"), [(9, "Yes"), (-9, "No, it does worse")])
def test_a_clear_winner_is_named_and_for_kl_lower_is_better(osie, gain, verdict):
    def moved(table):
        scores = table.select_dtypes(float)
        steps = np.outer(
            table["comparison"] == MODEL, np.where(scores.columns == "kl", -gain, gain)
        )
        return table.assign(**(scores + steps))

    results = replace(
        osie, comparisons=moved(osie.comparisons), predictions=moved(osie.predictions)
    )
    judged = against_centre_bias(results)[MODEL]
    assert judged.verdict == verdict
    assert {test["gain"] > 0 for test in judged.tests} == {gain > 0}


def test_the_estimate_for_more_viewers_matches_what_more_viewers_give(osie):
    curve = osie.convergence.query("maps == 'continuous' and metric == 'cc'")
    cc = curve.set_index("viewers")["value"]
    assert robustness.spearman_brown(cc[3], 2) == pytest.approx(cc[6], abs=0.02)
    (found,) = robustness.stabilities(osie)
    assert found[1:] == (15, 6, cc[6])


def test_every_question_in_a_heading_has_an_answer(full):
    stable, shaky = robustness.Stability("a", 10, 5, 0.9), robustness.Stability("b", 4, 2, 0.5)
    assert robustness.enough_viewers([stable]).short.startswith("Yes")
    assert robustness.enough_viewers([shaky]).short == "Not for stable heatmaps."
    short, text = robustness.enough_viewers([stable, shaky])
    assert short == "Not for stable heatmaps in 1 of 2 conditions."
    assert "at about 0.67. To reach 0.9, each map would need about 18 viewers." in text
    assert "would need" not in robustness.enough_viewers([shaky._replace(half_cc=-0.1)]).text
    for values, short in (((0.9, 0.8), "Yes."), ((0.9, 0.2), "Partly."), ((0.7, 0.2), "No.")):
        ranks = {"binary": dict(zip([("cc", "sim"), ("cc", "ssim")], values, strict=True))}
        assert robustness.metrics_agree(ranks).short == short
    answer = robustness.enough_viewers(robustness.stabilities(full))
    assert f"Were there enough viewers? {answer.short} {answer.text}" in Page(full).text


def test_short_forms_and_published_values_are_explained(full):
    text = Page(full).text
    for words in (f"XY: {LATEX}", "Source: An earlier paper.", "SSIM: structural similarity"):
        assert words in text
    assert "Combined" in text


def test_the_methods_state_the_design_and_the_approximations(full):
    methods = methods_of(full).paragraphs
    assert (
        f"Group {FORMULA} saw 3 scenes (s01 to s03) as event in “{LATEX}”, and" in methods["Design"]
    )
    assert "group varied between participants" in methods["Design"]
    assert "each heatmap had 6 to 7 viewers" in methods["Design"]
    for words in ("coarser grid", "99 resamples, whose", "on fixations had 40"):
        assert words in methods["Approximations"]
    assert f"No head rest was used. Lighting: {MARKUP}." in methods["Apparatus"]


def test_the_checklist_shows_what_is_known_and_each_gap(full, osie):
    items = {item.topic: item for item in methods_of(full).checklist}
    assert items["Lighting"][1:] == (MARKUP, "")
    assert items["Sampling rate"][1:] == ("100 Hz", "")
    assert items["Accuracy"].gap
    assert not items["Accuracy"].known
    assert "Latency" not in items
    imported = methods_of(osie).checklist
    assert all(item.gap for item in imported)
    assert [item.topic for item in imported if item.known] == [
        "Software",
        "Viewing distance",
        "Screen size",
    ]


def test_what_is_added_for_the_report_is_no_change_of_procedure(full):
    now = full.study.protocol
    then = now.model_copy(update={"reporting": ReportingSettings()})
    assert differences(then, now, tuple(now.tasks), MARKUP) == ()


def test_each_participant_counts_equally_in_an_areas_mean_and_spread():
    dwell_s = [1.0, 1.0, 1.0, 3.0]
    others = ["dwell_percent", "area_percent", "looked", "first_saccade_to_area"]
    others += ["first_visit_s", "visits", "revisits"]
    areas = pd.DataFrame({"area": "x", "participant": list("aaab"), "dwell_s": dwell_s}).assign(
        started_inside=[True, False, False, False],
        first_fixation_s=[0, 2, np.nan, 4],
        **dict.fromkeys(others, 1),
    )
    row = area_means(areas, ["area"]).iloc[0]
    assert list(row[["participants", "dwell_s", "dwell_s_sd", "first_fixation_s"]]) == [
        2,
        2,
        1.414,
        3,
    ]


def test_transitions_are_counted_within_a_condition(full):
    keys = ["scene", "task", "modality", "from_area", "to_area"]
    shown = common_transitions(full).set_index(keys)["count"]
    assert len(shown)
    assert shown.equals(full.transitions.groupby(keys)["count"].sum()[shown.index])


def test_the_quality_figure_names_people_and_keeps_their_order(full):
    figure = figures.quality(full)
    people = full.participants.set_index("participant")
    names = [text.get_text() for text in figure.texts if text.get_text() in people.index]
    assert sorted(names) == sorted(people.index)
    loss = figure.axes[-1].lines[0]
    expected = people.loc[np.take(names, loss.get_ydata()), "mean_loss_percent"]
    np.testing.assert_allclose(loss.get_xdata(), expected)
    crowd = pd.concat([full.participants] * 4).assign(participant=[f"n{n}" for n in range(56)])
    crowd["mean_loss_percent"] = np.arange(56.0)
    figure = figures.quality(replace(full, dataset=replace(full.dataset, participants=crowd)))
    assert "Highest:\nn55\nn54\nn53" in [text.get_text() for text in figure.findobj(Text)]
