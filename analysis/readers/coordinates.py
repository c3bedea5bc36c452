"""The screen that a recording was made on, and its positions as shares of that screen."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from gazelab.analysis.readers.hints import Hints
from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Screen
from gazelab.protocols.schema.procedure import ScreenSettings

_EXAMPLES = {"screen_px": "1920x1080", "screen_mm": "528x297", "distance_mm": "650"}


@dataclass(frozen=True)
class StatedScreen:
    """As much of a screen as a file states."""

    screen_px: tuple[int, int] | None = None
    screen_mm: tuple[float, float] | None = None
    distance_mm: float | None = None

    @classmethod
    def of(cls, screen: Screen) -> "StatedScreen":
        px, mm = (screen.width_px, screen.height_px), (screen.width_mm, screen.height_mm)
        return cls(px, mm, screen.distance_mm)


def settle_screen(stated: StatedScreen, hints: Hints, where: str) -> tuple[Screen, list[str]]:
    """The screen by the file, else by the options, else by the study; and notes on the choice."""
    usual = StatedScreen.of(hints.study_screen) if hints.study_screen else StatedScreen()
    if tuple(stated.screen_px or hints.screen_px or ()) not in ((), usual.screen_px):
        usual = StatedScreen()  # It describes another screen.
    values: dict[str, Any] = {}
    notes, missing = [], []
    for name, example in _EXAMPLES.items():
        option = "--" + name.replace("_", "-")
        in_file, given, in_study = (getattr(each, name) for each in (stated, hints, usual))
        values[name] = next((v for v in (in_file, given, in_study) if v is not None), None)
        if values[name] is None:
            missing.append(f"{option} (such as {example})")
        elif in_file is not None and given is not None and _text(in_file) != _text(given):
            notes.append(
                f"{option} {_text(given)} is not used where the file states its own value: "
                f"{_text(in_file)}."
            )
        elif in_file is None and given is None:
            notes.append(f"{option} is taken from the study's protocol: {_text(in_study)}.")
    if missing:
        raise GazelabError(
            f"{where} does not state the whole screen geometry. Give {' and '.join(missing)}."
        )
    numbers = *values["screen_px"], *values["screen_mm"], values["distance_mm"]
    try:
        return ScreenSettings(**vars(Screen(*numbers))).geometry, notes
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:  # The values are possible, but not together.
            raise GazelabError(f"{where}: {first['ctx']['error']}") from error
        raise GazelabError(
            f"{where}: the screen's {first['loc'][0]} cannot be {first['input']}. "
            f"{first['msg'].replace('Input', 'It')}; lengths are in millimetres."
        ) from error


def _text(value: float | tuple[float, ...]) -> str:
    return "x".join(f"{v:g}" for v in (value if isinstance(value, tuple | list) else [value]))


def to_shares(x: Floats, y: Floats, coordinates: str, screen: Screen) -> tuple[Floats, Floats]:
    """Positions as shares of the screen from its top-left corner."""
    width, height = screen.width_px, screen.height_px
    # PsychoPy's "deg" is linear, the same number of centimetres everywhere on the screen.
    mm_per_deg = screen.distance_mm * 0.017455
    if coordinates == "px-from-bottom":
        return x / width, 1 - y / height
    if coordinates == "share-from-bottom":
        return x, 1 - y
    origin, units_across, units_down = {
        "px": (0, width, height),
        "image-px": (0, width, height),
        "share": (0, 1, 1),
        "mm": (0, screen.width_mm, screen.height_mm),
        "px-from-centre": (0.5, width, height),
        "psychopy-pix": (0.5, width, -height),
        "psychopy-norm": (0.5, 2, -2),
        "psychopy-height": (0.5, width / height, -1),
        "psychopy-cm": (0.5, screen.width_mm / 10, -screen.width_mm / 10 * height / width),
        "psychopy-deg": (
            0.5,
            screen.width_mm / mm_per_deg,
            -screen.width_mm / mm_per_deg * height / width,
        ),
    }[coordinates]
    return x / units_across + origin, y / units_down + origin
