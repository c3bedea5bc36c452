"""Adding, replacing and removing a study's areas of interest, all at once or not at all."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from frozendict import frozendict

from gazelab.errors import GazelabError, ProblemsError, suggest
from gazelab.files import inside
from gazelab.stimuli.areas import Area, SharedAreas
from gazelab.stimuli.areas.regions import respelled_areas, usable_regions
from gazelab.stimuli.scenes import SCENES_FILE, Scene, read_scene_list
from gazelab.store.change import changing
from gazelab.study import Study
from gazelab.study.track_text import update_with_tracks

PROPOSED = "proposed_areas"
"""In a scene's provenance: by area, the model that proposed its outline."""
_LONGEST_NAME = 200


class AreaEdit(NamedTuple):
    """One area as its editor last saw it, and as it is to be. None means that there is none."""

    scene: str | None
    """None for an area that all scenes share. That one is in the pixels of their frame."""
    name: str
    old: Area | None
    new: Area | None
    proposed_by: str | None = None
    """The model that proposed the new outline, which the scene's provenance then records."""


def edit_areas(
    study: str | os.PathLike[str],
    edits: Sequence[AreaEdit],
    *,
    marked: Mapping[str, Sequence[str]] = frozendict(),
    masks: Mapping[str, bytes] = frozendict(),
    frame_px: tuple[float, float] | None = None,
) -> Study:
    """Make these edits to `scenes.yaml`, keeping its comments, and give the study as it then is.

    Nothing changes if an area is no longer as its edit found it, or if a new one cannot be
    measured. `marked` gives, by scene, more tags that are now fully marked there. `masks` are the
    files that the new areas need, by name. `frame_px` is the width and height on which shared areas
    are drawn, if the study has none so far.
    """
    Study.open(study, check_images=False)
    with changing(Path(study)) as change:
        before = Study.open(study, check_images=False)  # Again, now that nobody else can write.
        folder, shared = before.stimuli_folder, before.shared_areas
        listed, draft = change.rewrite(folder / SCENES_FILE), change.draft(folder)
        for name, content in masks.items():
            if not inside(folder, name).exists():
                inside(draft, name).write_bytes(content)
            elif inside(folder, name).read_bytes() != content:
                raise GazelabError(f"{folder / name} holds another image. Move it away.")
        if frame_px and not shared.areas:
            shared = SharedAreas(width_px=frame_px[0], height_px=frame_px[1])
        scenes, shared = _edited(before.scenes, shared, edits, marked)
        changed = {name: scene for name, scene in scenes.items() if scene != before.scenes[name]}
        # What was wrong before must not stand in the way of mending it, one area at a time.
        known = {*_problems(before.scenes, changed, folder, draft)}
        if problems := [p for p in _problems(scenes, changed, folder, draft) if p not in known]:
            raise ProblemsError(dict.fromkeys(problems))
        if changed or shared != before.shared_areas:
            update_with_tracks(listed.parent, scenes, shared)
        now = Study(before.folder, before.protocol, *read_scene_list(listed.parent))
        if any(draft.iterdir()):
            change.publish(draft, folder, outdated=lambda _: False)
    return now


def _edited(
    scenes: Mapping[str, Scene],
    shared: SharedAreas,
    edits: Sequence[AreaEdit],
    marked: Mapping[str, Sequence[str]],
) -> tuple[dict[str, Scene], SharedAreas]:
    areas = {None: dict(shared.areas)} | {name: dict(each.areas) for name, each in scenes.items()}
    for scene in (*(edit.scene for edit in edits), *marked):
        if scene not in areas:
            raise GazelabError(f"The study has no scene {scene}. {suggest(str(scene), scenes)}")
    for scene, name, old, new, _ in edits:
        if not name.strip() or len(name) > _LONGEST_NAME:
            raise GazelabError(
                f"{name!r:.60} cannot be an area's name. Use 1 to {_LONGEST_NAME} characters."
            )
        if areas[scene].get(name) not in (old, new):
            raise GazelabError(
                f"The area {name} of {f'scene {scene}' if scene else 'all scenes'} is not as this "
                f"edit found it. Look at it in stimuli/{SCENES_FILE}, and try again."
            )
        if new is None:
            areas[scene].pop(name, None)
        else:
            areas[scene][name] = new
    shared, edited = shared.revised(areas=areas[None]), {}
    by_scene: dict[str | None, list[AreaEdit]] = defaultdict(list)
    for edit in edits:
        by_scene[edit.scene].append(edit)
    for name, each in scenes.items():
        each = _with_proposals(each, by_scene[name] + by_scene[None])
        tags = tuple(dict.fromkeys([*each.marked, *marked.get(name, ())]))
        edited[name] = each.revised(areas=areas[name], marked=tags).sharing(shared.on(each.shape))
    return edited, shared


def proposed_areas(scene: Scene) -> dict[str, str]:
    """The areas whose outlines a model proposed, each with that model's name."""
    found = scene.provenance.get(PROPOSED)
    return dict(found) if isinstance(found, Mapping) else {}


def _with_proposals(scene: Scene, edits: Sequence[AreaEdit]) -> Scene:
    """An area stays on record as proposed until it is removed or gets an outline from elsewhere."""
    proposed = proposed_areas(scene)
    for _, name, old, new, _ in edits:
        if not (old and new and old.revised(tags=()) == new.revised(tags=())):
            proposed.pop(name, None)
    proposed |= {edit.name: edit.proposed_by for edit in edits if edit.new and edit.proposed_by}
    if proposed == proposed_areas(scene):
        return scene
    rest = {key: fact for key, fact in scene.provenance.items() if key != PROPOSED}
    return scene.revised(provenance=rest | ({PROPOSED: proposed} if proposed else {}))


def _problems(
    scenes: Mapping[str, Scene], names: Mapping[str, Scene], folder: Path, draft: Path
) -> list[str]:
    problems = list(respelled_areas(scenes))
    for name in names:
        problems += usable_regions(folder, name, scenes[name], draft)[1]
    return problems
