"""Commands that look after the recorded participants."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gazelab.cli.common import analyze_command, echo_table, number, quoted, study_argument
from gazelab.errors import listing

if TYPE_CHECKING:
    from gazelab.study import Study
    from gazelab.study.participants import Erased
    from gazelab.study.status import StudyStatus

_participant_argument = click.argument("name", metavar="ID")
_trial_option = click.option(
    "--trial",
    "trials",
    type=int,
    multiple=True,
    metavar="NUMBER",
    help="Only this trial, numbered as in trials.csv. Repeat it for several.",
)


def _open(folder: Path) -> "Study":
    from gazelab.study import Study

    return Study.open(folder, check_images=False)


@click.command()
@study_argument
@click.option(
    "--worst",
    type=click.IntRange(1),
    metavar="N",
    help="List instead the N trials with the most loss, drift and inaccuracy.",
)
def status(study: Path, worst: int | None) -> None:
    """Show who was recorded, how well, and what is missing."""
    from gazelab.errors import ProblemsError
    from gazelab.study.status import study_status

    opened = _open(study)
    if worst:
        _echo_worst(opened, worst)
        return
    found = study_status(opened)
    if found.sessions:
        _echo_sessions(found)
        _echo_coverage(found)
    else:
        click.echo(f"No session yet. Start with: gazelab run {quoted(study)} --participant P01")
    for note in found.notes:
        click.echo(f"\n{note}")
    if found.without_areas and any(scene.all_areas for scene in opened.scenes.values()):
        click.echo(f"\nNo area is marked in {listing(found.without_areas, 5)}.")
    if found.results and found.results.changes:
        click.echo(" ".join(["\nThe results are out of date.", *found.results.changes]))
    if found.problems:
        raise ProblemsError(found.problems)


def _echo_worst(study: "Study", count: int) -> None:
    from gazelab.study.trial_list import worst_first

    echo_table(
        ("Participant", "Trial", "Scenes", "Accuracy °", "Drift °", "Loss %", ""),
        (
            (
                *(row.participant, row.trial, listing(row.scenes, 3)),
                *(number(row.accuracy_deg), number(row.drift_deg), number(row.loss_percent, ".1f")),
                f"excluded: {row.excluded}" if row.excluded else "interrupted" * row.interrupted,
            )
            for row in worst_first(study.sessions(), study.protocol.calibration)[:count]
        ),
    )


def _echo_sessions(found: "StudyStatus") -> None:
    from gazelab.study.status import STATES

    echo_table(
        (
            "Participant",
            "Group",
            "Gaze",
            "Session",
            "Trials",
            "Accuracy °",
            "Drift °",
            "Loss %",
            "Verdict",
        ),
        (
            (
                info.participant,
                info.group,
                info.source,
                STATES[info.status],
                f"{quality.finished_trials}/{quality.planned_trials}",
                number(quality.accuracy_deg),
                number(quality.drift_deg),
                number(quality.loss_percent, ".1f"),
                quality.verdict if info.excluded is None else f"excluded: {info.excluded}",
            )
            for info, quality in found.sessions
        ),
    )
    singly = [
        (info.participant, number, reason)
        for info, _ in found.sessions
        for number, reason in info.excluded_trials.items()
    ]
    if singly:
        click.echo()
        echo_table(("Participant", "Excluded trial", "Reason"), singly)


def _echo_coverage(found: "StudyStatus") -> None:
    click.echo(f"\nThe {found.source} participants who are not excluded:\n")
    echo_table(
        ("Group", "Participants", ""),
        ((name, n, "next" * (name == found.next_group)) for name, n in found.groups.items()),
    )
    rows = [
        (*condition, f"{least} to {most}" if fewest else least, listing(fewest, 5))
        for *condition, least, most, fewest in found.coverage
    ]
    if rows:
        click.echo()
        echo_table(("Task", "Modality", "Scenes", "Viewers each", "Fewest"), rows)


@click.group()
def participant() -> None:
    """Exclude a participant or some of their trials, or rename or withdraw them."""


@participant.command()
@study_argument
@_participant_argument
@click.option("--reason", required=True, help="Shown in the report.")
@_trial_option
def exclude(study: Path, name: str, reason: str, trials: tuple[int, ...]) -> None:
    """Leave a participant out and reopen their slot, or leave out single trials. The data stays."""
    from gazelab.study import participants

    source = participants.exclude(_open(study), name, reason, trials=trials).source
    _echo_changed("Excluded", name, trials, analyze_command(study, source))


def _echo_changed(verb: str, name: str, trials: Sequence[int], command: str) -> None:
    numbers = sorted(set(trials))
    some = f"trial{'s' * (len(numbers) > 1)} {listing(map(str, numbers))} of " * bool(trials)
    click.echo(f"{verb} {some}{name}. To update the results: {command}")


@participant.command()
@study_argument
@_participant_argument
@_trial_option
def include(study: Path, name: str, trials: tuple[int, ...]) -> None:
    """Undo an exclusion."""
    from gazelab.study import participants

    source = participants.include(_open(study), name, trials=trials).source
    _echo_changed("Included", name, trials, analyze_command(study, source))


@participant.command()
@study_argument
@_participant_argument
@click.argument("new_id")
def rename(study: Path, name: str, new_id: str) -> None:
    """Give a participant another id. This deletes the results, which hold the old one."""
    from gazelab.study import participants

    erased = participants.rename(_open(study), name, new_id)
    click.echo(f"{name} is now {new_id}.")
    _echo_erased(erased, study)


def _echo_erased(erased: "Erased", study: Path) -> None:
    _echo_paths("Deleted gazelab's files in:", erased.deleted)
    _echo_paths(
        "NOT deleted, because you wrote or changed them or they hold another recording. They may "
        "still identify this person, so look through them:",
        erased.left,
    )
    click.echo(
        "Backups, exports and imported originals outside the study are yours to look after. To "
        f"remake the results: gazelab analyze {quoted(study)}"
    )


def _echo_paths(title: str, paths: Sequence[Path]) -> None:
    if paths:
        click.echo("\n  ".join([title, *map(str, paths)]))


@participant.command()
@study_argument
@_participant_argument
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
def withdraw(study: Path, name: str, yes: bool) -> None:
    """Delete a participant's recording for good, with its copies and all that was made from it."""
    from gazelab.study import participants
    from gazelab.study.withdrawal import traces_of

    opened = _open(study)
    folder = participants.find_session(opened, name)
    if not yes:
        traces = traces_of(opened, folder)
        _echo_paths(f"The recording of {traces.participant} is in:", traces.sessions)
        _echo_paths("Results and exports are in:", traces.derived)
        click.confirm("Delete all of these for good?", abort=True)
    _echo_erased(participants.withdraw(opened, folder.name), study)


@click.command("correct-screen")
@study_argument
@click.argument("names", metavar="[ID]...", nargs=-1)
def correct_screen(study: Path, names: tuple[str, ...]) -> None:
    """Give recorded sessions the screen size and distance that the protocol has now.

    Use it when these were mistyped. Without an ID it corrects every session that differs. Each
    keeps what it said before.
    """
    from gazelab.study import participants

    corrected = participants.correct_screen(_open(study), names)
    if not corrected:
        click.echo("No recorded session differs from the protocol's screen.")
        return
    lengths = "{0.width_mm:g}x{0.height_mm:g} mm at {0.distance_mm:g} mm".format
    echo_table(
        ("Participant", "Was", "Is"), ((who, lengths(a), lengths(b)) for who, a, b in corrected)
    )
    click.echo(f"To update the results: gazelab analyze {quoted(study)}")


COMMANDS: list[click.Command] = [status, participant, correct_screen]
