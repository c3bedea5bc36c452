"""The command that writes videos with gaze over the scenes."""

from pathlib import Path
from typing import Any

import click

from gazelab.cli.common import progress_bars, study_argument


@click.command("export-video")
@study_argument
@click.argument("scenes", metavar="[SCENE]...", nargs=-1)
@click.option("--heatmap", is_flag=True, help="A heatmap in place of each viewer's ring.")
@click.option("--areas", is_flag=True, help="Also draw the areas of interest.")
@click.option("--task", help="Only this task.")
@click.option("--modality", help="Only this modality.")
@click.option(
    "--where", metavar="NAME=VALUE", multiple=True, help="Only such trials, as in group=A."
)
@click.option("--participant", metavar="ID", help="A video for each of this person's trials.")
@click.option("--trial", type=click.IntRange(1), help="Only this trial of that person.")
@click.option("--with-excluded", is_flag=True, help="Also the trials that the analysis leaves out.")
@click.option(
    "--gaze",
    type=click.Choice(["human", "simulated", "mouse"], case_sensitive=False),
    help="Which sessions.  [default: the human ones, if any]",
)
@click.option(
    "--out",
    "folder",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    help="A folder for the videos.  [default: STUDY/results/videos]",
)
def export_video(
    study: Path, task: str | None, modality: str | None, where: tuple[str, ...], **options: Any
) -> None:
    """Write videos of the scenes with the viewers' gaze, or a heatmap, over them.

    Each scene gets one for each task and modality. Without a SCENE, all scenes do.
    """
    from gazelab.analysis.replay.video_export import export_videos

    pairs = [("task", task), ("modality", modality)]
    for pair in where:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not NAME=VALUE.", param_hint="--where")
        pairs.append((name.strip(), value.strip()))
    wanted: dict[str, str] = {}
    for name, given in pairs:
        if given is not None and wanted.setdefault(name, given) != given:
            raise click.UsageError(f"A trial has one {name}. Run the command once for each.")
    with progress_bars() as progress:
        exported = export_videos(study, where=wanted, progress=progress, **options)
    for note in exported.notes:
        click.echo(note)
    count = len(exported.files)
    click.echo(
        f"Wrote {exported.files[0] if count == 1 else f'{count} videos to {exported.folder}'}"
    )


COMMANDS: list[click.Command] = [export_video]
