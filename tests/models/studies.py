"""Studies with one model, named m."""

import numpy as np
from PIL import Image

from gazelab.analysis.models import run_model
from gazelab.files import sha256
from gazelab.protocols.yaml.edit import editing
from gazelab.stimuli.clips import EventClip
from gazelab.stimuli.scenes import Scene, SceneImage, write_scenes
from gazelab.study import Study


def with_model(study, **settings):
    with editing(study.protocol_file) as protocol:
        protocol["models"]["m"] = settings
    return Study.open(study.folder)


def with_scene(study, name, rgb, clip=None):
    """The study with a scene added or replaced. Both of its modalities show `rgb`."""
    Image.fromarray(np.asarray(rgb, np.uint8)).save(path := study.stimuli_folder / f"{name}.png")
    if clip:
        clip.save(path.with_suffix(".npz"))
    image = SceneImage(file=path.name, sha256=sha256(path), events=clip and f"{name}.npz")
    height, width = rgb.shape[:2]
    images = {"rgb": image, "event": image}
    scene = Scene(source="test", width_px=width, height_px=height, images=images)
    write_scenes(study.stimuli_folder, {**study.scenes, name: scene})
    return Study.open(study.folder)


def one_map(study, scene="s01", modality="rgb", **options):
    run = run_model(study, "m", modality, [scene], **options)
    assert run.unavailable is None
    return run.maps[scene]


def edges(boxes):
    return np.array(
        [(b.left_px, b.top_px, b.left_px + b.width_px, b.top_px + b.height_px) for b in boxes]
    )


def clip_of(events, sensor_shape=(120, 160), end_us=50_000, grid_px=None):
    """A clip from rows of time, x, y and polarity."""
    t_us, x, y, p = np.array(sorted(events), np.int64).reshape(-1, 4).T
    x, y, p = x.astype(np.uint16), y.astype(np.uint16), p.astype(np.uint8)
    return EventClip(x, y, t_us, p, sensor_shape, end_us, grid_px)
