"""A small imported study with files of the user's own in it, and a way to compare folders."""

import os

import numpy as np
import pandas as pd
from PIL import Image

from gazelab.files import sha256

SCREEN = "--screen-px", "200x150", "--screen-mm", "200x150", "--distance-mm", "600"


def photographs(folder, *names):
    folder.mkdir(exist_ok=True)
    for name in names:
        rng = np.random.default_rng(list(name.encode()))
        small = Image.fromarray(rng.integers(0, 256, (3, 4, 3), np.uint8))
        small.resize((200, 150), Image.Resampling.NEAREST).save(folder / f"{name}.png")
    return folder


def fixation_file(path, people, scenes):
    rows = []
    for who in people:
        for scene in scenes:
            rng = np.random.default_rng(list(f"{who} {scene}".encode()))
            start_ms = 1000 * sum(scene.encode())
            for n, (x, y) in enumerate(rng.uniform(10, 140, (5, 2)).round(1)):
                rows.append((who, f"{scene}.png", start_ms + 300 * n, 270, x, y))
    columns = "participant", "stimulus", "onset_ms", "duration_ms", "x_px", "y_px"
    pd.DataFrame(rows, columns=columns).to_csv(path, index=False)
    return path


def importing(study, people, scenes, file=None):
    """The arguments of an import of these people's gaze. Its inputs lie beside the study."""
    file = fixation_file(file or study.parent / f"{'-'.join(scenes)}.csv", people, scenes)
    return "import", study, file, "--images", photographs(study.parent / "photos", *scenes), *SCREEN


def plant(study, *names):
    """Write files of the user's own, and give their paths with their contents."""
    planted = {study / name: f"mine: {name}".encode() for name in names}
    for path, content in planted.items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    return planted


def intact(planted):
    return all(path.is_file() and path.read_bytes() == text for path, text in planted.items())


def state(folder):
    """Every file's hash and every folder, through links, but for the caches and the locks."""
    found = {}
    for parent, inner, files in os.walk(folder, followlinks=True):
        inner[:] = [name for name in inner if name not in (".cache", ".locks")]
        here = folder / parent
        found |= {str((here / name).relative_to(folder)): None for name in inner}
        found |= {str((here / name).relative_to(folder)): sha256(here / name) for name in files}
    return found


def traces(folder, text):
    """The paths below a folder that have the text in their name or their content."""
    paths = sorted(folder.rglob("*"))
    return [p for p in paths if text in p.name or (p.is_file() and text.encode() in p.read_bytes())]
