"""`gazelab stimuli`, and its commands for the scenes that a study has."""

from pathlib import Path

import click

from gazelab.cli.common import InOrder, echo_table, existing_file, progress_bars, study_argument
from gazelab.cli.scene_output import echo_outcome, echo_sheets
from gazelab.cli.scene_sources import SOURCES


def _tag(text: str) -> str:
    from gazelab.protocols.schema.values import as_tag

    return as_tag(text[:200])


@click.group(cls=InOrder, commands=SOURCES)
def stimuli() -> None:
    """Put your own images, video or event data into a study.

    Each source replaces the built-in scenes and refills the protocol's subsets, keeping its design.
    """


@stimuli.command()
@study_argument
@click.argument("file", type=existing_file)
@click.option(
    "--tag",
    type=_tag,
    metavar="TAG",
    help="What the boxes are. By default, the first tag of box_labels.",
)
@click.option("--label", "labels", multiple=True, help="A label to take. Repeatable.")
@click.option("--min-confidence", type=click.FloatRange(0, 1), help="Leave out less certain boxes.")
@click.option("--replace", is_flag=True, help="Replace the boxes that scenes have already.")
def boxes(
    study: Path,
    file: Path,
    tag: str | None,
    labels: tuple[str, ...],
    min_confidence: float | None,
    replace: bool,
) -> None:
    """Mark areas of interest from a table of boxes.

    Its columns are scene, left_px, top_px, width_px, height_px and, if you like, label. For
    other shapes, LabelMe and COCO, see: gazelab areas --help
    """
    from gazelab.analysis.models.box_file import read_boxes
    from gazelab.restock import mark_boxes
    from gazelab.stimuli.areas.boxes import chosen_boxes
    from gazelab.study import Study

    opened = Study.open(study, check_images=False)
    tag = tag or opened.protocol.box_tag or "boxes"
    found = read_boxes(file, opened, min_confidence=min_confidence)
    chosen = chosen_boxes(found, labels, opened.protocol.box_labels.get(tag, ()))
    outcome = mark_boxes(study, tag, chosen, source=file.name, replace=replace)
    echo_outcome(outcome, f"Marked {sum(map(len, chosen.values()))} {tag} in")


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
    """Accept images and clips in stimuli/ that you edited on purpose."""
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
    from gazelab.stimuli.scenes import tags_of
    from gazelab.study import Study

    opened = Study.open(study, check_images=False)
    places, tags = subsets_of(opened), tags_of(opened.scenes)
    rows = (
        (
            name,
            f"{scene.width_px}x{scene.height_px}",
            ", ".join(image.label(modality) for modality, image in scene.images.items()),
            *("-" if (areas := scene.tagged(tag)) is None else len(areas) for tag in tags),
            sum(not area.tags for area in scene.areas.values()),
            places[name],
            scene.source,
        )
        for name, scene in opened.scenes.items()
    )
    counts = *map(str.capitalize, tags), "Other areas" if tags else "Areas"
    echo_table(("Scene", "Size", "Images", *counts, "Subsets", "Source"), rows)


@stimuli.command()
@study_argument
def sheet(study: Path) -> None:
    """Draw contact sheets, to check alignment and areas."""
    from gazelab.restock import draw_sheets

    with progress_bars() as progress:
        outcome = draw_sheets(study, progress=progress)
    echo_sheets(outcome)


COMMANDS: list[click.Command] = [stimuli]
