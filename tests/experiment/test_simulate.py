from collections import Counter

import numpy as np
import pytest

from gazelab.experiment.simulate import simulate
from gazelab.session.columns import read_columns
from gazelab.session.gaze import COLUMNS, read_gaze
from gazelab.session.quality import session_quality, trial_gaze
from tests.experiment.rigs import as_planned, short_study
from tests.studies import make_study, vehicles


@pytest.fixture(scope="module")
def paper(tmp_path_factory):
    study = make_study(tmp_path_factory.mktemp("paper"))
    simulate(study, 8)
    return study


def trials(study):
    for session in study.sessions():
        yield from trial_gaze(session, read_gaze(session.folder, session.info.screen))


def test_every_seven_second_trial_lasts_420_frames(paper):
    found = {
        (t.presentation.frames, t.presentation.late_frames, len(t.gaze.time_s))
        for t in trials(paper)
    }
    assert found == {(420, 0, 420)}
    assert all(each.duration_s == pytest.approx(7, abs=2e-6) for each in trials(paper))


def test_sessions_fill_the_design_and_say_that_they_are_simulated(paper):
    for session in paper.sessions():
        assert (session.info.source, session.info.status) == ("simulated", "complete")
        assert len({image.scene for image in session.images_shown}) == 20
        assert session_quality(session, paper.protocol).verdict == "good"
        assert tuple(read_columns(session.folder / "gaze.tsv")) == COLUMNS
        for name in ("gaze.tsv", "events.jsonl", "protocol.yaml"):
            assert session.info.participant not in (session.folder / name).read_text("utf-8")
    viewers = Counter(as_planned(each.trial) for each in trials(paper))
    assert (len(viewers), set(viewers.values())) == (80, {2})


def test_counting_draws_the_gaze_to_vehicles_and_gives_their_number(paper):
    on_vehicle, counts = {"counting": [], "free_viewing": []}, []
    for each in trials(paper):
        scene = paper.scenes[each.presentation.stimulus.image.scene]
        (box,) = vehicles(scene)
        x, y = each.presentation.stimulus.rect.to_image_px(
            *each.gaze.eyes_px["left"].T, scene.shape
        )
        across, down = (x - box.left_px) / box.width_px, (y - box.top_px) / box.height_px
        inside = (abs(across - 0.5) < 0.5) & (abs(down - 0.5) < 0.5)
        on_vehicle[each.trial.task].append(inside.mean())
        counts += [each.trial.answer("count")] * (each.trial.task == "counting")
    box_share_of_image = 1 / 42
    assert np.mean(on_vehicle["free_viewing"]) > 5 * box_share_of_image
    assert np.mean(on_vehicle["counting"]) > 1.5 * np.mean(on_vehicle["free_viewing"])
    assert 0.8 < counts.count(1) / len(counts) < 1


def test_the_observer_makes_two_to_four_saccades_a_second(paper):
    saccades, seconds = 0, 0
    for each in trials(paper):
        steps_px = np.hypot(*np.diff(each.gaze.eyes_px["left"], axis=0).T)
        saccades += (np.diff((steps_px > 25).astype(int)) == 1).sum()
        seconds += each.duration_s
    assert 2 < saccades / seconds < 4


def test_the_seed_fixes_the_gaze_and_later_calls_go_on_with_ids_and_groups(tmp_path, gazelab):
    one, two, other = (short_study(tmp_path / name) for name in ("one", "two", "other"))
    simulate(one, 2, seed=5)
    simulate(other, 2, seed=6)
    for _ in range(2):
        gazelab("simulate", two.folder, "--participants", 1, "--seed", 5)
    gaze = [(s.sessions_folder / "sim02" / "gaze.tsv").read_bytes() for s in (one, two, other)]
    assert gaze[0] == gaze[1] != gaze[2]
    assert [session.info.group for session in two.sessions()] == ["A", "B"]


@pytest.mark.parametrize("rate_hz", [10, 59.94, 250, 1200])
def test_any_rate_gives_an_unbroken_stream(tmp_path, rate_hz):
    study = short_study(tmp_path, scenes=1, edit=lambda p: p["tracker"].update(rate_hz=rate_hz))
    (folder,) = simulate(study, 1)
    steps_us = np.diff(read_columns(folder / "gaze.tsv")["system_time_us"])
    assert steps_us == pytest.approx(1e6 / rate_hz, abs=1)
    assert study.sessions()[0].trials[0].accuracy_deg < 1


def test_a_simulation_that_is_cut_short_adds_no_session(tmp_path):
    def interrupt(step, done, total):
        if done == 2:
            raise KeyboardInterrupt

    study = short_study(tmp_path, scenes=1)
    with pytest.raises(KeyboardInterrupt):
        simulate(study, 3, progress=interrupt)
    assert list(tmp_path.rglob("gaze.tsv")) == []
    assert [folder.name for folder in simulate(study, 1)] == ["sim01"]
