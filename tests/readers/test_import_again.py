"""What a study holds after several imports, whatever their order, names and folders."""

import hashlib
import json
import math
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from gazelab.analysis import analyze
from gazelab.analysis.bids import export_bids
from gazelab.analysis.importing import import_recordings
from gazelab.analysis.readers import fixations_of, read_recordings
from gazelab.errors import GazelabError
from gazelab.protocols.yaml.edit import editing
from gazelab.study import Study
from tests.readers.recordings import pictures, pro_lab, samples, saved, seen, snapshot
from tests.studies import make_study

SIZE = 800, 600
SCREEN = {"screen_px": SIZE, "screen_mm": (400, 300), "distance_mm": 600}
OPTIONS = "--screen-px", "800x600", "--screen-mm", "400x300"


def viewing(who, image, seed, *, sampled=False):
    """Nine fixations, as they are or as noisy samples on a clock that the image's number sets."""
    rng = np.random.default_rng(seed)
    px, ms = rng.uniform(60, 540, (9, 2)).round(1), rng.integers(15, 45, 9) * 10
    if not sampled:
        rows = {"duration_ms": ms}
    else:
        px = (np.repeat(px, ms // 10, axis=0) + rng.normal(0, 2, (ms.sum() // 10, 2))).round(2)
        rows = {"time_ms": 5000 * int(Path(image).stem) + 10 * np.arange(len(px))}
    return pd.DataFrame(
        {"participant": who, "image": image, "x_px": px[:, 0], "y_px": px[:, 1], **rows}
    )


def session_of(who, images=(1, 2, 3), seed=0, **options):
    return pd.concat(viewing(who, f"{n}.png", [seed, n], **options) for n in images)


@pytest.fixture
def images(tmp_path):
    return pictures(tmp_path / "images", *(f"{n}.png" for n in range(1, 5)), size=SIZE)


@pytest.fixture
def study(tmp_path):
    return tmp_path / "study"


@pytest.fixture
def bring(tmp_path, study, images):
    def run(table, name="gaze.csv", **options):
        path = saved(tmp_path / name, table)
        return import_recordings(study, path, **{"images": images, **SCREEN, **options})

    return run


@pytest.fixture
def bring_real(gazelab, data, study):
    def run(name, *options, distance_mm=600, images=data / "osie" / "images", fails=False):
        options = "--images", images, *OPTIONS, "--distance-mm", distance_mm, *options
        return gazelab("import", study, data / "faults" / name, *options, fails=fails)

    return run


def shown(study):
    sessions = Study.open(study).sessions()
    return {s.info.participant: [seen(trial)[0] for trial in s.trials] for s in sessions}


def test_a_picture_of_another_folder_has_no_image(bring_real, data, study, tmp_path):
    (action := tmp_path / "Action").mkdir()
    shutil.copy(data / "osie" / "images" / "1001.jpg", action / "001.jpg")
    result = bring_real("two_folders.csv", images=action)
    assert shown(study) == {f"S0{n}": ["001"] for n in range(1, 5)}
    assert "have no image, so they make no trials: Social/001.jpg." in result.stderr


@pytest.fixture
def folders(tmp_path):
    (root := tmp_path / "all").mkdir()
    pictures(root / "Action", "1.png", "2.png", size=SIZE)
    pictures(root / "Social", "3.png", size=SIZE)
    shutil.copy(root / "Social" / "3.png", root / "Social" / "1.png")
    return root


def test_folders_tell_pictures_apart_across_imports(bring, study, folders):
    bring(viewing("P1", "Action/1.png", 1), images=folders / "Action")
    for images in (folders / "Action", None):
        with pytest.raises(GazelabError, match=r"no image for any of the stimuli: Social/1\.png"):
            bring(viewing("P2", "Social/1.png", 2), images=images)
    rows = [
        viewing("P2", f"C:\\lab\\{name}", n)
        for n, name in enumerate(("Action\\1.png", "Social\\1.png", "Social\\2.png"), 3)
    ]
    imported = bring(pd.concat(rows), images=folders)
    assert shown(study) == {"P1": ["1"], "P2": ["1", "Social_1"]}
    assert any("no image" in note and "Social\\2.png" in note for note in imported.notes)
    bring(viewing("P3", "Social/1.png", 9), images=folders / "Social")
    assert shown(study)["P3"] == ["Social_1"]


def test_folders_that_nothing_tells_apart_are_asked_about(bring, study):
    action, social = viewing("P1", "Action/1.png", 1), viewing("P2", "Social/1.png", 2)
    with pytest.raises(GazelabError, match="folders action, social"):
        bring(pd.concat([action, social]))
    bring(action)
    with pytest.raises(GazelabError, match="folders action, social"):
        bring(social)
    bring(social, media={"Social/1.png": "1"})
    assert shown(study) == {"P1": ["1"], "P2": ["1"]}


def test_the_folder_of_the_labs_computer_does_not_matter(bring, study):
    names = {"P1": "C:/exp/stim/1.png", "P2": "D:\\stim\\1.png", "P3": "1", "P4": "p4_a/1.png"}
    for seed, (who, name) in enumerate(names.items()):
        bring(viewing(who, name, seed))
    assert shown(study) == {who: ["1"] for who in names}


def test_one_file_does_not_stand_for_two_stimuli(bring, study, tmp_path):
    notes = bring(pd.concat([viewing("P1", "1.png", 1), viewing("P1", "1.jpg", 2)])).notes
    assert any("make no trials: 1.jpg" in note for note in notes)
    rows = [viewing("P2", "2", n).assign(modality=m) for n, m in enumerate(("event", "rgb"), 3)]
    bring(pd.concat(rows), images=pictures(tmp_path / "rgb", "2.png", size=SIZE))
    cells = [seen(trial)[:2] for each in Study.open(study).sessions() for trial in each.trials]
    assert cells == [("1", "rgb"), ("2", "rgb")]


def test_a_designed_study_pools_no_two_folders(tmp_path, study):
    make_study(study)
    rows = pro_lab(["day/s01_rgb.png", "night/s01_rgb.png"])
    with pytest.raises(GazelabError, match="folders day, night"):
        import_recordings(study, saved(tmp_path / "a.csv", rows), group="A")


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


def px_per_deg(distance_mm):
    return 800 / 400 * distance_mm * math.pi / 180


def test_each_import_keeps_its_own_distance(bring_real, study):
    bring_real("near.csv", distance_mm=400)
    assert "at 400, 800 mm" in bring_real("far.csv", distance_mm=800).stdout
    trials = analyze(study, quick=True).trials
    np.testing.assert_allclose(trials["x_px_per_deg"], [px_per_deg(400), px_per_deg(800)], 1e-3)


def test_saccades_and_the_export_have_each_imports_distance(bring, study, tmp_path):
    for image, distance_mm in ((1, 400), (2, 800)):
        rows = samples([(300, 300), (500, 300)], image).assign(image=image, participant="P1")
        bring(rows, distance_mm=distance_mm)
    expected_deg = [2 * math.degrees(math.atan(50 / mm)) for mm in (400, 800)]
    np.testing.assert_allclose(
        analyze(study, quick=True).saccades["amplitude_deg"], expected_deg, 0.01
    )
    export_bids(study, tmp_path / "dataset")
    back = read_recordings(tmp_path / "dataset")
    assert [run.screen.distance_mm for run in back] == [400, 800]


def test_the_first_import_does_not_decide_between_two_distances(bring):
    bring(viewing("P1", "1.png", 1), distance_mm=400)
    assert (
        bring(viewing("P2", "1.png", 2), distance_mm=None).sessions[0].info.screen.distance_mm
        == 400
    )
    bring(viewing("P3", "1.png", 3), distance_mm=800)
    with pytest.raises(GazelabError, match="Give --distance-mm"):
        bring(viewing("P4", "1.png", 4), distance_mm=None)


def analysed(study):
    with editing(study / "protocol.yaml") as protocol:
        protocol["analysis"]["statistics"]["resamples"] = 20
    results = analyze(study)
    tables = {}
    for name in (
        "trials",
        "fixations",
        "saccades",
        "participants",
        "comparisons",
        "summary",
        "statistics",
        "predictions",
    ):
        table = getattr(results, name).drop(columns="trial", errors="ignore")
        keys = [key for key in ("participant", "comparison", "scene", "onset_s") if key in table]
        tables[name] = table.sort_values(keys, kind="stable").reset_index(drop=True)
    return tables


@pytest.mark.parametrize("seed", range(2))
def test_any_order_and_split_of_imports_gives_the_same_analysis(tmp_path, seed):
    rng = np.random.default_rng(seed)
    (root := tmp_path / "images").mkdir()
    for folder, name in (("cats", "1.png"), ("cats", "2.png"), ("owls", "1.png")):
        (root / folder).mkdir(exist_ok=True)
        Image.fromarray(rng.integers(0, 255, (12, 16, 3), np.uint8)).resize((160, 120)).save(
            root / folder / name
        )
    files = []
    for who in ("P1", "P2", "P3"):
        for name in ("cats/2.png", "cats/1.png", "owls/1.png"):  # In the order of their scenes.
            rows = viewing(who, name, rng.integers(10**6), sampled=who != "P3")
            files.append((saved(tmp_path / f"{len(files)}.csv", rows), int(rng.choice([450, 700]))))

    def imported(study, order, parts):
        for part in np.array_split(order, parts):
            for distance_mm in dict.fromkeys(files[n][1] for n in part):
                paths = [files[n][0] for n in part if files[n][1] == distance_mm]
                options = SCREEN | {"distance_mm": distance_mm, "placement": "fit"}
                import_recordings(study, paths, images=root, **options)
        return analysed(study)

    expected = imported(tmp_path / "together", np.arange(9), 1)
    across = [px_per_deg(distance_mm) * 160 / 800 for _, distance_mm in files]
    np.testing.assert_allclose(expected["trials"]["x_px_per_deg"], across, 1e-3)
    # Two files come a second time.
    order = rng.permutation([*range(9), *rng.choice(9, 2)])
    for name, table in imported(tmp_path / "apart", order, rng.integers(3, 12)).items():
        pd.testing.assert_frame_equal(table, expected[name], rtol=1e-5, atol=1e-7, obj=name)
