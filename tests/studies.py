"""Small studies for tests, made without the demo's slower scene generator."""

from collections import namedtuple
from dataclasses import asdict

import numpy as np
from PIL import Image, ImageDraw

from gazelab.files import sha256
from gazelab.protocols.schedule import planned_trials, scheduled_trials
from gazelab.protocols.templates import template_tables, template_text
from gazelab.protocols.yaml.edit import editing
from gazelab.session.columns import write_columns
from gazelab.session.events import event_line
from gazelab.session.folder import new_session
from gazelab.session.info import Device, SessionInfo
from gazelab.stimuli.areas.shapes import Box
from gazelab.stimuli.scenes import Scene, SceneImage, write_scenes
from gazelab.study import Study

Seen = namedtuple("Seen", "scene modality task")


def make_study(folder, template="paper", size=(160, 120), edit=None):
    """A template's study on 20 plain scenes with one box each. `edit` changes the protocol."""
    (folder / "stimuli").mkdir(parents=True)
    (folder / "protocol.yaml").write_text(template_text(template), encoding="utf-8")
    for name, text in template_tables(template).items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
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
            source="test", width_px=width, height_px=height, images=images
        ).with_boxes("vehicles", [box.labelled("vehicle")])
    write_scenes(folder / "stimuli", scenes)
    if edit:
        with editing(folder / "protocol.yaml") as protocol:
            edit(protocol)
    return Study.open(folder)


def vehicles(scene):
    """The boxes of a scene's vehicles, or None where they are not marked."""
    areas = scene.tagged("vehicles")
    return None if areas is None else tuple(area.rectangle for area in areas.values())


def seen_by(protocol, group, seed=None):
    """A group's images with their tasks: as listed or, with a seed, as one person gets them."""
    trials = planned_trials(protocol, group)
    trials = trials if seed is None else scheduled_trials(protocol, group, seed)
    return [Seen(*image, trial.task) for trial in trials for image in trial.images]


def add_session(study, participant, group, looks, *, sampled=False, **info):
    """Write a session in which `looks(cell)` gives rows of x_px, y_px (in the scene), duration_s.

    It holds those fixations as they are or, if `sampled`, noiseless 100 Hz samples that start on
    the fixation cross and move to the first look 0.2 s after each onset. NaN is lost.
    """
    cells = seen_by(study.protocol, group)
    settings = {
        "source": "human",
        "status": "complete",
        "screen": study.protocol.screen.geometry,
        "device": Device(model="test", rate_hz=100),
        "stimulus_hashes": study.stimulus_hashes(cell[:2] for cell in cells),
    }
    info = SessionInfo(participant=participant, group=group, **settings | info)
    screen, lines, rows, now_us = info.screen, [], [], 1_000_000
    for number, cell in enumerate(cells, 1):
        shape = study.scenes[cell.scene].shape
        rect = screen.place(shape)
        if sampled:
            rows.append((now_us, 1_200_000, screen.width_px / 2, screen.height_px / 2))
        now_us += 1_000_000
        onset = {"trial": number, **cell._asdict(), "rect": asdict(rect)}
        lines.append(event_line(1, now_us, "onset", **onset))
        now_us += 200_000 if sampled else 1  # A look that begins with the image is the cross's.
        for x_px, y_px, duration_s in looks(cell):
            rows.append((now_us, round(duration_s * 1e6), *rect.to_screen_px(x_px, y_px, shape)))
            now_us += rows[-1][1]
        lines.append(event_line(1, now_us, "offset", trial=number))
    onset_us, duration_us, x_px, y_px = map(np.array, zip(*rows, strict=True))
    with new_session(study.sessions_folder, info, study.protocol_file) as folder:
        (folder / "events.jsonl").write_text("".join(lines), encoding="utf-8")
        if sampled:
            time_us = np.arange(onset_us[0], now_us, 10_000)
            look = np.searchsorted(onset_us, time_us, "right") - 1
            name, columns = "gaze.tsv", {"system_time_us": time_us}
            columns["left_x_norm"] = x_px[look] / screen.width_px
            columns["left_y_norm"] = y_px[look] / screen.height_px
        else:
            name = "fixations.tsv"
            columns = {"onset_us": onset_us, "duration_us": duration_us, "x_px": x_px, "y_px": y_px}
        run = np.ones(len(next(iter(columns.values()))), int)
        write_columns(folder / name, {"run": run, **columns})
    return study.sessions_folder / participant
