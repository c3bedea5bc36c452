"""Whose sessions an import makes, and from which recordings."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace as changed
from functools import cache

from gazelab.analysis.importing import missing
from gazelab.analysis.importing.differences import differences
from gazelab.analysis.importing.matching.groups_and_tasks import by_design
from gazelab.analysis.importing.matching.image_names import (
    ImageCatalogue,
    first_spelling,
    name_among,
)
from gazelab.analysis.importing.matching.known_images import ImageMatcher
from gazelab.analysis.importing.matching.placer import Placer
from gazelab.analysis.importing.repeats.same_person import identify, named_by_file
from gazelab.analysis.importing.repeats.same_viewing import (
    check_no_repeat,
    has_copies,
    is_copy,
    without_copies,
)
from gazelab.analysis.importing.writing.design import DEFAULT_GROUP, DEFAULT_TASK, grows
from gazelab.analysis.importing.writing.session_files import (
    SessionPlan,
    check_one_session,
    earlier_runs,
)
from gazelab.analysis.readers.questions import OptionsNeededError, Question, ask
from gazelab.analysis.readers.recording import Recording
from gazelab.errors import GazelabError, ProblemsError, listing, suggest
from gazelab.files import fold, to_id
from gazelab.session.imported import id_from_file, stimulus_folders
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
        self.participant_typed, self.images_typed = participant_typed, images_typed
        self.study, self.task, self.group, self.replace = study, task, group, replace
        self.extends = study is None or grows(study.protocol)
        self.sessions = {fold(s.info.participant): s for s in study.sessions()} if study else {}
        self.notes: list[str] = []
        self.unchanged: list[str] = []
        self._spellings: dict[str, list[str]] = {}
        self._timing = cache(catalogue.timing)
        self._matcher = ImageMatcher(
            *(catalogue, self._timing, self.sessions, self.notes),
            extends=self.extends,
            replace=replace,
            placement=placement,
            no_images=no_images,
        )
        self._placer = Placer(catalogue, self._timing, placement, self.notes)
        if study and task and not self.extends and not name_among(task, list(study.protocol.tasks)):
            raise GazelabError(
                f"The protocol has no task {task}. {suggest(task, study.protocol.tasks)}"
            )

    def plan(self, recordings: Sequence[Recording]) -> list[SessionPlan]:
        stated = [changed(run, participant=to_id(run.participant)) for run in recordings]
        shown = without_copies(self._matcher.with_images(stated), self.notes)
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
        self._placer.look_over(known)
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
        if self.study:
            self.notes += differences(self.study.protocol, plans, self._timing)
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
        pairs = [(run, self._placer.placed(run) if run.in_image_px else run) for run in runs]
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
        runs = [self._placer.placed(run) for run in runs]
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
        folders = {
            (self._matcher.folders[key], *key[1]) for key in keys if key in self._matcher.folders
        }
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


def _by_participant(recordings: Sequence[Recording]) -> dict[str, list[Recording]]:
    people = defaultdict(list)
    for run in recordings:
        people[fold(run.participant)].append(run)
    return people
