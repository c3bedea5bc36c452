"""`session.json`: who was recorded, on what, and how far the session got."""

import json
import math
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

from frozendict import frozendict
from pydantic import AfterValidator, Field, PositiveInt, ValidationError, model_validator

from gazelab import __version__
from gazelab.errors import GazelabError
from gazelab.files import write_whole
from gazelab.geometry import Floats, Screen
from gazelab.protocols.schema.procedure import ScreenSettings
from gazelab.protocols.schema.values import AsDict, ByName, Frozen, Id, Name, Value
from gazelab.session.upgrade import UPGRADES
from gazelab.upgrade import upgraded

FORMAT = len(UPGRADES) + 1
INFO_FILE = "session.json"
Source = Literal["human", "simulated", "mouse"]
"""Where the gaze came from. Sessions of different sources are never pooled."""
PupilUnit = Literal["mm", "diameter_au", "area_au"]
"""A diameter in millimetres, or a diameter or an area in a tracker's own arbitrary units."""
_Coordinate = Annotated[float, Field(ge=-1e6, le=1e6)]
_Reason = Annotated[str, Field(min_length=1)]
Vector = tuple[_Coordinate, _Coordinate, _Coordinate]


def _measurable(screen: Screen) -> Screen:
    """The limits of a protocol's screen, which every recorded and imported one has passed."""
    return ScreenSettings(**vars(screen)).geometry


class DisplayArea(Value):
    """Three corners of the screen, in the frame of the eye positions in `gaze.tsv`."""

    top_left_mm: Vector
    top_right_mm: Vector
    bottom_left_mm: Vector

    @property
    def size_mm(self) -> tuple[float, float]:
        corner = self.top_left_mm
        return math.dist(corner, self.top_right_mm), math.dist(corner, self.bottom_left_mm)

    def from_corner_mm(self, points_mm: Floats) -> Floats:
        """Rows of (x, y, z) as how far right of, below and in front of the top-left corner."""
        placed: Floats = (points_mm - self.top_left_mm) @ _axes(self)
        placed[:, 2] = abs(placed[:, 2])  # Makers disagree on handedness; eyes are in front.
        return placed


@lru_cache  # A session asks at every frame.
def _axes(area: DisplayArea) -> Floats:
    import numpy as np  # Commands that only read a session's facts start without NumPy.

    corner = np.array(area.top_left_mm)
    right, down = area.top_right_mm - corner, area.bottom_left_mm - corner
    axes = np.array([right, down, np.cross(right, down)])
    with np.errstate(invalid="ignore"):  # A tracker that was never set up has three equal corners.
        return np.asarray(axes.T / np.linalg.norm(axes, axis=1))


class Device(Value):
    """The tracker, as far as it is known."""

    model: str
    rate_hz: Annotated[float, Field(ge=0, le=1e6)] | None = None
    serial: str | None = None
    firmware: str | None = None
    display_area: DisplayArea | None = None
    pupil_unit: PupilUnit = "mm"

    @property
    def pupil_column(self) -> str:
        """In `gaze.tsv`, after an eye's name."""
        return "pupil_mm" if self.pupil_unit == "mm" else "pupil_au"


class SessionInfo(Value):
    """The contents of `session.json`."""

    format: Annotated[int, Field(ge=FORMAT, le=FORMAT)] = FORMAT
    participant: Id
    group: Name
    source: Source
    status: Literal["recording", "stopped", "complete"]
    screen: Annotated[Screen, AfterValidator(_measurable)]
    recorded_screen: Annotated[Screen, AfterValidator(_measurable)] | None = None
    """What `screen` said before it was corrected. The angles in the events were seen on it."""
    device: Device
    stimulus_hashes: ByName[ByName[str]]
    """SHA-256 by scene, then by modality."""
    font_sha256: str | None = None
    """Of the font's file, where the study has its own."""
    seed: int | None = None
    started: str | None = None
    """ISO 8601."""
    answers: ByName[str] = frozendict()
    versions: ByName[str] = frozendict(gazelab=__version__)
    imported: ByName[Any] | None = None
    """Where a recording made elsewhere came from."""
    excluded: str | None = None
    """Why the researcher left this participant out."""
    excluded_trials: Annotated[Mapping[PositiveInt, _Reason], Frozen, AsDict] = frozendict()
    """Why the researcher left single trials out, by their numbers."""

    @model_validator(mode="after")
    def _whole_origins(self) -> "SessionInfo":
        runs = (self.imported or {}).get("runs", [])
        if not isinstance(runs, list | tuple) or not all(isinstance(run, dict) for run in runs):
            raise ValueError("imported.runs is no list of runs")
        for run in runs:
            lengths = {key: value for key, value in run.items() if key.endswith("_mm")}
            if not all(isinstance(mm, int | float) for mm in lengths.values()):
                raise ValueError("imported.runs holds a length that is no number")
            ScreenSettings(**vars(self.screen) | lengths)
        return self


def read_info(folder: Path) -> SessionInfo:
    path = folder / INFO_FILE
    try:
        data = json.loads(path.read_bytes())
        if isinstance(data, dict):
            data = upgraded(data, data.get("format", 1), UPGRADES, path)
        return SessionInfo.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        cause = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    except (OSError, ValueError, RecursionError) as error:
        cause = str(error)
    raise GazelabError(
        f"{path} cannot be read ({cause}). Copy the session again, or move its folder out of "
        f"{folder.parent}."
    )


def write_info(folder: Path, info: SessionInfo) -> None:
    write_whole(folder / INFO_FILE, info.model_dump_json(indent=2) + "\n")
