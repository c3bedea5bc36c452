"""The command that plans a study's size."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gazelab.cli.common import echo_paragraph, echo_table, progress_bars, study_argument, together

if TYPE_CHECKING:
    from gazelab.analysis.power.outlook import Outlook

_PARTS = {
    "participant": "the participants' own means",
    "scene": "the scenes' own means",
    "participant-slope": "the participants' own differences",
    "scene-slope": "the scenes' own differences",
}


@click.command()
@study_argument
@click.option("--effect", metavar="NAME", help="Only this effect or contrast of the protocol.")
@click.option(
    "--difference",
    type=float,
    help="The smallest difference that would matter, in the measure's unit. By default, the one "
    "that the pilot shows.",
)
@click.option(
    "--sd",
    type=float,
    help="The standard deviation of single observations within a level. It replaces the pilot.",
)
@together(
    *(
        click.option(
            f"--{part}-sd", type=float, help=f"With --sd: the standard deviation of {words}."
        )
        for part, words in _PARTS.items()
    )
)
@click.option(
    "--participants", type=int, multiple=True, help="A number of participants to try. Repeatable."
)
@click.option("--scenes", type=int, multiple=True, help="A number of scenes to try. Repeatable.")
@click.option("--target", type=float, default=0.8, show_default=True, help="The power to reach.")
@click.option(
    "--metric",
    default="cc",
    show_default=True,
    help="For a contrast: ssim, cc, iou, sim or kls, or one on binary maps, such as binary-cc.",
)
@click.option(
    "--gaze",
    type=click.Choice(["human", "simulated", "mouse"], case_sensitive=False),
    help="Which sessions are the pilot. By default the human ones, if there are any.",
)
def power(study: Path, sd: float | None, metric: str, **options: Any) -> None:
    """Say how many participants and scenes it takes, from a pilot or from a stated effect.

    The pilot is the sessions that STUDY has so far. With none, give --difference and --sd.
    """
    from gazelab.analysis import Spread, predict_power

    parts = [options.pop(f"{part.replace('-', '_')}_sd") for part in _PARTS]
    if sd is None and any(part is not None for part in parts):
        raise click.UsageError("A part of the spread needs the whole. Add --sd.")
    spread = None if sd is None else Spread(sd, *parts)
    with progress_bars() as progress:
        found = predict_power(
            study, spread=spread, metric=metric.lower(), progress=progress, **options
        )
    said: set[str] = set()
    for outlook in found.outlooks:
        click.echo(f"\n{outlook.name}\n")
        _echo_outlook(outlook)
        click.echo()
        for text in (outlook.sentence, *(note for note in outlook.notes if note not in said)):
            echo_paragraph(text)
        said.update(outlook.notes)
    click.echo("".join(f"\n{note}" for note in found.notes), nl=bool(found.notes))
    click.echo(f"\nSee power.png, power.csv and power.txt in {found.folder}")


def _echo_outlook(outlook: "Outlook") -> None:
    from gazelab.analysis.power.outlook import percent

    def cell(power: float, low: float, high: float) -> str:
        doubt = outlook.claim.forecast.measured_spread and low <= 0.995
        return percent(power) + (f" ({percent(low)} to {percent(high)})" if doubt else "")

    titles = (f"{n} {outlook.claim.item}s" if n else "Power" for n in outlook.items)
    rows = outlook.table.groupby("participants")[["power", "low", "high"]]
    echo_table(
        ("Participants", *titles),
        ((people, *(cell(*each) for each in own.to_numpy())) for people, own in rows),
    )


COMMANDS: list[click.Command] = [power]
