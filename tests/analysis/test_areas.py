"""What areas of interest count, and what counts are scored against."""

import numpy as np
import pytest
from PIL import Image

from gazelab.analysis import analyze
from gazelab.errors import GazelabError
from gazelab.protocols.yaml.edit import editing
from gazelab.session.events import event_line
from gazelab.stimuli.areas import Area
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.scenes import read_scenes, write_scenes
from gazelab.study import Study
from tests.analysis.designs import add_viewers, two_scenes
from tests.report.designs import Page
from tests.studies import add_session

CENTRE, CORNER = (79.5, 59.5), (10, 10)


def rectangle(left, top, width, height, *tags):
    return Area(
        rectangle=Box(left_px=left, top_px=top, width_px=width, height_px=height), tags=tags
    )


def draw(folder, **changes):
    """Give scenes more areas."""
    scenes = dict(read_scenes(folder / "stimuli"))
    for name, update in changes.items():
        scenes[name] = scenes[name].model_copy(
            update={"areas": {**scenes[name].areas, **update["areas"]}}
        )
    write_scenes(folder / "stimuli", scenes)


def faces(folder, **analysis):
    two_scenes(folder, scenes=["s01"], areas={"leave_out": ["vehicles"]}, **analysis)
    areas = {"face": rectangle(65, 45, 30, 30), "logo": rectangle(0, 0, 20, 20)}
    draw(folder, s01={"areas": areas})
    return Study.open(folder)


def test_a_central_area_gets_the_whole_first_look(tmp_path, data, gazelab):
    (images := tmp_path / "images").mkdir()
    Image.new("RGB", (1024, 768), "teal").save(images / "lund_19.jpg")
    screen = "--screen-px", "1024x768", "--screen-mm", "380x300", "--distance-mm", 670
    gazelab(
        "import",
        study := tmp_path / "study",
        data / "faults/centre.csv",
        "--images",
        images,
        *screen,
    )
    draw(study, lund_19={"areas": {"face": rectangle(450, 320, 125, 130)}})
    areas = analyze(study, quick=True).areas.set_index("participant")
    stayed = areas.reindex(["stay_2s", "stay_short", "stay_all"])
    assert stayed["dwell_s"].tolist() == pytest.approx([2.43, 0.65, 3.0], abs=0.05)
    assert stayed["started_inside"].all()


@pytest.mark.parametrize("keep", [False, True])
def test_areas_count_from_the_onset_whatever_the_maps_do(tmp_path, keep):
    study = faces(tmp_path, keep_onset_fixation=keep)
    # After 0.2 s more on the cross, which lies in the face.
    looks = [(*CENTRE, 1.8), (*CORNER, 1.5), (*CENTRE, 0.5)]
    add_session(study, "a1", "A", lambda _: looks, sampled=True)
    results = analyze(study, quick=True)
    areas = results.areas.set_index("area")
    assert areas["dwell_s"].tolist() == pytest.approx([2.5, 1.5], abs=0.06)
    assert areas["dwell_percent"].tolist() == pytest.approx([62.5, 37.5], abs=1)
    assert areas["first_fixation_s"].tolist() == pytest.approx([0, 2], abs=0.06)
    assert areas["visits"].tolist() == [2, 1]
    assert areas["started_inside"].tolist() == [True, False]
    steps = results.transitions[["from_area", "to_area", "count"]].values.tolist()
    assert steps == [["face", "logo", 1], ["logo", "face", 1]]
    assert results.fixations["used"].tolist() == [keep, True, True]
    assert results.trials[["on_image_fixations", "fixations"]].values.tolist() == [[3, 2 + keep]]


def test_eyes_that_never_move_are_in_the_areas_and_in_no_map(tmp_path):
    study = faces(tmp_path)
    add_session(study, "still", "A", lambda _: [(*CENTRE, 2.8)], sampled=True)
    results = analyze(study)
    assert results.trials["included"].tolist() == [True]
    assert results.areas["dwell_s"].tolist() == pytest.approx([3, 0], abs=0.02)
    assert results.maps.empty
    assert "In 1 of 1 included trial, the only fixation on the image" in Page(results).text


def test_the_report_times_first_looks_only_from_outside(tmp_path):
    study = add_viewers(faces(tmp_path), 0)
    add_session(study, "still", "A", lambda _: [(*CENTRE, 2.8)], sampled=True)
    add_session(study, "comes", "A", lambda _: [(*CORNER, 0.8), (*CENTRE, 1)])
    add_session(study, "other", "B", lambda _: [(*CORNER, 1)])
    results = analyze(study)
    face = next(row for row in Page(results).scene(0)["areas"] if row["area"] == "face")
    assert (face["looked_percent"], face["started_inside_percent"]) == (100, 50)
    assert face["first_fixation_s"] == pytest.approx(0.8, abs=1e-3)
    assert results.maps.query("task == 'free_viewing'")["viewers"].tolist() == [1]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"s01": {"areas": {"a": rectangle(160, 0, 9, 9)}}}, "s01.areas.a: .*no part of the 160x"),
        ({"s01": {"areas": {"a": rectangle(0.2, 0.2, 0.5, 0.5)}}}, "not shares"),
        ({"s01": {"areas": {"a": Area(polygon_px=[(0, 0), (9, 9), (30, 30)])}}}, "no part"),
        ({"s01": {"areas": {"a": Area(polygon_px=[(-9, 5), (5, -9), (-9, -9)])}}}, "no part"),
        ({"s01": {"areas": {"a": rectangle(9, 9, 1e308, 9)}}}, "a corner 1e.308 pixels away"),
        ({"s02": {"areas": {"car 2": rectangle(0, -9, 9, 9, "cars")}}}, "car 2 of the cars in s02"),
        ({"s01": {"areas": dict.fromkeys(("Car", "car"), rectangle(0, 0, 9, 9))}}, "letter case"),
        (
            {
                "s01": {"areas": {"Car": rectangle(0, 0, 9, 9)}},
                "s02": {"areas": {"car": rectangle(0, 0, 9, 9)}},
            },
            "'car' differs from 'Car' in scene s01",
        ),
        ({"s01": {"areas": {"All vehicles": rectangle(0, 0, 9, 9)}}}, "Rename it"),
    ],
)
def test_an_area_that_would_give_a_false_number_is_refused(tmp_path, changes, message):
    add_viewers(two_scenes(tmp_path), 1)
    draw(tmp_path, **changes)
    with pytest.raises(GazelabError, match=message):
        analyze(tmp_path, quick=True)


def test_counts_are_scored_only_against_what_the_protocol_says_is_counted(tmp_path):
    two_scenes(tmp_path)
    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["tasks"]["counting"].pop("counts", None)
        protocol["tasks"]["counting"]["instructions"] = "Count the trees."
    folder = add_session(Study.open(tmp_path), "b1", "B", lambda _: [(*CORNER, 1)])
    with (folder / "events.jsonl").open("a") as events:
        events.write(event_line(1, 9_000_000, "response", trial=1, count=1))
        events.write(event_line(1, 9_000_000, "response", trial=2, count=4))
    results = analyze(tmp_path)
    assert results.trials["count_error"].isna().all()
    assert results.trials["response"].tolist() == [1, 4]
    text = Page(results).text
    assert "Counted right" not in text
    assert " 2.5 " in text

    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["tasks"]["counting"]["counts"] = "vehicles"
    assert np.array_equal(analyze(tmp_path, quick=True).trials["count_error"], [0, 3])


def test_check_refuses_an_area_off_its_image_and_status_still_opens_the_study(tmp_path, gazelab):
    add_viewers(two_scenes(tmp_path), 1)
    draw(tmp_path, s01={"areas": {"sign": rectangle(900, 0, 9, 9)}})
    checked = gazelab("check", tmp_path, "--files-only", fails=True)
    assert "s01.areas.sign: it spans x 900 to 909" in checked.output
    assert "p1" in gazelab("status", tmp_path).stdout


def people(folder, **areas):
    """Two people, of whom one is a child, and a plain sign. No scene has vehicles."""
    two_scenes(folder, areas={"margin_deg": 0, **areas})
    own = {
        "sign": rectangle(140, 0, 20, 20),
        "woman": rectangle(0, 0, 20, 20, "People"),
        "boy": Area(polygon_px=[(40, 0), (60, 0), (60, 20), (40, 20)], tags=["people", "children"]),
    }
    scenes = {n: s.without_tags(["vehicles"]) for n, s in read_scenes(folder / "stimuli").items()}
    write_scenes(folder / "stimuli", scenes)
    draw(folder, s01={"areas": own})
    looks = [(10, 10, 1), (50, 10, 2), (150, 10, 4), (100, 100, 8)]
    return add_session(Study.open(folder), "b1", "B", lambda _: looks)


def test_each_tag_is_also_measured_as_a_whole(tmp_path):
    people(tmp_path)
    results = analyze(tmp_path, quick=True)
    assert results.areas[["area", "tags", "combined", "dwell_s", "visits"]].values.tolist() == [
        ["woman", "people", False, 1, 1],
        ["boy", "people, children", False, 2, 1],
        ["all people", "people", True, 3, 1],
        ["all children", "children", True, 2, 1],
        ["sign", "", False, 4, 1],
    ]
    assert results.transitions["to_area"].tolist() == ["boy", "sign", "(elsewhere)"]


def test_an_area_is_left_out_only_with_all_of_its_tags(tmp_path):
    people(tmp_path, leave_out="People")
    assert analyze(tmp_path, quick=True).areas["area"].tolist() == ["boy", "all children", "sign"]


@pytest.mark.parametrize("command", [("check", "--files-only"), ("analyze", "--quick")])
@pytest.mark.parametrize("tag", ["peolpe", "People"])
def test_a_mistyped_tag_to_leave_out_gets_a_suggestion(gazelab, tmp_path, command, tag):
    people(tmp_path, leave_out=tag)
    note = "no area has the tag peolpe, so it leaves nothing out. Did you mean people?"
    output = gazelab(*command, tmp_path).output
    assert (note in output) == ("leave_out" in output) == (tag == "peolpe")


@pytest.mark.parametrize(("marked", "error"), [((), None), (("people",), 4)])
def test_any_tag_is_counted_and_none_differs_from_not_marked(tmp_path, marked, error):
    with (people(tmp_path) / "events.jsonl").open("a") as events:
        events.write(event_line(1, 9_000_000, "response", trial=1, count=3))
        events.write(event_line(1, 9_000_000, "response", trial=2, count=4))
    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["tasks"]["counting"]["counts"] = "people"
    with editing(tmp_path / "stimuli" / "scenes.yaml") as listed:
        listed["scenes"]["s02"]["marked"] = list(marked)
    errors = analyze(tmp_path, quick=True).trials["count_error"]
    assert errors.to_numpy(object, na_value=None).tolist() == [1, error]


@pytest.mark.parametrize(
    ("tag", "areas"),
    [
        ("people", ["boy", "people 1", "all children", "all people", "sign"]),
        (None, ["woman", "boy", "found 1", "all people", "all children", "all found", "sign"]),
    ],
)
def test_a_model_s_boxes_take_the_place_of_one_tag(tmp_path, tag, areas):
    people(tmp_path)
    (tmp_path / "found.csv").write_text("scene,x,y,w,h\ns01,90,90,20,20\n")
    with editing(tmp_path / "protocol.yaml") as protocol:
        protocol["models"]["found"] = {"kind": "boxes", "path": "found.csv", "source": "a detector"}
        protocol["analysis"]["areas"].update(model="found", model_tag=tag)
    dwell_s = analyze(tmp_path, quick=True).areas.set_index("area")["dwell_s"]
    assert (dwell_s.index.tolist(), dwell_s[f"all {tag or 'found'}"]) == (areas, 8)
