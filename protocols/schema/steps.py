"""The settings of each kind of step, once a trial's variables are filled in."""

from collections.abc import Mapping
from typing import Annotated, Any, ClassVar

from pydantic import AfterValidator, BeforeValidator, Field, field_validator

from gazelab.errors import listing
from gazelab.geometry import Screen
from gazelab.protocols import steps
from gazelab.protocols.keys import as_key, key_named
from gazelab.protocols.schema.placed import (
    GazeWaitSettings,
    ImageSettings,
    LetteringSettings,
    OrNone,
    Text,
    several,
)
from gazelab.protocols.schema.values import Name, Tag, Value

MAX_IMAGES = 50
MAX_RATINGS = 101
CLIP_LENGTH = "clip"
"""As a duration, it is the same as none. A table needs it where only some rows have clips."""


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


def _labels(typed: Any) -> Any:
    """An empty one keeps its place on the scale."""
    return several(typed) if isinstance(typed, str) else typed


def _keys(typed: Any) -> Any:
    """Each key with what it means, which is the key itself unless they are given names."""
    if isinstance(typed, dict):
        pairs = [(key, meaning) for meaning, keys in typed.items() for key in several(keys) or [""]]
    else:
        pairs = [(key, "") for key in several(typed) or ()]
    if not all(isinstance(key, str) for key, _ in pairs):
        raise ValueError("write keys like [f, j], or with their meanings like {old: f, new: j}.")
    named = [(as_key(key), meaning) for key, meaning in pairs]
    if len(dict(named)) < len(named):
        raise ValueError(f"one key is given twice in {listing(dict(named))}. Change one of them.")
    return named


def _switch(typed: Any) -> Any:
    if isinstance(typed, str):
        on, off = ("true", "yes", "on", "1"), ("false", "no", "off", "0")
        if typed.lower() not in on + off:
            raise ValueError(
                f"found {typed!r:.40}. Write true, false, or settings like {{x_deg: 5}}."
            )
        return {} if typed.lower() in on else None
    return typed


_Time = Annotated[float, Field(ge=0, le=86_400)]
_Words = Annotated[tuple[Name, ...], BeforeValidator(several)]


class StepSettings(Value):
    """What every step can say."""

    step: ClassVar[type[steps.Step]]
    name: Name | None = None
    marker: Annotated[Annotated[int, Field(ge=0, le=255)] | None, OrNone] = None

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


def untimed_problem(ending: steps.Ending) -> str | None:
    """What is wrong with an ending, unless a clip gives it the duration that it lacks."""
    if ending.duration_s is not None:
        return None
    if not (ending.keys or ending.click or ending.gaze):
        return "nothing ends this step. Give it duration_s, keys, click or wait_for_gaze."
    if not ending.on_response:
        return "with 'end_on_response: false' only time ends this step. Add duration_s."
    if steps.NO_RESPONSE in ending.correct:
        return "correct is 'none', but the time to answer never runs out. Add duration_s."
    return None


class _Responsive(_Timed):
    """A step that ends with its time, a key, a click or the gaze."""

    keys: Annotated[tuple[tuple[str, str], ...], BeforeValidator(_keys)] = ()
    click: bool = False
    wait_for_gaze: Annotated[GazeWaitSettings | None, BeforeValidator(_switch)] = None
    correct: _Words = ()
    end_on_response: bool = True

    def _ending(self, screen: Screen) -> steps.Ending:
        ending = steps.Ending(
            *self._times(),
            keys=tuple(key for key, _ in self.keys),
            click=self.click,
            gaze=self.wait_for_gaze.planned(screen) if self.wait_for_gaze else None,
            correct=tuple(dict.fromkeys(r for each in self.correct for r in self._meant_by(each))),
            on_response=self.end_on_response,
            meanings=tuple(pair for pair in self.keys if pair[1]),
        )
        if not self._ends_with_clips() and (problem := untimed_problem(ending)):
            raise ValueError(problem)
        return ending

    def _ends_with_clips(self) -> bool:
        return False

    def _clickable(self) -> list[str]:
        return []

    def _meant_by(self, correct: str) -> list[str]:
        """The keys and the images that a right answer stands for."""
        named = [*self.keys, *((name, name) for name in self._clickable())]
        if meant := [each for each, name in named if name.casefold() == correct.casefold()]:
            return meant
        if not named:
            raise ValueError("'correct' has no response to score. Add keys, or images to click.")
        if correct.lower() == steps.NO_RESPONSE and (self.duration_s or self._ends_with_clips()):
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


class _Written(LetteringSettings, _Responsive):
    step = steps.TextStep

    def _own(self, screen: Screen) -> dict[str, Any]:
        return {"words": self.lettering(screen)}


class _Show(ImageSettings, _Responsive):
    step = steps.ShowStep
    images: Annotated[tuple[ImageSettings, ...], Field(max_length=MAX_IMAGES)] = ()
    caption: Annotated[LetteringSettings | None, OrNone] = None
    cross: bool = False

    @field_validator("duration_s", mode="before")
    @classmethod
    def _of_the_clip(cls, typed: Any) -> Any:
        return None if isinstance(typed, str) and typed.lower() == CLIP_LENGTH else typed

    def _ends_with_clips(self) -> bool:
        return not (self.duration_s or self.wait_for_gaze)

    def _own(self, screen: Screen) -> dict[str, Any]:
        caption = self.caption.lettering(screen) if self.caption and self.caption.text else None
        images = self._several(screen) if self.images else (self.image(screen),)
        if not any(each.image.scene for each in images):
            raise ValueError("this step shows nothing. Give it a scene, or a list of images.")
        own = {"images": images, "caption": caption, "cross": self.cross}
        return own | {"ends_with_clips": self._ends_with_clips()}

    def _several(self, screen: Screen) -> tuple[steps.PlannedImage, ...]:
        if beside := sorted(self.model_fields_set & {*ImageSettings.model_fields} - {"name"}):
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
    question: Text
    correct: _Words = ()

    def _ending(self, screen: Screen) -> steps.Ending:
        return steps.Ending(*self._times(), correct=self.correct)


class _Rating(_Asking):
    step = steps.RatingStep
    min: int = 1
    max: int = 7
    labels: Annotated[tuple[Text, ...], BeforeValidator(_labels)] = ()
    keys: Annotated[
        tuple[Annotated[str, AfterValidator(as_key)], ...], BeforeValidator(several)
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
    correct: Text | None = None
    wrong: Text | None = None
    too_slow: Text | None = None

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
