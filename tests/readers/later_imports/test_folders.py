"""Pictures of one name in several folders are never pooled."""

import shutil

import pandas as pd
import pytest

from gazelab.analysis.importing import import_recordings
from gazelab.errors import GazelabError
from gazelab.study import Study
from tests.readers.later_imports.viewings import SIZE, shown, viewing
from tests.readers.recordings import pictures, pro_lab, saved, seen
from tests.studies import make_study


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
