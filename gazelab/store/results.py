"""What lies in `results/`, and when each part of it goes out of date."""

from fnmatch import fnmatch
from pathlib import Path

from gazelab.files import sha256
from gazelab.store.change import Change
from gazelab.store.ownership import LEDGER_FILE, hashes_in, written_in

CACHE_FOLDER = ".cache"
MAPS_FOLDER = "maps"
PROVENANCE_FILE = "provenance.json"
REPORT_FILE = "report.html"
VIDEOS_FOLDER = "videos"
VIDEOS_NOTE = "about-these-videos.txt"


def holds_videos(folder: Path) -> bool:
    """Whether videos of gaze were exported there. The list of its files says so, if they do not."""
    return (folder / LEDGER_FILE).is_file() and VIDEOS_NOTE in written_in(folder)


def is_sheet(name: str) -> bool:
    """Contact sheets show the scenes alone, so no analysis and no participant outdates them."""
    return fnmatch(name, "contact_sheet_*.jpg")


def publish_results(change: Change, draft: Path, results: Path, *, quick: bool) -> dict[str, str]:
    """Replace the last analysis. If a quick one finds the same, the last one's report stays."""
    written = written_in(results)
    same = (quick and PROVENANCE_FILE in written) and all(
        written.get(name, digest) == digest for name, digest in hashes_in(draft).items()
    )
    maps = (results / name for name in written if name.startswith(f"{MAPS_FOLDER}/"))
    ours = (p for p in maps if p.is_file() and sha256(p) in written.values())
    if not same and not (draft / MAPS_FOLDER).exists() and any(ours):
        change.notes.append(
            f"The last analysis's map files in {results / MAPS_FOLDER} are deleted. "
            "gazelab analyze --maps makes them again."
        )
    return change.publish(draft, results, outdated=lambda name: not same and not is_sheet(name))
