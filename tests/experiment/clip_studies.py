"""Small studies of numbered clips, on a small screen."""

import yaml
from PIL import Image

from gazelab.files import sha256
from gazelab.stimuli.scenes import Scene, SceneImage, write_scenes
from gazelab.stimuli.video.encoding import write_clip
from gazelab.stimuli.video.timing import read_timing
from gazelab.study import Study
from tests.videos import clip_image, numbered_frame

SIZE = 160, 120
SCREEN = {"width_px": 800, "height_px": 450, "width_mm": 528, "height_mm": 297, "distance_mm": 650}


def show(**settings):
    """A task of one show step."""
    return {"steps": [{"show": settings}]}


def clip_study(folder, scenes, task=None, listed=True, size=SIZE, screen=None, **settings):
    """Each scene has its frames' starts and then its end, None for a still, or a clip's writer."""
    (stimuli := folder / "stimuli").mkdir(parents=True)
    entries = {}
    for name, edges_s in scenes.items():
        if edges_s is None:
            Image.new("RGB", size, "blue").save(path := stimuli / f"{name}.png")
            image = SceneImage(file=path.name, sha256=sha256(path))
        else:
            path = stimuli / f"{name}.mp4"
            if callable(edges_s):
                edges_s(path)
            else:
                frames = (numbered_frame(number, size) for number in range(len(edges_s) - 1))
                write_clip(path, frames, edges_s[:-1], edges_s[-1])
            image = clip_image(path)
        height, width = read_timing(path).shape if image.clip else size[::-1]
        entries[name] = Scene(
            source="test", images={"rgb": image}, width_px=width, height_px=height
        )
    write_scenes(stimuli, entries)
    task = {"cross_s": 0.1} if task is None else task
    protocol = {
        "format": 2,
        "screen": SCREEN | (screen or {}),
        "calibration": {"points": [[0.5, 0.5]], "validation_points": [[0.5, 0.5]]},
        "tasks": {"watch": {"shuffle": False, **task}},
        **({"subsets": {"all": {"scenes": list(scenes)}}} if listed else {}),
        **settings,
    }
    (folder / "protocol.yaml").write_text(yaml.safe_dump(protocol, sort_keys=False))
    return Study.open(folder)
