"""Calibration and recording inside the user's own PsychoPy script."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from frozendict import frozendict

from gazelab.errors import GazelabError, suggest
from gazelab.experiment.displays.psychopy import open_display
from gazelab.experiment.displays.psychopy.script_window import ScriptWindow
from gazelab.experiment.lab import Lab, made_room_in_terminal, prepared, undecided
from gazelab.experiment.own_script.script_session import ScriptSession, SessionStoppedError
from gazelab.experiment.own_script.study_images import StudyImages
from gazelab.experiment.recorder import UnsavedError
from gazelab.experiment.session.questions import read_answers
from gazelab.experiment.session.sitting import enrol, recording, save_late, store_answers
from gazelab.experiment.session.sitting_plan import SittingPlan
from gazelab.experiment.trackers.registry import DEFAULT_TRACKER, TRACKERS
from gazelab.session.info import read_info, write_info
from gazelab.study import Study

Place = str | os.PathLike[str]


def record(
    window: Any,
    study: Place,
    participant: str,
    *,
    tracker: str = DEFAULT_TRACKER,
    images: Place | Sequence[Place] = (),
    clips: Place | Sequence[Place] = (),
    group: str | None = None,
    answers: Mapping[str, Any] = frozendict(),
    resume: bool = False,
    despite_changes: bool = False,
    unattended: bool = False,
) -> ScriptSession:
    """Ask for consent and calibrate in a PsychoPy window, and record until the session is closed.

    `images` and `clips` are files or folders. Those that the study lacks are added to it first.
    """
    opened = Study.open(study)
    if opened.protocol.tasks:
        raise GazelabError(
            f"{opened.protocol_file} has tasks, which gazelab run shows. For your own script, make "
            "a study with: gazelab init STUDY --template own-script"
        )
    if tracker.lower() not in TRACKERS:
        raise GazelabError(f"There is no tracker {tracker}. {suggest(tracker, TRACKERS)}")
    typed = {name: "" if answer is None else str(answer) for name, answer in answers.items()}
    given = read_answers(opened.protocol.questions, typed, "answers")
    with ExitStack() as stack:
        own = stack.enter_context(closing(ScriptWindow(window, opened.protocol.screen)))
        known = StudyImages(opened, _paths(images), _paths(clips))
        lab = Lab(tracker.lower(), unattended, partial(open_display, window=own.window))
        plan, _, open_loop = stack.enter_context(
            prepared(
                known.study,
                str(participant),
                lab,
                group=group,
                resume=resume,
                despite_changes=despite_changes,
                answers=given,
            )
        )
        if lacking := undecided(plan):
            raise GazelabError(f"The group follows an answer. Give record the answer {lacking[0]}.")
        stack.enter_context(_saving_late(plan))
        loop = stack.enter_context(open_loop())
        if not plan.earlier:
            with own.window.taken_over():
                if not enrol(plan, loop):
                    raise SessionStoppedError("No consent was given, so nothing was stored.")
        # Any image may be shown, and a script that goes on may bring more images and answers.
        hashes = known.study.stimulus_hashes(known.ids)
        write_info(plan.folder, read_info(plan.folder).revised(stimulus_hashes=hashes))
        store_answers(plan.folder, given)
        stack.enter_context(recording(plan, loop))
        session = ScriptSession(plan, loop, own, known, stack.pop_all())
    session.calibrate()
    return session


def _paths(given: Place | Sequence[Place]) -> list[Path]:
    return [Path(each) for each in ([given] if isinstance(given, str | os.PathLike) else given)]


@contextmanager
def _saving_late(plan: SittingPlan) -> Iterator[None]:
    try:
        yield
    except UnsavedError as error:
        save_late(plan, error, made_room_in_terminal)
