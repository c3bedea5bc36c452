"""Whether all that a participant is to read can be drawn, and is in their language."""

import unicodedata
from collections.abc import Iterator
from pathlib import Path

from gazelab.errors import GazelabError, listing
from gazelab.experiment.screens.lettering import without_glyph
from gazelab.experiment.screens.look import Look
from gazelab.protocols.languages import SUPPLIED, operator_phrases, supplied_phrases
from gazelab.protocols.schedule import all_planned_trials
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import (
    FeedbackStep,
    Lettering,
    RatingStep,
    ShowStep,
    Step,
    TextStep,
    TypedStep,
)
from gazelab.study import font_file

_MOST_PLACES = 5


def with_font(protocol: Protocol, study_folder: Path) -> Protocol:
    """The protocol as a window needs it, with the whole path of a font's file in the study."""
    path = font_file(study_folder, protocol.font)
    return protocol.revised(font=str(path)) if path else protocol


def text_problems(protocol: Protocol, study_folder: Path) -> list[str]:
    """Why a participant would see another font than the study's, or boxes in place of letters."""
    try:
        typeface = Look.of(with_font(protocol, study_folder)).typeface
    except GazelabError as error:
        return [str(error)]
    places = {text: place for place, text in reversed(list(_texts(protocol)))}
    problems = [
        f"{place}, {text!r:.40}: {listing(map(_named, missing), 3)} cannot be drawn."
        for text, place in reversed(places.items())
        if (missing := without_glyph(text, typeface))
    ]
    if not problems:
        return []
    more = [f"Nor can {len(problems) - _MOST_PLACES} more texts."] * (len(problems) > _MOST_PLACES)
    lacking = f"The font {protocol.font} lacks" if protocol.font else "The usual fonts lack"
    remedy = (
        f"{lacking} these letters, or the rules that join them. Copy a font for that script, such "
        "as one of Noto's, into the study, and name it in protocol.yaml, as in 'font: myfont.ttf'."
    )
    return [*problems[:_MOST_PLACES], *more, remedy]


def language_notes(protocol: Protocol) -> list[str]:
    """Which phrases a participant would see in English, in a language that is not supplied."""
    words = protocol.phrases
    if words.base_language in SUPPLIED:
        return []
    english = [
        key
        for key in _phrases_shown(protocol)
        if key not in {*words.replaced, *words.verbatim} and words.has_letters(key)
    ]
    operators = operator_phrases()
    own = ", ".join(key for key in english if key not in operators)
    shared = ", ".join(key for key in english if key in operators)
    notes = [f"These phrases would stay English. Write them under words: {own}."] * bool(own)
    return notes + [
        f"With one screen, the participant also sees the operator's English phrases: {shared}."
    ] * bool(shared)


def _named(letter: str) -> str:
    return " with ".join(unicodedata.name(each, f"U+{ord(each):04X}") for each in letter[:2])


def _phrases_shown(protocol: Protocol) -> list[str]:
    unseen = () if protocol.screen.operator_number is None else operator_phrases()
    return [key for key in supplied_phrases("en") if key not in unseen]


def _texts(protocol: Protocol) -> Iterator[tuple[str, str]]:
    """Each with where it is written."""
    words = protocol.phrases
    for key in _phrases_shown(protocol):
        yield key if key in words.verbatim else f"words.{key}", words.unfilled(key)
    for trial in all_planned_trials(protocol):
        yield f"tasks.{trial.task}.instructions", trial.instructions
        for number, step in enumerate(trial.steps, 1):
            yield from ((f"tasks.{trial.task}, step {number}", text) for text in _texts_of(step))


def _texts_of(step: Step) -> Iterator[str]:
    match step:
        case TextStep():
            yield step.words.text
        case ShowStep(caption=Lettering(text=text)):
            yield text
        case RatingStep():
            yield from (step.question, *step.labels)
        case TypedStep():
            yield step.question
        case FeedbackStep():
            yield from filter(None, (step.correct, step.wrong, step.too_slow))
