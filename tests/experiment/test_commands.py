"""`run`, `calibrate` and `check`, with the window replaced."""

import contextlib
import shlex
import shutil
import sys
from dataclasses import dataclass
from types import SimpleNamespace

import pandas as pd
import pytest
from click.testing import CliRunner

from gazelab.cli import main
from gazelab.errors import GazelabError
from gazelab.experiment.displays.display import WrongScreenError
from gazelab.experiment.lab import Lab
from gazelab.experiment.session.questions import read_answer
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.files import sha256
from gazelab.protocols.schema.procedure import Question
from gazelab.protocols.yaml.edit import editing
from gazelab.session.info import write_info
from gazelab.stimuli.scenes import SceneImage, write_scenes
from gazelab.store.locks import locked
from tests.experiment.rigs import Disk, Operator, Watched, events, short_study, sit


@pytest.fixture
def equipment():
    """What the commands run on, as the arguments of a `Lab`. By default it is this computer."""
    return {}


@pytest.fixture
def display(equipment):
    """Commands run on this virtual display, with the simulated tracker and a scripted operator."""
    display = Watched()
    equipment.update(
        open_display=lambda *_: contextlib.nullcontext(display),
        operator=Operator(),
        clock=display.now_us,
    )
    return display


@dataclass(frozen=True)
class VirtualLab(Lab):
    """Whichever tracker is asked for, it is the simulated one."""

    clock: object = None

    def connect(self, protocol, study, seed):
        return SimulatedTracker(protocol, study, seed, self.clock)


@pytest.fixture
def gazelab(equipment):
    def run(*arguments, fails=False, input=None):
        lab, words = VirtualLab(**equipment) if equipment else None, list(map(str, arguments))
        result = CliRunner().invoke(main, words, input, catch_exceptions=False, obj=lab)
        assert (result.exit_code != 0) == fails, result.output
        return result

    return run


def test_run_asks_the_questions_and_prints_the_verdict(study, display, gazelab):
    typed = "old\n24\nF\nY\n\n"
    output = gazelab(
        "run", study.folder, "--participant", "Zoé 1", "--answer", "experience=NO", input=typed
    ).output
    assert "old is not a number" in output
    assert "8 of 8" in output
    assert "Verdict: " in output
    answers = {"age": "24", "sex": "female", "glasses": "yes", "experience": "no"}
    assert study.sessions()[0].info.answers == answers


@pytest.mark.parametrize("refusal", ["n", "escape y"])
def test_without_consent_nothing_is_asked_or_stored(study, display, gazelab, equipment, refusal):
    equipment["operator"] = Operator(consent=[refusal])
    arguments = "run", study.folder, "--participant", "p1", "--answer", "glasses=yes"
    assert "Age in years" not in gazelab(*arguments, input="24\n" + "\n" * 4).output
    assert study.sessions() == []


def test_questions_come_after_consent_with_the_terminal_in_view(
    study, display, gazelab, equipment, monkeypatch
):
    @contextlib.contextmanager
    def window(*_):
        steps.append("opened")
        yield display
        steps.append("closed")

    def prompt(*_, **__):
        stored = [dict(session.info.answers) for session in study.sessions()]
        steps.append(stored)
        return typed.pop(0)

    steps, typed = [], ["24", "f", ""]
    equipment["open_display"] = window
    monkeypatch.setattr("click.prompt", prompt)
    given = "--answer=experience=no", "--answer=driving_licence="
    gazelab("run", study.folder, "--participant", "p1", *given)
    first = {"experience": "no"}
    # Each answer is on the disk before the next question.
    stored = [[first], [first | {"age": "24"}], [first | {"age": "24", "sex": "female"}]]
    assert steps == ["opened", "closed", *stored, "opened", "closed"]


def test_a_session_cut_short_among_the_questions_resumes_there(study, display, gazelab):
    output = gazelab("run", study.folder, "--participant", "p1", input="24\n", fails=True).output
    (session,) = study.sessions()
    assert (session.info.status, session.info.answers) == ("stopped", {"age": "24"})
    assert "8 of 8 trials not run" in gazelab("status", study.folder).output
    output = gazelab(*advised(output), "--answer=sex=other", input="y\n\n\n").output
    (session,) = study.sessions()
    assert session.info.answers == {"age": "24", "sex": "other", "glasses": "yes"}
    assert (session.info.status, len(events(session, "consent"))) == ("complete", 1)
    assert "Age in years" not in output


@pytest.mark.parametrize("bounds", [{}, {"min": 18, "max": 99}])
def test_an_age_of_240_is_refused(tmp_path, display, gazelab, bounds):
    questions = {"age": {"text": "Age in years", "kind": "number", **bounds}}
    study = short_study(tmp_path, edit=lambda p: p.update(questions=questions, format=1))
    arguments = "run", study.folder, "--participant", "p1"
    assert "age: 240 is too high" in gazelab(*arguments, "--answer=age=240", fails=True).output
    assert "-3 is too low" in gazelab(*arguments, input="240\n-3\n24\n").output
    assert study.sessions()[0].info.answers == {"age": "24"}


def test_bounds_are_inclusive_and_are_never_guessed():
    bounded = Question(text="Age in years", kind="number", min=0.5, max=300)
    assert [read_answer(bounded, text) for text in ("0,5", "300")] == ["0.5", "300"]
    assert read_answer(Question(text="Age in months", kind="number"), "240") == "240"
    for wrong, words in [({"kind": "number", "min": 9}, "Swap"), ({}, "kind: number")]:
        with pytest.raises(ValueError, match=words):
            Question(text="?", max=1, **wrong)
    with pytest.raises(GazelabError, match="garbled"):
        read_answer(Question(text="?"), "Zo\udce9")


def advised(output):
    """The arguments of the last command that was advised."""
    return shlex.split(output.rpartition(": gazelab ")[2].splitlines()[0])


@pytest.mark.parametrize("source", ["mouse", "human"])
def test_the_analysis_that_simulate_advises_takes_its_sessions(tmp_path, gazelab, source):
    study = short_study(
        tmp_path / "my study", edit=lambda p: p.update(comparisons={}, contrasts={})
    )
    session = sit(study)
    write_info(session.folder, session.info.model_copy(update={"source": source}))
    output = gazelab("simulate", study.folder, "--participants", 2).output
    gazelab(*advised(output), "--quick")
    analysed = pd.read_csv(study.results_folder / "participants.csv")["participant"]
    assert analysed.tolist() == ["sim01", "sim02"]


def test_ctrl_c_prints_how_to_resume_and_that_works(study, display, gazelab):
    def ctrl_c():
        raise KeyboardInterrupt

    display.during[3, 2] = ctrl_c
    arguments = "run", study.folder, "--participant", "p1", "--group", "C"
    output = gazelab(*arguments, input="\n" * 5, fails=True).output
    assert "5 of 8 trials not run; 1 interrupted" in output
    assert "--resume" in output
    assert "7 of 8" in gazelab(*arguments, "--resume").output


def test_after_a_full_disk_the_terminal_waits_for_room(study, display, gazelab, monkeypatch):
    disk = Disk(monkeypatch)
    display.during = disk.fills().during
    monkeypatch.setattr("click.confirm", lambda *_: disk.set_room(None))
    output = gazelab("run", study.folder, "--participant", "p1", input="\n" * 5, fails=True).output
    assert "only in memory" in output
    assert "Verdict: 6 of 8 trials not run" in output


def test_resuming_on_another_screen_names_the_sessions_own(study, display, gazelab, equipment):
    def refuse(*_):
        raise WrongScreenError("correct protocol.yaml")

    sit(study, display=Watched({(2, 5): ["escape"]}))
    equipment["open_display"] = refuse
    arguments = "run", study.folder, "--participant", "p1", "--tracker", "simulated", "--resume"
    assert "began on a screen of 1920 x 1080" in gazelab(*arguments, fails=True).output


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["P1"], "already recorded"),
        (["../p2"], "cannot be a participant's id"),
        (["aux"], "cannot be a participant's id"),
        (["p2", "--group", "E"], "has no group E"),
        (["p2", "--resume"], "no session of p2"),
        (["p2", "--answer", "agee=3"], "Did you mean age?"),
        (["p2", "--unattended"], "--tracker simulated"),
        (["held"], "in use by another gazelab command"),
    ],
)
def test_run_refuses_before_any_window_opens(study, gazelab, arguments, words):
    sit(study)
    with locked(study.sessions_folder / "held"):
        command = "run", study.folder, "--tracker", "mouse", "--participant", *arguments
        assert words in gazelab(*command, fails=True).output
    assert len(study.sessions()) == 1


def change_duration(study):
    with editing(study.protocol_file) as protocol:
        protocol["tasks"]["counting"]["duration_s"] = 0.6


def replace_image(study, content=None):
    scene, path = study.scenes["s01"], study.image_path("s01", "rgb")
    path.write_bytes(content or study.image_path("s02", "rgb").read_bytes())
    images = {**scene.images, "rgb": SceneImage(file=path.name, sha256=sha256(path))}
    changed = scene.model_copy(update={"images": images})
    write_scenes(study.stimuli_folder, {**study.scenes, "s01": changed})


@pytest.mark.parametrize(
    ("change", "words"), [(change_duration, "duration_s was 0.5"), (replace_image, "s01 (rgb)")]
)
def test_a_change_since_earlier_people_is_noticed_first(study, display, gazelab, change, words):
    session = sit(study)
    change(study)
    gazelab("check", study.folder, "--files-only")  # A simulated session is no reason to stop.
    write_info(session.folder, session.info.model_copy(update={"source": "human"}))
    assert words in gazelab("check", study.folder, "--files-only", fails=True).output
    arguments = "run", study.folder, "--participant", "p2"
    assert words in gazelab(*arguments, fails=True).output
    assert not display.pages
    gazelab(*arguments, "--despite-changes", input="\n" * 5)


def test_changed_analysis_settings_are_fine(study, display, gazelab):
    gazelab("run", study.folder, "--participant", "p1", input="\n" * 5)
    with editing(study.protocol_file) as protocol:
        del protocol["analysis"], protocol["contrasts"]
    assert "group B" in gazelab("run", study.folder, "--participant", "p2", input="\n" * 5).output


def test_a_damaged_image_or_a_full_disk_is_found_first(study, display, gazelab, monkeypatch):
    replace_image(study, study.image_path("s01", "rgb").read_bytes()[:80])
    monkeypatch.setattr(shutil, "disk_usage", lambda _: SimpleNamespace(free=3e6))
    for command in (["check", "--files-only"], ["run", "--participant", "p1"]):
        output = gazelab(*command, study.folder, fails=True).output
        assert "s01_rgb.png cannot be read" in output
        assert "3 MB free" in output


def test_check_shows_the_design_and_what_is_absent(study, gazelab, monkeypatch):
    for name in ("psychopy", "tobii_research"):
        monkeypatch.setitem(sys.modules, name, None)
    monkeypatch.delenv("GAZELAB_FILES_ONLY", raising=False)
    output = gazelab("check", study.folder).output
    assert "counting event 8 A: 2, B: 2, C: 2, D: 2" in " ".join(output.split())
    absent = [line for line in output.splitlines() if "absent" in line]
    assert len(absent) == 2
    assert all('pip install ".[lab]"' in line or "--extras lab" in line for line in absent)
    assert "Ready" not in output
    assert "2 of 8 checks failed" in gazelab("check", study.folder, "--lab", fails=True).output


def test_a_python_without_a_tobii_wheel_is_told_how_to_get_one(study, gazelab, monkeypatch):
    monkeypatch.setitem(sys.modules, "tobii_research", None)
    monkeypatch.setattr("platform.python_version", lambda: "3.12.1")
    output = gazelab("calibrate", study.folder, fails=True).output
    assert "3.12.1. Install 3.10 from python.org" in output


def test_calibrate_prints_the_figures_and_stores_nothing(study, display, gazelab):
    output = gazelab("calibrate", study.folder, "--tracker", "simulated").output
    assert output.count("°") == 30
    assert not study.sessions_folder.exists()


def test_answers_are_read_as_people_type_them():
    number, choice = (
        Question(text="?", kind="number"),
        Question(text="?", kind="choice", choices=["male", "Maybe", "ma"]),
    )
    assert [read_answer(number, text) for text in (" 24 ", "1,75", "")] == ["24", "1.75", ""]
    assert [read_answer(choice, text) for text in ("MA", "may", "Male")] == ["ma", "Maybe", "male"]
    for question, text in [(number, "1,750"), (number, "nan"), (choice, "m"), (choice, "x")]:
        with pytest.raises(GazelabError):
            read_answer(question, text)
