"""Drafting what an import adds to a study's folder."""

import shutil
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from frozendict import frozendict

from gazelab.analysis.importing.matching.screen_areas import with_screen_areas
from gazelab.analysis.importing.writing.design import extend_protocol, grows, start_protocol
from gazelab.analysis.importing.writing.session_files import SessionPlan, write_session
from gazelab.analysis.readers.recording import Recording
from gazelab.analysis.threads import in_threads
from gazelab.errors import GazelabError
from gazelab.files import sync
from gazelab.progress import Progress
from gazelab.protocols.load import load_protocol
from gazelab.protocols.schema.protocol import Protocol
from gazelab.session.folder import PROTOCOL_FILE, Session
from gazelab.session.info import INFO_FILE
from gazelab.stimuli.adding.image_copies import Copier, check_new_id, with_image
from gazelab.stimuli.scenes import SCENES_FILE, Scene, read_scene_list, read_scenes, update_scenes
from gazelab.store.change import Change
from gazelab.store.locks import locked
from gazelab.study import Study
from gazelab.study.editor_schema import add_schema


def write_import(
    change: Change,
    folder: Path,
    plans: Sequence[SessionPlan],
    before: Protocol | None,
    staying: Sequence[Session],
    progress: Progress,
) -> None:
    """Add the sessions to a change and, unless a person wrote the design, their images and that.

    `staying` are the study's sessions whose recordings are not replaced.
    """
    protocol = change.rewrite(folder / PROTOCOL_FILE)
    listed = change.rewrite(folder / "stimuli" / SCENES_FILE).parent
    if before is None or grows(before):
        _add_scenes(change, folder / "stimuli", listed, plans, staying)
        by_group: dict[str, list[Recording]] = defaultdict(list)
        for plan in plans:
            by_group[plan.group] += plan.runs
        if before is None:
            start_protocol(protocol, plans[0].runs[0])
            add_schema(change, folder)
        if before is None or before.tasks:
            extend_protocol(protocol, by_group, read_scenes(listed))
    elif any(run.areas for plan in plans for run in plan.runs):
        change.notes.append("The files' interest areas are not read into a design that you wrote.")
    loaded = load_protocol(protocol, tables=before.tables if before else {})
    study = Study(protocol.parent, loaded, read_scenes(listed))
    drafts = change.draft(folder / "sessions")
    in_threads(lambda p: write_session(study, p, drafts), plans, "Writing sessions", progress)
    for plan in plans:
        _add_session(change, plan, drafts / plan.participant, folder / "sessions")


def _add_session(change: Change, plan: SessionPlan, draft: Path, sessions: Path) -> None:
    target = plan.earlier.folder if plan.earlier else sessions / plan.participant
    if sessions.exists():
        with locked(target):  # One at a time: each is an open file, and there may be thousands.
            if target.exists() and not plan.earlier:
                raise GazelabError(f"{target} exists already. Use another id.")
    if plan.earlier:
        own = change.draft(target)  # The session may be a link to another disk.
        for path in draft.iterdir():
            shutil.move(path, own / path.name)
            sync(own / path.name)
        draft = own
    # session.json is not among the files that gazelab may replace unseen: other commands edit it.
    shutil.move(draft / INFO_FILE, change.rewrite(target / INFO_FILE))
    change.publish(draft, target)


def _add_scenes(
    change: Change,
    stimuli: Path,
    listed: Path,
    plans: Sequence[SessionPlan],
    staying: Sequence[Session],
) -> None:
    """Copy the images that were shown, and enter them in the list in the folder `listed`."""
    known, copy = read_scenes(listed), Copier(stimuli, change.draft(stimuli))
    shown = (media for plan in plans for run in plan.runs for media in run.media)
    images = dict.fromkeys((*media.image, media.file) for media in shown if media.file)
    scenes = dict(known)
    for name, modality, path in images:
        check_new_id(name, scenes)
        scenes[name] = with_image(scenes.get(name), name, modality, path, copy)
    # Images that come with a list of scenes keep their boxes, and the mark of being simulated.
    described = {
        key: (scene, image.simulated)
        for each in sorted({path.parent for *_, path in images})
        for scene in read_scenes(each).values()
        for image in scene.images.values()
        for key in (image.sha256, (image.sha256, each / image.file))
    }
    for name, modality, path in images:
        digest = scenes[name].images[modality].sha256
        # Several scenes may have one picture, each with areas of its own.
        if found := described.get((digest, path)) or described.get(digest):
            scenes[name] = _described(scenes[name], modality, *found, new=name not in known)
    runs = [run for plan in plans for run in plan.runs]
    # A study that has scenes keeps its own shared areas, which would be those scenes' too.
    theirs = (run.shared_areas for run in runs if run.shared_areas.areas)
    own = read_scene_list(listed)[1]
    shared = None if known or own.areas else next(theirs, None)
    scenes = with_screen_areas(scenes, shared or own, staying, runs, change.notes)
    if scenes != known or shared:
        update_scenes(listed, scenes, shared and shared.without_masks())
    change.publish(copy.draft, stimuli, outdated=lambda _: False)


def _described(scene: Scene, modality: str, theirs: Scene, simulated: bool, *, new: bool) -> Scene:
    marked = scene.images[modality].model_copy(update={"simulated": simulated})
    update: dict[str, object] = {"images": frozendict({**scene.images, modality: marked})}
    if new:
        drawn = theirs.without_masks()
        update |= {"source": theirs.source, "marked": drawn.marked, "areas": drawn.areas}
    return scene.model_copy(update=update)
