"""Commands that build a stimulus set."""

import os
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from gazelab.cli.common import (
    echo_table,
    existing_file,
    existing_folder,
    progress_bars,
    quoted,
    study_argument,
)
from gazelab.errors import GazelabError, listing

if TYPE_CHECKING:
    from gazelab.restock import Outcome
    from gazelab.study import Study

Decorator = Callable[[Callable[..., None]], Callable[..., None]]


def _together(*decorators: Decorator) -> Decorator:
    def decorate(function: Callable[..., None]) -> Callable[..., None]:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return decorate


def _sensor_shape(
    _: click.Context, __: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,5}) *[xX×] *(\d{1,5})", text.strip())):
        raise click.BadParameter(f"found {text!r}. Write the width and height like 640x480.")
    return int(match[2]), int(match[1])


_sources = click.argument(
    "sources", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
_placing = _together(
    click.option("--no-fill", is_flag=True, help="Only add the scenes. Leave the subsets alone."),
    click.option(
        "--replace", is_flag=True, help="Replace other images of scenes of the same name."
    ),
)
_style = _together(
    click.option(
        "--window-ms", default=50.0, show_default=True, help="The events that a frame shows."
    ),
    click.option(
        "--palette",
        type=click.Choice(["dsec", "dark", "grey"], case_sensitive=False),
        default="dsec",
        help="dsec, the default, is ON blue and OFF red on white.",
    ),
)
_two_modalities = click.option(
    "--modalities",
    nargs=2,
    default=("rgb", "event"),
    metavar="RGB EVENT",
    help="The protocol's names for the two, if not rgb and event.",
)
_one_modality = click.option("--modality", help="The protocol's name for it, if it has several.")
_count = click.option(
    "--count", type=click.IntRange(1), help="By default as many as the study shows now."
)
_at = click.option(
    "--at-s", type=float, multiple=True, help="Take the scene at this time. Repeatable."
)
_sensor = click.option(
    "--sensor-px", "sensor_shape", callback=_sensor_shape, metavar="WxH",
    help="The sensor's size, for recordings that do not state it.",
)  # fmt: skip


class _InOrder(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


@click.group(cls=_InOrder)
def stimuli() -> None:
    """Put your own images, video or event data into a study.

    Each source replaces the built-in scenes and refills the protocol's subsets, keeping its design.
    """


@stimuli.command()
@_together(study_argument, _sources, _style, _two_modalities, _placing)
def photos(**options: Any) -> None:
    """Photographs, each with a simulated event frame."""
    from gazelab.stimuli.pictures import photo_scenes

    _restock(photo_scenes, **options)


@stimuli.command()
@_together(study_argument, _sources, _one_modality, _placing)
def images(**options: Any) -> None:
    """Images as they are, in one modality."""
    from gazelab.stimuli.pictures import image_scenes

    _restock(image_scenes, gives="rgb", **options)


@stimuli.command()
@study_argument
@click.argument("rgb_source", metavar="RGB_FOLDER", type=existing_folder)
@click.argument("event_source", metavar="[EVENT_FOLDER]", type=existing_folder, required=False)
@click.option("--stretch", is_flag=True, help="The two show the same view at different sizes.")
@_together(_sensor, _style, _two_modalities, _placing)
def pairs(**options: Any) -> None:
    """Photographs with your own event frames or recordings.

    A pair has one name in two folders, or lies in one folder as NAME_rgb and NAME_event.
    """
    from gazelab.stimuli.pictures import pair_scenes

    _restock(pair_scenes, **options)


@stimuli.command()
@study_argument
@click.argument("download", type=existing_folder)
@click.option(
    "--frame", "frames", multiple=True, metavar="SEQUENCE:N", help="Take this frame. Repeatable."
)
@_count
@click.option("--seed", default=0, show_default=True, help="Another seed picks other frames.")
@click.option("--depth-m", type=float, help="Align things at this distance, rather than far ones.")
@click.option("--warm-up-ms", default=500.0, show_default=True, help="Earlier events kept for RVT.")
@_together(_style, _two_modalities, _placing)
def dsec(**options: Any) -> None:
    """DSEC frames with their events, aligned by the calibration."""
    from gazelab.stimuli.dsec import dsec_scenes
    from gazelab.stimuli.dsec_files import find_sequences

    _restock(dsec_scenes, **options)
    for lack in find_sequences(options["download"])[1].values():
        click.echo(f"Not used: {lack}")


@stimuli.command()
@_together(study_argument, _sources, _count, _at, _style, _two_modalities, _placing)
def video(**options: Any) -> None:
    """Frames of ordinary video, each with a simulated event frame."""
    # FFmpeg and OpenCV would print their own complaints about a damaged file ahead of ours.
    os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
    os.environ.setdefault("OPENCV_LOG_LEVEL", "SILENT")
    from gazelab.stimuli.video import video_scenes

    _restock(video_scenes, **options)


@stimuli.command()
@_together(study_argument, _sources, _count, _at, _sensor, _style, _one_modality, _placing)
def events(**options: Any) -> None:
    """Event frames from .raw, .dat, .aedat4 or .es recordings."""
    from gazelab.stimuli.event_files import event_file_scenes

    _restock(event_file_scenes, gives="event", **options)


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
    _report(outcome, f"Marked {sum(map(len, vehicles.values()))} vehicles in")


@stimuli.command()
@study_argument
@click.argument("scenes", nargs=-1)
@click.option("--without", multiple=True, metavar="SCENE", help="Leave this one out. Repeatable.")
def fill(study: Path, scenes: tuple[str, ...], without: tuple[str, ...]) -> None:
    """Fill the subsets with these scenes, or with all of your own."""
    from gazelab.restock import fill_subsets

    _report(fill_subsets(study, scenes, without), "Now showing", subsets=True)


@stimuli.command()
@study_argument
@click.argument("scenes", nargs=-1)
def refresh(study: Path, scenes: tuple[str, ...]) -> None:
    """Accept images in stimuli/ that you edited on purpose."""
    from gazelab.restock import refresh_images

    if (outcome := refresh_images(study, scenes)).scenes:
        _report(outcome, "Accepted the edits to")
    else:
        click.echo("No image has changed.")


@stimuli.command("list")
@study_argument
def list_scenes(study: Path) -> None:
    """The study's scenes, and the subsets that they are in."""
    from gazelab.study import Study

    opened = Study.open(study, check_images=False)
    places = _places(opened)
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
    from gazelab.study import Study

    _draw_sheets(Study.open(study, check_images=False))


def _restock(
    source: Callable[..., Any],
    *,
    study: Path,
    no_fill: bool,
    replace: bool,
    gives: str | None = None,
    **options: Any,
) -> None:
    """Run a source of scenes. One that `gives` a single modality takes `--modality`."""
    from gazelab.restock import restock
    from gazelab.stimuli.frames import FrameStyle
    from gazelab.stimuli.subsets import scenes_in_use
    from gazelab.study import Study

    protocol = Study.open(study, check_images=False).protocol
    if gives:
        shown = {subset.modality for subset in protocol.subsets.values()}
        # Events under a template's name for photographs would be mislabelled in every table.
        only = shown.pop() if len(shown) == 1 and gives == "rgb" else gives
        names = {gives: options.pop("modality") or only}
    else:
        names = dict(zip(("rgb", "event"), options.pop("modalities"), strict=True))
    if "palette" in options:
        options["style"] = FrameStyle(options.pop("window_ms"), options.pop("palette"))
    if "count" in options:
        if options["count"] and (options.get("frames") or options.get("at_s")):
            raise click.UsageError("Give either --count or the scenes to take, not both.")
        options["count"] = options["count"] or len(scenes_in_use(protocol))
    with progress_bars() as progress:
        make = partial(source, progress=progress, **options)
        outcome = restock(study, make, fill=not no_fill, replace=replace, modalities=names)
    _report(outcome, "Added", subsets=not no_fill)


def _report(outcome: "Outcome", verb: str, *, subsets: bool = False) -> None:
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
        _draw_sheets(study)
    except (GazelabError, OSError) as error:  # The change itself has succeeded.
        click.echo(f"No contact sheet was drawn: {error}")
    click.echo(f"Next: gazelab check {quoted(study.folder)}")


def _draw_sheets(study: "Study") -> None:
    from gazelab.stimuli.sheet import write_sheets

    with progress_bars() as progress:
        paths = write_sheets(
            study.stimuli_folder,
            study.scenes,
            study.results_folder,
            captions=_places(study),
            progress=progress,
        )
    for path in paths:
        click.echo(f"Contact sheet: {path}")


def _places(study: "Study") -> dict[str, str]:
    subsets = study.protocol.subsets.items()
    return {
        scene: ", ".join(name for name, subset in subsets if scene in subset.scenes) or "not shown"
        for scene in study.scenes
    }


COMMANDS: list[click.Command] = [stimuli]
