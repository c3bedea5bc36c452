"""Messages among a plain table's samples mark its trials."""

import pandas as pd
import pytest

from gazelab.analysis import read_recordings
from tests.readers.recordings import SCREEN, samples, saved

SENT = {
    5095: "onset_cat.png",
    5795: "offset_cat.png",
    6095: "onset_a, b.png",
    6795: "offset_a, b.png",
}
SHOWN = [("cat.png", 5095, 5795), ("a, b.png", 6095, 6795)]
HEADER = "time_ms,x_px,y_px"


def shown(recording):
    return [(s.stimulus.name, s.onset_us / 1000, s.offset_us / 1000) for s in recording.showings]


def lines(message, sample="{time},{x},{y}", sent=SENT, seed=0):
    rows = samples(seed=seed).itertuples(False)
    timed = [(time, sample.format(time=time, x=x, y=y)) for time, x, y in rows]
    timed += [(time, message.format(time=time, text=text)) for time, text in sent.items()]
    return [line for _, line in sorted(timed)]


def read(tmp_path, *rows, **hints):
    (path := tmp_path / "gaze.csv").write_text("\n".join([*rows, ""]), "utf-8")
    return read_recordings(path, **SCREEN, **hints)


@pytest.mark.parametrize(
    ("header", "sample", "message"),
    [
        (HEADER, "{time},{x},{y}", '{time},MSG,"{text}"'),
        (HEADER, "{time},{x},{y}", '{time},"{text}"'),
        (HEADER, "{time},{x},{y}", 'MSG,{time},"{text}"'),
        (f"{HEADER},event", "{time},{x},{y},", '{time},,,"{text}"'),
        (f"type,{HEADER},message", "SMP,{time},{x},{y},", 'MSG,{time},,,"{text}"'),
    ],
)
def test_rows_of_their_own(tmp_path, header, sample, message):
    [recording] = read(tmp_path, header, *lines(message, sample))
    assert shown(recording) == SHOWN
    assert recording.time_us.tolist() == (samples()["time_ms"] * 1000).tolist()


def test_a_column_beside_the_samples_counts_where_it_changes(tmp_path):
    rows = samples().assign(trigger=[0] * 10 + [21] * 3 + [0] * 87 + [22] * 3 + [0] * 97)
    path = saved(tmp_path / "gaze.csv", rows.assign(type=["Fixation", "Saccade"] * 100))
    [recording] = read_recordings(path, onset_message="21", offset_message="22", **SCREEN)
    assert recording.messages == ((5_100_000, "21"), (6_000_000, "22"))
    assert shown(recording) == [("(screen)", 5100, 6000)]


def test_each_participant_has_their_own(tmp_path):
    first = lines("{time},MSG,{text}", "{time},{x},{y},P1", {4995: "onset_a", 6995: "offset_a"})
    second = lines("{time},MSG,{text}", "{time},{x},{y},P2", {4990: "onset_b", 6000: "offset_b"}, 1)
    recordings = read(tmp_path, f"{HEADER},participant", *first, *second)
    assert [(each.participant, shown(each)) for each in recordings] == [
        ("P1", [("a", 4995, 6995)]),
        ("P2", [("b", 4990, 6000)]),
    ]


def test_times_of_day_and_words_with_the_separator(tmp_path):
    rows = samples().assign(time_ms=lambda rows: [f"00:00:{t / 1000:06.3f}" for t in rows.time_ms])
    clean = pd.DataFrame.to_csv(rows.rename(columns={"time_ms": "time"}), index=False).splitlines()
    [recording] = read(tmp_path, *clean[:11], "00:00:05.095,MSG,onset_a,b.png", *clean[11:])
    assert shown(recording) == [("a,b.png", 5095, 7000)]


def test_a_programs_own_variables_are_left_out_but_never_the_users(tmp_path):
    sent = {5095: "show cat", 5195: "var _logfile jane.csv", 5295: "var\xa0side left"}
    rows = lines("{time},MSG,{text}", sent=sent)
    [recording] = read(tmp_path, HEADER, *rows, onset_message="show {name}")
    assert dict(recording.trials[0].variables) == {"name": "cat", "side": "left"}
