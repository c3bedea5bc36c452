"""Outlines from masks, and from the real SAM 2.1 tiny, which the first test of it downloads."""

import sys

import numpy as np
import pytest

from benchmarks.outline_proposals import clicks, iou
from gazelab.analysis import OutlineProposer
from gazelab.analysis.areas.outline_proposals import traced_outline, why_no_proposals
from gazelab.errors import GazelabError
from gazelab.stimuli.areas import Area
from gazelab.stimuli.demo.streets import street, vehicle_silhouettes


def test_the_piece_at_the_click_becomes_a_polygon_of_few_corners():
    def discs(rows, columns):
        y, x = (np.indices((rows, columns)) + 0.5) / [[[rows]], [[columns]]]
        return 0.1 - np.hypot(x - 0.7, y - 0.2), 0.25 - np.hypot(x - 0.4, y - 0.7)

    mask, (small, _) = np.maximum(*discs(256, 256)), discs(900, 600)
    corners = traced_outline(mask, (900, 600), 420, 180)
    assert len(corners) < 35
    assert iou(Area(polygon_px=corners), small > 0) > 0.95
    assert traced_outline(mask - 1, (900, 600), 420, 180) == ()


def test_the_true_shapes_fill_the_demos_boxes():
    found = []
    for shape in vehicle_silhouettes(2):
        y, x = np.nonzero(shape)
        found.append((x.min(), y.min(), np.ptp(x) + 1, np.ptp(y) + 1))
        assert 0.6 < shape.sum() / np.prod(found[-1][2:]) < 0.95
    np.testing.assert_allclose(sorted(found), [box.numbers for box in street(2, 0)[2]], atol=3)


def test_without_the_extra_it_says_how_to_get_it(study, monkeypatch):
    for name in ("transformers", "gazelab.analysis.models.sam_segmenter"):
        monkeypatch.setitem(sys.modules, name, None)
    assert 'pip install ".[models]"' in why_no_proposals()
    with pytest.raises(GazelabError, match=r"pip install \"\.\[models\]"):
        OutlineProposer().propose(study.image_path("s01", "rgb"), 30, 30)


@pytest.mark.models
@pytest.mark.usefixtures("torch")
def test_a_click_on_a_vehicle_gives_its_outline(tmp_path):
    proposer = OutlineProposer()
    aimed = [row["iou"] for row in clicks(1, tmp_path, proposer) if row["aim"] == "middle"]
    assert len(aimed) == 3
    assert np.median(aimed) > 0.8
    with pytest.raises(GazelabError, match="not on the 1440x1080 image"):
        proposer.propose(tmp_path / "1.jpg", 1500, 10)
