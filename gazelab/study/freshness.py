"""Whether the results still tell of the study as it is now."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gazelab.errors import listing
from gazelab.files import inside, sha256
from gazelab.protocols.trial_tables import as_stored
from gazelab.session.events import EVENTS_FILE
from gazelab.session.folder import Session
from gazelab.session.frames import FRAMES_FILE
from gazelab.session.gaze import FIXATIONS_FILE, GAZE_FILE
from gazelab.session.info import Source
from gazelab.store.change import Change
from gazelab.store.ownership import written_in
from gazelab.store.results import PROVENANCE_FILE, REPORT_FILE, VIDEOS_FOLDER, holds_videos
from gazelab.study import Study, leading_source

_RECORDED = GAZE_FILE, FIXATIONS_FILE, EVENTS_FILE, FRAMES_FILE


@dataclass(frozen=True)
class ResultsState:
    """Of the last analysis."""

    gaze: Source | None
    has_report: bool
    changes: tuple[str, ...]
    """A sentence on each thing that has changed since. With none, the results are up to date."""


def fingerprints(study: Study, sessions: Iterable[Session]) -> dict[str, Any]:
    """What an analysis notes of its inputs, in a form that is quick to work out again."""
    scenes = study.scenes.values()
    masks = {name for scene in scenes for area in scene.all_areas.values() for name in area.masks}
    files = (inside(study.stimuli_folder, name) for name in sorted(masks))
    return {
        "protocol": _digest(study.protocol.model_dump_json(), as_stored(study.protocol.tables)),
        "scenes": _digest(
            *study.scenes,
            *(each.model_dump_json() for each in (*scenes, study.shared_areas)),
            *(path.is_file() and sha256(path) for path in files),
        ),
        "sessions": {session.info.participant: _of_session(session) for session in sessions},
    }


def _of_session(session: Session) -> dict[str, str]:
    """A recording only grows, so its size tells enough."""
    info, files = session.info, (session.folder / name for name in _RECORDED)
    facts = info.model_dump_json(include={"group", "status", "screen", "device", "answers"})
    sizes = [path.stat().st_size for path in files if path.exists()]
    return {
        "recording": _digest(facts, sizes),
        "exclusions": _digest(info.excluded, sorted(info.excluded_trials.items())),
    }


def replace_videos(change: Change, study: Study, draft: Path | None = None) -> None:
    """Add a draft's to `results/videos`. Those that were made under other exclusions go."""
    folder = study.results_folder / VIDEOS_FOLDER
    if not (draft or holds_videos(folder)):
        return
    mark = _videos_mark(study)
    if outdated := holds_videos(folder) and mark not in written_in(folder):
        change.notes.append(
            f"The exclusions have changed, so the earlier videos in {folder} are deleted. "
            "gazelab export-video makes them again."
        )
    if draft:
        (draft / mark).touch()
    if draft or outdated:
        change.publish(draft, folder, outdated=lambda name: outdated)


def _videos_mark(study: Study) -> str:
    """The name of an empty file that says under which exclusions videos were exported."""
    people = (session.info for session in study.sessions())
    left_out = [
        (each.participant, each.excluded is not None, sorted(each.excluded_trials))
        for each in people
        if each.excluded is not None or each.excluded_trials
    ]
    return f".exclusions-{_digest(study.protocol.analysis.exclusions.model_dump_json(), left_out)}"


def _digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:16]


def results_state(study: Study, sessions: Sequence[Session]) -> ResultsState | None:
    """None if there are no results. The files of a model are not looked at."""
    path = study.results_folder / PROVENANCE_FILE
    if not path.is_file():
        return None
    try:
        provenance = json.loads(path.read_bytes())
        gaze, then = provenance["gaze"], provenance["fingerprints"]
        now = fingerprints(study, (each for each in sessions if each.info.source == gaze))
        changes = _changes(then, now)
    except (ValueError, LookupError, TypeError):
        gaze, changes = None, ["They do not say what they were made from."]
    if gaze not in (None, "human") and leading_source(sessions) == "human" and sessions:
        changes.append(f"They are of {gaze} gaze, and the study has human gaze.")
    return ResultsState(gaze, (study.results_folder / REPORT_FILE).is_file(), tuple(changes))


def _changes(then: dict[str, Any], now: dict[str, Any]) -> list[str]:
    old, new = then["sessions"], now["sessions"]

    def differing(part: str) -> list[str]:
        return [who for who in new if who in old and old[who][part] != new[who][part]]

    of_people = {
        "They lack {}.": [who for who in new if who not in old],
        "They hold {}, whom the study no longer has.": [who for who in old if who not in new],
        "The recording of {} has changed.": differing("recording"),
        "The exclusions of {} have changed.": differing("exclusions"),
    }
    return [
        *["The protocol has changed."] * (then["protocol"] != now["protocol"]),
        *["The scenes or their areas have changed."] * (then["scenes"] != now["scenes"]),
        *(text.format(listing(who, 5)) for text, who in of_people.items() if who),
    ]
