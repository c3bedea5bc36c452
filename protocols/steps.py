"""A trial as it is planned: the steps that it goes through, and its variables."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple


class ImageId(NamedTuple):
    """One of a study's images."""

    scene: str
    modality: str


@dataclass(frozen=True)
class CrossStep:
    """A fixation cross, on which drift is measured."""

    duration_s: float


@dataclass(frozen=True)
class ShowStep:
    """An image for a fixed time."""

    image: ImageId
    duration_s: float


@dataclass(frozen=True)
class CountStep:
    """The operator keys in a spoken number, and may begin during the image before it."""

    tag: str | None
    """The areas that are counted, if the protocol says."""


Step = CrossStep | ShowStep | CountStep


@dataclass(frozen=True)
class PlannedTrial:
    variables: Mapping[str, str]
    """What sets the trial apart from others, its `task` among them."""
    steps: tuple[Step, ...]

    @property
    def task(self) -> str:
        return self.variables["task"]

    @property
    def images(self) -> tuple[ImageId, ...]:
        return tuple(step.image for step in self.steps if isinstance(step, ShowStep))

    @property
    def duration_s(self) -> float:
        """Without the steps that wait for somebody."""
        return sum(step.duration_s for step in self.steps if not isinstance(step, CountStep))
