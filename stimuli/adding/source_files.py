"""Finding the user's files, naming scenes after them, and spreading scenes over recordings."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from pathlib import Path

from gazelab.errors import GazelabError, listing
from gazelab.files import fold, to_id
from gazelab.stimuli import images
from gazelab.stimuli.video import container

MAX_SCENES = 2000
_SYSTEM_FILES = ("thumbs.db", "desktop.ini")


def find_files(sources: Iterable[Path], suffixes: Collection[str]) -> list[Path]:
    """The files given, and those of the right kinds in the folders given, 2 before 10."""
    found = []
    for source in sources:
        fitting = [path for path in _entries(source) if _fits(path, suffixes)]
        if not fitting:
            what = "holds no file that ends" if source.is_dir() else "does not end"
            problem = (
                f"{source} {what} in {listing(suffixes, 20)}. Give such files, or the folder that "
                "holds them."
            )
            if any(_fits(path, container.SUFFIXES) for path in _entries(source)):
                problem += " For video files, use: gazelab stimuli clips"
            raise GazelabError(problem)
        found += fitting
    check_count(len(found))
    return list(dict.fromkeys(found))


def passed_over(sources: Sequence[Path], suffixes: Collection[str], save_as: str) -> list[str]:
    """Sentences that name what `find_files` leaves out, and say how to bring it in."""
    notes = []
    for source in dict.fromkeys(sources):
        kinds: dict[str | None, list[str]] = defaultdict(list)
        for path in _entries(source):
            if not _fits(path, suffixes) and not (path.is_dir() and path in sources):
                kinds[None if path.is_dir() else path.suffix.lower()].append(path.name)
        for suffix, names in kinds.items():
            remedy = f"This command does not read {suffix or 'such'} files. To use one, "
            if suffix is None:
                remedy = "Subfolders are not searched. To use one, give its own path."
            elif suffix in images.SUFFIXES:
                remedy += "add it as a still image with: gazelab stimuli images"
            elif suffix in container.SUFFIXES:
                remedy += "add it as a clip that plays with: gazelab stimuli clips"
            else:
                remedy += f"save it as {save_as}."
            folder = source if source.is_dir() else source.parent
            notes.append(f"Not used, in {folder}: {listing(names)}. {remedy}")
    return notes


def _entries(source: Path) -> list[Path]:
    if not source.is_dir():
        return [source]
    # macOS leaves a hidden "._" twin of each file on shared drives.
    shown = (path for path in source.iterdir() if not path.name.startswith("."))
    return sorted((path for path in shown if fold(path.name) not in _SYSTEM_FILES), key=_natural)


def _fits(path: Path, suffixes: Collection[str]) -> bool:
    return path.suffix.lower() in suffixes and not path.name.startswith(".") and not path.is_dir()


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


def spread(count: int, places: Sequence[range]) -> list[list[int]]:
    """Share scenes out among recordings, and take the middles of equal parts of each one's places.

    >>> spread(3, [range(100), range(10, 20)])
    [[25, 75], [15]]
    """
    shares = share_out(count, [len(each) for each in places])
    return [
        [each[int((part + 0.5) * len(each) // share)] for part in range(share)]
        for each, share in zip(places, shares, strict=True)
    ]
