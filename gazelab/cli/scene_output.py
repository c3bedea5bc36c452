"""What the `gazelab stimuli` commands print and draw."""

from typing import TYPE_CHECKING

import click

from gazelab.cli.common import echo_table, progress_bars, quoted
from gazelab.errors import GazelabError, explained, listing

if TYPE_CHECKING:
    from gazelab.restock import Outcome
    from gazelab.study import Study


def echo_outcome(outcome: "Outcome", verb: str, *, subsets: bool = False) -> None:
    study, count = outcome.study, len(outcome.scenes)
    click.echo(f"{verb} {count} scene{'s' * (count != 1)}: {listing(outcome.scenes, 3)}.")
    if subsets:
        rows = study.protocol.subsets.items()
        echo_table(
            ("Subset", "Modality", "Count", "Scenes"),
            ((name, s.modality, len(s.scenes), listing(s.scenes, 3)) for name, s in rows),
        )
    for note in outcome.notes:
        click.echo(note)
    try:
        draw_sheets(study)
    except (GazelabError, OSError) as error:  # The change itself has succeeded.
        click.echo(f"No contact sheet was drawn: {explained(error)}")
    click.echo(f"Next: gazelab check {quoted(study.folder)}")


def draw_sheets(study: "Study") -> None:
    from gazelab.stimuli.sheet import write_sheets
    from gazelab.store.change import changing
    from gazelab.store.results import is_sheet

    with progress_bars() as progress, changing(study.folder) as change:
        draft = change.draft(study.results_folder)
        paths = write_sheets(
            study.stimuli_folder, study.scenes, draft, captions=subsets_of(study), progress=progress
        )
        change.publish(draft, study.results_folder, outdated=is_sheet)
    for note in change.notes:
        click.echo(note)
    for path in paths:
        click.echo(f"Contact sheet: {study.results_folder / path.name}")


def subsets_of(study: "Study") -> dict[str, str]:
    subsets = study.protocol.subsets.items()
    return {
        scene: ", ".join(name for name, subset in subsets if scene in subset.scenes) or "not shown"
        for scene in study.scenes
    }
