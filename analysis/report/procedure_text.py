"""The methods text's procedure: what the sessions show, and the plan of those that had one."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

import pandas as pd

from gazelab.analysis.dataset.displays import DISPLAY_ID
from gazelab.analysis.dataset.trial_tables import trial_count
from gazelab.analysis.report.cautions import order_caution
from gazelab.analysis.report.clip_text import clips_shown
from gazelab.analysis.report.wording import between, counted, joined, number, of_images
from gazelab.analysis.results import Results
from gazelab.protocols.clip_lengths import ClipLengths, with_clip_lengths
from gazelab.protocols.schedule import planned_trials
from gazelab.protocols.schema.procedure import Task
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import CrossStep, PlannedTrial, RatingStep, ShowStep, Step
from gazelab.session.folder import Session
from gazelab.study.shown_scenes import clip_lengths

_STEPS = {
    "cross": "a fixation cross",
    "blank": "a blank screen",
    "text": "a text",
    "type": "a question with a typed answer",
    "feedback": "feedback",
    "count": "a spoken count, which the operator keyed in",
}
_RESPONSES = {
    "count": "counts",
    "key": "key presses",
    "click": "clicks",
    "rating": "ratings",
    "text": "typed answers",
}


def procedure(results: Results, sessions: Sequence[Session]) -> Iterator[str]:
    trials = results.trials[
        results.trials["participant"].isin(s.info.participant for s in sessions)
    ]
    yield _stimuli(of_images(results.trials))
    yield clips_shown(results)
    if 0 < results.dataset.is_clip.sum() < len(of_images(results.trials)):
        yield "The other stimuli were still images."
    lengths_s = clip_lengths(results.study)
    run_here = [session for session in sessions if session.info.imported is None]
    protocols = {session.info.group: session.protocol for session in run_here}
    planned = [
        with_clip_lengths(trial, lengths_s)
        for group, protocol in protocols.items()
        for trial in planned_trials(protocol, group)
    ]
    for name in trials["task"].unique():
        shown = trials[trials["task"] == name]
        task = next((s.protocol.tasks[name] for s in run_here if name in s.protocol.tasks), None)
        own = [trial for trial in planned if trial.task == name and not trial.practice]
        if task and task.steps:
            yield f"In the task “{name}”, each participant did {_each(shown, 'trial')}."
            yield _steps(own, lengths_s)
        else:
            yield from _as_recorded(results, name, shown)
        if task:
            yield _order(task)
            if said := dict.fromkeys(" ".join(trial.instructions.split()) for trial in own):
                first, *others = said
                varied = f", in one of its {len(said)} versions," * bool(others)
                yield f"The instruction{varied} was: “{first}”" * bool(first)
    yield from _task_orders(protocols)
    practised = [sum(trial.practice for trial in session.trials) for session in sessions]
    if any(practised):
        amount = between(pd.Series(practised), "practice trial")
        yield f"Each participant also did {amount}, which the analysis leaves out."
    yield order_caution(results)


def _task_orders(protocols: Mapping[str, Protocol]) -> Iterator[str]:
    """From each group's protocol, for the groups that did more than one block."""
    groups_by_order = defaultdict(list)
    for group, protocol in sorted(protocols.items()):
        groups_by_order[tuple(protocol.groups[group].task_names)].append(group)
    for order, groups in groups_by_order.items():
        if len(order) > 1:
            whose = f" in group{'s' * (len(groups) > 1)} {joined(groups)}"
            tasks = ", ".join(f"“{name}”" for name in order)
            yield f"The order of the tasks{whose * (len(groups_by_order) > 1)} was {tasks}."


def _stimuli(images: pd.DataFrame) -> str:
    if images.empty:
        return "No image was shown."
    modalities = list(images["modality"].unique())
    versions = f" in {len(modalities)} modalities ({joined(modalities)})" * (len(modalities) > 1)
    return f"The stimuli were {counted(images['scene'].nunique(), 'scene')}{versions}."


def _noun(is_clip: Collection[bool]) -> str:
    return "image" if not any(is_clip) else "clip" if all(is_clip) else "item"


def _each(shown: pd.DataFrame, noun: str) -> str:
    return between(shown.groupby("participant")["trial"].nunique(), noun)


def _as_recorded(results: Results, name: str, shown: pd.DataFrame) -> Iterator[str]:
    # Without samples, a trial's length may be only the sum of its fixations.
    timed = shown[~shown["interrupted"] & shown["samples"].notna()].drop_duplicates(DISPLAY_ID)
    median_s = timed["trial_duration_s"].median()
    lasting = f" for a median of {number(median_s, 1 if median_s >= 1 else 2)} s" * bool(len(timed))
    images, opening = of_images(shown), f"In the task “{name}”, each participant"
    noun = _noun(results.dataset.is_clip[images.index].tolist())
    if len(images) == len(shown) == trial_count(shown):
        yield f"{opening} saw {_each(shown, noun)}{lasting}{' each' * bool(lasting)}."
    else:
        yield f"{opening} did {_each(shown, 'trial')}."
        if len(images):
            each = images.groupby(["participant", "trial"]).size()
            at_once = (
                f", up to {most} at once" if (most := images["images_at_once"].max()) > 1 else ""
            )
            yield f"A trial with {noun}s had {between(each, noun)}{at_once}."
        yield f"Each display was on the screen{lasting}." * bool(lasting)
    kinds = results.responses.loc[results.responses["task"] == name, "response_kind"]
    if (kinds != "count").any():
        yield f"The responses were {joined(kinds.map(_RESPONSES))}."


def _order(task: Task) -> str:
    order = "random order" if task.shuffle else "a fixed order"
    if not task.steps and task.cross_s:
        order += f", each after a fixation cross of {task.cross_s:g} s"
    if limits := [f"{n} in a row of the same {name}" for name, n in task.max_in_a_row.items()]:
        order += f", with at most {joined(limits)}"
    rests = f" A break was offered every {task.break_every} trials." if task.break_every else ""
    return f"{'The trials' if task.steps or limits else 'They'} came in {order}.{rests}"


def _steps(trials: Sequence[PlannedTrial], clips: ClipLengths) -> str:
    """Each of the task's steps, over all the trials that have it."""
    versions: dict[tuple[str, str, int], list[Step]] = {}
    for trial in sorted(trials, key=lambda each: -len(each.steps)):
        seen = Counter[tuple[str, str]]()
        for step in trial.steps:
            seen[key := (step.kind, step.name)] += 1
            versions.setdefault((*key, seen[key]), []).append(step)
    parts = [
        _what(same, clips)
        + " with the fixation cross" * all(isinstance(s, ShowStep) and s.cross for s in same)
        + _ending(same)
        + " in some trials" * (len(same) < len(trials))
        for same in versions.values()
    ]
    return f"A trial consisted of {'; then '.join(parts)}." * bool(parts)


def _what(same: Sequence[Step], clips: ClipLengths) -> str:
    if shown := [step.images for step in same if isinstance(step, ShowStep)]:
        noun = _noun([each.image in clips for images in shown for each in images])
        if (counts := pd.Series(map(len, shown))).max() > 1:
            return f"{between(counts, noun)} at once"
        return f"{'a' if noun == 'clip' else 'an'} {noun}"
    if scales := [f"{step.least} to {step.most}" for step in same if isinstance(step, RatingStep)]:
        return f"a rating from {joined(scales, 'or')}"
    return _STEPS[same[0].kind]


def _ending(same: Sequence[Step]) -> str:
    endings = [step.ending for step in same]
    least_s = [each.duration_s for each in endings if each.duration_s]
    most_s = [each.duration_s + each.jitter_s for each in endings if each.duration_s]
    time = joined((f"{min(least_s):g}", f"{max(most_s):g}"), "to") + " s" if least_s else ""
    inputs = ["a key press"] * any(each.keys for each in endings)
    inputs += ["a click"] * any(each.click for each in endings)
    answered = isinstance(same[0], RatingStep) or same[0].kind == "type"
    if any(each.gaze for each in endings):
        place = "on it" if isinstance(same[0], CrossStep) else "in a set place"
        return f" for at least {time} and" * bool(time) + f" until the gaze rested {place}"
    if (answered or inputs) and all(each.on_response for each in endings):
        until = "" if answered else f" until {joined(inputs, 'or')}"
        return until + f" (at most {time})" * bool(time)
    during = f", during which {joined(inputs, 'or')} was recorded" * (bool(inputs) and not answered)
    return f" for {time}" * bool(time) + during
