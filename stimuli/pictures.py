"""Scenes from the user's image files: as they are, in pairs, or with simulated events.

Like every source of scenes, these write into an empty folder and return the scenes by id.
"""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from PIL import Image

from gazelab.errors import GazelabError, ProblemsError, listing
from gazelab.files import fold, sha256
from gazelab.progress import Progress, silent, tracked
from gazelab.stimuli import event_files
from gazelab.stimuli.adding.new_scenes import EVENT, RGB, new_scene, write_event_image
from gazelab.stimuli.adding.source_files import by_scene, find_files
from gazelab.stimuli.clips import stretch_grid
from gazelab.stimuli.frames import DSEC_STYLE, FrameStyle
from gazelab.stimuli.images import SUFFIXES, check_new_image, image_shape, read_rgb
from gazelab.stimuli.scenes import Scene, SceneImage
from gazelab.stimuli.simulated_events import photo_events

PARTNER_SUFFIXES = (*SUFFIXES, *event_files.SUFFIXES)
_MARKS = {RGB: "rgb|colou?r|image|img|photo", EVENT: "events?|evts?|ev|dvs"}


def image_scenes(
    folder: Path, sources: Sequence[Path], *, progress: Progress = silent
) -> dict[str, Scene]:
    """A scene for each image file, in the one modality `rgb`."""
    return {
        name: new_scene(path.name, image_shape(path), {RGB: _copy(path, folder, name)})
        for name, path in _each(by_scene(_checked(find_files(sources, SUFFIXES))), progress)
    }


def photo_scenes(
    folder: Path,
    sources: Sequence[Path],
    *,
    style: FrameStyle = DSEC_STYLE,
    progress: Progress = silent,
) -> dict[str, Scene]:
    """Each photograph, with an event frame simulated from a small movement of the camera."""
    scenes = {}
    for name, path in _each(by_scene(_checked(find_files(sources, SUFFIXES))), progress):
        rgb = read_rgb(path)
        if min(shape := (rgb.shape[0], rgb.shape[1])) < 2:
            raise GazelabError(f"{path} is one pixel thin, too thin to move. Leave it out.")
        clip = photo_events(rgb, style.window_us)
        images = {
            RGB: _copy(path, folder, name),
            EVENT: write_event_image(folder, name, clip, style, shape, simulated=True),
        }
        made = style.provenance(events="simulated from a moving photograph")
        scenes[name] = new_scene(path.name, shape, images, made)
    return scenes


def pair_scenes(
    folder: Path,
    rgb_source: Path,
    event_source: Path | None = None,
    *,
    stretch: bool = False,
    sensor_shape: tuple[int, int] | None = None,
    style: FrameStyle = DSEC_STYLE,
    progress: Progress = silent,
) -> dict[str, Scene]:
    """Photographs with the event frames, or the last windows of the recordings, of the same name.

    With no `event_source`, both lie in one folder, with names that end in `_rgb` and `_event`.
    """
    photos, partners = _pairs(rgb_source, event_source)
    scenes = {}
    for name, path in _each(photos, progress):
        shape, partner = image_shape(path), partners[fold(name)]
        made = {"events": partner.name}
        if partner.suffix.lower() in event_files.SUFFIXES:
            recording = event_files.EventFile.open(partner, sensor_shape)
            found = recording.sensor_shape
            (clip,) = recording.clips([recording.duration_us], style)
            clip = replace(clip, grid_px=stretch_grid(found, shape))
            event = write_event_image(folder, name, clip, style, shape)
            made = style.provenance(**made)
        elif (found := image_shape(partner)) == shape:
            event = _copy(partner, folder, name, EVENT)
        else:
            frame = Image.fromarray(read_rgb(partner)).resize(shape[::-1], Image.Resampling.NEAREST)
            frame.save(file := folder / f"{name}_{EVENT}.png", compress_level=1)
            event = SceneImage(file=file.name, sha256=sha256(file))
        if found != shape:
            if not stretch:
                raise GazelabError(
                    f"{path} has {shape[1]}x{shape[0]} pixels and {partner} has {found[1]}x"
                    f"{found[0]}. If both show the very same view, add --stretch. Two cameras "
                    "seldom do: align them by their calibration first."
                )
            made["stretched_from"] = f"{found[1]}x{found[0]}"
        scenes[name] = new_scene(
            path.name, shape, {RGB: _copy(path, folder, name), EVENT: event}, made
        )
    return scenes


def _pairs(rgb_source: Path, event_source: Path | None) -> tuple[dict[str, Path], dict[str, Path]]:
    """The photographs by scene, and their partners by folded scene."""

    def bare(path: Path, modality: str) -> str:
        return re.sub(rf"(?i)(?<=.)[-_. ]({_MARKS[modality]})$", "", path.stem)

    events = find_files([event_source or rgb_source], PARTNER_SUFFIXES)
    photos = find_files([rgb_source], SUFFIXES)
    _checked([path for path in dict.fromkeys(photos + events) if path.suffix.lower() in SUFFIXES])
    if event_source is None or event_source.samefile(rgb_source):
        events = [p for p in events if p not in photos or bare(p, EVENT) != p.stem]
        photos = [p for p in photos if p not in events]
    named = by_scene(photos, lambda path: bare(path, RGB))
    partners = {fold(n): p for n, p in by_scene(events, lambda path: bare(path, EVENT)).items()}
    folded = {fold(name): path for name, path in named.items()}
    if alone := sorted(folded.keys() ^ partners.keys()):
        raise GazelabError(
            f"These files have no partner: {listing(str((folded | partners)[n]) for n in alone)}. "
            "Give a pair one name in two folders, or name it like street_rgb.png and "
            "street_event.png."
        )
    return named, partners


def _checked(paths: list[Path]) -> list[Path]:
    """The images, unless some cannot be used. Those are all named at once."""
    problems = []
    for path in paths:
        try:
            check_new_image(path)
        except GazelabError as error:
            problems.append(str(error))
    if problems:
        raise ProblemsError(problems)
    return paths


def _each(paths: Mapping[str, Path], progress: Progress) -> Iterator[tuple[str, Path]]:
    return tracked(paths.items(), "Reading images", len(paths), progress)


def _copy(path: Path, folder: Path, name: str, modality: str = RGB) -> SceneImage:
    shutil.copyfile(path, copy := folder / f"{name}_{modality}{path.suffix.lower()}")
    return SceneImage(file=copy.name, sha256=sha256(copy))
