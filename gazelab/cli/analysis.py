"""Commands that analyse."""

import atexit
import gc
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

import click

from gazelab.cli.common import (
    echo_paragraph,
    echo_table,
    existing_file,
    number,
    progress_bars,
    renew_editor_schema,
    study_argument,
)
from gazelab.protocols.schema.methods import BinariseMethod, SsimWindow

if TYPE_CHECKING:
    from gazelab.analysis import Results
    from gazelab.analysis.last_analysis import Headlines

_TITLES = {"ssim": "SSIM", "cc": "CC", "iou": "IoU", "sim": "SIM", "kls": "KLS"}


@click.command()
@study_argument
@click.option(
    "--gaze",
    type=click.Choice(["human", "simulated", "mouse"], case_sensitive=False),
    help="Which sessions to analyse. By default the human ones, if there are any.",
)
@click.option("--quick", is_flag=True, help="Only tables and effects: no resampling or report.")
@click.option("--sensitivity", is_flag=True, help="Also try other thresholds and kernel widths.")
@click.option("--maps", is_flag=True, help="Also write each map at full size, into results/maps.")
def analyze(study: Path, **options: Any) -> None:
    """Turn a study's sessions into tables and a report under results/."""
    # The libraries and the figures make many lasting objects, which the collector would go through
    # again and again, and once more on leaving.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    from gazelab import analysis
    from gazelab.analysis.last_analysis import Inputs, unchanged_headlines
    from gazelab.study import Study

    renew_editor_schema(study)
    opened = Study.open(study)
    if headlines := unchanged_headlines(Inputs(opened, **options)):
        click.echo("Nothing has changed since the last analysis, so its results stand.", err=True)
        _echo_headlines(headlines, opened.results_folder)
        return
    with progress_bars() as progress:
        results = analysis.analyze(opened, progress=progress, **options)
    echo_results(results)


def echo_results(results: "Results") -> None:
    """Print the table, and where the rest is."""
    from gazelab.analysis.results.headlines import headlines_of

    _echo_headlines(headlines_of(results), results.folder)


def _echo_headlines(headlines: "Headlines", folder: Path) -> None:
    click.echo(f"\n{headlines['included']}")
    for effect, paragraphs in headlines["effects"].items():
        click.echo(f"\n{effect}")
        for text in paragraphs:
            echo_paragraph(text)
    for kind, rows in headlines["tables"].items():
        click.echo()
        titles = {k: t for k, t in (_TITLES | {"combined": "Combined"}).items() if k in rows[0]}
        echo_table(
            (f"{kind.capitalize()} maps", "Scenes", *titles.values()),
            (
                (row["comparison"], row["n_scenes"], *(number(row[key], ".3f") for key in titles))
                for row in rows
            ),
        )
    notes = headlines["notes"]
    click.echo("".join(f"\n{note}" for note in notes), nl=bool(notes))
    report = folder / "report.html"
    click.echo(f"\nOpen {report.resolve()}" if report.exists() else f"\nSee {folder}")


@click.command()
@click.argument("a", type=existing_file)
@click.argument("b", type=existing_file)
@click.option(
    "--binarise",
    "method",
    type=click.Choice(get_args(BinariseMethod), case_sensitive=False),
    default="mass",
    show_default=True,
    help="What the binary map keeps a share of, or Otsu's method.",
)
@click.option(
    "--share",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.5,
    show_default=True,
)
@click.option(
    "--ssim-window",
    type=click.Choice(get_args(SsimWindow), case_sensitive=False),
    default="gaussian",
    show_default=True,
)
def compare(
    a: Path, b: Path, method: BinariseMethod, share: float, ssim_window: SsimWindow
) -> None:
    """Print the five metrics of two maps: grey images, .npy files, or .npz from analyze --maps."""
    from gazelab.analysis.comparisons.compare_files import compare_files
    from gazelab.protocols.schema.analysis import Binarise

    scores, reason = compare_files(a, b, Binarise(method=method, share=share), ssim_window)
    kinds = "continuous", "binary"
    echo_table(
        ("Metric", *kinds),
        ((title, *(f"{scores[k][name]:.6f}" for k in kinds)) for name, title in _TITLES.items()),
    )
    if reason:
        click.echo(f"nan means undefined: {reason}.")


COMMANDS: list[click.Command] = [analyze, compare]
