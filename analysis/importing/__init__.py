"""Bringing gaze that was recorded elsewhere into a study."""

import os
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gazelab.analysis.importing.matching.image_names import ImageCatalogue
from gazelab.analysis.importing.matching.placement import PLACEMENTS, typed_rect
from gazelab.analysis.importing.planner import ImportPlanner
from gazelab.analysis.importing.writing.design import usual_screen
from gazelab.analysis.importing.writing.session_files import SessionPlan
from gazelab.analysis.importing.writing.study_files import write_import
from gazelab.analysis.readers import Recording, recordings_in
from gazelab.analysis.readers.hints import PLACEHOLDER
from gazelab.analysis.readers.questions import asking_once
from gazelab.errors import GazelabError
from gazelab.progress import Progress, silent, tracked
from gazelab.protocols.doubts import screen_notes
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
    recordings: tuple[Recording, ...] = field(default=(), repr=False)
    """Of a dry run: the recordings as they would be written, with their images placed."""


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
    dry_run: bool = False,
    progress: Progress = silent,
    **hints: Any,
) -> Imported:
    """Make sessions from gaze files, and the study too if the folder holds none.

    The options are those of `gazelab import`, and `hints` those of `read_recordings`. `group` is
    everyone's group, or a mapping by participant. After an error the folder is as it was, and a
    `dry_run` writes nothing.
    """
    folder = Path(study)
    typed = {name: hints.get(name) for name in ("participant", "image")}
    _check_names({"task": task, "group": group, "media": media, **typed})
    if placement is not None and (placement := placement.strip().lower()) not in PLACEMENTS:
        typed_rect(placement)
    if hints.get("image") and hints.get("trials") and not PLACEHOLDER.search(hints["image"]):
        raise GazelabError("--image and --trials both say what was shown. Leave one out.")
    if hints.get("image") and hints.get("no_images"):
        raise GazelabError(
            "--image names an image, and --no-images says that there is none. Leave one out."
        )
    with nullcontext() if dry_run else changing(folder) as change:
        existing = (
            Study.open(folder, check_images=False) if (folder / PROTOCOL_FILE).exists() else None
        )
        if existing:
            hints.setdefault("study_screen", usual_screen(existing))
        paths = [files] if isinstance(files, str | os.PathLike) else list(files)
        read: list[Recording] = []
        read_with: dict[str, Any] = {}

        def planned(
            placement: str | None, task: str | None, group: Any, **hints: Any
        ) -> tuple[ImportPlanner, list[SessionPlan]]:
            if not read or read_with != hints | {"accept_doubtful": True}:
                read.clear()
                steps = tracked(paths, "Reading files", len(paths), progress)
                read[:] = [each for path in steps for each in recordings_in(Path(path), **hints)]
                read_with.update(hints, accept_doubtful=True)
            catalogue = ImageCatalogue(existing, Path(images) if images else None, media or {})
            planner = ImportPlanner(
                *(existing, catalogue, placement, task, group, replace),
                participant_typed=bool(hints.get("participant")),
                images_typed=bool(hints.get("image") or hints.get("trials")),
                no_images=bool(hints.get("no_images")),
            )
            return planner, planner.plan(read)

        options = {"placement": placement, "task": task, "group": group}
        planner, plans = asking_once(planned, hints | options)
        if plans and change:
            replaced = {plan.earlier.folder for plan in plans if plan.earlier and replace}
            staying = [each for each in planner.sessions.values() if each.folder not in replaced]
            before = existing.protocol if existing else None
            write_import(change, folder, plans, before, staying, progress)
    notes = [*(note for each in read for note in each.notes), *planner.notes]
    notes += (note for each in read for note in screen_notes(each.screen))
    unchanged = tuple(dict.fromkeys(planner.unchanged))
    if not change:
        new = {each.where for each in read}
        runs = tuple(run for plan in plans for run in plan.runs if run.where in new)
        return Imported((), unchanged, tuple(dict.fromkeys(notes)), runs)
    sessions = tuple(Session.open(folder / "sessions" / plan.participant) for plan in plans)
    return Imported(sessions, unchanged, tuple(dict.fromkeys([*notes, *change.notes])))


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
