"""The columns that are described are exactly those that real analyses write."""

import csv
import re
from collections import defaultdict

import pytest

from gazelab.analysis import Spread, analyze, predict_power
from gazelab.analysis.results.columns import TABLES
from tests.analysis.clip_viewers import TASKS, add_viewers, small_clip_study
from tests.analysis.lab_trials import add_trials, answer, shown, trial
from tests.studies import make_study

ADVICE = "Change analysis/results/columns/, and then run: python -m tools.reference"


def of_clips(folder):
    def edit(protocol):
        protocol["comparisons"] = {TASKS: protocol["comparisons"][TASKS]}
        protocol["contrasts"] = {}
        protocol["analysis"]["map_window_s"] = 2

    study = small_clip_study(folder, 1, resamples=3, edit=edit)
    add_viewers(study, "target", 0, viewers=2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("gazelab.analysis.report.write_report", lambda *_: None)
        return analyze(study, sensitivity=True)


def of_steps(folder):
    """With a named response, variables and a forecast of power."""
    study = make_study(folder)
    liking = answer(1, 6, 1, kind="rating", name="liking")
    add_trials(study, "P1", [trial(1, [shown(1, "s01")], liking, size="4", correct="f")])
    results = analyze(study, quick=True)
    predict_power(study, effect=next(iter(study.protocol.effects)), difference=9, spread=Spread(9))
    return results


def general_name(column, results):
    """A column that is named after something of the study's, as its description names it."""
    variables = {
        name for each in results.dataset.read_sessions for t in each.trials for name in t.variables
    }
    for pattern, names in (
        ("answer_<question>", results.study.protocol.questions),
        (
            "<variable>",
            [*(variables - {*TABLES["responses"].own}), *map("variable_{}".format, variables)],
        ),
        *(
            (f"<name>_{end}", results.responses["response_name"])
            for end in ("response", "rt_s", "correct")
        ),
    ):
        if column in (re.sub("<.*>", name, pattern) for name in set(names)):
            return pattern
    return column


@pytest.fixture(scope="module")
def written(full, tmp_path_factory):
    """Each table's columns, over all the studies."""
    found = defaultdict(set)
    for results in (
        full,
        *(make(tmp_path_factory.mktemp("columns")) for make in (of_clips, of_steps)),
    ):
        for path in results.folder.glob("*.csv"):
            with path.open(encoding="utf-8", newline="") as file:
                header = next(csv.reader(file))
            assert header[-1] == "gaze", path.name
            found[path.stem] |= {general_name(column, results) for column in header}
    return {(table, column) for table, columns in found.items() for column in columns}


DESCRIBED = {(name, column) for name, table in TABLES.items() for column in table.columns}


def test_every_column_that_is_written_is_described(written):
    assert sorted(written - DESCRIBED) == [], ADVICE


def test_every_column_that_is_described_is_written(written):
    assert sorted(DESCRIBED - written) == [], ADVICE


@pytest.mark.parametrize(
    ("ending", "unit"),
    [("_s", "seconds"), ("_deg", "degrees"), ("_percent", "percent"), ("_px", "pixels")],
)
def test_a_name_that_ends_in_a_unit_has_that_unit(ending, unit):
    columns = {item for table in TABLES.values() for item in table.columns.items()}
    units = {c.unit for name, c in columns if name.endswith(ending) and " per " not in c.unit}
    assert {each.split()[-1] for each in units} == {unit}
