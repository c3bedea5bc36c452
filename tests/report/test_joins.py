"""The result tables fit together, as they are read from their files."""

from itertools import permutations

import pandas as pd
import pytest

from gazelab.analysis import analyze
from gazelab.protocols.yaml.edit import editing
from gazelab.study import Study
from tests.report.designs import free_viewing, looks_at_spots
from tests.studies import add_session

TRIAL = ["participant", "trial"]
KEYS = {
    "participants": ["participant"],
    **dict.fromkeys(("trials", "exclusions"), TRIAL),
    **dict.fromkeys(("fixations", "saccades", "blinks"), (*TRIAL, "onset_s")),
    "areas": [*TRIAL, "area"],
    "observations": [*TRIAL, "area"],
    "responses": [*TRIAL, "response_name"],
    "effects": ["effect"],
    "effect_levels": ["effect", "level"],
    "time_course": ["effect", "level", "time_s"],
    "clusters": ["effect", "start_s"],
    "transitions": [*TRIAL, "from_area", "to_area"],
    "maps": ["scene", "modality", "task"],
    "comparisons": ["comparison", "scene", "maps"],
    "predictions": ["comparison", "scene"],
    "summary": ["comparison", "maps"],
    "statistics": ["comparison", "maps", "metric"],
    "sensitivity": ["comparison", "maps", "varied", "binarise", "share", "sigma_deg"],
    "contrasts": ["contrast", "maps", "metric"],
    "rank_agreement": ["over", "maps", "metric_a", "metric_b"],
    "convergence": ["task", "modality", "viewers", "maps", "metric"],
}
# The summary's own scores again, scene by scene or under other settings: these are for stacking.
STACKED = {("comparisons", "summary"), ("sensitivity", "summary")}
STACKED |= {("effect_levels", "effects")}  # The intervals and counts of each level by itself.
STACKED |= {("time_course", "effects"), ("time_course", "effect_levels"), ("clusters", "effects")}


def read(results):
    return {path.stem: pd.read_csv(path) for path in results.folder.glob("*.csv")}


def assert_joins(tables):
    """Wherever a table names another's rows, joining on all shared columns loses none of them."""
    joined = set()
    for (name, table), (other, rows) in permutations(tables.items(), 2):
        keys = list(KEYS[other])
        if "observations" in (name, other):  # It holds what the joins would give.
            continue
        if {*keys} <= {*table} and (name, other) not in STACKED and len(table) and len(rows):
            by_key = table.merge(rows, on=keys)
            assert len(table.merge(rows)) == len(by_key), (name, other, {*table} & {*rows})
            joined |= {(name, other)} if len(by_key) else set()
    return joined


def test_every_table_joins_every_other_whose_rows_it_names(full):
    tables = read(full)
    assert tables.keys() == KEYS.keys()
    assert assert_joins(tables) >= {
        *((name, "trials") for name in ("areas", "transitions", "fixations", "exclusions")),
        *((name, "participants") for name in ("trials", "areas", "saccades", "exclusions")),
        *((name, "maps") for name in ("trials", "areas", "fixations")),
        ("comparisons", "predictions"),
        ("statistics", "summary"),
    }


def test_an_excluded_participants_excluded_trials_still_join(tmp_path):
    study = free_viewing(tmp_path, 1, exclusions={"max_excluded_trials_percent": 10})
    group = next(iter(study.protocol.groups))
    add_session(study, "away", group, lambda cell: [(-50 if cell.scene == "s01" else 50, 50, 1)])
    assert ("exclusions", "trials") in assert_joins(read(analyze(study, quick=True)))


@pytest.mark.parametrize(
    ("typed", "written"),
    [(["-1.5", "", "24"], ["-1.5", "", "24"]), (["=1", "2"], ['"\'=1"', '"2"'])],
)
def test_answers_to_a_number_question_are_numbers(tmp_path, typed, written):
    free_viewing(tmp_path, 0, comparisons=False)
    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["questions"] = {"dioptres": {"text": "Dioptres", "kind": "number"}}
    study = Study.open(tmp_path)
    looks = looks_at_spots(0, {name: scene.shape for name, scene in study.scenes.items()})
    for n, answer in enumerate(typed):
        group = next(iter(study.protocol.groups))
        add_session(study, f"p{n}", group, looks, answers={"dioptres": answer})
    lines = (analyze(study, quick=True).folder / "participants.csv").read_text().splitlines()
    assert [line.split(",")[-2] for line in lines[1:]] == written
