"""The files for a manuscript: figures, tables and the methods text."""

import io
import re
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import matplotlib
from jinja2 import Environment, FileSystemLoader, StrictUndefined
from PIL import Image
from threadpoolctl import threadpool_limits

from gazelab.analysis.report import figures, wording
from gazelab.analysis.report.cautions import order_caution
from gazelab.analysis.report.centre_bias_verdicts import behind
from gazelab.analysis.report.checklist import GUIDELINE
from gazelab.analysis.report.comparison_rows import (
    has_combined,
    has_moments,
    has_statistics,
    wide_table,
)
from gazelab.analysis.report.content import ReportContent
from gazelab.analysis.report.lean_font import lean_families
from gazelab.analysis.results.spreadsheets import write_csv
from gazelab.progress import Progress, tracked

FOLDER = "manuscript"
_DPI = 300
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
        '"': r"\texttt{\char34}",  # Active in German babel, and curled in the text fonts.
        "-": "-{}",  # Two would join into a dash.
        "–": "--",
        "−": "$-$",
    }
)


def write_manuscript(content: ReportContent, progress: Progress) -> None:
    results, methods = content.results, content.methods
    folder = results.folder / FOLDER
    folder.mkdir(exist_ok=True)
    latex = Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        block_start_string="<%",
        block_end_string="%>",
        variable_start_string="<<",
        variable_end_string=">>",
        finalize=latex_text,
        trim_blocks=True,
        keep_trailing_newline=True,
        undefined=StrictUndefined,
    )
    stamp = wording.stamp(results)
    for name, summary in content.summaries.items():
        text = latex.get_template("text_table.tex").render(name=name, table=summary, stamp=stamp)
        (folder / f"table-{name}.tex").write_text(text, encoding="utf-8")
    if said := [" ".join(filter(None, each)) for each in _findings(content)]:
        _write_text(folder / "results.txt", [stamp, *said, order_caution(results)])
    for kind, rows in content.tables.items():
        text = latex.get_template("table.tex").render(
            kind=kind,
            rows=rows,
            results=results,
            w=wording,
            tested=has_statistics(rows),
            moments=any(map(has_moments, rows)),
            combined=has_combined(rows),
            behind={name: behind(each, kind) for name, each in content.against_centre.items()},
        )
        (folder / f"table-{kind}.tex").write_text(text, encoding="utf-8")
        simulated = results.summary.groupby("comparison", sort=False)["image_simulated"].any()
        table = wide_table(rows).assign(image_simulated=simulated.to_numpy(), gaze=results.gaze)
        write_csv(folder / f"table-{kind}.csv", table)
    blocks = [f"{heading}. {text}" for heading, text in methods.paragraphs.items()]
    items = (
        " ".join(filter(None, [f"{topic}:", known, f"[MISSING: {gap}]" * bool(gap)]))
        for topic, known, gap in methods.checklist
    )
    blocks.append("\n- ".join([f"Checklist, after {GUIDELINE}:", *items]))
    blocks.append("\n- ".join(["Still to add:", *methods.to_add]))
    _write_text(folder / "methods.txt", blocks)
    _write_figures(content, folder, progress)


def latex_text(value: Any) -> str:
    """LaTeX that prints the value as it is, on one line."""
    return re.sub(r"[\s\x00-\x1f\x7f]+", " ", str(value)).translate(_LATEX)


def _findings(content: ReportContent) -> Iterator[list[str]]:
    """The sentences of each paragraph of a results section."""
    for each in content.effects:
        figures = each.sentence or f"No estimate. {each.answer}"
        yield [f"{each.name}.", figures, each.over_time, *each.cautions]
    for claim in content.claims:
        yield [f"{claim.name}.", f"{claim.verdict}.", claim.text, claim.warning]
    for asked in filter(None, [*content.against_centre.values(), content.synchrony]):
        yield [asked.name, f"{asked.verdict}.", asked.text]


def _write_text(path: Path, blocks: list[str]) -> None:
    path.write_text("\n\n".join(filter(None, blocks)) + "\n", encoding="utf-8")


def _write_figures(content: ReportContent, folder: Path, progress: Progress) -> None:
    drawings = figures.drawings_of(content.results, content.effects)
    # The maps are small, and more threads would only wait for each other.
    with matplotlib.rc_context(), warnings.catch_warnings(), threadpool_limits(1):
        matplotlib.rcdefaults()  # The files must not depend on someone's matplotlibrc.
        matplotlib.rcParams["pdf.fonttype"] = 42  # Publishers refuse the default, Type 3.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        matplotlib.rcParams["font.family"] = list(lean_families())
        for name, draw in tracked(drawings.items(), "Report: figures", len(drawings), progress):
            figure, pixels = draw(), io.BytesIO()
            figure.savefig(pixels, format="tiff", dpi=_DPI)
            with ThreadPoolExecutor(1) as pool:  # Compressing takes as long as drawing the PDF.
                saved = pool.submit(_save_png, pixels, folder / f"{name}.png")
                figure.savefig(folder / f"{name}.pdf", metadata={"CreationDate": None})
            saved.result()


def _save_png(pixels: io.BytesIO, path: Path) -> None:
    Image.open(pixels).convert("RGB").save(path, dpi=(_DPI, _DPI), compress_level=1)
