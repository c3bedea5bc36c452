"""How effects are followed over time."""

from typing import Annotated, Literal

from pydantic import Field

from gazelab.protocols.schema.pupil import Window
from gazelab.protocols.schema.values import AnyCase, Value

Alignment = Annotated[Literal["onset", "response", "appearance"], AnyCase]


class TimeCourseSettings(Value):
    """With no permutations, there are curves and bands but no clusters."""

    align: Alignment = "onset"
    """What time zero is."""
    bin_s: Annotated[float, Field(ge=0.01, le=60)] = 0.05
    window_s: Window | None = None
    """By default, the time for which the image was shown."""
    permutations: Annotated[int, Field(ge=0, le=100_000)] = 1999
