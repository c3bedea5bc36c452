"""`gazelab analyze` on a large experiment with areas, responses and the pupil, from a cold start.

python -m benchmarks.large_experiment FOLDER [--participants 100] [--trials 200]

Each trial has a scene of its own, which is one of the 20 built-in pictures in a new file. Two
participants are simulated. The others are copies of them, each with other reaction times, another
error of gaze, another pupil, and the names of each picture shuffled. So the work is that of a
real study, but its results mean nothing. The study stays in FOLDER, and a later run uses it again.
"""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import click
import numpy as np
import pyarrow as pa
from pyarrow import csv

from benchmarks.commands import cost_of
from gazelab.experiment.simulate import simulate
from gazelab.files import sha256
from gazelab.new_study import create_study
from gazelab.protocols.yaml.edit import editing
from gazelab.session.info import read_info, write_info
from gazelab.stimuli.demo import COUNT
from gazelab.stimuli.scenes import write_scenes
from gazelab.study import Study

_BY_LOAD = {"by": "load", "levels": ["high", "low"]}
_ON_VEHICLES = {"area": "vehicles", **_BY_LOAD}
EFFECTS = {
    "Dwell": {"measure": "dwell_percent", **_ON_VEHICLES},
    "Dwell, by group": {
        "measure": "dwell_s",
        "interaction": {"by": "group", "levels": ["A", "B"]},
        "align": "response",
        **_ON_VEHICLES,
    },
    "Reaction time": {"measure": "rt_s", "where": {"correct": "yes"}, **_BY_LOAD},
    "Accuracy": {"measure": "correct", **_BY_LOAD},
    "Pupil": {"measure": "pupil_change", **_BY_LOAD},
}
_PLANTED = {"rt_s": 0.2, "pupil_mm": 0.1, "area": "vehicles", "looks": 0.2}


def design(folder: Path, trials: int) -> Study:
    """The search template with so many scenes, and with effects of a variable `load`."""
    study = create_study(folder, "search")
    pictures = list(study.scenes.items())
    scenes = {}
    for number in range(trials):
        name, scene = pictures[number % COUNT]
        image, path = scene.images["rgb"], study.stimuli_folder / f"{name}-{number}.jpg"
        # What follows a JPEG's end changes only its hash, so that no cache knows it.
        path.write_bytes(study.image_path(name, "rgb").read_bytes() + str(number).encode())
        own = image.revised(file=path.name, sha256=sha256(path))
        scenes[path.stem] = scene.revised(images={"rgb": own})
    write_scenes(study.stimuli_folder, scenes)
    rng, rows = np.random.default_rng(0), ["scene,target,presence,load"]
    for name, load in zip(scenes, rng.permutation(trials) % 2, strict=True):
        rows.append(f"{name},bus,{rng.choice(['present', 'absent'])},{('low', 'high')[load]}")
    (folder / "trials" / "search.csv").write_text("\n".join(rows), encoding="utf-8")
    with editing(study.protocol_file) as protocol:
        protocol["effects"] = json.loads(json.dumps(EFFECTS))  # Without YAML's anchors.
        protocol["simulation"]["effects"] = {"Load": {"where": {"load": "high"}, **_PLANTED}}
        protocol["analysis"]["pupil"]["window_s"] = [0.3, 1.5]
        del protocol["tasks"]["search"]["max_in_a_row"]
    return Study.open(folder)


def add_copies(original: Path, names: list[str], rng: np.random.Generator) -> None:
    """Sessions beside a simulated one, which differ from it in all that is measured."""
    info = read_info(original)
    events = [json.loads(line) for line in (original / "events.jsonl").read_bytes().splitlines()]
    with (original / "gaze.tsv").open(encoding="utf-8") as file:
        as_text = dict.fromkeys(file.readline().split(), pa.string())
    table = csv.read_csv(
        original / "gaze.tsv",
        parse_options=csv.ParseOptions(delimiter="\t"),
        convert_options=csv.ConvertOptions(column_types=as_text),
    )
    moved = {
        name: table[name].cast(pa.float64()).to_numpy()
        for name in as_text
        if name.endswith(("_x_norm", "_pupil_mm"))
    }
    for name in names:
        (folder := original.with_name(name)).mkdir()
        for path in original.iterdir():
            if path.name not in ("gaze.tsv", "events.jsonl"):
                shutil.copy(path, folder)
        write_info(folder, info.revised(participant=name))
        scenes = _shuffled(list(info.stimulus_hashes), rng)
        lines = (json.dumps(_changed(event, scenes, rng)) + "\n" for event in events)
        (folder / "events.jsonl").write_text("".join(lines), encoding="utf-8")
        phase = np.arange(len(table)) / rng.uniform(50, 100)
        wave, copy = np.sin(phase + rng.uniform(0, 6)), table
        for column, values in moved.items():
            size, digits = (0.005, 5) if column.endswith("_norm") else (0.1, 2)
            changed = pa.array((values + size * wave).round(digits))
            copy = copy.set_column(copy.column_names.index(column), column, changed)
        with (folder / "gaze.tsv").open("wb") as written:
            written.write("\t".join(as_text).encode() + b"\n")
            options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
            csv.write_csv(copy, written, options)


def _shuffled(scenes: list[str], rng: np.random.Generator) -> dict[str, str]:
    """For each scene, one with the same picture."""
    shuffled = sorted(scenes, key=lambda name: (name.split("-")[0], rng.random()))
    return dict(zip(sorted(scenes), shuffled, strict=True))


def _changed(event: Any, scenes: Mapping[str, str], rng: np.random.Generator) -> Any:
    if event["event"] == "onset":
        named = {"scene": scenes[event["scene"]]}
        return event | named | {"variables": event["variables"] | named}
    if event["event"] == "response" and event.get("rt_us"):
        sooner_us = int(event["rt_us"] * rng.uniform(0, 0.2))
        return event | {name: event[name] - sooner_us for name in ("time_us", "rt_us")}
    return event


@click.command()
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--participants", type=click.IntRange(8), default=100, show_default=True)
@click.option("--trials", type=click.IntRange(COUNT), default=200, show_default=True)
@click.option("--quick", is_flag=True, help="Time `analyze --quick`, which makes no report.")
@click.option("--only-build", is_flag=True, help="Make the study, and time nothing.")
def main(folder: Path, participants: int, trials: int, quick: bool, only_build: bool) -> None:
    study = folder / f"{participants}x{trials}"
    if not study.exists():
        shutil.rmtree(draft := folder / "unfinished", ignore_errors=True)
        originals = simulate(design(draft, trials), 2)
        names = [f"sim{number:02}" for number in range(3, participants + 1)]
        for number, original in enumerate(originals):
            add_copies(original, names[number::2], np.random.default_rng(number))
        draft.rename(study)
    if not only_build:
        shutil.rmtree(study / "results", ignore_errors=True)
        figures = cost_of("analyze", study, *["--quick"] * quick)
        click.echo(f"{participants} participants by {trials} trials (wall, CPU, memory): {figures}")


if __name__ == "__main__":
    main()
