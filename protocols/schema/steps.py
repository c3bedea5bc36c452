"""The settings of each kind of step, once a trial's variables are filled in."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import AfterValidator, BeforeValidator, Field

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
from gazelab.protocols.schema.values import Forms, Name, Tag, Value

MAX_IMAGES = 50
MAX_RATINGS = 101
_ARROWS = "left", "right", "up", "down"
CLIP_LENGTH = "clip"
"""As a duration, it is the same as none. A table needs it where only some rows have clips."""


def _range(typed: Any) -> Any:
    if isinstance(typed, list) and len(typed) != 2:
        raise ValueError("write one time like 0.5, or the least and the most like [0.5, 1.0].")
    if isinstance(typed, str) and (span := re.fullmatch(r"([\d.]+) *(?:-|to) *([\d.]+)", typed)):
        raise ValueError(f"write the least and the most like [{span[1]:.20}, {span[2]:.20}].")
    return typed if isinstance(typed, list) else [typed, typed]


def _rising(times: tuple[float, float]) -> tuple[float, float]:
    if times[0] > times[1]:
        raise ValueError(
            f"{times[0]:g} is above {times[1]:g}. Write the least first, like [0.5, 1]."
        )
    return times


def _of_the_clip(typed: Any) -> Any:
    return None if isinstance(typed, str) and typed.lower() == CLIP_LENGTH else typed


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
    if pairs and all(meaning for _, meaning in pairs):
        _check_way_round(pairs)
    named = [(as_key(key), meaning) for key, meaning in pairs]
    if len(dict(named)) < len(named):
        raise ValueError(f"one key is given twice in {listing(dict(named))}. Change one of them.")
    return named


def _check_way_round(pairs: list[tuple[str, str]]) -> None:
    """`{f: left}` would wait for an arrow key, while the participant is told to press F."""
    if not all(key and key_named(meaning) for key, meaning in pairs):
        return
    turned = ", ".join(f"{key:.40}: {meaning}" for key, meaning in pairs)
    advice = f"write each meaning first and then its key, like {{{turned}}}."
    if any(not key_named(key) and len(key) > 1 for key, _ in pairs):
        if all(len(meaning) == 1 for _, meaning in pairs) or not any(
            key_named(k) for k, _ in pairs
        ):
            raise ValueError(advice)
    elif all(
        len(meaning) == 1 and key.lower() in _ARROWS and key_named(meaning) not in _ARROWS
        for key, meaning in pairs
    ):
        raise ValueError(
            f"{advice} If you mean the arrow keys, write '{pairs[0][1]}: {pairs[0][0]} arrow'."
        )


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
_Times = tuple[_Time, _Time]
_Duration = Annotated[
    _Times,
    BeforeValidator(_range),
    AfterValidator(_rising),
    Forms("a number, or a list of two", _Time, _Times),
]
_ShowDuration = Annotated[
    _Duration | None,
    BeforeValidator(_of_the_clip),
    Forms("a number, a list of two, or `clip`", _Time, _Times, Literal["clip"], None),
]
_SEVERAL = Forms("text, or a list of texts", str, list[str])
_Words = Annotated[tuple[Name, ...], BeforeValidator(several), _SEVERAL]
_Keys = Annotated[
    tuple[tuple[str, str], ...],
    BeforeValidator(_keys),
    Forms("a key, a list of keys, or keys by their meanings", _Words, dict[str, _Words], None),
]
_GazeWait = Annotated[
    GazeWaitSettings | None,
    BeforeValidator(_switch),
    Forms("true or false, or settings", GazeWaitSettings, bool, None),
]


class StepSettings(Value):
    """What every step can say."""

    step: ClassVar[type[steps.Step]]
    name: Name | None = None
    """What the results call this step's response. If it is empty, that is the step's kind:
    `rating`, and then `rating_2`."""
    marker: Annotated[Annotated[int, Field(ge=0, le=255)] | None, OrNone] = None
    """The code that is sent when the step appears. With 0 none is sent, and if it is empty, the
    code of the step's kind is. See docs/markers.md#codes."""

    def planned(self, screen: Screen, name: str) -> steps.Step:
        """Raises ValueError if the settings do not fit together, or on the screen."""
        own = self._own(screen)
        return self.step(ending=self._ending(screen), name=name, marker=self.marker, **own)

    def _own(self, screen: Screen) -> dict[str, Any]:
        return {}

    def _ending(self, screen: Screen) -> steps.Ending:
        return steps.Ending()


class _Timed(StepSettings):
    duration_s: _Duration | None = None
    """How many seconds the step lasts at most, to the nearest refresh of the screen. With
    `[0.5, 1.0]`, each trial gets a time drawn evenly between the two. With 0 the step is left
    out."""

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

    keys: _Keys = ()
    """The keys that end the step, like `[f, j]`. With meanings, like `{old: f, new: j}`, the
    results give the meaning. See docs/trials.md#what-ends-a-step."""
    click: bool = False
    """Whether a click of the mouse ends the step. On an image, the response is the image's name, or
    else its scene."""
    wait_for_gaze: _GazeWait = None
    """Makes the step last until the gaze has rested in a circle, and at least for its `duration_s`.
    With `true`, the circle lies at the screen's centre."""
    correct: _Words = ()
    """The right response, or several: a key, a key's meaning or an image's name. `none` makes it
    right to let the time run out, as in a go/no-go task."""
    end_on_response: bool = True
    """With `false`, the first response is recorded and the step lasts its time all the same."""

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
    """Shows the fixation cross at the screen's centre."""

    step = steps.CrossStep


class _Blank(_Responsive):
    """Shows only the background."""

    step = steps.BlankStep


class _Written(LetteringSettings, _Responsive):
    """Shows some words."""

    step = steps.TextStep

    def _own(self, screen: Screen) -> dict[str, Any]:
        return {"words": self.lettering(screen)}


class _Show(ImageSettings, _Responsive):
    """Shows one image or several, still or moving."""

    step = steps.ShowStep
    name: Name | None = None
    """What the results call this step's response. If it is empty, that is `show`."""
    duration_s: _ShowDuration = None
    """How many seconds the step lasts at most, or the least and the most like `[0.5, 1.0]`. If it
    is empty or `clip`, the step ends with its clip. See
    docs/playback.md#how-long-a-clip-is-shown."""
    images: Annotated[tuple[ImageSettings, ...], Field(max_length=MAX_IMAGES)] = ()
    """Several images at once, in place of `scene`. Each needs a name, a scene, a place and a size.
    An image whose scene is an empty cell is left out of that trial."""
    caption: Annotated[LetteringSettings | None, OrNone] = None
    """Some words that are shown with the images."""
    cross: bool = False
    """Whether the fixation cross stays on the screen."""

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
    """The question that the participant reads."""
    correct: _Words = ()
    """The right answer, or several. If it is empty, the answer is not scored."""

    def _ending(self, screen: Screen) -> steps.Ending:
        return steps.Ending(*self._times(), correct=self.correct)


class _Rating(_Asking):
    """Shows a question and a scale of whole numbers, which takes a key or a click."""

    step = steps.RatingStep
    min: int = 1
    """The lowest number on the scale."""
    max: int = 7
    """The highest number on the scale."""
    labels: Annotated[tuple[Text, ...], BeforeValidator(_labels), _SEVERAL] = ()
    """Two or more words that are spread along the scale from end to end, like `[ugly, pretty]`."""
    keys: Annotated[
        tuple[Annotated[str, AfterValidator(as_key)], ...], BeforeValidator(several), _SEVERAL
    ] = ()
    """One key for each point of the scale, in place of the digits."""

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
    """Shows a question and a line to type in. Enter confirms the answer."""

    step = steps.TypedStep

    def _own(self, screen: Screen) -> dict[str, Any]:
        return {"question": self.question}


class _Feedback(_Timed):
    """Says whether the last scored response was right. Without `duration_s`, it lasts 1 s."""

    step = steps.FeedbackStep
    correct: Text | None = None
    """The words after a right response. If it is empty, those of the study's language are shown."""
    wrong: Text | None = None
    """The words after a wrong response. If it is empty, those of the study's language are shown."""
    too_slow: Text | None = None
    """The words after a response that did not come in time. If it is empty, those of the study's
    language are shown."""

    def _own(self, screen: Screen) -> dict[str, Any]:
        return {"correct": self.correct, "wrong": self.wrong, "too_slow": self.too_slow}

    def _ending(self, screen: Screen) -> steps.Ending:
        return steps.Ending(*self._times()) if self.duration_s else steps.Ending(1)


class _Count(StepSettings):
    """Asks the operator to key in a number that the participant has spoken."""

    step = steps.CountStep
    counts: Tag | None = None
    """The tag of the areas that the number is scored against. If it is empty, the number is only
    recorded."""

    def _own(self, screen: Screen) -> dict[str, Any]:
        return {"tag": self.counts}


KINDS: Mapping[str, type[StepSettings]] = {
    each.step.kind: each
    for each in (_Cross, _Blank, _Written, _Show, _Rating, _Typed, _Feedback, _Count)
}
