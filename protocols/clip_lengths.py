"""How long the steps that show clips last. A protocol does not know which images are clips."""

from collections.abc import Mapping
from dataclasses import replace

from gazelab.protocols.steps import ImageId, PlannedTrial, ShowStep, Step

ClipLengths = Mapping[ImageId, float]
"""The seconds of each of a study's clips. Still images are not in it."""


def longest_clip_s(step: Step, lengths_s: ClipLengths) -> float | None:
    """None for a step that shows no clip."""
    images = step.images if isinstance(step, ShowStep) else ()
    return max((lengths_s[each.image] for each in images if each.image in lengths_s), default=None)


def with_clip_lengths(trial: PlannedTrial, lengths_s: ClipLengths) -> PlannedTrial:
    """The trial as it runs, in which every step that ends with its clips has their duration."""

    def timed(step: Step) -> Step:
        length_s = longest_clip_s(step, lengths_s)
        if length_s and isinstance(step, ShowStep) and step.ends_with_clips:
            return replace(step, ending=replace(step.ending, duration_s=length_s))
        return step

    return replace(trial, steps=tuple(map(timed, trial.steps))) if lengths_s else trial
