"""The trials of EyeLink's ASC files."""

import pandas as pd
import pytest

from gazelab.analysis import import_recordings, prepare_dataset
from gazelab.geometry import Rect
from tests.readers.eyelink_files import SIZE, asc, block, said, trial
from tests.readers.recordings import pictures
from tests.readers.test_eyelink import read, real

LOAD = "!V IMGLOAD FILL a.png"


def shown(recording):
    return [(s.stimulus.name, s.onset_us / 1000, s.offset_us / 1000) for s in recording.showings]


def times_ms(recording):
    return [each[1:] for each in shown(recording)]


def values(recording, name):
    return [each.variables.get(name) for each in recording.trials]


def test_opensesames_trials_have_their_variables_and_drift_checks(data):
    recording = real(data, "eyelink_opensesame.asc.gz")
    assert len(recording.trials) == 20
    assert times_ms(recording)[:2] == [(1031034, 1035362), (1037309, 1041636)]
    assert values(recording, "startPos")[:3] == ["left", "bottom", "right"]
    assert not any(each.responses for each in recording.trials)  # Only an earlier screen's.
    assert [each.drift_deg for each in recording.showings[:3]] == [0.06, 0.22, 0.81]
    assert not {"_logfile", "subject_nr", "count_imports"} & recording.trials[0].variables.keys()


def test_a_pupil_study_has_its_baseline_before_the_chosen_onset(data, tmp_path):
    path = data / "formats" / "eyelink_pupil.asc.gz"
    import_recordings(tmp_path / "study", path, onset_message="PROBE_START_*", **SIZE)
    dataset = prepare_dataset(tmp_path / "study")
    samples = pd.read_csv(path, sep="\t", names=range(12), dtype=str, on_bad_lines="skip")
    pupil = pd.to_numeric(samples[3], errors="coerce").set_axis(samples[0])
    for onset_ms, row in zip((11336474, 11340675), dataset.pupil.itertuples(), strict=False):
        before = pupil[[str(ms) for ms in range(onset_ms - 250, onset_ms)]]
        assert row.pupil_baseline == pytest.approx(before.mean(), rel=0.002)
    assert dataset.pupil["pupil_unit"].tolist() == ["diameter_au"] * 5
    (response,) = read(path, onset_message="PROBE_START_*").trials[0].responses
    assert response.rt_us == (11337158 - 11336474) * 1000


@pytest.mark.parametrize(
    ("messages", "around", "expected"),
    [
        ([], {}, (5000, 7000)),
        ([(300, "12 SYNCTIME")], {}, (5288, 7000)),
        ([(300, "SYNCTIME 12")], {}, (5288, 7000)),
        ([(300, "-4 SYNCTIME 766 0")], {}, (5304, 7000)),
        ([(300, "-12 DISPLAY_ON"), (1500, "blank_screen")], {}, (5312, 6500)),
        ([(300, "!V IMGLOAD FILL a.png"), (1500, "!V CLEAR 0 0 0")], {}, (5300, 6500)),
        (
            [(300, "image_onset"), (301, "!V CLEAR"), (304, "!V IMGLOAD FILL a.png")],
            {},
            (5300, 7000),
        ),
        ([(300, "SYNCTIME")], {"before": ["!V IMGLOAD FILL a.png"]}, (5300, 7000)),
        ([(300, "SYNCTIME")], {"after": ["!V IMGLOAD FILL a.png"]}, (5300, 7000)),
        ([(300, "SYNCTIME"), (900, "blank_screen"), (1500, LOAD)], {}, (5300, 5900)),
        ([(900, "blank_screen"), (902, LOAD)], {}, (5000, 5900)),
        ([(300, "blank_screen"), (900, LOAD)], {}, (5900, 7000)),
    ],
)
def test_onsets_and_offsets_come_from_the_usual_messages(tmp_path, messages, around, expected):
    recording = read(asc(tmp_path, trial(5000, messages, **around)))
    assert times_ms(recording) == [expected]
    assert (recording.media[0].name == "a.png") == ("a.png" in f"{messages}{around}")


@pytest.mark.parametrize("onset", ["image_onset", "drawn"])
def test_an_image_after_the_last_blank_screen_is_kept(tmp_path, onset):
    messages = [(100, onset), (100, LOAD), (600, "blank_screen")]
    messages += [(900, onset), (900, "!V IMGLOAD FILL b.png")]
    recording = read(asc(tmp_path, trial(5000, messages)))
    assert shown(recording) == [("a.png", 5100, 5600), ("b.png", 5900, 7000)]


def test_an_offset_of_an_earlier_screen_does_not_move_a_clip(tmp_path):
    played = [(900 + 40 * n, f"!V VFRAME {n + 1} 0 0 a.avi") for n in range(10)]
    messages = [(100, "DISPLAY_ON"), (600, "DISPLAY_OFF"), *played]
    assert shown(read(asc(tmp_path, trial(5000, messages)))) == [("a.avi", 5900, 6300)]


@pytest.mark.parametrize("before", [True, False])
def test_images_that_are_named_between_recordings_go_with_their_own(tmp_path, before):
    parts = []
    for start_ms, name in ((5000, "a.png"), (8000, "b.png")):
        load = said(start_ms + (-50 if before else 2050), f"!V IMGLOAD FILL {name}")
        parts += [load, block(start_ms)] if before else [block(start_ms), load]
    assert shown(read(asc(tmp_path, *parts))) == [("a.png", 5000, 7000), ("b.png", 8000, 10000)]


def test_images_lie_where_their_messages_say(tmp_path):
    loads = [
        (100, r"FILL ..\images\a.png"),
        (600, "CENTER images/b b.png 500 400"),
        (602, "TOP_LEFT images/c.png 1000 100 640 360"),
        (1200, "CENTER images/a.png 960 540 800 450"),
        (1600, "TOP_LEFT images/c.png 10 20"),
    ]
    path = asc(tmp_path, trial(5000, [(at, f"!V IMGLOAD {text}") for at, text in loads]))
    images = pictures(tmp_path / "images", "a.png", "b b.png", "c.png", size=(320, 180))
    (session,) = import_recordings(tmp_path / "study", path, images=images, **SIZE).sessions
    found = [(s.onset_us // 1000, s.stimulus.rect) for s in session.trials[0].presentations]
    assert found == [
        (5100, Rect(0, 0, 1920, 1080)),
        (5600, Rect(340, 310, 320, 180)),
        (5600, Rect(1000, 100, 640, 360)),
        (6200, Rect(560, 315, 800, 450)),
        (6600, Rect(10, 20, 320, 180)),
    ]
    assert import_recordings(tmp_path / "study", path, images=images, **SIZE).unchanged == ("p1",)


@pytest.mark.parametrize("place", ["before TRIALID", "in the trial", "after TRIAL_RESULT"])
def test_variables_belong_to_their_own_trial(tmp_path, place):
    def logged(start_ms, word):
        text = f"!V TRIAL_VAR word {word}"
        return {
            "before TRIALID": said(start_ms - 50, text) + trial(start_ms),
            "in the trial": trial(start_ms, after=[text]),
            "after TRIAL_RESULT": trial(start_ms) + said(start_ms + 2950, text),
        }[place]

    once = said(200, "!V TRIAL_VAR list B", "!V TRIAL_VAR Session_Name_ p1")
    recording = read(asc(tmp_path, once, logged(5000, "b\xe4r"), logged(8000, "b\xf6r two")))
    assert values(recording, "word") == [r"b\xe4r", r"b\xf6r two"]
    assert values(recording, "list") == ["B", "B"]
    assert values(recording, "Session_Name_") == [None, None]


@pytest.mark.parametrize("times", [("512.25", "640"), ("0.51225", "0.64")])
def test_logged_answers_become_responses(tmp_path, times):
    logged = (["var response z", f"var response_time {rt}", "var correct 1"] for rt in times)
    recording = read(
        asc(tmp_path, trial(5000, after=next(logged)), trial(8000, after=next(logged)))
    )
    found = [(r.value, r.rt_us // 1000, r.correct) for t in recording.trials for r in t.responses]
    assert found == [("z", 512, True), ("z", 640, True)]


def test_variables_may_be_listed_under_labels(tmp_path):
    labels = said(200, "TRIAL_VAR_LABELS size side")
    recording = read(asc(tmp_path, labels, trial(5000, after=["!V TRIAL_VAR_DATA 4 left"])))
    assert values(recording, "size") + values(recording, "side") == ["4", "left"]


def test_a_chosen_onset_keeps_the_trials_variables_and_its_end(tmp_path):
    trials = (
        trial(
            start_ms, [(100, "SYNCTIME"), (500, "target")], after=[f"!V TRIAL_VAR n {start_ms}"]
        ).replace(f"\n{start_ms + 900}\t", f"\nBUTTON\t{start_ms + 900}\t2\t1\n{start_ms + 900}\t")
        for start_ms in (5000, 8000)
    )
    recording = read(asc(tmp_path, *trials), onset_message="target")
    assert times_ms(recording) == [(5500, 7000), (8500, 10000)]
    assert values(recording, "n") == ["5000", "8000"]
    assert [(r.value, r.rt_us) for t in recording.trials for r in t.responses] == [
        ("2", 400_000)
    ] * 2


def test_without_trial_marks_the_users_messages_or_else_the_blocks_are_trials(tmp_path):
    messages = [(100, "show a"), (800, "var n 1"), (1100, "show b"), (1800, "var n 2")]
    path = asc(tmp_path, block(5000, messages), block(8000))
    assert times_ms(read(path)) == [(5000, 7000), (8000, 10000)]
    assert shown(read(path, image="a")) == [("a", 5000, 7000), ("a", 8000, 10000)]
    chosen = read(asc(tmp_path, block(5000, messages)), onset_message="show {image}")
    assert shown(chosen) == [("a", 5100, 6100), ("b", 6100, 7000)]
    assert values(chosen, "n") == ["1", "2"]


def test_a_table_of_trials_is_in_the_trackers_milliseconds(tmp_path):
    (table := tmp_path / "trials.csv").write_text("stimulus,onset,duration\na,5200,1000\n")
    recording = read(asc(tmp_path, trial(5000, after=["!V TRIAL_VAR n 1"])), trials=table)
    assert (shown(recording), values(recording, "n")) == ([("a", 5200, 6200)], ["1"])


def test_a_validation_holds_until_the_next_calibration(tmp_path):
    path = asc(
        tmp_path,
        said(200, "!CAL VALIDATION HV9 L LEFT  GOOD ERROR 0.27 avg. 0.83 max"),
        trial(5000, before=["DRIFTCORRECT L LEFT  at 1,1  OFFSET 0.38 deg."]),
        trial(8000),
        said(10500, "!CAL CALIBRATION HV9 L LEFT    GOOD"),
        trial(11000),
    )
    found = [(each.accuracy_deg, each.presentations[0].drift_deg) for each in read(path).trials]
    assert found == [(0.27, 0.38), (0.27, None), (None, None)]


@pytest.fixture
def built(tmp_path):
    """A recording in Experiment Builder's folders: a cross, a picture and then a blank screen."""
    (results := tmp_path / "results" / "p1").mkdir(parents=True)
    (lists := tmp_path / "runtime" / "dataviewer").mkdir(parents=True)
    (lists / "VC_1.vcl").write_text(
        "0 CLEAR 255 255 255\n0 IMGLOAD CENTER ../../runtime/images/11.png 512 384\n"
        "-500 CLEAR 0 0 0\n-500 IMGLOAD TOP_LEFT  ..\\..\\runtime\\images\\22.png 10 20 800 600\n"
        "-1700 CLEAR 0 0 0\n-1700 DRAWBOX 0 0 0 1 1 9 9\n",
        encoding="utf-8-sig",
    )
    first = [(90, "-10 !V DRAW_LIST ../../runtime/dataviewer/VC_1.vcl"), (605, "PICTURE")]
    second = [(90, f"!V DRAW_LIST {lists / 'VC_1.vcl'}")]
    after = ["!V TRIAL_VAR picture owl.png"]
    return asc(results, trial(1000, first, after=after), trial(4000, second, after=after))


def test_experiment_builders_lists_give_the_images(built):
    recording = read(built)
    assert shown(recording) == [
        ("runtime/images/11.png", 1100, 1600),
        ("runtime/images/22.png", 1600, 2800),
        ("(screen)", 4000, 6000),
    ]
    assert recording.showings[1].stimulus.rect == Rect(10, 20, 800, 600)
    assert any("1 of Experiment Builder's 2 lists" in note for note in recording.notes)


def test_a_variable_or_a_message_takes_the_place_of_the_lists(built):
    assert shown(read(built, image="{picture}"))[0] == ("owl.png", 1000, 3000)
    built.write_text(built.read_text("latin-1") + said(2790, "GONE"), "latin-1")
    timed = read(built, onset_message="PICTURE", offset_message="GONE")
    assert shown(timed) == [("runtime/images/22.png", 1605, 2790)]


def test_a_screen_size_of_another_shape_than_the_files_is_pointed_out(tmp_path):
    path, size = asc(tmp_path, trial(5000)), {"screen_mm": (400, 300), "distance_mm": 650}
    notes = import_recordings(tmp_path / "study", path, dry_run=True, **size).notes
    assert "would be 225 mm high, and not 300" in " ".join(notes)
