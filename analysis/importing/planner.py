"""Whose sessions an import makes, and from which recordings."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace as changed
from functools import cache
from statistics import median

import numpy as np

from gazelab.analysis.importing import missing
from gazelab.analysis.importing.matching.clip_frames import with_clips_timed
from gazelab.analysis.importing.matching.groups_and_tasks import by_design
from gazelab.analysis.importing.matching.image_folders import (
    FolderClaim,
    folder_of,
    lookalikes,
    mistaken,
)
from gazelab.analysis.importing.matching.image_names import (
    ImageCatalogue,
    first_spelling,
    name_among,
)
from gazelab.analysis.importing.matching.placement import on_screen, placed
from gazelab.analysis.importing.repeats.same_person import identify, named_by_file
from gazelab.analysis.importing.repeats.same_viewing import check_no_repeat, has_copies, is_copy
from gazelab.analysis.importing.writing.design import DEFAULT_GROUP, DEFAULT_TASK, grows
from gazelab.analysis.importing.writing.session_files import (
    SessionPlan,
    check_one_session,
    earlier_runs,
)
from gazelab.analysis.readers.questions import OptionsNeededError, Question, ask
from gazelab.analysis.readers.recording import Media, Recording, duration_s
from gazelab.errors import GazelabError, ProblemsError, listing, suggest
from gazelab.files import fold, to_id
from gazelab.geometry import Rect, Screen
from gazelab.protocols.steps import ImageId
from gazelab.session.imported import id_from_file, stimulus_folders
from gazelab.stimuli.images import image_shape
from gazelab.study import Study


class ImportPlanner:
    """Decides everything about an import before anything is written."""

    def __init__(
        self,
        study: Study | None,
        catalogue: ImageCatalogue,
        placement: str | None,
        task: str | None,
        group: str | Mapping[str, str] | None,
        replace: bool,
        *,
        participant_typed: bool,
        images_typed: bool,
        no_images: bool = False,
    ) -> None:
        self.no_images = no_images
        self.participant_typed, self.images_typed = participant_typed, images_typed
        self.study, self.catalogue, self.placement = study, catalogue, placement
        self.task, self.group, self.replace = task, group, replace
        self.extends = study is None or grows(study.protocol)
        self.sessions = {fold(s.info.participant): s for s in study.sessions()} if study else {}
        self.notes: list[str] = []
        self.unchanged: list[str] = []
        self._folders: dict[tuple[str, ImageId], str] = {}
        self._spellings: dict[str, list[str]] = {}
        self._timing = cache(catalogue.timing)
        self._file_shape = cache(image_shape)
        if study and task and not self.extends and not name_among(task, list(study.protocol.tasks)):
            raise GazelabError(
                f"The protocol has no task {task}. {suggest(task, study.protocol.tasks)}"
            )

    def plan(self, recordings: Sequence[Recording]) -> list[SessionPlan]:
        stated = [changed(run, participant=to_id(run.participant)) for run in recordings]
        shown = self._without_copies(self._with_images(stated))
        again = set() if self.replace else self._imported_before(shown)
        known, notes = identify(
            [run for run in shown if fold(run.participant) not in again],
            self.sessions.values(),
            participant_typed=self.participant_typed,
            images_typed=self.images_typed,
        )
        self.notes += notes
        if isinstance(self.group, Mapping):
            present = {fold(r.participant): r.participant for r in (*stated, *known)}
            for name in (name for name in self.group if fold(to_id(name)) not in present):
                raise GazelabError(
                    f"--group: no file holds {name}. {suggest(name, present.values())}"
                )
            ids = {run.where: run.participant for run in known}
            now = {fold(run.participant): ids.get(run.where, run.participant) for run in stated}
            self.group = {now.get(fold(to_id(n)), n): group for n, group in self.group.items()}
        plans: list[SessionPlan] = []
        problems: list[str] = []
        questions: dict[tuple[str, ...], Question] = {}
        for runs in _by_participant(known).values():
            try:
                plans += filter(None, [self._plan_one(runs)])
            except OptionsNeededError as error:
                questions |= {q.words: q for q in error.questions if q.words not in questions}
            except GazelabError as error:
                problems.append(str(error))
        if problems:
            raise ProblemsError(dict.fromkeys([*problems, *(q.text for q in questions.values())]))
        ask(questions.values())
        self._note_differences(plans)
        return plans

    def _imported_before(self, recordings: Sequence[Recording]) -> set[str]:
        """The ids whose own session has all of their recordings, so that no other need be read."""
        found = [
            session.info.participant
            for who, runs in _by_participant(recordings).items()
            if (session := self.sessions.get(who)) and has_copies(session, runs)
        ]
        self.unchanged += found
        return set(map(fold, found))

    def _without_copies(self, recordings: Sequence[Recording]) -> list[Recording]:
        """Each recording once, though two of the files hold it."""
        alike: dict[object, list[Recording]] = defaultdict(list)
        kept = []
        for run in recordings:
            others = alike[len(run.time_us), float(np.nansum(list(run.columns.values())[2]))]
            for other in others:
                one_person = fold(run.participant) == fold(other.participant)
                if (one_person or (run.unnamed and other.unnamed)) and is_copy(run, other):
                    if other.where != run.where:
                        self.notes.append(f"{run.where} repeats {other.where}, and is left out.")
                    break
            else:
                others.append(run)
                kept.append(run)
        return kept

    def _matches(self, recordings: Sequence[Recording]) -> list[dict[Media, Media]]:
        """Each recording's stimuli of which there is an image, with their scene and modality."""
        catalogue = self.catalogue
        find = catalogue.as_new if self.extends else catalogue.in_study

        def matched(run: Recording) -> Iterator[tuple[Media, Media, FolderClaim | None]]:
            yield from ((media, media, None) for media in run.media if media.is_screen)
            images = [media for media in run.media if not media.is_screen]
            by_name = [media for media in images if not catalogue.is_assigned(media)]
            files = {media: catalogue.file_of(media) for media in by_name}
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
        self._folders = {(c.media, c.picture): c.folder for c in claims if c not in wrong}
        return [
            {media: match for media, match, claim in each if claim not in wrong} for each in found
        ]

    def _with_images(self, recordings: Sequence[Recording]) -> list[Recording]:
        """The recordings with only the presentations of known images."""
        kept, unknown, idle = [], [], []
        for recording, matches in zip(recordings, self._matches(recordings), strict=True):
            unknown += [media.name for media in recording.media if media not in matches]
            if matches:
                matched = recording.with_media(matches)
                kept.append(with_clips_timed(matched, self._timing, self.notes))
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

    def _plan_one(self, runs: list[Recording]) -> SessionPlan | None:
        """None if the study has all of these recordings."""
        earlier = self.sessions.get(fold(runs[0].participant))
        who = earlier.info.participant if earlier else runs[0].participant
        if earlier and not earlier.info.imported:
            raise GazelabError(
                f"{runs[0].where}: participant {who} was recorded in {earlier.folder}. If this is "
                "another person's gaze, import it under another id with --participant."
            )
        before = earlier_runs(earlier) if earlier and not self.replace else []
        # Positions in an image's pixels can be compared only once they are on the screen.
        pairs = [(run, self._placed(run) if run.in_image_px else run) for run in runs]
        new = [run for run, own in pairs if not any(is_copy(own, old) for old in before)]
        if len(new) < len(runs):
            self.unchanged.append(who)
        if not (runs := new):
            return None
        if (unnamed := [run.where for run in runs if run.unnamed]) and len([*before, *runs]) > 1:
            text = (
                f"{listing(dict.fromkeys(unnamed), 3)} names no participant, and several "
                f"recordings would be {who}'s. Give --participant ID, one person's files at a "
                "time, or name the column that tells people apart: --column participant=HEADER"
            )
            raise OptionsNeededError(Question(text, ("--participant", "ID"), {"participant": who}))
        runs = [self._placed(run) for run in runs]
        if task := self.task:
            runs = [run.with_tasks(lambda _: task) for run in runs]
        group = self._stated_group(who, runs)
        if earlier and before:
            if group and not name_among(group, [earlier.info.group]):
                raise GazelabError(
                    f"{who} is in group {earlier.info.group} already, not in {group}. To start "
                    "over, give all of this participant's files and --replace."
                )
            group = earlier.info.group
        if self.study and not self.extends:
            group, runs = by_design(self.study.protocol, who, runs, group)
        else:
            group = self._only("group", who, group, DEFAULT_GROUP)
            runs = [self._tasked(who, run) for run in runs]
        check_one_session(who, [*before, *runs])
        check_no_repeat(who, before, runs, images_typed=self.images_typed)
        named = all(named_by_file(run, self.participant_typed) for run in runs)
        keys = ((media.name, media.image) for run in runs for media in run.media)
        folders = {(self._folders[key], *key[1]) for key in keys if key in self._folders}
        return SessionPlan(
            *(who, group, [*before, *runs], earlier),
            id_from_file=named and (not earlier or id_from_file(earlier)),
            folders=sorted(folders.union(stimulus_folders(earlier) if earlier and before else ())),
        )

    def _stated_group(self, who: str, runs: Sequence[Recording]) -> str | None:
        if isinstance(self.group, str):
            return self.group
        given = {fold(to_id(name)): group for name, group in (self.group or {}).items()}
        stated = {run.group for run in runs if run.group}
        # A file's groups may be another kind, such as patients.
        if self.study and not self.extends:
            stated = {name for name in stated if name_among(name, list(self.study.protocol.groups))}
        if fold(who) not in given and len(stated) > 1:
            text = f"{who} is in the groups {listing(sorted(stated))}. Give --group."
            raise OptionsNeededError(missing.about_group(text, who, min(stated)))
        return given.get(fold(who), next(iter(stated), None))

    def _only(self, kind: str, who: str, stated: str | None, default: str) -> str:
        """The stated group or task, else the study's only one."""
        names = list(getattr(self.study.protocol, f"{kind}s")) if self.study else []
        names = names or [default]
        if not stated and len(names) > 1:
            text = f"The {kind} of {who} could be {listing(names)}. Give --{kind}."
            raise OptionsNeededError(Question(text, (f"--{kind}", kind.upper()), {kind: names[0]}))
        return first_spelling(stated or names[0], self._spellings.setdefault(kind, names))

    def _tasked(self, who: str, run: Recording) -> Recording:
        return run.with_tasks(
            lambda trial: self._only("task", who, trial.variables.get("task"), DEFAULT_TASK)
        )

    def _placed(self, run: Recording) -> Recording:
        run = run.with_media({m: changed(m, rect=self._rect(m, run.screen)) for m in run.media})
        return on_screen(run, lambda m: self._shape(m, run.screen)) if run.in_image_px else run

    def _shape(self, media: Media, screen: Screen) -> tuple[int, int]:
        if media.is_screen:
            return screen.height_px, screen.width_px
        if timing := self._timing(media):
            return timing.shape
        scenes = self.catalogue.scenes
        return self._file_shape(media.file) if media.file else scenes[media.image.scene].shape

    def _rect(self, media: Media, screen: Screen) -> Rect:
        """Where the image lay: by the file, else by the option."""
        height, width = shape = self._shape(media, screen)
        if media.is_screen:
            return Rect(0, 0, width, height)
        if (rect := media.anchor.rect(width, height) if media.anchor else media.rect) is None:
            return placed(media.name, shape, screen, self.placement)
        if abs(rect.width_px / rect.height_px * height / width - 1) > 0.02:
            self.notes.append(
                f"{media.name} was shown at {rect.width_px:g}x{rect.height_px:g} pixels, in "
                f"other proportions than its image's {width}x{height}. Is it that image?"
            )
        if self.placement and rect != placed(media.name, shape, screen, self.placement):
            self.notes.append("--placement is not used where the file states the rectangle.")
        return rect

    def _note_differences(self, plans: Sequence[SessionPlan]) -> None:
        """Where what was recorded is not what the protocol's tasks say."""
        lasted_s: dict[str, list[float]] = defaultdict(list)
        stepless = set()
        for run in (run for plan in plans for run in plan.runs):
            for trial in run.trials:
                stills = [s for s in trial.presentations if not self._timing(s.stimulus)]
                lasted_s[trial.task] += map(duration_s, stills * run.has_samples)
                stepless |= set() if trial.steps or trial.responses else {trial.task}
        for name, task in self.study.protocol.tasks.items() if self.study else ():
            if task.steps and name in stepless:
                self.notes.append(
                    f"The files do not give the steps or the responses of {name}. Its trials "
                    "have their gaze, and the variables that the protocol gives their images."
                )
            usual_s = median(lasted_s[name]) if lasted_s[name] else None
            if task.duration_s and usual_s is not None and abs(usual_s / task.duration_s - 1) > 0.1:
                self.notes.append(
                    f"The trials of {name} lasted about {usual_s:.1f} s, and the protocol says "
                    f"{task.duration_s:g} s. They are analysed as they were."
                )


def _by_participant(recordings: Sequence[Recording]) -> dict[str, list[Recording]]:
    people = defaultdict(list)
    for run in recordings:
        people[fold(run.participant)].append(run)
    return people
