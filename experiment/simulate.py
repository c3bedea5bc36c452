"""Whole sessions with nobody there: the real session logic, on the virtual display."""

import hashlib
from collections.abc import Iterator, Sequence
from itertools import count, islice
from pathlib import Path

from gazelab.errors import GazelabError
from gazelab.experiment.displays.virtual import VirtualDisplay
from gazelab.experiment.loop.frame_loop import Autopilot, FrameLoop
from gazelab.experiment.session.sitting import SittingPlan, record
from gazelab.experiment.simulation.observer import Observer, look_over
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.files import fold
from gazelab.progress import Progress, silent, tracked
from gazelab.store.change import changing
from gazelab.study import Study
from gazelab.study.groups import group_sizes, next_group

_ANSWERS: dict[str, Sequence[str]] = {
    "consent": ["y"],
    "review": ["enter", "a"],  # Only one of the two works, by how the calibration went.
    "reason": [*"unattended", "enter"],
    "tracker": ["escape"],
    "silence": ["r"],
    "disk": ["escape"],
    "stop": ["y"],
}


def autopilot(observer: Observer) -> Autopilot:
    """An operator who goes on wherever that is possible, and types what the observer says."""

    def keys(prompt: str) -> Sequence[str]:
        if prompt == "count":
            return ["x"] if observer.count is None else [*str(observer.count), "enter"]
        return _ANSWERS.get(prompt, ["space"])

    return keys


def simulate(
    study: Study, participants: int, *, seed: int = 0, progress: Progress = silent
) -> list[Path]:
    """Add simulated sessions under the first free ids of sim01, sim02, ... and give their folders.

    The seed and a participant's id fix that participant's order of trials and every sample.
    If this is cut short, no session is added.
    """
    if participants < 1:
        raise GazelabError(f"Cannot simulate {participants} participants. Ask for at least 1.")
    with changing(study.folder) as change:
        draft, folders = change.draft(study.sessions_folder), []
        plans = islice(_plans(study, seed, draft), participants)
        for plan in tracked(plans, "Simulating participants", participants, progress):
            folders.append(study.sessions_folder / plan.participant)
            look_over(plan.stimuli(), study.scenes)
            display = VirtualDisplay()
            tracker = SimulatedTracker(study.protocol, study.scenes, plan.seed, display.now_us)
            record(plan, FrameLoop(study.protocol, display, tracker, autopilot(tracker.observer)))
            change.move(plan.folder, folders[-1])
    return folders


def _plans(study: Study, seed: int, draft: Path) -> Iterator[SittingPlan]:
    sessions = study.sessions()
    used = {fold(name) for s in sessions for name in (s.info.participant, s.folder.name)}
    sizes = group_sizes(study.protocol, (session.info for session in sessions), "simulated")
    for participant in (name for number in count(1) if (name := f"sim{number:02}") not in used):
        sizes.update([group := next_group(study.protocol, sizes)])
        own_seed = int(hashlib.sha256(f"{seed}:{participant}".encode()).hexdigest()[:8], 16)
        yield SittingPlan(study, study.protocol, participant, group, own_seed, draft=draft)
