"""Imports into new studies and into designed ones."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis.importing import import_recordings
from gazelab.analysis.readers import fixations_of, read_recordings
from gazelab.errors import GazelabError
from gazelab.geometry import Rect
from gazelab.protocols.schedule import scheduled_trials
from gazelab.protocols.yaml.edit import editing
from gazelab.store.locks import locked
from gazelab.study import Study, participants
from gazelab.study.edits import changed_images, changed_procedure
from tests.readers.recordings import (
    OPTIONS,
    SCREEN,
    assert_found,
    pictures,
    printed,
    pro_lab,
    samples,
    saved,
    seen,
    snapshot,
)
from tests.studies import make_study


@pytest.fixture
def images(tmp_path):
    return pictures(tmp_path / "my images é", "a.png", "b.png", "c (1).png")


@pytest.fixture
def bring(tmp_path, images):
    """Import a table into tmp_path/study."""

    def run(table, name="P1.csv", **options):
        path = saved(tmp_path / name, table)
        return import_recordings(
            tmp_path / "study", path, **{"images": images, **SCREEN, **options}
        )

    return run


def analysed(gazelab, study):
    with editing(study / "protocol.yaml") as protocol:
        protocol["analysis"]["statistics"]["resamples"] = 0
    gazelab("analyze", study)
    assert "Viewers vs Itti-Koch" in (study / "results" / "report.html").read_text("utf-8")
    return (pd.read_csv(study / "results" / f"{n}.csv") for n in ("trials", "fixations", "summary"))


def test_lund2013_goes_to_a_report(gazelab, data, tmp_path):
    lund, study = data / "lund2013", tmp_path / "lund"
    screen = "--screen-px", "1024x768", "--screen-mm", "380x300", "--distance-mm", "670"
    gazelab("import", study, *sorted(lund.glob("gaze/*.csv")), "--images", lund / "images", *screen)
    trials, fixations, summary = analysed(gazelab, study)
    assert (len(trials), trials["participant"].nunique()) == (14, 13)
    assert set(trials.query("participant == 'TH34'")["scene"]) == {"europe", "vy"}
    assert 300 < len(fixations) < 500
    assert summary["cc"].notna().all()


def test_osie_goes_to_a_report(gazelab, data, tmp_path):
    osie, study = data / "osie", tmp_path / "osie"
    rows = pd.read_csv(osie / "fixations.csv").query("stimulus <= '1003.jpg'")
    screen = "--screen-px", "800x600", "--screen-mm", "345x259", "--distance-mm", "570"
    gazelab("import", study, saved(tmp_path / "a.csv", rows), "--images", osie / "images", *screen)
    trials, fixations, _ = analysed(gazelab, study)
    assert len(trials) == 45
    rows = rows.sort_values(["participant", "stimulus"], kind="stable")
    fixations = fixations.sort_values(["participant", "scene", "onset_s"])
    np.testing.assert_allclose(fixations["duration_s"] * 1000, rows["duration_ms"], atol=1e-3)
    np.testing.assert_allclose(fixations["x_px"] + 0.5, rows["x_px"], atol=0.01)


def test_a_new_study_invents_nothing(gazelab, tmp_path, images):
    export = saved(tmp_path / "export.csv", pro_lab(["welcome.png", "A.PNG", "c (1).png"], "Zoë/2"))
    result = gazelab("import", tmp_path / "study", export, "--images", images, *OPTIONS)
    assert "make no trials: welcome.png" in result.stderr
    study = Study.open(tmp_path / "study")
    [session] = study.sessions()
    assert session.info.participant.startswith("Zoë-2")
    assert [(s.onset_us, s.offset_us) for _, s in session.presentations] == [(4e6, 6e6), (7e6, 9e6)]
    assert session.trials[0].presentations[0].stimulus.rect == Rect(320, 60, 1280, 960)
    assert study.protocol.screen.geometry == session.info.screen
    text = study.protocol_file.read_text(encoding="utf-8")
    assert not any(word in text for word in ("consent", "debrief", "questions", "instructions:"))
    assert [p.name for p in session.folder.iterdir() if "Zoë" in p.read_text("utf-8")] == [
        "session.json"
    ]
    for path in (session.folder, session.folder / "gaze.tsv"):
        assert_found(printed(gazelab("fixations", path))[:4], start_s=1)
    alone = tmp_path / "gaze.tsv"
    alone.write_bytes((session.folder / "gaze.tsv").read_bytes())
    assert_found(printed(gazelab("fixations", alone, *OPTIONS))[:4], start_s=1)


def test_importing_twice_changes_nothing(bring, tmp_path):
    rows = samples().assign(image="a.png")
    bring(rows)
    participants.rename(Study.open(tmp_path / "study"), "P1", "X9")
    before = snapshot(tmp_path / "study")
    for name in ("P1.csv", "P1 (copy).csv"):
        again = bring(rows, name)
        assert (again.sessions, again.unchanged) == ((), ("X9",))
    assert snapshot(tmp_path / "study") == before
    [session] = bring(rows, distance_mm=500, replace=True).sessions
    assert (session.info.participant, session.info.screen.distance_mm) == ("X9", 500)
    assert len(session.trials) == 1


def test_later_files_add_to_participants_and_to_the_design(bring, tmp_path):
    bring(samples().assign(image="a.png"))
    participants.exclude(Study.open(tmp_path / "study"), "P1", "slept")
    bring(samples(seed=1).assign(image="a.png"), "P2.csv")
    only_left = samples(seed=2).rename(columns=lambda name: name.replace("_px", "_left_px"))
    unstated = dict.fromkeys(SCREEN)
    bring(only_left.assign(image="b.png"), "more.csv", participant="p1", task="search", **unstated)
    study = Study.open(tmp_path / "study")
    first, second = study.sessions()
    assert [(t.run, *seen(t)) for t in first.trials] == [
        (1, "a", "rgb", "free_viewing"),
        (2, "b", "rgb", "search"),
    ]
    assert first.info.excluded == "slept"
    for recording in read_recordings(first.folder):
        assert_found(fixations_of([recording]))
    for session in (first, second):
        assert changed_procedure(study, session) == changed_images(study, session) == []
    with pytest.raises(GazelabError, match=r"could be free_viewing, search\. Give --task"):
        bring(samples(seed=3).assign(image="a.png"), "P3.csv")


def test_another_export_of_the_same_recording_is_not_counted_twice(bring):
    bring(pro_lab(["a.png"]))
    with pytest.raises(GazelabError, match="two exports of one recording"):
        bring(pro_lab(["a.png", "b.png"]))
    assert len(bring(pro_lab(["a.png", "b.png"]), replace=True).sessions[0].trials) == 2


@pytest.mark.parametrize("earlier", [False, True])
def test_a_failed_import_leaves_nothing(bring, tmp_path, monkeypatch, earlier):
    if earlier:
        bring(samples().assign(image="a.png"))
    rows = pd.concat(samples(seed=n).assign(image="b.png", subject=f"P{n}") for n in (1, 2))
    saved(tmp_path / "P1.csv", rows)
    before, move = snapshot(tmp_path), Path.rename
    full, write = [], Path.write_bytes
    # On a full disk, writing a file empties it, so undoing must not need to.
    monkeypatch.setattr(Path, "write_bytes", lambda path, data: write(path, b"" if full else data))

    def failing(source, target):
        if target.name == "P2":
            full.append(True)
            raise OSError("No space left on device")
        return move(source, target)

    monkeypatch.setattr(Path, "rename", failing)
    with pytest.raises(OSError, match="No space"):
        bring(rows)
    assert snapshot(tmp_path) == before


def test_a_session_in_use_is_left_alone(bring, tmp_path):
    [session] = bring(samples().assign(image="a.png")).sessions
    with locked(session.folder), pytest.raises(GazelabError, match="in use"):
        bring(samples(seed=1).assign(image="b.png"), participant="P1")


def test_people_are_never_merged_unasked(bring):
    bring(samples().assign(image="a.png"), "gaze.csv")
    with pytest.raises(GazelabError, match="names no participant"):
        bring(samples(seed=1).assign(image="a.png"), "gaze.csv")
    two = pd.concat(pro_lab(["a.png"], f"P{n}", n, f"Rec{n}") for n in (1, 2))
    with pytest.raises(GazelabError, match="holds P1, P2"):
        bring(two, participant="P3")
    two = two.drop(columns="Participant name")
    with pytest.raises(GazelabError, match="--column participant=HEADER"):
        bring(two)
    imported = bring(two, columns={"participant": "Recording name"})
    assert [session.info.participant for session in imported.sessions] == ["Rec1", "Rec2"]


def test_no_name_leaves_the_study(bring, tmp_path):
    rows = samples().assign(image="../../a.png", subject="../../up", task="../t", group="../g")
    [session] = bring(rows).sessions
    assert session.folder.parent == tmp_path / "study" / "sessions"
    assert sorted(p.name for p in tmp_path.iterdir()) == ["P1.csv", "my images é", "study"]


@pytest.mark.parametrize(
    ("placement", "rect"),
    [
        ("fit", Rect(240, 0, 1440, 1080)),
        ("centre", Rect(560, 240, 800, 600)),
        ("fill", Rect(0, 0, 1920, 1080)),
        ("10,20,400,300", Rect(10, 20, 400, 300)),
    ],
)
def test_placement_is_asked_for(bring, images, placement, rect):
    pictures(images, "small.png", size=(800, 600))
    rows = pd.DataFrame({"image": ["small"], "x_px": 200, "y_px": 450, "duration_ms": 300})
    with pytest.raises(GazelabError, match="--placement fit"):
        bring(rows)
    [session] = bring(rows, placement=placement, coordinates="image-px").sessions
    assert session.trials[0].presentations[0].stimulus.rect == rect
    expected = rect.left_px + rect.width_px / 4, rect.top_px + rect.height_px * 3 / 4
    np.testing.assert_allclose(fixations_of(read_recordings(session.folder)), [(0, 0.3, *expected)])


def test_what_names_no_image_is_asked_for(bring):
    with pytest.raises(GazelabError, match="--image NAME"):
        bring(samples())
    with pytest.raises(GazelabError, match=r"no image for any of the stimuli: z\.png"):
        bring(samples().assign(image="z.png"))
    assert bring(samples(), image="b.png").sessions[0].images_shown[0].scene == "b"


def test_two_images_of_one_name_are_never_mixed(bring, images):
    pictures(images / "other", "a.jpg")
    with pytest.raises(GazelabError, match="could be any of"):
        bring(samples().assign(image="a"))
    pictures(images, "a.jpg")
    (images / "other" / "a.jpg").unlink()
    with pytest.raises(GazelabError, match="Scene a has another rgb image"):
        bring(samples().assign(image=np.repeat(["a.png", "a.jpg"], 100)))
    media = {"a.jpg": "a:event"}
    [session] = bring(
        samples().assign(image=np.repeat(["a.png", "a.jpg"], 100)), media=media
    ).sessions
    assert [seen(trial)[1] for trial in session.trials] == ["rgb", "event"]


@pytest.fixture
def paper(tmp_path):
    return make_study(tmp_path / "study")


def as_shown(study, group):
    cells = tuple((*t.images[0], t.task) for t in scheduled_trials(study.protocol, group, seed=1))
    return cells, [f"{scene}_{modality}.png" for scene, modality, _ in cells]


def test_the_papers_design_recorded_in_pro_lab(paper, tmp_path):
    before = paper.protocol_file.read_bytes()
    rows = (pro_lab(as_shown(paper, g)[1], f"P{n}", seed=n) for n, g in enumerate("BADC"))
    imported = import_recordings(paper.folder, saved(tmp_path / "all.csv", pd.concat(rows)))
    for session, group in zip(imported.sessions, "BADC", strict=True):
        assert session.info.group == group
        assert tuple(seen(trial) for trial in session.trials) == as_shown(paper, group)[0]
        assert changed_procedure(paper, session) == changed_images(paper, session) == []
    assert paper.protocol_file.read_bytes() == before
    assert any("protocol says 7 s" in note for note in imported.notes)


def test_half_a_session_could_be_of_two_groups(gazelab, paper, tmp_path):
    path = saved(tmp_path / "a.csv", pro_lab(as_shown(paper, "A")[1][:10]))
    assert "could be in group A or B" in gazelab("import", paper.folder, path, fails=True).stderr
    assert (
        "does not see" in gazelab("import", paper.folder, path, "--group", "C", fails=True).stderr
    )
    gazelab("import", paper.folder, path, "--group", "p1=b")
    assert {trial.task for trial in paper.sessions()[0].trials} == {"counting"}


def test_media_under_other_names(bring, paper, images):
    with pytest.raises(GazelabError, match="could be s01:event or s01:rgb"):
        bring(pro_lab(["s01.png"]))
    (images / "street.png").write_bytes(paper.image_path("s02", "rgb").read_bytes())
    rows = pro_lab(["s01.png", "street.png", "event\\s11.png", "a.png"])
    [session] = bring(rows, media={"s01": "s01:rgb"}, task="Free viewing").sessions
    assert session.info.group == "A"
    assert [seen(t)[:2] for t in session.trials] == [
        ("s01", "rgb"),
        ("s02", "rgb"),
        ("s11", "event"),
    ]
