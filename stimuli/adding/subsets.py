"""Putting other scenes into a protocol's subsets without changing its design."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from gazelab.errors import GazelabError, listing
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.yaml.edit import editing
from gazelab.protocols.yaml.typed import typed_key
from gazelab.stimuli.scenes import Scene

Subsets = dict[str, tuple[str, ...]]


def scenes_in_use(protocol: Protocol) -> list[str]:
    return list(dict.fromkeys(s for subset in protocol.subsets.values() for s in subset.scenes))


def refilled(protocol: Protocol, scenes: Sequence[str]) -> Subsets:
    """Each subset's scenes, when these take the place of today's.

    Scenes that lie in the very same subsets form a block. Every block keeps its subsets and its
    share of the scenes, so whoever saw no scene twice still does not, and every comparison still
    has data.
    """
    if not protocol.subsets or set(scenes) == set(scenes_in_use(protocol)):
        return {name: subset.scenes for name, subset in protocol.subsets.items()}
    places: dict[str, list[str]] = defaultdict(list)
    for name, subset in protocol.subsets.items():
        for scene in subset.scenes:
            places[scene].append(name)
    by_places: dict[tuple[str, ...], list[str]] = defaultdict(list)
    for scene, names in places.items():
        by_places[tuple(names)].append(scene)
    blocks = list(by_places.values())
    if len(scenes) < len(blocks):
        raise GazelabError(
            f"The protocol's design needs at least {len(blocks)} scenes, but would get "
            f"{len(scenes)}. Give more, or only add them with --no-fill."
        )
    # Dealing like cards spreads neighbouring files, which are often alike, over the groups.
    hands: list[list[str]] = [[] for _ in blocks]
    for scene in scenes:
        _, turn = min((len(hand) / len(blocks[n]), n) for n, hand in enumerate(hands))
        hands[turn].append(scene)
    heirs = {
        old: hand[len(hand) * n // len(block) : len(hand) * (n + 1) // len(block)]
        for block, hand in zip(blocks, hands, strict=True)
        for n, old in enumerate(block)
    }
    return {
        name: tuple(new for old in subset.scenes for new in heirs[old])
        for name, subset in protocol.subsets.items()
    }


def check_modalities(protocol: Protocol, subsets: Subsets, scenes: Mapping[str, Scene]) -> None:
    """Raise unless each scene has an image in the modality of every subset that it is in."""
    lacking: dict[str, list[str]] = defaultdict(list)
    for name, subset in protocol.subsets.items():
        lacking[subset.modality] += [
            s for s in subsets[name] if subset.modality not in scenes[s].images
        ]
    for modality, names in lacking.items():
        if names:
            raise GazelabError(
                f"The protocol shows {modality} images, but {listing(sorted(set(names)), 3)} would "
                f"have only {listing(scenes[names[0]].images)}. Take a source that gives every "
                "modality (photos, pairs, video, dsec), name the modalities as the protocol does, "
                "or add one at a time, all but the last with --no-fill. For a study in one "
                "modality, start from: gazelab init STUDY --template free-viewing"
            )


def write_subsets(path: Path, subsets: Subsets) -> None:
    """Change the lists of scenes in a protocol file, and nothing else."""
    with editing(path) as document:
        # The editor takes the name 1 for a number, so entries are matched by their order.
        entries = document[typed_key(document, "subsets")].values()
        for entry, scenes in zip(entries, subsets.values(), strict=True):
            listed = entry[key := typed_key(entry, "scenes")]
            if not isinstance(listed, list):
                entry[key] = list(scenes)
                continue
            # The list and its last item stay, because the comments that follow hang on them.
            while len(listed) > len(scenes):
                del listed[-2]
            while len(listed) < len(scenes):
                listed.insert(len(listed) - 1, "")
            for index, scene in enumerate(scenes):
                listed[index] = scene
