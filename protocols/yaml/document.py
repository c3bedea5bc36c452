"""YAML files read into values, with the line and the remedy of every mistake."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from types import UnionType
from typing import Annotated, Any, TypeVar, Union, get_args, get_origin

import yaml
from frozendict import frozendict
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from gazelab.errors import MOST_PROBLEMS, GazelabError, suggest
from gazelab.protocols.schema.values import spelling
from gazelab.protocols.yaml.typed import Mistake, Place, as_typed, setting
from gazelab.upgrade import upgraded

MAX_BYTES = 5_000_000
MAX_DEPTH = 20
MAX_VALUES = 500_000
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
Validated = TypeVar("Validated", bound=BaseModel)
_NO_BREAK = re.compile(r" *[\w-]+:\xa0")
_NULLS = {"", "~", "null"}


class Document:
    """One YAML file and the mistakes found in it so far.

    Scalars stay text until a model types them: YAML's own guesses would turn the scene 010 into
    eight and the answer "no" into False. No tag is ever acted on.
    """

    def __init__(self, path: Path, *, upgrades: Sequence[Callable[[Any], Any]] = ()) -> None:
        self.path = path
        self.problems: list[str] = []
        self._lines: dict[tuple[str, ...], int] = {}
        self._anchors: dict[str, tuple[Any, int]] = {}
        self._values = 0
        self.data: dict[str, Any] = {}
        data = self._parse()
        if not isinstance(data, dict):
            raise GazelabError(f"{path} holds no settings. Write lines of the form 'key: value'.")
        self.data = data
        # The models take 1.0 for the number 1, so it must be upgraded like 1.
        found = str(self.section("format")).removesuffix(".0")
        self.data = upgraded(data, found, upgrades, path)

    def section(self, key: str) -> Any:
        """What was typed under a top-level key, in whichever letter case."""
        return setting(self.data, key)

    def complain(self, place: Place, message: str) -> None:
        """Note a mistake."""
        place = as_typed(self.data, place)
        keys = tuple(spelling(str(key)) for key in place)
        known = (keys[:n] for n in range(len(keys), 0, -1) if keys[:n] in self._lines)
        line = self._lines.get(next(known, ()))
        where = [str(self.path), f"line {line}" if line else "", ".".join(map(str, place))]
        self.problems.append(f"{', '.join(filter(None, where))}: {message}")

    def validate(
        self, model: type[Validated], retired: Mapping[str, str] = frozendict()
    ) -> Validated | None:
        """The whole file as a value, or None with every mistake noted.

        `retired` says what to write in place of each key that only an earlier format had.
        """
        try:
            return model.model_validate(self.data)
        except ValidationError as error:
            for details in error.errors(include_url=False)[: MOST_PROBLEMS + 1]:
                self.complain(details["loc"], explain(details, model, retired))
            return None

    def _parse(self) -> Any:
        if self.path.stat().st_size > MAX_BYTES:
            raise GazelabError(f"{self.path} is larger than the limit of {MAX_BYTES:,} bytes.")
        content = self.path.read_bytes()
        events = yaml.parse(content, LOADER)
        try:
            roots = (self._build(e, events, ()) for e in events if isinstance(e, yaml.NodeEvent))
            documents = [root for root in roots if root is not None]
        except yaml.reader.ReaderError as error:
            raise GazelabError(f"{self.path} is not UTF-8 text. Save it as UTF-8.") from error
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            lines = [each.decode(errors="replace") for each in content.splitlines()]
            # After a key, a no-break space upsets the parser only on a later line.
            unseen = (n for n, each in enumerate(lines[:line], 1) if _NO_BREAK.match(each))
            typed = "".join(lines[(line := next(unseen, line)) - 1 : line])
            raise GazelabError(
                f"{self.path}, line {line}: {error.problem}, in {typed[:80]!r}. Use plain spaces, "
                "not tabs or no-break spaces, close every bracket, and put quotes around text that "
                "holds ': ' or starts with a symbol."
            ) from error
        if len(documents) > 1:
            raise GazelabError(f"{self.path} is split in parts by a '---' line. Delete that line.")
        return documents[0] if documents else None

    def _build(self, event: Any, events: Iterator[Any], place: tuple[str, ...]) -> Any:
        before = self._values
        value: Any
        if len(place) > MAX_DEPTH:
            raise GazelabError(f"{self.path} is nested deeper than the limit of {MAX_DEPTH}.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise GazelabError(
                    f"{self.path}, {'.'.join(place)}: *{event.anchor} is not defined above. "
                    "Put quotes around text that starts with '*'."
                )
            value, size = self._anchors[event.anchor]
            self._values += size
        elif isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value.lower() in _NULLS else event.value
            self._values += event.value.count("\n")  # A text may hold a table.
            if "\0" in event.value:  # Which no file's name can hold.
                self.complain(place, r"in double quotes, \0 is a control code. Use single quotes.")
                value = event.value.replace("\0", "0")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                value.append(self._build(item, events, (*place, str(len(value)))))
        else:
            value = self._mapping(events, place)
        self._values += 1
        if self._values > MAX_VALUES:
            raise GazelabError(f"{self.path} holds more than the limit of {MAX_VALUES:,} values.")
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _mapping(self, events: Iterator[Any], place: tuple[str, ...]) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        spelled = tuple(map(spelling, place))
        own: dict[str, Any] = {}
        while not isinstance(event := next(events), yaml.MappingEndEvent):
            line = event.start_mark.line + 1
            if not isinstance(event, yaml.ScalarEvent):
                raise GazelabError(f"{self.path}, line {line}: a key must be a single name.")
            here = (*place, event.value)
            path = (*spelled, spelling(event.value))
            self._lines[path] = line
            value = self._build(next(events), events, here)
            if event.value == "<<" and isinstance(value, dict):
                merged |= value
            elif event.value in own:
                self.complain(here, "this key is written twice. Delete or rename one of them.")
            else:
                own[event.value] = value
        return merged | own


def explain(
    details: ErrorDetails, model: type[BaseModel], retired: Mapping[str, str] = frozendict()
) -> str:
    """One of pydantic's errors as what was found and what to do."""
    kind, found = details["type"], details["input"]
    if isinstance(found, Mistake):
        return found.message
    if kind == "extra_forbidden":
        *parent, key = details["loc"]
        return retired.get(str(key), f"unknown key. {suggest(str(key), _keys_at(model, parent))}")
    if kind == "missing":
        return "this setting is missing. Add it."
    if kind == "value_error":
        return str(details["ctx"]["error"])
    if found is None:
        return "this setting is empty. Fill it in, or delete the line."
    if kind in ("model_type", "dict_type", "mapping_type"):
        return f"found {found!r:.60}, but expected indented lines of the form 'key: value'."
    if kind == "tuple_type":
        return f"found {found!r:.60}, but expected a list such as [a, b]."
    if kind in ("float_parsing", "int_parsing"):
        example = "7.5" if kind == "float_parsing" else "7"
        return f"found {found!r:.60}. Write a number like {example}, with no unit and no comma."
    return f"found {found!r:.60}. {details['msg'].replace('Input', 'It')}."


def _keys_at(kind: Any, place: Place) -> list[str]:
    """The keys allowed at a place, which leads through settings, lists and the user's own names."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Annotated, Union, UnionType):
        options = arguments[:1] if origin is Annotated else arguments
        return [key for option in options for key in _keys_at(option, place)]
    if arguments:  # What a list or a mapping holds.
        return _keys_at(arguments[0 if origin is tuple else -1], place[1:]) if place else []
    fields = getattr(kind, "model_fields", {})
    if not place:
        return list(fields)
    return _keys_at(fields[place[0]].annotation, place[1:]) if place[0] in fields else []
