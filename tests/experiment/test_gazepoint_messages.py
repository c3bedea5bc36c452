"""The Open Gaze API's messages: a real transcript, and seeded damage to a mock's."""

import math
import random

import numpy as np
import pandas as pd
import pytest

from gazelab.experiment.trackers.feed import SAMPLE_COLUMNS, Feed
from gazelab.experiment.trackers.gazepoint.calibration import read_result
from gazelab.experiment.trackers.gazepoint.messages import Message, MessageError, MessageReader
from gazelab.experiment.trackers.gazepoint.samples import SampleStream
from gazelab.geometry import Screen
from gazelab.session.info import Device
from tests.experiment.mock_gazepoint import TICK_HZ, element


def new_stream(tick_hz):
    feed, blocks = Feed(Screen(1920, 1080, 528, 297, 650), Device(model="", rate_hz=60)), []
    feed.record = blocks.append
    return SampleStream(feed, tick_hz, 60, this_computer=False), feed, blocks


@pytest.fixture
def transcript(data):
    """What the real device sent, each message with its arrival."""
    reader, messages = MessageReader(), []
    for line in (data / "formats" / "gazepoint_api_transcript.tsv").read_text().splitlines():
        clock, direction, text = line.split("\t")
        if direction == "from device":
            arrival_us = pd.Timedelta(clock).value // 1000
            messages += [
                (m, arrival_us) for m in reader.read(text.replace(r"\r\n", "\r\n").encode())
            ]
    assert all(isinstance(message, Message) for message, _ in messages)
    return messages


def test_the_real_transcript_gives_the_samples_of_its_log(transcript, data):
    stream, feed, blocks = new_stream(TICK_HZ)
    records = [each for each in transcript if each[0].tag == "REC"]
    for record in records:
        stream.add(*record)
    log = pd.read_csv(data / "formats" / "gazepoint_api_log.tsv", sep="\t")
    ours = pd.DataFrame(np.concatenate(blocks), columns=SAMPLE_COLUMNS)
    assert (len(ours), list(feed.notices), stream.rate_hz) == (len(records), [], 60)
    ours = ours[: len(log)]
    for eye, side in (("left", "L"), ("right", "R")):
        for name, theirs, scale in (
            *(("x_norm", "POGX", 1), ("y_norm", "POGY", 1), ("point_valid", "POGV", 1)),
            *(("pupil_mm", "PUPILD", 1000), ("pupil_valid", "PUPILV", 1)),
            *(("origin_z_mm", "EYEZ", 1000), ("origin_valid", "PUPILV", 1)),
        ):
            np.testing.assert_allclose(ours[f"{eye}_{name}"], log[side + theirs] * scale)
    # The device's other clock agrees, though the arrivals are uneven by 4 ms.
    assert np.ptp(ours["system_time_us"] - log["TIME"] * 1e6) < 2000
    assert np.ptp([us for _, us in records[: len(log)]] - log["TIME"] * 1e6) > 3900
    assert 550 < feed.head().distance_mm < 680  # Not the 2.7 m of an eye that is flagged as lost.


def test_the_real_calibration_is_read(transcript):
    (result,) = (message for message, _ in transcript if message.id == "CALIB_RESULT")
    computed = read_result(result, 5)
    assert computed.points == ((0.5, 0.5), (0.85, 0.15), (0.85, 0.85), (0.15, 0.85), (0.15, 0.15))
    assert computed.results[1] == ("right", (0.5, 0.5), (0.51584, 0.49711))


def record(number, **changes):
    eye = {"POGX": 0.4, "POGY": 0.6, "POGV": 1, "PCX": 0.3, "PCY": 0.5, "PV": 1, "PUPILV": 1}
    eye |= {"EYEX": 0, "EYEY": 0, "EYEZ": 0.6, "PUPILD": 0.004}
    fields = {side + name: value for side in "LR" for name, value in eye.items()}
    return element("REC", CNT=number, TIME_TICK=number * 16_667, **fields | changes)


def samples_of(packets):
    reader, (stream, _, blocks) = MessageReader(), new_stream(1e6)
    for packet, arrival_us in packets:
        for message in reader.read(packet):
            if isinstance(message, MessageError):
                assert str(message).isascii()
                assert len(str(message)) < 300
                stream.note_unreadable(message)
            else:
                stream.add(message, arrival_us)
    stream.finish()
    return np.concatenate(blocks)


def test_a_pupil_that_the_camera_does_not_find_is_lost_whatever_its_sizes_flag_says():
    [values] = samples_of([(record(1000, LPV=0, LPOGV=0), 5_000_000)])
    sample = dict(zip(SAMPLE_COLUMNS, values, strict=True))
    assert (sample["left_pupil_valid"], sample["left_origin_valid"]) == (0, 0)
    assert (sample["right_pupil_valid"], sample["right_origin_valid"]) == (1, 1)


def damaged(rng, content):
    content = bytearray(content)
    pieces = b'"', b"<", b"/>", b"\n", b"=", b"\x00", b"nan", b"1e999", b"-", b"9" * 30, b"\xb2"
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(content) + 1)
        other = rng.choice([*pieces, b"", rng.randbytes(rng.randint(1, 40)), content[:start]])
        content[start : start + rng.choice([0, 1, 1, 5, 100])] = other
    return bytes(content)


def test_a_packet_may_end_anywhere():
    content = record(1) + element("ACK", ID="API_ID", VALUE="2.4")
    whole = list(MessageReader().read(content))
    for cut in range(len(content)):
        reader = MessageReader()
        assert [*reader.read(content[:cut]), *reader.read(content[cut:])] == whole
    assert [message.tag for message in whole] == ["REC", "ACK"]


@pytest.mark.parametrize("text", ["nan", "-1.#IND0", "inf", "1e300", ""])
def test_a_position_that_is_no_number_is_a_lost_eye(text):
    row = dict(zip(SAMPLE_COLUMNS, samples_of([(record(1, LPOGX=text), 0)])[0], strict=True))
    assert math.isnan(row["left_x_norm"])
    assert (row["left_point_valid"], row["right_point_valid"]) == (0, 1)


def test_a_damaged_record_costs_no_other():
    for seed in range(300):
        rng = random.Random(seed)
        packets = [(record(n), n * 16_667 + 5_000_000) for n in range(1000, 1040)]
        place = rng.randrange(35, 39)
        packets[place] = damaged(rng, packets[place][0]), packets[place][1]
        samples = samples_of(packets)
        others = {n * 16_667 for n in range(1000, 1040) if n != 1000 + place}
        assert others <= set(samples[:, 1]), seed
        assert (np.diff(samples[:, 0]) > 0).all(), seed
        assert (samples[np.isin(samples[:, 1], list(others)), :2] @ (1, -1) == 5e6).all(), seed


def test_a_damaged_calibration_gives_a_result_or_a_clear_error():
    point = {"CALX1": 0.5, "CALY1": 0.5} | {f"{e}{a}1": 1 for e in "LR" for a in "XYV"}
    content, rng, outcomes = element("CAL", ID="CALIB_RESULT", **point), random.Random(0), set()
    for _ in range(3000):
        for message in MessageReader().read(damaged(rng, content) + b"\n"):
            try:
                computed = read_result(message, 1) if isinstance(message, Message) else message
            except MessageError as error:
                computed = error
            outcomes.add(type(computed).__name__)
    assert outcomes == {"Computed", "NoneType", "MessageError"}
