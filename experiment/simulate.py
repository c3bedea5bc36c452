"""Whole sessions with nobody there: the real session logic, on the virtual display."""

import hashlib
from collections.abc import Iterator
from itertools import count, islice
from pathlib import Path

from gazelab.errors import GazelabError, ProblemsError
from gazelab.experiment.displays.virtual import VirtualDisplay
from gazelab.experiment.loop.frame_loop import FrameLoop
from gazelab.experiment.session.sitting import record
from gazelab.experiment.session.sitting_plan import SittingPlan, check_has_tasks
from gazelab.experiment.simulation.answers import simulated_answers
from gazelab.experiment.simulation.planted import planting_problems
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.files import fold
from gazelab.progress import Progress, silent, tracked
from gazelab.store.change import changing
from gazelab.study import Study
from gazelab.study.groups import group_for, members


def simulate(
    study: Study, participants: int, *, seed: int = 0, progress: Progress = silent
) -> list[Path]:
    """Add simulated sessions under the first free ids of sim01, sim02, ... and give their folders.

    The seed and a participant's id fix that participant's order of trials and every sample.
    If this is cut short, no session is added.
    """
    if participants < 1:
        raise GazelabError(f"Cannot simulate {participants} participants. Ask for at least 1.")
    check_has_tasks(study)
    if problems := planting_problems(study):
        raise ProblemsError(problems)
    with changing(study.folder) as change:
        draft, folders = change.draft(study.sessions_folder), []
        plans = islice(_plans(study, seed, draft), participants)
        for plan in tracked(plans, "Simulating participants", participants, progress):
            folders.append(study.sessions_folder / plan.participant)
            display = VirtualDisplay()
            tracker = SimulatedTracker(study.protocol, study, plan.seed, display.now_us, seed)
            tracker.preview(plan.stimuli.values())
            record(plan, FrameLoop(study.protocol, display, tracker, tracker.autopilot))
            change.move(plan.folder, folders[-1])
    return folders


def _plans(study: Study, seed: int, draft: Path) -> Iterator[SittingPlan]:
    sessions = study.sessions()
    used = {fold(name) for s in sessions for name in (s.info.participant, s.folder.name)}
    earlier = members((session.info for session in sessions), "simulated")
    for participant in (name for number in count(1) if (name := f"sim{number:02}") not in used):
        own_seed = int(hashlib.sha256(f"{seed}:{participant}".encode()).hexdigest()[:8], 16)
        answers = simulated_answers(study.protocol, own_seed, [theirs for _, theirs in earlier])
        earlier.append((group := group_for(study.protocol, earlier, answers), answers))
        yield SittingPlan(
            study, study.protocol, participant, group, own_seed, "simulated", answers, draft=draft
        )
