"""Notes on where what was recorded is not what the protocol's tasks say."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from statistics import median

from gazelab.analysis.importing.writing.session_files import (
    SessionPlan,
)
from gazelab.analysis.readers.recording import Media, duration_s
from gazelab.protocols.schema.protocol import Protocol


def differences(
    protocol: Protocol, plans: Sequence[SessionPlan], is_clip: Callable[[Media], object]
) -> Iterator[str]:
    lasted_s: dict[str, list[float]] = defaultdict(list)
    stepless = set()
    for run in (run for plan in plans for run in plan.runs):
        for trial in run.trials:
            stills = [s for s in trial.presentations if not is_clip(s.stimulus)]
            lasted_s[trial.task] += map(duration_s, stills * run.has_samples)
            stepless |= set() if trial.steps or trial.responses else {trial.task}
    for name, task in protocol.tasks.items():
        if task.steps and name in stepless:
            yield (
                f"The files do not give the steps or the responses of {name}. Its trials "
                "have their gaze, and the variables that the protocol gives their images."
            )
        usual_s = median(lasted_s[name]) if lasted_s[name] else None
        if task.duration_s and usual_s is not None and abs(usual_s / task.duration_s - 1) > 0.1:
            yield (
                f"The trials of {name} lasted about {usual_s:.1f} s, and the protocol says "
                f"{task.duration_s:g} s. They are analysed as they were."
            )
