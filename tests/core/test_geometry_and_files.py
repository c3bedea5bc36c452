import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazelab.errors import GazelabError
from gazelab.files import inside, is_id, to_id
from gazelab.geometry import Rect, Screen
from gazelab.session.gaze import Gaze, read_gaze
from gazelab.session.info import DisplayArea

SCREEN = Screen(1920, 1080, 528, 297, 700)
shapes = st.tuples(st.integers(1, 5000), st.integers(1, 5000))


def test_angles_worked_on_paper():
    assert SCREEN.px_per_deg == pytest.approx(44.43, abs=0.01)
    x_deg, y_deg = SCREEN.to_deg(np.array([960 + 700 / 0.275]), np.array([540]))
    assert (x_deg[0], y_deg[0]) == pytest.approx((45, 0))
    assert SCREEN.place((480, 640)) == Rect(240, 0, 1440, 1080)
    assert SCREEN.place((481, 641), enlarge=False) == Rect(639, 299, 641, 481)


@given(shapes, st.booleans())
def test_an_images_corners_lie_on_its_rectangles_corners(shape, enlarge):
    rect = SCREEN.place(shape, enlarge=enlarge)
    assert 0 <= rect.left_px <= 1920 - rect.width_px
    assert 0 <= rect.top_px <= 1080 - rect.height_px
    assert rect.to_image_px(rect.left_px, rect.top_px, shape) == (-0.5, -0.5)
    far = rect.to_screen_px(shape[1] - 0.5, shape[0] - 0.5, shape)
    assert far == pytest.approx((rect.left_px + rect.width_px, rect.top_px + rect.height_px))


@given(st.text(st.characters(codec="utf-8"), max_size=90))
def test_any_text_gives_an_id(text):
    assert is_id(to_id(text))
    assert to_id(to_id(text)) == to_id(text)
    assert to_id(text + "/") != to_id(text + "\\")


@pytest.mark.parametrize("name", ["../a", "a/../../b", "/a", "\\a", "..\\a", "C:a", ""])
def test_no_name_leaves_its_folder(tmp_path, name):
    with pytest.raises(GazelabError, match="outside"):
        inside(tmp_path, name)


def test_gaze_is_read_by_run_in_time_order_with_flags_and_a_torn_line(tmp_path):
    names = ["x_norm", "y_norm", "point_valid", "origin_x_mm", "origin_y_mm", "origin_z_mm"]
    lines = [
        "\t".join(["run", "system_time_us", *(f"left_{name}" for name in names)]),
        "1\t2000000\t0.5\t0.5\t0\t0\t0\t600",
        "1\t1000000\t0.25\t1.5\t1\t0\t97\t600",
        "2\t5\tnan\t0.5\t1\t0\t0\t600",
        "2\t6\t0.5\t0.5\t1\t0\t0\t6",
    ]
    (tmp_path / "gaze.tsv").write_text("\n".join(lines))
    area = DisplayArea(
        top_left_mm=(-264, 297, 0), top_right_mm=(264, 297, 0), bottom_left_mm=(-264, 0, 0)
    )
    runs = read_gaze(tmp_path, SCREEN, area)
    assert runs[1].time_s.tolist() == [1, 2]
    np.testing.assert_equal(runs[1].eyes_px["left"], [[480, 1620], [np.nan, np.nan]])
    assert runs[1].origins_mm["left"][0].tolist() == [264, 200, 600]
    assert runs[2].valid.tolist() == [False]


def test_loss_counts_the_samples_that_never_arrived():
    gaze = Gaze(np.arange(30) / 60, {"left": np.ones((30, 2))}, {})
    assert gaze.loss_percent(1, 60) == 50
    assert gaze.loss_percent(0.51, 60) == 0
