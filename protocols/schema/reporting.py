"""The part of a protocol that only the report reads. It can change after recording."""

from frozendict import frozendict

from gazelab.protocols.schema.values import ByName, Name, Value


class ReportingSettings(Value):
    """What a paper should say, and no recording can tell."""

    tracker: Name | None = None
    """Its make and model, where the sessions do not give them."""
    head_rest: Name | None = None
    """Yes, no, or a description."""
    lighting: Name | None = None
    published_in: Name | None = None
    """The source of the comparisons' `published` values."""
    abbreviations: ByName[Name] = frozendict()
    """What the short forms in the study's own names stand for."""
