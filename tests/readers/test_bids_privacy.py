"""No byte of an export identifies anyone, unless that is asked for."""

import gzip
import json
import shutil

import numpy as np
import pandas as pd
import pytest
from PIL import ExifTags, Image, PngImagePlugin

from gazelab.analysis.bids import export_bids
from gazelab.analysis.importing import import_recordings
from gazelab.files import sha256
from gazelab.session.info import write_info
from gazelab.stimuli.images import read_rgb
from gazelab.study import Study
from tests.readers.eyelink_files import SIZE, asc, trial
from tests.readers.recordings import SCREEN, pictures, samples, saved
from tests.stimuli.profiles import rgb_profile

SECRET = "Ansel Private"
PIXELS = np.random.default_rng(0).integers(0, 256, (30, 40, 3), np.uint8)


def every_byte(dataset):
    """The names and contents of all files, also as they are once unpacked."""
    files = [path for path in sorted(dataset.rglob("*")) if path.is_file()]
    parts = [str(path.relative_to(dataset)).encode() + path.read_bytes() for path in files]
    return b"".join(parts + [gzip.decompress(p.read_bytes()) for p in files if p.suffix == ".gz"])


def photographs(folder):
    """Files that hold `SECRET` in every place that their formats have for it."""
    folder.mkdir()
    exif = Image.Exif()
    exif[ExifTags.Base.Artist] = SECRET
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSMapDatum: SECRET}
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", SECRET)
    image, secret = Image.fromarray(PIXELS), SECRET.encode()
    image.save(folder / "plain.jpg", exif=exif, xmp=secret, comment=secret)
    image.save(folder / "text.png", pnginfo=text, exif=exif)
    image.save(folder / "web.webp", exif=exif, xmp=secret, lossless=True)
    image.save(folder / "scan.tif", artist=SECRET, description=SECRET)
    image.save(folder / "wide.png", icc_profile=rgb_profile("Adobe RGB"), pnginfo=text)
    hidden = np.dstack([PIXELS, np.zeros((30, 40), np.uint8)])
    Image.fromarray(hidden).save(folder / "erased.png")
    image.save(folder / "tail.png")
    (folder / "tail.png").write_bytes((folder / "tail.png").read_bytes() + secret)
    exif[ExifTags.Base.Orientation] = 6
    image.save(folder / "turned.png", exif=exif)
    return sorted(folder.iterdir())


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    root = tmp_path_factory.mktemp("photographs")
    rows = [
        samples(seed=n, start_ms=3000 * n).assign(image=path.name, participant="P01")
        for n, path in enumerate(photographs(root / "images"))
    ]
    options = {"images": root / "images", "placement": "fit", **SCREEN}
    import_recordings(root / "study", saved(root / "a.csv", pd.concat(rows)), **options)
    export_bids(root / "study", root / "dataset")
    return Study.open(root / "study"), root / "dataset"


def test_images_have_the_pixels_shown_and_no_metadata(exported):
    study, dataset = exported
    assert SECRET.encode() not in every_byte(dataset)
    events = pd.read_csv(next(dataset.rglob("*_events.tsv")), sep="\t")
    files = dict(zip(events["scene"], events["stim_file"], strict=True))
    expected = {name: read_rgb(study.image_path(name, "rgb")) for name in ("plain", "wide")}
    expected |= dict.fromkeys(("text", "web", "scan", "tail"), PIXELS)
    expected |= {"turned": np.rot90(PIXELS, -1), "erased": np.full_like(PIXELS, 128)}
    assert files.keys() == expected.keys()
    assert not np.array_equal(expected["wide"], PIXELS)
    for name, file in files.items():
        with Image.open(dataset / "stimuli" / file) as image:
            np.testing.assert_array_equal(image, expected[name], name)
            assert (image.info, dict(image.getexif())) == ({}, {})


def test_nothing_leads_to_the_original_files(exported):
    study, dataset = exported
    for name, scene in study.scenes.items():
        assert sha256(study.image_path(name, "rgb")).encode() not in every_byte(dataset)
        assert scene.source.encode() not in every_byte(dataset)


@pytest.mark.parametrize("designed", [False, True])
def test_it_imports_back_into_a_copy_with_the_original_files(exported, tmp_path, designed):
    study, dataset = exported
    copy = shutil.copytree(study.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("P01"))
    if designed:
        text = (copy / "protocol.yaml").read_text("utf-8")
        (copy / "protocol.yaml").write_text(text.replace("imported all", "mine"), "utf-8")
    [new], [old] = import_recordings(copy, dataset).sessions, study.sessions()
    assert (new.trials, new.info.stimulus_hashes) == (old.trials, old.info.stimulus_hashes)
    assert Study.open(copy).scenes == study.scenes


def test_another_picture_under_the_same_name_is_still_refused(gazelab, exported, tmp_path):
    study, dataset = exported
    copy = shutil.copytree(study.folder, tmp_path / "copy", ignore=shutil.ignore_patterns("P01"))
    other = shutil.copytree(dataset, tmp_path / "other")
    Image.fromarray(255 - PIXELS).save(other / "stimuli" / "text_rgb.png")
    assert "another rgb image" in gazelab("import", copy, other, fails=True).stderr


def study_of(tmp_path, names, start_ms=5000):
    rows = (
        samples(seed=n, start_ms=start_ms).assign(participant=name) for n, name in enumerate(names)
    )
    images = pictures(tmp_path / "images", "a.png")
    path = saved(tmp_path / "a.csv", pd.concat(rows).assign(image="a.png"))
    import_recordings(tmp_path / "study", path, images=images, **SCREEN)
    return Study.open(tmp_path / "study")


def test_codes_are_published_and_names_are_not(gazelab, tmp_path):
    codes = ["P01", "07", "sub-3", "Participant 12"]
    names = ["Jane Doe", "Zoë_02", "JD1990", "19900412", "山田太郎", "jane@uni.example"]
    study = study_of(tmp_path, codes + names)
    exported = export_bids(study.folder, tmp_path / "dataset")
    for part in ("Jane", "jane", "Doe", "Zo", "JD", "19900412", "山田"):
        texts = (p for p in exported.folder.rglob("*") if p.suffix in (".tsv", ".json", ".yaml"))
        assert not any(part in p.name or part in p.read_text("utf-8") for p in texts)
    back = import_recordings(tmp_path / "back", exported.folder).sessions
    assert len(ids := {session.info.participant for session in back}) == 10
    assert ids >= set(codes)
    table = pd.read_csv(exported.folder / "participants.tsv", sep="\t")
    assert table["participant_id"].is_monotonic_increasing
    assert f"Jane Doe is {exported.subjects['Jane Doe']}" in " ".join(exported.notes)

    gazelab("participant", "rename", study.folder, "JD1990", "P02")
    again = export_bids(study.folder, tmp_path / "again")
    assert again.subjects["Jane Doe"] == exported.subjects["Jane Doe"]
    assert b"Jane Doe" in every_byte(
        export_bids(study.folder, tmp_path / "all", identifying=True).folder
    )


def test_only_closed_answers_are_published(tmp_path):
    study = study_of(tmp_path, ["P1", "P2"])
    answers = {"Age": "93", "sex": "F"}, {"Age": "born 12.04.1990", "sex": "ask Jane"}
    for session, own in zip(study.sessions(), answers, strict=True):
        write_info(session.folder, session.info.model_copy(update={"answers": own}))
    exported = export_bids(study.folder, tmp_path / "dataset")
    table = pd.read_csv(exported.folder / "participants.tsv", sep="\t", keep_default_na=False)
    assert table[["Age", "sex"]].to_numpy().tolist() == [["89", "F"], ["n/a", "n/a"]]
    assert "are left out: Age, sex." in " ".join(exported.notes)


def test_stamps_that_give_the_time_of_day_start_at_zero(tmp_path):
    study = study_of(tmp_path, ["P1"], start_ms=(14 * 60 + 35) * 60_000)
    [path] = export_bids(study.folder, tmp_path / "dataset").folder.rglob("*_physio.tsv.gz")
    assert pd.read_csv(path, sep="\t", header=None)[0][:2].tolist() == [0, 10_000]
    assert json.loads(path.with_suffix("").with_suffix(".json").read_text())["StartTime"] == 0


def test_imported_variables_say_nothing_of_the_person(tmp_path):
    logged = ("subject Jane", "Sex f", "run_by_initials QX", "tag jane_doe-2", "day 2026-03-01")
    logged += (r"picture C:\Users\jane\cats\a.png", "list /home/jane/1.csv", "SubjectID JD7")
    logged += ("list_id B", "participant_response left")
    parts = (
        trial(start_ms, after=[f"!V TRIAL_VAR {each}" for each in (*logged, f"verb_subject {who}")])
        for start_ms, who in ((1000, "dog"), (4000, "man"))
    )
    import_recordings(tmp_path / "study", asc(tmp_path, *parts, name="Jane_Doe.asc"), **SIZE)
    exported = export_bids(tmp_path / "study", tmp_path / "dataset")
    [session] = import_recordings(tmp_path / "back", exported.folder).sessions
    assert dict(session.trials[1].variables) == {
        **{"task": "free_viewing", "trial_id": "4", "trial_result": "0", "list_id": "B"},
        **{"picture": "a.png", "list": "1.csv", "verb_subject": "man"},
        "participant_response": "left",
    }
    assert "left out: Sex, day, run_by_initials, subject, tag." in " ".join(exported.notes)
    whole = every_byte(export_bids(tmp_path / "study", tmp_path / "all", identifying=True).folder)
    assert (b"2026-03-01" in whole, b"JD7" in whole) == (True, False)
