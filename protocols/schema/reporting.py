"""The part of a protocol that only the report reads. It can change after recording."""

from frozendict import frozendict

from gazelab.protocols.schema.values import ByName, Name, Value


class ReportingSettings(Value):
    """What a paper should say, and no recording can tell."""

    tracker: Name | None = None
    """The tracker's make and model, if the sessions do not give them."""
    head_rest: Name | None = None
    """Whether the head was supported: `yes`, `no`, or a description."""
    lighting: Name | None = None
    """The light in the room, such as "dim ceiling light, no daylight"."""
    published_in: Name | None = None
    """Where the `published` values of the comparisons come from."""
    abbreviations: ByName[Name] = frozendict()
    """What the short forms in your own names stand for, as in `BU: bottom-up attention`."""
