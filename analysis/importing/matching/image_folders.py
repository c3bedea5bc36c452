"""Stimuli of one name in several folders, such as Action/001.jpg and Social/001.jpg.

The folder in a stimulus's name is that of the computer that showed it, and need not be the one
that the image lies in now. So it counts only where it is needed to tell two pictures apart.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from gazelab.analysis.importing.matching.image_names import path_parts
from gazelab.analysis.readers.recording import MEDIA_SUFFIXES, Media
from gazelab.errors import GazelabError, listing
from gazelab.files import fold
from gazelab.protocols.steps import ImageId


def folder_of(media: Media, participant: str) -> str:
    """The last folder in a stimulus's name, unless it is the participant's own; else empty."""
    folder = "".join(path_parts(media.name)[-2:-1])
    words = f" {folder.replace('_', ' ').replace('-', ' ')} "
    own = f" {fold(participant).replace('_', ' ').replace('-', ' ')} " in words
    return "" if own or not folder.strip(".") else folder


def lookalikes(files: Sequence[tuple[Media, Path | None]]) -> set[Media]:
    """Those of one recording's stimuli whose file is plainly that of another.

    With only `a.png` at hand, `a.jpg` is taken for it, unless `a.png` was shown too. Likewise, a
    file in a folder `rgb` is not the `event` picture of a recording that has both modalities.
    """
    names = {media: path_parts(media.name)[-1] for media, _ in files}
    exact = {file for media, file in files if file and fold(file.name) == names[media]}
    modalities = {fold(media.modality) for media in names if media.modality}
    return {
        media
        for media, file in files
        if file
        and (
            (
                file in exact
                and names[media].endswith(MEDIA_SUFFIXES)
                and names[media] != fold(file.name)
            )
            or (media.modality and fold(file.parent.name) in modalities - {fold(media.modality)})
        )
    }


@dataclass(frozen=True)
class FolderClaim:
    """A stimulus's name, and the picture that it would be by its last part alone."""

    media: str
    folder: str
    picture: ImageId
    file: Path | None

    @property
    def homes(self) -> set[str]:
        """The folders that the picture is known to belong to."""
        scene, modality = map(fold, self.picture)
        parts = self.file.resolve().parent.parts + self.file.parent.parts if self.file else ()
        return {modality, scene.rpartition("_")[0], *map(fold, parts)}


def mistaken(
    claims: Sequence[FolderClaim], files: Iterable[Path], earlier: Mapping[ImageId, set[str]]
) -> set[FolderClaim]:
    """The claims to a picture of another folder. `earlier` has the folders of earlier imports."""
    named = {claim.folder for claim in claims}.union(*earlier.values())
    present = {fold(folder.resolve().name) for folder in {file.parent for file in files}}
    wrong = set()
    rivals: dict[ImageId, list[FolderClaim]] = defaultdict(list)
    for claim in claims:
        lies_in = fold(claim.file.parent.resolve().name) if claim.file else None
        if (
            claim.folder not in claim.homes
            and lies_in
            and (claim.folder in present or lies_in in named)
        ):
            wrong.add(claim)
        else:
            rivals[claim.picture].append(claim)
    for picture, same in rivals.items():
        before = earlier.get(picture, set())
        folders = {claim.folder for claim in same} | before
        homes = set().union(*(claim.homes for claim in same))
        if len(folders) == 1 or folders <= homes:
            continue
        if (before - homes and same[0].file) if before else not folders & homes:
            raise GazelabError(
                f"Stimuli named like {same[0].media} come from the folders "
                f"{listing(sorted(folders))}, and there is one image for them all: "
                f"{same[0].file or picture[0]}. Give --images a folder that holds those folders, "
                "and --replace for what was imported before. If they are one picture, take the "
                f"folders out of the names, or give --media {same[0].media}={':'.join(picture)}"
            )
        wrong |= {claim for claim in same if claim.folder not in homes | before}
    return wrong
