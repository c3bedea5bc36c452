"""One sitting of a session, and the folder that it is recorded into."""

import platform
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path

from gazelab import __version__
from gazelab.experiment.loop.frame_loop import FrameLoop, Stopped
from gazelab.experiment.recorder import HEADER, Recorder, UnsavedError, cut_torn_line
from gazelab.experiment.session.conductor import Conductor
from gazelab.experiment.session.sitting_plan import SittingPlan
from gazelab.experiment.steps.running_trial import RunningTrial
from gazelab.experiment.steps.spoken_count import ask_count
from gazelab.files import sync
from gazelab.protocols.steps import CountStep
from gazelab.session.events import EVENTS_FILE
from gazelab.session.folder import PROTOCOL_FILE, Session, new_session
from gazelab.session.frames import FRAMES_FILE
from gazelab.session.gaze import GAZE_FILE
from gazelab.session.info import SessionInfo, read_info, write_info

_RECORDING = {
    "human": "recording_gaze",
    "simulated": "recording_simulated",
    "mouse": "recording_mouse",
}


def enrol(plan: SittingPlan, loop: FrameLoop) -> bool:
    """Ask for consent, and give whether it was given. Only then is the session's folder made."""
    with suppress(Stopped):
        if Conductor(loop).consents():
            _create(plan, loop)
            return True
    return False


def record(plan: SittingPlan, loop: FrameLoop) -> Path | None:
    """Run a sitting and give its folder, or None if the participant did not consent.

    No gaze is asked of the tracker before consent. The caller holds the folder's lock.
    Whatever is raised, all that was recorded is on disk.
    """
    conductor, shown = Conductor(loop), trials_begun(plan.earlier) if plan.earlier else 0
    if not plan.earlier and not enrol(plan, loop):
        return None
    loop.tracker.plays(plan.group, read_info(plan.folder).answers)
    with suppress(Stopped):
        with recording(plan, loop):
            if plan.earlier and _owes_count(plan, plan.earlier):
                last = plan.trials[shown - 1]
                ask_count(RunningTrial(loop, shown, last, plan.placed), last.steps[-1].name)
            for trial in plan.earlier.trials if plan.earlier else ():
                for response in (each for each in trial.responses if each.by == "participant"):
                    loop.status.note_response(response, practice=trial.practice)
            conductor.run_trials(plan, shown)
            conductor.finish()
        conductor.debrief()
    return plan.folder


def _versions(loop: FrameLoop) -> dict[str, str]:
    own = {"gazelab": __version__, "python": platform.python_version()}
    return {**own, **loop.display.versions, **loop.tracker.versions}


def trials_begun(session: Session) -> int:
    return max((trial.number for trial in session.trials), default=0)


def _owes_count(plan: SittingPlan, session: Session) -> bool:
    """Whether the last trial's images ran to their end, and the sitting ended before its count."""
    from_last = plan.trials[trials_begun(session) - 1 :]
    for trial, planned in zip(session.trials[-1:], from_last, strict=False):
        whole = len(trial.presentations) >= len(planned.images) and not trial.interrupted
        counts = sum(isinstance(step, CountStep) for step in planned.steps)
        given = sum(response.kind == "count" for response in trial.responses)
        return whole and given == counts - 1 and isinstance(planned.steps[-1], CountStep)
    return False


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _create(plan: SittingPlan, loop: FrameLoop) -> None:
    study = plan.study
    info = SessionInfo(
        participant=plan.participant,
        group=plan.group,
        source=plan.source,
        status="stopped",  # Until a sitting begins: the questions may come first.
        screen=loop.screen,
        device=loop.tracker.device,
        stimulus_hashes=study.stimulus_hashes(plan.stimuli),
        font_sha256=study.font_sha256(plan.protocol.font),
        seed=plan.seed,
        started=_now(),
        answers={name: text for name, text in plan.answers.items() if text},
        versions=_versions(loop),
    )
    with new_session(plan.folder.parent, info, study.protocol_file, plan.protocol.tables) as draft:
        for name, content in ((GAZE_FILE, HEADER.encode()), (PROTOCOL_FILE, plan.protocol_bytes)):
            if content:
                (draft / name).write_bytes(content)
                sync(draft / name)


@contextmanager
def recording(plan: SittingPlan, loop: FrameLoop) -> Iterator[None]:
    """Within it, samples and events are streamed to the session's folder."""
    folder = plan.folder
    events = plan.earlier.events if plan.earlier else []
    torn = {name: cut_torn_line(folder / name) for name in (GAZE_FILE, FRAMES_FILE, EVENTS_FILE)}
    run = 1 + max((e["run"] for e in events), default=0)
    loop.recorder = recorder = Recorder(folder, run, live=plan.draft is None)
    loop.status.recording, ending = _RECORDING[plan.source], "complete"
    try:
        loop.log(
            "sitting_started",
            clock=_now(),
            source=plan.source,
            device=loop.tracker.device.model_dump(),
            refresh_hz=loop.display.refresh_hz,
            versions=_versions(loop),
        )
        for name, text in torn.items():
            if text:
                loop.log("torn_line", file=name, text=text)
        recorder.save()  # The run's number is taken before any sample carries it.
        _update(folder, status="recording")
        loop.feed.record = recorder.samples
        if not events:
            loop.log("consent")
        yield
    except BaseException as error:
        # Only the kind of error: its text may hold a path, and so the participant's id.
        known = {Stopped: "escape", KeyboardInterrupt: "interrupt"}
        ending = known.get(type(error), f"error: {type(error).__name__}")
        raise
    finally:
        try:
            with suppress(Exception, KeyboardInterrupt):  # The window may be what has failed.
                loop.clear_screen()
            loop.tracker.stop()
        finally:
            loop.feed.record = loop.recorder = None
            loop.status.recording = ""
            recorder.event(loop.tracker.now_us(), "sitting_ended", cause=ending)
            recorder.close()
            _settle(plan)


def save_late(plan: SittingPlan, error: UnsavedError, made_room: Callable[[], bool]) -> Path:
    """Write what a full disk refused, for as long as the operator is willing to try."""
    while made_room():
        with suppress(UnsavedError):
            error.retry()
            _settle(plan)
            return plan.folder
    raise error


def _settle(plan: SittingPlan) -> None:
    session = Session.open(plan.folder)
    done = trials_begun(session) == len(plan.trials) and not _owes_count(plan, session)
    if not plan.trials:  # Only the user's script knows how many it has.
        done = bool(session.events) and session.events[-1].get("cause") == "complete"
    rates_hz = {trial.stated_rate_hz for trial in session.trials} or {session.info.device.rate_hz}
    # With no one rate for all trials none is stated, and readers measure it.
    rate_hz = rates_hz.pop() if len(rates_hz) == 1 else None
    device = session.info.device.revised(rate_hz=rate_hz)
    _update(plan.folder, status="complete" if done else "stopped", device=device)


def store_answers(folder: Path, answers: Mapping[str, str]) -> None:
    """Add answers to a session. An empty one means that the participant did not say."""
    merged = {**read_info(folder).answers, **answers}
    _update(folder, answers={name: text for name, text in merged.items() if text})


def _update(folder: Path, **changes: object) -> None:
    write_info(folder, read_info(folder).revised(**changes))
