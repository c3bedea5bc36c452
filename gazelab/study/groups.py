"""Who holds a slot in each group, and so which group the next participant joins."""

from collections import Counter
from collections.abc import Iterable

from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.info import SessionInfo, Source


def counts_for(info: SessionInfo, source: Source) -> bool:
    """Excluded participants hold no slot, and neither do those of another source of gaze."""
    return info.source == source and info.excluded is None


def group_sizes(protocol: Protocol, infos: Iterable[SessionInfo], source: Source) -> Counter[str]:
    sizes = Counter(dict.fromkeys(protocol.groups, 0))
    sizes.update(info.group for info in infos if counts_for(info, source))
    return sizes


def next_group(protocol: Protocol, sizes: Counter[str]) -> str:
    """The first of the least-filled groups."""
    return min(protocol.groups, key=sizes.__getitem__)
