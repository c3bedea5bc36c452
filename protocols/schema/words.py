"""A study's language, and the phrases that it replaces."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Annotated, Any, NewType

from frozendict import frozendict
from pydantic import AfterValidator, BeforeValidator, ValidationError
from pydantic_core import InitErrorDetails

from gazelab.errors import listing, suggest
from gazelab.protocols.languages import operator_phrases, supplied_phrases
from gazelab.protocols.schema.values import AsDict, Forms, Frozen, respelled

PAGES = ("consent", "debrief", "instructions", "practice", "practice_over", "break")
"""The phrases that may be long, as they run over several pages."""
LONGEST_PAGE, LONGEST_PHRASE = 5000, 500
_BRACES = re.compile(r"\{(\{[^{}]*\})\}|\{([^{}]*)\}")
"""Doubled braces, which stand for single ones, or else a placeholder."""
_NAMES = {
    "english": "en",
    **dict.fromkeys(("french", "français", "francais"), "fr"),
    **dict.fromkeys(("german", "deutsch"), "de"),
    "arabic": "ar",
    "chinese": "zh",
    "hindi": "hi",
}
_RIGHT_TO_LEFT = ("ar", "ckb", "dv", "fa", "he", "ks", "ps", "sd", "syr", "ug", "ur", "yi")


def _language(typed: str) -> str:
    code = typed.strip().lower().replace("_", "-")
    code = _NAMES.get(code, code)
    if not re.fullmatch(r"[a-z]{2,3}(-[a-z0-9]{2,8}){0,3}", code):
        raise ValueError(
            f"found {typed!r:.60}. Write the language's code: en, fr or de, or another such as es "
            "or zh-TW with its phrases under words."
        )
    return code


def _placeholders(phrase: str) -> list[str]:
    return [found[2] for found in _BRACES.finditer(phrase) if not found[1]]


def _mistake(key: str, text: object) -> str | None:
    english = supplied_phrases("en")
    if key not in english:
        return f"there is no such phrase. {suggest(key, english)} docs/languages.md lists them all."
    if text is None:
        return 'this phrase is empty. To show nothing, write "".'
    if not isinstance(text, str):
        return f"found {text!r:.60}, but expected some words. Put quotes around them."
    if len(text) > (most := LONGEST_PAGE if key in PAGES else LONGEST_PHRASE):
        return f"this phrase has {len(text)} characters, and the limit is {most}. Shorten it."
    if key.endswith("_key") and not (len(text.lower()) == 1 and text.isalnum()):
        return f"found {text!r:.60}. Write the one letter or digit that is to be pressed."
    allowed = _placeholders(english[key])
    if unknown := [name for name in _placeholders(text) if name not in allowed]:
        offered = listing(f"{{{name}}}" for name in allowed) or "no placeholder"
        return (
            f"{{{unknown[0]:.60}}} stands for nothing here, as this phrase takes {offered}. To "
            "show the braces themselves, double them."
        )
    return None


def _checked(typed: Any) -> Any:
    if not isinstance(typed, Mapping):
        return typed
    phrases = respelled(dict(typed))
    mistakes = [
        InitErrorDetails(type="value_error", loc=(key,), input=text, ctx={"error": mistake})
        for key, text in phrases.items()
        if (mistake := _mistake(key, text))
    ]
    if mistakes:
        raise ValidationError.from_exception_data("words", mistakes)
    return phrases


Language = Annotated[str, AfterValidator(_language)]
Phrases = NewType("Phrases", dict[str, str])
"""Texts by the keys of the supplied phrases."""
Replacements = Annotated[
    Mapping[str, str],
    BeforeValidator(_checked),
    Frozen,
    AsDict,
    Forms("phrases, each with text", Phrases),
]


@dataclass(frozen=True)
class Words:
    """All the phrases of one language, with a study's own in their place.

    >>> Words("de")("count_prompt", number=3)
    'Die Anzahl für Bild 3.'
    """

    language: str = "en"
    replaced: Mapping[str, str] = frozendict()
    verbatim: Mapping[str, str] = frozendict()
    """The protocol's own title, consent and debrief, in which braces are only braces."""

    def __call__(self, key: str, /, **values: object) -> str:
        """A phrase, with values for its placeholders."""
        if key in self.verbatim and key not in self.replaced:
            return self.verbatim[key]
        return _BRACES.sub(lambda found: found[1] or str(values[found[2]]), self.unfilled(key))

    def unfilled(self, key: str) -> str:
        """A phrase as it is written."""
        own = self.replaced.get(key, self.verbatim.get(key))
        return supplied_phrases(self.base_language)[key] if own is None else own

    def has_letters(self, key: str) -> bool:
        """Whether a phrase is more than placeholders and signs."""
        return any(map(str.isalpha, _BRACES.sub("", self.unfilled(key))))

    def cap(self, key: str) -> str:
        """What is written on a key, or on two that are pressed together."""
        if key.startswith("ctrl+"):
            return f"{self('ctrl_cap')}+{self.cap(key.removeprefix('ctrl+'))}"
        if f"{key}_cap" in supplied_phrases("en"):
            return self(f"{key}_cap")
        return capital if len(capital := key.capitalize()) == len(key) else key

    @property
    def for_operator(self) -> "Words":
        """On a screen of their own, the operator reads the manual's language."""
        own = operator_phrases()
        return Words("en", frozendict(each for each in self.replaced.items() if each[0] in own))

    @property
    def base_language(self) -> str:
        """Without its region or script: `de` for `de-ch`."""
        return self.language.partition("-")[0]

    @property
    def right_to_left(self) -> bool:
        return self.base_language in _RIGHT_TO_LEFT


ENGLISH = Words()
