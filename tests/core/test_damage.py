"""Whatever a file or an option holds, a command succeeds, or explains itself and loses nothing.

To explore further than the usual few seeds, set GAZELAB_DAMAGE_SEEDS to a larger number.
"""

import os
import shutil
import sys
from pathlib import Path
from random import Random

import click
import cv2
import faery
import numpy as np
import pytest
import yaml
from click.testing import CliRunner
from PIL import Image

from gazelab.analysis import analyze
from gazelab.analysis.importing import import_recordings
from gazelab.cli import main
from gazelab.experiment.simulate import simulate
from gazelab.session.info import read_info, write_info
from gazelab.stimuli.areas import Area
from gazelab.stimuli.scenes import write_scenes
from gazelab.store.journal import DUE_FILE, JOURNAL_FILE, Journal, Rename
from gazelab.study import Study
from tests.core.damage import NUMBERS, TEXTS, damage_file
from tests.studies import make_study, vehicles

SEEDS = range(int(os.environ.get("GAZELAB_DAMAGE_SEEDS", 12)))
DESIGN = """
screen: {width_px: 320, height_px: 180, width_mm: 528, height_mm: 297, distance_mm: 700}
tasks:
  free_viewing: {duration_s: 0.8, cross_s: 0.2}
  counting: {duration_s: 0.8, cross_s: 0.2, response: count}
subsets:
  R: {modality: rgb, scenes: [s01]}
  E: {modality: event, scenes: [s02]}
groups:
  A: {free_viewing: [R], counting: [E]}
  B: {free_viewing: [E], counting: [R]}
models:
  centre: {kind: centre-bias}
  marked: {kind: boxes, path: boxes.csv, source: a test, min_confidence: 0.5, labels: [car]}
comparisons:
  tasks:
    a: {task: counting, modality: rgb}
    b: {task: free_viewing, modality: rgb}
    published: {ssim: 0.7, cc: 0.5, iou: 0.1, sim: 0.1, kls: 0.9}
  centre: {a: {task: counting, modality: rgb}, b: {model: centre, modality: rgb}}
  marked: {a: {task: counting, modality: rgb}, b: {model: marked, modality: rgb}}
contrasts:
  claim: {higher: tasks, lower: centre}
"""
BOXES = "scene,left_px,top_px,width_px,height_px,label,confidence\ns01,9,9,20,15,car,0.9\n"
READING = [
    "check study --files-only",
    "status study",
    "stimuli list study",
    "stimuli sheet study",
    "simulate study --participants 1",
    "analyze study --quick",
]
OF_SESSIONS = [*READING[:2], "analyze study --quick", "export study --bids bids"]
FILES = {
    "protocol.yaml": [*READING, "stimuli fill study s02 s01"],
    "stimuli/scenes.yaml": [*READING, "stimuli boxes study study/boxes.csv --replace"],
    "boxes.csv": [
        "analyze study --quick",
        "areas study study/boxes.csv --replace",
        "stimuli boxes study study/boxes.csv --replace",
    ],
    "sessions/sim01/protocol.yaml": OF_SESSIONS,
    "sessions/sim01/session.json": [*OF_SESSIONS, "participant withdraw study sim01 --yes"],
    "sessions/sim01/events.jsonl": [*OF_SESSIONS, "fixations study/sessions/sim01"],
    "sessions/sim01/gaze.tsv": [*OF_SESSIONS, "fixations study/sessions/sim01"],
    "results/.gazelab-files.json": ["stimuli sheet study", "analyze study --quick"],
    "sessions/ready/session.json": [*OF_SESSIONS, "participant rename study ready other"],
    "sessions/ready/fixations.tsv": [*OF_SESSIONS, "fixations study/sessions/ready"],
}


def write_study(folder):
    """Two scenes, every setting and shape of area, a simulated session and an imported one."""
    study = make_study(folder, size=(64, 48), edit=lambda p: p.update(yaml.safe_load(DESIGN)))
    settings = study.protocol.model_dump(mode="json")
    settings["analysis"]["statistics"]["resamples"] = 0
    study.protocol_file.write_text(yaml.safe_dump(settings, sort_keys=False), "utf-8")
    (folder / "boxes.csv").write_text(BOXES)
    for path in study.stimuli_folder.glob("*.png"):
        if path.name[:3] not in ("s01", "s02"):
            path.unlink()
    Image.linear_gradient("L").resize((64, 48)).save(study.stimuli_folder / "mask.png")
    areas = {
        "sign": Area(rectangle=vehicles(study.scenes["s02"])[0]),
        "road": Area(polygon_px=[(0, 48), (30, 20), (64, 48)]),
        "low": Area(mask="mask.png"),
    }
    marked = study.scenes["s01"].model_copy(update={"areas": areas})
    write_scenes(study.stimuli_folder, {"s01": marked, "s02": study.scenes["s02"]})
    simulate(Study.open(folder), 1)
    runs = ("s01_rgb", "counting", 600), ("s02_event", "free_viewing", 650)
    for image, task, distance_mm in runs:
        rows = "".join(f"ready,{image},{400 * n},300,{90 + 40 * n},90\n" for n in range(3))
        table = folder.parent / "ready.csv"
        table.write_text("participant,stimulus,onset_ms,duration_ms,x_px,y_px\n" + rows)
        hints = {"task": task, "group": "B", "placement": "fit", "distance_mm": distance_mm}
        import_recordings(folder, [table], **hints)
    info = read_info(ready := folder / "sessions" / "ready")
    write_info(ready, info.model_copy(update={"source": "simulated"}))  # To be analysed together.
    analyze(folder, quick=True)


def write_sources(folder):
    """Something of each kind that a command brings in."""
    for name in ("photos", "frames", "empty"):
        (folder / name).mkdir()
    noise = np.random.default_rng(0).integers(0, 256, (8, 48, 64, 3), np.uint8)
    for number, name in enumerate(("photos/a", "photos/b", "frames/a", "frames/b")):
        Image.fromarray(noise[number, ..., 0]).save(folder / f"{name}.png")
    video = cv2.VideoWriter(str(folder / "a.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 4, (64, 48))
    for frame in noise:
        video.write(frame)
    video.release()
    events = np.zeros(200, faery.EVENTS_DTYPE)
    events["t"] = np.arange(200) * 10_000
    faery.events_stream_from_array(events, dimensions=(64, 48)).to_file(folder / "a.aedat4")
    rows = (f"P1,a.png,{10 * n},{100 + n // 30 * 40},90\n" for n in range(90))
    (folder / "gaze.csv").write_text("participant,stimulus,time_ms,x_px,y_px\n" + "".join(rows))


def leave_a_change_undone(study):
    """As a command does that is killed, on the computer that the study was copied from."""
    (draft := study / ".draft-of-change-1").mkdir()
    (draft / "new.txt").write_text("new")
    Journal(study, [draft], [Rename(draft / "new.txt", study / "new.txt")], {draft}).save()
    (study / JOURNAL_FILE).rename(study / DUE_FILE)


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    folder = tmp_path_factory.mktemp("originals")
    write_study(folder / "study")
    write_sources(folder)
    return folder


@pytest.fixture
def fresh(originals, tmp_path, monkeypatch):
    """Start again from whole files, in a folder from which even `..` leads only to the test's."""
    for library in ("tobii_research", "psychopy"):  # No search for trackers, and no window.
        monkeypatch.setitem(sys.modules, library, None)
    monkeypatch.setattr("gazelab.app.server.Server.wait", lambda server: None)  # Or it never ends.
    monkeypatch.setattr("webbrowser.open", lambda address: True)

    def start():
        monkeypatch.chdir(tmp_path)
        shutil.rmtree("above", ignore_errors=True)
        monkeypatch.chdir(shutil.copytree(originals, tmp_path / "above" / "here"))

    return start


def kept_files():
    paths = (path for path in Path().rglob("*") if path.is_file() and "results" not in path.parts)
    return {path: path.read_bytes() for path in paths}


def run(words):
    """Whether the command succeeded. Any exception but a message to the user fails the test."""
    before = kept_files()
    result = CliRunner().invoke(main, words, input="", catch_exceptions=False)
    if result.exit_code:
        assert "Error: " in result.output or "Aborted" in result.output
        assert before.items() <= kept_files().items()
    return not result.exit_code


@pytest.mark.parametrize("file", FILES)
def test_the_commands_work_before_any_damage(fresh, gazelab, file):
    fresh()
    for line in FILES[file]:
        gazelab(*line.split())


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("file", FILES)
def test_a_damaged_file_is_used_or_explained(fresh, file, seed):
    fresh()
    damage_file(Random(f"{file} {seed}"), Path("study", file))
    for line in FILES[file]:
        run(line.split())


@pytest.mark.parametrize("seed", SEEDS)
def test_a_damaged_journal_is_used_or_explained(fresh, seed):
    fresh()
    before = kept_files()
    leave_a_change_undone(study := Path("study").resolve())
    damage_file(Random(seed), study / DUE_FILE)
    CliRunner().invoke(main, ["status", "study"], catch_exceptions=False)
    assert before.items() <= kept_files().items()


def commands_of(group, path=()):
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from commands_of(command, (*path, name))
        else:
            yield " ".join((*path, name)), command


COMMANDS = dict(commands_of(main))
SCREEN = {"screen_px": "320x180", "screen_mm": "528x297", "distance_mm": "700"}
USUAL = {
    "stimuli photos": {"sources": "photos"},
    "stimuli images": {"sources": "photos", "modality": "rgb", "no_fill": True},
    "stimuli pairs": {"rgb_source": "photos", "event_source": "frames"},
    "stimuli dsec": {"download": "empty"},
    "stimuli clips": {"sources": "a.avi", "modality": "rgb", "no_fill": True},
    "stimuli video": {"sources": "a.avi"},
    "stimuli events": {"sources": "a.aedat4", "no_fill": True},
    "stimuli boxes": {"file": "study/boxes.csv", "replace": True},
    "areas": {"files": "study/boxes.csv", "replace": True},
    "run": {"participant": "P01", "unattended": True},
    "simulate": {"participants": "1"},
    "participant exclude": {"name": "sim01", "reason": "a pilot"},
    "participant include": {"name": "sim01"},
    "participant rename": {"name": "sim01", "new_id": "other"},
    "participant withdraw": {"name": "sim01", "yes": True},
    "import": {
        "study": "new",
        "files": "gaze.csv",
        "images": "photos",
        "placement": "fit",
        **SCREEN,
    },
    "fixations": {"file": "gaze.csv", **SCREEN},
    "export": {"bids": "bids"},
    "export-video": {"scenes": "s01", "task": "counting"},
    "analyze": {"quick": True},
    "power": {"effect": "Counting draws the gaze to vehicles", "difference": "5", "sd": "10"},
    "compare": {"a": "photos/a.png", "b": "photos/b.png"},
}
"""The values with which a command gets to work. Any other parameter starts from its default."""
FIXED = {"tracker": "simulated", "files_only": True, "lab": False}
"""Any other value would search the network for a tracker."""
NO_NEW_FOLDER = ["gaze.csv", "gaze.csv/a", "study", "a" * 300]
PATHS = [
    *(*NO_NEW_FOLDER, "", "..", "empty", "é/a", "\udcff", "photos", "photos/a.png", "a.avi"),
    *("study/protocol.yaml", "study/stimuli", "study/sessions/sim01"),
]


def odd_value(random, parameter, name):
    if getattr(parameter, "is_flag", False):
        return random.random() < 0.5
    if isinstance(parameter.type, click.Path):  # Drawing the built-in scenes takes seconds.
        return random.choice(NO_NEW_FOLDER if name in ("demo", "init") else PATHS)
    if isinstance(parameter.type, click.Choice):
        return random.choice([*map(str, parameter.type.choices), ""]).upper()
    if parameter.type.name != "text":
        return random.choice(NUMBERS)
    numbers, text = random.choices(NUMBERS + ("100", "1080") * 4, k=4), random.choice(TEXTS)
    joined = ["x".join(numbers[:2]), ",".join(numbers), f"a:{numbers[0]}"]
    pairs = [f"{key}={value}" for key in ("x", "age", "a.png", "") for value in (text, numbers[0])]
    by_hint = joined[:1] * 8 if "x" in (parameter.metavar or "") else []
    undecodable = ["\udcff"]  # How Python passes on a byte that is not UTF-8.
    return random.choice([text, text, *by_hint, *joined, *random.sample(pairs, 2), *undecodable])


def command_line(name, changes):
    """Values are tied to their options, and follow `--`, so none can turn into another option."""
    values = {"study": "study", **USUAL.get(name, {}), **changes, **FIXED}
    options, arguments = [], []
    for parameter in COMMANDS[name].params:
        value = values.get(parameter.name, False)
        if value is False:
            continue
        if isinstance(parameter, click.Argument):
            arguments.append(value)
        else:
            options += [parameter.opts[0]] + [value] * parameter.nargs * (value is not True)
    return [*name.split(), *options, "--", *arguments]


@pytest.mark.parametrize("name", COMMANDS)
def test_each_command_has_a_usual_line_that_gets_to_work(fresh, name):
    fresh()
    needs_more = name in ("demo", "init", "stimuli dsec", "run", "calibrate", "power")
    assert run(command_line(name, {})) != needs_more


@pytest.mark.parametrize(
    ("name", "parameter"),
    [
        pytest.param(name, parameter, id=f"{name} {parameter.name}")
        for name, command in COMMANDS.items()
        for parameter in command.params
        if parameter.name not in FIXED
    ],
)
def test_an_odd_option_is_used_or_explained(fresh, name, parameter):
    random = Random(f"{name} {parameter.name}")
    for value in dict.fromkeys(odd_value(random, parameter, name) for _ in SEEDS[::4]):
        fresh()
        run(command_line(name, {parameter.name: value}))
