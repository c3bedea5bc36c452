"""A study's folder: its protocol, scenes and sessions."""

import os
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING

from gazelab.errors import GazelabError, ProblemsError, listing, suggest
from gazelab.files import check_id, check_link, fold, inside, sha256
from gazelab.protocols.load import load_protocol
from gazelab.protocols.scene_ids import ambiguity
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import NO_IMAGE, ImageId
from gazelab.session.folder import PROTOCOL_FILE, Session
from gazelab.session.info import Source
from gazelab.stimuli.areas import NONE_SHARED, SharedAreas
from gazelab.stimuli.areas.regions import area_problems
from gazelab.stimuli.scene_names import SceneNames
from gazelab.stimuli.scenes import SCENES_FILE, Clip, Scene, SceneImage, is_still, read_scene_list
from gazelab.store.change import recover

if TYPE_CHECKING:
    from gazelab.stimuli.images import Pixels
    from gazelab.stimuli.video.timing import Timing

KEPT_FILES = "(your files from withdrawn session {})"
"""A folder under sessions/ that is no session. No id can begin with a bracket."""


def font_file(study_folder: Path, font: str | None) -> Path | None:
    """The file that a protocol's `font` names, or None if it is no file's name."""
    path = study_folder / (font or "").replace("\\", "/")
    return path.absolute() if os.path.isfile(path) else None  # noqa: PTH113 It takes any name.


def check_is_study(folder: Path) -> None:
    if not (folder / PROTOCOL_FILE).is_file():
        found = f"it has no {PROTOCOL_FILE}" if folder.is_dir() else "there is no such folder"
        if around := next((p for p in folder.parents if (p / PROTOCOL_FILE).is_file()), None):
            raise GazelabError(
                f"{folder} is not a study: {found}. It would lie inside one, so give that study's "
                f"folder: {around}"
            )
        raise GazelabError(
            f"{folder} is not a study: {found}. Give a study's folder, or make one with "
            "gazelab init."
        )


@dataclass(frozen=True)
class Study:
    """A study whose protocol and images have been checked against each other."""

    folder: Path
    protocol: Protocol = field(repr=False)
    scenes: Mapping[str, Scene] = field(repr=False)
    shared_areas: SharedAreas = field(default=NONE_SHARED, repr=False)

    @classmethod
    def open(cls, folder: str | os.PathLike[str], *, check_images: bool = True) -> "Study":
        """Read a study, or raise with every mistake in its protocol and images."""
        recover(folder := Path(folder))
        check_is_study(folder)
        scenes, shared = read_scene_list(folder / "stimuli")
        names = SceneNames(scenes)
        image_problem = cache(partial(_image_problem, folder / "stimuli", scenes, names))
        protocol = load_protocol(
            folder / PROTOCOL_FILE,
            image_problem if check_images else None,
            is_still=partial(is_still, scenes) if check_images else None,
            find_scene=names.meant,
        )
        if check_images:
            leave_out = protocol.analysis.areas.leave_out
            if problems := area_problems(folder / "stimuli", scenes, leave_out):
                raise ProblemsError(problems)
        return cls(folder, protocol, scenes, shared)

    @property
    def protocol_file(self) -> Path:
        return self.folder / PROTOCOL_FILE

    @property
    def stimuli_folder(self) -> Path:
        return self.folder / "stimuli"

    @property
    def sessions_folder(self) -> Path:
        return self.folder / "sessions"

    @property
    def results_folder(self) -> Path:
        return self.folder / "results"

    def image_path(self, scene: str, modality: str) -> Path:
        return inside(self.stimuli_folder, self.scenes[scene].images[modality].file)

    def with_screen(self) -> "Study":
        """With the screen among its scenes, as the one that trials without an image present."""
        screen = self.protocol.screen
        plain = SceneImage(file="", sha256=f"grey {screen.background_grey}")
        size = {"width_px": screen.width_px, "height_px": screen.height_px}
        scene = Scene(source="screen", images={NO_IMAGE.modality: plain}, **size)
        scene = scene.sharing(self.shared_areas.on(scene.shape))
        return replace(self, scenes={**self.scenes, NO_IMAGE.scene: scene})

    def timing(self, scene: str, modality: str) -> "Timing | None":
        """When a clip's frames are shown. A still image has none."""
        if (scene, modality) == NO_IMAGE or not self.scenes[scene].images[modality].clip:
            return None
        from gazelab.stimuli.video.timing import read_timing  # Slow to import.

        return read_timing(self.image_path(scene, modality))

    def pixels(self, scene: str, modality: str) -> "Pixels":
        """An image in RGB. That of `NO_IMAGE` is the screen's background.

        A clip gives its middle frame, which is for thumbnails: it does not stand for the clip.
        """
        import numpy as np  # Slow to import.

        from gazelab.stimuli.images import read_rgb

        if timing := self.timing(scene, modality):
            from gazelab.stimuli.video.decoding import frame_of

            return frame_of(self.image_path(scene, modality), timing.frames // 2)
        if (scene, modality) != NO_IMAGE:
            return read_rgb(self.image_path(scene, modality))
        screen = self.protocol.screen
        return np.full((screen.height_px, screen.width_px, 3), screen.background_grey, np.uint8)

    def font_sha256(self, font: str | None) -> str | None:
        """The hash of a protocol's font, if that is a file in the study."""
        return sha256(path) if (path := font_file(self.folder, font)) else None

    def stimulus_hashes(self, images: Iterable[ImageId]) -> dict[str, dict[str, str]]:
        """The hashes that a session showing these images records."""
        hashes: dict[str, dict[str, str]] = defaultdict(dict)
        for scene, modality in images:
            if (scene, modality) != NO_IMAGE:
                hashes[scene][modality] = self.scenes[scene].images[modality].sha256
        return dict(hashes)

    def session_folders(self) -> list[Path]:
        found = map(check_link, check_link(self.sessions_folder).glob("[!.]*"))
        return sorted(p for p in found if p.is_dir() and not p.match(KEPT_FILES.format("*")))

    def sessions(self) -> list[Session]:
        """Every session by participant. Raises if two folders hold the same participant."""
        sessions = [Session.open(folder) for folder in self.session_folders()]
        if problems := clashes(sessions):
            raise ProblemsError(problems)
        return sorted(sessions, key=lambda session: fold(session.info.participant))

    def check_new_id(self, participant: str) -> None:
        """Raise unless this id is valid and free, in any letter case."""
        check_id(participant)
        for session in self.sessions():
            if fold(participant) in (fold(session.info.participant), fold(session.folder.name)):
                remedy = "" if session.info.status == "complete" else ", or go on with --resume"
                raise GazelabError(
                    f"Participant {session.info.participant} is already recorded in "
                    f"{session.folder}. Use another id{remedy}."
                )


def clashes(sessions: Iterable[Session]) -> list[str]:
    """A message for each participant whom several folders hold, as after copying from a laptop."""
    by_id: dict[str, list[Session]] = defaultdict(list)
    for session in sessions:
        by_id[fold(session.info.participant)].append(session)
    return [
        f"{same[0].folder.parent}: the folders {listing(s.folder.name for s in same)} hold the "
        f"same participant, {same[0].info.participant}. If one is a copy, move it out of the "
        "study. If they are different people, give one a new id with: "
        "gazelab participant rename STUDY FOLDER NEW_ID"
        for same in by_id.values()
        if len(same) > 1
    ]


def leading_source(sessions: Iterable[Session]) -> Source:
    """The source of gaze that counts unless another is asked for: human as soon as there is any."""
    present = {session.info.source for session in sessions}
    sources: tuple[Source, ...] = "human", "mouse", "simulated"
    return next((source for source in sources if source in present), "human")


def _image_problem(
    folder: Path, scenes: Mapping[str, Scene], names: SceneNames, scene: str, modality: str
) -> str | None:
    if scene not in scenes:
        return ambiguity(scene, names.meant(scene)) or (
            f"scene {scene} is not in stimuli/{SCENES_FILE}. {suggest(scene, scenes)} "
            "To add images, see: gazelab stimuli --help"
        )
    images = scenes[scene].images
    if modality not in images:
        return f"scene {scene} has no {modality} image. {suggest(modality, images)}"
    path = inside(folder, images[modality].file)
    if not path.is_file():
        return f"the image {path} is missing. Put it back, or take {scene} out of the subset."
    if sha256(path) != images[modality].sha256:
        return (
            f"the image {path} has changed since it was added. Put the original back or, if you "
            "edited it on purpose, run: gazelab stimuli refresh STUDY"
        )
    return _entry_problem(path, scene, scenes[scene], images[modality].clip)


def _entry_problem(path: Path, scene: str, listed: Scene, clip: Clip | None) -> str | None:
    """Where a file is not what the scene list says of it."""
    from gazelab.stimuli.images import has_shape, image_shape  # Slow to import.
    from gazelab.stimuli.video.container import FILM_SUFFIXES
    from gazelab.stimuli.video.timing import read_timing

    if clip or path.suffix.lower() in FILM_SUFFIXES:
        timing = read_timing(path)
        shape, frames, duration_s = timing.shape, timing.frames, round(timing.duration_s, 6)
        if not clip or clip.frames != frames or abs(clip.duration_s - duration_s) > 0.001:
            return (
                f"stimuli/{SCENES_FILE} does not give the length of the clip {path}. Its entry "
                f"needs clip: {{frames: {frames}, duration_s: {duration_s}}}"
            )
    else:
        shape = listed.shape if has_shape(path, listed.shape) else image_shape(path)
    if shape != listed.shape:
        return (
            f"the image {path} has {shape[1]}x{shape[0]} pixels, but stimuli/{SCENES_FILE} gives "
            f"scene {scene} {listed.width_px}x{listed.height_px}. Correct its width_px and "
            "height_px."
        )
    return None
