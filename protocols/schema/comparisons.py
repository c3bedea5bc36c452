"""The part of a protocol that says which maps are compared."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, TypeAdapter

from gazelab.protocols.schema.conditions import Condition
from gazelab.protocols.schema.values import (
    DEFAULT_MODALITY,
    ByName,
    Forms,
    Name,
    Value,
    respelled,
    spelling,
)


class ModelSide(Value):
    """A model's maps of the images in one modality."""

    model: Name
    modality: Name = DEFAULT_MODALITY


class SideAsTyped:
    """A side names a model, or else selects the trials in which each variable has its value.

    Besides these keys, it can have any variable of the trials, and `answer_` with a question's
    name. See docs/statistics.md#conditions.
    """

    task: Name | None = None
    """Selects the trials of this task."""
    model: Name | None = None
    """The name of one of the `models`, whose maps stand in place of viewers' maps."""
    modality: Name = DEFAULT_MODALITY
    """The kind of image that the maps are of."""
    group: Name = ""
    """Selects the participants of this group."""
    scene: Name = ""
    """Selects this scene alone."""


_RESPELLED = (*SideAsTyped.__annotations__,)  # Other names are the user's own.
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
    Condition | ModelSide,
    PlainValidator(side_of),
    PlainSerializer(lambda side: dict(side)),
    Forms("settings", SideAsTyped),
]


class Published(Value):
    """What an earlier study reported for a comparison."""

    ssim: float
    """The structural similarity that was reported."""
    cc: float
    """The correlation that was reported."""
    iou: float
    """The intersection over union that was reported."""
    sim: float
    """The similarity that was reported."""
    kls: float
    """The similarity by divergence that was reported."""


class Comparison(Value):
    """A row of the table: two maps of each scene, compared."""

    a: Side
    """The first side, which is either some viewers or a model."""
    b: Side
    """The second side, which is either some viewers or a model."""
    published: Published | None = None
    """What an earlier study found for this comparison. The report shows it apart from your own
    values."""


class Contrast(Value):
    """The claim that one comparison's agreement is higher than another's."""

    higher: Name
    """The name of the comparison whose maps are claimed to agree more."""
    lower: Name
    """The name of the comparison whose maps are claimed to agree less."""
