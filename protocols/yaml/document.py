"""YAML files read into values, with the line and the remedy of every mistake."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import yaml
from frozendict import frozendict
from pydantic import BaseModel, ValidationError

from gazelab.errors import MOST_PROBLEMS, GazelabError
from gazelab.protocols.schema.values import spelling
from gazelab.protocols.yaml.advice import explain, explain_syntax
from gazelab.protocols.yaml.typed import Place, as_typed, place_text, setting
from gazelab.upgrade import upgraded

MAX_BYTES = 5_000_000
MAX_DEPTH = 20
MAX_VALUES = 500_000
LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
Validated = TypeVar("Validated", bound=BaseModel)
_TIGHT_COMMENT = re.compile(r"\s+#[^\s#].*")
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
        self._text: list[str] = []
        self.before_tight_comments: list[tuple[Place, str, str]] = []
        """Each value without quotes, and a comment after it that has no space after its #."""
        self._cut_off: dict[tuple[str, ...], str] = {}
        """The keys that are only what followed a comma within braces."""
        self.data: dict[str, Any] = {}
        data = self._parse()
        if not isinstance(data, dict):
            raise GazelabError(f"{path} holds no settings. Write lines of the form 'key: value'.")
        self.data = data
        # The models take 1.0 for the number 1, so it must be upgraded like 1.
        found = str(self.section("format")).removesuffix(".0")
        self.is_upgraded = found in map(str, range(1, len(upgrades) + 1))
        self.data = upgraded(data, found, upgrades, path)

    def section(self, key: str) -> Any:
        """What was typed under a top-level key, in whichever letter case."""
        return setting(self.data, key)

    def complain(self, place: Place, message: str) -> None:
        """Note a mistake."""
        keys = _spelled(place)
        if (rest := self._cut_off.get(keys)) and message.startswith("unknown key"):
            place = place[:-1]
            message = f"within braces a comma ends a setting, so {rest!r:.40} stands alone. " + (
                "Write decimals with a point, like 0.5."
                if rest.isdigit()
                else "Put quotes around text that holds a comma, and square brackets around a list."
            )
        self.problems.append(f"{self.where(place)}: {message}")

    def where(self, place: Place) -> str:
        """The file, the line and the keys."""
        line = self.line_of(place := as_typed(self.data, place))
        parts = str(self.path), f"line {line}" if line else "", place_text(place)
        return ", ".join(filter(None, parts))

    def line_of(self, place: Place) -> int | None:
        """That of a key as it was typed, or else of the nearest around it."""
        keys = _spelled(place)
        known = (keys[:n] for n in range(len(keys), 0, -1) if keys[:n] in self._lines)
        return self._lines.get(next(known, ()))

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
        self._text = [each.decode("utf-8-sig", "replace") for each in content.splitlines()]
        events = yaml.parse(content, LOADER)
        try:
            roots = (self._build(e, events, ()) for e in events if isinstance(e, yaml.NodeEvent))
            documents = [root for root in roots if root is not None]
        except yaml.reader.ReaderError as error:
            raise GazelabError(f"{self.path} is not UTF-8 text. Save it as UTF-8.") from error
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            advice = explain_syntax(error.problem or "", line, self._text)
            raise GazelabError(f"{self.path}, {advice}") from error
        if len(documents) > 1:
            raise GazelabError(f"{self.path} is split in parts by a '---' line. Delete that line.")
        return documents[0] if documents else None

    def _build(self, event: Any, events: Iterator[Any], place: Place) -> Any:
        before = self._values
        value: Any
        if len(place) > MAX_DEPTH:
            raise GazelabError(f"{self.path} is nested deeper than the limit of {MAX_DEPTH}.")
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise GazelabError(
                    f"{self.path}, {place_text(place)}: *{event.anchor} is not defined above. "
                    "Put quotes around text that starts with '*'."
                )
            value, size = self._anchors[event.anchor]
            self._values += size
        elif isinstance(event, yaml.ScalarEvent):
            value = None if not event.style and event.value.lower() in _NULLS else event.value
            self._values += event.value.count("\n")  # A text may hold a table.
            end: Any = event.end_mark
            last = "".join(self._text[end.line : end.line + 1])
            if not event.style and (comment := _TIGHT_COMMENT.match(last, end.column)):
                self.before_tight_comments.append((place, event.value, comment[0].rstrip()))
            if "\0" in event.value:  # Which no file's name can hold.
                self.complain(place, r"in double quotes, \0 is a control code. Use single quotes.")
                value = event.value.replace("\0", "0")
        elif isinstance(event, yaml.SequenceStartEvent):
            value = []
            while not isinstance(item := next(events), yaml.SequenceEndEvent):
                here = (*place, len(value))
                self._lines[_spelled(here)] = item.start_mark.line + 1
                value.append(self._build(item, events, here))
        else:
            value = self._mapping(events, place, in_braces=bool(event.flow_style))
        self._values += 1
        if self._values > MAX_VALUES:
            raise GazelabError(f"{self.path} holds more than the limit of {MAX_VALUES:,} values.")
        if event.anchor and not isinstance(event, yaml.AliasEvent):
            self._anchors[event.anchor] = value, self._values - before
        return value

    def _mapping(self, events: Iterator[Any], place: Place, *, in_braces: bool) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        spelled = _spelled(place)
        own: dict[str, Any] = {}
        while not isinstance(event := next(events), yaml.MappingEndEvent):
            line = event.start_mark.line + 1
            if not isinstance(event, yaml.ScalarEvent):
                raise GazelabError(f"{self.path}, line {line}: a key must be a single name.")
            here = (*place, event.value)
            path = (*spelled, spelling(event.value))
            self._lines[path] = line
            value = self._build(next(events), events, here)
            if in_braces and value is None and own:
                self._cut_off[path] = event.value
            is_free = event.style or "provenance" in spelled  # Where any key will do.
            if in_braces and value is None and not is_free and re.match(r"\w+:\S", event.value):
                key, _, value = event.value.partition(":")
                self.complain(place, f"put a space after the colon, as in '{key}: {value:.40}'.")
                own[key] = value
            elif event.value == "<<" and isinstance(value, dict):
                merged |= value
            elif event.value in own:
                self.complain(here, "this key is written twice. Delete or rename one of them.")
            else:
                own[event.value] = value
        return merged | own


def _spelled(place: Place) -> tuple[str, ...]:
    return tuple(spelling(str(key)) for key in place)
