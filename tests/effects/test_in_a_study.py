"""Effects and power through the commands."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from gazelab.analysis import analyze, predict_power
from gazelab.analysis.effects.checks import effect_findings, effect_mistakes, known_columns
from gazelab.analysis.effects.planned import planned_observations
from gazelab.cli import main
from gazelab.protocols.schema.effects import Effect
from gazelab.protocols.yaml.edit import editing
from gazelab.study import Study
from tests.studies import add_session, make_study, vehicles

DWELL = {"measure": "dwell_s", "area": "vehicles", "by": "task"}
DWELL |= {"levels": ["counting", "free_viewing"]}


def run(*words):
    return CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


def said(result):
    return " ".join(result.output.split())


def small(protocol):
    for subset in protocol["subsets"].values():
        subset["scenes"] = subset["scenes"][:2]
    for name in list(protocol["comparisons"])[4:]:
        del protocol["comparisons"][name]
    protocol["analysis"]["sigma_deg"] = 2
    protocol["analysis"]["statistics"]["resamples"] = 60
    protocol["effects"] = {"Dwell": dict(DWELL)}


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    """Of ten looks, about six go to the vehicle in counting, and two otherwise."""
    study, rng = make_study(tmp_path_factory.mktemp("pilot"), edit=small), np.random.default_rng(0)

    def looks(seen):
        (box,), at = vehicles(study.scenes[seen.scene]), rng.uniform(5, 115, (10, 2))
        centre = box.left_px + box.width_px / 2, box.top_px + box.height_px / 2
        at[rng.random(10) < (0.6 if seen.task == "counting" else 0.2)] = centre
        return np.column_stack([at, np.full(10, 0.3)])

    for number in range(8):
        add_session(study, f"p{number}", "ABCD"[number % 4], looks, source="simulated")
    return study.folder


@pytest.fixture
def pilot(recorded, tmp_path):
    return shutil.copytree(recorded, tmp_path / "pilot")


def test_a_study_with_effects_and_no_comparisons(pilot):
    with editing(pilot / "protocol.yaml") as protocol:
        del protocol["comparisons"], protocol["contrasts"]
    output = said(run("analyze", pilot, "--quick"))
    (row,) = pd.read_csv(pilot / "results" / "effects.csv").to_dict("records")
    observations = pd.read_csv(pilot / "results" / "observations.csv")
    means = observations.query("area == 'all vehicles'").groupby("task")["dwell_s"].mean()
    assert row["difference"] == pytest.approx(means["counting"] - means["free_viewing"])
    assert row["low"] < 0.4 * 10 * 0.3 < row["high"]
    assert f"In simulated gaze, dwell_s on vehicles was {means['counting']:.2f} s" in output
    study = Study.open(pilot)
    assert set(observations) <= set(known_columns(study, planned_observations(study)))


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"measure": "dwel_s"}, "Did you mean dwell_s?"),
        ({"measure": "dwell time"}, "Did you mean dwell_s or dwell_percent?"),
        ({"measure": "attention"}, "Use one of: dwell_s, dwell_percent, looked,"),
        ({"measure": "modality"}, "holds words"),
        ({"area": "vehicle s"}, "Did you mean vehicles?"),
        ({"area": None}, "measured for each area"),
        ({"by": "glasses", "levels": ["yes", "no"]}, "Did you mean answer_glasses?"),
        ({"levels": ["countng", "free_viewing"]}, "Did you mean counting?"),
        ({"where": {"looked": "yse"}}, "yse is not among the values of looked"),
        ({"item": "word"}, "word is not a column"),
    ],
)
def test_check_finds_mistakes(pilot, wrong, message):
    with editing(pilot / "protocol.yaml") as protocol:
        protocol["questions"] = {"glasses": {"text": "Glasses?", "kind": "yes-no"}}
        protocol["effects"]["Dwell"].update(wrong)
    result = run("check", pilot, "--files-only", "--tracker", "simulated")
    assert result.exit_code == 1
    assert re.search(r"protocol.yaml, line \d+, effects.Dwell: ", result.output)
    assert message in said(result)


def test_check_foresees_a_design_that_gives_no_estimate(pilot):
    assert effect_findings(Study.open(pilot)) == ([], [])
    with editing(pilot / "protocol.yaml") as protocol:
        protocol["effects"]["Dwell"]["where"] = {"scene": "s01"}
    mistakes, (note,) = effect_findings(Study.open(pilot))
    assert not mistakes
    assert "from 1 scene" in note


def test_a_pilot_gives_the_analysiss_own_differences_until_the_next_analysis(pilot):
    power = predict_power(pilot, participants=[8], scenes=[8])
    assert all("8 SIMULATED participants" in each.sentence for each in power.outlooks)
    assert set(pd.read_csv(pilot / "results" / "power.csv")["gaze"]) == {"simulated"}
    (pilot / "results" / "power.txt").write_text("mine", encoding="utf-8")

    results = analyze(pilot)
    contrast = results.contrasts.query("maps == 'continuous' and metric == 'cc'")
    expected = results.effects["difference"].item(), contrast["difference"].item()
    assert tuple(power.table["difference"]) == pytest.approx(expected, abs=0.01)
    assert [path.name for path in results.folder.glob("power.*")] == ["power.txt"]


def test_a_stated_effect_needs_no_sessions(tmp_path):
    study = make_study(tmp_path, edit=small).folder
    assert "no sessions to serve as a pilot" in said(run("power", study))
    assert "Name it with --effect" in said(run("power", study, "--difference", 1, "--sd", 1))
    stated = "power", study, "--effect", "Dwell", "--difference", 0.3
    for wrong, message in (
        (["--sd", "nan"], "a positive number"),
        (["--sd", 1, "--scene-sd", 2], "leaves nothing of the whole"),
        (["--scene-sd", 2], "Add --sd"),
        (["--sd", 1, "--target", 80], "a share"),
        (["--sd", 1, "--scenes", 10**9], "each from 3 to 2,000"),
    ):
        assert message in said(run(*stated, *wrong))
    assert not list(study.glob("results/*"))
    assert "more participants cannot give 80% power" in said(run(*stated, "--sd", 1))
    table = pd.read_csv(study / "results" / "power.csv")
    powers = table.pivot(index="participants", columns="scenes", values="power").to_numpy()
    assert (np.diff(powers, axis=0) > 0).all()
    assert (np.diff(powers, axis=1) > 0).all()


def test_check_knows_that_a_studys_only_response_has_no_columns_of_its_own(tmp_path):
    def by_its_name(protocol):
        protocol["effects"]["Quiet streets are preferred"]["measure"] = "rating_response"

    (mistake,), _ = effect_findings(make_study(tmp_path, "preference", edit=by_its_name))
    assert "rating_response is not a column" in mistake


def test_power_takes_an_effects_name_in_any_letter_case(pilot):
    assert [each.name for each in predict_power(pilot, effect="dWELL ").outlooks] == ["Dwell"]


def test_an_unknown_variable_is_answered_with_those_that_vary():
    known = {"dwell_s": None, "modality": ["rgb"], "looked": ["yes", "no"]}
    known |= {"mood": ["sad", "glad"], "group": ["A", "B"]}
    mistake, *_ = effect_mistakes(
        Effect(measure="looked", area="x", by="zzz", levels=("a", "b")), known | {"area": None}
    )
    assert "zzz is not a column of the observations. Use one of: mood, group, dwell_s," in mistake
