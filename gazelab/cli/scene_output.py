"""What the `gazelab stimuli` commands print."""

from typing import TYPE_CHECKING

import click

from gazelab.cli.common import echo_table, quoted
from gazelab.errors import listing

if TYPE_CHECKING:
    from gazelab.restock import Restocked


def echo_outcome(outcome: "Restocked", verb: str, *, subsets: bool = False) -> None:
    study, count = outcome.study, len(outcome.scenes)
    click.echo(f"{verb} {count} scene{'s' * (count != 1)}: {listing(outcome.scenes, 3)}.")
    if subsets and study.protocol.subsets:
        rows = study.protocol.subsets.items()
        echo_table(
            ("Subset", "Modality", "Count", "Scenes"),
            ((name, s.modality, len(s.scenes), listing(s.scenes, 3)) for name, s in rows),
        )
    echo_sheets(outcome)
    click.echo(f"Next: gazelab check {quoted(study.folder)}")


def echo_sheets(outcome: "Restocked") -> None:
    for line in (*outcome.notes, *(f"Contact sheet: {path}" for path in outcome.sheets)):
        click.echo(line)
