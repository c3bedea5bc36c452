"""Protocols of earlier formats. Format 1 took for granted what the paper's template now states."""

from collections.abc import Callable
from typing import Any

from pydantic import TypeAdapter, ValidationError

from gazelab.protocols.yaml.typed import Mistake, setting, typed_key, without

VEHICLES = "vehicles"
VEHICLE_LABELS = ("vehicle", "car", "van", "bus", "truck", "lorry")
RETIRED_KEYS = {
    VEHICLES: "vehicles are now areas with a tag, and are measured like any other. Delete this "
    "line. To leave them out, write 'leave_out: [vehicles]' under analysis.areas."
}
Section = dict[str, Any]


def state_the_assumptions(data: Section) -> Section:
    """Format 1 as format 2."""
    data = _within(data, "tasks", _each(_with_counts))
    data = _within(data, "groups", _each(_with_tasks_named))
    data = _within(data, "questions", _each(_with_bounds))
    data = _within(data, "analysis", lambda analysis: _within(analysis, "areas", _with_leave_out))
    labels = {typed_key(data, "box_labels"): {VEHICLES: list(VEHICLE_LABELS)}}
    return labels | data | {typed_key(data, "format"): "2"}


UPGRADES = (state_the_assumptions,)


def _within(data: Section, name: str, change: Callable[[Section], Section]) -> Section:
    """With one section changed. One that is damaged is left for its validation to refuse."""
    section = setting(data, name)
    return data | {typed_key(data, name): change(section)} if isinstance(section, dict) else data


def _each(change: Callable[[Section], Section]) -> Callable[[Section], Section]:
    return lambda entries: {n: change(e) if isinstance(e, dict) else e for n, e in entries.items()}


def _words(entry: Section, name: str) -> str:
    return " ".join(str(setting(entry, name)).lower().split())


def _with_counts(task: Section) -> Section:
    """Only the paper's own words leave no doubt about what is counted."""
    asks = "count the four-wheeled vehicles" in _words(task, "instructions")
    if asks and _words(task, "response") == "count":
        return {typed_key(task, "counts"): VEHICLES} | task
    return task


def _with_tasks_named(group: Section) -> Section:
    """A task may have been called "tasks", which now marks a group that is written in full."""
    return group if setting(group, "tasks") is None else {"tasks": group}


def _with_bounds(question: Section) -> Section:
    is_age = (_words(question, "text"), _words(question, "kind")) == ("age in years", "number")
    if is_age and setting(question, "min") is None and setting(question, "max") is None:
        return question | {typed_key(question, "min"): "0", typed_key(question, "max"): "120"}
    return question


def _with_leave_out(areas: Section) -> Section:
    found, rest = areas.get(typed_key(areas, VEHICLES), True), without(areas, VEHICLES)
    try:
        measured = TypeAdapter(bool).validate_python(found)
    except ValidationError:
        return rest | {VEHICLES: Mistake(f"found {found or ''!r:.60}. Write true or false.")}
    return rest if measured else {typed_key(rest, "leave_out"): [VEHICLES]} | rest
