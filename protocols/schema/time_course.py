"""How effects are followed over time."""

from typing import Annotated, Literal

from pydantic import Field

from gazelab.protocols.schema.pupil import Window
from gazelab.protocols.schema.values import AnyCase, Value

Alignment = Annotated[Literal["onset", "response", "appearance"], AnyCase]


class TimeCourseSettings(Value):
    """With no permutations, there are curves and bands but no clusters."""

    align: Alignment = "onset"
    """What time zero is: the image's onset, the trial's main response, or the first appearance of
    the area in a clip."""
    bin_s: Annotated[float, Field(ge=0.01, le=60)] = 0.05
    """A curve has one value for each stretch of this many seconds."""
    window_s: Window | None = None
    """From when to when the curves run, in seconds from time zero, like `[-1, 0.5]`. If it is
    empty, they cover the whole presentation."""
    permutations: Annotated[int, Field(ge=0, le=100_000)] = 1999
    """How many times the cluster test relabels the levels at random. With 0 there are curves but no
    test."""
