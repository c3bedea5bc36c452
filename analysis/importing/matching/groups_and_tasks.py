"""A participant's group and each trial's task, in a design that a person wrote."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import groupby

from frozendict import frozendict

from gazelab.analysis.importing.matching.image_names import name_among
from gazelab.analysis.importing.missing import about_group
from gazelab.analysis.readers.questions import OptionsNeededError, Question
from gazelab.analysis.readers.recording import Media, Recording, is_plain
from gazelab.errors import GazelabError, listing, suggest
from gazelab.protocols.schedule import planned_trials
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import ImageId, PlannedTrial
from gazelab.session.trials import Trial


def by_design(
    protocol: Protocol, who: str, runs: Sequence[Recording], group: str | None
) -> tuple[str, list[Recording]]:
    """A participant's group, and their recordings with each trial's variables filled in.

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
        if any(len(trial.images) > 1 for trial in planned_trials(protocol, nearest)):
            raise GazelabError(
                f"{who} saw {listing(dict.fromkeys(strays[nearest]))}, which no trial of group "
                f"{nearest} shows by itself. The protocol has trials of several images, and only "
                "gazelab's sessions and exports can hold those. Import into a new folder."
            )
        raise GazelabError(
            f"{who} fits {'no group; the nearest is' if len(strays) > 1 else 'not'} group "
            f"{nearest}, which does not see {listing(dict.fromkeys(strays[nearest]))}, or not in "
            "that task. Check --group, --task and --media against the protocol's subsets."
        )
    in_order = [
        name
        for name, tasked in fitting.items()
        if all(_follows(protocol.groups[name].task_names, run) for run in tasked)
    ]
    if len(candidates := list(fitting) if len(fitting) == 1 else in_order or list(fitting)) > 1:
        text = (
            f"{who} could be in group {' or '.join(candidates)}. Say which with --group "
            f"{who}={candidates[0]}, or add a group column."
        )
        raise OptionsNeededError(about_group(text, who, candidates[0]))
    return candidates[0], fitting[candidates[0]]


def _with_tasks(protocol: Protocol, group: str, run: Recording) -> Recording:
    """Each trial with the variables of its planned one. The task is empty if there is none."""
    by_images: dict[tuple[ImageId, ...], list[PlannedTrial]] = defaultdict(list)
    for planned in planned_trials(protocol, group):
        by_images[planned.images].append(planned)

    def completed(trial: Trial[Media]) -> Trial[Media]:
        own = {name: value for name, value in trial.variables.items() if name != "task"}
        if run.group == group and trial.variables.get("task") and (own or not is_plain(trial)):
            return trial  # It says more of itself than its images would, and may be unplanned.
        stimuli = (shown.stimulus for shown in trial.presentations)
        options = by_images[tuple(each.image for each in stimuli if not each.is_screen)]
        if stated := name_among(trial.variables.get("task"), list(protocol.tasks)):
            own["task"] = stated
        options = [each for each in options if _agrees(each, own)]
        if len(tasks := dict.fromkeys(each.task for each in options)) > 1:
            text = (
                f"{run.where}: group {group} sees {_names(trial)} in {' and in '.join(tasks)}. "
                "Say which with --task, one task's files at a time, or add a task column."
            )
            raise OptionsNeededError(Question(text, ("--task", "TASK"), {"task": min(tasks)}))
        if len({(frozendict(each.variables), each.practice) for each in options}) > 1:
            raise GazelabError(
                f"{run.where}: group {group} sees {_names(trial)} in several unlike trials of "
                f"{options[0].task}, and the file does not say which is which. Import into a new "
                "folder, which needs no variables."
            )
        variables = frozendict({**own, **(options[0].variables if options else {"task": ""})})
        practice = trial.practice or any(each.practice for each in options)
        return replace(trial, variables=variables, practice=practice)

    return replace(run, trials=tuple(map(completed, run.trials)))


def _agrees(planned: PlannedTrial, variables: Mapping[str, str]) -> bool:
    return all(planned.variables.get(name, value) == value for name, value in variables.items())


def _names(trial: Trial[Media]) -> str:
    return " with ".join(shown.stimulus.name for shown in trial.presentations)


def _follows(tasks: list[str], run: Recording) -> bool:
    """Whether its tasks came in this order, though it need not hold them all."""
    planned = iter(tasks)
    return all(task in planned for task, _ in groupby(trial.task for trial in run.trials))
