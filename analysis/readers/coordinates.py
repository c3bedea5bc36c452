"""The screen that a recording was made on, and its positions as shares of that screen."""

from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from gazelab.analysis.readers.hints import COORDINATES, Hints
from gazelab.analysis.readers.questions import OptionsNeededError, Question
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

    @classmethod
    def from_numbers(cls, px: list[float], mm: list[float], away_mm: list[float]) -> "StatedScreen":
        """Of the numbers in a header's lines. Programs write 0 for what was never entered."""
        has_px, has_mm = (len(each) == 2 and min(each) > 0 for each in (px, mm))
        return cls(
            (round(px[0]), round(px[1])) if has_px else None,
            (mm[0], mm[1]) if has_mm else None,
            away_mm[0] if len(away_mm) == 1 and away_mm[0] > 0 else None,
        )


def settle_screen(stated: StatedScreen, hints: Hints, where: str) -> tuple[Screen, list[str]]:
    """The screen by the file, else by the options, else by the study; and notes on the choice."""
    usual = StatedScreen.of(hints.study_screen) if hints.study_screen else StatedScreen()
    if tuple(stated.screen_px or hints.screen_px or ()) not in ((), usual.screen_px):
        usual = StatedScreen()  # It describes another screen.
    values: dict[str, Any] = {}
    notes, missing = [], {}
    for name, example in _EXAMPLES.items():
        option = "--" + name.replace("_", "-")
        in_file, given, in_study = (getattr(each, name) for each in (stated, hints, usual))
        values[name] = next((v for v in (in_file, given, in_study) if v is not None), None)
        if values[name] is None:
            missing[option] = example
        elif in_file is not None and given is not None and _text(in_file) != _text(given):
            notes.append(
                f"{option} {_text(given)} is not used where the file states its own value: "
                f"{_text(in_file)}."
            )
        elif in_file is None and given is None:
            notes.append(f"{option} is taken from the study's protocol: {_text(in_study)}.")
    if missing:
        raise OptionsNeededError(_screen_question(values, missing, where))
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


def _screen_question(known: dict[str, Any], missing: dict[str, str], where: str) -> Question:
    # The stand-in has the shape of what is known, and a size that no image has.
    shape = known["screen_px"] or known["screen_mm"] or (16, 9)
    ratio = shape[1] / shape[0] if shape[0] > 0 else 1
    whole = {"screen_px": (2001, round(2001 * ratio)), "screen_mm": (500, 500 * ratio)}
    options = " and ".join(f"{option} (such as {example})" for option, example in missing.items())
    blanks = {option: "WIDTHxHEIGHT" if "screen" in option else "DISTANCE" for option in missing}
    return Question(
        f"{where} does not state the whole screen geometry. Give {options}.",
        tuple(word for pair in blanks.items() for word in pair),
        {name: whole.get(name, 650) for name, value in known.items() if value is None},
    )


def coordinates_question(where: str) -> Question:
    return Question(
        f"{where} does not state the unit and origin of its positions. Give --coordinates: "
        f"{', '.join(COORDINATES)}. Pixels from the screen's top-left corner are px.",
        ("--coordinates", "COORDINATES"),
        {"coordinates": "px"},
    )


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
