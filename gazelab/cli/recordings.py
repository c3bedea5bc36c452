"""Commands for gaze that comes from, or goes to, other programs."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, get_args

import click

from gazelab.cli.common import (
    echo_table,
    existing_file,
    existing_folder,
    progress_bars,
    quoted,
    study_argument,
    together,
)
from gazelab.errors import listing
from gazelab.protocols.schema.methods import LARGEST_IGNORED_DEG, FixationMethod, FixationStart

_gaze_path = click.Path(exists=True, path_type=Path)
_BLANK = r"(.+=)?(NAME|ID|UNIT|FOLDER|TASK|GROUP|PHASE|WIDTHxHEIGHT|DISTANCE|COORDINATES|PLACEMENT)"


class _Asking(click.Command):
    """Follows the questions about a file with the command as it was typed, and their options."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        ctx.meta["typed"] = list(args)
        return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        from gazelab.analysis.readers.questions import OptionsNeededError

        try:
            return super().invoke(ctx)
        except OptionsNeededError as error:
            typed = ctx.meta["typed"]
            end = typed.index("--") if "--" in typed else len(typed)
            words = map(quoted, [*typed[:end], *error.words, *typed[end:]])
            blanks = [word for word in error.words if re.fullmatch(_BLANK, word)]
            fill = f", with your own {listing(dict.fromkeys(blanks))}" if blanks else ""
            raise click.ClickException(
                f"{error}\n\nRun it again like this{fill}:\n  gazelab {self.name} {' '.join(words)}"
            ) from error


def _size(
    ctx: click.Context, option: click.Parameter, text: str | None
) -> tuple[float, ...] | None:
    if text is None:
        return None
    if not (found := re.fullmatch(r"\s*(\d+(?:[.,]\d+)?)\s*[xX×*]\s*(\d+(?:[.,]\d+)?)\s*", text)):
        raise click.BadParameter(f"found {text}. Write width x height, such as 1920x1080.")
    return tuple(float(number.replace(",", ".")) for number in found.groups())


def _pairs(ctx: click.Context, option: click.Parameter, texts: Iterable[str]) -> dict[str, str]:
    if bad := [text for text in texts if "=" not in text]:
        raise click.BadParameter(f"found {bad[0]}. Write {option.metavar}.")
    pairs: dict[str, str] = {}
    for key, _, value in (map(str.strip, text.partition("=")) for text in texts):
        if pairs.setdefault(key, value) != value:
            raise click.BadParameter(f"found {key}={pairs[key]} and {key}={value}. Give one.")
    return pairs


def _groups(ctx: click.Context, option: click.Parameter, texts: tuple[str, ...]) -> object:
    return texts[0] if len(texts) == 1 and "=" not in texts[0] else _pairs(ctx, option, texts)


# What a file may not say about itself.
_reading_options = together(
    click.option(
        "--screen-px",
        metavar="WxH",
        callback=_size,
        help="The screen's resolution, such as 1920x1080.",
    ),
    click.option(
        "--screen-mm",
        metavar="WxH",
        callback=_size,
        help="The screen's width and height without its frame, such as 528x297.",
    ),
    click.option(
        "--distance-mm", type=float, help="The distance from the eyes to the screen, such as 650."
    ),
    click.option("--time-unit", metavar="s|ms|us|ns", help="The unit of the file's times."),
    click.option(
        "--coordinates",
        metavar="NAME",
        help="The positions' unit and origin: px, share, mm, px-from-centre, "
        "px-from-bottom, share-from-bottom, image-px, or psychopy-pix, -norm, -height, "
        "-cm or -deg.",
    ),
    click.option(
        "--column",
        "columns",
        metavar="ROLE=HEADER",
        multiple=True,
        callback=_pairs,
        help="A table's column for time, x, y, valid, duration, participant, stimulus, ... "
        "ROLE= ignores one.",
    ),
    click.option(
        "--accept-doubtful",
        is_flag=True,
        help="Go on with gaze that is mostly off the screen or on one value, or has an odd rate.",
    ),
)


def _echo_notes(notes: Iterable[str]) -> None:
    for note in dict.fromkeys(notes):
        click.echo(f"Note: {note}", err=True)


@click.command("import", cls=_Asking)
@study_argument
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=_gaze_path)
@click.option(
    "--images", type=existing_folder, help="The folder of the images and clips that were shown."
)
@_reading_options
@click.option(
    "--placement",
    metavar="fit|centre|fill|L,T,W,H",
    help="Where the images lay: as large as fits, pixel for pixel, stretched, or at this left, "
    "top, width and height in pixels.",
)
@click.option(
    "--participant", metavar="ID", help="Whose gaze it is.  [default: as in the file, or its name]"
)
@click.option(
    "--group",
    metavar="[ID=]GROUP",
    multiple=True,
    callback=_groups,
    help="Everyone's group, or one participant's.",
)
@click.option("--task", help="The task of all of these trials.")
@click.option(
    "--media",
    metavar="NAME=SCENE[:MODALITY]",
    multiple=True,
    callback=_pairs,
    help="The scene that a stimulus is.",
)
@click.option(
    "--image",
    metavar="NAME",
    help="The one image that was shown throughout, or {VARIABLE} for that of each trial.",
)
@click.option("--no-images", is_flag=True, help="Keep the trials without images, as for the pupil.")
@click.option(
    "--variable",
    "variables",
    metavar="HEADER",
    multiple=True,
    help="A column that describes trials.",
)
@click.option(
    "--pupil-unit",
    metavar="mm|diameter_au|area_au",
    help="The pupil's unit, if the file does not say it. au is the tracker's own unit.",
)
@click.option("--trials", type=existing_file, help="A table of stimulus, onset_ms and offset_ms.")
@click.option(
    "--onset-message",
    default="onset_{image}",
    show_default=True,
    help="The message that starts a trial. A * stands for any text.",
)
@click.option(
    "--offset-message",
    default="offset_{image}",
    show_default=True,
    help="The message that ends a trial.",
)
@click.option(
    "--replace", is_flag=True, help="Drop what was imported for these participants before."
)
@click.option(
    "--dry-run", is_flag=True, help="Print what would be read and how, and write nothing."
)
def import_(study: Path, files: tuple[Path, ...], **options: Any) -> None:
    """Bring in gaze recorded elsewhere.

    Reads the files of Tobii, EyeLink, Gazepoint, SMI and Pupil Labs, of PsychoPy, Titta, PyGaze,
    OpenSesame and E-Prime, BIDS datasets, and plain tables of samples or fixations. If STUDY does
    not exist, it is made from the files and --images. Give no other options at first: whatever a
    file does not say is asked for.
    """
    from gazelab.analysis.importing import import_recordings
    from gazelab.analysis.importing.preview import described
    from gazelab.session.imported import screen_of

    with progress_bars() as progress:
        imported = import_recordings(study, files, progress=progress, **options)
    _echo_notes(imported.notes)
    for recording in imported.recordings:
        echo_table(("File", recording.where), described(recording))
        click.echo()
    rows = []
    for session in imported.sessions:
        info, screen = session.info, session.info.screen
        distances = (f"{screen_of(session, t.run).distance_mm:.0f}" for t in session.trials)
        geometry = (
            f"{screen.width_px}x{screen.height_px} px, {screen.width_mm:.0f}x"
            f"{screen.height_mm:.0f} mm, at {listing(dict.fromkeys(distances), 4)} mm"
        )
        rows.append((info.participant, info.group, info.source, len(session.trials), geometry))
    if rows:
        echo_table(("participant", "group", "gaze", "trials", "screen"), rows)
    if imported.unchanged:
        click.echo(
            f"Imported before, and left as they are: {', '.join(imported.unchanged)}. "
            "To import them with other options, add --replace."
        )
    if options["dry_run"]:
        click.echo("Nothing was written. To import, leave out --dry-run.")
        return
    sources = sorted({session.info.source for session in imported.sessions})
    gaze = f" --gaze {sources[0]}" if sources and "human" not in sources else ""
    click.echo(f"Next: gazelab analyze {quoted(study)}{gaze}")


@click.command(cls=_Asking)
@click.argument("file", type=_gaze_path)
@click.option(
    "--method",
    type=click.Choice(get_args(FixationMethod), case_sensitive=False),
    default="adaptive",
    show_default=True,
    help="How fixations are found. See docs/fixations.md.",
)
@click.option(
    "--start",
    type=click.Choice(get_args(FixationStart), case_sensitive=False),
    default="settled",
    show_default=True,
    help="With landing, a fixation takes in the wobble after its saccade.",
)
@click.option(
    "--min-saccade-deg",
    type=click.FloatRange(0, LARGEST_IGNORED_DEG),
    default=0,
    help="Join the fixations on both sides of a smaller saccade.",
)
@click.option(
    "--pursuit", is_flag=True, help="Tell smooth pursuit from fixation, for gaze on video."
)
@_reading_options
def fixations(
    file: Path,
    method: FixationMethod,
    start: FixationStart,
    min_saccade_deg: float,
    pursuit: bool,
    **hints: Any,
) -> None:
    """Print one gaze file's fixations as CSV.

    onset_s is on the file's own recording clock, and x_px and y_px count from the screen's top-left
    corner. FILE is anything that gazelab import reads, or a session's folder or gaze.tsv.
    """
    from gazelab.analysis.readers import fixations_of, read_recordings

    recordings = read_recordings(file, **hints)
    _echo_notes(note for recording in recordings for note in recording.notes)
    table = fixations_of(
        recordings, method=method, start=start, min_saccade_deg=min_saccade_deg, pursuit=pursuit
    )
    table = table.round(dict.fromkeys(table.columns, 2) | {"onset_s": 6, "duration_s": 6})
    click.echo(table.to_csv(index=False, lineterminator="\n"), nl=False)


@click.command()
@study_argument
@click.option(
    "--bids",
    metavar="DIR",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    help="A new or empty folder.",
)
@click.option(
    "--gaze",
    "source",
    type=click.Choice(["human", "simulated", "mouse"]),
    help="Which sessions.  [default: the human ones, if any]",
)
@click.option(
    "--identifying", is_flag=True, help="Also write names, dates, serial numbers and typed answers."
)
def export(study: Path, bids: Path, **options: Any) -> None:
    """Write a study as a BIDS dataset, with its images, calibration and participants.

    For videos of the gaze, see gazelab export-video.
    """
    from gazelab.analysis.bids import export_bids

    with progress_bars() as progress:
        exported = export_bids(study, bids, progress=progress, **options)
    _echo_notes(exported.notes)
    click.echo(f"Wrote {len(exported.subjects)} participants to {exported.folder}")


COMMANDS: list[click.Command] = [import_, fixations, export]
