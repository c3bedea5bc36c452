"""The figures and the tables as files."""

import re
import subprocess
import sys

import matplotlib
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.text import Text
from PIL import Image

from gazelab.analysis import analyze
from gazelab.analysis.report import figures
from gazelab.analysis.report.figure_layout import fitted
from gazelab.analysis.report.manuscript import latex_text
from gazelab.errors import GazelabError
from tests.report.designs import FORMULA, LATEX, MARKUP, free_viewing

STAMP = "Simulated gaze, not people. Some simulated images."
KINDS = "binary", "continuous", "fixations"


def test_every_figure_is_a_pdf_with_real_fonts_and_a_png_at_print_size(full):
    names = ["effect-1", "effect-2", "effect-4", *(f"agreement-{kind}" for kind in KINDS)]
    names += ["scene", "convergence", "sensitivity", "quality"]
    assert list(figures.available(full)) == names
    for name in names:
        pdf = (full.folder / "manuscript" / f"{name}.pdf").read_bytes()
        assert b"/CIDFontType2" in pdf
        assert b"/Type3" not in pdf
        with Image.open(full.folder / "manuscript" / f"{name}.png") as image:
            assert image.width == 7 * 300
    assert matplotlib.rcParams["pdf.fonttype"] == matplotlib.rcParamsOrig["pdf.fonttype"]


def test_every_figure_is_labelled_and_no_name_becomes_a_formula(full):
    for name, draw in figures.available(full).items():
        texts = draw().findobj(Text)
        assert STAMP in [text.get_text() for text in texts], name
        assert not [text for text in texts if "$" in text.get_text() and text.get_parse_math()]


@pytest.mark.parametrize("kind", KINDS)
def test_the_figure_plots_the_statistics(full, kind):
    own = full.statistics[full.statistics["maps"] == kind]
    panels = figures.agreement(full, kind).axes
    for axes, (_, rows) in zip(panels, own.groupby("metric", sort=False), strict=True):
        _, interval, *marks = (np.asarray(line.get_xdata()) for line in axes.lines)
        expected = rows[["chance", "ceiling", "value", "low", "high"]].to_numpy().T
        drawn = np.array([*marks, interval[::3], interval[1::3]])
        np.testing.assert_allclose(drawn[:, :3], expected, atol=1e-9)
        assert np.isnan(drawn[:, 3]).all()
        assert axes.get_xlim()[0] < expected.min() <= expected.max() < axes.get_xlim()[1]


def test_the_scene_figure_shows_the_scene_asked_for(full):
    pictures = [image.get_array() for image in figures.scene(full, "s03").axes[0].images]
    assert {picture.shape for picture in pictures} == {(140, 90, 3)}
    mask = full.map("s03", "rgb", task="counting", binary=True)
    assert any(np.array_equal(picture[..., 0], 255 * mask) for picture in pictures)


def test_a_figure_that_cannot_be_drawn_says_why(full, tmp_path):
    quick = analyze(free_viewing(tmp_path), quick=True)
    assert list(figures.available(quick)) == ["agreement-binary", "agreement-continuous"]
    assert len(figures.agreement(quick).axes) == 5
    for draw, message in (
        (lambda: figures.scene(quick), "without quick"),
        (lambda: figures.convergence(quick), "needs resamples"),
        (lambda: figures.sensitivity(quick), "with sensitivity"),
        (lambda: figures.quality(quick), "gaze samples"),
        (lambda: figures.agreement(quick, "fixations"), "without quick"),
        (lambda: figures.scene(full, "s1"), "Did you mean s01"),
        (lambda: figures.agreement(full, "binry"), "Did you mean binary"),
        (lambda: figures.convergence(full, "nss"), "Use one of: ssim"),
    ):
        with pytest.raises(GazelabError, match=message):
            draw()


def test_figures_need_no_pyplot():
    code = "import sys, gazelab.analysis.report; sys.exit('matplotlib.pyplot' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize("kind", KINDS)
def test_the_csv_table_holds_the_statistics_and_runs_no_formula(full, kind):
    table = pd.read_csv(full.folder / "manuscript" / f"table-{kind}.csv", index_col=0)
    assert list(table.index) == [MARKUP, LATEX, f"'{FORMULA}", "Missing"]
    assert set(table["gaze"]) == {"simulated"}
    assert table["image_simulated"].all()
    for row in full.statistics[full.statistics["maps"] == kind].itertuples():
        found = table.loc[row.comparison.replace(FORMULA, f"'{FORMULA}")]
        keys = "low", "high", "chance", "ceiling", "p_adjusted"
        assert [found[row.metric], *(found[f"{row.metric}_{key}"] for key in keys)] == (
            pytest.approx([row.value, *(getattr(row, key) for key in keys)], abs=1e-8, nan_ok=True)
        )


@pytest.mark.parametrize("kind", KINDS)
def test_the_latex_table_is_labelled_and_names_stay_text(full, kind):
    text = (full.folder / "manuscript" / f"table-{kind}.tex").read_text(encoding="utf-8")
    assert STAMP in text
    assert r"\textbackslash{}input\{x\} \$\textasciicircum{}\$ 5\% \& a\_b \#1" in text
    assert r"\input" not in text
    assert "is not a folder. Put the maps there" in text
    row = full.statistics[full.statistics["maps"] == kind].iloc[5]
    assert f"\\textbf{{{row['value']:.3f}}}" in text


@given(st.text(st.sampled_from('\\{}$&#^_%~<>|"`-\n\r\x00a[*')))
def test_no_text_keeps_a_sign_that_latex_acts_on(text):
    harmless = r"\\text[a-z]+\{(\\char34)?\}|\\[&%$#_{}]|-\{\}"
    assert set(re.sub(harmless, "", latex_text(text))) <= set("a[* ")


@given(st.text(max_size=200), st.integers(1, 40), st.integers(1, 2))
def test_a_label_always_fits(words, width, lines):
    rows = fitted(words, width, lines).split("\n")
    assert len(rows) <= lines
    assert max(map(len, rows)) <= width
