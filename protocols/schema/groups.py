"""The part of a protocol that says who does which tasks, and in which order."""

from typing import Annotated, Any

from frozendict import frozendict
from pydantic import BeforeValidator, Field

from gazelab.protocols.schema.values import ByName, Forms, Name, Names, Value, spelling
from gazelab.protocols.variables import Variables

EVERYONE = "all"
"""The group of a protocol that names none."""


class Block(Value):
    """One time that a group does a task."""

    task: Name
    subsets: Names = ()
    variables: Variables = frozendict()


def _block(task: Any, given: Any = None) -> dict[str, Any]:
    return {"task": task, "variables" if isinstance(given, dict) else "subsets": given or ()}


def _blocks(typed: Any) -> Any:
    """A task alone, with its subsets or with its variables. In a list, a task can recur."""
    blocks: list[Any] = []
    for each in typed if isinstance(typed, list | tuple) else [typed]:
        if not isinstance(each, dict):
            blocks.append(each if isinstance(each, Block) else _block(each))
        elif each.keys() == Block.model_fields.keys():
            blocks.append(each)
        else:
            blocks += (_block(*item) for item in each.items())
    return blocks


_Given = Names | Variables | None
_Task = Name | dict[Name, _Given]
_TASKS = Forms("a list of tasks, or tasks with their subsets", _Task, list[_Task], None)


class Group(Value):
    """Participants who do the same."""

    tasks: Annotated[
        tuple[Block, ...], BeforeValidator(_blocks), Field(max_length=1000), _TASKS
    ] = ()
    """The tasks in the order in which they are done. `{look: [first]}` gives a task its subsets,
    and `{look: {cue: car}}` gives it variables for that time only. In a list a task can come
    several times, and the variable `round` then counts them."""
    variables: Variables = frozendict()
    """Values for all of the group's trials, such as the key for yes, a side or a list."""
    answers: ByName[Names] = frozendict()
    """For some questions of the kind `choice` or `yes-no`, the answers of those who may join this
    group."""

    @property
    def task_names(self) -> list[str]:
        return [block.task for block in self.tasks]


def _in_full(typed: Any) -> Any:
    is_full = isinstance(typed, dict) and any(
        spelling(key) == "tasks"
        or (spelling(key) in Group.model_fields and isinstance(given, dict))
        for key, given in typed.items()
    )
    return typed if is_full or isinstance(typed, Group | None) else {"tasks": typed}


_NotTasks = Annotated[Name, Field(pattern="^(?![Tt][Aa][Ss][Kk][Ss]$)")]
TypedGroup = Annotated[
    Group,
    BeforeValidator(_in_full),
    Forms("settings, or only its `tasks`", Group, Name, list[_Task], dict[_NotTasks, _Given]),
]
"""A group, or only its tasks."""
