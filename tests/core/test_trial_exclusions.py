"""Leaving out single trials, through the whole product, and results that go out of date."""

import pandas as pd
import pytest

from gazelab.analysis import analyze, export_bids, prepare_dataset
from gazelab.errors import GazelabError
from gazelab.experiment.simulate import simulate
from gazelab.protocols.yaml.edit import editing
from gazelab.session.info import read_info
from gazelab.store.locks import in_use, locked
from gazelab.store.ownership import files_in
from gazelab.study import Study, participants
from gazelab.study.status import study_status
from tests.studies import add_session, make_study

REASON = "sneezed, says Ada"


@pytest.fixture
def study(tmp_path):
    study = make_study(tmp_path / "study", "free-viewing")
    group = next(iter(study.protocol.groups))
    for who in ("P1", "P2"):
        add_session(study, who, group, lambda cell: [(40, 40, 0.4), (90, 70, 0.4)], sampled=True)
    return study


def excluded(study, who="P1"):
    return dict(read_info(study.sessions_folder / who).excluded_trials)


def contents(folder):
    return {name: path.read_bytes() for name, path in files_in(folder).items()}


def test_trials_are_excluded_and_included_again_and_the_recording_never_changes(study, gazelab):
    before = contents(study.sessions_folder)
    asked = "participant", "exclude", study.folder, "p1", "--trial", 5, "--trial", 2
    assert "Excluded trials 2, 5 of p1" in gazelab(*asked, "--reason", REASON).output
    now = contents(study.sessions_folder)
    assert [name for name in now if now[name] != before[name]] == ["P1/session.json"]
    assert gazelab("status", study.folder).output.count(REASON) == 2
    assert sorted(study_status(study).viewers.values())[:3] == [1, 1, 2]

    gazelab("participant", "include", study.folder, "P1")
    gazelab("participant", "include", study.folder, "P1", "--trial", 5)
    assert excluded(study) == {2: REASON}
    gazelab("participant", "include", study.folder, "P1", "--trial", 2)
    assert contents(study.sessions_folder) == before


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--trial", 99, "--reason", "x"), "has no trial 99. Theirs run from 1 to 20"),
        (("--trial", 0, "--reason", "x"), "has no trial 0"),
        (("--reason", " "), "needs a reason"),
    ],
)
def test_one_mistake_leaves_every_trial_in(study, gazelab, options, message):
    asked = "participant", "exclude", study.folder, "P1", "--trial", 1, *options
    assert message in gazelab(*asked, fails=True).output
    assert excluded(study) == {}


def test_a_session_in_use_and_a_reason_given_meanwhile_are_left_alone(study):
    folder = study.sessions_folder / "P1"
    with locked(folder):
        assert in_use(folder)
        with pytest.raises(GazelabError, match="in use"):
            participants.exclude(study, "P1", REASON, trials=[1])
    assert not in_use(folder)
    participants.exclude(study, "P1", REASON, trials=[1], was=None)
    with pytest.raises(GazelabError, match="changed elsewhere"):
        participants.exclude(study, "P1", "another", trials=[1], was=None)
    with pytest.raises(GazelabError, match="changed elsewhere"):
        participants.include(study, "P1", trials=[1], was="an earlier one")
    assert excluded(study) == {1: REASON}


def test_the_analysis_leaves_out_the_gaze_and_the_responses_of_just_that_trial(tmp_path):
    study = make_study(tmp_path / "study", "search")
    simulate(study, 1)
    [session] = study.sessions()
    who, number = session.info.participant, session.main_trials[3].number
    if practice := [trial.number for trial in session.trials if trial.practice]:
        with pytest.raises(GazelabError, match="was practice"):
            participants.exclude(study, who, REASON, trials=[number, practice[0]])
    before = prepare_dataset(study)
    participants.exclude(study, who, REASON, trials=[number])
    results = analyze(study, quick=True)
    for table, flag in (
        ("trials", "included"),
        ("responses", "response_included"),
        ("fixations", "used"),
    ):
        old, new = getattr(before, table), getattr(results.dataset, table)
        assert old[flag][old["trial"] == number].any()
        assert new[flag].equals(old[flag] & (old["trial"] != number))
    assert number not in set(results.observations["trial"])
    listed = pd.read_csv(study.results_folder / "exclusions.csv").query(f"trial == {number}")
    assert set(listed["reason"]) == {f"by the researcher: {REASON}"}


def test_an_exclusion_travels_through_bids_without_its_words(study, tmp_path, gazelab):
    participants.exclude(study, "P1", REASON, trials=[3])
    export_bids(study.folder, bids := tmp_path / "bids")
    assert not any(b"Ada" in content for content in contents(bids).values())
    [events] = bids.glob("sub-P1/beh/*_events.tsv")
    assert list(pd.read_csv(events, sep="\t")["excluded"][:4]) == ["no", "no", "yes", "no"]

    gazelab("import", tmp_path / "copy", bids, "--accept-doubtful")  # The gaze has no noise.
    copy = Study.open(tmp_path / "copy")
    assert (excluded(copy), excluded(copy, "P2")) == ({3: "Excluded in the BIDS dataset"}, {})
    participants.exclude(copy, "P2", REASON, trials=[7])
    gazelab("import", copy.folder, bids, "--replace", "--accept-doubtful")
    assert excluded(copy, "P2") == {7: REASON}


def test_an_exclusion_follows_a_new_id_and_goes_with_a_withdrawal(study):
    participants.exclude(study, "P1", REASON, trials=[3])
    participants.rename(study, "P1", "P9")
    assert excluded(study, "P9") == {3: REASON}
    analyze(study, quick=True)
    participants.withdraw(study, "P9")
    assert not any(b"Ada" in content for content in contents(study.folder).values())


def test_the_status_says_what_has_changed_since_the_analysis(study, gazelab):
    def changes():
        return study_status(Study.open(study.folder)).results.changes

    assert study_status(study).results is None
    analyze(study, quick=True)
    study.protocol_file.write_text(study.protocol_file.read_text("utf-8") + "# A note\n", "utf-8")
    assert changes() == ()
    participants.exclude(study, "P2", REASON, trials=[3])
    assert changes() == ("The exclusions of P2 have changed.",)
    assert "out of date. The exclusions of P2" in gazelab("status", study.folder).output
    participants.include(study, "P2", trials=[3])
    assert changes() == ()

    add_session(study, "P3", next(iter(study.protocol.groups)), lambda cell: [(40, 40, 0.4)])
    with editing(study.protocol_file) as protocol:
        protocol["title"] = "Another"
    with editing(study.stimuli_folder / "scenes.yaml") as scenes:
        del scenes["scenes"]["s01"]["areas"]
    assert changes() == (
        "The protocol has changed.",
        "The scenes or their areas have changed.",
        "They lack P3.",
    )
