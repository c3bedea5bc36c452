"""Reading the answers to a protocol's questions, as people type them."""

import re
from collections.abc import Mapping

from gazelab.errors import GazelabError, listing, suggest
from gazelab.protocols.schema.procedure import Question


def read_answers(
    questions: Mapping[str, Question], typed: Mapping[str, str], option: str
) -> dict[str, str]:
    """Answers that were given beforehand, through the `option` that a mistake is to name."""
    given = {}
    for name, text in typed.items():
        if name not in questions:
            raise GazelabError(f"{option}: there is no question {name}. {suggest(name, questions)}")
        try:
            given[name] = read_answer(questions[name], text)
        except GazelabError as error:
            raise GazelabError(f"{option} {name}: {error}") from None
    return given


def read_answer(question: Question, typed: str) -> str:
    """The answer as it is stored. An empty one means that the participant did not say."""
    text = " ".join(typed.split())
    if re.search("[\ud800-\udfff]", text):  # What Python makes of bytes that it cannot decode.
        raise GazelabError("The terminal garbled a character of that answer. Type it again.")
    if not text or question.kind == "text":
        return text
    if question.kind == "number":
        if re.fullmatch(r"-?[1-9]\d{0,2},\d{3}", text):
            raise GazelabError(f"{text} can be read in two ways. Type it without the comma.")
        if not re.fullmatch(r"-?\d+([.,]\d+)?", text, re.ASCII):
            raise GazelabError(f"{text} is not a number. Type one such as 24 or 1.5.")
        text, least, greatest = text.replace(",", "."), question.min, question.max
        if least is not None and float(text) < least:
            raise GazelabError(f"{text} is too low. The least that is allowed is {least:g}.")
        if greatest is not None and float(text) > greatest:
            raise GazelabError(f"{text} is too high. The most that is allowed is {greatest:g}.")
        return text
    allowed, folded = question.options, text.casefold()
    matches = [choice for choice in allowed if choice.casefold() == folded]
    matches = matches or [choice for choice in allowed if choice.casefold().startswith(folded)]
    if len(matches) != 1:
        raise GazelabError(f"{text} is not one of: {listing(allowed)}. Type one of those.")
    return matches[0]
