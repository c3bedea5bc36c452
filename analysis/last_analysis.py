"""What the last analysis was made from and what it wrote, so that it need not be made again.

This is quick to import: a command that finds nothing changed never loads pandas.
"""

import json
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, TypedDict

import gazelab
from gazelab import analysis, protocols, stimuli
from gazelab.analysis.cache import code_hash, digest
from gazelab.errors import GazelabError
from gazelab.files import inside, sha256
from gazelab.protocols.schema.comparisons import ModelSide
from gazelab.store.change import changing
from gazelab.store.ownership import hashes_in, written_in
from gazelab.store.results import CACHE_FOLDER, REPORT_FILE, is_sheet
from gazelab.study import Study
from gazelab.study.freshness import fingerprints, replace_videos

_FILE = "last-analysis.json"
_THREADS = 4
_FROM_FILES = "itti-koch", "centre-bias", "boxes", "folder"
"""The kinds of model whose maps follow from the study's files. Others must be asked each time."""


class Headlines(TypedDict):
    """What a command prints of an analysis."""

    included: str
    effects: dict[str, list[str]]
    tables: dict[str, list[dict[str, Any]]]
    """The rows of `summary`, by their kind of map."""
    notes: list[str]


@dataclass(frozen=True)
class Inputs:
    """All that an analysis depends on, but for the answers of models that are not `_FROM_FILES`."""

    study: Study
    gaze: str | None
    quick: bool
    sensitivity: bool
    maps: bool

    @cached_property
    def outline(self) -> str:
        """This tells most changes without reading a recording."""
        templates = Path(__file__).parent / "report"
        return digest(
            (self.gaze, self.quick, self.sensitivity, self.maps),
            fingerprints(self.study, ()),
            self._named(os.path.getsize),
            code_hash(gazelab, analysis, protocols, stimuli),
            *(
                path.read_bytes()
                for path in _below(templates)
                if path.suffix not in (".py", ".pyc")
            ),
            sys.version,
            sorted({info.name for place in sys.path for info in _installed(Path(place))}),
        )

    @cached_property
    def contents(self) -> str:
        """Sizes and times can stay the same through an edit, so every byte is read."""
        return digest(self.outline, self._named(sha256))

    @cached_property
    def _files(self) -> dict[str, Path]:
        study = self.study
        tops = {"protocol": study.protocol_file, "stimuli": study.stimuli_folder}
        tops |= {f"sessions/{folder.name}": folder for folder in study.session_folders()}
        for name, model in study.protocol.models.items():
            if model.path and model.kind in _FROM_FILES:
                with suppress(GazelabError):  # The model says what is wrong, if it is used.
                    tops[f"models/{name}"] = inside(study.folder, model.path)
        return {
            f"{name}/{path.relative_to(top).as_posix()}": path
            for name, top in tops.items()
            for path in (top, *_below(top))
        }

    def _named(self, measure: Callable[[Path], object]) -> list[tuple[str, object]]:
        def measured(path: Path) -> object:
            with suppress(OSError):  # A stray file may be unreadable, or gone by now.
                return measure(path) if path.is_file() else path.is_dir()
            return None

        with ThreadPoolExecutor(_THREADS) as pool:
            return list(zip(self._files, pool.map(measured, self._files.values()), strict=True))


@dataclass(frozen=True)
class LastAnalysis:
    outline: str
    contents: str
    answers: str
    """A hash of all that the models gave."""
    files: Mapping[str, str]
    """The hash of each file that it wrote."""
    headlines: Headlines

    def save(self, study: Study) -> None:
        """This may come before the files are in place, since it holds only once they are."""
        if (folder := study.results_folder / CACHE_FOLDER).is_dir():
            text = json.dumps(vars(self))
            (folder / _FILE).write_text(f"{digest(text)}\n{text}", "ascii")

    def wrote(self, draft: Path) -> bool:
        """Whether each of a draft's files is one that it wrote."""
        return hashes_in(draft).items() <= self.files.items()

    @classmethod
    def of(cls, inputs: Inputs) -> "LastAnalysis | None":
        """The last analysis, if it had these inputs and its files are just as it left them."""
        folder = inputs.study.results_folder
        with suppress(OSError, ValueError, TypeError):  # It is absent, damaged or of other code.
            checksum, text = (folder / CACHE_FOLDER / _FILE).read_text("ascii").split("\n")
            last = cls(**json.loads(text))
            if (
                checksum == digest(text)
                and last.outline == inputs.outline
                and last.contents == inputs.contents
                and (inputs.quick or REPORT_FILE in last.files)
                and last.files == {n: h for n, h in written_in(folder).items() if not is_sheet(n)}
                and all(sha256(folder / name) == then for name, then in last.files.items())
            ):
                return last
        return None


def unchanged_headlines(inputs: Inputs) -> Headlines | None:
    """Those of the last analysis, if another one could only write the same files again."""
    study, protocol = inputs.study, inputs.study.protocol
    sides = (side for row in protocol.comparisons.values() for side in (row.a, row.b))
    used = {protocol.analysis.areas.model, *(s.model for s in sides if isinstance(s, ModelSide))}
    if any(m.kind not in _FROM_FILES for name, m in protocol.models.items() if name in used):
        return None
    with changing(study.folder) as change:
        if not (last := LastAnalysis.of(inputs)):
            return None
        replace_videos(change, study)
    last.headlines["notes"] += change.notes
    return last.headlines


def _below(folder: Path) -> Iterator[Path]:
    """Every file, through links too. A link that leads in a circle is followed once."""
    seen: set[str] = set()
    for parent, folders, files in os.walk(folder, followlinks=True):
        above = {os.path.realpath(each) for each in Path(parent).parents if str(each) in seen}
        seen.add(parent)
        folders[:] = [] if os.path.realpath(parent) in above else sorted(folders)
        yield from (Path(parent, name) for name in sorted(files))


def _installed(place: Path) -> Iterable[Path]:
    """The name of each has a library's name and version."""
    return place.glob("*.*-info") if place.is_dir() else ()
