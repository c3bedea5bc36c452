"""A mistake in a YAML file as what was found and what to do, in a student's words."""

import re
from collections.abc import Iterator, Mapping, Sequence
from types import UnionType
from typing import Annotated, Any, Union, get_args, get_origin

from frozendict import frozendict
from pydantic import BaseModel
from pydantic_core import ErrorDetails

from gazelab.errors import listing, suggest
from gazelab.protocols.yaml.typed import Mistake, Place

_NO_BREAK = re.compile(r" *[\w-]+:\xa0")
_UNITS = {"s": "seconds", "mm": "millimetres", "px": "pixels", "deg": "degrees"}
_ANY_UNIT = re.compile(r"_(s|ms|secs?|seconds|mm|cm|px|pix|pixels|deg|degrees|hz|percent)$")
_OTHER_WORDS = {
    **dict.fromkeys(("random", "randomise", "randomize", "order"), "shuffle"),
    **dict.fromkeys(("image", "picture", "video", "clip", "file", "stimulus"), "scene"),
    **dict.fromkeys(("response", "responses", "allowed_keys"), "keys"),
    **dict.fromkeys(("time", "timeout"), "duration_s"),
    **dict.fromkeys(("text", "prompt"), "question"),
    **{"conditions": "trials", "table": "trials", "repetitions": "repeats"},
}
"""What other programs call a setting."""
_CONTAINERS: dict[type, str] = {list: "a list", dict: "further settings"}
_LIMITS = {
    "greater_than_equal": "at least",
    "greater_than": "more than",
    "less_than_equal": "at most",
    "less_than": "less than",
}


def explain_syntax(problem: str, line: int, lines: Sequence[str]) -> str:
    """From the parser's own words, and the line at which it gave up."""
    # After a key, a no-break space upsets the parser only on a later line.
    unseen = (n for n, each in enumerate(lines[:line], 1) if _NO_BREAK.match(each))
    typed = "".join(lines[(line := next(unseen, line)) - 1 : line])
    value = typed.partition(": ")[2].strip()
    if "\xa0" in typed or "\t" in typed:
        advice = "Use plain spaces, not tabs or no-break spaces."
    elif "mapping values" in problem and re.match(r"[^'\"\[{].*:( |$)", value):
        advice = "Put quotes around text that holds a colon."
    elif re.search(r"expected ','|end of stream", problem):
        advice = (
            "A bracket or a quote is still open, here or above, or a comma is missing. Within "
            'brackets, put quotes around text that holds any of , : { } [ ], as in "{word}".'
        )
    elif re.search(r"mapping values|expected (key|'-'|':'|<block end>)|block sequence", problem):
        advice = (
            "This line does not fit with those above it. Settings that belong together start in "
            "one column, each name ends with a colon and a space, and each item of a list begins "
            "with a dash and a space. Quotes must go around the whole of a text."
        )
    else:
        advice = f"The YAML is wrong here ({problem}). Put single quotes around text with symbols."
    return f"line {line}: cannot read {typed.strip(' ')[:80]!r}. {advice}"


def explain(
    details: ErrorDetails, model: type[BaseModel], retired: Mapping[str, str] = frozendict()
) -> str:
    """One of pydantic's errors. `retired` is as for `Document.validate`."""
    kind, found = details["type"], details["input"]
    *parent, key = details["loc"] or ("",)
    if isinstance(found, Mistake):
        return found.message
    if kind == "extra_forbidden":
        return retired.get(str(key)) or f"unknown key. {_in_place_of(str(key), model, parent)}"
    if kind == "missing":
        return "this setting is missing. Add it" + (
            ", as in 'format: 2'." if key == "format" else "."
        )
    if kind == "value_error":
        return str(details["ctx"]["error"])
    if found is None:
        return "this setting is empty. Fill it in, or delete the line."
    what = _CONTAINERS.get(type(found), f"{found!r:.60}")
    unit = _UNITS.get(
        next((k for k in details["loc"][::-1] if isinstance(k, str)), "").split("_")[-1]
    )
    if kind in ("model_type", "dict_type", "mapping_type"):
        dashes = ", with no dashes or square brackets" * isinstance(found, list)
        return f"found {what}, but expected indented lines of the form 'key: value'{dashes}."
    if kind == "tuple_type":
        return f"found {what}, but expected a list such as [a, b]."
    if kind == "string_type":
        return f"found {what}, but expected one name or text. Put quotes around text with symbols."
    if kind in ("bool_parsing", "bool_type"):
        return f"found {what}. Write true or false."
    if kind in ("float_parsing", "int_parsing"):
        example = "7.5" if kind == "float_parsing" else "7"
        own = f" It is in {unit}." if unit else ""
        return f"found {what}. Write a number like {example}, with no unit and no comma.{own}"
    if kind in _LIMITS:
        (limit,) = details["ctx"].values()
        return f"found {what}. It must be {_LIMITS[kind]} {limit:.10g}{f' {unit}' if unit else ''}."
    return f"found {what}. {details['msg'].replace('Input', 'It')}."


def _in_place_of(key: str, model: type[BaseModel], parent: Place) -> str:
    allowed, stem = _keys_at(model, parent), _ANY_UNIT.sub("", key)
    if same := [each for each in allowed if _ANY_UNIT.sub("", each) == stem]:
        unit = _UNITS.get(same[0].split("_")[-1]) if len(same) == 1 else None
        return f"Did you mean {' or '.join(same)}?" + (f" It is in {unit}." if unit else "")
    if _OTHER_WORDS.get(key) in allowed:
        return f"Did you mean {_OTHER_WORDS[key]}?"
    advice = suggest(key, allowed)
    if advice.startswith("Did"):
        return advice
    if len(homes := [".".join(home) for home in _homes(model, key, ())]) == 1:
        where = f"under {homes[0]}" if homes[0] else "at the top, with no indentation"
        return f"It belongs {where}."
    return f"Use one of: {listing(allowed, 30)}."


def _options(kind: Any) -> Iterator[Any]:
    """The types that an annotation allows."""
    origin, arguments = get_origin(kind), get_args(kind)
    if origin in (Annotated, Union, UnionType):
        for option in arguments[:1] if origin is Annotated else arguments:
            yield from _options(option)
    else:
        yield kind


def _held(kind: Any) -> Any:
    """What a list or a mapping holds."""
    return next(iter(get_args(kind)[:: 1 if get_origin(kind) is tuple else -1]), None)


def _keys_at(kind: Any, place: Place) -> list[str]:
    """The keys allowed at a place, which leads through settings, lists and the user's own names."""
    keys: list[str] = []
    for option in _options(kind):
        fields = getattr(option, "model_fields", {})
        if not place:
            keys += fields
        elif held := _held(option):
            keys += _keys_at(held, place[1:])
        elif place[0] in fields:
            keys += _keys_at(fields[place[0]].annotation, place[1:])
    return keys


def _homes(kind: Any, key: str, place: tuple[str, ...]) -> Iterator[tuple[str, ...]]:
    """The places at which a key is allowed."""
    for option in _options(kind):
        if held := _held(option):
            yield from _homes(held, key, (*place, "NAME"))
        for name, field in getattr(option, "model_fields", {}).items():
            yield from [place] * (name == key)
            yield from _homes(field.annotation, key, (*place, name))
