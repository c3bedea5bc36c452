"""A scene that is called by its file's name is the same as one that is called by its id."""

import pytest
from click.testing import CliRunner
from PIL import Image

from gazelab.cli import main
from gazelab.errors import GazelabError
from gazelab.files import to_id
from gazelab.protocols.differences import differences
from gazelab.protocols.schedule import planned_trials
from gazelab.study import Study

PROTOCOL = """format: 2
screen: {width_px: 800, height_px: 600, width_mm: 400, height_mm: 300, distance_mm: 600}
tasks:
  listed: {duration_s: 0.3, cross_s: 0.1}
  short: {duration_s: 0.3, cross_s: 0.1, trials: trials.csv}
  stepped:
    trials: trials.csv
    steps:
      - show: {scene: "{scene}", duration_s: 0.3, caption: "{title}"}
      - show: {scene: "SECOND", duration_s: 0.3, click: true, correct: "SECOND"}
subsets: {both: {scenes: ["FIRST", "SECOND"]}}
groups: {A: {listed: both, short: , stepped: }}
comparisons: {c: {a: {task: short, scene: "FIRST"}, b: {task: listed}}}
effects:
  e: {measure: fixations, by: task, levels: [short, listed], where: {scene: "FIRST"}}
  f: {measure: fixations, by: scene, levels: ["FIRST", "SECOND"]}
simulation: {effects: {p: {where: {scene: "SECOND"}, pupil_mm: 0.2}}}
"""
IDS = "Poster 1", to_id("Café (2)")
FILES = "Poster 1.JPG", "Café (2).png"


def write(folder, first, second):
    text = PROTOCOL.replace("FIRST", first).replace("SECOND", second)
    (folder / "protocol.yaml").write_text(text, "utf-8")
    rows = f"scene,title\n{first},poster 1\n{second},Poster 1.JPG\n"
    (folder / "trials.csv").write_text(rows, "utf-8")
    return folder


def run(*words):
    result = CliRunner().invoke(main, [*map(str, words)])
    assert result.exit_code == 0, result.output
    return result.output


def add(folder, *names):
    for name in names:
        Image.new("RGB", (80, 60), (len(name), 0, 0)).save(folder.parent / name)
    run(
        "stimuli",
        "images",
        folder,
        *(folder.parent / name for name in names),
        *["--no-fill"] * (names != FILES),
    )


@pytest.fixture
def folder(tmp_path):
    """Its files are named before they are added."""
    (folder := tmp_path / "study").mkdir()
    add(write(folder, *FILES), *FILES)
    return folder


def test_every_spelling_plans_what_the_ids_do(folder):
    assert FILES[0] in (folder / "protocol.yaml").read_text("utf-8").split("subsets")[1][:40]
    by_id = Study.open(write(folder, *IDS)).protocol
    for names in (FILES, ("poster\xa01", "CAFE\u0301 (2)"), ("img/POSTER 1.jpg", "Café (2)")):
        protocol = Study.open(write(folder, *names)).protocol
        assert [*planned_trials(protocol, "A")] == [*planned_trials(by_id, "A")]
        assert protocol.model_dump(exclude={"tasks"}) == by_id.model_dump(exclude={"tasks"})
        assert not differences(by_id, protocol, tuple(by_id.tasks), "A")


def test_a_session_keeps_what_the_names_meant(folder):
    run("check", folder, "--files-only", "--tracker", "simulated")
    run("simulate", folder, "--participants", 1)
    study = Study.open(folder)
    (session,) = study.sessions()
    assert [*planned_trials(session.protocol, "A")] == [*planned_trials(study.protocol, "A")]
    assert {image.scene for image in session.images_shown} == {*IDS}
    assert {trial.variables.get("scene") for trial in session.main_trials} == {*IDS, None}


@pytest.mark.parametrize(
    ("names", "said"),
    [
        (("Poster (9).JPG", IDS[1]), r"row 2: scene Poster \(9\).JPG is not in stimuli"),
        (("poster 1.png", IDS[1]), "row 2: poster 1.png could be scene Poster 1 or Poster 1.png"),
        (("a/Poster 1.jpg", "b/Poster 1.jpg"), "would both be scene Poster 1"),
    ],
)
def test_a_name_that_is_not_of_one_scene_is_refused(folder, names, said):
    add(folder, "Poster 1.png.png")
    with pytest.raises(GazelabError, match=said):
        Study.open(write(folder, *names))
