"""A trial's variables, and the `{variable}` in a setting that stands for one."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any

from frozendict import frozendict
from pydantic import AfterValidator, BeforeValidator

from gazelab.protocols.schema.values import AsDict, Forms, Frozen, Name, respelled, spelling

ROUND = "round"
"""Which time a group does a task that it does several times, from 1."""
PRACTICE = "practice"
_PLACEHOLDER = re.compile(r"\{ *(\w[\w -]*)\}")


def variable_name(typed: str) -> str:
    """A variable's name as steps and results spell it.

    >>> variable_name(" Set size")
    'set_size'
    """
    name = spelling(" ".join(typed.split()))
    if name in ("task", "group"):
        raise ValueError(
            f"every trial has a {name} already. Choose another name, such as {name}_kind."
        )
    return name


Variables = Annotated[
    Mapping[Annotated[Name, AfterValidator(variable_name)], str],
    BeforeValidator(lambda typed: respelled(typed) if isinstance(typed, dict) else typed),
    Frozen,
    AsDict,
    Forms("names, each with text", dict[Name, str]),
]


def quoted(typed: Any) -> Any:
    """YAML reads a `{variable}` without quotes as a mapping with one empty key."""
    if isinstance(typed, Mapping) and list(typed.values()) == [None]:
        return f"{{{next(iter(typed))}}}"
    return typed


def names_in(typed: Any) -> Iterator[str]:
    """The variables that a setting, or anything within it, asks for."""
    if isinstance(typed, str):
        yield from map(spelling, _PLACEHOLDER.findall(typed))
    elif isinstance(typed, Mapping | tuple):
        for each in typed.values() if isinstance(typed, Mapping) else typed:
            yield from names_in(each)


def filled(typed: Any, variables: Mapping[str, str]) -> Any:
    """A setting with the variables' values in place. Braces around anything else stay.

    >>> filled({"text": ("Find the {Target}", "{?}")}, {"target": "bus"})
    {'text': ['Find the bus', '{?}']}
    """
    if isinstance(typed, str):
        return _PLACEHOLDER.sub(lambda found: variables.get(spelling(found[1]), found[0]), typed)
    if isinstance(typed, Mapping):
        return {key: filled(each, variables) for key, each in typed.items()}
    return [filled(each, variables) for each in typed] if isinstance(typed, tuple) else typed


def frozen(typed: Any) -> Any:
    """Settings as they were typed, which cannot be checked until their variables are filled in."""
    typed = quoted(typed)
    if isinstance(typed, Mapping):
        return frozendict({key: frozen(each) for key, each in typed.items()})
    if isinstance(typed, list | tuple):
        return tuple(map(frozen, typed))
    return typed if typed is None else str(typed)
