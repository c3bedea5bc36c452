"""The scenes that a study's protocol shows, and where on the screen."""

from collections import defaultdict

from gazelab.errors import listing
from gazelab.geometry import Rect
from gazelab.protocols.blocks import blocks_of
from gazelab.protocols.schedule import all_planned_trials, block_trials
from gazelab.protocols.schema.procedure import ScreenSettings
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import ImageId, Place
from gazelab.stimuli.demo import DEMO_SOURCE
from gazelab.study import Study


def images_in_use(protocol: Protocol) -> list[ImageId]:
    """Those of every subset and every trial."""
    listed = [ImageId(s, each.modality) for each in protocol.subsets.values() for s in each.scenes]
    shown = [image for trial in all_planned_trials(protocol) for image in trial.images]
    return list(dict.fromkeys(listed + shown))


def clip_lengths(study: Study) -> dict[ImageId, float]:
    """The seconds of each of a study's clips."""
    return {
        ImageId(name, modality): image.clip.duration_s
        for name, scene in study.scenes.items()
        for modality, image in scene.images.items()
        if image.clip
    }


def planned_rect(
    screen: ScreenSettings, shape: tuple[int, int], place: Place | None = None
) -> Rect:
    """Where an image of (height, width) is shown: as large as its place allows, on whole pixels."""
    if not place:
        return screen.geometry.place(shape, enlarge=screen.enlarge_images)
    (height, width), (x_px, y_px, *sizes_px) = shape, place
    rooms_px = 2 * min(x_px, screen.width_px - x_px), 2 * min(y_px, screen.height_px - y_px)
    scale = min(
        min(size_px or room_px, room_px) / own
        for size_px, room_px, own in zip(sizes_px, rooms_px, (width, height), strict=True)
    )
    if not (any(sizes_px) or screen.enlarge_images):
        scale = min(scale, 1)
    width_px, height_px = max(1, round(width * scale)), max(1, round(height * scale))
    return Rect(round(x_px - width_px / 2), round(y_px - height_px / 2), width_px, height_px)


def named_scenes(protocol: Protocol) -> dict[str, list[str]]:
    """Each scene that is shown without a subset, with the tables or tasks that name it."""
    places: dict[str, dict[str, None]] = defaultdict(dict)
    for block in (each for group in protocol.groups for each in blocks_of(protocol, group)):
        listed = {s for name in block.block.subsets for s in protocol.subsets[name].scenes}
        for scene in (image.scene for trial in block_trials(block) for image in trial.images):
            if scene not in listed:
                places[scene][block.table or f"tasks.{block.block.task}"] = None
    return {scene: list(names) for scene, names in places.items()}


def built_in_notes(study: Study) -> list[str]:
    """A sentence if built-in scenes are named while some of the user's own are never shown."""
    named, scenes = named_scenes(study.protocol), study.scenes
    built_in = [name for name in named if name in scenes and scenes[name].source == DEMO_SOURCE]
    shown = {image.scene for image in images_in_use(study.protocol)} if built_in else scenes
    unused = [n for n, scene in scenes.items() if scene.source != DEMO_SOURCE and n not in shown]
    if not unused:
        return []
    places = dict.fromkeys(place for name in built_in for place in named[name])
    return [
        f"Built-in scenes are still named in {listing(places)}, and no trial shows your "
        f"{listing(unused, 3)}. Write your scenes' ids there in their place, and correct any other "
        "columns to fit. Then remove the built-in ones with: gazelab stimuli fill STUDY"
    ]
