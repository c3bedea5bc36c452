"""`gazelab stimuli`, and its commands for the scenes that a study has."""

from pathlib import Path

import click

from gazelab.cli.common import InOrder, echo_table, existing_file, progress_bars, study_argument
from gazelab.cli.scene_output import echo_outcome, echo_sheets
from gazelab.cli.scene_sources import SOURCES


@click.group(cls=InOrder, commands=SOURCES)
def stimuli() -> None:
    """Put your own images, video or event data into a study.

    Each source replaces the built-in scenes and refills the protocol's subsets, keeping its design.
    """


@stimuli.command()
@study_argument
@click.argument("file", type=existing_file)
@click.option("--label", "labels", multiple=True, help="A label that means a vehicle. Repeatable.")
@click.option("--min-confidence", type=click.FloatRange(0, 1), help="Leave out less certain boxes.")
@click.option("--replace", is_flag=True, help="Replace the boxes that scenes have already.")
def boxes(
    study: Path, file: Path, labels: tuple[str, ...], min_confidence: float | None, replace: bool
) -> None:
    """Mark vehicles from a table of boxes.

    Its columns are scene, left_px, top_px, width_px, height_px and, if you like, label.
    """
    from gazelab.analysis.models.box_file import read_boxes
    from gazelab.restock import set_vehicles
    from gazelab.stimuli.boxes import only_vehicles
    from gazelab.study import Study

    scenes = Study.open(study, check_images=False).scenes
    vehicles = only_vehicles(read_boxes(file, scenes, min_confidence=min_confidence), labels)
    outcome = set_vehicles(study, vehicles, source=file.name, replace=replace)
    echo_outcome(outcome, f"Marked {sum(map(len, vehicles.values()))} vehicles in")


@stimuli.command()
@study_argument
@click.argument("scenes", nargs=-1)
@click.option("--without", multiple=True, metavar="SCENE", help="Leave this one out. Repeatable.")
def fill(study: Path, scenes: tuple[str, ...], without: tuple[str, ...]) -> None:
    """Fill the subsets with these scenes, or with all of your own."""
    from gazelab.restock import fill_subsets

    echo_outcome(fill_subsets(study, scenes, without), "Now showing", subsets=True)


@stimuli.command()
@study_argument
@click.argument("scenes", nargs=-1)
def refresh(study: Path, scenes: tuple[str, ...]) -> None:
    """Accept images in stimuli/ that you edited on purpose."""
    from gazelab.restock import refresh_images

    if (outcome := refresh_images(study, scenes)).scenes:
        echo_outcome(outcome, "Accepted the edits to")
    else:
        click.echo("No image has changed.")


@stimuli.command("list")
@study_argument
def list_scenes(study: Path) -> None:
    """The study's scenes, and the subsets that they are in."""
    from gazelab.restock import subsets_of
    from gazelab.study import Study

    opened = Study.open(study, check_images=False)
    places = subsets_of(opened)
    rows = (
        (
            name,
            f"{scene.width_px}x{scene.height_px}",
            ", ".join(m + " (simulated)" * i.simulated for m, i in scene.images.items()),
            "-" if scene.vehicles is None else len(scene.vehicles),
            len(scene.areas),
            places[name],
            scene.source,
        )
        for name, scene in opened.scenes.items()
    )
    echo_table(("Scene", "Size", "Images", "Vehicles", "Areas", "Subsets", "Source"), rows)


@stimuli.command()
@study_argument
def sheet(study: Path) -> None:
    """Draw contact sheets, to check alignment, vehicles and areas."""
    from gazelab.restock import draw_sheets

    with progress_bars() as progress:
        outcome = draw_sheets(study, progress=progress)
    echo_sheets(outcome)


COMMANDS: list[click.Command] = [stimuli]
