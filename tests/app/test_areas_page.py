"""The Areas page among other things: other editors, other sizes, masks, gaze and many scenes."""

import sys

import numpy as np
import pytest
from PIL import Image

from gazelab.analysis import import_areas
from gazelab.analysis.areas.outline_proposals import MODEL, OutlineProposer
from gazelab.files import sha256
from gazelab.stimuli.areas import Area
from gazelab.stimuli.scenes import Scene, SceneImage, read_scenes, write_scenes
from gazelab.store.locks import locked
from gazelab.study.area_edits import AreaEdit, edit_areas, proposed_areas
from tests.app.drawing import OLIVE, Hand, bare_study, saved_areas
from tests.studies import add_session, make_study
from tests.videos import make_clip_study

Keys = pytest.importorskip("selenium.webdriver").Keys
BOX = {"left_px": 20, "top_px": 30, "width_px": 40, "height_px": 60}
SIGN = Area(rectangle=BOX)


@pytest.fixture
def study(tmp_path):
    return bare_study(tmp_path / "study")[0]


def put(study, name, old, new, scene="s01"):
    edit_areas(study.folder, [AreaEdit(scene, name, old, new)])


def test_saving_works_while_a_session_records_and_refuses_what_cannot_be(study, serve):
    client = serve(study.folder)

    def save(name, box, old=None):
        new = {"keyframes": [{"time_s": None, "shapes": [{"rectangle": box}]}]}
        edit = {"scene": "s01", "name": name, "old": old, "new": new}
        return client.post("api/areas", {"edits": [edit]})

    with locked(add_session(study, "p1", "A", lambda _: [(9, 9, 0.3)], status="recording")):
        assert save("sign", BOX).status == 200
        for heavy in (client.get("api/areas/gaze"), client.post("api/areas/proposal")):
            assert "p1 is in use" in heavy.json["error"]
    assert "is not as this edit found it" in save("sign", BOX | {"top_px": 1}).json["error"]
    assert "encloses no part" in save("far", BOX | {"top_px": 900}).json["error"]
    assert "width_px" in save("flat", BOX | {"width_px": 0}).json["error"]
    assert client.get("api/areas/outlines", scene="nowhere").status == 404
    assert saved_areas(study) == {"sign": SIGN}
    assert not study.results_folder.exists()


def test_a_clip_refuses_keyframes_that_cannot_be_and_outlines_a_mask_that_comes_late(
    tmp_path, serve
):
    areas = {"sky": Area(mask="sky.png", visible_s=[(0.5, 1)])}
    study = make_clip_study(tmp_path / "study")
    Image.fromarray(np.pad(np.full((20, 60), 255, np.uint8), 50)).save(
        study.stimuli_folder / "sky.png"
    )
    put(study, "sky", None, areas["sky"])
    client = serve(study.folder)

    def refusal(*keyframes):
        new = {"keyframes": [{"time_s": t, "shapes": [{kind: BOX}]} for t, kind in keyframes]}
        edit = {"scene": "s01", "name": "car", "old": None, "new": new}
        return client.post("api/areas", {"edits": [edit]}).json["error"]

    assert "cannot turn into an ellipse" in refusal((0, "rectangle"), (0.5, "ellipse"))
    assert "the clip ends at 1 s" in refusal((0, "ellipse"), (30, "ellipse"))
    assert "car: " in refusal((None, "ellipse"), (0.5, "ellipse"))
    click = {"scene": "s01", "modality": "rgb", "x_px": 1, "y_px": 1}
    for frame in (None, 25):
        assert client.post("api/areas/proposal", click | {"frame": frame}).status == 400
    assert saved_areas(study) == areas
    ((file, (ring,)),) = client.get("api/areas/outlines", scene="s01").json["masks"]
    assert file == "sky.png"
    np.testing.assert_allclose([np.min(ring, 0), np.max(ring, 0)], [(50, 50), (110, 70)], atol=1)


@pytest.mark.browser
def test_an_edit_made_meanwhile_is_kept_and_so_is_the_drawing(study, visit):
    for name in ("sign", "door", "tree"):
        put(study, name, None, SIGN)
    hand = Hand(tab := visit(study.folder, "areas"))
    tab.press("n", Keys.RIGHT, "n", Keys.DELETE, "nn", Keys.DOWN)
    tab.shows("#save-state", "3 unsaved changes")
    theirs = SIGN.scaled(2, 2)
    for name, old in (("sign", SIGN), ("door", SIGN), ("sky", None)):
        put(study, name, old, theirs)
    listed = study.stimuli_folder / "scenes.yaml"
    listed.write_text(typed := "# Checked on Monday\n" + listed.read_text())

    tab.find("#save").click()
    tab.shows("#alerts", "Your version is beside it, as “sign (mine)”")
    tab.shows("#alerts", "“door” of s01 was changed elsewhere, so it is not deleted")
    assert listed.read_text() == typed

    leaving = "return !dispatchEvent(new Event('beforeunload', {cancelable: true}))"
    assert tab.browser.execute_script(leaving), "leaving the page asks first"
    tab.browser.refresh()
    tab.shows("#save-state", "2 unsaved changes")
    with locked(study.folder, whole=True):
        tab.find("#save").click()
        tab.shows("#alerts", "in use by another gazelab command")
    hand.save()
    assert saved_areas(study) == {
        **dict.fromkeys(["sign", "door", "sky"], theirs),
        "tree": Area(rectangle=BOX | {"top_px": 31}),
        "sign (mine)": Area(rectangle=BOX | {"left_px": 21}),
    }
    assert listed.read_text().startswith("# Checked on Monday")
    assert not tab.browser.execute_script(leaving)


@pytest.mark.browser
def test_a_drawing_outlives_the_server(study, visit, tmp_path):
    put(study, 'a "b", c', None, Area(polygon_px=[(1, 1), (50, 1), (9, 70)], tags=["x", "y"]))
    hand = Hand(tab := visit(study.folder, "areas"))
    tab.press("n", Keys.RIGHT)
    table = hand.rescue_into(tmp_path)
    import_areas(study.folder, [table], replace=True)
    moved = Area(polygon_px=[(2, 1), (51, 1), (10, 70)], tags=["x", "y"])
    assert saved_areas(study) == {'a "b", c': moved}


@pytest.mark.browser
def test_copies_are_scaled_and_masks_are_kept_among_700_scenes(study, visit):
    folder, scenes = study.stimuli_folder, dict(read_scenes(study.stimuli_folder))
    Image.new("RGB", (600, 150), OLIVE).save(wide := folder / "wide.png")
    images = {"rgb": SceneImage(file=wide.name, sha256=sha256(wide))}
    scenes |= {
        f"wide{n}": Scene(source="test", width_px=600, height_px=150, images=images)
        for n in range(680)
    }
    painted = np.zeros((300, 200), np.uint8)
    painted[200:260, 100:180] = 255
    Image.fromarray(painted).save(folder / "sky.png")
    areas = {"sign": SIGN, "sky": Area(mask="sky.png"), "door": SIGN}
    write_scenes(folder, scenes | {"s01": scenes["s01"].revised(areas=areas)})

    hand = Hand(tab := visit(study.folder, "areas"))
    tab.shows("#scene-count", "700 scenes")
    tab.until(lambda: 0 < len(tab.all("#scene-list img[src]")) < 30)
    tab.until(lambda: len(tab.all("#overlay .shape")) == 3)
    first, last = hand.edges_of(OLIVE)
    hand.click((first + (last - first) * (0.7, 0.77)).astype(int).tolist())
    tab.press(Keys.ENTER, "cloud", Keys.ENTER, "tweather", Keys.ENTER, "n")
    tab.find("#shared").click()
    tab.press(Keys.ESCAPE, "c")
    tab.find("#copy-filter").send_keys("wide67")
    tab.find("#copy-all").click()
    tab.find("#copy-confirm").click()
    tab.shows("#notice", "Copied 11 areas. Left out 11 with a mask")
    hand.save()

    scenes = read_scenes(folder)
    assert scenes["s01"].areas["cloud"] == Area(mask="sky.png", tags=["weather"])
    assert list(scenes["wide679"].areas) == ["sign"]
    assert list(scenes["wide0"].all_areas) == ["door"]
    for area in scenes["wide679"].all_areas.values():
        assert area.rectangle.numbers == (60, 15, 120, 30)
    tab.find("#scene-filter").send_keys("wide679", Keys.ENTER)
    tab.shows("#scene-size", "600 × 150")
    assert tab.browser.current_url.endswith("areas?scene=wide679&modality=rgb")


@pytest.mark.browser
def test_margin_and_accuracy_are_to_scale_and_gaze_is_hidden_until_asked_for(tmp_path, visit):
    from gazelab.analysis import prepare_dataset
    from gazelab.experiment.simulate import simulate

    study = make_study(tmp_path / "study", size=(400, 300))
    simulate(study, 1, seed=0)
    dataset = prepare_dataset(study)
    trial = dataset.trials.query("included").iloc[0]
    hand = Hand(tab := visit(study.folder, f"areas?scene={trial.scene}&modality={trial.modality}"))
    assert not tab.all("#fixations *")
    picture = tab.find("#picture image").rect
    px_per_deg = trial.x_px_per_deg * picture["width"] / 400
    reach = float(tab.find(".reach").get_attribute("stroke-width")) / 2
    assert reach == pytest.approx(0.5 * px_per_deg, rel=0.01)
    hand.click((700, 400))
    radius = dataset.trials["accuracy_deg"].mean() * px_per_deg
    assert float(tab.find(".accuracy").get_attribute("r")) == pytest.approx(radius, rel=0.01)
    tab.shows("#scale-key", "simulated accuracy")
    tab.press("g")
    count = (dataset.fixations["trial"] == trial.trial).sum()
    tab.shows("#stamp", f"{count} simulated fixations")


@pytest.mark.browser
def test_a_proposal_is_recorded_as_one_and_needs_the_extra(study, visit, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    Hand(tab := visit(study.folder, "areas"))
    tab.press("o")
    tab.shows("#alerts", 'pip install ".[models]"')

    def triangles(_, image, x_px, y_px, frame):
        x, y = round(x_px), round(y_px)
        return [Area(polygon_px=[(x, y), (x + n, y), (x, y + n)]) for n in (50, 20)]

    monkeypatch.setattr(OutlineProposer, "propose", triangles)
    monkeypatch.setattr("gazelab.analysis.areas.outline_proposals.why_no_proposals", lambda: None)
    hand = Hand(tab.go("areas"))
    tab.press("o", Keys.UP, Keys.SPACE)
    tab.find("#another").click()
    tab.press(Keys.ENTER, "roof", Keys.ENTER)
    hand.save()
    scene = read_scenes(study.stimuli_folder)["s01"]
    assert scene.areas["roof"].polygon_px == ((100, 149), (120, 149), (100, 169))
    assert proposed_areas(scene) == {"roof": MODEL}
