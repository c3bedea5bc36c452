"""The report keeps to its budget of bytes, and stays true."""

import io
from random import Random

import matplotlib
import numpy as np
import pytest
from PIL import Image

from gazelab.analysis.report.embedding import Embedded, packed
from gazelab.analysis.report.figure_layout import FigureLayout
from gazelab.analysis.report.lean_font import lean_families
from gazelab.analysis.report.page_budget import STILL_SIZES, shared_out
from gazelab.analysis.report.scene_data import scene_data
from gazelab.progress import silent


@pytest.mark.parametrize("seed", range(30))
def test_any_scenes_fit_unless_all_are_smallest_and_few_are_made_twice(seed):
    random, sizes, calls = Random(seed), [0.8**step for step in range(12)], []
    heavy = [random.lognormvariate(10, 0.5) for _ in range(random.choice([1, 30, 700]))]
    budget = sum(heavy) * 10 ** random.uniform(-1.3, 0.3) + 9000

    def make(wanted):
        calls.extend(wanted)
        return [{key: int(heavy[key] * size), "shared": 9000} for key, size in wanted]

    made = shared_out(list(range(len(heavy))), sizes, make, lambda parts: parts, budget)
    total = 9000 + sum(parts[key] for key, parts in made.items())
    least, most = (9000 + sum(int(each * size) for each in heavy) for size in (sizes[-1], 1))
    assert total <= max(budget, least)
    assert total >= 0.5 * min(budget, most)
    assert total == most or budget < 1.5 * most
    assert len(calls) == len(set(calls)) <= 2 * len(heavy) + 150


def test_equal_files_are_stored_once():
    same, other = ([Embedded("image/png", content) for _ in range(2)] for content in (b"a", b"b"))
    assert packed([{"heat": same[0], "mask": other[0]}, same[1]])[1] == [same[0], other[0]]


def test_at_the_smallest_size_the_maps_are_still_those_of_the_analysis(full):
    scene = scene_data(full, silent, budget_bytes=0)[0]
    assert scene["reduced_px"] == STILL_SIZES[-1].longest_px
    assert scene_data(full, silent)[0]["reduced_px"] is None
    for shown in scene["maps"]:
        which = {"task": shown["task"], "model": shown["model"]}
        heat, mask = (Image.open(io.BytesIO(shown[key].content)) for key in ("heat", "mask"))
        assert np.array_equal(mask, full.map("s01", shown["modality"], binary=True, **which))
        enlarged = np.asarray(
            heat.convert("L").resize(scene["heat_size"], Image.Resampling.BILINEAR)
        )
        assert np.abs(enlarged / 255 - full.map("s01", shown["modality"], **which)).mean() < 0.02


def test_the_smallest_heatmaps_have_no_heat_where_nobody_looked(full):
    maps = scene_data(full, silent, budget_bytes=0)[0]["maps"]
    for shown in (each for each in maps if each["task"]):
        heat = Image.open(io.BytesIO(shown["heat"].content)).convert("L")
        true = Image.fromarray(255 * full.map("s01", shown["modality"], task=shown["task"]))
        cold = np.asarray(true.resize(heat.size, Image.Resampling.BOX)) < 0.1
        assert cold.any()
        assert np.asarray(heat)[cold].max() <= 1


@pytest.mark.parametrize("words", ["AVATAR Töne Ωμέγα 45°", "Привет, e\u0301"])
def test_the_lean_font_draws_every_letter(words):
    def drawn(lean):
        with matplotlib.rc_context():
            if lean:
                matplotlib.rcParams["font.family"] = list(lean_families())
            (layout := FigureLayout(0.4, "")).text(0.1, 0.2, words)
            layout.figure.savefig(file := io.BytesIO(), format="png", dpi=200)
        return 255 - np.asarray(Image.open(file).convert("L"), float)

    # A missing letter would also be a warning, which fails the test.
    assert drawn(True).sum() == pytest.approx(drawn(False).sum(), rel=0.02)
