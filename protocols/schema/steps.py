"""The settings of each kind of step, once a trial's variables are filled in."""

import math
import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from typing_extensions import Self

from gazelab.errors import listing
from gazelab.geometry import Screen
from gazelab.protocols import steps
from gazelab.protocols.keys import as_key, key_named
from gazelab.protocols.schema.values import DEFAULT_MODALITY, Id, Name, Positive, Tag, Value

MAX_IMAGES = 50
MAX_RATINGS = 101


def _range(typed: Any) -> Any:
    if isinstance(typed, list) and len(typed) != 2:
        raise ValueError("write one time like 0.5, or the least and the most like [0.5, 1.0].")
    return typed if isinstance(typed, list) else [typed, typed]


def _rising(times: tuple[float, float]) -> tuple[float, float]:
    if times[0] > times[1]:
        raise ValueError(
            f"{times[0]:g} is above {times[1]:g}. Write the least first, like [0.5, 1]."
        )
    return times


def _several(typed: Any) -> Any:
    """A cell of a table can hold several, with commas between them."""
    if isinstance(typed, str):
        return [typed] if len(typed) == 1 else [each.strip() for each in typed.split(",") if each]
    return [each for each in typed if each != ""] if isinstance(typed, list) else typed


def _keys(typed: Any) -> Any:
    """Each key with what it means, which is the key itself unless they are given names."""
    if isinstance(typed, dict):
        pairs = [
            (key, meaning) for meaning, keys in typed.items() for key in _several(keys) or [""]
        ]
    else:
        pairs = [(key, "") for key in _several(typed) or ()]
    if not all(isinstance(key, str) for key, _ in pairs):
        raise ValueError("write keys like [f, j], or with their meanings like {old: f, new: j}.")
    named = [(as_key(key), meaning) for key, meaning in pairs]
    if len(dict(named)) < len(named):
        raise ValueError(f"one key is given twice in {listing(dict(named))}. Change one of them.")
    return named


def _colour(typed: Any) -> Any:
    if not isinstance(typed, str):
        return typed
    if re.fullmatch(r"\d+(, *\d+){2}", typed):
        return _several(typed)
    from PIL import ImageColor  # Slow to import.

    try:
        return ImageColor.getrgb(typed.replace(" ", ""))[:3]
    except ValueError:
        raise ValueError(
            f"{typed!r:.40} is no colour. Write an English name like red, '#ff0000' in quotes, "
            "or [255, 0, 0]."
        ) from None


_Byte = Annotated[int, Field(ge=0, le=255)]
_Time = Annotated[float, Field(ge=0, le=86_400)]
_Angle = Annotated[float, Field(gt=-90, lt=90)]
_Span = Annotated[float, Field(gt=0, lt=180)]
_Text = Annotated[str, Field(max_length=5000)]
_Words = Annotated[tuple[Name, ...], BeforeValidator(_several)]
_OrNone = BeforeValidator(lambda typed: None if typed == "" else typed)


class _Lengths(Value):
    """Settings that give each length either in pixels or in degrees."""

    @model_validator(mode="after")
    def _one_unit(self) -> Self:
        given = [key for key, value in self if value is not None]
        for key in given:
            if key.endswith("_px") and (other := key.replace("_px", "_deg")) in given:
                raise ValueError(f"{key} and {other} say the same. Delete one of them.")
        return self


def _size_px(
    px: float | None, deg: float | None, screen: Screen, *, up: bool = False
) -> float | None:
    """A size in degrees is that which it would have at the screen's centre."""
    return px if deg is None else 2 * _offset_px(None, deg / 2, screen, up=up)


def _offset_px(px: float | None, deg: float | None, screen: Screen, *, up: bool = False) -> float:
    if deg is None:
        return px or 0
    px_per_mm = screen.height_px / screen.height_mm if up else screen.width_px / screen.width_mm
    return screen.distance_mm * math.tan(math.radians(deg)) * px_per_mm


class _Placed(_Lengths):
    """A centre, right of and below that of the screen."""

    x_px: float | None = None
    y_px: float | None = None
    x_deg: _Angle | None = None
    y_deg: _Angle | None = None

    def place(
        self, screen: Screen, width_px: float | None = None, height_px: float | None = None
    ) -> steps.Place | None:
        """None if nothing is said of it."""
        if {self.x_px, self.y_px, self.x_deg, self.y_deg, width_px, height_px} == {None}:
            return None
        x_px = _offset_px(self.x_px, self.x_deg, screen)
        y_px = _offset_px(self.y_px, self.y_deg, screen, up=True)
        reach = abs(x_px) + (width_px or 1) / 2, abs(y_px) + (height_px or 1) / 2
        if reach[0] > screen.width_px / 2 + 0.5 or reach[1] > screen.height_px / 2 + 0.5:
            across_deg, up_deg = (
                math.degrees(math.atan(mm / 2 / screen.distance_mm))
                for mm in (screen.width_mm, screen.height_mm)
            )
            raise ValueError(
                f"this lies partly off the screen, which reaches {screen.width_px / 2:g} pixels "
                f"({across_deg:.1f} degrees) to each side of its centre, and "
                f"{screen.height_px / 2:g} ({up_deg:.1f}) up and down. Move it, or make it smaller."
            )
        centre = screen.width_px / 2 + x_px, screen.height_px / 2 + y_px
        return steps.Place(*centre, width_px, height_px)


class _GazeWait(_Placed):
    radius_px: Positive | None = None
    radius_deg: Annotated[float, Field(gt=0, lt=90)] | None = None
    rest_s: Annotated[float, Field(ge=0, le=60)] = 0.3
    timeout_s: Annotated[float, Field(gt=0, le=600)] = 5

    @model_validator(mode="after")
    def _has_time(self) -> Self:
        if self.rest_s >= self.timeout_s:
            raise ValueError("no gaze could rest so long before the timeout. Raise timeout_s.")
        return self

    def planned(self, screen: Screen) -> steps.GazeWait:
        x_px, y_px, *_ = self.place(screen) or (screen.width_px / 2, screen.height_px / 2)
        radius_px = self.radius_px or _offset_px(None, self.radius_deg or 2, screen)
        return steps.GazeWait(x_px, y_px, radius_px, self.rest_s, self.timeout_s)


def _switch(typed: Any) -> Any:
    if isinstance(typed, str):
        on, off = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
        if typed.lower() not in on + off:
            raise ValueError(
                f"found {typed!r:.40}. Write true, false, or settings like {{x_deg: 5}}."
            )
        return {} if typed.lower() in on else None
    return typed


class _Lettering(_Placed):
    text: _Text
    size_px: Annotated[float, Field(ge=4, le=2000)] | None = None
    size_deg: Annotated[float, Field(ge=0.1, le=45)] | None = None
    colour: Annotated[tuple[_Byte, _Byte, _Byte], BeforeValidator(_colour)] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_words(cls, typed: Any) -> Any:
        if isinstance(typed, dict):
            return {"colour" if key.lower() == "color" else key: v for key, v in typed.items()}
        return {"text": typed} if isinstance(typed, str) else typed

    def lettering(self, screen: Screen) -> steps.Lettering:
        size_px = _size_px(self.size_px, self.size_deg, screen, up=True)
        return steps.Lettering(self.text, self.place(screen), size_px, self.colour)


class _Image(_Placed):
    scene: Annotated[Id | None, _OrNone] = None
    modality: Name = DEFAULT_MODALITY
    name: Name | None = None
    width_px: Positive | None = None
    height_px: Positive | None = None
    width_deg: _Span | None = None
    height_deg: _Span | None = None

    def image(self, screen: Screen, name: str = "") -> steps.PlannedImage:
        width_px = _size_px(self.width_px, self.width_deg, screen)
        height_px = _size_px(self.height_px, self.height_deg, screen, up=True)
        image = steps.ImageId(self.scene or "", self.modality)
        return steps.PlannedImage(image, name, self.place(screen, width_px, height_px))


class StepSettings(Value):
    """What every step can say."""

    step: ClassVar[type[steps.Step]]
    name: Name | None = None
    marker: Annotated[Annotated[int, Field(ge=0, le=255)] | None, _OrNone] = None

    def planned(self, screen: Screen, name: str) -> steps.Step:
        """Raises ValueError if the settings do not fit together, or on the screen."""
        own = self._own(screen)
        return self.step(ending=self._ending(screen), name=name, marker=self.marker, **own)

    def _own(self, screen: Screen) -> dict[str, Any]:
        return {}

    def _ending(self, screen: Screen) -> steps.Ending:
        return steps.Ending()


class _Timed(StepSettings):
    duration_s: (
        Annotated[tuple[_Time, _Time], BeforeValidator(_range), AfterValidator(_rising)] | None
    ) = None

    def _times(self) -> tuple[float | None, float]:
        least, most = self.duration_s or (None, 0)
        return least, most - (least or 0)


class _Responsive(_Timed):
    """A step that ends with its time, a key, a click or the gaze."""

    keys: Annotated[tuple[tuple[str, str], ...], BeforeValidator(_keys)] = ()
    click: bool = False
    wait_for_gaze: Annotated[_GazeWait | None, BeforeValidator(_switch)] = None
    correct: _Words = ()
    end_on_response: bool = True

    def _ending(self, screen: Screen) -> steps.Ending:
        if not (self.duration_s or self.keys or self.click or self.wait_for_gaze):
            raise ValueError(
                "nothing ends this step. Give it duration_s, keys, click or wait_for_gaze."
            )
        if not self.end_on_response and not self.duration_s:
            raise ValueError(
                "with 'end_on_response: false' only time ends this step. Add duration_s."
            )
        return steps.Ending(
            *self._times(),
            keys=tuple(key for key, _ in self.keys),
            click=self.click,
            gaze=self.wait_for_gaze.planned(screen) if self.wait_for_gaze else None,
            correct=tuple(dict.fromkeys(r for each in self.correct for r in self._meant_by(each))),
            on_response=self.end_on_response,
            meanings=tuple(pair for pair in self.keys if pair[1]),
        )

    def _clickable(self) -> list[str]:
        return []

    def _meant_by(self, correct: str) -> list[str]:
        """The keys and the images that a right answer stands for."""
        named = [*self.keys, *((name, name) for name in self._clickable())]
        if meant := [each for each, name in named if name.casefold() == correct.casefold()]:
            return meant
        if not named:
            raise ValueError("'correct' has no response to score. Add keys, or images to click.")
        if correct.lower() == steps.NO_RESPONSE and self.duration_s:
            return [steps.NO_RESPONSE]
        if (key := key_named(correct)) and {key, steps.ANY_KEY} & {*dict(self.keys)}:
            return [key]
        raise ValueError(
            f"correct is {correct!r:.40}, which nobody can answer here. Use one of: "
            f"{listing(dict.fromkeys(name or each for each, name in named))}."
        )


class _Cross(_Responsive):
    step = steps.CrossStep


class _Blank(_Responsive):
    step = steps.BlankStep


class _Written(_Lettering, _Responsive):
    step = steps.TextStep

    def _own(self, screen: Screen) -> dict[str, Any]:
        return {"words": self.lettering(screen)}


class _Show(_Image, _Responsive):
    step = steps.ShowStep
    images: Annotated[tuple[_Image, ...], Field(max_length=MAX_IMAGES)] = ()
    caption: Annotated[_Lettering | None, _OrNone] = None
    cross: bool = False

    def _own(self, screen: Screen) -> dict[str, Any]:
        caption = self.caption.lettering(screen) if self.caption and self.caption.text else None
        images = self._several(screen) if self.images else (self.image(screen),)
        if not any(each.image.scene for each in images):
            raise ValueError("this step shows nothing. Give it a scene, or a list of images.")
        return {"images": images, "caption": caption, "cross": self.cross}

    def _several(self, screen: Screen) -> tuple[steps.PlannedImage, ...]:
        if beside := sorted(self.model_fields_set & {*_Image.model_fields} - {"name"}):
            raise ValueError(f"{beside[0]} stands beside 'images'. Give it to each image instead.")
        if not all("scene" in each.model_fields_set and each.name for each in self.images):
            raise ValueError("each of these images needs a name and a scene. Add them.")
        images = tuple(each.image(screen, each.name or "") for each in self.images if each.scene)
        if len({each.name.casefold() for each in images}) < len(images):
            raise ValueError("two of these images have the same name. Change one of them.")
        sized = (each.place and (each.place.width_px or each.place.height_px) for each in images)
        if images[1:] and not all(sized):
            raise ValueError("each of several images needs a size. Add width_deg or width_px.")
        if len({each.place and each.place[:2] for each in images}) < len(images):
            raise ValueError("two of these images are in the same place. Add x_deg or x_px.")
        return images

    def _clickable(self) -> list[str]:
        if self.click and self.scene:
            return [self.scene]
        return [each.name for each in self.images if each.name and each.scene and self.click]


class _Asking(_Timed):
    question: _Text
    correct: _Words = ()

    def _ending(self, screen: Screen) -> steps.Ending:
        return steps.Ending(*self._times(), correct=self.correct)


class _Rating(_Asking):
    step = steps.RatingStep
    min: int = 1
    max: int = 7
    labels: _Words = ()
    keys: Annotated[
        tuple[Annotated[str, AfterValidator(as_key)], ...], BeforeValidator(_several)
    ] = ()

    def _ending(self, screen: Screen) -> steps.Ending:
        return steps.Ending(*self._times(), keys=self.keys, correct=self.correct)

    def _own(self, screen: Screen) -> dict[str, Any]:
        scale = range(self.min, self.max + 1)
        if not self.min < self.max < self.min + MAX_RATINGS:
            raise ValueError(f"a scale has 2 to {MAX_RATINGS} points. Change min or max.")
        if len(self.labels) == 1 or len(self.labels) > len(scale):
            raise ValueError(f"this scale takes 2 to {len(scale)} labels, such as [ugly, pretty].")
        if self.keys and not len({*self.keys} - {steps.ANY_KEY}) == len(self.keys) == len(scale):
            raise ValueError(f"this scale takes {len(scale)} different keys, one for each point.")
        if off := [each for each in self.correct if each not in map(str, scale)]:
            raise ValueError(
                f"correct is {off[0]!r:.40}. Use a number from {self.min} to {self.max}."
            )
        return {
            "question": self.question,
            "least": self.min,
            "most": self.max,
            "labels": self.labels,
        }


class _Typed(_Asking):
    step = steps.TypedStep

    def _own(self, screen: Screen) -> dict[str, Any]:
        return {"question": self.question}


class _Feedback(_Timed):
    step = steps.FeedbackStep
    correct: _Text | None = None
    wrong: _Text | None = None
    too_slow: _Text | None = None

    def _own(self, screen: Screen) -> dict[str, Any]:
        return {"correct": self.correct, "wrong": self.wrong, "too_slow": self.too_slow}

    def _ending(self, screen: Screen) -> steps.Ending:
        return steps.Ending(*self._times()) if self.duration_s else steps.Ending(1)


class _Count(StepSettings):
    step = steps.CountStep
    counts: Tag | None = None

    def _own(self, screen: Screen) -> dict[str, Any]:
        return {"tag": self.counts}


KINDS: Mapping[str, type[StepSettings]] = {
    each.step.kind: each
    for each in (_Cross, _Blank, _Written, _Show, _Rating, _Typed, _Feedback, _Count)
}
