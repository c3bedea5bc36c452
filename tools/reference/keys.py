"""The protocol's keys, as the classes in `protocols/schema/` declare them."""

import ast
import inspect
from functools import cache
from itertools import pairwise
from typing import Annotated, Any, NamedTuple, get_args, get_origin, get_type_hints

from pydantic import BeforeValidator, PlainValidator
from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined

from gazelab.protocols.schema.placed import OrNone
from gazelab.protocols.schema.values import AnyCase, Forms

_BOUNDS = "ge", "gt", "le", "lt", "min_length", "max_length", "pattern"


class Key(NamedTuple):
    name: str
    annotation: Any
    default: Any
    meaning: str

    @property
    def required(self) -> bool:
        return self.default is PydanticUndefined


class Unpacked(NamedTuple):
    """A type, and what `Annotated` adds to it."""

    bare: Any
    bounds: dict[str, Any]
    """By pydantic's names for them."""
    forms: Forms | None
    may_be_blank: bool


def unpacked(annotation: Any) -> Unpacked:
    if get_origin(annotation) is not Annotated:
        return Unpacked(annotation, {}, None, False)
    bare, *notes = get_args(annotation)
    limits = [each for note in notes if isinstance(note, FieldInfo) for each in note.metadata]
    bounds = {
        name: getattr(each, name) for each in limits for name in _BOUNDS if hasattr(each, name)
    }
    forms = next((note for note in notes if isinstance(note, Forms)), None)
    for note in notes:
        widens = isinstance(note, BeforeValidator | PlainValidator)
        if widens and not forms and note not in (AnyCase, OrNone):
            raise TypeError(f"{note.func} takes more than its type says. Put `Forms` beside it.")
    return Unpacked(bare, bounds, forms, OrNone in notes)


def is_settings(bare: Any) -> bool:
    """Whether it is one of gazelab's classes, whose fields are keys."""
    return get_origin(bare) is None and bare.__module__.startswith("gazelab.")


def keys_of(settings: Any) -> list[Key]:
    """The class's own come first, and then those that it inherits."""
    if hasattr(settings, "model_fields"):
        defaults = {name: field.default for name, field in settings.model_fields.items()}
    else:
        defaults = {name: getattr(settings, name) for name in settings.__annotations__}
    annotations, keys = get_type_hints(settings, include_extras=True), {}
    for owner in filter(is_settings, settings.__mro__):
        for name in inspect.get_annotations(owner):
            if name in defaults and name not in keys:
                if name not in (meanings := _meanings(owner)):
                    raise TypeError(f"{owner.__name__}.{name} needs a docstring under it.")
                keys[name] = Key(name, annotations[name], defaults[name], meanings[name])
    return list(keys.values())


def one_line(docstring: str) -> str:
    return " ".join(docstring.split())


@cache
def _meanings(owner: type) -> dict[str, str]:
    """Python discards the docstrings of fields, so they cost a running program nothing."""
    [definition] = ast.parse(inspect.getsource(owner)).body
    meanings = {}
    for pair in pairwise(ast.iter_child_nodes(definition)):
        match pair:
            case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(ast.Constant(str(text))):
                meanings[name] = one_line(text)
    return meanings
