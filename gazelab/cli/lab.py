"""Commands for the day in the lab."""

from __future__ import annotations

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import click

from gazelab.cli.common import (
    echo_table,
    progress_bars,
    quoted,
    renew_editor_schema,
    study_argument,
)
from gazelab.errors import GazelabError
from gazelab.experiment.trackers.registry import DEFAULT_TRACKER, TRACKERS

if TYPE_CHECKING:
    from gazelab.experiment.check import Finding
    from gazelab.experiment.lab import Lab
    from gazelab.protocols.schema.procedure import Question
    from gazelab.protocols.schema.protocol import Protocol
    from gazelab.study import Study

tracker_option = click.option(
    "--tracker",
    type=click.Choice(list(TRACKERS), case_sensitive=False),
    default=DEFAULT_TRACKER,
    show_default=True,
    help="Where the gaze comes from. With mouse, the pointer stands in for the eyes.",
)
unattended_option = click.option(
    "--unattended", is_flag=True, help="Answer every prompt, for the simulated tracker."
)


@click.command()
@study_argument
@click.option(
    "--files-only",
    is_flag=True,
    envvar="GAZELAB_FILES_ONLY",
    help="Open no window and look for no tracker.",
)
@click.option("--lab", is_flag=True, help="Fail if the screen or the tracker is absent.")
@tracker_option
def check(study: Path, files_only: bool, lab: bool, tracker: str) -> None:
    """Check the protocol, the stimuli and, where present, the screen and the tracker."""
    from gazelab.experiment import check
    from gazelab.protocols.cut_texts import cut_text_notes
    from gazelab.study import Study

    renew_editor_schema(study)
    click.echo(check.about() + "\n")
    opened = Study.open(study)
    if coverage := check.coverage(opened.protocol):
        echo_table(("Task", "Modality", "Scenes", "Seen by group"), coverage)
        click.echo()
    outcomes = [_echo_finding(finding) for finding in check.check_files(opened)]
    cut = cut_text_notes(opened.protocol_file)
    outcomes += (_echo_finding(check.Finding("Text", "note", note)) for note in cut)
    if opened.protocol.effects:
        outcomes += map(_echo_finding, _effect_findings(opened))
    if lab or not files_only:
        for part in (
            check.check_screen(opened.protocol),
            check.check_tracker(opened, tracker),
            check.check_markers(opened.protocol, tracker),
        ):
            outcomes += map(_echo_finding, part)
    outcomes += map(_echo_finding, check.check_playback(opened, on_screen=lab or not files_only))
    if failures := outcomes.count("failed") + lab * outcomes.count("absent"):
        raise GazelabError(f"{failures} of {len(outcomes)} checks failed.")
    whole = (
        (lab or not files_only) and "absent" not in outcomes and TRACKERS[tracker].gaze == "human"
    )
    click.echo("\nReady for a participant." if whole else "\nAll that was checked is in order.")


def _effect_findings(study: Study) -> Iterator[Finding]:
    from gazelab.analysis.effects.checks import effect_findings
    from gazelab.experiment.check import Finding

    try:
        mistakes, notes = effect_findings(study)
    except GazelabError as error:  # A session that cannot be read has been reported above.
        mistakes, notes = [], [f"not checked. {error}"]
    fine = "no mistake was found in their measures, areas, variables and levels"
    yield Finding("Effects", "failed" if mistakes else "ok", "\n".join(mistakes) or fine)
    yield from (Finding("Effects", "note", note) for note in notes)


def _echo_finding(finding: Finding) -> str:
    colour = {"ok": "green", "failed": "red"}.get(finding.outcome, "yellow")
    detail = finding.detail.replace("\n", "\n" + " " * 22)
    click.echo(f"{click.style(finding.outcome.ljust(6), colour)}  {finding.subject:<14}{detail}")
    return finding.outcome


@click.command()
@study_argument
@tracker_option
@unattended_option
def calibrate(study: Path, tracker: str, unattended: bool) -> None:
    """Position, calibrate and validate, with no trials. Nothing is stored."""
    from gazelab.experiment import lab
    from gazelab.experiment.quality.accuracy_and_precision import LABELS, figure
    from gazelab.experiment.quality.calibration_result import mean_quality
    from gazelab.study import Study

    with _one_interrupt():
        opened = Study.open(study, check_images=False)
        accepted = lab.calibrate(opened, _lab(tracker, unattended))
    if accepted is None:
        raise GazelabError("Stopped before a calibration was accepted.")
    measurements = accepted.attempt.measurements
    rows = [(f"V{each.point}", each.eye, each.quality) for each in measurements]
    rows += [("mean", eye, mean_quality(measurements, [eye])) for eye in accepted.eyes]
    echo_table(
        ("point", "eye", *LABELS.values()),
        ((point, eye, *map(figure, LABELS, quality)) for point, eye, quality in rows),
    )
    concerns = "; ".join(accepted.attempt.concerns(accepted.eyes, opened.protocol.calibration))
    click.echo(f"Verdict ({tracker} tracker): {concerns or 'good'}")


@click.command()
@study_argument
@click.option(
    "--participant",
    required=True,
    metavar="ID",
    help="The participant's code, such as P01. Never use a name.",
)
@click.option("--group", help="The participant's group. By default, the least-filled one.")
@tracker_option
@click.option("--resume", is_flag=True, help="Go on with a session that was cut short.")
@click.option(
    "--answer",
    "answers",
    multiple=True,
    metavar="QUESTION=TEXT",
    help="Answer one of the protocol's questions, as in age=24. Repeatable.",
)
@click.option(
    "--despite-changes",
    is_flag=True,
    help="Record although the protocol or the images have changed since earlier sessions.",
)
@unattended_option
def run(
    study: Path,
    participant: str,
    group: str | None,
    tracker: str,
    resume: bool,
    answers: tuple[str, ...],
    despite_changes: bool,
    unattended: bool,
) -> None:
    """Run one participant's session."""
    from gazelab.experiment import lab
    from gazelab.experiment.clip_checks import duration_notes
    from gazelab.experiment.session.questions import read_answers
    from gazelab.experiment.session.sitting_plan import SittingPlan
    from gazelab.protocols.cut_texts import cut_text_notes
    from gazelab.study import Study
    from gazelab.study.shown_scenes import clip_lengths

    opened = Study.open(study)
    typed = {name: text for name, _, text in (answer.partition("=") for answer in answers)}
    given = read_answers(opened.protocol.questions, typed, "--answer")
    again = (
        f'gazelab run {quoted(study)} --participant "{participant}" --tracker {tracker} --resume'
    ) + " --unattended" * unattended

    def announce(plan: SittingPlan) -> None:
        whose = "whose group follows the answers" if lab.undecided(plan) else f"group {plan.group}"
        click.echo(f"Participant {plan.participant}, {whose}.")
        for note in (*duration_notes(opened), *cut_text_notes(opened.protocol_file)):
            click.echo(note)
        if plan.source == "mouse":
            click.echo("The pointer is the eye: follow the dots and the cross with it.")
        if not (plan.earlier or unattended) and plan.protocol.questions.keys() - given:
            click.echo("Consent comes first. The window then closes for the questions, here.")

    def ask(question: Question, optional: bool) -> str:
        try:
            return _ask(question, optional)
        except click.Abort:
            raise GazelabError(
                "A question was left open. The consent and the earlier answers are kept. A script "
                f"can answer each with --answer QUESTION=TEXT. Go on with: {again}"
            ) from None

    if clip_lengths(opened) and not resume:
        click.echo("Every frame of the clips is checked first.")
    try:
        with _one_interrupt():
            folder = lab.run(
                opened,
                participant,
                _lab(tracker, unattended),
                group=group,
                resume=resume,
                despite_changes=despite_changes,
                answers=given,
                ask=None if unattended else ask,
                announce=announce,
                made_room=lambda: not unattended and lab.made_room_in_terminal(),
            )
    except KeyboardInterrupt:
        folder = opened.sessions_folder / participant
        if not folder.is_dir():
            raise
    except Exception as error:
        if not isinstance(error, GazelabError) and (opened.sessions_folder / participant).is_dir():
            click.echo(f"The session failed. What it recorded is kept. Go on with: {again}")
        raise
    if folder is None:
        click.echo("No consent was given, so nothing was stored.")
    elif not _echo_verdict(folder, opened.protocol):
        raise GazelabError(
            f"The session was cut short. What it recorded is kept. Go on with: {again}"
        )


def _lab(tracker: str, unattended: bool) -> Lab:
    """This computer's equipment, or that which a calling program gave as `main(obj=Lab(...))`."""
    from dataclasses import replace

    from gazelab.experiment.lab import Lab

    given = click.get_current_context().ensure_object(Lab)
    return replace(given, tracker=tracker, unattended=unattended)


def _ask(question: Question, optional: bool) -> str:
    from gazelab.experiment.session.questions import read_answer

    skip, default = ("Enter skips", "") if optional else ("decides the group", None)
    text = f"{question.text} ({'/'.join(question.options) or question.kind}; {skip})"
    while True:
        try:
            answer = read_answer(question, click.prompt(text, default=default, show_default=False))
            if answer or optional:
                return answer
        except GazelabError as error:
            click.echo(error)


def _echo_verdict(folder: Path, protocol: Protocol) -> bool:
    """Print how the session went, and give whether it is complete."""
    from gazelab.experiment.quality.accuracy_and_precision import figure
    from gazelab.session.folder import Session
    from gazelab.session.quality import session_quality

    session = Session.open(folder)
    info, quality = session.info, session_quality(session, protocol)
    closing = next((e for e in session.events if e["event"] == "closing_validation"), {})
    figures = {
        "participant": info.participant,
        "gaze": info.source,
        "trials": f"{quality.finished_trials} of {quality.planned_trials}",
        "accuracy": figure("deg", quality.accuracy_deg),
        "at the end": figure("deg", closing.get("accuracy_deg")),
        "drift": figure("deg", quality.drift_deg),
        "loss": figure("loss_percent", quality.loss_percent),
        "late frames": sum(shown.late_frames or 0 for _, shown in session.presentations),
    }
    if played := quality.playback:
        figures["clip frames"] = f"{played.dropped} dropped, {played.delayed} late"
    echo_table(list(figures), [list(figures.values())])
    click.secho(f"Verdict: {quality.verdict}", fg="yellow" if quality.concerns else "green")
    return info.status == "complete"


@contextmanager
def _one_interrupt() -> Iterator[None]:
    """Take each request to end as Ctrl-C, and only the first, so that the files get closed."""
    names = "SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK"
    numbers = [getattr(signal, name) for name in names if hasattr(signal, name)]

    def interrupt(*_: object) -> None:
        for number in numbers:
            signal.signal(number, signal.SIG_IGN)
        raise KeyboardInterrupt

    before = {number: signal.signal(number, interrupt) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@click.command()
@study_argument
@click.option(
    "--participants",
    type=click.IntRange(1, 10_000),
    required=True,
    help="How many participants to simulate, such as 12.",
)
@click.option("--seed", type=int, default=0, help="The same seed gives the same gaze.")
def simulate(study: Path, participants: int, seed: int) -> None:
    """Add simulated sessions, with no display or tracker."""
    from gazelab.experiment.simulate import simulate
    from gazelab.study import Study

    with progress_bars() as progress:
        folders = simulate(Study.open(study), participants, seed=seed, progress=progress)
    names = " to ".join(dict.fromkeys([folders[0].name, folders[-1].name]))
    # Without --gaze, any human or mouse session would be analysed in their place.
    click.echo(f"Simulated {names}. Next: gazelab analyze {quoted(study)} --gaze simulated")


COMMANDS: list[click.Command] = [check, calibrate, run, simulate]
