"""What every reader returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.geometry import Rect, Screen
from gazelab.session.gaze import Gaze, gaze_of, measured_rate_hz
from gazelab.session.info import Device, Source

Columns = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Showing:
    """One stimulus on the screen, as the file tells it. What the file does not say is None."""

    media: str
    onset_us: int
    offset_us: int
    rect: Rect | None = None
    task: str | None = None
    scene: str | None = None
    modality: str | None = None
    image: Path | None = None
    """The image file, where the recording came with it."""
    interrupted: bool = False
    eyes: tuple[str, ...] | None = None
    accuracy_deg: float | None = None
    drift_deg: float | None = None
    response: int | None = None


@dataclass(frozen=True)
class Recording:
    """One participant's gaze on one clock."""

    where: str
    """The file, and the part of it, for messages."""
    format: str
    participant: str
    name: str
    screen: Screen
    device: Device
    columns: Columns = field(repr=False)
    """Those of a session's `gaze.tsv` or, for ready fixations, `fixations.tsv`, without `run`."""
    showings: tuple[Showing, ...] = field(repr=False)
    unnamed: bool = False
    """The file names no participant, so `participant` is the name of the file."""
    in_image_px: bool = False
    """Positions count from each image's corner, and have yet to be moved to the screen."""
    has_onsets: bool = True
    """False for ready fixations that came with durations alone, and were laid end to end."""
    source: Source = "human"
    group: str | None = None
    answers: Mapping[str, str] = field(default_factory=dict, repr=False)
    excluded: str | None = None
    notes: tuple[str, ...] = ()
    """What the reader left out or worked out, for the user to see."""

    @property
    def has_samples(self) -> bool:
        return "system_time_us" in self.columns

    @property
    def time_us(self) -> NDArray[np.int64]:
        return self.columns["system_time_us" if self.has_samples else "onset_us"]

    @property
    def rate_hz(self) -> float | None:
        """The tracker's stated rate, else the samples', in which dropped ones do not count."""
        if self.device.rate_hz or not self.has_samples:
            return self.device.rate_hz
        return round(measured_rate_hz(self.time_us / 1e6), 1) or None

    def rows_of(self, showing: Showing) -> slice:
        return slice(*np.searchsorted(self.time_us, (showing.onset_us, showing.offset_us)))

    def gaze(self) -> Gaze:
        """The samples exactly as the analysis would get them from an imported session."""
        gaze = gaze_of(self.columns, self.screen, self.device.display_area)
        for showing in self.showings:
            for eye, px in gaze.eyes_px.items():
                if showing.eyes and eye not in showing.eyes:
                    px[self.rows_of(showing)] = np.nan
        return gaze
