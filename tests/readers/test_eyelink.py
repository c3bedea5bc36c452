"""EyeLink's ASC files: their samples, their screen, and what is wrong with them."""

import gzip
import random
import re

import numpy as np
import pytest

from gazelab.analysis import fixations_of, import_recordings, prepare_dataset, read_recordings
from gazelab.analysis.readers.formats.eyelink.lines import parse
from gazelab.errors import GazelabError
from tests.readers.eyelink_files import PREAMBLE, SIZE, asc, block, naive, said, trial
from tests.readers.recordings import POINTS, assert_found

REAL = {
    "eyelink_2khz.asc": ((1280, 1024), 2000, "area_au", 0.27),
    "eyelink_binocular.asc": ((1920, 1080), 1000, "area_au", 0.36),
    "eyelink_opensesame.asc.gz": ((1024, 768), 1000, "area_au", 0.37),
    "eyelink_pupil.asc.gz": ((1920, 1080), 1000, "diameter_au", 0.22),
}


def read(path, **hints):
    (recording,) = read_recordings(path, **SIZE | hints)
    return recording


def real(data, name):
    (width, height), *_ = REAL[name]
    return read(data / "formats" / name, screen_mm=(400, 400 * height / width))


def assert_same(recording, other):
    assert recording.trials == other.trials
    assert recording.screen == other.screen
    np.testing.assert_equal(dict(recording.columns), dict(other.columns))


@pytest.mark.parametrize("name", REAL)
def test_real_files_match_a_reading_line_by_line(data, name):
    recording, (samples, _) = real(data, name), naive(data / "formats" / name)
    gaze, screen = recording.gaze(), recording.screen
    assert gaze.eyes_px.keys() == samples.keys()
    for eye, rows in samples.items():
        np.testing.assert_allclose(gaze.eyes_px[eye], rows[:, :2], atol=1e-3)
        np.testing.assert_equal(np.nan_to_num(gaze.pupils[eye]), rows[:, 2])
    assert REAL[name] == (
        (screen.width_px, screen.height_px),
        *(recording.rate_hz, recording.device.pupil_unit, recording.trials[0].accuracy_deg),
    )


@pytest.mark.parametrize("name", REAL)
def test_our_fixations_lie_where_the_trackers_do(data, name):
    """At each millisecond of ours, against the tracker's fixation that is nearest in time."""
    recording, (_, theirs) = real(data, name), naive(data / "formats" / name)
    screen, near = recording.screen, []
    degree_px = screen.distance_mm * np.tan(np.radians(1)) * screen.width_px / screen.width_mm
    for onset_s, duration_s, x, y in fixations_of([recording]).to_numpy():
        time_ms = np.arange(onset_s * 1000, (onset_s + duration_s) * 1000)[:, None]
        nearest = theirs[np.maximum(theirs[:, 0] - time_ms, time_ms - theirs[:, 1]).argmin(axis=1)]
        near.append(np.hypot(nearest[:, 2] - x, nearest[:, 3] - y) < degree_px)
    assert np.concatenate(near).mean() > 0.9


@pytest.mark.parametrize("rate_hz", [250, 1000, 2000])
@pytest.mark.parametrize(
    ("eyes", "more"),
    [
        ("RIGHT", ""),
        ("LEFT", "\t   12.5\t   -3.0\t  35.20\t  35.10\t  127.0\tI.."),
        ("LEFT", "\t... \t 4717.0\t 2908.0\t  611.2 ............."),
        ("LEFT RIGHT", "\t   .\t   .\t   .\t   .\t  127.0\t.C..."),
    ],
)
def test_every_layout_gives_the_same_fixations(tmp_path, rate_hz, eyes, more):
    recording = read(asc(tmp_path, block(5000, eyes=eyes, rate_hz=rate_hz, more=more)))
    assert list(recording.gaze().eyes_px) == eyes.lower().split()
    assert (recording.rate_hz, recording.device.model) == (rate_hz, "EyeLink Portable Duo")
    assert_found(fixations_of([recording]))


@pytest.mark.parametrize("skipped", [0, 1])
def test_whole_milliseconds_at_2_khz_get_their_halves_back(tmp_path, skipped):
    text = re.sub(r"(?m)^5000\t.*\n", "", block(5000, rate_hz=2000), count=skipped)
    exact = read(asc(tmp_path, text))
    assert_same(read(asc(tmp_path, re.sub(r"(?m)^(\d+)\.5", r"\1", text))), exact)


def test_the_eyes_and_the_rate_may_change_between_blocks(tmp_path):
    path = asc(
        tmp_path,
        trial(5000),
        trial(8000, eyes="LEFT RIGHT", more="\t0.0\t....."),
        trial(11000, eyes="RIGHT"),
        trial(14000, eyes="RIGHT", rate_hz=1000),
    )
    slow, fast = read_recordings(path, **SIZE)
    assert [each.eyes for each in slow.trials] == [("left",), None, ("right",)]
    assert (slow.rate_hz, fast.rate_hz, len(fast.trials)) == (500, 1000, 1)
    assert slow.gaze().valid.all()
    np.testing.assert_allclose(fixations_of([slow])[["x_px", "y_px"]], POINTS * 3, atol=2)
    import_recordings(tmp_path / "study", path, **SIZE)
    assert prepare_dataset(tmp_path / "study").trials["loss_percent"].tolist() == [0] * 4


def test_pupils_of_two_kinds_are_not_mixed(tmp_path):
    recording = read(asc(tmp_path, block(5000), block(8000).replace("AREA", "DIAMETER")))
    assert np.isfinite(recording.gaze().pupils["left"]).tolist() == [True] * 1000 + [False] * 1000
    assert "areas and diameters" in " ".join(recording.notes)


def test_a_file_without_samples_gives_the_better_eyes_fixations(tmp_path):
    checked = (
        f"!CAL VALIDATION HV9 LR {eye} GOOD ERROR {error} avg. 1.0 max"
        for eye, error in (("LEFT", 0.3), ("RIGHT", 0.6))
    )
    recording = read(
        asc(tmp_path, said(200, *checked), trial(5000, eyes="LEFT RIGHT", samples=False))
    )
    found = fixations_of([recording])
    np.testing.assert_allclose(found, [(5.006 + n / 2, 0.474, *xy) for n, xy in enumerate(POINTS)])
    assert (recording.trials[0].onset_us, recording.trials[0].accuracy_deg) == (5_006_000, 0.3)


@pytest.mark.parametrize(
    "resave",
    [
        gzip.compress,
        lambda text: text.replace(b"\n", b"\r\n"),
        lambda text: text.replace(b"\n", b"\r"),
        lambda text: text.replace(b"\n", b" \n\n"),
        lambda text: text.replace(b"\t", b" "),
        lambda text: re.sub(rb"(?<=\d)\.(?=\d)", b",", text),
        lambda text: b"\xef\xbb\xbf" + text.rstrip(),
        lambda text: text + b"\0" * 5000,
    ],
)
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, resave):
    drift = "DRIFTCORRECT L LEFT  at 960,540  OFFSET 0.38 deg.  12.5,7.9 pix."
    path = asc(tmp_path, trial(5000, before=[drift], rate_hz=2000))
    clean = read(path)
    path.write_bytes(resave(path.read_bytes()))
    assert_same(read(path), clean)


def test_chunks_may_end_anywhere(tmp_path):
    path = asc(tmp_path, trial(5000, rate_hz=250), trial(8000, eyes="LEFT RIGHT", rate_hz=250))
    (log, samples), (whole_log, whole) = parse(path, [], chunk_bytes=211), parse(path, [])
    np.testing.assert_equal(samples.columns(), whole.columns())
    assert log.messages == whole_log.messages


def test_a_file_that_is_cut_short_keeps_its_whole_lines(tmp_path):
    text = trial(5000)
    recording = read(asc(tmp_path, text[: text.index("\n6500\t") + 10]))
    assert len(recording.time_us) == 750
    assert recording.trials[0].interrupted
    assert "cut short" in " ".join(recording.notes)


def test_the_screen_is_taken_from_the_trackers_settings(tmp_path):
    # The eye is level with the top of the screen, and 400 mm from it.
    settings = "screen_phys_coords = -265.0, 150.0, 265.0, -150.0", "screen_distance = 400 500"
    path = asc(tmp_path, said(200, *(f"!CMD 0 {each}" for each in settings)), block(5000))
    assert tuple(vars(read_recordings(path)[0].screen).values()) == (1920, 1080, 530, 300, 400)


def test_positions_may_count_upwards_from_the_centre(tmp_path):
    def centred(found):
        return f"{found[1]}\t{float(found[2]) - 960:.1f}\t{540 - float(found[3]):.1f}"

    text = re.sub(r"(?m)^(\d+)\t([^\t]+)\t([^\t]+)", centred, block(5000))
    path = asc(tmp_path, said(200, "GAZE_COORDS -960.00 540.00 960.00 -540.00"), text)
    assert_found(fixations_of([read(path)]))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("SAMPLES\tGAZE", "SAMPLES\tHREF", "line 7: the samples are HREF.*edf2asc -sg"),
        ("SAMPLES\tGAZE", "SAMPLES\tPUPIL", "raw pupil positions"),
        ("\n5004\t", "\n5004\t7\t", "line 14: a sample of this recording has 5 cells.* has 6"),
        ("\n5004\t  ", "\n5004\t\xe4", "line 14: found '.*', which is not a number"),
        ("\n5004\t", "\n4004\t", "line 14: the time goes back"),
        ("START", "BEGIN", "neither samples nor fixations"),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, old, new, message):
    with pytest.raises(GazelabError, match=message):
        read(asc(tmp_path, block(5000).replace(old, new, 1)))


@pytest.mark.parametrize("seed", range(4))
def test_damaged_files_are_read_or_refused_clearly(tmp_path, seed):
    rng, path = random.Random(seed), tmp_path / "damaged.asc"
    messages = [
        (100, "SYNCTIME"),
        (100, "-4 !V IMGLOAD CENTER a.png 960 540 80 60"),
        (900, "RESPONSE"),
    ]
    text = PREAMBLE + said(
        200,
        "!CAL VALIDATION HV9 L LEFT GOOD ERROR 0.3 avg. 1.0 max",
        "DRIFTCORRECT L LEFT at 9,9 OFFSET 0.4 deg.",
        "GAZE_COORDS 0 0 1919 1079",
        "!CMD 0 screen_distance 600 700",
    )
    for start_ms, rate_hz in ((5000, 250), (8000, 2000)):
        options = {"after": ["!V TRIAL_VAR a b"], "rate_hz": rate_hz, "samples": seed % 2 == 0}
        text += trial(start_ms, messages, **options)
    lines = [
        line for n, line in enumerate(text.split("\n")) if not line[:1].isdigit() or n % 400 < 6
    ]
    words = [
        "",
        ".",
        "-1",
        "0",
        "1e99",
        "nan",
        "9" * 12,
        "9" * 40,
        "\xff",
        "\0",
        "RIGHT",
        "END",
        "1,5",
    ]
    outcomes = set()
    for _ in range(60):
        damaged = list(lines)
        for at in rng.sample(range(len(lines)), rng.randint(1, 3)):
            cells = damaged[at].split() or [""]
            cells[rng.randrange(len(cells))] = rng.choice(words)
            cut = damaged[at][: rng.randrange(40)]
            damaged[at] = rng.choice([" ".join(cells), " ".join(cells), cut, rng.choice(lines), ""])
        path.write_bytes("\n".join(damaged).encode("latin-1"))
        try:
            recordings = read_recordings(path, **SIZE)
        except GazelabError as error:
            outcomes.add("refused" if "damaged.asc" in str(error) else str(error))
        else:
            outcomes.add("read")
            assert all(each.onset_us < each.offset_us for r in recordings for each in r.showings)
            assert all((np.diff(each.time_us) >= 0).all() for each in recordings)
    assert outcomes == {"read", "refused"}
