"""Which of the stimuli that recordings name are images of the study, or can become so."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from gazelab.analysis.importing import missing
from gazelab.analysis.importing.matching.clip_frames import with_clips_timed
from gazelab.analysis.importing.matching.image_folders import (
    FolderClaim,
    folder_of,
    lookalikes,
    mistaken,
)
from gazelab.analysis.importing.matching.image_names import (
    ImageCatalogue,
)
from gazelab.analysis.readers.questions import OptionsNeededError, Question
from gazelab.analysis.readers.recording import Media, Recording
from gazelab.errors import GazelabError, listing
from gazelab.files import fold
from gazelab.protocols.steps import ImageId
from gazelab.session.folder import Session
from gazelab.session.imported import stimulus_folders
from gazelab.stimuli.video.timing import Timing


@dataclass
class ImageMatcher:
    catalogue: ImageCatalogue
    timing: Callable[[Media], Timing | None]
    sessions: Mapping[str, Session]
    """The study's, by their folded ids."""
    notes: list[str]
    """It adds to them."""
    extends: bool
    """Whether new images may join the study."""
    replace: bool
    placement: str | None
    no_images: bool
    folders: dict[tuple[str, ImageId], str] = field(default_factory=dict, init=False)
    """By a stimulus's name and its image, the folder that it was named with."""

    def with_images(self, recordings: Sequence[Recording]) -> list[Recording]:
        """The recordings with only the presentations of known images."""
        kept, unknown, idle = [], [], []
        for recording, matches in zip(recordings, self._matches(recordings), strict=True):
            unknown += [media.name for media in recording.media if media not in matches]
            if matches:
                matched = recording.with_media(matches)
                kept.append(with_clips_timed(matched, self.timing, self.notes))
            else:
                idle.append(recording.where)
        names = listing(dict.fromkeys(unknown))
        if recordings and not kept:
            raise self._without_images(recordings, names)
        bare = kept and not unknown and all(m.is_screen for run in kept for m in run.media)
        if bare and self.catalogue.folder and not self.no_images:
            raise OptionsNeededError(missing.about_images_of(kept[0], self.catalogue.has_file))
        if unused := self.catalogue.unused_media.values():
            self.notes.append(f"--media is not used for {listing(unused)}, which no file shows.")
        if unknown:
            self.notes.append(f"These stimuli have no image, so they make no trials: {names}.")
        if idle:
            self.notes.append(
                f"These recordings show no known image, and are left out: {listing(idle)}."
            )
        return kept

    def _matches(self, recordings: Sequence[Recording]) -> list[dict[Media, Media]]:
        """Each recording's stimuli of which there is an image, with their scene and modality."""
        catalogue = self.catalogue
        # Most participants see the same stimuli.
        find = cache(catalogue.as_new if self.extends else catalogue.in_study)
        is_assigned, file_of = cache(catalogue.is_assigned), cache(catalogue.file_of)

        def matched(run: Recording) -> Iterator[tuple[Media, Media, FolderClaim | None]]:
            yield from ((media, media, None) for media in run.media if media.is_screen)
            images = [media for media in run.media if not media.is_screen]
            by_name = [media for media in images if not is_assigned(media)]
            files = {media: file_of(media) for media in by_name}
            unmatched = lookalikes([(media, files.get(media)) for media in images])
            for media in images:
                if media not in unmatched and (match := find(media)):
                    claim = None
                    if media in files and (folder := folder_of(media, run.participant)):
                        claim = FolderClaim(media.name, folder, match.image, files[media])
                    yield media, match, claim

        found = [list(matched(run)) for run in recordings]
        claims = list(dict.fromkeys(claim for each in found for *_, claim in each if claim))
        redone = {fold(run.participant) for run in recordings if self.replace}
        earlier: dict[ImageId, set[str]] = defaultdict(set)
        for session in (s for who, s in self.sessions.items() if who not in redone):
            for folder, scene, modality in stimulus_folders(session):
                earlier[ImageId(scene, modality)].add(folder)
        wrong = mistaken(claims, (p for paths in catalogue.files.values() for p in paths), earlier)
        self.folders = {(c.media, c.picture): c.folder for c in claims if c not in wrong}
        return [
            {media: match for media, match, claim in each if claim not in wrong} for each in found
        ]

    def _without_images(self, recordings: Sequence[Recording], names: str) -> GazelabError:
        folder = self.catalogue.folder
        if not names:
            question = missing.about_trials(recordings[0], with_images=bool(folder))
            also = (
                []
                if question.stand_in or self.placement or not folder
                else [missing.about_placement()]
            )
            return OptionsNeededError(question, *also)
        start = f"There is no image for any of the stimuli: {names}."
        if not self.extends:
            return GazelabError(
                f"{start} Say which of the study's scenes each is with --media NAME=SCENE:MODALITY "
                "or --images, or import into a new folder."
            )
        text = (
            f"{start} Give --images, a folder with image files of those names, or --no-images to "
            "keep the trials without them."
        )
        known = self.placement or any(media.rect for run in recordings for media in run.media)
        also = [] if known or folder else [missing.about_placement()]
        return OptionsNeededError(Question(text, ("--images", "FOLDER")), *also)
