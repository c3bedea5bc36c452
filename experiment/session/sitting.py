"""One sitting of a session: who does what, and the folder that it is recorded into."""

import os
import platform
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from frozendict import frozendict

from gazelab import __version__
from gazelab.errors import GazelabError, listing, suggest
from gazelab.experiment.loop.frame_loop import FrameLoop, Stopped
from gazelab.experiment.recorder import HEADER, Recorder, UnsavedError, cut_torn_line
from gazelab.experiment.screens.views import Stimulus
from gazelab.experiment.session.conductor import Conductor
from gazelab.experiment.steps.trial import TrialKeys, ask_count
from gazelab.files import fold
from gazelab.protocols.schedule import schedule
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.events import EVENTS_FILE
from gazelab.session.folder import PROTOCOL_FILE, Session, new_session
from gazelab.session.gaze import GAZE_FILE
from gazelab.session.info import SessionInfo, Source, read_info, write_info
from gazelab.study import Study
from gazelab.study.edits import changed_images
from gazelab.study.groups import group_sizes, next_group


@dataclass(frozen=True)
class SittingPlan:
    """What a sitting is to do. `earlier` is the session that it goes on with, if any."""

    study: Study
    protocol: Protocol
    participant: str
    group: str
    seed: int
    answers: Mapping[str, str] = field(default_factory=dict)
    earlier: Session | None = None
    protocol_bytes: bytes | None = field(default=None, repr=False)
    """The file as it was read, in case it is edited while the participant reads the consent."""
    draft: Path | None = None
    """A folder to record in, for a session that joins the study only when it is whole."""

    @property
    def folder(self) -> Path:
        if self.earlier:
            return self.earlier.folder
        return (self.draft or self.study.sessions_folder) / self.participant

    def stimuli(self) -> list[Stimulus]:
        study, screen = self.study, self.protocol.screen
        return [
            Stimulus(
                cell,
                study.image_path(cell.scene, cell.modality),
                screen.geometry.place(
                    study.scenes[cell.scene].shape, enlarge=screen.enlarge_images
                ),
            )
            for cell in schedule(self.protocol, self.group, self.seed)
        ]


def plan_new(
    study: Study, participant: str, source: Source, group: str | None, seed: int
) -> SittingPlan:
    study.check_new_id(participant)
    groups = study.protocol.groups
    if group is None:
        group = next_group(
            study.protocol, group_sizes(study.protocol, (s.info for s in study.sessions()), source)
        )
    elif group not in groups:
        raise GazelabError(f"{study.protocol_file} has no group {group}. {suggest(group, groups)}")
    as_read = study.protocol_file.read_bytes()
    return SittingPlan(study, study.protocol, participant, group, seed, protocol_bytes=as_read)


def plan_resume(study: Study, participant: str, source: Source) -> SittingPlan:
    """Go on under the protocol that the session began with, on today's screens and tracker."""
    sessions = {fold(session.info.participant): session for session in study.sessions()}
    if not (session := sessions.get(fold(participant))):
        raise GazelabError(
            f"{study.sessions_folder} has no session of {participant} to resume. Check the id, or "
            "leave out --resume to begin one."
        )
    info = session.info
    if info.status == "complete" or info.seed is None:
        raise GazelabError(f"The session of {info.participant} is complete. Nothing is left to do.")
    if info.source != source:
        tracker = "tobii" if info.source == "human" else info.source
        raise GazelabError(
            f"The session of {info.participant} began with another kind of tracker. Resume it "
            f"with --tracker {tracker}."
        )
    if changed := changed_images(study, session, unseen_too=True):
        raise GazelabError(
            f"These images have changed since {info.participant} began: {listing(changed)}. Put "
            "the originals back, then resume."
        )
    then, now = session.protocol, study.protocol
    numbers = {"number": now.screen.number, "operator_number": now.screen.operator_number}
    equipment = {
        "screen": then.screen.model_copy(update=numbers),
        "tracker": then.tracker.model_copy(update={"serial": now.tracker.serial}),
    }
    protocol = then.model_copy(update=equipment)
    return SittingPlan(study, protocol, info.participant, info.group, info.seed, earlier=session)


def enrol(plan: SittingPlan, loop: FrameLoop, versions: Mapping[str, str] = frozendict()) -> bool:
    """Ask for consent, and give whether it was given. Only then is the session's folder made."""
    with suppress(Stopped):
        if Conductor(loop).consents():
            _create(plan, loop, _with_own(versions))
            return True
    return False


def record(
    plan: SittingPlan, loop: FrameLoop, versions: Mapping[str, str] = frozendict()
) -> Path | None:
    """Run a sitting and give its folder, or None if the participant did not consent.

    No gaze is asked of the tracker before consent. The caller holds the folder's lock.
    Whatever is raised, all that was recorded is on disk.
    """
    conductor, stimuli = Conductor(loop), plan.stimuli()
    if not plan.earlier and not enrol(plan, loop, versions):
        return None
    with suppress(Stopped):
        with _recording(plan, loop, _with_own(versions)):
            if not plan.earlier or not plan.earlier.events:
                loop.log("consent")
            elif uncounted := _uncounted(plan.earlier):
                ask_count(loop, uncounted, TrialKeys(loop.status))
            conductor.run_trials(stimuli, _shown(plan.earlier) if plan.earlier else 0)
            conductor.finish()
        conductor.debrief()
    return plan.folder


def _with_own(versions: Mapping[str, str]) -> dict[str, str]:
    return {"gazelab": __version__, "python": platform.python_version(), **versions}


def _shown(session: Session) -> int:
    return max((trial.number for trial in session.trials), default=0)


def _uncounted(session: Session) -> int | None:
    """The last trial, if it ran to its end and the sitting ended before its count was typed."""
    answered = {event["trial"] for event in session.events if event["event"] == "response"}
    for trial in session.trials[-1:]:
        counts = session.protocol.tasks[trial.cell.task].response == "count"
        if counts and not trial.interrupted and trial.number not in answered:
            return trial.number
    return None


def _now() -> str:
    return datetime.now().astimezone().isoformat(timespec="seconds")


def _create(plan: SittingPlan, loop: FrameLoop, versions: Mapping[str, str]) -> None:
    study = plan.study
    info = SessionInfo(
        participant=plan.participant,
        group=plan.group,
        source=loop.tracker.source,
        status="stopped",  # Until a sitting begins: the questions may come first.
        screen=loop.screen,
        device=loop.tracker.device,
        stimulus_hashes=study.stimulus_hashes(plan.protocol.cells(plan.group)),
        seed=plan.seed,
        started=_now(),
        answers={name: text for name, text in plan.answers.items() if text},
        versions=versions,
    )
    with new_session(plan.folder.parent, info, study.protocol_file) as draft:
        _write_synced(draft / GAZE_FILE, HEADER.encode())
        if plan.protocol_bytes:
            _write_synced(draft / PROTOCOL_FILE, plan.protocol_bytes)


def _write_synced(path: Path, content: bytes) -> None:
    with path.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


@contextmanager
def _recording(plan: SittingPlan, loop: FrameLoop, versions: Mapping[str, str]) -> Iterator[None]:
    folder = plan.folder
    events = plan.earlier.events if plan.earlier else []
    torn = {name: cut_torn_line(folder / name) for name in (GAZE_FILE, EVENTS_FILE)}
    loop.recorder = recorder = Recorder(folder, 1 + max((e["run"] for e in events), default=0))
    ending = "complete"
    try:
        loop.log(
            "sitting_started",
            clock=_now(),
            source=loop.tracker.source,
            device=loop.tracker.device.model_dump(),
            refresh_hz=loop.display.refresh_hz,
            versions=versions,
        )
        for name, text in torn.items():
            if text:
                loop.log("torn_line", file=name, text=text)
        recorder.save()  # The run's number is taken before any sample carries it.
        _update(folder, status="recording")
        loop.feed.record = recorder.samples
        yield
    except BaseException as error:
        # Only the kind of error: its text may hold a path, and so the participant's id.
        known = {Stopped: "escape", KeyboardInterrupt: "interrupt"}
        ending = known.get(type(error), f"error: {type(error).__name__}")
        raise
    finally:
        try:
            loop.tracker.stop()
        finally:
            loop.feed.record = loop.recorder = None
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
    planned = len(list(plan.protocol.cells(plan.group)))
    done = _shown(session) == planned and not _uncounted(session)
    rates_hz = _rates_hz(session) or {session.info.device.rate_hz}
    # With no one rate for all trials none is stated, and readers measure it.
    rate_hz = rates_hz.pop() if len(rates_hz) == 1 else None
    device = session.info.device.model_copy(update={"rate_hz": rate_hz})
    _update(plan.folder, status="complete" if done else "stopped", device=device)


def _rates_hz(session: Session) -> set[float | None]:
    """The rates at which the session's images were recorded."""
    rate_hz, rates_hz = None, set()
    for event in session.events:
        match event["event"]:
            case "sitting_started":
                rate_hz = event["device"]["rate_hz"]
            case "rate_changed":
                rate_hz = event["rate_hz"]
            case "onset":
                rates_hz.add(rate_hz)
    return rates_hz


def store_answers(folder: Path, answers: Mapping[str, str]) -> None:
    """Add answers to a session. An empty one means that the participant did not say."""
    merged = {**read_info(folder).answers, **answers}
    _update(folder, answers=frozendict({name: text for name, text in merged.items() if text}))


def _update(folder: Path, **changes: object) -> None:
    write_info(folder, read_info(folder).model_copy(update=changes))
