"""Reading what an earlier gazelab stored. The data is upgraded in memory, and the file is left."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TypeVar

from gazelab.errors import GazelabError

T = TypeVar("T")


def upgraded(data: T, found: object, upgrades: Sequence[Callable[[T], T]], path: Path) -> T:
    """Unchecked data in today's format. `upgrades[0]` turns format 1 into format 2, and so on.

    Data whose `found` format is no format at all is left for its validation to refuse.
    """
    text, newest = str(found), len(upgrades) + 1
    if not text.isdecimal() or not float(text):
        return data
    if float(text) > newest:
        raise GazelabError(
            f"{path} has format {text:.20}, and this gazelab reads up to format {newest}. "
            "Upgrade gazelab."
        )
    for upgrade in upgrades[int(text) - 1 :]:
        data = upgrade(data)
    return data
