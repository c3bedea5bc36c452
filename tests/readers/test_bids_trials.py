"""Trials with steps, variables and responses, through BIDS and back."""

import json
import random
from dataclasses import replace
from functools import partial

import pandas as pd
import pytest

from gazelab.analysis import analyze
from gazelab.analysis.bids import export_bids
from gazelab.analysis.importing import import_recordings
from gazelab.errors import GazelabError
from gazelab.session.events import event_line
from gazelab.session.info import Device
from gazelab.stimuli.areas import Area, SharedAreas
from gazelab.stimuli.scenes import update_scenes
from gazelab.study import Study
from tests.analysis.lab_trials import (
    ON_LEFT,
    ON_RIGHT,
    add_trials,
    answer,
    at_us,
    pair,
    shown,
    trial,
)
from tests.readers.recordings import SCREEN, samples, saved
from tests.readers.test_bids import everything_in, validator_issues
from tests.studies import make_study

# The made-up gaze has no noise, so it rests on one value.
import_back = partial(import_recordings, accept_doubtful=True)

TYPED = answer(4, 'I am "Jo", of Elm Road', 2, True, kind="text", name="recall")
TRIALS = [
    trial(1, pair(1, "s09", "s10"), answer(1, "j", 1, False), practice=True),
    trial(
        2,
        pair(2),
        replace(answer(2, "left", 0.8, True, kind="click"), place_px=(500.5, 540)),
        answer(2, 6, 1, kind="rating", name="liking", after_s=2),
        **{"set size": "4", "onset": "-", "Größe": "NA", "größe": "=1"},
    ),
    trial(3, [shown(3, "s03", duration_s=0.05), shown(3, "s04", after_s=1)], answer(3, None, 3)),
    trial(4, [shown(4, None)], answer(4, "+", 0.4, False), TYPED, word="red"),
]


def without_rates(trials):
    return [replace(each, stated_rate_hz=None) for each in trials]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    made = make_study(tmp_path_factory.mktemp("trials") / "study", "free-viewing")
    add_trials(made, "P1", TRIALS, {2: [(0.2, ON_LEFT), (1.0, ON_RIGHT)]})
    with (made.sessions_folder / "P1" / "events.jsonl").open("a") as file:
        file.write(event_line(1, at_us(2), "marker", code=17, trial=2))
    return made


@pytest.fixture(scope="module")
def dataset(study):
    return export_bids(study.folder, study.folder.parent / "dataset", identifying=True).folder


def test_the_validator_accepts_it(dataset, tmp_path):
    assert validator_issues(dataset, tmp_path) == []


def test_every_step_response_variable_and_marker_is_in_the_events(dataset):
    [path] = dataset.rglob("*_events.tsv")
    events = pd.read_csv(path, sep="\t", na_values="n/a", keep_default_na=False)
    counts = {"step": 8, "presentation": 7, "response": 6, "marker": 1}
    assert events["event_type"].value_counts().to_dict() == counts
    assert list(events["response_time"].dropna()) == [1, 0.8, 1, 0.4, 2]
    assert events.query("marker == 17")["onset"].item() == 7
    assert set(events.query("practice == 'yes'")["trial"]) == {1}
    assert set(events.query("trial == 2")["variable_set_size"]) == {4}
    standard = {"onset", "duration", "trial_type", "stim_file", "response_time"}
    assert set(events) - standard <= json.loads(path.with_suffix(".json").read_text()).keys()


def test_typed_answers_stay_out_unless_asked_for(study, dataset, tmp_path):
    exported = export_bids(study.folder, tmp_path / "public")
    assert b"Elm Road" in everything_in(dataset)
    assert b"Elm Road" not in everything_in(exported.folder)
    assert "typed responses are left out" in " ".join(exported.notes)
    [back] = import_back(tmp_path / "back", exported.folder).sessions
    assert back.trials[-1].responses[-1] == replace(TYPED, value=None)


@pytest.mark.parametrize("source", ["dataset", "session"])
def test_an_import_gives_the_same_trials_and_tables(study, dataset, source, tmp_path):
    files = dataset if source == "dataset" else study.sessions_folder / "P1"
    [back] = import_back(tmp_path / "back", files).sessions
    assert without_rates(back.trials) == TRIALS
    assert [event["code"] for event in back.events if event["event"] == "marker"] == [17]
    before, after = (analyze(each, quick=True) for each in (study, tmp_path / "back"))
    pd.testing.assert_frame_equal(after.responses, before.responses)
    own = ["subset", "scene_source", "true_count"]  # These come from the protocol.
    pd.testing.assert_frame_equal(*(r.observations.drop(columns=own) for r in (before, after)))
    assert import_back(tmp_path / "back", files).unchanged == ("P1",)


def test_a_study_without_any_image_is_reported_exported_and_imported(tmp_path):
    study = make_study(tmp_path / "study", "free-viewing")
    middle = {"left_px": 40, "top_px": 40, "width_px": 20, "height_px": 20}
    shared = SharedAreas(width_px=100, height_px=100, areas={"word": Area(rectangle=middle)})
    update_scenes(study.stimuli_folder, study.scenes, shared)
    trials = [trial(n, [shown(n, None)], answer(n, "f", n / 2, True), ink="red") for n in (1, 2)]
    add_trials(study, "P1", trials)
    dataset = export_bids(study.folder, tmp_path / "dataset").folder
    [back] = import_back(tmp_path / "back", dataset).sessions
    assert without_rates(back.trials) == trials
    results = analyze(tmp_path / "back")
    assert list(results.observations["rt_s"]) == [0.5, 1]
    assert list(results.observations.query("area == 'word'")["dwell_s"]) == pytest.approx([2, 2])
    assert "No image was shown" in (results.folder / "manuscript" / "methods.txt").read_text()


def test_a_trial_that_has_lost_its_presentation_is_refused(study, tmp_path):
    dataset = export_bids(study.folder, tmp_path / "dataset").folder
    [path] = dataset.rglob("*_events.tsv")
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(line for line in lines if "(screen)" not in line))
    with pytest.raises(GazelabError, match="trial 4 has no row of the event_type presentation"):
        import_back(tmp_path / "back", dataset)


def test_a_response_that_has_lost_its_onset_is_refused(study, tmp_path):
    dataset = export_bids(study.folder, tmp_path / "dataset").folder
    [path] = dataset.rglob("*_events.tsv")
    path.write_text(path.read_text().replace("7.8\t0\tresponse", "n/a\t0\tresponse"))
    with pytest.raises(GazelabError, match="a response has no onset"):
        import_back(tmp_path / "back", dataset)


def test_any_words_come_back_as_they_were(tmp_path):
    chance = random.Random(1)
    pieces = [*"aß字,;'\"=+-@#\\.1", "NA", "nan", "true", "a b"]

    def words():
        text = "".join(chance.choices(pieces, k=chance.randint(1, 3)))
        return "x" * (text[0] in "'\"") + text  # The manual names these exceptions.

    trials = [
        trial(n, [shown(n, None, name=words())], answer(n, words(), 1), cell=words())
        for n in range(1, 150)
    ]
    add_trials(study := make_study(tmp_path / "study", "free-viewing"), "P1", trials)
    dataset = export_bids(study.folder, tmp_path / "dataset").folder
    [back] = import_back(tmp_path / "back", dataset).sessions
    assert [a for a, b in zip(without_rates(back.trials), trials, strict=True) if a != b] == []


def test_a_pupil_in_arbitrary_units_keeps_its_unit(tmp_path):
    study = make_study(tmp_path / "study", "free-viewing")
    add_trials(study, "P1", TRIALS[3:], device=Device(model="test", pupil_unit="area_au"))
    path = study.sessions_folder / "P1" / "gaze.tsv"
    saved(path, pd.read_csv(path, sep="\t").assign(left_pupil_au=1234), sep="\t")
    dataset = export_bids(study.folder, tmp_path / "dataset").folder
    [back] = import_back(tmp_path / "back", dataset).sessions
    assert back.info.device.pupil_unit == "area_au"
    assert set(pd.read_csv(back.folder / "gaze.tsv", sep="\t")["left_pupil_au"]) == {1234}


def imported_into(template, folder, stimulus, **options):
    """Another program's recording of one image."""
    study = make_study(folder / "study", template)
    before = study.protocol_file.read_bytes()
    file = saved(folder / "P1.csv", samples().assign(stimulus=stimulus))
    imported = import_recordings(study.folder, file, placement="fit", **SCREEN, **options)
    assert study.protocol_file.read_bytes() == before
    return imported


def test_another_programs_trial_gets_the_variables_of_its_row(tmp_path):
    imported = imported_into("memory", tmp_path, "s02_rgb", group="A")
    [found] = imported.sessions[0].trials
    assert (found.task, found.variables["status"], found.variables["old_key"]) == (
        "test",
        "new",
        "F",
    )
    assert "do not give the steps or the responses of test" in " ".join(imported.notes)
    assert list(analyze(Study.open(tmp_path / "study"), quick=True).trials["included"]) == [True]


@pytest.mark.parametrize(
    ("template", "message"),
    [("memory", "in study and in test. Say which"), ("preference", "trials of several images")],
)
def test_a_recording_that_a_table_cannot_place_is_refused(template, message, tmp_path):
    with pytest.raises(GazelabError, match=message):
        imported_into(template, tmp_path, "s01_rgb", group="A")
