"""All that a file lacks is asked for at once, and a doubtful reading stops."""

import os
import shlex

import numpy as np
import pandas as pd
import pytest

from gazelab.analysis.readers import read_recordings
from gazelab.errors import GazelabError
from gazelab.session.folder import Session
from tests.readers.recordings import OPTIONS, SCREEN, pictures, samples, saved, seen, snapshot

CLEAN = samples()


def suggested(result):
    *_, line = result.stderr.splitlines()
    return [word.strip('"') for word in shlex.split(line, posix=os.name != "nt")][1:]


def test_one_message_asks_for_everything_and_its_command_works(gazelab, tmp_path):
    rows = CLEAN.rename(columns={"x_px": "x", "y_px": "y"}).assign(image="a.png", time=0)
    path = saved(tmp_path / "it's $(P1) & co.csv", rows)
    images = pictures(tmp_path / "my images", "a.png", size=(800, 600))
    result = gazelab("import", study := tmp_path / "study", path, "--images", images, fails=True)
    assert not study.exists()
    answers = {
        **dict(zip(OPTIONS[::2], OPTIONS[1::2], strict=True)),
        **{"--column": "time=time_ms", "--coordinates": "px", "--placement": "fit"},
    }
    words = suggested(result)
    assert words[:5] == ["import", str(study), str(path), "--images", str(images)]
    assert sorted(words[5::2]) == sorted(answers)
    gazelab(*words, fails=True)  # No placeholder passes for an answer.
    gazelab(*words[:5], *(word for pair in answers.items() for word in pair))


@pytest.fixture
def with_messages(tmp_path):
    sent = {10: "show 1 cat.png", 80: "blank", 110: "show 2 owl.png", 180: "blank", 190: "bye"}
    rows = {"TIME": CLEAN["time_ms"] / 1000, "BPOGX": CLEAN["x_px"] / 1920}
    rows |= {"BPOGY": CLEAN["y_px"] / 1080, "USER": pd.Series(sent)}
    images = pictures(tmp_path / "images", "cat.png", "owl.png")
    return tmp_path / "study", saved(tmp_path / "P1.csv", pd.DataFrame(rows)), "--images", images


def test_the_files_own_messages_are_offered(gazelab, with_messages):
    result = gazelab("import", *with_messages, *OPTIONS, fails=True)
    assert "2 x show * {image}    such as 'show 1 cat.png'" in result.stderr
    gazelab(*suggested(result))
    trials = Session.open(with_messages[0] / "sessions" / "P1").trials
    assert [seen(trial)[0] for trial in trials] == ["cat", "owl"]
    spans_us = [(shown.onset_us, shown.offset_us) for t in trials for shown in t.presentations]
    assert spans_us == [(5_100_000, 5_800_000), (6_100_000, 6_800_000)]


def test_a_message_can_give_variables_and_no_image(with_messages):
    [recording] = read_recordings(with_messages[1], onset_message="show {n} {animal}.png", **SCREEN)
    assert [dict(t.variables) for t in recording.trials] == [
        {"n": "1", "animal": "cat"},
        {"n": "2", "animal": "owl"},
    ]
    assert all(media.is_screen for media in recording.media)


def test_a_dry_run_says_how_and_writes_nothing(gazelab, with_messages, tmp_path):
    before = snapshot(tmp_path)
    chosen = "--onset-message", "show * {image}", "--dry-run"
    said = " ".join(gazelab("import", *with_messages, *OPTIONS, *chosen).stdout.split())
    for text in (
        "Gazepoint samples",
        "BPOGX, BPOGY",
        "200 at 100 Hz, 0.0% lost",
        "cat.png, owl.png",
    ):
        assert text in said
    assert snapshot(tmp_path) == before


def test_a_plain_table_of_pupil_sizes_imports_without_images(gazelab, tmp_path):
    rows = CLEAN.assign(stimulus=np.repeat(["low", "high"], 100), pupil=1200, block="B")
    words = "import", tmp_path / "study", saved(tmp_path / "P1.csv", rows), *OPTIONS
    assert "--no-images" in gazelab(*words, fails=True).stderr
    gazelab(*words, "--no-images", "--pupil-unit", "area_au", "--variable", "block")
    [recording] = read_recordings(tmp_path / "study/sessions/P1")
    assert [(t.variables["stimulus"], t.variables["block"]) for t in recording.trials] == [
        ("low", "B"),
        ("high", "B"),
    ]
    assert (recording.device.pupil_unit, recording.gaze().pupils["combined"][0]) == (
        "area_au",
        1200,
    )


@pytest.mark.parametrize(
    ("rows", "hints", "cause"),
    [
        (CLEAN - [0, 1100, 540], {}, "count from the screen's centre"),
        (CLEAN, {"coordinates": "share"}, "are pixels"),
        (CLEAN / [1, 1920, 1080], {}, "are shares"),
        (CLEAN / [1, 1920, 1080], {"coordinates": "px-from-centre"}, "are shares"),
        (CLEAN * [1, 3, 3], {}, "more pixels"),
        (CLEAN.assign(x_px=960, y_px=540), {}, r"rests on exactly \(960, 540\)"),
        (CLEAN, {"time_unit": "s"}, "10 s apart"),
        (CLEAN, {"time_unit": "us"}, "1e-05 s apart"),
    ],
)
def test_a_doubtful_reading_stops_with_its_likely_cause(tmp_path, rows, hints, cause):
    path = saved(tmp_path / "gaze.csv", rows)
    with pytest.raises(GazelabError, match=rf"(?s){cause}.*--accept-doubtful"):
        read_recordings(path, **SCREEN, **hints)
    [recording] = read_recordings(path, accept_doubtful=True, **SCREEN, **hints)
    assert len(recording.time_us) == 200
    assert any(str(path) in note for note in recording.notes)


@pytest.mark.parametrize(
    ("change", "answer"),
    [
        (lambda rows: rows.rename(columns={"time_ms": "tick"}), "time=tick"),
        (lambda rows: rows.assign(validity=7), "valid="),
    ],
)
def test_a_column_is_asked_for_with_all_else(gazelab, tmp_path, change, answer):
    path = saved(tmp_path / "P1.csv", change(CLEAN))
    typed = "import", tmp_path / "study", path, "--column", "x=x_px"
    words = suggested(gazelab(*typed, fails=True))[len(typed) :]
    assert {word for word in words if word.startswith("--")} == {
        *("--column", "--no-images", *OPTIONS[::2])
    }
    assert words[words.index("--column") + 1] in (answer, "time=NAME")
    gazelab(*typed, "--column", answer, "--no-images", *OPTIONS)


def test_everyones_group_is_asked_for_at_once(gazelab, tmp_path):
    parts = (
        samples(seed=n).assign(participant=who, recording=group, group=group, image=f"{group}.png")
        for n, (who, group) in enumerate([("P1", "a"), ("P1", "b"), ("P2", "a"), ("P2", "b")])
    )
    images = pictures(tmp_path / "images", "a.png", "b.png", size=(800, 600))
    path = saved(tmp_path / "all.csv", pd.concat(parts))
    typed = "import", tmp_path / "study", path, "--images", images, *OPTIONS
    words = suggested(gazelab(*typed, fails=True))[len(typed) :]
    assert words[1::2] == ["PLACEMENT", "P1=GROUP", "P2=GROUP"]
    gazelab(*typed, "--placement", "fit", "--group", "P1=a", "--group", "P2=b")
