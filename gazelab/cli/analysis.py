"""Commands that analyse."""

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
    from gazelab import analysis

    renew_editor_schema(study)
    with progress_bars() as progress:
        results = analysis.analyze(study, progress=progress, **options)
    echo_results(results)


def echo_results(results: "Results") -> None:
    """Print the table, and where the rest is."""
    from gazelab.analysis.comparisons.summary_tables import shows_combined

    people = results.participants["participant_included"]
    trials = results.trials.groupby(["participant", "trial"])["included"].any()
    label = "" if results.gaze == "human" else f"{results.gaze.upper()} gaze: "
    click.echo(
        f"\n{label}{people.sum()} of {len(people)} participants and {trials.sum()} of "
        f"{len(trials)} trials are included."
    )
    _echo_effects(results)
    for kind, rows in results.summary.groupby("maps", sort=False):
        click.echo()
        titles = _TITLES | ({"combined": "Combined"} if shows_combined(rows) else {})
        figures = rows[["comparison", "n_scenes", *titles]].itertuples(index=False)
        echo_table(
            (f"{str(kind).capitalize()} maps", "Scenes", *titles.values()),
            ((name, n, *(number(v, ".3f") for v in values)) for name, n, *values in figures),
        )
    noted = results.summary[results.summary["note"] != ""].drop_duplicates("comparison")
    notes = [*results.notes, *map("{}: {}".format, noted["comparison"], noted["note"])]
    click.echo("".join(f"\n{note}" for note in notes), nl=bool(notes))
    report = results.folder / "report.html"
    click.echo(f"\nOpen {report.resolve()}" if report.exists() else f"\nSee {results.folder}")


def _echo_effects(results: "Results") -> None:
    from gazelab.analysis.effects.sentences import effect_cautions, effect_sentence

    for _, row in results.effects.iterrows():
        click.echo(f"\n{row['effect']}")
        for text in (effect_sentence(row), *effect_cautions(row)):
            echo_paragraph(text)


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
