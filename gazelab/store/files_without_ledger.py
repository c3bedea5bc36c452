"""The files that version 0.1.0 wrote. It kept no list of them, so they are known by their form."""

import json
import re
import shutil
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gazelab.files import move

_SESSION = "protocol.yaml", "gaze.tsv", "fixations.tsv", "events.jsonl"
_TABLE = re.compile(
    r"(summary|comparisons|statistics|contrasts|predictions|rank_agreement|convergence|sensitivity"
    r"|maps|participants|exclusions|trials|fixations|saccades|blinks|areas|transitions"
    r"|manuscript/table-(binary|continuous|fixations))\.csv"
)
_MADE = re.compile(
    r"report\.html|provenance\.json|maps/[^+/]+(\+[^+/]+){2,3}\.(npz|jpg)|manuscript/"
    r"(agreement-(binary|continuous|fixations)|scene|convergence|sensitivity|quality)\.(pdf|png)"
)
_SHEET = re.compile(r"contact_sheet_\d+\.jpg")
_BUILT_IN = re.compile(r"s\d\d_(rgb\.jpg|event\.png|event\.npz)")
_EXPORTED = re.compile(r"participants\.tsv|(sub-\w+)/beh/\1_task-[\w-]+\.(json|tsv|tsv\.gz)")
_ONE_COPY_S = 60  # Copying a folder gives its files new times, in any order.


def written_by_first_release(folder: Path) -> Iterator[Path]:
    """Those of a session, of results, of the built-in scenes or of an export.

    What people edit by hand is left out: the methods text, LaTeX tables, an export's description.
    """
    if (folder / "session.json").exists():
        yield from (folder / name for name in _SESSION if (folder / name).is_file())
    elif (folder / "scenes.yaml").exists():  # That list has the images' hashes.
        yield from _matching(folder, _BUILT_IN)
    elif is_export(folder):
        yield from _matching(folder, _EXPORTED)
    else:
        yield from _matching(folder, _SHEET)
        if "gazelab" in _section(folder / "provenance.json", "versions"):
            yield from _results(folder)


def is_export(folder: Path) -> bool:
    return "gazelab" in _section(folder / "dataset_description.json", "GeneratedBy")


def _results(folder: Path) -> Iterator[Path]:
    last = (folder / name for name in ("provenance.json", "report.html"))
    ended_s = max(path.stat().st_mtime for path in last if path.exists()) + _ONE_COPY_S
    for path in _matching(folder, _MADE):
        if path.stat().st_mtime <= ended_s:
            yield path
    for path in _matching(folder, _TABLE):
        # A spreadsheet saves a table without the quotes that gazelab puts around all text.
        with path.open("rb") as file:
            if path.stat().st_mtime <= ended_s and all(line.endswith(b'"\n') for line in file):
                yield path


def _matching(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    paths = (path for glob in ("*", "*/*", "*/beh/*") for path in sorted(folder.glob(glob)))
    return [p for p in paths if pattern.fullmatch(p.relative_to(folder).as_posix()) and p.is_file()]


def _section(path: Path, key: str) -> str:
    with suppress(OSError, ValueError, LookupError, TypeError):
        return str(json.loads(path.read_bytes())[key])
    return ""


def undo_first_release(study: Path) -> None:
    """Put back what a killed command of 0.1.0 had moved away, before its drafts are deleted."""
    results, old = study / "results", study / ".results-old"
    if old.exists() and not results.exists():
        move(old, results)
    for leftover in study.glob(".results-[no][el][wd]"):
        leftover.unlink() if leftover.is_symlink() else shutil.rmtree(leftover)
    # Between an import's two renames, a session lay only in two drafts: as it was, and extended.
    versions: dict[str, list[Path]] = defaultdict(list)
    for info in study.glob("sessions/.draft-*/*/session.json"):
        versions[info.parent.name].append(info)
    for name, infos in versions.items():
        if len(infos) == 2 and not (study / "sessions" / name).exists():
            move(min(infos, key=lambda i: i.stat().st_mtime).parent, study / "sessions" / name)
