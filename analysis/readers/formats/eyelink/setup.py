"""What an ASC file says of the screen, the tracker and the calibration."""

import math
import re
from bisect import bisect_right
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from gazelab.analysis.readers.coordinates import StatedScreen
from gazelab.analysis.readers.formats.eyelink.log import NUMBER, Block, Log
from gazelab.errors import GazelabError
from gazelab.session.info import Device

_SETTING = re.compile(
    r"(?i)(?:!CMD\s+\S+\s+)?((?:display|gaze|screen_phys)_coords|(?:simulation_)?screen_distance)"
    r"[\s=:]+([-+\d.,\s]+)"
)
_CALIBRATED = re.compile(r"!CAL CALIBRATION \S+ \S+ (LEFT|RIGHT)\s+(?!ABORTED)\S")
_VALIDATED = re.compile(rf"!CAL VALIDATION \S+ \S+ (LEFT|RIGHT)\s+\S+\s+ERROR\s+({NUMBER}) avg")
_DRIFT = re.compile(rf"DRIFTCORRECT \S+ (LEFT|RIGHT)\s+at\s.*OFFSET\s+({NUMBER}) deg")
_Numbers = tuple[float, ...]


@dataclass(frozen=True)
class Axes:
    """How the file's positions lie on the screen."""

    corner: tuple[float, float]
    """The position of its top-left corner."""
    signs: tuple[int, int]
    """Negative for an axis that runs to the left or upwards."""

    @classmethod
    def of(cls, stated: Sequence[_Numbers]) -> "Axes":
        left, top, right, bottom = stated[-1] if stated else (0, 0, 1, 1)
        return cls((left, top), (1 if right > left else -1, 1 if bottom > top else -1))

    def screen_px(self, x: float, y: float) -> tuple[float, float]:
        return (x - self.corner[0]) * self.signs[0], (y - self.corner[1]) * self.signs[1]


@dataclass(frozen=True)
class Frame:
    screen: StatedScreen
    gaze: Axes
    display: Axes
    """Those of the images and the interest areas."""


def frame_of(log: Log, notes: list[str]) -> Frame:
    stated: dict[str, list[_Numbers]] = {}
    for message in log.messages:
        if found := _SETTING.fullmatch(message.text):
            stated.setdefault(found[1].lower(), []).append(_numbers(found[2]))
    gaze, display, physical = (
        [each for each in stated.get(f"{name}_coords", ()) if len(each) == 4]
        for name in ("gaze", "display", "screen_phys")
    )
    if len(sizes := {_size_px(each) for each in gaze}) > 1:
        shown = " and ".join(f"{width}x{height}" for width, height in sorted(sizes)[:3])
        raise GazelabError(
            f"{log.path} was recorded on screens of {shown} pixels. Cut it between those "
            "recordings, and import each part under an id of its own."
        )
    size_px = _size_px((display or gaze)[-1]) if display or gaze else None
    if size_px and sizes - {size_px}:
        notes.append(
            "{}: the tracker was set up for {}x{} pixels, and the experiment for {}x{}, which is "
            "used. Check that the gaze lies on the stimuli.".format(log.path, *min(sizes), *size_px)
        )
    size_mm = _extent(physical[-1]) if physical else None
    distances = stated.get("screen_distance") or stated.get("simulation_screen_distance") or [()]
    screen = StatedScreen(size_px, size_mm, _distance_mm(distances[-1], size_mm))
    return Frame(screen, Axes.of(gaze or display), Axes.of(display or gaze))


def _numbers(text: str) -> _Numbers:
    """A comma between digits is a decimal one, unless nothing else parts the numbers."""
    words = text.split() if len(text.split()) > 1 else text.split(",")
    found = (re.fullmatch(NUMBER, word.strip(",")) for word in words)
    return tuple(float(each[0].replace(",", ".")) for each in found if each)


def _extent(edges: _Numbers) -> tuple[float, float]:
    return abs(edges[2] - edges[0]), abs(edges[3] - edges[1])


def _size_px(edges: _Numbers) -> tuple[int, int]:
    """The edges should be the last pixels, as in 0 0 1919 1079, but many give 0 0 1920 1080."""
    width, height = map(round, _extent(edges))
    last = width % 2 or height % 2
    return width + last, height + last


def _distance_mm(stated: _Numbers, size_mm: tuple[float, float] | None) -> float | None:
    """From the screen's plane. Two numbers are the distances to its top and its bottom."""
    if len(stated) == 2 and size_mm and size_mm[1]:
        top, bottom = stated
        below_top = (top**2 - bottom**2 + size_mm[1] ** 2) / (2 * size_mm[1])
        if abs(below_top) < top:
            return round(math.sqrt(top**2 - below_top**2))
    return fmean(stated) or None if stated else None


def device_of(log: Log, block: Block) -> Device:
    preamble = "\n".join(log.preamble)

    def stated(pattern: str) -> str | None:
        found = re.search(pattern, preamble)
        return found[1].strip() if found else None

    return Device(
        model=stated(r"\((EyeLink [^)\n]+)\)") or "EyeLink",
        rate_hz=block.rate_hz,
        serial=stated(r"SERIAL NUMBER:(.+)"),
        firmware=stated(r"EYELINK .*\bv(\d\S*)"),
        pupil_unit=block.pupil_unit,
    )


@dataclass
class _History:
    """One eye's errors in degrees, each with its time. None is an unknown one."""

    times_us: list[int] = field(default_factory=list)
    errors_deg: list[float | None] = field(default_factory=list)

    def last(self, after_us: float, until_us: int) -> float | None:
        at = bisect_right(self.times_us, until_us) - 1
        return self.errors_deg[at] if at >= 0 and self.times_us[at] > after_us else None


class Calibrations:
    """The validations and the drift checks."""

    def __init__(self, log: Log) -> None:
        self._accuracy, self._drift = ({"left": _History(), "right": _History()} for _ in "ad")
        kinds = (_CALIBRATED, self._accuracy), (_VALIDATED, self._accuracy), (_DRIFT, self._drift)
        for message in sorted(m for m in log.messages if m.text.startswith(("!CAL", "DRIFT"))):
            for pattern, histories in kinds:
                if found := pattern.match(message.text):
                    error_deg = log.number(found[2], message.line) if pattern.groups > 1 else None
                    histories[found[1].lower()].times_us.append(message.time_us)
                    histories[found[1].lower()].errors_deg.append(error_deg)

    def accuracy_deg(self, eyes: Collection[str], time_us: int) -> float | None:
        """Of the last validation, unless the tracker has been calibrated again since."""
        return _mean(self._accuracy, eyes, -math.inf, time_us)

    def drift_deg(self, eyes: Collection[str], after_us: float, until_us: int) -> float | None:
        return _mean(self._drift, eyes, after_us, until_us)

    @property
    def better_eye(self) -> str:
        """By all the validations, and the right one if they do not tell."""

        def error_deg(eye: str) -> float:
            return fmean([e for e in self._accuracy[eye].errors_deg if e is not None] or [math.inf])

        return min(("right", "left"), key=error_deg)


def _mean(
    histories: Mapping[str, _History], eyes: Collection[str], after_us: float, until_us: int
) -> float | None:
    errors_deg = (histories[eye].last(after_us, until_us) for eye in eyes)
    known = [each for each in errors_deg if each is not None]
    return round(fmean(known), 3) if known else None
