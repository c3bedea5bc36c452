"""Changing a study's scenes and subsets: all at once or not at all, and never under its sessions.

The only files ever deleted are those of built-in scenes that nobody has seen or worked on.
"""

import os
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

from frozendict import frozendict

from gazelab.errors import GazelabError, listing, suggest
from gazelab.files import fold, inside, sha256
from gazelab.progress import Progress, silent
from gazelab.protocols.load import load_protocol
from gazelab.protocols.scene_ids import ambiguity
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.info import SessionInfo
from gazelab.stimuli.adding.image_copies import Copier, check_new_id, file_stem
from gazelab.stimuli.adding.new_clips import SOUND
from gazelab.stimuli.adding.replaced_images import clash, files_of, merged, with_edits
from gazelab.stimuli.adding.subsets import (
    Subsets,
    check_modalities,
    refilled,
    scenes_in_use,
    write_subsets,
)
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.contact_sheets import write_sheets
from gazelab.stimuli.demo import DEMO_SOURCE, is_untouched_demo
from gazelab.stimuli.scene_names import SceneNames
from gazelab.stimuli.scenes import (
    SCENES_FILE,
    Scene,
    SceneImage,
    is_still,
    read_scenes,
    update_scenes,
)
from gazelab.store.change import Change, changing
from gazelab.store.ownership import files_in
from gazelab.store.results import is_sheet
from gazelab.study import Study
from gazelab.study.shown_scenes import built_in_notes, images_in_use, named_scenes
from gazelab.study.tags import unmarked_notes

Folder = str | os.PathLike[str]
SceneSource = Callable[[Path], Mapping[str, Scene]]
"""Writes images into an empty folder and returns their scenes, as `photo_scenes` does."""


@dataclass(frozen=True)
class Restocked:
    """The study as it is now, the scenes concerned, and what the researcher should know."""

    study: Study
    scenes: tuple[str, ...]
    notes: tuple[str, ...]
    sheets: tuple[Path, ...]


def restock(
    study: Folder,
    source: SceneSource,
    *,
    fill: bool = True,
    replace: bool = False,
    modalities: Mapping[str, str] = frozendict(),
    progress: Progress = silent,
) -> Restocked:
    """Add a source's scenes and, with `fill`, show them in place of today's.

    `replace` lets a new image take the place of another of the same scene. `modalities` renames
    the source's modalities to the protocol's.
    """
    with _changing(study) as change:
        known = {fold(modality): modality for _, modality in images_in_use(change.study.protocol)}
        new = source(draft := change.files.draft(change.study.stimuli_folder))
        for name, scene in new.items():
            named = {modalities.get(m, m): image for m, image in scene.images.items()}
            if len(named) < len(scene.images):
                raise GazelabError("Two modalities cannot have one name. Give each its own.")
            images = {known.get(fold(m), m): image for m, image in named.items()}
            change.add(name, scene.revised(images=images), draft, replace)
        if fill:
            change.fill(list(new))
        if any(image.simulated for scene in new.values() for image in scene.images.values()):
            change.notes.append("The event frames are simulated, and are labelled so.")
        change.notes += _clip_notes(new, change.scenes)
        return change.commit(list(new), progress)


def _clip_notes(new: Mapping[str, Scene], scenes: Mapping[str, Scene]) -> Iterator[str]:
    if heard := {s.source: None for s in new.values() if SOUND.items() <= s.provenance.items()}:
        yield f"Clips play silently, so the sound track of {listing(heard, 3)} will not be heard."
    lengths = {n: [i.clip.duration_s for i in scenes[n].images.values() if i.clip] for n in new}
    if uneven := [name for name, own in lengths.items() if own and max(own) - min(own) > 0.1]:
        yield (
            f"The clips of {listing(uneven, 3)} differ in length between modalities. Areas and "
            "comparisons take them to start at the same moment."
        )


def fill_subsets(
    study: Folder, names: Sequence[str] = (), without: Sequence[str] = ()
) -> Restocked:
    """Show the scenes named, or else all but the built-in ones, in place of today's."""
    with _changing(study) as change:
        own = [name for name, scene in change.scenes.items() if scene.source != DEMO_SOURCE]
        left_out = change.find(without)
        chosen = [s for s in change.find(names) or own or change.scenes if s not in left_out]
        change.fill(chosen)
        return change.commit(chosen)


def refresh_images(study: Folder, names: Sequence[str] = ()) -> Restocked:
    """Accept the images that were edited on purpose, in the scenes named or else in all."""
    with _changing(study) as change:
        edited = [name for name in change.find(names) or [*change.scenes] if change.refresh(name)]
        return change.commit(edited)


def mark_boxes(
    study: Folder,
    tag: str,
    boxes: Mapping[str, Sequence[Box]],
    *,
    source: str,
    replace: bool = False,
) -> Restocked:
    """Make boxes the areas of a tag in some scenes, and record where they came from."""
    with _changing(study) as change:
        for name, own in zip(change.find(list(boxes)), boxes.values(), strict=True):
            old = change.scenes[name]
            new = old.with_boxes(tag, own)
            if old.tagged(tag) and old.tagged(tag) != new.tagged(tag) and not replace:
                raise GazelabError(
                    f"Scene {name} has other areas with the tag {tag} already. To give them up, "
                    "add --replace."
                )
            change.scenes[name] = new.revised(provenance={**old.provenance, f"{tag}_from": source})
        return change.commit(list(boxes))


def draw_sheets(study: Folder, *, progress: Progress = silent) -> Restocked:
    """Draw the contact sheets again, as every change of the scenes does."""
    opened = Study.open(study, check_images=False)
    with changing(opened.folder) as change:
        sheets = _draft_sheets(change, opened, {}, progress)
    return Restocked(opened, tuple(opened.scenes), tuple(change.notes), tuple(sheets))


def _draft_sheets(
    change: Change, study: Study, drafted: Mapping[str, Path], progress: Progress
) -> list[Path]:
    draft, captions = change.draft(study.results_folder), subsets_of(study)
    paths = write_sheets(study.stimuli_folder, study.scenes, draft, captions, drafted, progress)
    change.publish(draft, study.results_folder, outdated=is_sheet)
    return [study.results_folder / path.name for path in paths]


def _check_durations(drafted: Path, study: Study) -> None:
    """A task for clips needs no duration, but the still images that take their place do."""
    try:
        load_protocol(
            drafted, tables=study.protocol.tables, is_still=partial(is_still, study.scenes)
        )
    except GazelabError as error:
        raise GazelabError(
            "These are still images, and protocol.yaml does not say for how long to show them. "
            "First give each task, or each of its show steps, a duration_s. To add clips "
            "instead, see: gazelab stimuli clips --help"
        ) from error


def subsets_of(study: Study) -> dict[str, str]:
    """The names of the subsets and tables that each scene is in."""
    places = defaultdict(list, named_scenes(study.protocol))
    for name, subset in study.protocol.subsets.items():
        for scene in dict.fromkeys(subset.scenes):
            places[scene].append(name)
    return {scene: ", ".join(places[scene]) or "not shown" for scene in study.scenes}


@contextmanager
def _changing(folder: Folder) -> Iterator["_Restocking"]:
    Study.open(folder, check_images=False)
    with changing(Path(folder)) as files:
        study = Study.open(folder, check_images=False)  # Again, now that nobody else can write.
        copy = Copier(study.stimuli_folder, files.draft(study.stimuli_folder))
        yield _Restocking(
            study, files, copy, dict(study.scenes), [s.info for s in study.sessions()]
        )


@dataclass
class _Restocking:
    study: Study
    files: Change
    copy: Copier
    scenes: dict[str, Scene]
    sessions: list[SessionInfo]
    subsets: Subsets | None = None
    shown: frozenset[str] = frozenset()
    """The scenes that the subsets were filled with, and those that tables and steps name."""
    notes: list[str] = field(default_factory=list)

    @cached_property
    def named(self) -> dict[str, list[str]]:
        return named_scenes(self.study.protocol)

    def find(self, names: Sequence[str]) -> list[str]:
        known = SceneNames(self.scenes)
        for name in names:
            if len(meant := known.meant(name)) != 1:
                unknown = f"The study has no scene {name}. {suggest(name, self.scenes)}"
                raise GazelabError(ambiguity(name, meant) or unknown)
        return list(dict.fromkeys(known.meant(name)[0] for name in names))

    def viewers(self, name: str) -> list[SessionInfo]:
        return [info for info in self.sessions if name in info.stimulus_hashes]

    def is_spare(self, name: str) -> bool:
        return not self.viewers(name) and is_untouched_demo(self.copy.folder, self.scenes[name])

    def add(self, name: str, new: Scene, draft: Path, replace: bool) -> None:
        for twin in [s for s in self.scenes if fold(s) == fold(name) and self.is_spare(s)]:
            old = self.scenes[twin]
            if twin != name or old.shape != new.shape or old.images.keys() & new.images.keys():
                del self.scenes[twin]
                if twin in self.named:
                    self.notes.append(
                        "Your scenes take the names of built-in ones. Check that what is said of "
                        f"them in {listing(self.named[twin])} is still true."
                    )
        check_new_id(name, self.scenes)
        images = {m: self._moved_in(name, m, image, draft) for m, image in new.images.items()}
        new = new.revised(images=images)
        self.scenes[name] = self._merged(name, new, replace) if name in self.scenes else new

    def _moved_in(self, name: str, modality: str, image: SceneImage, draft: Path) -> SceneImage:
        file, events = (
            file and self.copy(inside(draft, file), file_stem(name, modality), move=True)
            for file in (image.file, image.events)
        )
        return image.revised(file=file, events=events)

    def _merged(self, name: str, new: Scene, replace: bool) -> Scene:
        if found := clash(self.scenes[name], new):
            taken = f"The study has a scene {name} already, with {found}"
            if viewers := self.viewers(name):
                raise GazelabError(
                    f"{taken}, which {listing(v.participant for v in viewers)} saw. Rename the new "
                    "file, or make a new study."
                )
            if not replace:
                raise GazelabError(f"{taken}. Rename the new file, or add --replace.")
            self.notes.append(
                "The replaced files stay in stimuli/. Check on the contact sheet that each scene's "
                "other images and its areas still fit."
            )
        return merged(name, self.scenes[name], new)

    def refresh(self, name: str) -> bool:
        scene, edited = self.scenes[name], {}
        for modality, image in scene.images.items():
            if (digest := sha256(path := self.study.image_path(name, modality))) != image.sha256:
                edited[modality] = digest
                saw = [
                    v
                    for v in self.viewers(name)
                    if v.stimulus_hashes[name].get(modality, digest) != digest
                ]
                self._protect(saw, f"saw {path} before it was edited", "Put the original back")
        if edited:
            self.scenes[name] = with_edits(self.copy.folder, name, scene, edited)
        return bool(edited)

    def _protocol(self, path: Path) -> Protocol:
        """Read anew, since it may name the files of scenes that have just been added."""
        names = SceneNames(self.scenes)
        return load_protocol(path, tables=self.study.protocol.tables, find_scene=names.meant)

    def fill(self, names: Sequence[str]) -> None:
        protocol = self._protocol(self.study.protocol_file)
        subsets = refilled(protocol, names)
        check_modalities(protocol, subsets, self.scenes)
        self.shown = frozenset((*names, *self.named))
        if all(subset.scenes == subsets[name] for name, subset in protocol.subsets.items()):
            return
        self._protect(
            self.sessions, "saw the scenes used so far", "Make a new study for new scenes"
        )
        self.subsets = subsets
        if len(names) != (before := len(scenes_in_use(protocol))):
            self.notes.append(
                f"The study now shows {len(names)} scenes, not {before}. If the instructions in "
                "protocol.yaml say how many pictures follow, correct them."
            )
        sizes = defaultdict(set)
        for name, subset in protocol.subsets.items():
            sizes[len(subset.scenes)].add(len(subsets[name]))
        if any(len(now) > 1 for now in sizes.values()):
            self.notes.append(
                "Subsets that were of one size now differ. To leave some scenes out, use: "
                "gazelab stimuli fill STUDY --without SCENE"
            )

    def _protect(self, sessions: Sequence[SessionInfo], did: str, remedy: str) -> None:
        """Refuse a change that would cut people's recordings off from their study."""
        counted = [info for info in sessions if info.excluded is None]
        if people := [info.participant for info in counted if info.source == "human"]:
            raise GazelabError(
                f"{listing(people)} {did}, and could no longer be analysed. {remedy}, or, if these "
                "were pilots, first leave them out with: gazelab participant exclude"
            )
        if counted:
            self.notes.append(
                f"The try-outs {listing((info.participant for info in counted), 3)} {did}. To "
                "analyse others of their kind, leave these out with: gazelab participant exclude"
            )

    def commit(self, concerned: Sequence[str], progress: Progress = silent) -> Restocked:
        """Draft the new scene list and protocol, and give the study as it is about to be."""
        study, folder = self.study, self.copy.folder
        kept = dict(self.scenes)
        if self.shown:
            kept = {n: s for n, s in kept.items() if n in self.shown or not self.is_spare(n)}
        listed, protocol = map(self.files.rewrite, (folder / SCENES_FILE, study.protocol_file))
        if kept != study.scenes:
            update_scenes(listed.parent, kept)
        if self.subsets:
            write_subsets(protocol, self.subsets)
        now = Study(study.folder, self._protocol(protocol), read_scenes(listed.parent))
        self._verify(now)
        if self.subsets and any(scene.is_moving for scene in study.scenes.values()):
            _check_durations(protocol, now)
        spare = [s for s in study.scenes.values() if is_untouched_demo(folder, s)]
        unused = files_of(spare) - files_of(kept.values())
        self.files.publish(self.copy.draft, folder, outdated=unused.__contains__)
        sheets: list[Path] = []
        try:
            sheets = _draft_sheets(self.files, now, files_in(self.copy.draft), progress)
        except GazelabError as error:  # An image that is missing must not block its replacement.
            self.files.publish(None, study.results_folder, outdated=is_sheet)
            self.notes.append(f"No contact sheet was drawn: {error}")
        notes = (
            *dict.fromkeys(self.notes),
            *self.files.notes,
            *built_in_notes(now),
            *unmarked_notes(now),
        )
        return Restocked(now, tuple(concerned), notes, tuple(sheets))

    def _verify(self, now: Study) -> None:
        """Anchors and aliases can carry an edit to places that it was not meant for."""
        before = self._protocol(self.study.protocol_file)
        subsets = dict(before.subsets)
        for name, filled in (self.subsets or {}).items():
            subsets[name] = subsets[name].revised(scenes=filled)
        if now.protocol != before.revised(subsets=subsets).with_tables(now.protocol.tables):
            raise GazelabError(
                "protocol.yaml cannot be edited safely. Write out what its anchors (&name, *name) "
                "stand for, and try again."
            )
