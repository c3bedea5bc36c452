"""Small studies for tests, made without the demo's slower scene generator."""

from PIL import Image, ImageDraw

from gazelab.files import sha256
from gazelab.protocols.edit import editing
from gazelab.protocols.templates import template_text
from gazelab.stimuli.scenes import Box, Scene, SceneImage, write_scenes
from gazelab.study import Study


def make_study(folder, template="paper", size=(160, 120), edit=None):
    """A template's study on 20 plain scenes with one box each. `edit` changes the protocol."""
    (folder / "stimuli").mkdir(parents=True)
    (folder / "protocol.yaml").write_text(template_text(template), encoding="utf-8")
    width, height = size
    scenes = {}
    for number in range(20):
        name, images = f"s{number + 1:02}", {}
        left, top = width * (1 + number % 5) // 7, height * (1 + number // 5) // 6
        box = Box(left_px=left, top_px=top, width_px=width // 7, height_px=height // 6)
        for modality, background in (("rgb", "olive"), ("event", "white")):
            image = Image.new("RGB", size, background)
            corners = left, top, left + box.width_px - 1, top + box.height_px - 1
            ImageDraw.Draw(image).rectangle(corners, "blue")
            image.save(path := folder / "stimuli" / f"{name}_{modality}.png")
            images[modality] = SceneImage(file=path.name, sha256=sha256(path))
        scenes[name] = Scene(
            source="test", width_px=width, height_px=height, images=images, vehicles=(box,)
        )
    write_scenes(folder / "stimuli", scenes)
    if edit:
        with editing(folder / "protocol.yaml") as protocol:
            edit(protocol)
    return Study.open(folder)
