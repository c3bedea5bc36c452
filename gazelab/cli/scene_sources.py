"""The `gazelab stimuli` commands that bring new scenes into a study."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path
from statistics import median_low
from typing import Any

import click

from gazelab.cli.common import existing_folder, progress_bars, study_argument, together
from gazelab.cli.scene_output import echo_outcome


def _sensor_shape(
    _: click.Context, __: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(r"(\d{1,5}) *[xX×] *(\d{1,5})", text.strip())):
        raise click.BadParameter(f"found {text!r}. Write the width and height like 640x480.")
    return int(match[2]), int(match[1])


def _clip_length(_: click.Context, __: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    try:
        return float("inf" if text.strip().lower() == "all" else text)
    except ValueError:
        raise click.BadParameter(f"found {text!r}. Give seconds, like 4 or 2.5, or all.") from None


_sources = click.argument(
    "sources", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path)
)
_placing = together(
    click.option("--no-fill", is_flag=True, help="Only add the scenes. Leave the subsets alone."),
    click.option(
        "--replace", is_flag=True, help="Replace other images of scenes of the same name."
    ),
)
_style = together(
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
    "--at-s", type=float, multiple=True, help="Take the scene, or start the clip, here. Repeatable."
)
_clip = click.option(
    "--clip-s", callback=_clip_length, metavar="SECONDS",
    help="Make clips of this length, not still frames. With all, they last to the end.",
)  # fmt: skip
_sensor = click.option(
    "--sensor-px", "sensor_shape", callback=_sensor_shape, metavar="WxH",
    help="The sensor's size, for recordings that do not state it.",
)  # fmt: skip


@click.command()
@together(study_argument, _sources, _style, _two_modalities, _placing)
def photos(**options: Any) -> None:
    """Photographs, each with a simulated event frame."""
    from gazelab.stimuli.images import SUFFIXES
    from gazelab.stimuli.pictures import photo_scenes

    _echo_passed_over(options["sources"], SUFFIXES)
    _restock(photo_scenes, **options)


@click.command()
@together(study_argument, _sources, _one_modality, _placing)
def images(**options: Any) -> None:
    """Images as they are, in one modality."""
    from gazelab.stimuli.images import SUFFIXES
    from gazelab.stimuli.pictures import image_scenes

    _echo_passed_over(options["sources"], SUFFIXES)
    _restock(image_scenes, gives="rgb", **options)


@click.command()
@together(study_argument, _sources)
@click.option("--at-s", type=float, multiple=True, help="Cut a clip from here on. Repeatable.")
@click.option(
    "--clip-s", callback=_clip_length, default="all", metavar="SECONDS",
    help="Cut clips of this length.",
)  # fmt: skip
@together(_one_modality, _placing)
def clips(**options: Any) -> None:
    """Video files as clips that play, whole or cut, in one modality."""
    from gazelab.stimuli.video.clip_scenes import clip_scenes
    from gazelab.stimuli.video.container import SUFFIXES

    _echo_passed_over(options["sources"], SUFFIXES, "MP4 (H.264)")
    _restock(clip_scenes, gives="rgb", **options)


@click.command()
@study_argument
@click.argument("rgb_source", metavar="RGB_FOLDER", type=existing_folder)
@click.argument("event_source", metavar="[EVENT_FOLDER]", type=existing_folder, required=False)
@click.option("--stretch", is_flag=True, help="The two show the same view at different sizes.")
@together(_sensor, _style, _two_modalities, _placing)
def pairs(**options: Any) -> None:
    """Photographs with your own event frames or recordings.

    A pair has one name in two folders, or lies in one folder as NAME_rgb and NAME_event.
    """
    from gazelab.stimuli.images import SUFFIXES
    from gazelab.stimuli.pictures import PARTNER_SUFFIXES, pair_scenes

    rgb, events = options["rgb_source"], options["event_source"] or options["rgb_source"]
    if not events.samefile(rgb):
        _echo_passed_over([rgb], SUFFIXES)
    _echo_passed_over([events], PARTNER_SUFFIXES)
    _restock(pair_scenes, **options)


@click.command()
@study_argument
@click.argument("download", type=existing_folder)
@click.option(
    "--frame", "frames", multiple=True, metavar="SEQUENCE:N", help="Take this frame. Repeatable."
)
@together(_count, _clip)
@click.option("--seed", default=0, show_default=True, help="Another seed picks other frames.")
@click.option("--depth-m", type=float, help="Align things at this distance, rather than far ones.")
@click.option("--warm-up-ms", default=500.0, show_default=True, help="Earlier events kept for RVT.")
@together(_style, _two_modalities, _placing)
def dsec(**options: Any) -> None:
    """DSEC frames or clips with their events, aligned by the calibration."""
    from gazelab.stimuli.dsec import dsec_scenes
    from gazelab.stimuli.dsec.download import find_sequences

    _restock(dsec_scenes, **options)
    for lack in find_sequences(options["download"])[1].values():
        click.echo(f"Not used: {lack}")


@click.command()
@together(study_argument, _sources, _count, _at, _clip, _style, _two_modalities, _placing)
def video(**options: Any) -> None:
    """Still frames or clips from ordinary video, each with simulated events.

    To show video as it is, see: gazelab stimuli clips --help
    """
    from gazelab.stimuli.video.container import FILM_SUFFIXES, SUFFIXES
    from gazelab.stimuli.video.stills import video_scenes

    suffixes = FILM_SUFFIXES if options["clip_s"] is None else SUFFIXES
    _echo_passed_over(options["sources"], suffixes, "MP4 (H.264)")
    _restock(video_scenes, **options)


@click.command()
@together(study_argument, _sources, _count, _at, _clip, _sensor, _style, _one_modality, _placing)
def events(**options: Any) -> None:
    """Event frames or clips from .raw, .dat, .aedat4 or .es recordings."""
    from gazelab.stimuli.event_files import SUFFIXES, event_file_scenes

    _echo_passed_over(options["sources"], SUFFIXES, "EVT 2, EVT 3 or AEDAT 4")
    _restock(event_file_scenes, gives="event", **options)


def _echo_passed_over(
    sources: Sequence[Path], suffixes: Collection[str], save_as: str = "PNG or JPEG"
) -> None:
    """Comes first, because it also explains an empty folder or a file with no partner."""
    from gazelab.stimuli.adding.source_files import passed_over

    for note in passed_over(sources, suffixes, save_as):
        click.secho(note, fg="yellow")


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
    from gazelab.stimuli.demo import COUNT
    from gazelab.stimuli.frames import FrameStyle
    from gazelab.study import Study
    from gazelab.study.shown_scenes import images_in_use

    opened = Study.open(study, check_images=False)
    in_use = images_in_use(opened.protocol)
    if options.get("clip_s", 0) is None and not no_fill:
        scenes = [opened.scenes.get(name) for name in {image.scene for image in in_use}]
        lengths_s = [scene.duration_s for scene in scenes if scene and scene.duration_s]
        if lengths_s and len(lengths_s) == len(scenes):
            options["clip_s"] = length_s = median_low(lengths_s)
            click.echo(f"The study shows clips, so --clip-s {length_s:g} is taken.")
    if gives:
        shown = {image.modality for image in in_use}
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
        if options["count"] and options["clip_s"] == float("inf"):
            raise click.UsageError("--clip-s all takes every recording whole. Leave --count out.")
        options["count"] = options["count"] or len({image.scene for image in in_use}) or COUNT
    with progress_bars() as progress:
        make = partial(source, progress=progress, **options)
        outcome = restock(
            study, make, fill=not no_fill, replace=replace, modalities=names, progress=progress
        )
    echo_outcome(outcome, "Added", subsets=not no_fill)


SOURCES: list[click.Command] = [photos, images, clips, pairs, dsec, video, events]
