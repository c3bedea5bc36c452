"""Small studies that between them take every path through the report."""

import base64
import gzip
import json
import re
from html.parser import HTMLParser

import numpy as np
from PIL import Image

from gazelab.files import sha256
from gazelab.protocols.yaml.edit import editing
from gazelab.session.info import Device
from gazelab.stimuli.areas import Area
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.scenes import SceneImage, write_scenes
from gazelab.study import Study
from tests.studies import add_session, make_study

MARKUP = "</script><img src=x onerror=\"document.title='ran'\"><!--{{7*7}}"
LATEX = r"[1] \input{x} $^$ 5% & a_b #1 ~--"
FORMULA = "=1+1"
SERIAL = "TPNA1-SECRET"
SCENES = ["s01", "s02", "s03"]


def looks_at_spots(seed, shapes):
    """Each task has its own spot in each scene, whatever the modality."""
    rng = np.random.default_rng(seed)

    def looks(cell):
        spot = 0.2 + 0.3 * SCENES.index(cell.scene), 0.25 if cell.task == "counting" else 0.75
        spread = 0.015 if cell.task == "counting" else 0.08
        at = rng.normal(spot, spread, (6, 2)).clip(0.02, 0.98) * shapes[cell.scene][::-1]
        return np.column_stack([at, rng.uniform(0.2, 0.4, 6)])

    return looks


def add_viewers(study, count, **info):
    groups = list(study.protocol.groups)
    shapes = {name: scene.shape for name, scene in study.scenes.items()}
    for n in range(count):
        add_session(study, f"p{n}", groups[n % len(groups)], looks_at_spots(n, shapes), **info)
    return study


def free_viewing(folder, viewers=3, scenes=SCENES, comparisons=True, **analysis):
    """Fixations without samples, of people, on real images."""

    def edit(protocol):
        protocol["subsets"]["pictures"]["scenes"] = list(scenes)
        protocol["analysis"].update({"statistics": {"resamples": 19}} | analysis)
        centre = protocol["comparisons"]["Viewers vs centre bias"]
        protocol["comparisons"] = {"Centré, 中心 🚗": centre}  # Signs that the figures' font lacks.
        if not comparisons:
            del protocol["comparisons"]

    return add_viewers(make_study(folder, "free-viewing", edit=edit), viewers)


def everything(folder):
    """Two tasks and modalities, mixed sizes, areas, exclusions, and awkward names throughout."""
    scenes = dict(make_study(folder, "free-viewing").scenes)
    stimuli = folder / "stimuli"
    Image.new("RGB", (90, 140), "teal").save(stimuli / "tall.png")
    tall = SceneImage(file="tall.png", sha256=sha256(stimuli / "tall.png"), simulated=True)
    mask = Image.new("L", (90, 140))
    mask.paste(255, (10, 20, 40, 60))
    mask.save(stimuli / "mask.png")
    areas = {
        MARKUP: Area(rectangle=Box(left_px=50, top_px=70, width_px=30, height_px=60)),
        "wedge": Area(polygon_px=((0, 0), (40, 0), (0, 40))),
        "painted": Area(mask="mask.png"),
    }
    changes = {"width_px": 90, "height_px": 140, "marked": (), "areas": areas}
    scenes["s03"] = scenes["s03"].model_copy(
        update=changes | {"images": {"rgb": tall, "event": tall}}
    )
    write_scenes(stimuli, scenes)
    rows = "".join(f"{scene},20,20,40,30\n" for scene in SCENES)
    (folder / "boxes.csv").write_text(f"scene,left_px,top_px,width_px,height_px\n{rows}")

    def side(task, modality):
        return {"task": task, "modality": modality}

    with editing(folder / "protocol.yaml") as protocol:
        protocol["title"] = MARKUP
        protocol["questions"]["remark"] = {"text": "Remark", "kind": "text"}
        protocol["tasks"] = {
            LATEX: {"duration_s": 2, "instructions": MARKUP},
            "counting": {"duration_s": 2, "response": "count"},
        }
        protocol["subsets"] = {m: {"modality": m, "scenes": list(SCENES)} for m in ("rgb", "event")}
        protocol["groups"] = {
            MARKUP: {LATEX: ["rgb"], "counting": ["event"]},
            FORMULA: {LATEX: ["event"], "counting": ["rgb"]},
        }
        protocol["allow_repeated_scenes"] = True
        protocol["analysis"]["statistics"]["resamples"] = 99
        protocol["models"] = {
            "rvt": {"kind": "boxes", "path": "boxes.csv", "source": "$YOLO_$ <b>"},
            "absent": {"kind": "folder", "path": "maps"},
        }
        published = {"ssim": 0.7628, "cc": 0.5048, "iou": 0.16, "sim": 0.0321, "kls": 0.9968}
        protocol["comparisons"] = {
            MARKUP: {"a": side(LATEX, "rgb"), "b": side("counting", "rgb"), "published": published},
            LATEX: {"a": side("counting", "rgb"), "b": side("counting", "event")},
            FORMULA: {"a": {"model": "rvt", "modality": "rgb"}, "b": side(LATEX, "rgb")},
            "Missing": {"a": side(LATEX, "rgb"), "b": {"model": "absent", "modality": "rgb"}},
        }
        protocol["contrasts"] = {
            MARKUP: {"higher": LATEX, "lower": MARKUP},
            "Reversed": {"higher": MARKUP, "lower": LATEX},
            "Untestable": {"higher": "Missing", "lower": LATEX},
        }
        by_task = {"area": "vehicles", "by": "task", "levels": [LATEX, "counting"]}
        dwell = {"measure": "dwell_s", **by_task, "item": "none"}
        protocol["effects"] = {
            MARKUP: dwell,
            LATEX: {"measure": "mean_fixation_s", "by": "group", "levels": [MARKUP, FORMULA]},
            "Too few scenes": {"measure": "first_fixation_s", **by_task},
            "Interaction": dwell | {"interaction": {"by": "modality", "levels": ["rgb", "event"]}},
        }
        protocol["reporting"] = {
            "lighting": MARKUP,
            "head_rest": "no",
            "published_in": "An earlier paper",
            "abbreviations": {"XY": LATEX},
        }
    study = Study.open(folder)
    shapes = {name: scene.shape for name, scene in study.scenes.items()}
    info = {"source": "simulated", "device": Device(model="Nano", rate_hz=100, serial=SERIAL)}
    for n in range(12):
        answers = {"age": str(20 + n), "glasses": "no" if n else "yes", "remark": "confidential"}
        group, looks = (MARKUP, FORMULA)[n % 2], looks_at_spots(n, shapes)
        add_session(study, f"p{n}", group, looks, sampled=True, answers=answers, **info)
    add_session(study, "away", MARKUP, looks, sampled=True, excluded=MARKUP, **info)

    def loses_one(cell):
        return looks(cell) * ((np.nan, np.nan, 1) if cell[:2] == ("s02", "event") else 1)

    add_session(study, "blinker", MARKUP, loses_one, sampled=True, **info)
    return study


class Page(HTMLParser):
    """A report's elements and the text that a reader sees."""

    def __init__(self, results):
        super().__init__()
        self.source = (results.folder / "report.html").read_text(encoding="utf-8")
        self.elements, self._parts = [], []
        self.feed(self.source)
        lines = re.search('id="scene-lines">(.*?)<', self.source)[1]
        self._scenes = gzip.decompress(base64.b64decode(lines)).decode()
        self.source += self._scenes  # Whatever must not be in the page must not be in there.
        self.text = " ".join("".join(self._parts).split())

    def handle_starttag(self, tag, attributes):
        self.elements.append((tag, dict(attributes)))

    def handle_data(self, data):
        if self.cdata_elem not in ("script", "style"):
            self._parts.append(data)

    def scene(self, index):
        def resolved(value):
            if "embedded" not in value:
                return value
            return re.search(f'id="embedded-{value["embedded"]}">(.*?)<', self.source)[1]

        return json.loads(self._scenes.split("\n")[index], object_hook=resolved)
