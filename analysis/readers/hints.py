"""What the user tells a reader, because the file does not."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import get_args

from gazelab.errors import GazelabError, suggest
from gazelab.geometry import Screen
from gazelab.session.info import PupilUnit

PLACEHOLDER = re.compile(r"\{([^\W\d]\w*)\}")
US_PER_UNIT = {"s": 1e6, "ms": 1e3, "us": 1.0, "ns": 1e-3}
COORDINATES = (
    *("px", "share", "mm", "px-from-centre", "px-from-bottom", "share-from-bottom", "image-px"),
    *("psychopy-pix", "psychopy-norm", "psychopy-height", "psychopy-cm", "psychopy-deg"),
)


@dataclass(frozen=True)
class Hints:
    """Each field is the command-line option of the same name."""

    screen_px: tuple[int, int] | None = None
    screen_mm: tuple[float, float] | None = None
    distance_mm: float | None = None
    time_unit: str | None = None
    coordinates: str | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """A plain table's headers by role, such as {"x": "GazeH"}."""
    variables: Sequence[str] = ()
    """The headers of a table's columns that describe its trials."""
    pupil_unit: PupilUnit | None = None
    participant: str | None = None
    image: str | None = None
    """The one image that was on the screen throughout, or with `{variable}` that of each trial."""
    no_images: bool = False
    trials: Path | None = None
    onset_message: str = "onset_{image}"
    offset_message: str = "offset_{image}"
    accept_doubtful: bool = False
    study_screen: Screen | None = None
    """The last resort: the screen in the protocol of the study that is imported into."""

    def __post_init__(self) -> None:
        for option, value, allowed in (
            ("--time-unit", self.time_unit, US_PER_UNIT),
            ("--coordinates", self.coordinates, COORDINATES),
            ("--pupil-unit", self.pupil_unit, get_args(PupilUnit)),
        ):
            if value is not None and value not in allowed:
                raise GazelabError(f"{option} cannot be {value}. {suggest(value, allowed)}")

    @property
    def one_image(self) -> str | None:
        """`image`, unless it names a variable."""
        return None if PLACEHOLDER.search(self.image or "") else self.image

    @property
    def messages_chosen(self) -> bool:
        return self.onset_message != Hints.onset_message

    def refuse_columns(self, path: Path) -> None:
        """For the readers of what is no table."""
        if any(self.columns.values()) or self.variables:
            raise GazelabError(
                f"{path} is not a table with columns to choose, so leave out --column and "
                "--variable."
            )
