"""The protocol as a JSON schema of draft 7, which is what editors assume.

It takes what `load_protocol` takes, so that an editor underlines no sound protocol. Checks that
span several keys are left to `gazelab check`.
"""

import re
from collections.abc import Iterable, Mapping
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from gazelab.protocols.languages import supplied_phrases
from gazelab.protocols.schema.comparisons import SideAsTyped
from gazelab.protocols.schema.procedure import StepAsTyped
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.schema.steps import KINDS
from gazelab.protocols.schema.values import Name
from gazelab.protocols.schema.words import Phrases
from tools.reference.keys import is_settings, keys_of, one_line, unpacked

Schema = dict[str, Any]
_NULL = {"type": "null"}
_OF_NUMBER = {"ge": "minimum", "gt": "exclusiveMinimum", "le": "maximum", "lt": "exclusiveMaximum"}
_OF_TEXT = {"min_length": "minLength", "max_length": "maxLength", "pattern": "pattern"}
_OF_LIST = {"min_length": "minItems", "max_length": "maxItems"}
_TITLES = {
    "string": "text",
    "boolean": "true or false",
    "array": "list",
    "object": "names",
    "null": "empty",
}
_YES_OR_NO = "true", "false", "yes", "no", "on", "off", "y", "n", "t", "f", "1", "0"
_VARIABLES: dict[str, Schema] = {
    "Variable": {
        "type": "string",
        "pattern": r"\{[^{}]+\}",
        "patternErrorMessage": 'Expected a value of this key\'s type, or a variable like "{name}".',
    },
    "UnquotedVariable": {  # YAML reads it as a mapping with one empty key.
        "type": "object",
        "minProperties": 1,
        "maxProperties": 1,
        "additionalProperties": _NULL,
        "doNotSuggest": True,
    },
}


def protocol_schema() -> Schema:
    definitions: dict[str, Schema] = dict(_VARIABLES)
    root = _Types(definitions).schema(Protocol)
    return {"allOf": [root], "definitions": definitions}


class _Types:
    """Turns annotations into schemas, and gathers the definitions that they refer to."""

    def __init__(self, definitions: dict[str, Schema], *, in_step: bool = False) -> None:
        self.definitions, self.in_step = definitions, in_step

    def schema(self, annotation: Any, outer: Mapping[str, Any] | None = None) -> Schema:
        bare, bounds, forms, may_be_blank = unpacked(annotation)
        bounds = {**(outer or {}), **bounds}
        if forms or get_origin(bare) in (Union, UnionType):
            options = [
                self.schema(each, bounds) for each in (forms.types if forms else get_args(bare))
            ]
            return _any_of(*options, *[{"const": "", "doNotSuggest": True}] * may_be_blank)
        if bare in (None, NoneType):
            return _NULL
        if bare is str:  # gazelab reads 010 and true as text, where YAML would not.
            return {"type": ["string", "number", "boolean"], **_renamed(bounds, _OF_TEXT)}
        if bare is bool:
            return _any_of(
                {"type": "boolean"},
                _keyword(_YES_OR_NO),
                {"type": "integer", "minimum": 0, "maximum": 1},
            )
        if bare in (int, float):
            return {
                "type": ["integer" if bare is int else "number", "string"],
                "pattern": r"^ *[-+]?\.?\d[\d._]*([eE][-+]?\d+)? *$",
                "patternErrorMessage": "Expected a number, with no unit and no comma.",
                **_renamed(bounds, _OF_NUMBER),
            }
        if bare is StepAsTyped:
            return _Types(self.definitions, in_step=True)._step()
        if bare is Phrases:
            return self._phrases()
        return self._settings(bare) if is_settings(bare) else self._generic(bare, bounds)

    def _generic(self, bare: Any, bounds: Mapping[str, Any]) -> Schema:
        origin, parts = get_origin(bare), get_args(bare)
        if origin is Literal:
            return _any_of({"enum": list(parts)}, _keyword(map(str, parts)))
        if origin in (dict, Mapping):
            names = self.schema(parts[0]) | {"patternErrorMessage": "A key beside this is unknown."}
            schema = {"type": "object", "additionalProperties": self._value(parts[1])}
            return schema | ({"propertyNames": names} if "pattern" in names else {})
        if origin not in (list, tuple):
            raise TypeError(f"No schema is known for {bare}.")
        if origin is tuple and parts[-1] is not ...:
            bounds = {"min_length": len(parts), "max_length": len(parts)}
        return {"type": "array", "items": self._value(parts[0]), **_renamed(bounds, _OF_LIST)}

    def _value(self, annotation: Any) -> Schema:
        """Anywhere within a step, a variable can stand in a value's place."""
        schema = self.schema(annotation)
        if not self.in_step:
            return schema
        # Editors would take a misspelt key among settings for an unquoted variable gone wrong.
        has_settings = any("$ref" in each for each in schema.get("anyOf", [schema]))
        return _any_of(schema, *map(_reference, ["Variable"] if has_settings else _VARIABLES))

    def _settings(self, settings: Any) -> Schema:
        name, keys = settings.__name__.lstrip("_"), keys_of(settings)
        if name not in self.definitions:
            properties = {
                key.name: {"description": key.meaning, **self._value(key.annotation)}
                for key in keys
            }
            for other, key in getattr(settings, "other_spellings", {}).items():
                properties[other] = properties[key] | {"doNotSuggest": True}
            self._define(name, properties, [key.name for key in keys if key.required])
            if settings is SideAsTyped:
                self.definitions[name]["additionalProperties"] = self.schema(Name)
        alone = getattr(settings, "main_key", None)
        short = [self.schema(key.annotation) for key in keys if key.name == alone]
        return _any_of(_reference(name), *short)

    def _step(self) -> Schema:
        kinds = {
            kind: {"description": one_line(each.__doc__ or ""), **_any_of(self.schema(each), _NULL)}
            for kind, each in KINDS.items()
        }
        self._define("Step", kinds)
        self.definitions["Step"] |= {"minProperties": 1, "maxProperties": 1}
        return _any_of(_reference("Step"), self.schema(Literal[tuple(KINDS)]))

    def _phrases(self) -> Schema:
        phrases = supplied_phrases("en").items()
        text = self.schema(str)
        return self._define(
            "Phrases", {k: {"description": f"In English: {v}", **text} for k, v in phrases}
        )

    def _define(self, name: str, properties: Schema, required: list[str] | None = None) -> Schema:
        """An object that takes these keys and no others, however they are spelled."""
        self.definitions[name] = {
            "type": "object",
            "properties": properties,
            "patternProperties": {
                f"^(?!{key}$){_any_case(key)}$": _reference(f"{name}/properties/{key}")
                for key in properties
            },
            "additionalProperties": False,
        }
        if required:
            self.definitions[name]["allOf"] = list(map(_required, required))
        return _reference(name)


def _required(key: str) -> Schema:
    """`required` knows only one spelling, so it applies if no key is that one in any spelling."""
    return {
        "if": {"propertyNames": {"not": {"pattern": f"^{_any_case(key)}$"}}},
        "then": {"required": [key]},
    }


def _any_of(*options: Schema) -> Schema:
    flat: list[Schema] = [each for option in options for each in option.get("anyOf", [option])]
    distinct = [each for place, each in enumerate(flat) if each not in flat[:place]]
    if not distinct[1:]:
        return distinct[0]
    # Without titles to tell the options apart, the YAML language server garbles its hints.
    return {"anyOf": [{"title": _title(each), **each} for each in distinct]}


def _title(schema: Schema) -> str:
    if "$ref" in schema:
        return "variable" if schema["$ref"].endswith("Variable") else "settings"
    kind = schema.get("type", "keyword")
    kind = kind if isinstance(kind, str) else kind[0]
    return _TITLES.get(kind, kind)


def _keyword(keywords: Iterable[str]) -> Schema:
    """Any of these keywords, in any letter case."""
    words = list(keywords)
    return {
        "type": "string",
        "pattern": f"^({'|'.join(map(_any_case, words))})$",
        "patternErrorMessage": f"Expected one of: {', '.join(words)}.",
    }


def _any_case(word: str) -> str:
    """A schema's patterns have no flag for it. A key may have a hyphen or a space for `_`."""
    return re.sub("[a-z]", lambda c: f"[{c[0]}{c[0].upper()}]", word).replace("_", "[-_ ]")


def _reference(name: str) -> Schema:
    return {"$ref": f"#/definitions/{name}"}


def _renamed(bounds: Mapping[str, Any], names: Mapping[str, str]) -> Schema:
    return {names[bound]: value for bound, value in bounds.items() if bound in names}
