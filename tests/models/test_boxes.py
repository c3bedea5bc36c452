import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.analysis.models import run_model
from gazelab.analysis.models.boxes_model import box_map
from gazelab.errors import GazelabError
from gazelab.stimuli.areas.shapes import Box
from tests.models.studies import edges, one_map, with_model

HEADER = "scene,left_px,top_px,width_px,height_px\n"
starts, sizes = st.integers(-40, 80).map(lambda n: n / 4), st.integers(1, 60).map(lambda n: n / 4)


def with_boxes(study, text, source="a survey", **settings):
    (study.folder / "boxes.csv").write_text(text, encoding="utf-8")
    return with_model(study, kind="boxes", path="boxes.csv", source=source, **settings)


@given(st.lists(st.builds(Box, left_px=starts, top_px=starts, width_px=sizes, height_px=sizes)))
def test_the_mask_is_the_pixels_whose_centres_are_in_a_box(boxes):
    y, x = np.mgrid[:12, :16] + 0.5
    expected = np.zeros((12, 16), bool)
    for left, top, right, bottom in edges(boxes):
        expected |= (left <= x) & (x < right) & (top <= y) & (y < bottom)
    found = box_map(tuple(boxes), (12, 16), "empty")
    np.testing.assert_array_equal(found.load(), expected)
    assert found.reason == (None if expected.any() else "empty")


@pytest.mark.parametrize(
    "text",
    [
        HEADER + "s01,10.5,20,30,40\ns01,150,-5,30,15",
        "\ufeffBoxes\n\nScene;Left (px);Top (px);W;H\nS01;10,5;20;30;40\n;;;;\ns01;150;-5;30;15\n",
        "filename,width,height,class,xmin,ymin,xmax,ymax\n"
        "C:\\a\\s01_event.png,160,120,car,10.5,20,40.5,60\ns01.jpg,160,120,,150,-5,180,10\n",
    ],
)
def test_a_box_file_is_read_however_it_was_saved(study, text):
    found = one_map(with_boxes(study, text))
    assert edges(found.boxes).tolist() == [[10.5, 20, 40.5, 60], [150, 0, 160, 10]]
    assert found.on_grid((120, 160)).dtype == bool
    assert found.load().sum() == 30 * 40 + 10 * 10


def test_an_empty_scene_differs_from_one_that_is_not_listed(study):
    study = with_boxes(study, HEADER + "s01,,,,\n")
    empty, unlisted = one_map(study, "s01"), one_map(study, "s02")
    assert (empty.boxes, empty.reason) == ((), "boxes.csv has no box in this scene.")
    assert (unlisted.boxes, unlisted.reason) == (None, "boxes.csv has no row for this scene.")


def test_unsure_boxes_are_left_out(study):
    text = "scene,x,y,w,h,score,label\ns01,1,1,5,5,0.2,car\ns01,9,9,5,5,0.8,bus\n"
    every, sure = (one_map(with_boxes(study, text, min_confidence=least)) for least in (0, 0.5))
    assert [box.label for box in every.boxes + sure.boxes] == ["car", "bus", "bus"]
    assert every.key != sure.key
    with pytest.raises(GazelabError, match="no confidence column"):
        one_map(with_boxes(study, HEADER + "s01,1,1,5,5", min_confidence=0.5))


def test_pedestrians_do_not_pass_for_vehicles(study):
    text = "scene,x,y,w,h,label\ns01,1,1,5,5,Car\ns01,9,9,5,5,person\n"
    with pytest.raises(GazelabError, match=r"labelled Car, person.*models\.m\.labels"):
        one_map(with_boxes(study, text))
    assert edges(one_map(with_boxes(study, text, labels="car")).boxes).tolist() == [[1, 1, 6, 6]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("s1,1,1,5,5", "no scene 's1'"),
        (",1,1,5,5", "no scene ''"),
        ("s01,1,1,5,\n", "fewer than its four"),
        ("s01,1,1,5", "cut short|no rows"),
        ("s01,1,1,-5,5", "no width"),
        ("s01,700,1,5,5", "outside the image.*160x120"),
        ("s01,0.5,0.5,0.2,0.1", "shares of the image"),
        ("s01,one,1,5,5", "not a number"),
    ],
)
def test_a_doubtful_row_is_refused(study, row, message):
    with pytest.raises(GazelabError, match=message):
        one_map(with_boxes(study, HEADER + row))


def test_boxes_are_labelled_by_their_source(study):
    def label(source):
        return run_model(with_boxes(study, HEADER + "s01,1,1,5,5", source), "m", "rgb", []).label

    assert label("DSEC-Detection") == "DSEC-Detection"
    assert label("RVT") == "RVT (boxes from boxes.csv)"


def test_a_missing_file_leaves_the_model_unavailable(study):
    run = run_model(with_model(study, kind="boxes", path="a.csv", source="B"), "m", "rgb", ["s01"])
    assert run.label == "B"
    assert "models.m.path" in run.unavailable
