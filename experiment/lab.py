"""Running and calibrating on real screens."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Literal

from frozendict import frozendict

from gazelab.errors import GazelabError, ProblemsError
from gazelab.experiment.calibration.routine import Accepted
from gazelab.experiment.check import (
    area_problem,
    disk_problem,
    image_problems,
    unlike_earlier,
)
from gazelab.experiment.displays.display import WrongScreenError
from gazelab.experiment.displays.psychopy import open_display, psychopy_version
from gazelab.experiment.loop.frame_loop import FrameLoop, Stopped
from gazelab.experiment.recorder import UnsavedError
from gazelab.experiment.session.conductor import Conductor
from gazelab.experiment.session.sitting import (
    SittingPlan,
    enrol,
    plan_new,
    plan_resume,
    record,
    save_late,
    store_answers,
)
from gazelab.experiment.simulate import autopilot
from gazelab.experiment.simulation.observer import look_over
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.experiment.trackers.gaze_source import Tracker
from gazelab.experiment.trackers.mouse import MouseTracker
from gazelab.experiment.trackers.tobii import TobiiTracker
from gazelab.files import ID_RULE, is_id
from gazelab.protocols.schema.procedure import Question
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.folder import Session
from gazelab.session.info import Source
from gazelab.store.locks import locked
from gazelab.study import Study

TrackerName = Literal["tobii", "simulated", "mouse"]
SOURCES: dict[TrackerName, Source] = {"tobii": "human", "simulated": "simulated", "mouse": "mouse"}


def run(
    study: Study,
    participant: str,
    *,
    tracker: TrackerName = "tobii",
    group: str | None = None,
    resume: bool = False,
    unattended: bool = False,
    despite_changes: bool = False,
    answers: Mapping[str, str] = frozendict(),
    ask: Callable[[Question], str] | None = None,
    announce: Callable[[SittingPlan], None] = lambda plan: None,
    made_room: Callable[[], bool] = lambda: False,
) -> Path | None:
    """Run one sitting and give the session's folder, or None if the participant did not consent.

    `announce` is called once the study and the tracker are known to be in order. `ask` is called
    for each question that `answers` leaves open: after consent, and with the windows closed, as
    they would cover the terminal. If the disk refuses the end of the recording, `made_room` is
    called once the windows have closed, and gives whether to try again.
    """
    source = SOURCES[tracker]
    if not is_id(participant):
        raise GazelabError(f"{participant!r} cannot be a participant's id. {ID_RULE}")

    def planned() -> SittingPlan:
        if resume:
            return plan_resume(study, participant, source)
        plan = plan_new(study, participant, source, group, secrets.randbits(32))
        return replace(plan, answers=answers)

    with locked(planned().folder):
        plan = planned()  # Again, now that no other command can change the session.
        if group not in (None, plan.group):
            raise GazelabError(f"{participant} began in group {plan.group}. Leave out --group.")
        problems = [
            *filter(None, [disk_problem(study.folder, plan.protocol)]),
            *image_problems(study, plan.protocol.cells(plan.group)),
        ]
        if not resume and not despite_changes and source == "human":
            problems += unlike_earlier(study)
        if problems:
            raise ProblemsError(problems)
        try:
            device = _open_tracker(tracker, study, plan.protocol, plan.seed, unattended)
            if isinstance(device, SimulatedTracker):
                look_over(plan.stimuli(), study.scenes)
            announce(plan)
            questions = _open_questions(plan, answers) if ask else {}
            if resume:
                store_answers(plan.folder, answers)
            elif questions:
                with _staged(plan.protocol, device, unattended) as loop:
                    if not enrol(plan, loop, _versions(device)):
                        return None
                plan = replace(plan, earlier=Session.open(plan.folder))
            if ask:
                for name, question in questions.items():  # One by one, so that a kill loses none.
                    store_answers(plan.folder, {name: ask(question)})
            with _staged(plan.protocol, device, unattended) as loop:
                return record(plan, loop, _versions(device))
        except UnsavedError as error:
            return save_late(plan, error, made_room)
        except WrongScreenError as error:
            if not resume:
                raise
            then = plan.protocol.screen
            raise GazelabError(
                f"{plan.participant} began on a screen of {then.width_px} x {then.height_px} "
                f"pixels and {then.width_mm:g} x {then.height_mm:g} mm, and can go on only on one "
                "like it, whatever protocol.yaml says now. Check screen.number, the display's "
                "resolution and the tracker's display setup."
            ) from error


def _open_questions(plan: SittingPlan, answers: Mapping[str, str]) -> dict[str, Question]:
    """None once a sitting has begun: what is unanswered by then was skipped."""
    if plan.earlier and plan.earlier.events:
        return {}
    answered = {*answers, *(plan.earlier.info.answers if plan.earlier else ())}
    return {name: each for name, each in plan.protocol.questions.items() if name not in answered}


def calibrate(
    study: Study, *, tracker: TrackerName = "tobii", unattended: bool = False
) -> Accepted | None:
    """Position, calibrate and validate, storing nothing. None if the operator stopped."""
    device = _open_tracker(tracker, study, study.protocol, secrets.randbits(32), unattended)
    with _staged(study.protocol, device, unattended) as loop:
        try:
            return Conductor(loop).calibrate()
        except Stopped:
            return None
        finally:
            device.stop()


def _open_tracker(
    name: TrackerName, study: Study, protocol: Protocol, seed: int, unattended: bool
) -> Tracker:
    if name == "simulated":
        return SimulatedTracker(protocol, study.scenes, seed)
    if unattended:
        raise GazelabError(
            "--unattended would give consent in a person's place. Use it with --tracker simulated."
        )
    if name == "mouse":
        return MouseTracker(protocol)
    tobii = TobiiTracker(protocol.tracker)
    if problem := area_problem(tobii.device, protocol):
        raise WrongScreenError(problem)
    return tobii


@contextmanager
def _staged(protocol: Protocol, tracker: Tracker, unattended: bool) -> Iterator[FrameLoop]:
    with open_display(protocol, tracker.now_us) as display:
        if isinstance(tracker, MouseTracker):
            display.window.show_pointer()
            tracker.pointer_px = lambda: display.window.pointer_px
        pilot = None
        if unattended and isinstance(tracker, SimulatedTracker):
            pilot = autopilot(tracker.observer)
        yield FrameLoop(protocol, display, tracker, pilot)


def _versions(tracker: Tracker) -> dict[str, str]:
    versions = {"psychopy": psychopy_version()}
    if isinstance(tracker, TobiiTracker):
        versions["tobii_research"] = tracker.sdk_version
    return versions
