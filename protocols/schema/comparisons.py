"""The part of a protocol that says which maps are compared."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from gazelab.protocols.schema.conditions import Condition
from gazelab.protocols.schema.values import (
    DEFAULT_MODALITY,
    ByName,
    Name,
    Value,
    respelled,
    spelling,
)


class ModelSide(Value):
    """A model's maps of the images in one modality."""

    model: Name
    modality: Name = DEFAULT_MODALITY


_RESPELLED = "model", "modality", "task", "group", "scene"  # Other names are the user's own.
_VARIABLES: TypeAdapter[Mapping[str, str]] = TypeAdapter(ByName[Name], config={"defer_build": True})


def side_of(typed: Any) -> Condition | ModelSide:
    """A side as it is typed: a model, or else the viewers that its variables select."""
    if isinstance(typed, Mapping | ModelSide):
        named = respelled(dict(typed), lambda k: spelling(k) if spelling(k) in _RESPELLED else k)
        # An empty group or answer is a slip, and must not select everybody.
        typed = {k: v for k, v in named.items() if v is not None or k not in ("model", "task")}
    given = _VARIABLES.validate_python(typed)
    if "model" not in given:
        return Condition({"modality": DEFAULT_MODALITY, **given})
    if "task" in given:
        raise ValueError("give either a task or a model.")
    return ModelSide(**given)


Side = Annotated[
    Condition | ModelSide, PlainValidator(side_of), PlainSerializer(lambda side: dict(side))
]


class Published(Value):
    """What an earlier study reported for a comparison."""

    ssim: float
    cc: float
    iou: float
    sim: float
    kls: float


class Comparison(Value):
    """A row of the table: two maps of each scene, compared."""

    a: Side
    b: Side
    published: Published | None = None


class Contrast(Value):
    """The claim that one comparison's agreement is higher than another's."""

    higher: Name
    lower: Name
