"""Effects, time courses and the pupil, as the report and the manuscript's files give them."""

from dataclasses import replace

import numpy as np
import pytest
from matplotlib.text import Text

from gazelab.analysis import analyze
from gazelab.analysis.report import figures
from gazelab.analysis.report.effect_answers import effect_answers
from gazelab.analysis.report.effect_tables import levels_table
from gazelab.analysis.report.methods_text import methods_of
from gazelab.analysis.report.overview_tables import pupil_table, responses_table
from gazelab.errors import GazelabError
from gazelab.experiment.simulate import simulate
from tests.report.designs import LATEX, MARKUP, Page
from tests.studies import make_study


def column(table, heading):
    return [row[table.headings.index(heading)].text for row in table.rows]


def dwell_by_participant(results):
    own = results.areas[results.areas["area"] == "all vehicles"]
    return own.groupby(["participant", "task"])["dwell_s"].mean().unstack()[[LATEX, "counting"]]


def test_each_effect_gets_its_own_kind_of_answer(full):
    found, unshown, none, interaction = effect_answers(full)
    assert found.question == (
        f"Does the dwell time on vehicles differ between task “{LATEX}” and “counting”?"
    )
    assert found.answer == f"It was higher for “counting” than for “{LATEX}”."
    assert "a difference of −" in found.sentence
    assert (found.verdict, unshown.verdict) == ("Difference found", "No clear difference")
    assert "do not rule one out" in unshown.answer
    assert (none.verdict, none.sentence) == ("No estimate", "")
    assert none.answer.startswith("The time to the first fixation on vehicles has no value")
    assert "never looked" in none.cautions[0]
    assert interaction.question.endswith("depend on modality?")
    text = Page(full).text
    assert text.index(found.question) < text.index("See the tests.")
    for each in (found, unshown, none, interaction):
        assert [
            words for words in (each.answer, each.sentence, *each.cautions) if words not in text
        ] == []


def test_an_answer_follows_the_sign_and_the_corrected_p(full):
    def first(**changes):
        return effect_answers(replace(full, effects=full.effects.assign(**changes)))[0]

    assert first(difference=1.0).answer == f"It was higher for “{LATEX}” than for “counting”."
    doubtful = first(p_value=0.03, p_adjusted=0.09)
    assert doubtful.verdict == "No clear difference"
    assert "corrected p = .090" in doubtful.sentence


def test_the_spread_is_over_participants(full):
    table, means = levels_table(effect_answers(full)[0]), dwell_by_participant(full)
    assert list(map(float, column(table, "#SD over participants"))) == pytest.approx(
        list(means.std()), abs=0.005
    )
    assert column(table, "#Participants") == ["13", "13"]


def test_the_figure_plots_the_people_the_difference_and_the_course(full):
    levels, difference, course = figures.effect(full, MARKUP).axes
    people = np.reshape(levels.lines[0].get_ydata(), (-1, 3))[:, :2]
    np.testing.assert_allclose(np.sort(people, 0), np.sort(dwell_by_participant(full), 0))
    row = full.effects.iloc[0]
    assert list(difference.lines[1].get_ydata()) == [row["low"], row["high"]]
    curve = full.time_course.query("effect == @MARKUP and level == 'counting'").dropna(
        subset="value"
    )
    np.testing.assert_allclose(course.lines[1].get_ydata(), 100 * curve["value"])
    standing = full.clusters.query("effect == @MARKUP and p_adjusted < 0.05")
    assert len(standing)
    bars = [list(line.get_xdata()) for line in course.lines[2:]]
    assert bars == standing[["start_s", "end_s"]].to_numpy().tolist()
    for name, message in (("Too few scenes", "no estimate of it"), ("Interactio", "Did you mean")):
        with pytest.raises(GazelabError, match=message):
            figures.effect(full, name)


def test_a_cluster_counts_only_after_the_correction(full):
    assert "(higher for “counting”, corrected p" in effect_answers(full)[0].over_time
    assert "At some moments only" in effect_answers(full)[0].over_time
    weak = replace(full, clusters=full.clusters.assign(p_adjusted=0.2))
    assert effect_answers(weak)[0].over_time.startswith("No stretch of time differs")
    assert "Cluster" not in [text.get_text() for text in figures.effect(weak).findobj(Text)]


def test_no_figure_shows_one_persons_answer(full):
    name = full.effects["effect"][1]
    protocol = full.study.protocol
    effects = {**protocol.effects, name: protocol.effects[name].revised(measure="answer_age")}
    study = replace(full.study, protocol=protocol.model_copy(update={"effects": effects}))
    results = replace(full, dataset=replace(full.dataset, study=study))
    assert not len(figures.effect(results, name).axes[0].lines[0].get_ydata())


def test_the_manuscript_has_the_effects_and_names_stay_text(full):
    folder, found = full.folder / "manuscript", effect_answers(full)[0]
    said = (folder / "results.txt").read_text(encoding="utf-8")
    assert said.startswith("Simulated gaze")
    assert f"{found.sentence} {found.over_time}" in said
    for name in ("effects", "clusters", "areas"):
        text = (folder / f"table-{name}.tex").read_text(encoding="utf-8")
        assert "Simulated gaze" in text
        assert r"\input" not in text
        assert "<img" not in text
    text = (folder / "table-effects.tex").read_text(encoding="utf-8")
    assert f"{{$-${found.figures(-found.row['difference'])[0]}}}" in text
    assert "Too few scenes: No estimate." in text
    methods = methods_of(full).paragraphs
    assert "linear mixed model" in methods["Effects"]
    assert "cluster permutation test" in methods["Effects"]
    assert "Pupil" not in methods


@pytest.fixture(scope="module")
def memory(tmp_path_factory):
    def edit(protocol):
        by_task = {"measure": "pupil_change", "by": "task", "levels": ["study", "test"]}
        protocol["effects"]["By task"] = by_task

    study = make_study(tmp_path_factory.mktemp("memory"), "memory", edit=edit)
    simulate(study, 3, seed=1)
    return analyze(study, quick=True)


def test_the_pupil_comes_with_its_bridged_share_and_its_cautions(memory):
    answer = effect_answers(memory)[2]
    shown = memory.observations.dropna(subset="pupil_change").drop_duplicates(
        ["participant", "trial"]
    )
    bridged = shown.groupby("task")["pupil_bridged_percent"].mean().map("{:.1f}".format)
    assert column(levels_table(answer), "#Bridged (%)") == list(bridged)
    assert column(pupil_table(memory), "#Bridged (%)") == list(bridged)
    noted = replace(memory, effects=memory.effects.assign(note="The levels differ in luminance."))
    assert "The levels differ in luminance." in effect_answers(noted)[2].cautions
    methods = methods_of(memory).paragraphs
    assert (
        f"{shown['pupil_bridged_percent'].mean():.1f}% of the time was bridged" in methods["Pupil"]
    )
    assert "The groups differed in" in methods["Design"]
    assert "nor for the direction of gaze" in methods["Pupil"]
    assert "up to 2 times. The variable status varied within" in methods["Design"]


def test_responses_are_summed_up_by_task(memory):
    table = responses_table(memory)
    assert column(table, "#Median RT (ms)") == [f"{1000 * memory.responses['rt_s'].median():.0f}"]
    assert column(table, "#Right (%)") == [f"{100 * memory.responses['correct'].mean():.1f}"]
