"""The phrases that gazelab supplies, with one file for each language."""

from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import yaml

SUPPLIED = ("en", "fr", "de")


@cache
def _sections(language: str) -> dict[str, dict[str, str]]:
    content = (files(__name__) / f"{language}.yaml").read_bytes()
    return dict(yaml.load(content, getattr(yaml, "CBaseLoader", yaml.BaseLoader)))


@cache
def supplied_phrases(language: str) -> Mapping[str, str]:
    """Every phrase by its key, in English where the language is not supplied."""
    sections = _sections(language if language in SUPPLIED else "en")
    return sections["participant"] | sections["operator"]


def operator_phrases() -> list[str]:
    """The keys of those that a participant sees only where there is one screen."""
    return list(_sections("en")["operator"])
