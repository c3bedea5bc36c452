"""Reading a protocol file, and checking that its parts fit together."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from unicodedata import normalize

from pydantic import TypeAdapter, ValidationError

from gazelab.errors import GazelabError, ProblemsError, explained, listing, suggest
from gazelab.protocols.assignment import answer_problems
from gazelab.protocols.blocks import GroupBlock, blocks_of
from gazelab.protocols.comparison_checks import Shown, comparison_problems
from gazelab.protocols.cut_texts import cut_texts
from gazelab.protocols.scene_ids import FindScene, SceneIds, scene_settings
from gazelab.protocols.schedule import block_trials, presentation_variables
from gazelab.protocols.schema.comparisons import Comparison, Contrast, ModelSide
from gazelab.protocols.schema.groups import Group, TypedGroup
from gazelab.protocols.schema.procedure import MAX_TRIALS, Question, ScreenSettings, Task
from gazelab.protocols.schema.protocol import Protocol, Subset, one_group
from gazelab.protocols.task_checks import ImageProblem, IsStill, Problem, task_problems
from gazelab.protocols.trial_tables import Tables, read_trials
from gazelab.protocols.upgrade import RETIRED_KEYS, UPGRADES
from gazelab.protocols.variables import filled, names_in
from gazelab.protocols.yaml.document import Document
from gazelab.protocols.yaml.typed import Place

_VAST_SCREEN = ScreenSettings.model_construct(
    width_px=16384, height_px=16384, width_mm=50_000, height_mm=50_000, distance_mm=200
)
"""Stands in for one that is unreadable, so that nothing is said to lie off it."""


def load_protocol(
    path: Path,
    image_problem: ImageProblem | None = None,
    *,
    tables: Path | Tables | None = None,
    is_still: IsStill | None = None,
    find_scene: FindScene | None = None,
) -> Protocol:
    """Read a protocol and its tables of trials, or raise with all of their mistakes at once.

    `tables` are those already read, or the folder to read them from if it is not the file's own.
    Without `is_still`, any image may be a clip, which needs no duration. Without `find_scene`,
    scenes have the ids that they had when `tables` were read.
    """
    document = Document(path, upgrades=UPGRADES)
    tables = path.parent if tables is None else tables
    # What was accepted once must still open: a session's copy, and a file of an earlier format.
    if isinstance(tables, Path) and not document.is_upgraded:
        document.problems += cut_texts(document)
    ids = SceneIds(find_scene, {} if isinstance(tables, Path) else tables)
    ids.put_into(document.data)

    def problem_as_typed(scene: str, modality: str) -> str | None:
        return image_problem(ids.unknown.get(scene, scene), modality) if image_problem else None

    protocol = document.validate(Protocol, RETIRED_KEYS)
    design = _Design(document, protocol, tables, ids)
    design.check(problem_as_typed, is_still)
    for problem in ids.problems():
        document.complain((), problem)
    if protocol is None or document.problems:
        raise ProblemsError(dict.fromkeys(document.problems))
    return protocol.with_tables(ids.among(design.tables))


class _Design:
    """The cross-references of a protocol, checked on whichever of its entries are readable."""

    def __init__(
        self, document: Document, protocol: Protocol | None, tables: Path | Tables, ids: SceneIds
    ) -> None:
        self.ids = ids
        self.document = document
        self.protocol = protocol
        self.folder = tables if isinstance(tables, Path) else None
        self.tables = {} if isinstance(tables, Path) else dict(tables)
        self.tasks: Mapping[str, Task] = self._entries("tasks", Task)
        self.subsets: Mapping[str, Subset] = self._entries("subsets", Subset)
        self.groups: Mapping[str, Group] = self._entries("groups", TypedGroup) or (
            {} if self._typed("groups") else one_group(self.tasks, self.subsets)
        )
        self.questions: Mapping[str, Question] = self._entries("questions", Question)
        self.comparisons: Mapping[str, Comparison] = self._entries("comparisons", Comparison)
        self.contrasts: Mapping[str, Contrast] = self._entries("contrasts", Contrast)
        self.trials = Counter[str]()
        self.whole = True
        """Whether every trial could be planned."""

    def check(self, image_problem: ImageProblem | None, is_still: IsStill | None) -> None:
        for name, subset in self.subsets.items():
            for scene in subset.scenes:
                if image_problem and (problem := image_problem(scene, subset.modality)):
                    self.document.complain(("subsets", name), problem)
        shown: list[dict[str, str]] = []
        readable = self.protocol or self._readable()
        for name in self.groups:
            self._check_group(name)
            for block in blocks_of(readable, name):
                shown += self._check_block(block, image_problem, is_still)
        for place, problem in (
            answer_problems(self.groups, self.questions) if self._all_read() else ()
        ):
            self.document.complain(("groups", *place), problem)
        for name in self.comparisons:
            self._check_comparison(name, shown)
        for name, contrast in self.contrasts.items():
            for key in ("higher", "lower"):
                self._refers(("contrasts", name, key), getattr(contrast, key), "comparisons")
        if self.protocol and (model := self.protocol.analysis.areas.model):
            self._refers(("analysis", "areas", "model"), model, "models")

    def _typed(self, section: str) -> dict[str, Any]:
        entries = self.document.section(section)
        return entries if isinstance(entries, dict) else {}

    def _entries(self, section: str, kind: Any) -> Any:
        if self.protocol:
            return getattr(self.protocol, section)
        adapter, readable = TypeAdapter(kind), {}
        for name, entry in self._typed(section).items():
            with suppress(ValidationError):  # Its mistakes are noted already.
                readable[name] = adapter.validate_python(entry, extra="ignore")
        return readable

    def _readable(self) -> Protocol:
        """Enough of a protocol with mistakes for the rest of its trials to be checked."""
        try:
            screen = ScreenSettings.model_validate(self._typed("screen"), extra="ignore")
        except ValidationError:
            screen = _VAST_SCREEN
        parts: dict[str, Any] = {
            "tasks": self.tasks,
            "subsets": self.subsets,
            "groups": self.groups,
        }
        return Protocol.model_construct(screen=screen, **parts)

    def _all_read(self) -> bool:
        parts = "subsets", "groups", "questions"
        return all(len(getattr(self, part)) >= len(self._typed(part)) for part in parts)

    def _refers(self, place: Place, name: str, section: str) -> bool:
        names = self._typed(section)
        if name not in names:
            advice = suggest(name, names)
            if normalize("NFKC", name) in (normalize("NFKC", each) for each in names):
                advice = "One looks the same, with another kind of space or accent. Copy it here."
            self.document.complain(place, f"{name} is not among the {section}. {advice}")
        return name in names

    def _check_block(
        self, block: GroupBlock, image_problem: ImageProblem | None, is_still: IsStill | None
    ) -> list[dict[str, str]]:
        """Note its mistakes, and give the variables of what it shows."""
        name, subsets = block.block.task, block.block.subsets
        place = ("groups", block.group, name) if self._typed("groups") else ("tasks", name)
        known = [self._refers(place, name, "tasks") and name in self.tasks]
        known += (self._refers(place, each, "subsets") and each in self.subsets for each in subsets)
        if all(known) and self._has_rows(block, place):
            block = replace(block, protocol=block.protocol.with_tables(self.tables))
            shared, settings = block.shared, scene_settings(block.task)
            for row in block.rows():
                for each in settings:
                    self.ids.of(filled(each, {**shared, **row.cells}))
            block = replace(block, protocol=block.protocol.with_tables(self.ids.among(self.tables)))
            self.trials[block.group] += len(block.rows()) * block.task.repeats
            problems: list[Problem]
            if self.trials[block.group] > MAX_TRIALS:
                problems = [
                    ((), f"a participant would have over {MAX_TRIALS:,} trials. Repeat fewer.")
                ]
            else:
                problems = task_problems(block, image_problem, is_still)
            for keys, problem in problems:
                self.document.complain(("tasks", name, *keys), problem)
            if not problems:
                trials = (each for each in block_trials(block) if each.images and not each.practice)
                wanted = trials if self.comparisons else ()
                return [row for each in wanted for row in presentation_variables(each, block.group)]
        self.whole = False
        return []

    def _has_rows(self, block: GroupBlock, place: Place) -> bool:
        """Whether its trials have a source, which is read if it is a table."""
        table, complain = block.table, self.document.complain
        if not table:
            if lacking := "scene" in block.task.needs - {*block.shared} and not block.block.subsets:
                complain(place, "this task shows nothing. List its subsets, or give it 'trials'.")
            elif block.block.subsets and "scene" not in block.task.needs:
                complain(place, 'no step shows these subsets. Give one scene: "{scene}".')
            return not lacking
        if block.block.subsets:
            complain(place, f"this task takes its trials from {table}. Delete its subsets here.")
        place = "tasks", block.block.task, "trials"
        if unknown := next(names_in(table), None):
            advice = suggest(unknown, block.shared)
            complain(place, f"{{{unknown}}} is no variable of group {block.group}. {advice}")
        elif table not in self.tables and not self.folder:
            complain(place, f"no copy of {table} is kept here. Restore the session from a copy.")
        elif table not in self.tables and self.folder:
            try:
                self.tables[table] = read_trials(self.folder, table, block.task.needs)
            except ProblemsError as error:
                self.document.problems += error.problems
            except (GazelabError, OSError) as error:
                complain(place, explained(error))
        return table in self.tables

    def _check_group(self, group: str) -> None:
        first_seen: dict[str, str] = {}
        repeats: dict[tuple[str, str], list[str]] = defaultdict(list)
        if self._typed("groups") and self._typed("tasks") and not self.groups[group].tasks:
            self.document.complain(("groups", group), "this group does nothing. List its tasks.")
        for name in (name for block in self.groups[group].tasks for name in block.subsets):
            for scene in self.subsets[name].scenes if name in self.subsets else ():
                if scene in first_seen:
                    repeats[first_seen[scene], name].append(scene)
                first_seen.setdefault(scene, name)
        with suppress(ValidationError):
            if TypeAdapter(bool).validate_python(self.document.section("allow_repeated_scenes")):
                return
        for (first, second), scenes in repeats.items():
            which = f"scenes {listing(scenes)} are" if scenes[1:] else f"scene {scenes[0]} is"
            where = f"in both {first} and {second}" if first != second else f"repeated by {first}"
            self.document.complain(
                ("groups", group),
                f"{which} {where}, so this group would see {'them' if scenes[1:] else 'it'} twice. "
                "Change one of the subsets, or set allow_repeated_scenes: true.",
            )

    def _check_comparison(self, name: str, shown: Shown) -> None:
        comparison, place = self.comparisons[name], ("comparisons", name)
        named = []
        for key, side in (("a", comparison.a), ("b", comparison.b)):
            if isinstance(side, ModelSide):
                self._refers((*place, key), side.model, "models")
            elif side.task is not None and self._typed("tasks"):  # A script's are not known.
                named.append(self._refers((*place, key), side.task, "tasks"))
        # With a part of the design unreadable, "nobody sees this" would be a false alarm.
        if not (self.tasks and all(named) and self.whole and self._all_read()):
            return
        if not shown:
            self.document.complain(place, "no trial shows an image to compare maps of. Delete it.")
        else:
            for keys, problem in comparison_problems(comparison, shown, self.questions):
                self.document.complain((*place, *keys), problem)
