"""`gazelab areas`."""

from pathlib import Path
from typing import Any

import click

from gazelab.cli.common import progress_bars, study_argument
from gazelab.cli.scene_output import echo_sheets
from gazelab.errors import GazelabError, listing


@click.command()
@study_argument
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--label", "labels", multiple=True, help="Take only this label. Repeatable.")
@click.option("--tag", "tags", multiple=True, help="Give every area this tag. Repeatable.")
@click.option("--min-confidence", type=click.FloatRange(0, 1), help="Leave out less certain areas.")
@click.option("--shared", is_flag=True, help="Give one image's areas to every scene.")
@click.option("--stretch", is_flag=True, help="Accept areas that were drawn on a stretched image.")
@click.option("--replace", is_flag=True, help="Replace old areas of the same name or label.")
@click.option(
    "--first-frame", type=click.IntRange(0, 1), help="Whether the table counts frames from 0 or 1."
)
@click.option(
    "--tolerance-px",
    type=float,
    default=0.5,
    show_default=True,
    help="How far a moving area may lie from the table's rows. More needs fewer keyframes.",
)
def areas(study: Path, files: tuple[Path, ...], **options: Any) -> None:
    """Add areas of interest from a table, LabelMe, COCO or MOT.

    A table has the columns scene, area, left_px, top_px, width_px and height_px and, if you like,
    shape, polygon_px and tags. Positions are in the image's own pixels, from its top-left corner.

    Areas that move in a clip have time_s, time_ms or frame too, and may have a track_id. MOT files
    need no header. For LabelMe, give a JSON file or a folder of them. To draw areas by hand, use
    gazelab open.
    """
    from gazelab.analysis.annotations import import_areas
    from gazelab.restock import draw_sheets

    imported = import_areas(study, files, **options)
    edits = imported.edits
    for verb, own in (
        ("Added", [edit for edit in edits if not edit.old]),
        ("Replaced", [edit for edit in edits if edit.old and edit.new]),
        ("Removed", [edit for edit in edits if not edit.new]),
    ):
        if own:
            scenes = listing(dict.fromkeys(edit.scene or "all scenes" for edit in own), 3)
            click.echo(f"{verb} {_areas(len(own))} in {scenes}.")
    if imported.unchanged or not edits:
        click.echo(f"The study had {_areas(imported.unchanged)} of these files already.")
    if tags := sorted({tag for edit in edits if edit.new for tag in edit.new.tags}):
        click.echo(f"Tags: {listing(tags)}.")
    for note in imported.notes:
        click.echo(note)
    if edits:
        try:
            with progress_bars() as progress:
                echo_sheets(draw_sheets(study, progress=progress))
        except GazelabError as error:  # The areas are in, so this is no failure of the command.
            click.echo(f"The contact sheets were not drawn again: {error}")


def _areas(count: int) -> str:
    return f"{count} area{'s' * (count != 1)}"


COMMANDS: list[click.Command] = [areas]
