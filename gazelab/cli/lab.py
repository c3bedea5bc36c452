"""Commands for the day in the lab."""

from pathlib import Path

import click

from gazelab.cli.common import progress_bars, study_argument


@click.command()
@study_argument
@click.option("--participants", type=click.IntRange(1, 10_000), required=True, help="How many.")
@click.option("--seed", type=int, default=0, help="The same seed gives the same gaze.")
def simulate(study: Path, participants: int, seed: int) -> None:
    """Add simulated sessions, with no display or tracker."""
    from gazelab.experiment.simulate import simulate
    from gazelab.study import Study

    with progress_bars() as progress:
        folders = simulate(Study.open(study), participants, seed=seed, progress=progress)
    names = " to ".join(dict.fromkeys([folders[0].name, folders[-1].name]))
    click.echo(f'Simulated {names}. Next: gazelab analyze "{study}"')


COMMANDS: list[click.Command] = [simulate]
