"""The scenes that a study's tables and steps name, which only their author can replace."""

from collections import defaultdict

from gazelab.errors import listing
from gazelab.protocols.blocks import blocks_of
from gazelab.protocols.schedule import all_planned_trials, block_trials
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.steps import ImageId
from gazelab.stimuli.demo import DEMO_SOURCE
from gazelab.study import Study


def images_in_use(protocol: Protocol) -> list[ImageId]:
    """Those of every subset and every trial."""
    listed = [ImageId(s, each.modality) for each in protocol.subsets.values() for s in each.scenes]
    shown = [image for trial in all_planned_trials(protocol) for image in trial.images]
    return list(dict.fromkeys(listed + shown))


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
        f"Built-in scenes are still named in {listing(places)}, and your {listing(unused, 3)} "
        "nowhere. Only you know what is true of your scenes, so write them in there yourself. Then "
        "remove the built-in ones with: gazelab stimuli fill STUDY"
    ]
