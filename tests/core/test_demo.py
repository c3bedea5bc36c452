import sys
from unittest.mock import Mock

import pandas as pd
import pytest

from gazelab.analysis import analyze
from gazelab.experiment.simulate import simulate
from tests.studies import make_study


@pytest.fixture(scope="module")
def demo(tmp_path_factory, gazelab):
    folder = tmp_path_factory.mktemp("demo") / "my démo"
    with pytest.MonkeyPatch.context() as patch:
        # The demo is of the base install, wherever PyTorch happens to be.
        patch.setitem(sys.modules, "transformers", None)  # As without the models extra.
        return folder, gazelab("demo", folder).stdout


def test_everyone_sees_20_scenes_and_each_cell_has_six_viewers(demo):
    trials = pd.read_csv(demo[0] / "results" / "trials.csv")
    assert trials.groupby("participant")["scene"].nunique().tolist() == [20] * 24
    assert (
        trials[trials["included"]].groupby(["scene", "modality", "task"]).size().tolist()
        == [6] * 80
    )


def test_it_prints_the_table_says_that_it_is_simulated_and_what_to_try(demo):
    folder, output = demo
    summary = pd.read_csv(folder / "results" / "summary.csv")
    assert summary["n_scenes"].tolist() == ([20] * 6 + [0] * 2) * 2
    assert f"{summary['cc'][0]:.3f}" in output
    assert "SIMULATED" in output
    assert f"gazelab status '{folder}'" in output.replace('"', "'")
    assert (folder / "results" / "report.html").stat().st_size < 15e6


def test_the_analysis_recovers_that_counting_draws_gaze_to_vehicles(demo):
    areas = pd.read_csv(demo[0] / "results" / "areas.csv").query("area == 'all vehicles'")
    dwell = areas.pivot_table("dwell_percent", "scene", "task")
    assert (dwell["counting"] > dwell["free_viewing"]).all()
    assert dwell["counting"].mean() > dwell["free_viewing"].mean() + 25


def test_nothing_is_overwritten(demo, gazelab):
    for command in ("demo", "init"):
        assert "already" in gazelab(command, demo[0], fails=True).output


def test_the_same_seed_gives_the_same_tables(tmp_path):
    tables = []
    for name, seed in (("a", 5), ("b", 5), ("c", 6)):
        study = make_study(tmp_path / name, "free-viewing")
        simulate(study, 2, seed=seed)
        folder = analyze(study, quick=True).folder
        tables.append({path.name: path.read_bytes() for path in folder.glob("*.csv")})
    assert tables[0] == tables[1]
    assert tables[0]["summary.csv"] != tables[2]["summary.csv"]


def test_a_second_demo_takes_a_new_folder(gazelab, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "gazelab-demo").mkdir()
    monkeypatch.setattr("gazelab.new_study.create_study", made := Mock(side_effect=OSError))
    gazelab("demo", fails=True)
    assert made.call_args.args[0].name == "gazelab-demo-2"
