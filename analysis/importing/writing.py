"""Changing a study's folder for an import: all of the change, or none of it."""

import shutil
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from frozendict import frozendict

from gazelab.analysis.importing.matching import cell_of
from gazelab.analysis.importing.protocol import extend_protocol, start_protocol
from gazelab.analysis.importing.sessions import Plan, write_session
from gazelab.analysis.readers.recording import Recording
from gazelab.analysis.threads import in_threads
from gazelab.errors import GazelabError
from gazelab.files import draft_folder, move
from gazelab.locks import locked
from gazelab.progress import Progress
from gazelab.session.folder import PROTOCOL_FILE, Session
from gazelab.stimuli.collect import add_images, restoring
from gazelab.stimuli.scenes import SCENES_FILE, read_scenes, write_scenes
from gazelab.study import Study


def commit(folder: Path, plans: Sequence[Plan], *, extend: bool, progress: Progress) -> None:
    """Write the sessions and, with `extend`, their images and design."""
    sessions = folder / "sessions"
    with ExitStack() as stack:
        stack.enter_context(_removed_on_failure(folder))
        stack.enter_context(locked(folder / "stimuli"))
        new, old = (stack.enter_context(draft_folder(sessions)) for _ in range(2))
        if extend:
            stack.enter_context(restoring(folder / "stimuli" / SCENES_FILE, folder / PROTOCOL_FILE))
        with ExitStack() as undo:
            if extend:
                _extend(folder, plans, undo)
            study = Study.open(folder, check_images=False)
            in_threads(lambda p: write_session(study, p, new), plans, "Writing sessions", progress)
            for plan in plans:
                # One lock at a time: each is an open file, and a study may have thousands.
                with locked(sessions / plan.participant):
                    if earlier := plan.earlier:
                        if Session.open(earlier.folder).info != earlier.info:
                            raise GazelabError(f"{earlier.folder} has just changed. Import again.")
                        _move(earlier.folder, old / plan.participant, undo)
                    _move(new / plan.participant, sessions / plan.participant, undo)
            undo.pop_all()


def _move(source: Path, target: Path, undo: ExitStack) -> None:
    if target.exists():
        raise GazelabError(f"{target} exists already. Use another id.")
    move(source, target)
    undo.callback(move, target, source)


@contextmanager
def _removed_on_failure(folder: Path) -> Iterator[None]:
    """Take away the folders that were made for nothing."""
    inner = (folder / name for name in ("sessions/.locks", ".locks", "sessions", "stimuli"))
    absent = [path for path in (*inner, folder, *folder.parents) if not path.exists()]
    try:
        (folder / "sessions").mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for path in absent:
            with suppress(OSError):
                shutil.rmtree(path) if path.name == ".locks" else path.rmdir()
        raise


def _extend(folder: Path, plans: Sequence[Plan], undo: ExitStack) -> None:
    stimuli, protocol = folder / "stimuli", folder / PROTOCOL_FILE
    before = set(stimuli.glob("*"))

    @undo.callback
    def remove_copies() -> None:
        for path in set(stimuli.glob("*")) - before:
            path.unlink()

    images: dict[str, dict[str, Path]] = defaultdict(dict)
    by_group: dict[str, list[Recording]] = defaultdict(list)
    for plan in plans:
        by_group[plan.group] += plan.runs
        for showing in (s for run in plan.runs for s in run.showings if s.image):
            scene, modality, _ = cell_of(showing)
            assert showing.image
            if (other := images[scene].setdefault(modality, showing.image)) != showing.image:
                # It refuses the second, unless equal.
                add_images(stimuli, {scene: {modality: other}})
                images[scene][modality] = showing.image
    _add_scenes(stimuli, images)
    if not protocol.exists():
        start_protocol(protocol, plans[0].runs[0])
    extend_protocol(protocol, by_group)


def _add_scenes(stimuli: Path, images: dict[str, dict[str, Path]]) -> None:
    """Images that come with a list of scenes keep their boxes, and the mark of being simulated."""
    known = read_scenes(stimuli)
    scenes = dict(add_images(stimuli, images))
    folders = {path.parent for paths in images.values() for path in paths.values()}
    listed = {
        image.sha256: (scene, image)
        for each in sorted(folders)
        for scene in read_scenes(each).values()
        for image in scene.images.values()
    }
    for name in images:
        for modality, image in scenes[name].images.items():
            if image.sha256 in listed:
                theirs, their_image = listed[image.sha256]
                marked = image.model_copy(update={"simulated": their_image.simulated})
                update: dict[str, object] = {
                    "images": frozendict({**scenes[name].images, modality: marked})
                }
                if name not in known:
                    drawn = frozendict({k: a for k, a in theirs.areas.items() if not a.mask})
                    update |= {"source": theirs.source, "vehicles": theirs.vehicles, "areas": drawn}
                scenes[name] = scenes[name].model_copy(update=update)
    if listed:
        write_scenes(stimuli, scenes)
