"""The dataset of a study of clips: pursuits, frames, and the gaze sample by sample."""

import numpy as np
import pytest

from gazelab.analysis.dataset import prepare_dataset
from gazelab.errors import GazelabError
from gazelab.session.frames import ShownFrames, write_shown_frames
from tests.analysis.clip_trials import add_viewing, clip_study, clip_trial, dot_area, flips, on_dot
from tests.studies import add_session

STALL_S = 1.0, 1.3


def _gaze(number, time_s):
    if number == 3:
        return np.where(time_s < 1, 40, 120), np.where(abs(time_s - 2) < 0.02, np.nan, 30)
    return on_dot(time_s)


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    areas = {"dot": dot_area(tags=["vehicles"])}
    areas["late"] = dot_area(1, tags=["vehicles"], visible_s=[2.5, 3])
    study = clip_study(tmp_path_factory.mktemp("clips") / "study", areas)
    trials = [clip_trial(1), clip_trial(2, "s02"), clip_trial(3, "s03", 2.4)]
    add_viewing(study, "p1", trials, _gaze, [flips(1), flips(2, STALL_S), flips(3, duration_s=2.4)])
    add_viewing(study, "p2", trials[:1], _gaze)
    return prepare_dataset(study)


def test_a_trial_that_is_all_pursuit_stays_in(dataset):
    first = dataset.trials.iloc[0]
    assert (first["on_image_fixations"], first["pursuits"], first["included"]) == (0, 1, True)
    assert first["pursuit_s"] == pytest.approx(3)
    assert first["off_image_percent"] == 0


def test_a_pursuit_is_cut_to_its_presentation_with_its_places(dataset):
    pursuit = dataset.pursuits.iloc[0]
    found = pursuit[["start_x_px", "x_px", "end_x_px"]].tolist()
    assert found == pytest.approx(on_dot([0, 1.5, 3])[0], abs=0.5)
    assert pursuit["used"]


def test_dropped_frames_are_counted_where_there_is_a_log(dataset):
    assert dataset.trials["clip_frames"].tolist() == [75, 75, 60, 75]
    # Frame 25 stayed until frame 32 was due.
    assert dataset.trials["dropped_clip_frames"].fillna(-1).tolist() == [0, 6, 0, -1]
    assert any("The recordings of p2 do not say which frame" in note for note in dataset.notes)
    assert any("In 1 of 4 presentations" in note for note in dataset.notes)
    assert "frames.tsv" in dataset.sha256["p1"]


def test_only_what_appeared_can_be_counted(dataset):
    assert dataset.trials["true_count"].tolist() == [2, 2, 1, 2]


def test_each_sample_has_the_frame_that_was_on_show(dataset):
    gaze, samples = dataset.clip_gaze(1), dataset.samples("p1", 2)
    for time_s, frame in ((gaze.time_s, gaze.frame), (samples["time_s"], samples["frame"])):
        stalled = (time_s > STALL_S[0]) & (time_s < STALL_S[1])
        assert frame.tolist() == np.where(stalled, 25, time_s * 25).astype(int).tolist()
    assert gaze.clip_s == pytest.approx(gaze.frame / 25)
    assert (gaze.time_s[0], gaze.duration_s.sum()) == pytest.approx((0, 3))


def test_the_samples_of_a_look_add_up_to_it_across_a_gap(dataset):
    gaze = dataset.clip_gaze(2)
    own = gaze.look >= 0
    assert len(gaze.looks.onset_s) == 2
    assert np.bincount(gaze.look[own], gaze.duration_s[own]) == pytest.approx(gaze.looks.duration_s)
    assert dataset.samples("p1", 3)["y_px"].isna().sum() == 4
    assert gaze.y_px[own] == pytest.approx(30, abs=0.3)
    assert gaze.in_onset_fixation.tolist() == (gaze.look == 0).tolist()


def test_ready_fixations_are_cut_at_frames(tmp_path):
    study = clip_study(tmp_path / "study", {})
    add_session(study, "p1", "A", lambda _: [(20, 30, 0.1), (90, 30, 0.05)])
    dataset = prepare_dataset(study)
    gaze = dataset.clip_gaze(0)
    own = gaze.look >= 0
    assert gaze.duration_s[own] == pytest.approx([0.04, 0.04, 0.02, 0.02, 0.03], abs=2e-6)
    assert gaze.frame[own].tolist() == [0, 1, 2, 2, 3]
    assert gaze.x_px[own] == pytest.approx([20, 20, 20, 90, 90])
    assert dataset.trials["pursuits"].isna().all()


def test_a_log_of_another_clip_is_refused(tmp_path):
    study = clip_study(tmp_path / "study", {})
    folder = add_viewing(study, "p1", [clip_trial(1)], _gaze)
    wrong = ShownFrames(np.array([6_000_000]), np.array([75]), np.array([3.0]))
    write_shown_frames(folder, [(1, 1, 1, wrong)])
    with pytest.raises(GazelabError, match="of 75 frames, does not have"):
        prepare_dataset(study)
