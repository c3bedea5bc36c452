"""The page that lists every key of the protocol."""

import json
from collections.abc import Iterator, Mapping
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from gazelab.protocols.schema.comparisons import SideAsTyped
from gazelab.protocols.schema.procedure import StepAsTyped
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.schema.steps import KINDS
from gazelab.protocols.schema.words import Phrases
from tools.reference.keys import Key, is_settings, keys_of, one_line, unpacked
from tools.reference.markdown import link, page, table

_INTRODUCTION = """\
# Protocol keys

This page lists every key that `protocol.yaml` can have. [The protocol](protocol.md) explains how
they make a study, and how to get the same descriptions
[in your editor](protocol.md#help-in-your-editor).

A heading such as `analysis.pupil` means the keys that are indented under `pupil`, which is
itself under `analysis`. `NAME` stands for a name that you choose. A key that you leave out has
its default. Where the type says "or empty", you can also write the key with nothing after its
colon."""
_STEPS = """\
## Steps

Each entry of a task's `steps` is one of these kinds with its settings, as in
`- cross: {duration_s: 1}`. A variable such as `"{scene}"` can stand in place of any value."""
_SCALARS = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}
_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}


def keys_page() -> str:
    sections = _Sections()
    parts = [_INTRODUCTION, *sections.of(Protocol, "The top level", ""), _STEPS]
    parts.append("\n".join(f"- {link(f'`{kind}`', f'Step {kind}')}" for kind in KINDS))
    for kind, settings in KINDS.items():
        parts += sections.of(
            settings, f"Step `{kind}`", f"{kind}.", one_line(settings.__doc__ or "")
        )
    return page(parts)


class _Sections:
    """Settings that occur in several places get one section, under the first of them."""

    def __init__(self) -> None:
        self._headings: dict[type, str] = {}

    def of(self, settings: Any, heading: str, path: str, about: str = "") -> Iterator[str]:
        rows, later = [], []
        for key in keys_of(settings):
            words = _type(key.annotation)
            for inner, between in _within(key.annotation):
                if inner not in self._headings:
                    self._headings[inner] = f"`{path}{key.name}{between}`"
                    later.append((inner, key))
                words = words.replace("settings", link("settings", self._headings[inner]))
            words = words.replace("steps", link("steps", "Steps"))
            limits = "; ".join(dict.fromkeys(_limits(key.annotation)))
            rows.append((f"`{key.name}`", words, _default(key), limits, key.meaning))
        yield f"## {heading}"
        yield about
        yield table(("Key", "Type", "Default", "Limits", "Meaning"), rows)
        for inner, key in later:
            heading = self._headings[inner]
            about = one_line(inner.__doc__ or "") if inner is SideAsTyped else key.meaning
            yield from self.of(inner, heading, heading.strip("`") + ".", about)


def _within(annotation: Any, between: str = "") -> Iterator[tuple[type, str]]:
    """The settings that a key holds, and what lies between the key and theirs."""
    bare, _, forms, _ = unpacked(annotation)
    if bare in (None, ..., StepAsTyped, Phrases) or get_origin(bare) is Literal:
        return
    if not forms and is_settings(bare):
        yield bare, between
    between += ".NAME" * (get_origin(bare) is Mapping)
    for part in forms.types if forms else get_args(bare):
        yield from _within(part, between)


def _type(annotation: Any) -> str:
    bare, _, forms, _ = unpacked(annotation)
    origin, parts = get_origin(bare), get_args(bare)
    if forms:
        return forms.words
    if origin in (Union, UnionType):
        return ", or ".join("empty" if part is NoneType else _type(part) for part in parts)
    if origin is Literal:
        return "one of " + ", ".join(f"`{part}`" for part in parts)
    if origin is Mapping:
        return f"names, each with {_type(parts[1])}"
    if origin is tuple:
        return f"a list of {_type(parts[0]) if parts[-1] is ... else 'two numbers'}"
    if is_settings(bare):
        alone = getattr(bare, "main_key", None)
        return f"settings, or only the `{alone}`" if alone else "settings"
    return _SCALARS[bare]


def _limits(annotation: Any) -> Iterator[str]:
    """Its own, and those of the numbers within it."""
    bare, bounds, _, _ = unpacked(annotation)
    numbers = {name: f"{bounds[name]:,}" for name in _BOUNDS if name in bounds}
    if numbers.keys() == {"ge", "le"}:
        yield " to ".join(dict.fromkeys(numbers.values()))
    elif numbers:
        yield ", ".join(f"{_BOUNDS[name]} {number}" for name, number in numbers.items())
    if "max_length" in bounds:
        yield f"up to {bounds['max_length']:,} {'characters' if bare is str else 'entries'}"
    if get_origin(bare) is not Literal:
        holds_text = get_origin(bare) in (tuple, Mapping)
        for part in get_args(bare):
            yield from (each for each in _limits(part) if not (holds_text and "characters" in each))


def _default(key: Key) -> str:
    if key.required:
        return "required"
    if isinstance(key.default, BaseModel):
        return ""
    if not key.default and not isinstance(key.default, int | float):
        return "not set"
    return f"`{key.default if isinstance(key.default, str) else json.dumps(key.default)}`"
