"""What a simulated participant presses, clicks and types, and when."""

import math
import random
from statistics import NormalDist
from typing import NamedTuple

from gazelab.experiment.screens.step_screens import scale_points
from gazelab.experiment.screens.views import XY, Scale, View, stimuli_in
from gazelab.experiment.simulation.answers import MADE_UP_TEXT
from gazelab.experiment.simulation.planted import Planted
from gazelab.experiment.simulation.traits import Traits
from gazelab.geometry import Screen
from gazelab.protocols.steps import (
    ANY_KEY,
    NO_RESPONSE,
    PlannedImage,
    PlannedTrial,
    RatingStep,
    ShowStep,
    Step,
    TextStep,
    TypedStep,
)
from gazelab.session.trials import Input

ACCURACY = 0.8
LAPSE_CHANCE = 0.02
FASTEST_S = 0.15
_LETTER_S, _KEYSTROKE_S = 0.04, 0.2


class Decision(NamedTuple):
    value: str | None = None
    """A key, a rating, or a typed line. None is no response, unless there is a click."""
    click: bool = False
    image: int | None = None
    """Which of the images on offer it chooses."""


class Responder:
    """Conditions differ only by what is planted, and by what is on the screen."""

    def __init__(self, screen: Screen, seed: int, traits: Traits) -> None:
        self._screen, self._traits = screen, traits
        self._random = random.Random(f"{seed}:responses")
        self._foreseen: dict[Step, Decision] = {}

    def favourite(self, trial: PlannedTrial, step: ShowStep, planted: Planted) -> int | None:
        """Which of several images will be chosen, in this step or in a later one."""
        self._foreseen = {}
        for later in trial.steps[trial.steps.index(step) :] if step.images[1:] else ():
            if later != step and isinstance(later, ShowStep):
                break
            if later.ending.keys or later.ending.click:
                self._foreseen[later] = self._decide(trial, later, step.images, planted)
                return self._foreseen[later].image
        return None

    def inputs(
        self, trial: PlannedTrial, step: Step, view: View, onset_us: int, planted: Planted
    ) -> list[Input]:
        ending = step.ending
        if not (ending.keys or ending.click or isinstance(step, RatingStep | TypedStep)):
            return []
        images = step.images if isinstance(step, ShowStep) else ()
        decision = self._foreseen.pop(step, None) or self._decide(trial, step, images, planted)
        if decision.value is None and not decision.click:
            return []
        value, rt_s = decision.value or "", self._rt_s(trial, step) + planted.rt_s
        time_us = onset_us + round(1e6 * max(FASTEST_S, rt_s))
        if decision.click:
            return [Input("mouse", "click", time_us, "participant", self._aim(view, decision))]
        keys = [value]
        if isinstance(step, RatingStep) and ending.keys:
            keys = [ending.keys[int(value) - step.least]]
        elif isinstance(step, TypedStep):
            keys = [*("space" if letter == " " else letter for letter in value), "enter"]
        apart_us = min(1e6 * _KEYSTROKE_S, (time_us - onset_us) / (len(keys) + 1))
        return [
            Input("keyboard", key, time_us - round((len(keys) - n) * apart_us), "participant")
            for n, key in enumerate(keys, 1)
        ]

    def _decide(
        self, trial: PlannedTrial, step: Step, images: tuple[PlannedImage, ...], planted: Planted
    ) -> Decision:
        draw, ending = self._random, step.ending
        can_wait = ending.duration_s is not None and ending.gaze is None
        if can_wait and draw.random() < LAPSE_CHANCE:
            return Decision()
        right = draw.random() < self._accuracy(trial) + planted.correct
        if isinstance(step, TypedStep):
            return Decision(
                draw.choice(ending.correct) if right and ending.correct else MADE_UP_TEXT
            )
        options = _options(step, images)
        if ending.correct:
            fitting = [each for each in options if (each.value in ending.correct) == right]
            # Where no response fits, as in a no-go trial or a missed go, it is withheld.
            return draw.choice(fitting or ([Decision()] if can_wait else options))
        if isinstance(step, RatingStep):
            return options[self._rating(trial, step, planted) - step.least]
        if choices := [each for each in options if each.image is not None]:
            return max(choices, key=lambda each: self._appeal(images[each.image or 0]))
        return draw.choice(options)

    def _accuracy(self, trial: PlannedTrial) -> float:
        traits = self._traits.own("accuracy"), self._traits.of_trial("accuracy", trial)
        return ACCURACY + sum(0.16 * (NormalDist().cdf(each) - 0.5) for each in traits)

    def _appeal(self, image: PlannedImage) -> float:
        return self._random.gauss(self._traits.of_item("appeal", image.image.scene), 1.5)

    def _rating(self, trial: PlannedTrial, step: RatingStep, planted: Planted) -> int:
        trait, traits = f"rating:{step.name}", self._traits
        share = self._random.gauss(
            0.5 + 0.1 * (traits.own(trait) + traits.of_trial(trait, trial)), 0.13
        )
        rating = step.least + share * (step.most - step.least) + planted.rating
        return min(max(round(rating), step.least), step.most)

    def _rt_s(self, trial: PlannedTrial, step: Step) -> float:
        """A shifted log-normal. With a time limit people hurry, and mostly take half of it."""
        median_s = min(_unhurried_s(step), (step.ending.duration_s or math.inf) / 2)
        slowness = 0.15 * self._traits.own("speed") + 0.1 * self._traits.of_trial("speed", trial)
        return FASTEST_S + max(0.15, median_s - FASTEST_S) * self._random.lognormvariate(
            slowness, 0.3
        )

    def _aim(self, view: View, decision: Decision) -> XY:
        left, top, width, height = (
            0.0,
            0.0,
            float(self._screen.width_px),
            float(self._screen.height_px),
        )
        if isinstance(view, Scale):
            box = scale_points(view, self._screen)[int(decision.value or 0)]
            left, top, width, height = box.x, box.y, box.width, box.height
        elif decision.image is not None and (stimuli := stimuli_in(view)):
            rect = stimuli[decision.image].rect
            left, top, width, height = rect.left_px, rect.top_px, rect.width_px, rect.height_px
        across, down = (self._random.triangular(0.2, 0.8) for _ in range(2))
        return left + across * width, top + down * height


def _options(step: Step, images: tuple[PlannedImage, ...]) -> list[Decision]:
    """If there are as many keys as images, the first key stands for the first image."""
    if isinstance(step, RatingStep):
        keyed = step.ending.keys or (step.least >= 0 and step.most <= 9)
        return [Decision(str(number), not keyed) for number in range(step.least, step.most + 1)]
    keys = [key for key in step.ending.keys if key != ANY_KEY]
    if ANY_KEY in step.ending.keys:
        keys = list(dict.fromkeys([*keys, *step.ending.correct, "space"]))
        keys = [key for key in keys if key not in (ANY_KEY, NO_RESPONSE)]
    paired = len(keys) == len(images) > 1
    options = [Decision(key, image=index if paired else None) for index, key in enumerate(keys)]
    if step.ending.click and isinstance(step, ShowStep):
        names = (each.name or each.image.scene for each in images)
        options += [Decision(name, True, index) for index, name in enumerate(names)]
    elif step.ending.click:
        options.append(Decision(click=True))
    return options


def _unhurried_s(step: Step) -> float:
    match step:
        case ShowStep():
            return 0.4 + 0.9 * min(len(step.images), 4)
        case TextStep():
            return 0.5 + _LETTER_S * len(step.words.text)
        case RatingStep():
            return 1.6
        case TypedStep():
            return 1.5 + _KEYSTROKE_S * len(MADE_UP_TEXT)
    return 0.5
