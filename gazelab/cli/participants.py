"""Commands that look after the recorded participants."""

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gazelab.cli.common import echo_table, number, quoted, study_argument
from gazelab.errors import listing

if TYPE_CHECKING:
    from gazelab.status import StudyStatus
    from gazelab.study import Study

_participant_argument = click.argument("name", metavar="ID")


def _open(folder: Path) -> "Study":
    from gazelab.study import Study

    return Study.open(folder, check_images=False)


@click.command()
@study_argument
def status(study: Path) -> None:
    """Show who was recorded, how well, and what is missing."""
    from gazelab.errors import ProblemsError
    from gazelab.status import study_status

    opened = _open(study)
    found = study_status(opened)
    if found.sessions:
        _echo_sessions(found)
        _echo_coverage(found)
    else:
        click.echo(f"No session yet. Start with: gazelab run {quoted(study)} --participant P01")
    if found.problems:
        raise ProblemsError(found.problems)


def _echo_sessions(found: "StudyStatus") -> None:
    states = {"recording": "running or cut off", "stopped": "stopped", "complete": "complete"}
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
                states[info.status],
                f"{quality.finished_trials}/{quality.planned_trials}",
                number(quality.accuracy_deg),
                number(quality.drift_deg),
                number(quality.loss_percent, ".1f"),
                quality.verdict if info.excluded is None else f"excluded: {info.excluded}",
            )
            for info, quality in found.sessions
        ),
    )


def _echo_coverage(found: "StudyStatus") -> None:
    click.echo(f"\nThe {found.source} participants who are not excluded:\n")
    echo_table(
        ("Group", "Participants", ""),
        ((name, n, "next" * (name == found.next_group)) for name, n in found.groups.items()),
    )
    conditions: dict[tuple[str, str], dict[str, int]] = defaultdict(dict)
    for cell, viewers in found.viewers.items():
        conditions[cell.task, cell.modality][cell.scene] = viewers
    rows = []
    for condition, scenes in conditions.items():
        least, most = min(scenes.values()), max(scenes.values())
        fewest = sorted(scene for scene, viewers in scenes.items() if viewers == least < most)
        span = f"{least} to {most}" if fewest else least
        rows.append((*condition, len(scenes), span, listing(fewest, 5)))
    click.echo()
    echo_table(("Task", "Modality", "Scenes", "Viewers each", "Fewest"), rows)


@click.group()
def participant() -> None:
    """Exclude, rename or withdraw a participant."""


@participant.command()
@study_argument
@_participant_argument
@click.option("--reason", required=True, help="Shown in the report.")
def exclude(study: Path, name: str, reason: str) -> None:
    """Leave a participant out and reopen their slot. The data stays."""
    from gazelab import participants

    participants.exclude(_open(study), name, reason)
    click.echo(f"Excluded {name}. To update the results: gazelab analyze {quoted(study)}")


@participant.command()
@study_argument
@_participant_argument
def include(study: Path, name: str) -> None:
    """Undo an exclusion."""
    from gazelab import participants

    participants.include(_open(study), name)
    click.echo(f"Included {name}. To update the results: gazelab analyze {quoted(study)}")


@participant.command()
@study_argument
@_participant_argument
@click.argument("new_id")
def rename(study: Path, name: str, new_id: str) -> None:
    """Give a participant another id. This deletes results/, which holds the old one."""
    from gazelab import participants

    participants.rename(_open(study), name, new_id)
    click.echo(f"{name} is now {new_id}. To remake the results: gazelab analyze {quoted(study)}")


@participant.command()
@study_argument
@_participant_argument
@click.option("--yes", is_flag=True, help="Do not ask for confirmation.")
def withdraw(study: Path, name: str, yes: bool) -> None:
    """Delete a participant's recording for good, and the results made from it."""
    from gazelab import participants

    opened = _open(study)
    folder = participants.find_session(opened, name)
    if not yes:
        click.confirm(f"Delete {folder} and {opened.results_folder} for good?", abort=True)
    participants.withdraw(opened, folder.name)
    click.echo(
        f"Deleted {folder} and the results. Backups, exports and imported originals outside the "
        f"study are yours to delete. To remake the results: gazelab analyze {quoted(study)}"
    )


COMMANDS: list[click.Command] = [status, participant]
