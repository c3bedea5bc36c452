"""Bringing gaze that was recorded elsewhere into a study."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gazelab.analysis.importing.matching.image_names import ImageCatalogue
from gazelab.analysis.importing.matching.placement import PLACEMENTS, typed_rect
from gazelab.analysis.importing.planner import ImportPlanner
from gazelab.analysis.importing.writing.design import usual_screen
from gazelab.analysis.importing.writing.study_files import write_import
from gazelab.analysis.readers import read_recordings
from gazelab.errors import GazelabError
from gazelab.progress import Progress, silent, tracked
from gazelab.session.folder import PROTOCOL_FILE, Session
from gazelab.store.change import changing
from gazelab.study import Study

_MOST_NAME = 200


@dataclass(frozen=True)
class Imported:
    """What an import did."""

    sessions: tuple[Session, ...]
    """Those that were made or added to."""
    unchanged: tuple[str, ...]
    """The participants whose recordings the study had already."""
    notes: tuple[str, ...]


def import_recordings(
    study: str | os.PathLike[str],
    files: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    *,
    images: str | os.PathLike[str] | None = None,
    placement: str | None = None,
    task: str | None = None,
    group: str | Mapping[str, str] | None = None,
    media: Mapping[str, str] | None = None,
    replace: bool = False,
    progress: Progress = silent,
    **hints: Any,
) -> Imported:
    """Make sessions from gaze files, and the study too if the folder holds none.

    The options are those of `gazelab import`, and `hints` those of `read_recordings`. `group` is
    everyone's group, or a mapping by participant. After an error the folder is as it was.
    """
    folder = Path(study)
    typed = {name: hints.get(name) for name in ("participant", "image")}
    _check_names({"task": task, "group": group, "media": media, **typed})
    if placement is not None and (placement := placement.strip().lower()) not in PLACEMENTS:
        typed_rect(placement)
    if hints.get("image") and hints.get("trials"):
        raise GazelabError("--image and --trials both say what was shown. Leave one out.")
    with changing(folder) as change:
        existing = (
            Study.open(folder, check_images=False) if (folder / PROTOCOL_FILE).exists() else None
        )
        if existing:
            hints.setdefault("study_screen", usual_screen(existing))
        paths = [files] if isinstance(files, str | os.PathLike) else list(files)
        recordings = [
            recording
            for path in tracked(paths, "Reading files", len(paths), progress)
            for recording in read_recordings(path, **hints)
        ]
        catalogue = ImageCatalogue(existing, Path(images) if images else None, media or {})
        planner = ImportPlanner(
            *(existing, catalogue, placement, task, group, replace),
            participant_typed=bool(hints.get("participant")),
            images_typed=bool(hints.get("image") or hints.get("trials")),
        )
        plans = planner.plan(recordings)
        if plans:
            write_import(change, folder, plans, existing.protocol if existing else None, progress)
    sessions = tuple(Session.open(folder / "sessions" / plan.participant) for plan in plans)
    notes = (*(note for each in recordings for note in each.notes), *planner.notes, *change.notes)
    return Imported(sessions, tuple(dict.fromkeys(planner.unchanged)), tuple(dict.fromkeys(notes)))


def _check_names(options: Mapping[str, Any]) -> None:
    """An empty value mostly comes from a script's unset variable, and is not the same as none."""
    for option, value in options.items():
        for name in [*value, *value.values()] if isinstance(value, Mapping) else [value]:
            if name is None:
                continue
            if not (name.strip() and name.isprintable()) or (
                len(name) > _MOST_NAME and option != "media"
            ):
                raise GazelabError(
                    f"--{option} cannot be {name!r:.40}. Give a name of 1 to {_MOST_NAME} "
                    "printable characters, or leave the option out."
                )
