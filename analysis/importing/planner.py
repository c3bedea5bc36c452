"""Whose sessions an import makes, and from which recordings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace as changed
from functools import cache
from statistics import median

from gazelab.analysis.importing.matching import (
    Catalogue,
    by_design,
    first_spelling,
    name_among,
    placed,
)
from gazelab.analysis.importing.protocol import DEFAULT_GROUP, DEFAULT_TASK, grows
from gazelab.analysis.importing.sessions import (
    Plan,
    check_one_session,
    earlier_runs,
    fingerprints,
    on_screen,
)
from gazelab.analysis.readers import Recording
from gazelab.errors import GazelabError, ProblemsError, listing, suggest
from gazelab.files import fold, to_id
from gazelab.stimuli.images import image_shape
from gazelab.study import Study


class Planner:
    """Decides everything about an import before anything is written."""

    def __init__(
        self,
        study: Study | None,
        catalogue: Catalogue,
        placement: str | None,
        task: str | None,
        group: str | Mapping[str, str] | None,
        replace: bool,
    ) -> None:
        self.study, self.catalogue, self.placement = study, catalogue, placement
        self.task, self.group, self.replace = task, group, replace
        self.extends = study is None or grows(study.protocol)
        self.sessions = {fold(s.info.participant): s for s in study.sessions()} if study else {}
        self.notes: list[str] = []
        self.unchanged: list[str] = []
        self._spellings: dict[str, list[str]] = {}
        self._shape = cache(image_shape)
        if study and task and not self.extends and not name_among(task, list(study.protocol.tasks)):
            raise GazelabError(
                f"The protocol has no task {task}. {suggest(task, study.protocol.tasks)}"
            )

    def plan(self, recordings: Sequence[Recording]) -> list[Plan]:
        people: dict[str, list[Recording]] = defaultdict(list)
        for recording in self._with_images(self._new(recordings)):
            people[fold(recording.participant)].append(recording)
        if isinstance(self.group, Mapping):
            present = {fold(to_id(r.participant)): r.participant for r in recordings}
            for name in (name for name in self.group if fold(to_id(name)) not in present):
                raise GazelabError(
                    f"--group: no file holds {name}. {suggest(name, present.values())}"
                )
        plans, problems = [], []
        for runs in people.values():
            try:
                plans.append(self._plan_one(runs))
            except GazelabError as error:
                problems.append(str(error))
        if problems:
            raise ProblemsError(dict.fromkeys(problems))
        self._note_durations(plans)
        return plans

    def _new(self, recordings: Sequence[Recording]) -> list[Recording]:
        """Those that the study lacks, each under its participant's id."""
        owners = {
            mark: s.info.participant for s in self.sessions.values() for mark in fingerprints(s)
        }
        new: dict[str, Recording] = {}
        for recording in recordings:
            owner = owners.get(recording.fingerprint)
            if owner and not self.replace:
                self.unchanged.append(owner)
            elif recording.fingerprint in new:
                twin = new[recording.fingerprint].where
                if twin != recording.where:
                    self.notes.append(f"{recording.where} repeats {twin}, and is left out.")
            else:
                new[recording.fingerprint] = changed(
                    recording,
                    participant=owner or to_id(recording.participant),
                    unnamed=recording.unnamed and not owner,
                )
        return list(new.values())

    def _with_images(self, recordings: Sequence[Recording]) -> list[Recording]:
        """The recordings with only the showings of known images."""
        find = self.catalogue.as_new if self.extends else self.catalogue.in_study
        kept, unknown, idle = [], [], []
        for recording in recordings:
            found = [(showing, find(showing)) for showing in recording.showings]
            unknown += [showing.media for showing, match in found if match is None]
            if showings := tuple(match for _, match in found if match):
                kept.append(changed(recording, showings=showings))
            else:
                idle.append(recording.where)
        names = listing(dict.fromkeys(unknown))
        if recordings and not kept and not self.unchanged:
            if not unknown:
                raise GazelabError(
                    f"{listing(idle, 3)} does not say which image was shown when. Give --image "
                    "NAME for a single image, --trials FILE for a table of onsets, or, if the file "
                    "has messages, --onset-message 'TEXT {image}'."
                )
            raise GazelabError(
                f"There is no image for any of the stimuli: {names}. "
                + (
                    "Give --images, a folder with image files of those names."
                    if self.extends
                    else "Say which of the study's scenes each is with --media NAME=SCENE:MODALITY "
                    "or --images, or import into a new folder."
                )
            )
        if unknown:
            self.notes.append(f"These stimuli have no image, so they make no trials: {names}.")
        if idle:
            self.notes.append(
                f"These recordings show no known image, and are left out: {listing(idle)}."
            )
        return kept

    def _plan_one(self, runs: list[Recording]) -> Plan:
        earlier = self.sessions.get(fold(runs[0].participant))
        who = earlier.info.participant if earlier else runs[0].participant
        if earlier and not earlier.info.imported:
            raise GazelabError(
                f"{runs[0].where}: participant {who} was recorded in {earlier.folder}. Import this "
                "file under another id with --participant."
            )
        before = earlier_runs(earlier) if earlier and not self.replace else []
        if (unnamed := [run.where for run in runs if run.unnamed]) and len([*before, *runs]) > 1:
            raise GazelabError(
                f"{listing(dict.fromkeys(unnamed), 3)} names no participant, and several "
                f"recordings would be {who}'s. Give --participant ID, one person's files at a "
                "time, or name the column that tells people apart: --column participant=HEADER"
            )
        runs = [self._placed(run) for run in runs]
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
        return Plan(who, group, [*before, *runs], earlier)

    def _stated_group(self, who: str, runs: Sequence[Recording]) -> str | None:
        if isinstance(self.group, str):
            return self.group
        given = {fold(to_id(name)): group for name, group in (self.group or {}).items()}
        stated = {run.group for run in runs if run.group}
        # A file's groups may be another kind, such as patients.
        if self.study and not self.extends:
            stated = {name for name in stated if name_among(name, list(self.study.protocol.groups))}
        if fold(who) not in given and len(stated) > 1:
            raise GazelabError(f"{who} is in the groups {listing(sorted(stated))}. Give --group.")
        return given.get(fold(who), next(iter(stated), None))

    def _only(self, kind: str, who: str, stated: str | None, default: str) -> str:
        """The stated group or task, else the study's only one."""
        names = list(getattr(self.study.protocol, f"{kind}s")) if self.study else [default]
        if not stated and len(names) > 1:
            raise GazelabError(f"The {kind} of {who} could be {listing(names)}. Give --{kind}.")
        return first_spelling(stated or names[0], self._spellings.setdefault(kind, names))

    def _tasked(self, who: str, run: Recording) -> Recording:
        showings = (
            changed(s, task=self._only("task", who, s.task, DEFAULT_TASK)) for s in run.showings
        )
        return changed(run, showings=tuple(showings))

    def _placed(self, run: Recording) -> Recording:
        showings, shapes = [], []
        for showing in run.showings:
            scenes = self.catalogue.scenes
            shape = (
                self._shape(showing.image) if showing.image else scenes[str(showing.scene)].shape
            )
            rect = placed(showing, shape, run.screen, self.placement)
            if (
                showing.rect
                and abs(rect.width_px / rect.height_px * shape[0] / shape[1] - 1) > 0.02
            ):
                self.notes.append(
                    f"{showing.media} was shown at {rect.width_px:g}x{rect.height_px:g} pixels, in "
                    f"other proportions than its image's {shape[1]}x{shape[0]}. Is it that image?"
                )
            shapes.append(shape)
            showings.append(changed(showing, rect=rect, task=self.task or showing.task))
        run = changed(run, showings=tuple(showings))
        return on_screen(run, shapes) if run.in_image_px else run

    def _note_durations(self, plans: Sequence[Plan]) -> None:
        lasted_s: dict[str, list[float]] = defaultdict(list)
        for run in (run for plan in plans for run in plan.runs if run.has_samples):
            for showing in run.showings:
                lasted_s[str(showing.task)].append((showing.offset_us - showing.onset_us) / 1e6)
        for name, task in self.study.protocol.tasks.items() if self.study else ():
            if lasted_s[name] and abs(median(lasted_s[name]) / task.duration_s - 1) > 0.1:
                self.notes.append(
                    f"The trials of {name} lasted about {median(lasted_s[name]):.1f} s, and the "
                    f"protocol says {task.duration_s:g} s. They are analysed as they were."
                )
