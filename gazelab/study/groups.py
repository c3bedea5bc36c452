"""Who holds a slot in each group, and so which group the next participant joins."""

from collections import Counter
from collections.abc import Iterable, Mapping

from gazelab.errors import GazelabError, listing
from gazelab.protocols.assignment import deciding_questions, open_groups
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.info import SessionInfo, Source

Member = tuple[str, Mapping[str, str]]
"""A participant's group and answers."""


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


def members(infos: Iterable[SessionInfo], source: Source) -> list[Member]:
    return [(info.group, info.answers) for info in infos if counts_for(info, source)]


def group_for(protocol: Protocol, earlier: Iterable[Member], answers: Mapping[str, str]) -> str:
    """Of the groups that some answers allow, the one with the fewest who answered the same."""
    deciding = [name for name in deciding_questions(protocol.groups) if name in answers]
    sizes, alike = Counter[str](), Counter[str]()
    for group, theirs in earlier:
        sizes[group] += 1
        alike[group] += all(theirs.get(name) == answers[name] for name in deciding)
    if not (groups := open_groups(protocol.groups, answers)):
        raise GazelabError(
            f"The answer to {listing(deciding)} decides the group, so it cannot be left out."
        )
    return min(groups, key=lambda group: (alike[group], sizes[group]))


def misfit_notes(protocol: Protocol, infos: Iterable[SessionInfo]) -> list[str]:
    """A sentence on those whose answers were corrected, or who were imported into another group."""
    misfits = [
        info.participant
        for info in infos
        if info.group in protocol.groups
        and info.group not in open_groups(protocol.groups, info.answers)
    ]
    return [
        f"The answers of {listing(misfits)} do not fit their group. So comparing the groups is "
        "not the same as comparing people by those answers."
    ] * bool(misfits)
