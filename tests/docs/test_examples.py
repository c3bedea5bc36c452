"""The manual's examples run, each in a new folder with small versions of the files it names."""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import click
import pandas as pd
import pytest
import yaml

from gazelab import new_study
from gazelab.analysis.bids import export_bids
from gazelab.cli import main
from gazelab.experiment.simulate import simulate
from gazelab.protocols.templates import template_text
from gazelab.stimuli.demo import write_demo_clips
from gazelab.stimuli.scenes import read_scenes
from gazelab.study import Study
from tests.docs.pages import EXAMPLES, FENCE, PAGES, ROOT, blocks
from tests.readers.eyelink_files import asc, trial
from tests.readers.recordings import pictures, pro_lab, samples, saved
from tests.stimuli.fake_dsec import Rig, write_sequence
from tests.studies import make_study
from tests.videos import numbered_clip

SHELL = "console", "sh"
PHOTOS = "a.png", "b.png", "c.png", "d.png"
TUTORIAL = "docs/tutorial.md"  # Each of its examples builds on the one before.
TESTED_ELSEWHERE = "docs/models.md", "docs/own-script.md"  # With PyTorch, and in a window.


def each(*languages):
    return distinct(
        (f"{page}-{number}", code)
        for page in EXAMPLES
        if page != TUTORIAL
        for number, code in enumerate(blocks(page, *languages), 1)
    )


def distinct(examples):
    names = {}
    for name, code in examples:
        names.setdefault(code, name)
    return [pytest.param(code, id=name) for code, name in names.items() if code]


@pytest.fixture(scope="module")
def recorded(tmp_path_factory):
    study = make_study(tmp_path_factory.mktemp("recorded"))
    simulate(study, 4)
    return study.folder


@pytest.fixture
def provide(recorded, tmp_path, monkeypatch, request):
    """Make the inputs that an example names and does not make itself."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "transformers", None)  # As without the models extra.
    monkeypatch.setattr(new_study, "write_demo_clips", partial(write_demo_clips, duration_s=0.5))

    def study(path):
        shutil.copytree(recorded, path)

    def photos(path):
        pictures(path, *PHOTOS, size=(320, 240))

    def videos(path):
        path.mkdir()
        numbered_clip(path / "drive.mp4", 100)

    def export(path):
        table = pro_lab(PHOTOS[:2])
        for eye, x_mm in (("left", 234), ("right", 294)):
            for axis, at_mm in zip("XYZ", (x_mm, 150, 650), strict=True):
                gaze_px = table.get(f"Gaze point {axis}")
                table[f"Eye position {eye} {axis} (DACSmm)"] = at_mm
                if gaze_px is not None:
                    table[f"Gaze point {eye} {axis}"] = gaze_px
                    table[f"Gaze point {eye} {axis} (DACSmm)"] = gaze_px * 0.275
        saved(path, table, sep="\t")

    def plain(path):
        pictures(Path("my-photos"), "street.png", size=(1024, 768))
        saved(path, samples([(200, 300), (800, 350), (500, 600)]).assign(stimulus="street.png"))

    def eyelink(path):
        said = [(300, "phase cue"), (1800, "phase end")]
        shown = ["!V IMGLOAD CENTER a.png 960 540"] if Path("pictures").exists() else []
        asc(path.parent, trial(5000, said, before=shown), name=path.name)

    def dsec(path):
        rig = Rig(request.getfixturevalue("data") / "dsec" / "cam_to_cam.yaml")
        events = [9, 9], [9, 9], [0, 7_000_000], [0, 1]
        write_sequence(path, "zurich_city_09_b", rig, frames=121, events=events)

    makers = {
        "my-study": study,
        "gazelab-demo": study,
        "my-photos": photos,
        "my-frames": photos,
        "my-videos": videos,
        "pictures": photos,
        "export.tsv": export,
        "p01.asc": eyelink,
        "samples.csv": plain,
        "areas.csv": lambda path: path.write_text(blocks("docs/areas.md", "csv")[0]),
        "path/to/DSEC": dsec,
        "dataset": lambda path: export_bids(recorded, path),
    }

    def provide(code):
        made = r'(gazelab (init|import) |--bids |import_recordings\("|export_bids\(.*, ")'
        for name, make in makers.items():
            if name in code and not re.search(made + name, code):
                make(Path(name))

    return provide


def test_every_block_is_of_a_kind_that_runs_or_is_no_program():
    found = {language for text in PAGES.values() for language, _ in FENCE.findall(text)}
    assert (
        {"console", "python", "yaml"} <= found <= {*SHELL, "python", "yaml", "csv", "latex", "text"}
    )


@pytest.mark.parametrize("code", each(*SHELL))
def test_commands(code, provide, gazelab, monkeypatch):
    provide(code)
    run_commands(code, gazelab, monkeypatch)


def run_commands(code, gazelab, monkeypatch):
    for line in filter(str.strip, code.replace("\\\n", " ").splitlines()):
        program, *words = shlex.split(line.partition(" > ")[0], comments=True)
        if program == "python":
            check_script(words, monkeypatch)
            continue
        assert program == "gazelab", line
        if words[0] in ("run", "calibrate", "open") or "--lab" in words:
            # These need a window, a tracker or a browser, so they are only parsed.
            main.commands[words[0]].make_context(words[0], words[1:], click.Context(main))
        else:
            assert gazelab(*words).output


def test_the_tutorial_finds_the_effect_that_it_plants(provide, gazelab, monkeypatch):
    first, *later = blocks(TUTORIAL, *SHELL)
    run_commands(first, gazelab, monkeypatch)
    Path("crossing/protocol.yaml").write_text(blocks(TUTORIAL, "yaml")[0], encoding="utf-8")
    [optional] = [code for code in later if "my-photos" in code]
    shutil.copytree("crossing", "own")
    pictures(Path("my-photos"), *(f"{n}.png" for n in range(12)), size=(320, 240))
    run_commands(optional.replace("crossing", "own"), gazelab, monkeypatch)
    assert [len(each.scenes) for each in Study.open("own").protocol.subsets.values()] == [6, 6]
    for code in (code for code in later if code != optional):
        run_commands(code, gazelab, monkeypatch)
    [effect] = pd.read_csv("crossing/results/effects.csv").itertuples()
    printed = re.search(r"difference of (\S+) s", blocks(TUTORIAL, "text")[0])
    assert 0 < effect.low < float(printed[1]) < effect.high


def check_script(words, monkeypatch):
    """Installing and benchmarking are too slow to run here. The bootstrap runs without its pip."""
    if words[0] != "bootstrap.py":
        script = f"{words[1].replace('.', '/')}.py" if words[0] == "-m" else words[0]
        assert words[:2] == ["-m", "pip"] or (ROOT / script).is_file()
        return
    with monkeypatch.context() as patch:
        patch.setattr(sys, "argv", words)
        patch.setattr(subprocess, "call", call := Mock(return_value=0))
        assert runpy.run_path(str(ROOT / words[0]))["main"]() == 0
    assert any("pip" in each.args[0] for each in call.call_args_list)


@pytest.mark.parametrize(
    "code",
    distinct(
        (p, "".join(blocks(p, "python"))) for p in EXAMPLES if not p.endswith(TESTED_ELSEWHERE)
    ),
)
def test_python(code, provide):
    provide(code)
    exec(compile(code, "example", "exec"), {})


@pytest.mark.parametrize("code", each("yaml"))
def test_yaml(code, recorded, tmp_path):
    example = yaml.safe_load(code)
    if "scenes" in example:
        (tmp_path / "scenes.yaml").write_text(code, encoding="utf-8")
        assert read_scenes(tmp_path).keys() == example["scenes"].keys()
        return
    if "format" not in example:  # A part of a protocol, which goes into the paper's.
        paper = yaml.safe_load(template_text("paper"))
        sections = (key for key in example if isinstance(paper.get(key), dict))
        code = yaml.safe_dump(
            paper | example | {key: paper[key] | example[key] for key in sections}
        )
    shutil.copytree(recorded / "stimuli", tmp_path / "stimuli")
    (tmp_path / "trials").mkdir()
    for name, table in re.findall(
        r"`(trials/\S+)`:\n\n```csv\n(.*?)```", "".join(PAGES.values()), re.S
    ):
        (tmp_path / name).write_text(table, encoding="utf-8")
    (tmp_path / "protocol.yaml").write_text(code, encoding="utf-8")
    assert Study.open(tmp_path).protocol.models.keys() >= example.get("models", {}).keys()
