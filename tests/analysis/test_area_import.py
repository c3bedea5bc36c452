"""`gazelab areas`, and the edits that it makes."""

import base64
import io
import json

import numpy as np
import pytest
from PIL import Image

from gazelab.analysis import import_areas
from gazelab.errors import GazelabError
from gazelab.protocols.yaml.edit import editing
from gazelab.stimuli.areas.regions import scene_regions
from gazelab.stimuli.scenes import read_scenes, write_scenes
from gazelab.study import Study
from gazelab.study.area_edits import AreaEdit, edit_areas
from tests.analysis.designs import two_scenes
from tests.analysis.test_areas import rectangle

TABLE = """scene,area,shape,left_px,top_px,width_px,height_px,polygon_px,tags
s01,eyes,ellipse,10,10,20,10,,face
S01.png,Eyes,ellipse,40,10,20,10,,
s01,mouth,,,,,,20 40; 50 40; 35 60,"face, red"
s02,sign,,100,20,30,40,,
"""


@pytest.fixture
def study(tmp_path):
    """Two scenes of 160x120 pixels without areas, in a list with comments."""
    folder = two_scenes(tmp_path / "study").stimuli_folder
    scenes = read_scenes(folder)
    write_scenes(folder, {name: scenes[name].without_tags(["vehicles"]) for name in ("s01", "s02")})
    listed = folder / "scenes.yaml"
    listed.write_text("# Mine\n" + listed.read_text().replace("  s02:", "  s02:  # At dusk"))
    with editing(folder.parent / "protocol.yaml") as protocol:
        protocol["box_labels"] = {"vehicles": ["car", "bus"]}
    return folder.parent


def saved(study, name, content):
    (path := study.parent / name).parent.mkdir(exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return path


def covered(study, scene):
    """For each area, the pixels whose centres lie in it."""
    y, x = np.mgrid[:120, :160].reshape(2, -1).astype(float)
    regions = scene_regions(study / "stimuli", scene, read_scenes(study / "stimuli")[scene])
    return {r.name: (r.distance(x, y) == 0).reshape(120, 160) for r in regions if not r.combined}


def block(left, top, right, bottom):
    mask = np.zeros((120, 160), bool)
    mask[top:bottom, left:right] = True
    return mask


def files(study):
    return {path.name: path.read_bytes() for path in (study / "stimuli").iterdir()}


def labelme(image, *shapes, size=(320, 240)):
    keys = "label", "shape_type", "points", "group_id", "mask"
    listed = [dict(zip(keys, shape, strict=False)) for shape in shapes]
    return {"shapes": listed, "imagePath": image, "imageWidth": size[0], "imageHeight": size[1]}


def coco(*objects, names=("s01.jpg", "s02.jpg", "other.jpg")):
    return {
        "images": [
            {"id": n, "file_name": name, "width": 160, "height": 120}
            for n, name in enumerate(names)
        ],
        "categories": [{"id": 1, "name": "TV, monitor"}, {"id": 2, "name": "car"}],
        "annotations": [{"image_id": 0, "category_id": 1, **each} for each in objects],
    }


def test_a_table_gives_shapes_names_and_tags_and_the_comments_stay(study, gazelab):
    output = gazelab("areas", study, table := saved(study, "a.csv", TABLE)).output
    assert "Added 3 areas in s01, s02." in output
    areas, scene = covered(study, "s01"), Study.open(study, check_images=False).scenes["s01"]
    assert {name: area.tags for name, area in scene.areas.items()} == {
        "eyes": ("face",),
        "mouth": ("face", "red"),
    }
    assert areas["eyes"].sum() == pytest.approx(2 * np.pi * 10 * 5, rel=0.03)
    assert areas["mouth"].sum() == pytest.approx(300, rel=0.03)
    assert np.array_equal(covered(study, "s02")["sign"], block(100, 20, 130, 60))
    before = files(study)
    assert b"# Mine" in before["scenes.yaml"]
    assert b"# At dusk" in before["scenes.yaml"]
    assert "had 3 areas of these files already" in gazelab("areas", study, table).output
    assert files(study) == before


@pytest.mark.parametrize(
    "table",
    [
        "Areas\n\nImage;AOI;Left;Top;Width;Height\ns01_rgb.png;a;10,0;20,0;30,0;40,0\n;;;;;\n",
        "filename,width,height,name,xmin,ymin,xmax,ymax\nC:\\x\\s01.JPG,320,240,a,20,40,80,120\n",
        "scene,name,width,height,xmin,ymin,xmax,ymax\ns01,a,30,40,10,20,40,60\n",
        "scene,area,cx,cy,w,h\ns01,a,25,40,30,40\n",
        'scene,area,points\ns01,a,"[[10, 20], [40, 20], [40, 60], [10, 60]]"\n',
        "scene\tarea\tpoints\ns01\ta\t10,0 20,0; 40,0 20,0; 40 60; 10 60\n",
    ],
)
def test_a_table_may_be_written_in_many_ways(study, table):
    import_areas(study, [saved(study, "a.csv", table)])
    assert np.array_equal(covered(study, "s01")["a"], block(10, 20, 40, 60))


def test_labelme_is_scaled_and_grouped_and_says_what_it_left_out(study):
    Image.new("L", (20, 10), 1).save(patch := io.BytesIO(), "PNG")
    shapes = [
        ("Door", "rectangle", [[60, 40], [20, 20]], 0),
        ("Door", "oriented_rectangle", [[100, 20], [120, 20], [120, 40], [100, 40]], 0),
        ("door", "polygon", [[200, 200], [220, 200], [220, 220], [200, 220]]),
        ("ball", "circle", [[100, 100], [124, 132]]),
        (
            "cat",
            "mask",
            [[200, 100], [219, 109]],
            None,
            base64.b64encode(patch.getvalue()).decode(),
        ),
        ("horizon", "line", [[0, 0], [9, 9]]),
    ]
    folder = saved(study, "drawn/one.json", labelme("..\\photos\\s01.jpg", *shapes)).parent
    saved(study, "drawn/two.json", labelme("s02.jpg"))
    saved(study, "drawn/three.json", labelme("s77.jpg"))
    notes = " ".join(import_areas(study, [folder]).notes)
    assert all(word in notes for word in ("horizon", "s77.jpg", "Scaled"))
    areas = covered(study, "s01")
    assert list(areas) == ["door 1", "door 2", "ball 1", "cat 1"]
    assert np.array_equal(areas["door 1"], block(10, 10, 30, 20) | block(50, 10, 60, 20))
    assert np.array_equal(areas["cat 1"], block(100, 50, 110, 55))
    y, x = np.mgrid[:120, :160] + 0.5
    assert np.array_equal(areas["ball 1"], np.hypot(x - 50, y - 50) <= 20)
    assert read_scenes(study / "stimuli")["s02"].tagged("door") == {}
    before = files(study)
    assert (import_areas(study, [folder]).edits, files(study)) == ((), before)


def test_coco_boxes_parts_and_runs(study):
    square = [0, 0, 8, 0, 8, 8, 0, 8]
    runs = [2 * 120 + 5, 40, 80, 40, 80, 3, 160 * 120 - 488]
    objects = [
        {"bbox": [10, 20, 30, 40], "segmentation": [], "category_id": 2},
        {"bbox": [0, 0, 28, 28], "segmentation": [square, [n + 20 for n in square], [1, 1, 2, 2]]},
        {"segmentation": {"size": [120, 160], "counts": runs}, "iscrowd": 1},
        {"segmentation": {"size": [120, 160], "counts": "e7X1`200kNXVb0"}, "image_id": 1},
    ]
    imported = import_areas(study, [saved(study, "coco.json", coco(*objects))])
    areas = covered(study, "s01")
    assert imported.study.scenes["s01"].areas["car 1"].tags == ("car", "vehicles")
    assert np.array_equal(areas["car 1"], block(10, 20, 40, 60))
    assert np.array_equal(areas["tv monitor 1"], block(0, 0, 8, 8) | block(20, 20, 28, 28))
    painted = block(2, 5, 4, 45) | block(4, 5, 5, 8)
    assert np.array_equal(areas["tv monitor 2"], painted)
    assert np.array_equal(covered(study, "s02")["tv monitor 1"], painted)


def test_a_second_run_replaces_only_when_told_and_only_its_own_kind(study):
    boxes = [{"bbox": [n, 20, 30, 40]} for n in (10, 50, 90)]
    import_areas(study, [saved(study, "a.csv", TABLE), saved(study, "a.json", coco(*boxes[:2]))])
    moved, before = saved(study, "a.json", coco(boxes[2])), files(study)
    with pytest.raises(GazelabError, match=r"tv monitor 1 in s01, tv monitor 2 in s01.*--replace"):
        import_areas(study, [moved])
    assert files(study) == before
    import_areas(study, [moved], replace=True)
    areas = covered(study, "s01")
    assert list(areas) == ["eyes", "mouth", "tv monitor 1"]
    assert np.array_equal(areas["tv monitor 1"], block(90, 20, 120, 60))


def test_labels_and_confidence_choose(study):
    boxes = [
        {"bbox": [n, 0, 5, 5], "category_id": category, "score": score}
        for n, category, score in ((0, 1, 0.9), (9, 2, 0.2), (20, 2, 0.8))
    ]
    path = saved(study, "a.json", coco(*boxes))
    with pytest.raises(GazelabError, match="Did you mean car"):
        import_areas(study, [path], labels=["cars"])
    (edit,) = import_areas(study, [path], labels=["Car"], min_confidence=0.5, tags=["red"]).edits
    assert edit.new == rectangle(20, 0, 5, 5, "car", "vehicles", "red")


def test_shared_areas_lie_on_one_frame_and_outlast_other_changes(study):
    header = "area,left,top,width,height,image_width,image_height\n"
    for row in "left,0,0,50,100,100,100", "top,0,0,1920,540,1920,1080":
        import_areas(study, [saved(study, "a.csv", header + row)], shared=True)
    import_areas(study, [saved(study, "a.csv", TABLE)])
    areas = covered(study, "s02")
    assert np.array_equal(areas["left"], block(0, 0, 80, 120))
    assert np.array_equal(areas["top"], block(0, 0, 160, 60))
    assert files(study)["scenes.yaml"].count(b"top:") == 1


RUNS = {"segmentation": {"size": [120, 160], "counts": [5, 5, 19190]}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (TABLE + "s02,far,,900,0,9,9,,\n", "scene s02, far: it spans x 900 to 909"),
        (TABLE + "s02,flat,,9,0,0,9,,\n", "flat: the rectangle has no width"),
        (TABLE + "s02,half,,9,0,9,,,\n", "fewer than its four"),
        (TABLE + "s02,a,elipse,9,0,9,9,,\n", "Did you mean ellipse"),
        (TABLE + "s02,a,,,,,,1 2; 3 4; 5,\n", "is not a polygon"),
        (TABLE + "s02,Mouth,,9,0,9,9,,\n", "only in letter case"),
        (TABLE + "s01,all face,,9,0,9,9,,\n", "Rename it"),
        (TABLE + f"s01,{'a' * 201},,9,0,9,9,,\n", "cannot be an area's name"),
        (TABLE + ",a,,9,0,9,9,,\n", "names no scene"),
        ("scene,shape,x,y,w,h\ns01,ellipse,9,9,9,9\n", "centre or its corner"),
        ("scene,x,y,w,h\ns01,0.1,0.1,0.5,0.5\n", "not shares of the image"),
        (labelme("s01.jpg", size=(240, 320)), "annotated at 240x320.*--stretch"),
        (labelme("s01.jpg", ("a", "polygon", [[0, "x"]])), "shapes.0.points.0.1.*found 'x'"),
        (labelme("s01.jpg", ("a", "mask", [[0, 0], [9, 9]], None, "AAAA")), "mask cannot be read"),
        (labelme("s09.jpg"), "none of the annotated images: .*s09.jpg"),
        (coco(RUNS, names=("a/s01.jpg", "b/s01.jpg")), "two sets of annotations for scene s01"),
        (coco(RUNS, {"segmentation": {"size": [9, 9], "counts": "é"}}), "do not fill 9x9"),
        (coco(RUNS, {"category_id": 7}), "annotation 2 has the category 7"),
        (coco(), "no area to take"),
        ([{"image_id": 1}], "neither LabelMe's"),
        ('{"shapes": [', "is not JSON"),
    ],
)
def test_a_mistake_is_named_and_nothing_changes(study, content, message):
    before, name = files(study), "a.csv" if isinstance(content, str) else "a.json"
    with pytest.raises(GazelabError, match=message):
        import_areas(study, [saved(study, name, content)])
    assert files(study) == before


def test_an_edit_never_overwrites_what_changed_meanwhile(study):
    first, second, third = (rectangle(n, 0, 9, 9) for n in (0, 20, 40))
    edit_areas(study, [AreaEdit("s01", "a", None, first), AreaEdit("s01", "010", None, first)])
    edit_areas(study, [AreaEdit("s01", "a", first, second)])
    with pytest.raises(GazelabError, match="a of scene s01 is not as this edit found it"):
        edit_areas(study, [AreaEdit("s02", "b", None, third), AreaEdit("s01", "a", first, third)])
    edit_areas(study, [AreaEdit("s01", "010", first, None)])
    assert [scene.areas for scene in read_scenes(study / "stimuli").values()] == [{"a": second}, {}]


def test_areas_that_name_an_uncut_video_are_pointed_to_its_scenes(study):
    scenes = read_scenes(study / "stimuli")
    write_scenes(study / "stimuli", {n: s.revised(source="film.mp4") for n, s in scenes.items()})
    for name, advice in (("film", "the scene that was cut from"), ("other", "Add the images")):
        table = TABLE.splitlines()[0] + f"\n{name}.mp4,sign,,100,20,30,40,,\n"
        with pytest.raises(GazelabError, match=advice):
            import_areas(study, [saved(study, "a.csv", table)])
