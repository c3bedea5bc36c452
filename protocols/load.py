"""Reading a protocol file, and checking that its parts fit together."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from unicodedata import normalize

from pydantic import TypeAdapter, ValidationError

from gazelab.errors import ProblemsError, listing, suggest
from gazelab.protocols.comparison_checks import Shown, comparison_problems
from gazelab.protocols.schema.comparisons import Comparison, Contrast, ModelSide
from gazelab.protocols.schema.procedure import Question
from gazelab.protocols.schema.protocol import Group, Protocol, Subset
from gazelab.protocols.upgrade import RETIRED_KEYS, UPGRADES
from gazelab.protocols.yaml.document import Document
from gazelab.protocols.yaml.typed import Place

ImageProblem = Callable[[str, str], str | None]
"""Says what is wrong with the image of a (scene, modality), if anything."""


def load_protocol(path: Path, image_problem: ImageProblem | None = None) -> Protocol:
    """Read a protocol, or raise with all of its mistakes at once."""
    document = Document(path, upgrades=UPGRADES)
    protocol = document.validate(Protocol, RETIRED_KEYS)
    _Design(document, protocol).check(image_problem)
    if protocol is None or document.problems:
        raise ProblemsError(document.problems)
    return protocol


class _Design:
    """The cross-references of a protocol, checked on whichever of its entries are readable."""

    def __init__(self, document: Document, protocol: Protocol | None) -> None:
        self.document = document
        self.protocol = protocol
        self.subsets: Mapping[str, Subset] = self._entries("subsets", Subset)
        self.groups: Mapping[str, Mapping[str, tuple[str, ...]]] = self._entries("groups", Group)
        self.questions: Mapping[str, Question] = self._entries("questions", Question)
        self.comparisons: Mapping[str, Comparison] = self._entries("comparisons", Comparison)
        self.contrasts: Mapping[str, Contrast] = self._entries("contrasts", Contrast)

    def check(self, image_problem: ImageProblem | None) -> None:
        for name, subset in self.subsets.items():
            for scene in subset.scenes:
                if image_problem and (problem := image_problem(scene, subset.modality)):
                    self.document.complain(("subsets", name), problem)
        shown: list[dict[str, str]] = []
        for name in self.groups:
            self._check_group(name, shown)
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

    def _refers(self, place: Place, name: str, section: str) -> bool:
        names = self._typed(section)
        if name not in names:
            advice = suggest(name, names)
            if normalize("NFKC", name) in (normalize("NFKC", each) for each in names):
                advice = "One looks the same, with another kind of space or accent. Copy it here."
            self.document.complain(place, f"{name} is not among the {section}. {advice}")
        return name in names

    def _check_group(self, group: str, shown: list[dict[str, str]]) -> None:
        first_seen: dict[str, str] = {}
        repeats: dict[tuple[str, str], list[str]] = defaultdict(list)
        for task, names in self.groups[group].items():
            place = ("groups", group, task)
            self._refers(place, task, "tasks")
            if not names:
                self.document.complain(place, "this task shows nothing. List its subsets.")
            for name in names:
                if self._refers(place, name, "subsets") and (subset := self.subsets.get(name)):
                    variables = {"task": task, "modality": subset.modality, "group": group}
                    for scene in subset.scenes:
                        shown.append({**variables, "scene": scene})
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
            elif side.task is not None:
                named.append(self._refers((*place, key), side.task, "tasks"))
        # With a part of the design unreadable, "nobody sees this" would be a false alarm.
        parts = "subsets", "groups", "questions"
        if (
            shown
            and all(named)
            and all(len(getattr(self, s)) == len(self._typed(s)) for s in parts)
        ):
            for keys, problem in comparison_problems(comparison, shown, self.questions):
                self.document.complain((*place, *keys), problem)
