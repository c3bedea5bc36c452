"""Running and calibrating on real screens."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import click

from gazelab.errors import GazelabError, ProblemsError
from gazelab.experiment.calibration.routine import Accepted
from gazelab.experiment.check import area_problem, disk_problem, image_problems, unlike_earlier
from gazelab.experiment.displays import psychopy
from gazelab.experiment.displays.display import Display, WrongScreenError
from gazelab.experiment.inputs.key_presses import Autopilot
from gazelab.experiment.loop.frame_loop import FrameLoop, Stopped, Waits
from gazelab.experiment.markers.sender import Markers, open_markers
from gazelab.experiment.recorder import UnsavedError
from gazelab.experiment.session.conductor import Conductor
from gazelab.experiment.session.sitting import enrol, record, save_late, store_answers
from gazelab.experiment.session.sitting_plan import (
    SittingPlan,
    check_has_tasks,
    plan_new,
    plan_resume,
    regrouped,
)
from gazelab.experiment.texts import text_problems, with_font
from gazelab.experiment.trackers.gaze_source import GazeSource
from gazelab.experiment.trackers.registry import DEFAULT_TRACKER, TRACKERS, trackers_of
from gazelab.files import check_id
from gazelab.protocols.assignment import deciding_questions
from gazelab.protocols.schema.procedure import Question
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.folder import Session
from gazelab.session.info import read_info
from gazelab.store.locks import locked
from gazelab.study import Study

OpenDisplay = Callable[[Protocol, Callable[[], int]], AbstractContextManager[Display]]
Ask = Callable[[Question, bool], str]
"""Gives the answer to a question, which may be left empty only if the flag says so."""
OpenLoop = Callable[[], AbstractContextManager[FrameLoop]]


@dataclass(frozen=True)
class Lab:
    """The equipment that sessions run on."""

    tracker: str = DEFAULT_TRACKER
    unattended: bool = False
    open_display: OpenDisplay = psychopy.open_display
    operator: Autopilot | None = None
    """A script that answers the prompts in a person's place."""
    waits: Waits = field(default_factory=Waits)

    def connect(self, protocol: Protocol, study: Study, seed: int) -> GazeSource:
        entry = TRACKERS[self.tracker]
        if self.unattended and entry.gaze != "simulated":
            raise GazelabError(
                "--unattended would give consent in a person's place. Use it with "
                f"{trackers_of('simulated')}."
            )
        tracker = entry.load().connect(protocol, study, seed)
        if problem := area_problem(tracker, protocol):
            raise WrongScreenError(problem)
        return tracker

    @contextmanager
    def open_loop(
        self, protocol: Protocol, tracker: GazeSource, markers: Markers | None = None
    ) -> Iterator[FrameLoop]:
        with self.open_display(protocol, tracker.now_us) as display:
            tracker.attach(display)
            autopilot = tracker.autopilot if self.unattended else self.operator
            yield FrameLoop(protocol, display, tracker, autopilot, self.waits, markers)


def run(
    study: Study,
    participant: str,
    lab: Lab,
    *,
    group: str | None,
    resume: bool,
    despite_changes: bool,
    answers: Mapping[str, str],
    ask: Ask | None,
    announce: Callable[[SittingPlan], None],
    made_room: Callable[[], bool],
) -> Path | None:
    """Run one sitting and give the session's folder, or None if the participant did not consent.

    `announce` is called once the study and the tracker are known to be in order, and again if the
    answers decide the group. `ask` is called for each question that `answers` leaves open: after
    consent, and with the windows closed, as they would cover the terminal. If the disk refuses the
    end of the recording, `made_room` is called once the windows have closed, and gives whether to
    try again.
    """
    check_has_tasks(study)
    with prepared(
        study,
        participant,
        lab,
        group=group,
        resume=resume,
        despite_changes=despite_changes,
        answers=answers,
    ) as (plan, tracker, open_loop):
        if not ask and (lacking := undecided(plan)):
            raise GazelabError(
                f"An answer decides the group. Give it with --answer {lacking[0]}=TEXT."
            )
        try:
            announce(plan)
            if not (ready := _consent_and_ask(plan, open_loop, ask)):
                return None
            if _awaits_group(ready):
                ready = regrouped(ready, keep=group is not None)
                _refuse_problems(ready, None, despite_changes)
                tracker.preview(ready.stimuli.values())
                announce(replace(ready, answers=read_info(ready.folder).answers))
            with open_loop() as loop:
                return record(plan := ready, loop)
        except UnsavedError as error:
            return save_late(plan, error, made_room)


@contextmanager
def prepared(
    study: Study,
    participant: str,
    lab: Lab,
    *,
    group: str | None,
    resume: bool,
    despite_changes: bool,
    answers: Mapping[str, str],
) -> Iterator[tuple[SittingPlan, GazeSource, OpenLoop]]:
    """A sitting with its folder held, its study in order and its devices connected."""
    source = TRACKERS[lab.tracker].gaze
    check_id(participant)

    def planned() -> SittingPlan:
        if resume:
            return plan_resume(study, participant, source)
        return plan_new(study, participant, source, group, secrets.randbits(32), answers)

    with locked(planned().folder):
        plan = replace(planned(), answers=answers)  # Again, now that nothing else can change it.
        _refuse_problems(plan, group, despite_changes)
        try:
            tracker = lab.connect(plan.protocol, study, plan.seed)
            tracker.preview(plan.stimuli.values())
            devices = study.protocol.markers  # Today's, even for a session that began with others.
            with open_markers(devices, tracker.now_us, simulated=source == "simulated") as markers:
                protocol = with_font(plan.protocol, study.folder)
                yield plan, tracker, partial(lab.open_loop, protocol, tracker, markers)
        except WrongScreenError as error:
            if resume:
                raise _not_the_first_screen(plan) from error
            raise


def made_room_in_terminal() -> bool:
    """Ask the operator to free some space for the end of a recording, and whether to try again."""
    click.echo("The end of the recording could not be saved to disk. It is now only in memory.")
    try:
        return click.confirm("Leave this terminal open and free some space. Try again?", True)
    except click.Abort:
        return False


def _refuse_problems(plan: SittingPlan, group: str | None, despite_changes: bool) -> None:
    if group not in (None, plan.group):
        raise GazelabError(f"{plan.participant} began in group {plan.group}. Leave out --group.")
    # Clips take long to decode, and one who is resumed is waiting. Theirs were sound when the
    # session began, and their hashes show that they are the same.
    has_begun = bool(plan.earlier and plan.earlier.events)
    images = [image for image, each in plan.stimuli.items() if not (has_begun and each.timing)]
    problems = [
        *filter(None, [disk_problem(plan.study, plan.protocol)]),
        *image_problems(plan.study, images),
        *text_problems(plan.protocol, plan.study.folder),
    ]
    if not plan.earlier and not despite_changes and plan.source == "human":
        problems += unlike_earlier(plan.study)
    if problems:
        raise ProblemsError(problems)


def _consent_and_ask(plan: SittingPlan, open_loop: OpenLoop, ask: Ask | None) -> SittingPlan | None:
    """Ask the open questions in the terminal, after consent. None if that was not given."""
    if plan.earlier:
        store_answers(plan.folder, plan.answers)
    if ask and (questions := _open_questions(plan)):
        if not plan.earlier:
            with open_loop() as loop:
                if not enrol(plan, loop):
                    return None
            plan = replace(plan, earlier=Session.open(plan.folder))
        deciding = deciding_questions(plan.protocol.groups)
        for name, question in questions.items():  # One by one, so that a kill loses none.
            store_answers(plan.folder, {name: ask(question, name not in deciding)})
    return plan


def undecided(plan: SittingPlan) -> list[str]:
    """The open questions that the group follows."""
    return [n for n in deciding_questions(plan.protocol.groups) if n in _open_questions(plan)]


def _awaits_group(plan: SittingPlan) -> bool:
    """Whether the session was made before its answers were known, and has yet to begin."""
    return bool(
        plan.earlier and not plan.earlier.events and deciding_questions(plan.protocol.groups)
    )


def _open_questions(plan: SittingPlan) -> dict[str, Question]:
    """None once a sitting has begun: what is unanswered by then was skipped."""
    if plan.earlier and plan.earlier.events:
        return {}
    answered = {*plan.answers, *(plan.earlier.info.answers if plan.earlier else ())}
    return {name: each for name, each in plan.protocol.questions.items() if name not in answered}


def _not_the_first_screen(plan: SittingPlan) -> GazelabError:
    then = plan.protocol.screen
    return GazelabError(
        f"{plan.participant} began on a screen of {then.width_px} x {then.height_px} pixels and "
        f"{then.width_mm:g} x {then.height_mm:g} mm, and can go on only on one like it, whatever "
        "protocol.yaml says now. Check screen.number, the display's resolution and the tracker's "
        "display setup."
    )


def calibrate(study: Study, lab: Lab) -> Accepted | None:
    """Position, calibrate and validate, storing nothing. None if the operator stopped."""
    if problems := text_problems(study.protocol, study.folder):
        raise ProblemsError(problems)
    tracker = lab.connect(study.protocol, study, secrets.randbits(32))
    with lab.open_loop(with_font(study.protocol, study.folder), tracker) as loop:
        try:
            return Conductor(loop).calibrate()
        except Stopped:
            return None
        finally:
            tracker.stop()
