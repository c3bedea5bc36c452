"""Finding the user's files, naming scenes after them, and spreading scenes over recordings."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

import numpy as np

from gazelab.errors import GazelabError, listing
from gazelab.files import fold, to_id

MAX_SCENES = 2000


def find_files(sources: Iterable[Path], suffixes: Collection[str]) -> list[Path]:
    """The files given, and those of the right kinds in the folders given, 2 before 10."""
    found = []
    for source in sources:
        paths = source.iterdir() if source.is_dir() else [source]
        # macOS leaves a hidden "._" twin of each file on shared drives.
        fitting = [p for p in paths if p.suffix.lower() in suffixes and not p.name.startswith(".")]
        if not fitting:
            what = "holds no file that ends" if source.is_dir() else "does not end"
            raise GazelabError(
                f"{source} {what} in {listing(suffixes)}. Give such files, or the folder that "
                "holds them."
            )
        found += sorted(fitting, key=_natural)
    check_count(len(found))
    return list(dict.fromkeys(found))


def _natural(path: Path) -> tuple[str, str]:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), fold(path.stem)), path.name


def check_count(count: int) -> None:
    if not 1 <= count <= MAX_SCENES:
        raise GazelabError(f"{count} scenes are outside the limits of 1 and {MAX_SCENES}.")


def by_scene(
    paths: Iterable[Path], stem: Callable[[Path], str] = lambda path: path.stem
) -> dict[str, Path]:
    """Files by the id of the scene that each stands for."""
    seen: dict[str, tuple[str, Path]] = {}
    for path in paths:
        name = to_id(stem(path))
        if (other := seen.setdefault(fold(name), (name, path))[1]) != path:
            raise GazelabError(f"{other} and {path} would both be scene {name}. Rename one.")
    return dict(seen.values())


def share_out(count: int, room: Sequence[int]) -> list[int]:
    """Deal `count` scenes in turn to recordings, each of which has room for only so many."""
    check_count(count)
    shares = [0] * len(room)
    while takers := [i for i, most in enumerate(room) if shares[i] < most][: count - sum(shares)]:
        for i in takers:
            shares[i] += 1
    return shares


def evenly(count: int, room: int) -> list[int]:
    """The middles of `count` equal parts of range(room)."""
    return [int(index) for index in (np.arange(count) + 0.5) * room // max(count, 1)]
