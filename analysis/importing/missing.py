"""The questions of an import whose files do not say what was shown, when, or where."""

import re
from collections.abc import Callable, Sequence

from gazelab.analysis.readers.assembly.trial_messages import (
    IMAGE_FILE,
    MessagePattern,
    is_offset,
    patterns_of,
)
from gazelab.analysis.readers.questions import Question
from gazelab.analysis.readers.recording import Recording
from gazelab.errors import listing

_MOST_PATTERNS = 12
PLACEMENT_CHOICES = (
    "--placement fit (as large as fits), centre (pixel for pixel), fill (stretched) or "
    "LEFT,TOP,WIDTH,HEIGHT"
)
PLACEMENT_WORDS = "--placement", "PLACEMENT"


def pattern_lines(patterns: Sequence[MessagePattern]) -> list[str]:
    """The first patterns as lines of a list, each with its count and an example."""
    lines = [
        f"{each.count:6} x {each.template}"
        + (f"    such as {each.example!r:.80}" if each.example != each.template else "")
        for each in patterns[:_MOST_PATTERNS]
    ]
    more = len(patterns) - len(lines)
    return lines + [f"       and {more} more"] * bool(more)


def about_trials(recording: Recording, *, with_images: bool) -> Question:
    """For a recording without trials."""
    start = f"{recording.where} does not say which image was shown when."
    if not (patterns := patterns_of(recording.messages)):
        return Question(
            f"{start} Give --image NAME for a single image, --trials FILE for a table of onsets, "
            "or --no-images to take the whole recording as one trial without an image.",
            ("--image", "NAME") if with_images else ("--no-images",),
        )
    return _about_messages(f"{start} Give --trials FILE, --image NAME, or the messages", patterns)


def about_images_of(recording: Recording, is_image: Callable[[str], bool]) -> Question:
    """For a recording whose trials name no image, although there is a folder of them."""
    start = f"The trials of {recording.where} name no image."
    patterns = patterns_of(recording.messages)
    values = [pair for trial in recording.trials for pair in trial.variables.items()]
    names = [*dict.fromkeys(n for n, v in values if re.search(IMAGE_FILE, v) or is_image(v))]
    if not names and patterns and "{image}" in patterns[0].template:
        return _about_messages(f"{start} Give the messages", patterns)
    text = f"{start} Give --image '{{NAME}}' with the variable that does, or else --no-images."
    if values:
        text += f" Their variables are {listing(dict.fromkeys([*names, *dict(values)]), 20)}."
    if patterns:
        text += (
            " If the image came later than the trial's start, also give its message with "
            "--onset-message:\n" + "\n".join(pattern_lines(patterns))
        )
    if not names:
        return Question(text, ("--no-images",))
    template = f"{{{names[0]}}}"
    phase = ("--onset-message", "PHASE") if any(trial.steps for trial in recording.trials) else ()
    return Question(text, ("--image", template, *phase), {"image": template})


def _about_messages(start: str, patterns: Sequence[MessagePattern]) -> Question:
    onset = patterns[0]
    ends = [each for each in patterns[1:] if is_offset(each.template)]
    guess = {"onset_message": onset.template}
    if ends:
        guess["offset_message"] = min(ends, key=lambda end: abs(end.count - onset.count)).template
    return Question(
        f"{start} that mark the trials, with --onset-message and --offset-message. {{image}} "
        "stands for an image's name, and * for any text. The command below holds a guess from "
        "the file's messages:\n" + "\n".join(pattern_lines(patterns)),
        tuple(
            word for name, text in guess.items() for word in (f"--{name.replace('_', '-')}", text)
        ),
        guess,
    )


def about_group(text: str, who: str, first: str) -> Question:
    """For a participant who could be in several groups."""
    return Question(text, ("--group", f"{who}=GROUP"), {"group": {who: first}})


def about_placement() -> Question:
    """For images that have yet to be found, and whose place the file does not state."""
    return Question(
        f"Unless the images have the screen's size, say where they lay: {PLACEMENT_CHOICES}.",
        PLACEMENT_WORDS,
    )
