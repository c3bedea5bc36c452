"""Where an import's trials begin and end, what they show, and which fixations they hold."""

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis import analyze, export_bids, import_recordings, read_recordings
from gazelab.analysis.report.cautions import order_caution
from gazelab.analysis.report.methods_text import methods_of
from gazelab.errors import GazelabError
from gazelab.protocols.yaml.edit import editing
from tests.readers.recordings import SCREEN, pictures, pro_lab, samples, saved

READY = pd.DataFrame(
    {
        "stimulus": [*"aaabbb"],
        "task": np.repeat(["look", "count"], 3),
        "onset_ms": [1000, 1300, 1600, 3000, 3300, 3600],
        "duration_ms": 250,
        "x_px": [400, 500, 600, 700, 800, 900],
        "y_px": 500,
    }
)


@pytest.fixture
def bring(tmp_path):
    """Import a table, with small images of these names, and give the study's folder."""

    def run(table, names=("a.png", "b.png"), **options):
        (tmp_path / "images").mkdir(exist_ok=True)
        for name in names:
            (tmp_path / "images" / name).parent.mkdir(exist_ok=True)
            pictures(tmp_path / "images", name, size=(64, 36))
        settings = {"images": tmp_path / "images", "placement": "fill", **SCREEN, **options}
        import_recordings(tmp_path / "study", saved(tmp_path / "P1.csv", table), **settings)
        return tmp_path / "study"

    return run


def quickly(study):
    with editing(study / "protocol.yaml") as protocol:
        protocol["comparisons"] = {}
    return analyze(study, quick=True)


def used_px(results):
    return results.fixations.query("used")["screen_x_px"].round().tolist()


def test_a_ready_fixation_at_the_trials_onset_belongs_to_the_cross(bring):
    results = quickly(bring(READY))
    assert used_px(results) == [500, 600, 800, 900]
    assert "always did “look” before “count”" in order_caution(results)


def test_one_that_begins_after_the_image_is_kept(bring, tmp_path):
    trials = pd.DataFrame({"image": [*"ab"], "onset_ms": [999, 3100], "duration": 1000})
    results = quickly(bring(READY, trials=saved(tmp_path / "trials.csv", trials)))
    assert used_px(results) == [400, 500, 600, 800, 900]
    assert results.trials["trial_duration_s"].tolist() == pytest.approx([1, 1])


def test_without_onsets_all_are_kept_also_after_bids(bring, tmp_path):
    export_bids(study := bring(READY.drop(columns="onset_ms")), tmp_path / "bids")
    import_recordings(tmp_path / "again", tmp_path / "bids")
    for results in map(quickly, (study, tmp_path / "again")):
        assert used_px(results) == READY["x_px"].tolist()
        assert "2 trials came without onsets" in methods_of(results).paragraphs["Analysis"]
        assert order_caution(results) == ""


def test_pro_labs_fixation_on_the_cross_is_whole_and_left_out(bring):
    rows = pd.DataFrame(
        {
            "Recording timestamp": np.arange(0, 1200, 10),
            "Sensor": "Eye Tracker",
            "Fixation point X": np.repeat([960, 400, 1500], [60, 30, 30]),
            "Fixation point Y": 540,
            "Presented Media name": np.repeat(["cross.png", "a.png"], [40, 80]),
        }
    )
    start = {"Recording timestamp": [396], "Event": "ImageStimulusStart"}
    results = quickly(bring(pd.concat([rows, pd.DataFrame(start)])))
    assert used_px(results) == [400, 1500]
    assert results.fixations["onset_s"].tolist() == pytest.approx([0, 0.2, 0.5], abs=0.005)


def test_interleaved_tasks_have_no_order(bring):
    tasks = np.repeat(["look", "count", "look", "count"], 50)
    assert order_caution(quickly(bring(samples().assign(image="a", task=tasks)))) == ""


def test_the_methods_give_one_range_of_distances(bring):
    for seed, distance_mm in enumerate((580, 640, 610)):
        study = bring(samples(seed=seed).assign(image="a", subject=seed), distance_mm=distance_mm)
    text = methods_of(quickly(study)).paragraphs["Apparatus"]
    assert "had 1920 × 1080 pixels (528 × 297 mm) at a distance of 580 to 640 mm." in text


@pytest.mark.parametrize(
    ("written", "files", "cells"),
    [
        ([7, 12], ["007.png", "012.png"], [["007", "rgb"], ["012", "rgb"]]),
        ([1.0, 10.0], ["1.png", "10.png"], [["1", "rgb"], ["10", "rgb"]]),
        (["01", "1"], ["01.png", "1.png"], [["01", "rgb"], ["1", "rgb"]]),
        (["cat/1", "owl\\1.png"], ["cat/1.png", "owl/1.png"], [["cat_1", "rgb"], ["owl_1", "rgb"]]),
        (["rgb/s", "event/s"], ["rgb/s.png", "event/s.png"], [["s", "rgb"], ["s", "event"]]),
    ],
)
def test_stimuli_named_by_numbers_or_by_folders(bring, written, files, cells):
    results = quickly(bring(samples().assign(image=np.repeat(written, 100)), files))
    assert results.trials[["scene", "modality"]].to_numpy().tolist() == cells


def test_names_in_another_letter_case_are_one_condition(bring):
    one = samples().assign(subject=1, image="a", task="Search", group="a", modality="rgb")
    two = samples(seed=1).assign(subject=2, image="a", task="search", group="A", modality="RGB")
    trials = quickly(bring(pd.concat([one, two]))).trials
    assert trials[["group", "task", "modality"]].to_numpy().tolist() == [["a", "Search", "rgb"]] * 2


def test_na_as_r_writes_it_is_no_event_and_no_stimulus(tmp_path):
    rows = pro_lab(["a.png", "a.png"], participant="NA").drop(columns="Sensor")
    [recording] = read_recordings(saved(tmp_path / "a.csv", rows, na_rep="NA"), **SCREEN)
    assert (recording.participant, len(recording.time_us)) == ("NA", 400)
    assert [(s.onset_us, s.offset_us) for s in recording.showings] == [(1e6, 3e6), (4e6, 6e6)]


def shown_ms(tmp_path, text, gaze=None):
    (trials := tmp_path / "trials.csv").write_text(text)
    path = saved(tmp_path / "007.csv", samples() if gaze is None else gaze)
    recordings = read_recordings(path, trials=trials, **SCREEN)
    return [
        (s.stimulus.name, s.onset_us / 1e3, s.offset_us / 1e3)
        for r in recordings
        for s in r.showings
    ]


def test_trials_end_at_the_next_onset_and_lie_within_the_recording(tmp_path):
    text = "image,onset_s,duration\nb,5.99,1\na,5,1\nc,60,1\n"
    assert shown_ms(tmp_path, text) == [("a", 5000, 5990), ("b", 5990, 6990)]


def test_each_recording_gets_its_own_trials(tmp_path):
    gaze = pd.concat([samples(seed=run).assign(run=run) for run in (1, 2)])
    text = "run,image,onset,offset\n1,a,5000,6000\n2,b,5100,6100\n"
    assert shown_ms(tmp_path, text, gaze) == [("a", 5000, 6000), ("b", 5100, 6100)]


@pytest.mark.parametrize(
    ("text", "gaze", "message"),
    [
        ("image,onset,duration\na,5000,2\n", None, "lasts 0.002 s"),
        ("image,onset,offset\na,5000,6000\nb,5010,6010\n", None, "at 5 s overlaps"),
        ("subject,image,onset,offset\n7,a,5000,6000\n", None, "no trial of participant 007"),
        ("image,onset,offset\na,0,2000000\n", READY, "does not state the unit"),
        ("image,onset_s,offset_s\na,0,2\n", READY.drop(columns="onset_ms"), "has no onsets"),
    ],
)
def test_a_table_of_trials_that_cannot_be_right_is_refused(tmp_path, text, gaze, message):
    with pytest.raises(GazelabError, match=message):
        shown_ms(tmp_path, text, gaze)


@pytest.mark.parametrize(
    "header",
    [
        ("RecordingTime [ms]", "Point of Regard Right X [px]", "Point of Regard Right Y [px]"),
        ("Time", "L POR X [px]", "L POR Y [px]"),
        ("sample_time_in_ms", "x_gaze_in_px", "y_gaze_in_px"),
    ],
)
def test_headers_of_several_words(tmp_path, header):
    path = saved(tmp_path / "a.csv", samples().set_axis(header, axis=1))
    gaze = read_recordings(path, **SCREEN)[0].gaze()
    np.testing.assert_allclose(*gaze.eyes_px.values(), samples()[["x_px", "y_px"]])
    assert gaze.time_s[0] == 5


def test_an_images_size_with_a_thousands_separator_is_refused(tmp_path):
    rows = pro_lab(["a.png"]).assign(**{"Presented Media width": "1,280"})
    with pytest.raises(GazelabError, match="Found 1,280 as an image's size"):
        read_recordings(saved(tmp_path / "a.csv", rows), **SCREEN)


def test_bids_tables_saved_again_by_hand_lose_nothing(bring, tmp_path):
    export_bids(bring(READY, group="B"), dataset := tmp_path / "bids")
    [events], people = dataset.rglob("*_events.tsv"), dataset / "participants.tsv"
    for path in (events, people):
        rows = pd.read_csv(path, sep="\t").assign(excluded="Yes")
        saved(path, rows.rename(columns=lambda name: name.replace("_", " ").title()), sep=";")
    [recording] = read_recordings(dataset)
    assert (recording.group, bool(recording.excluded)) == ("B", True)
    assert [showing.onset_us for showing in recording.showings] == [1e6, 3e6]
    events.write_text(events.read_text().replace("\n1.0;", "\nn/a;"))
    with pytest.raises(GazelabError, match="has no onset"):
        read_recordings(dataset)


def test_a_last_trial_that_is_cut_short_is_not_left_out_unsaid(tmp_path):
    (trials := tmp_path / "trials.csv").write_text(
        "image,onset_ms,duration_ms,task\na,999,1000,look\nb,3000,1000"
    )
    [recording] = read_recordings(saved(tmp_path / "P1.csv", READY), trials=trials, **SCREEN)
    assert [media.name for media in recording.media] == ["a"]
    assert f"{trials}: The last line is cut short, and is left out." in recording.notes
