"""How what a group goes through differs between two versions of a protocol."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from gazelab.errors import listing
from gazelab.protocols.blocks import GroupBlock, blocks_of
from gazelab.protocols.languages import operator_phrases
from gazelab.protocols.schema.procedure import Task
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import CountStep, Step
from gazelab.protocols.trial_steps import trial_steps
from gazelab.protocols.trial_tables import Row
from gazelab.protocols.yaml.typed import place_text

_UNSEEN = "counts", "marker"
"""Settings that only score or signal."""


@lru_cache(maxsize=256)  # A study's many sessions have few protocols and groups.
def differences(
    then: Protocol, now: Protocol, tasks: tuple[str, ...], group: str | None
) -> tuple[str, ...]:
    """Those in some tasks and, with a group, in the rest of a session that gazelab ran."""
    changes: list[str] = []
    for name in filter(then.tasks.__contains__, tasks):
        if name in now.tasks:
            changes += _task_changes(name, then.tasks[name], now.tasks[name])
        else:
            changes.append(f"tasks.{name} is gone")
    if group is not None:
        changes += _changes("", _looks(then, now), _looks(now, then))
        changes += _design_changes(then, now, group) if then.tasks else ()
    return tuple(dict.fromkeys(changes))


def _changes(place: str, then: Mapping[str, Any], now: Mapping[str, Any]) -> Iterator[str]:
    for key in {**then, **now}:
        old, new = then.get(key), now.get(key)
        if isinstance(old, Mapping) and isinstance(new, Mapping):
            yield from _changes(f"{place}{key}.", old, new)
        elif key not in _UNSEEN and str(old).split() != str(new).split():
            yield f"{place}{key} was {_short(old)} and is {_short(new)}"


def _short(value: Any) -> str:
    return "not set" if value is None else f"{value!r:.40}"


def _task_changes(name: str, then: Task, now: Task) -> Iterator[str]:
    """Steps and tables are compared by what they show, since they can be written in many ways."""
    old, new = (task.model_dump(exclude={"steps", "trials"}) for task in (then, now))
    return _changes(f"tasks.{name}.", old, new)


def _looks(protocol: Protocol, other: Protocol) -> dict[str, Any]:
    unread = {*operator_phrases(), "title", "consent", "debrief"}
    reworded = sorted({*protocol.words, *other.words} - unread)
    return {
        "screen": protocol.screen.model_dump(include={"background_grey", "enlarge_images"}),
        "language": protocol.language,
        "font": protocol.font,
        "words": {key: protocol.phrases.unfilled(key) for key in reworded},
    }


def _design_changes(then: Protocol, now: Protocol, group: str) -> Iterator[str]:
    other = f"groups.{group} had other images, or another order"
    if group not in now.groups or then.groups[group].task_names != now.groups[group].task_names:
        yield other
        return
    for old, new in zip(blocks_of(then, group), blocks_of(now, group), strict=True):
        kept = {name: new.recorded.get(name) for name in old.recorded}
        yield from (changed := [*_changes(f"groups.{group}.variables.", old.recorded, kept)])
        if rows := _changed_rows(old, new):
            yield f"{old.table} had other trials ({rows})" if old.table else other
        elif not changed:
            yield from _step_changes(old, new)


def _changed_rows(old: GroupBlock, new: GroupBlock) -> str:
    """Empty if there are none. Their order matters unless shuffled, and a new column never does."""
    before, after = (
        [row._replace(cells=b.with_ids(row.cells)) for row in b.rows()] for b in (old, new)
    )
    columns = list(before[0].cells)

    def content(row: Row) -> Hashable:
        return row.practice, *map(row.cells.get, columns)

    spare, gone = Counter(map(content, after)), []
    for row in before:
        spare[content(row)] -= 1
        gone += [str(row.number)] * (spare[content(row)] < 0)
    if gone:
        return f"changed or gone: row {listing(gone, 5)}"
    if len(before) != len(after):
        return f"{len(before)}, not {len(after)}"
    same = old.task.shuffle or [*map(content, before)] == [*map(content, after)]
    return "" if same else "in another order"


def _step_changes(old: GroupBlock, new: GroupBlock) -> Iterator[str]:
    if not (old.task.steps or new.task.steps or old.table) or _shown(old, old) == _shown(new, old):
        return
    place = f"tasks.{old.block.task}.steps"
    before, after = (
        {place_text([n]): {s.kind: s.settings} for n, s in enumerate(b.task.steps)}
        for b in (old, new)
    )
    if [*map(list, before.values())] != [*map(list, after.values())]:
        kinds = (listing(step.kind for step in block.task.steps) or "none" for block in (old, new))
        yield "{} were {} and are {}".format(place, *kinds)
    elif not any(_task_changes("", old.task, new.task)) or old.task.steps:
        yield from [*_changes(f"{place}.", before, after)] or [f"{place} showed something else"]


def _shown(block: GroupBlock, on: GroupBlock) -> Counter[tuple[Step, ...]] | None:
    """Its steps on another's screen, so that a corrected measurement of that is no difference."""
    screen, shared = on.protocol.screen.geometry, block.shared
    try:
        trials = [
            trial_steps(block.task, {**shared, **row.cells}, screen, block.scene_ids)
            for row in block.rows()
        ]
    except ValueError:  # They do not fit there.
        return None
    return Counter(tuple(map(_as_seen, steps)) for steps in trials)


def _as_seen(step: Step) -> Step:
    return replace(replace(step, tag=None) if isinstance(step, CountStep) else step, marker=None)
