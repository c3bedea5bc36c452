"""A participant's group and each trial's task, in a design that a person wrote."""

from collections import defaultdict
from collections.abc import Sequence

from gazelab.analysis.importing.matching.image_names import name_among
from gazelab.analysis.readers.recording import Media, Recording
from gazelab.errors import GazelabError, listing, suggest
from gazelab.protocols.schedule import planned_trials
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import ImageId
from gazelab.session.trials import Trial


def by_design(
    protocol: Protocol, who: str, runs: Sequence[Recording], group: str | None
) -> tuple[str, list[Recording]]:
    """A participant's group, and their recordings with each trial's task filled in.

    Groups that see the same images are told apart by the order of their tasks.
    """
    names = [name_among(group, list(protocol.groups))] if group else list(protocol.groups)
    if names == [None]:
        raise GazelabError(
            f"The protocol has no group {group}. {suggest(str(group), protocol.groups)}"
        )
    fitting, strays = {}, {}
    for name in map(str, names):
        tasked = [_with_tasks(protocol, name, run) for run in runs]
        untasked = (trial for run in tasked for trial in run.trials if not trial.task)
        strays[name] = [_names(trial) for trial in untasked]
        if not strays[name]:
            fitting[name] = tasked
    if not fitting:
        nearest = min(strays, key=lambda name: len(strays[name]))
        raise GazelabError(
            f"{who} fits {'no group; the nearest is' if len(strays) > 1 else 'not'} group "
            f"{nearest}, which does not see {listing(dict.fromkeys(strays[nearest]))}, or not in "
            "that task. Check --group, --task and --media against the protocol's subsets."
        )
    in_order = [
        name
        for name, tasked in fitting.items()
        if all(_follows(list(protocol.groups[name]), run) for run in tasked)
    ]
    if len(candidates := list(fitting) if len(fitting) == 1 else in_order or list(fitting)) > 1:
        raise GazelabError(
            f"{who} could be in group {' or '.join(candidates)}. Say which with --group "
            f"{who}={candidates[0]}, or add a group column."
        )
    return candidates[0], fitting[candidates[0]]


def _with_tasks(protocol: Protocol, group: str, run: Recording) -> Recording:
    """The task is empty where the group has no such trial."""
    tasks: dict[tuple[ImageId, ...], list[str]] = defaultdict(list)
    for planned in planned_trials(protocol, group):
        tasks[planned.images].append(planned.task)

    def task_of(trial: Trial[Media]) -> str:
        options = tasks[tuple(shown.stimulus.image for shown in trial.presentations)]
        if stated := name_among(trial.variables.get("task"), list(protocol.tasks)):
            options = [task for task in options if task == stated]
        if len(set(options)) > 1:
            raise GazelabError(
                f"{run.where}: group {group} sees {_names(trial)} in {' and in '.join(options)}. "
                "Say which with --task, one task's files at a time, or add a task column."
            )
        return options[0] if options else ""

    return run.with_tasks(task_of)


def _names(trial: Trial[Media]) -> str:
    return " with ".join(shown.stimulus.name for shown in trial.presentations)


def _follows(tasks: list[str], run: Recording) -> bool:
    ranks = [tasks.index(trial.task) for trial in run.trials]
    return ranks == sorted(ranks)
