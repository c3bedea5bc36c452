"""Areas of interest: a shape, and the tags that say what kind of thing it is."""

from collections.abc import Container

from gazelab.files import fold
from gazelab.protocols.schema.values import Tags
from gazelab.stimuli.areas.shapes import AreaShape


class Area(AreaShape):
    """An area of interest. The areas of one tag can be counted, and are also measured together."""

    tags: Tags = ()


def plain_name(name: str) -> str:
    """What is left of a name without its letter case and spacing."""
    return " ".join(fold(name).split())


def numbered_name(label: str, number: int, taken: Container[str]) -> str:
    """The name of one of several like things, which is none of the plain names that are taken.

    >>> numbered_name("door", 2, {"door 1"}), numbered_name("Door", 1, {"door 1"})
    ('door 2', 'Door 1.1')
    """
    name, again = f"{label:.180} {number}", 0
    while plain_name(name) in taken:
        name = f"{label:.180} {number}.{(again := again + 1)}"
    return name


def is_numbered(name: str, area: Area) -> bool:
    """Whether the name only tells an area from the others of its tag in one scene."""
    return bool(area.tags) and name[-1].isdigit()
