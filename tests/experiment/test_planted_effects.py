"""Whole simulated sessions with steps, read back from their files."""

import numpy as np
import pytest

from gazelab.errors import ProblemsError
from gazelab.experiment.check import check_files
from gazelab.experiment.simulate import simulate
from gazelab.session.columns import read_columns
from gazelab.session.quality import session_quality
from tests.experiment.rigs import events, short_study
from tests.studies import make_study, vehicles

CROSS = {"cross": {"duration_s": 1}}
PAIR = [
    {"name": "left", "scene": "{scene}", "x_deg": -8, "width_deg": 12},
    {"name": "right", "scene": "s20", "x_deg": 8, "width_deg": 12},
]


def study_of(folder, steps, effects=None, columns=None, repeats=1, **sections):
    """Twelve scenes, of which every other one is of `kind` a."""
    columns = {"scene": [f"s{n:02}" for n in range(1, 13)], "kind": "ab" * 6, **(columns or {})}

    def edit(protocol):
        rows = [columns, *zip(*columns.values(), strict=True)]
        (folder / "own.csv").write_text("\n".join(map(",".join, rows)), encoding="utf-8")
        del protocol["effects"]
        task = {"trials": "own.csv", "steps": steps, "repeats": repeats, "break_every": 8}
        protocol.update(tasks={"t": task}, groups={"A": ["t"], "B": ["t"]})
        protocol.update({"simulation": {"effects": effects or {}}, **sections})

    return make_study(folder, "search", edit=edit)


def samples(study, participants, from_s=0.0):
    """Each trial with its session, and its samples' columns while its first image was shown."""
    simulate(study, participants)
    for session in study.sessions():
        columns = read_columns(session.folder / "gaze.tsv")
        for trial in session.trials:
            shown = trial.presentations[0]
            edges_us = shown.onset_us + 1e6 * from_s, shown.offset_us
            during = slice(*columns["system_time_us"].searchsorted(edges_us))
            yield session, trial, {name: values[during] for name, values in columns.items()}


def test_the_pupil_of_those_who_gave_an_answer_is_wider_in_the_chosen_trials(tmp_path):
    steps = [CROSS, {"show": {"scene": "{scene}", "duration_s": 1.5}}]
    effect = {"where": {"kind": "a", "answer_glasses": "yes"}, "pupil_mm": 0.1}
    plain, planted = (
        list(samples(study_of(tmp_path / name, steps, effects), 2, from_s=0.6))
        for name, effects in (("plain", {}), ("planted", {"e": effect}))
    )
    found = set()
    for (_, _, before), (session, trial, after) in zip(plain, planted, strict=True):
        chosen = (trial.variables["kind"], session.info.answers["glasses"]) == ("a", "yes")
        wider_mm = np.nanmean(after["left_pupil_mm"] - before["left_pupil_mm"])
        assert wider_mm == pytest.approx(0.1 * chosen, abs=0.005)
        np.testing.assert_array_equal(after["left_x_norm"], before["left_x_norm"])
        found.add(chosen)
    assert found == {True, False}


def test_white_images_narrow_the_pupil_and_the_stated_share_of_samples_is_lost(tmp_path):
    lossy = {"simulation": {"loss_percent": 10}}
    study = short_study(tmp_path, duration_s=3, cross_s=1, edit=lambda p: p.update(lossy))
    mm, lost = {"rgb": [], "event": []}, []
    for _, trial, gaze in samples(study, 2, from_s=1):
        mm[trial.presentations[0].stimulus.image.modality].append(np.nanmean(gaze["left_pupil_mm"]))
        lost.append(np.isnan(gaze["left_x_norm"]).mean())
    assert 0.35 < np.mean(mm["rgb"]) - np.mean(mm["event"]) < 0.75
    assert 0.08 < np.mean(lost) < 0.16


def share_in(rect, gaze):
    x_px, y_px = 1920 * gaze["left_x_norm"], 1080 * gaze["left_y_norm"]
    x, y = rect.to_image_px(x_px[np.isfinite(x_px)], y_px[np.isfinite(x_px)], (1, 1))
    return ((abs(x) < 0.5) & (abs(y) < 0.5)).mean()


def test_the_image_that_will_be_clicked_is_looked_at_more(tmp_path):
    choice = {"show": {"images": PAIR, "click": True, "duration_s": 4, "end_on_response": False}}
    shares = []
    for _, trial, gaze in samples(study_of(tmp_path, [choice], repeats=2), 2, from_s=0.3):
        on = {each.name: share_in(each.stimulus.rect, gaze) for each in trial.presentations}
        assert sum(on.values()) > 0.8
        if chosen := trial.answer("click"):
            shares.append(on[chosen] / sum(on.values()))
    assert len(shares) > 40
    assert np.mean(shares) == pytest.approx(1.6 / 2.6, abs=0.07)


def test_planted_looks_add_their_share_of_the_rest(tmp_path):
    effect = {"where": {"kind": "a"}, "looks": 0.5, "area": "{side}"}
    steps = [{"show": {"images": PAIR, "duration_s": 4}}]
    study = study_of(tmp_path, steps, {"e": effect}, {"side": ["left"] * 12}, repeats=2)
    shares = {"a": [], "b": []}
    for _, trial, gaze in samples(study, 3, from_s=0.3):
        left, right = (share_in(each.stimulus.rect, gaze) for each in trial.presentations)
        shares[trial.variables["kind"]].append(left / (left + right))
    assert [np.mean(each) for each in shares.values()] == pytest.approx([0.75, 0.5], abs=0.07)


def test_the_first_saccade_varies_in_latency_when_looks_are_planted(tmp_path):
    steps = [CROSS, {"show": {"images": PAIR, "duration_s": 0.6}}]
    study = study_of(tmp_path, steps, {"e": {"looks": 1, "area": "left"}})
    latencies_s = [
        np.argmax(abs(gaze["left_x_norm"] - 0.5) > 0.03) / 60 for _, _, gaze in samples(study, 2)
    ]
    assert np.std(latencies_s) == pytest.approx((0.27 - 0.17) / 12**0.5, abs=0.01)


def test_a_target_is_sought(tmp_path):
    steps = [{"show": {"scene": "{scene}", "duration_s": 4}}]
    study = study_of(tmp_path, steps, columns={"target": ["Vehicles", "trees"] * 6})
    shares = {"a": [], "b": []}
    for _, trial, gaze in samples(study, 3, from_s=0.3):
        image = trial.presentations[0].stimulus
        (box,) = vehicles(scene := study.scenes[image.image.scene])
        x, y = image.rect.to_image_px(
            1920 * gaze["left_x_norm"], 1080 * gaze["left_y_norm"], scene.shape
        )
        across, down = (x - box.left_px) / box.width_px, (y - box.top_px) / box.height_px
        shares[trial.variables["kind"]].append(
            np.mean(np.maximum(abs(across - 0.5), abs(down - 0.5)) < 0.5)
        )
    sought, free = map(np.mean, shares.values())
    assert sought == pytest.approx(free + 0.35 * (1 - free), abs=0.1)


def test_every_kind_of_step_is_got_through_and_answered(tmp_path):
    steps = [
        {"blank": {"wait_for_gaze": {"x_deg": -10, "y_deg": 5}, "name": "corner"}},
        {"text": {"text": "A long word\nand then another", "keys": "any", "name": "read"}},
        {"show": {"scene": "{scene}", "click": True, "correct": "{scene}", "name": "one"}},
        {"rating": {"question": "Sure?", "min": -50, "max": 50, "name": "wide"}},
        {"rating": {"question": "Nice?", "max": 3, "keys": ["j", "k", "l"], "name": "keyed"}},
        {"type": {"question": "What?", "correct": "a car", "name": "typed"}},
        {"feedback": {"duration_s": 0.2}},
    ]
    study = study_of(tmp_path, steps)
    simulate(study, 1)
    (session,) = study.sessions()
    given = {}
    for trial in session.trials:
        for response in trial.responses:
            given.setdefault(response.name, []).append(response.value)
    assert {name: len(values) for name, values in given.items()} == dict.fromkeys(
        ("read", "one", "wide", "keyed", "typed"), 12
    )
    assert {"a car"} <= set(given["typed"]) <= {"a car", "simulated"}
    assert set(given["keyed"]) <= {1, 2, 3}
    assert len(set(given["wide"])) > 6
    assert {e["cause"] for e in events(session, "step_ended") if e["step"] == 1} == {"gaze"}
    assert session_quality(session, study.protocol).verdict == "good"


def test_a_wait_that_no_gaze_can_meet_traps_nobody(tmp_path):
    steps = [{"cross": {"wait_for_gaze": {"radius_px": 0.01, "timeout_s": 0.5}}}]
    study = study_of(tmp_path, [*steps, {"show": {"scene": "{scene}", "duration_s": 0.2}}])
    simulate(study, 1)
    assert study.sessions()[0].info.status == "complete"


def test_groups_that_follow_an_answer_are_filled_evenly(tmp_path):
    groups = {name: {"tasks": ["t"], "answers": {"glasses": name}} for name in ("yes", "no")}
    study = study_of(tmp_path, [{"blank": {"duration_s": 0.05}}], groups=groups)
    simulate(study, 3)
    simulate(study, 1)
    found = sorted((s.info.group, s.info.answers["glasses"]) for s in study.sessions())
    assert found == [("no", "no")] * 2 + [("yes", "yes")] * 2


@pytest.mark.parametrize(
    ("effect", "message"),
    [
        ({"where": {"knid": "a"}, "pupil_mm": 1}, "knid is not among the variables.*kind"),
        ({"where": {"glasses": "yes"}, "pupil_mm": 1}, "answer_glasses"),
        ({"where": {"kind": "c"}, "pupil_mm": 1}, "c is not among the values of kind"),
        ({"where": {"answer_age": "20"}, "pupil_mm": 1}, "any number or text"),
        ({"where": {"kind": "a", "scene": "s02"}, "pupil_mm": 1}, "no trial has all"),
        ({"rt_s": 1}, "none of these trials has a response"),
        ({"rating": 1}, "none of these trials has a rating"),
        ({"looks": 0.2, "area": "vehicels"}, "has the area vehicels.*vehicles"),
    ],
)
def test_an_effect_that_would_plant_nothing_is_refused(tmp_path, effect, message):
    study = study_of(tmp_path, [{"show": {"scene": "{scene}", "duration_s": 1}}], {"e": effect})
    with pytest.raises(ProblemsError, match=f"simulation.effects.e: .*{message}"):
        simulate(study, 1)
    assert [each.subject for each in check_files(study) if each.outcome == "failed"] == [
        "Simulation"
    ]
