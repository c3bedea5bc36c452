"""A scale of whole numbers. It takes a click, and a digit or else the arrow keys and Enter."""

from dataclasses import replace
from functools import cached_property

from gazelab.experiment.screens.step_screens import MOST_BOXES, scale_points
from gazelab.experiment.screens.views import XY, Scale
from gazelab.experiment.steps.running_step import Answer, RunningStep
from gazelab.protocols.steps import RatingStep
from gazelab.session.trials import Input

_ARROWS = {"left": -1, "right": 1}


class RunningRating(RunningStep[RatingStep]):
    asks_for = "rating"
    view: Scale

    def first_view(self) -> Scale:
        step, by_digit = self.step, self._numbers and not self.step.ending.keys
        by_click = "click_hint" if step.most - step.least < MOST_BOXES else "line_hint"
        hint = self.loop.protocol.phrases("rating_hint" if by_digit else by_click)
        return Scale(step.question, step.least, step.most, step.labels, hint)

    @property
    def keys(self) -> tuple[str, ...]:
        return tuple(self._numbers) or (*_ARROWS, "enter")

    @property
    def takes_clicks(self) -> bool:
        return True

    def hear(self, given: Input) -> Answer | None:
        if given.place_px or not (key := self.pressed(given)):
            return super().hear(given)
        scale = self.view
        if key in self._numbers:
            return Answer("rating", self._numbers[key])
        if key == "enter":
            return None if scale.chosen is None else Answer("rating", scale.chosen)
        # Nothing is chosen at first, so that no number is suggested.
        middle = (scale.least + scale.most) // 2
        chosen = middle if scale.chosen is None else scale.chosen + _ARROWS[key]
        self.view = replace(scale, chosen=min(max(chosen, scale.least), scale.most))
        return None

    def clicked(self, place_px: XY) -> int | None:
        for number, box in scale_points(self.view, self.loop.screen).items():
            if 0 <= place_px[0] - box.x < box.width and 0 <= place_px[1] - box.y < box.height:
                return number
        return None

    @cached_property
    def _numbers(self) -> dict[str, int]:
        """By their keys, if each can have one."""
        step = self.step
        numbers = range(step.least, step.most + 1)
        if len(step.ending.keys) == len(numbers):
            return dict(zip(step.ending.keys, numbers, strict=True))
        return {str(number): number for number in numbers if step.least >= 0 and step.most <= 9}
