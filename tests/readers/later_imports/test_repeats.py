"""Gaze that a study has already is recognised, however it has changed."""

import hashlib
import json

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis.bids import export_bids
from gazelab.analysis.importing import import_recordings
from gazelab.analysis.readers import fixations_of, read_recordings
from gazelab.errors import GazelabError
from gazelab.protocols.yaml.edit import editing
from gazelab.study import Study
from tests.readers.later_imports.viewings import SCREEN, session_of, shown, viewing
from tests.readers.recordings import samples, saved, snapshot


def test_real_fixations_moved_to_the_side_need_replace(bring_real, data, study):
    bring_real("fix.csv")
    assert "--replace" in bring_real("fix_corrected.csv", fails=True).stderr
    bring_real("fix_corrected.csv", "--replace")
    assert sum(map(len, shown(study).values())) == 12
    corrected = pd.read_csv(data / "faults" / "fix_corrected.csv").query("participant == 'S01'")
    found = fixations_of(read_recordings(study / "sessions" / "S01"))
    np.testing.assert_allclose(found["x_px"], corrected["x_px"])


def _drifted(rows):
    return rows.assign(y_px=rows["y_px"] + 12 * rows["image"].str[0].astype(int))


def _retimed(rows):
    column = "time_ms" if "time_ms" in rows else "duration_ms"
    return rows.assign(**{column: rows[column] + 70})


CHANGES = {
    "shifted": lambda rows: rows.assign(x_px=rows["x_px"] + 15),
    "scaled": lambda rows: rows.assign(x_px=rows["x_px"] * 1.2, y_px=rows["y_px"] * 0.9 + 40),
    "drift corrected": _drifted,
    "retimed": _retimed,
    "shorter": lambda rows: rows[rows["image"] == "2.png"],
    "relabelled": lambda rows: rows.replace({"image": {"1.png": "2.png", "2.png": "1.png"}}),
}
LOOSER_CHANGES = {
    "rounded": lambda rows: rows.round(),
    "thinned": lambda rows: rows[::2],
    "bent": lambda rows: rows.assign(x_px=rows["x_px"] + 8 * np.sin(rows["y_px"])),
}


@pytest.mark.parametrize("sampled", [False, True])
def test_the_same_viewing_with_other_values_is_refused(bring, study, sampled):
    rows = session_of("P1", sampled=sampled)
    bring(rows)
    before = snapshot(study)
    for change in (CHANGES | LOOSER_CHANGES).values():
        with pytest.raises(GazelabError, match=r"same viewing by P1.*--replace"):
            bring(change(rows))
    assert snapshot(study) == before


@pytest.mark.parametrize("sampled", [False, True])
def test_a_second_viewing_on_the_same_clock_is_accepted(bring, study, sampled):
    for seed in range(3):
        bring(session_of("P1", seed=seed, sampled=sampled))
    assert shown(study) == {"P1": ["1", "2", "3"] * 3}


def test_real_viewers_are_never_taken_for_one_another(bring, data, study, tmp_path):
    """Fifteen people saw the same images, so each can stand for another's second viewing."""
    rows = pd.read_csv(data / "osie" / "fixations.csv").query("stimulus <= '1004.jpg'")
    people = [own.drop(columns="participant") for _, own in rows.groupby("participant")]
    images = data / "osie" / "images"
    files = [saved(tmp_path / f"viewer{n}.csv", own) for n, own in enumerate(people)]
    assert len(import_recordings(study, files, images=images, **SCREEN).sessions) == 15
    for image, own in rows.groupby("stimulus"):
        files = [
            saved(tmp_path / f"{who}.csv", one.assign(participant="P1"))
            for who, one in own.groupby("participant")
        ]
        [session] = import_recordings(tmp_path / image, files, images=images, **SCREEN).sessions
        assert len(session.trials) == 15


def test_staring_at_the_centre_twice_is_two_viewings(bring, study):
    for seed in (1, 2):
        bring(samples([(400, 300)] * 4, seed).assign(image="1.png", participant="P1"))
    assert shown(study) == {"P1": ["1", "1"]}


def test_another_image_for_the_same_gaze_needs_replace(bring, study):
    gaze = samples([(200, 150), (600, 450)])
    bring(gaze, image="1.png", participant="P1")
    with pytest.raises(GazelabError, match="--replace"):
        bring(gaze, image="2.png", participant="P1")
    bring(gaze, image="2.png", participant="P1", replace=True)
    assert shown(study) == {"P1": ["2"]}


def test_a_corrected_file_under_a_new_name_is_no_new_person(bring, images, study, tmp_path):
    rows = session_of("", sampled=True).drop(columns="participant")
    files = saved(tmp_path / "P1.csv", rows), saved(tmp_path / "P1 fixed.csv", _drifted(rows))
    with pytest.raises(GazelabError, match="two exports of one recording"):
        import_recordings(study, files, images=images, **SCREEN)
    bring(rows, "P1.csv")
    with pytest.raises(GazelabError, match="same viewing by P1"):
        bring(_drifted(rows), "P1 fixed.csv")


@pytest.mark.parametrize("sampled", [False, True])
@pytest.mark.parametrize("change", ["shifted", "retimed", "shorter"])
def test_people_whom_the_files_name_apart_stay_apart(bring, study, sampled, change):
    bring(session_of("P1", sampled=sampled))
    notes = bring(CHANGES[change](session_of("P2", sampled=sampled))).notes
    assert any("P2 has the same gaze as P1" in note for note in notes)
    assert list(shown(study)) == ["P1", "P2"]


def test_the_samples_of_people_who_cannot_be_meant_are_not_read(bring, study):
    first, second = (session_of(f"P{n}", seed=n, sampled=True) for n in (1, 2))
    bring(pd.concat([first, second]))
    (study / "sessions" / "P2" / "gaze.tsv").unlink()
    assert bring(first).unchanged == ("P1",)
    later = session_of("P3", seed=3, sampled=True)
    bring(later.assign(time_ms=later["time_ms"] + 60_000))
    assert list(shown(study)) == ["P1", "P2", "P3"]


def test_a_renamed_person_is_recognised_in_a_longer_real_file(gazelab, bring_real, study):
    bring_real("fix.csv")
    gazelab("participant", "rename", study, "S01", "K7")
    assert "K7" in bring_real("fix_longer.csv", fails=True).stderr
    bring_real("fix_longer.csv", "--replace")
    assert list(shown(study)) == ["K7", "S02", "S03", "S04"]
    assert shown(study)["K7"] == ["1001", "1002", "1003", "1004"]


@pytest.mark.parametrize("sampled", [False, True])
def test_a_renamed_person_is_recognised_however_the_file_changed(gazelab, bring, study, sampled):
    rows = session_of("Jane Doe", sampled=sampled)
    bring(pd.concat([rows, session_of("P2", seed=1, sampled=sampled)]))
    gazelab("participant", "rename", study, "Jane Doe", "P1")
    assert bring(rows).unchanged == ("P1",)
    for change in CHANGES.values():
        with pytest.raises(GazelabError, match="same viewing by P1"):
            bring(change(rows))
    later = viewing("Jane Doe", "4.png", 9, sampled=sampled).assign(recording="second")
    bring(pd.concat([rows.assign(recording="first"), later]), group={"Jane Doe": "all"})
    assert shown(study) == {"P1": ["1", "2", "3", "4"], "P2": ["1", "2", "3"]}


def test_a_renamed_person_with_two_fixations_is_recognised(gazelab, bring, study):
    rows = viewing("Jane Doe", "1.png", 1)
    bring(rows[:2])
    gazelab("participant", "rename", study, "Jane Doe", "P1")
    bring(rows, replace=True)
    assert list(shown(study)) == ["P1"]


def test_a_renamed_session_does_not_depend_on_the_old_name(gazelab, images, tmp_path):
    """So no guess at the name can be checked against it."""
    contents = []
    for name in ("Jane Doe", "John Roe"):
        rows = session_of(name).assign(image=lambda rows: f"{name}/" + rows["image"])  # noqa: B023
        import_recordings(
            tmp_path / name, saved(tmp_path / f"{name}.csv", rows), images=images, **SCREEN
        )
        gazelab("participant", "rename", tmp_path / name, name, "P1")
        files = sorted((tmp_path / name / "sessions" / "P1").iterdir())
        contents.append([path.read_bytes() for path in files if path.is_file()])
    assert contents[0] == contents[1]


def test_a_session_with_a_fingerprint_is_recognised_and_loses_it(gazelab, bring, study):
    """As version 0.1 stored it."""
    [session] = bring(session_of("Jane Doe")).sessions
    info = json.loads((path := session.folder / "session.json").read_text())
    mark = hashlib.sha256(b"Jane Doe").hexdigest()
    run = {"format": "table of fixations", "fingerprint": mark, "distance_mm": 600}
    path.write_text(
        json.dumps(info | {"format": 1, "imported": {"runs": [run | {"has_onsets": False}]}})
    )
    gazelab("participant", "rename", study, "Jane Doe", "P1")
    assert mark not in (study / "sessions" / "P1" / "session.json").read_text()
    assert bring(session_of("Jane Doe")).unchanged == ("P1",)
    bring(session_of("Jane Doe", (1, 2, 3, 4)), replace=True)
    assert shown(study) == {"P1": ["1", "2", "3", "4"]}


def test_a_studys_own_export_adds_nobody(bring, study, tmp_path):
    bring(session_of("Jane Doe", sampled=True))
    export_bids(study, tmp_path / "dataset")
    assert import_recordings(study, tmp_path / "dataset").unchanged == ("Jane Doe",)


def test_a_later_import_adds_to_subsets_that_name_no_modality(bring, study):
    bring(session_of("P1", (1, 2)))
    with editing(study / "protocol.yaml") as protocol:
        for subset in protocol["subsets"].values():
            del subset["modality"]
    bring(session_of("P2", (3,), seed=1))
    [subset] = Study.open(study).protocol.subsets.values()
    assert (subset.modality, list(subset.scenes)) == ("rgb", ["1", "2", "3"])
