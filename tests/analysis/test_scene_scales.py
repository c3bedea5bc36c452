import math

import pytest

from gazelab.analysis.areas.scene_scales import scene_scales
from gazelab.geometry import Screen
from tests.studies import add_session, make_study


def test_a_degree_is_as_the_scene_was_shown_or_else_as_it_is_planned(tmp_path):
    study = make_study(tmp_path / "study")
    screen = study.protocol.screen.geometry

    def px_per_deg(screen):  # The 160x120 scenes fill the screen's height.
        return math.radians(1) * screen.distance_mm * 120 / screen.height_mm

    planned = scene_scales(study)
    assert planned.accuracy_deg is None
    assert planned.px_per_deg["s01"] == pytest.approx([px_per_deg(screen)] * 2, rel=0.005)

    near, far = Screen(1000, 600, 500, 300, 400), Screen(1000, 600, 500, 300, 900)
    for participant, seen_on in (("p1", near), ("p2", far)):
        add_session(study, participant, "A", lambda _: [(9, 9, 0.3)], screen=seen_on)
    shown = scene_scales(study).px_per_deg["s01"]
    assert shown == pytest.approx([px_per_deg(near), px_per_deg(far)], rel=0.005)


def test_an_image_with_a_place_is_smaller_than_the_screen(tmp_path):
    whole = scene_scales(make_study(tmp_path / "paper")).px_per_deg["s01"]
    placed = scene_scales(make_study(tmp_path / "pairs", "preference")).px_per_deg["s01"]
    assert placed[0] > 1.5 * whole[1]
