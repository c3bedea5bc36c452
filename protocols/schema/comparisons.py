"""The part of a protocol that says which maps are compared."""

from pydantic import model_validator

from gazelab.protocols.schema.values import Name, Value


class Side(Value):
    """One side of a comparison: the viewers of a task, or a model, on one modality."""

    modality: Name
    task: Name | None = None
    model: Name | None = None

    @model_validator(mode="after")
    def _viewers_or_model(self) -> "Side":
        if (self.task is None) == (self.model is None):
            raise ValueError("give either a task or a model.")
        return self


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
