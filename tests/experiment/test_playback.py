"""Clips on the virtual display: which frame each flip gets, and what the session says of it."""

import random
from bisect import bisect_right

import numpy as np
import pytest
import yaml

from gazelab.analysis.dataset import prepare_dataset
from gazelab.errors import GazelabError, ProblemsError
from gazelab.experiment.screens.look import Look
from gazelab.experiment.screens.pages import page_shapes
from gazelab.experiment.screens.panel import panel_shapes
from gazelab.experiment.screens.typesetting import typeset
from gazelab.experiment.screens.views import clips_in
from gazelab.experiment.simulate import simulate
from gazelab.experiment.simulation.tracker import SimulatedTracker
from gazelab.experiment.steps.playhead import Playhead
from gazelab.experiment.trackers.feed import CONNECTION_LOST
from gazelab.protocols.session_length import longest_session
from gazelab.session.folder import Session
from gazelab.session.frames import (
    FRAMES_FILE,
    ShownFrames,
    frames_unknown,
    read_shown_frames,
    session_log,
    write_shown_frames,
)
from gazelab.session.quality import session_quality
from gazelab.session.trials import Input, Playback
from gazelab.stimuli.video.timing import Timing
from gazelab.study.shown_scenes import clip_lengths
from tests.experiment.clip_studies import clip_study, show
from tests.experiment.rigs import Operator, Watched, events, sit

RATES_HZ = 24, 25, 30, 60, 24000 / 1001, 30000 / 1001, 60000 / 1001, 50
UNEVEN_S = np.cumsum([0, *np.random.default_rng(0).uniform(0.018, 0.09, 39)]).round(3)


class Screen(Watched):
    """Keeps what it was cued. `at[n]` is called, or pressed, at the nth flip that shows a clip."""

    def __init__(self, at=None, jitter_us=0, stalls=(), **options):
        super().__init__(**options)
        self.at, self.stalls, self.cued = at or {}, stalls, []
        self._jitter_us, self._random = jitter_us, random.Random(0)

    def cue(self, view, frames):
        self.cued.append(self.cued[-1] if len(self.cued) in self.stalls else list(frames))
        return self.cued[-1]

    def show(self, page):
        if clips_in(page.view):
            action, self.clip_page = self.at.get(len(self.cued), []), page
            action() if callable(action) else self.pressed.extend(action)
        super().show(page)
        self._now_us += self._random.randint(0, self._jitter_us)
        return self._now_us


def only(session):
    ((_, shown),) = session.presentations
    return shown, session_log(session)[1, 1]


@pytest.fixture(scope="module")
def every_rate(tmp_path_factory):
    clips = {f"c{n}": np.arange(round(2 * hz) + 1) / hz for n, hz in enumerate(RATES_HZ)}
    return clip_study(tmp_path_factory.mktemp("rates"), clips | {"uneven": UNEVEN_S})


@pytest.mark.parametrize(
    ("refresh_hz", "jitter_us"), [(60, 0), (59.94, 0), (60, 1500), (59.94, 1500), (144, 500)]
)
def test_no_frame_is_dropped_and_each_clip_ends_on_time(every_rate, refresh_hz, jitter_us):
    display = Screen(refresh_hz=refresh_hz, jitter_us=jitter_us)
    session = sit(every_rate, display=display, participant=f"p{refresh_hz * 100:.0f}-{jitter_us}")
    log, period_s = session_log(session), 1 / refresh_hz
    assert len(session.trials) == len(log) == len(RATES_HZ) + 1
    for trial, shown in session.presentations:
        timing, flips = every_rate.timing(*shown.stimulus.image), log[trial.number, 1]
        frames, firsts = np.unique(flips.frame, return_index=True)
        assert frames.tolist() == list(range(timing.frames))
        assert shown.playback == Playback(timing.frames, 0, 0)
        assert abs((shown.offset_us - shown.onset_us) / 1e6 - timing.duration_s) < period_s
        late_s = (flips.time_us[firsts] - shown.onset_us) / 1e6 - timing.times_s
        assert np.abs(late_s).max() < 0.55 * period_s + jitter_us / 1e6
        np.testing.assert_allclose(flips.clip_s, timing.times_s[flips.frame], atol=1e-6)
        assert (flips.time_us[0], len(flips.frame)) == (shown.onset_us, shown.frames)
    logged = np.concatenate([log[key].frame for key in sorted(log)])
    assert logged.tolist() == [frame for (frame,) in display.cued]
    assert "clip" not in session_quality(session, every_rate.protocol).verdict


def played(rate_hz, refresh_hz, duration_s, jitter_s=0.0, seed=0):
    """The frame of each flip, and the account."""
    count, period_s, draw = round(duration_s * rate_hz), 1 / refresh_hz, random.Random(seed)
    playhead = Playhead(Timing(np.arange(count) / rate_hz, count / rate_hz, (2, 2)), period_s)
    frames = []
    for flip in range(round(duration_s * refresh_hz)):
        wanted = playhead.wanted_at(flip * period_s + draw.uniform(-jitter_s, jitter_s))
        playhead.note_flip(wanted, wanted)
        frames.append(wanted)
    return np.array(frames), playhead.played


@pytest.mark.parametrize("seed", range(3))
def test_over_ten_minutes_jitter_drops_only_what_the_screen_has_no_refresh_for(seed):
    assert played(60000 / 1001, 60, 600, 0.0015, seed)[1].dropped == 0
    # The screen has 36 refreshes fewer than the clip has frames.
    assert played(60, 60000 / 1001, 600, 0.0015, seed)[1].dropped == pytest.approx(36, abs=1)


def test_a_film_keeps_its_rhythm_and_a_fast_clip_its_pace():
    frames, _ = played(24, 60, 10, jitter_s=0.0005)
    assert np.bincount(frames).tolist() == [3, 2] * 120
    frames, account = played(120, 60, 1)
    assert frames.tolist() == list(range(0, 120, 2))
    assert account.dropped == 59


@pytest.mark.parametrize("seed", range(20))
def test_the_account_agrees_with_the_frames_whatever_goes_wrong(seed):
    draw, period_s = random.Random(seed), 1 / 60
    times_s = np.cumsum([0, *(draw.uniform(0.004, 0.08) for _ in range(200))])
    playhead, time_s, frames = Playhead(Timing(times_s[:-1], times_s[-1], (2, 2)), period_s), 0, []
    while time_s < times_s[-1]:
        wanted = playhead.wanted_at(time_s)
        assert playhead.frame <= wanted
        assert times_s[wanted] <= time_s + period_s / 2
        assert wanted >= bisect_right(times_s, time_s - period_s) - 1
        decoded = draw.randint(playhead.frame, wanted) if frames and draw.random() < 0.2 else wanted
        playhead.note_flip(wanted, decoded)
        frames.append(decoded)
        time_s += period_s * draw.choice([1, 1, 1, 1, 2, 5])
    account = playhead.played_until(time_s)
    assert account.frames - account.dropped == len(set(frames))
    assert 198 <= account.frames <= 200


def test_a_missed_refresh_skips_a_frame_and_the_clip_stays_on_time(tmp_path):
    study, display = clip_study(tmp_path, {"a": np.arange(31) / 60}), Screen()
    display.at[10] = lambda: setattr(display, "refreshes", display.refreshes + 1)
    shown, flips = only(sit(study, display=display))
    assert flips.frame.tolist() == [*range(10), *range(11, 30)]
    assert (shown.playback, shown.late_frames) == (Playback(30, 1, 0), 1)
    assert shown.offset_us - shown.onset_us == pytest.approx(500_000, abs=2)


@pytest.mark.parametrize("late_us", [4000, 9000, 14_000])
def test_a_flip_that_is_stamped_late_costs_no_frame(tmp_path, late_us):
    class StampedLate(Screen):
        def show(self, page):
            super().show(page)
            self._now_us += late_us * (len(self.cued) == 10)
            return self._now_us

    _, flips = only(sit(clip_study(tmp_path, {"a": np.arange(31) / 60}), display=StampedLate()))
    assert flips.frame.tolist() == list(range(30))


def test_a_late_decoder_is_logged_as_it_was_and_the_operator_is_told(tmp_path):
    study = clip_study(tmp_path, {"a": np.arange(31) / 30})
    display = Screen(stalls={*range(10, 17), 40}, has_operator=True)
    session = sit(study, display=display)
    shown, flips = only(session)
    assert flips.frame[8:20].tolist() == [4] * 9 + [8, 9, 9]
    assert shown.playback == Playback(frames=30, dropped=3, delayed=2)
    quality = session_quality(session, study.protocol)
    assert "clip frames dropped or late 16.7% is past 1%" in quality.concerns
    words = [getattr(s, "text", "") for s in panel_shapes(display.panels[-1], study.protocol)]
    assert "Frames: 3 dropped, 2 late" in words
    assert "Trial 1: 5 of 30 clip frames were dropped or late." in words


def test_a_decoder_that_never_recovers_has_dropped_the_rest(tmp_path):
    study = clip_study(tmp_path, {"a": np.arange(31) / 30})
    shown, flips = only(sit(study, display=Screen(stalls=range(20, 99))))
    assert (flips.frame.max(), shown.playback) == (9, Playback(30, 20, 0))
    assert shown.offset_us - shown.onset_us == pytest.approx(1e6, abs=2)


SECOND_S = np.arange(26) / 25


@pytest.mark.parametrize(
    ("task", "still_s", "clip_s", "last_frame"),
    [
        ({"duration_s": 0.3}, 0.3, 1, 24),
        ({"duration_s": 2}, 2, 1, 24),
        (show(scene="{scene}", duration_s=0.4), 0.4, 0.4, 9),
        (show(scene="{scene}", duration_s=1.5), 1.5, 1.5, 24),
    ],
)
def test_a_tasks_duration_is_for_stills_and_a_steps_for_all(
    tmp_path, task, still_s, clip_s, last_frame
):
    study = clip_study(tmp_path, {"still": None, "a": SECOND_S}, task)
    session = sit(study)
    lasted_s = [(each.offset_us - each.onset_us) / 1e6 for _, each in session.presentations]
    assert lasted_s == pytest.approx([still_s, clip_s], abs=1e-5)
    ((key, flips),) = session_log(session).items()
    assert (key, flips.frame[-1]) == ((2, 1), last_frame)
    assert session.trials[1].presentations[0].playback == Playback(last_frame + 1, 0, 0)


@pytest.mark.parametrize(
    ("task", "message"),
    [
        ({}, "duration_s is missing"),
        (show(scene="{scene}"), "nothing ends this step"),
        (show(scene="{scene}", duration_s="Clip"), "nothing ends this step"),
        (show(scene="{scene}", keys="f", end_on_response=False), "only time ends this step"),
        (show(scene="{scene}", keys="f", correct="none"), "never runs out"),
    ],
)
def test_only_a_clip_can_go_without_a_duration(tmp_path, task, message):
    study = clip_study(tmp_path / "clips", {"a": np.arange(3) * 45.0}, task)
    rest_s = longest_session(study.protocol)[0]
    if "keys" not in yaml.safe_dump(task):
        assert longest_session(study.protocol, clip_lengths(study))[0] == rest_s + 90
    with pytest.raises(ProblemsError, match=message):
        clip_study(tmp_path / "mixed", {"a": SECOND_S, "still": None}, task)


def test_a_clip_with_no_time_is_left_out(tmp_path):
    steps = [{"show": {"scene": "{scene}", "duration_s": 0}}, {"cross": {"duration_s": 0.1}}]
    session = sit(clip_study(tmp_path, {"a": SECOND_S}, {"steps": steps}))
    assert [step.kind for step in session.trials[0].steps] == ["cross"]


@pytest.mark.parametrize(
    ("settings", "backed"),
    [
        ({"caption": "Press F"}, True),
        ({"caption": "Press F", "height_px": 200}, False),
        ({"caption": {"text": "Press F", "y_px": 0}}, False),
    ],
)
def test_a_caption_that_has_no_room_below_the_clip_can_still_be_read(tmp_path, settings, backed):
    study = clip_study(tmp_path, {"a": SECOND_S}, show(scene="{scene}", **settings))
    sit(study, display=(display := Screen()))
    _, *behind, text = page_shapes(display.clip_page, Look.of(study.protocol))
    assert len(behind) == backed
    for plate in behind:
        image, left_px, top_px = typeset(text)
        left, top, right, bottom = image.getbbox() + np.array([left_px, top_px] * 2)
        assert plate.x < left < right < plate.x + plate.width < right + 20
        assert plate.y < top < bottom < plate.y + plate.height
        assert plate.colour == (128, 128, 128)


def test_clips_beside_an_image_have_their_own_logs_and_take_a_click(tmp_path):
    images = [
        {"name": name, "scene": name, "x_px": x_px, "width_px": 200}
        for name, x_px in (("short", -250), ("still", 0), ("long", 250))
    ]
    steps = [
        {"show": {"images": images, "caption": "Which?", "click": True, "end_on_response": False}},
        {"show": {"scene": "long", "keys": "f", "marker": 9}},
    ]
    scenes = {"short": np.arange(13) / 24, "still": None, "long": SECOND_S}
    study = clip_study(tmp_path, scenes, {"steps": steps, "practice": True}, listed=False)
    display = Screen()
    display.at[20] = lambda: display.pressed.append(
        Input("mouse", "click", display.now_us(), "participant", (650, 225))
    )
    display.at[75] = ["f"]
    tracker = SimulatedTracker(study.protocol, study, 1, display.now_us)
    tracker.meets = lambda *_: ()
    session = sit(study, display=display, tracker=tracker)
    (trial,), log = session.trials, session_log(session)
    assert [response.value for response in trial.responses] == ["long", "f"]
    assert sorted(log) == [(1, 1), (1, 3), (1, 4)]
    assert log[1, 1].frame[-31:].tolist() == [11] * 31
    assert log[1, 1].time_us.tolist() == log[1, 3].time_us.tolist()
    assert [each.playback for each in trial.presentations] == [
        *(Playback(12), None, Playback(25), Playback(7))
    ]
    assert log[1, 4].frame[0] == 0
    assert trial.presentations[3].onset_us == trial.presentations[2].offset_us


@pytest.mark.parametrize("mishap", ["escape", "tracker", "failure"])
def test_a_clip_that_is_cut_short_keeps_its_log_and_the_next_plays_whole(tmp_path, mishap):
    study, display = clip_study(tmp_path, {"a": SECOND_S, "b": SECOND_S}), Screen()
    tracker = SimulatedTracker(study.protocol, study, 1, display.now_us)
    if mishap == "failure":
        display.at[20] = lambda: 1 / 0
        with pytest.raises(ZeroDivisionError):
            sit(study, display=display)
        session = sit(study, resume=True)
    else:
        start, feeds = tracker.start, []
        tracker.start = lambda feed: (feeds.append(feed), start(feed))[1]
        lost = lambda: feeds[0].notices.append(CONNECTION_LOST)  # noqa: E731
        display.at[19] = ["escape", "escape"] if mishap == "escape" else lost
        session = sit(study, Operator(stop=["n"], tracker=["space"]), display, tracker)
    cut, whole = (shown for _, shown in session.presentations)
    log = session_log(session)
    assert (cut.interrupted, cut.frames, len(log[1, 1].frame)) == (True, 19, 19)
    assert (cut.playback, whole.playback) == (Playback(8), Playback(25))
    assert (whole.interrupted, session.info.status) == (False, "complete")


def test_a_torn_row_is_ignored_and_cut_off_when_the_session_goes_on(tmp_path):
    study = clip_study(tmp_path, {"a": SECOND_S, "b": SECOND_S})
    folder = sit(study, display=Screen({20: ["escape", "y"]})).folder
    whole = (path := folder / FRAMES_FILE).read_bytes()
    path.write_bytes(whole + b"1\t1\t1\t999")
    assert len(read_shown_frames(folder)[1, 1].frame) == 20
    session = sit(study, resume=True)
    assert path.read_bytes().startswith(whole + b"2\t2\t1\t")
    assert [event["file"] for event in events(session, "torn_line")] == [FRAMES_FILE]
    assert len(session_log(session)[2, 1].frame) == 60


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda rows: rows[1:], "lost its tab-separated header"),
        (lambda rows: [row.replace("\t", ",") for row in rows], "lost its tab-separated header"),
        (lambda rows: [*rows, "1\t1\t1\t5\t-1\t0\n"], "a row's frame is -1"),
        (lambda rows: [*rows, "1\t1\t1\t5\tx\t0\n"], "is damaged"),
    ],
)
def test_a_damaged_log_is_refused_by_name(tmp_path, damage, message):
    (folder,) = simulate(clip_study(tmp_path, {"a": SECOND_S}), 1)
    rows = damage((path := folder / FRAMES_FILE).read_text().splitlines(keepends=True))
    path.write_text("".join(rows))
    with pytest.raises(GazelabError, match=f"frames.tsv .*{message}|frames.tsv {message}"):
        session_log(Session.open(folder))


@pytest.mark.parametrize(
    ("kept", "logged", "unknown"),
    [(0, [], [2]), (30, [], [2]), (90, [1], [2]), (150, [1, 2], []), (179, [1, 2, 3], [])],
)
def test_rows_that_are_lost_cost_only_a_clip_that_did_not_play_on_time(
    tmp_path, kept, logged, unknown
):
    study = clip_study(tmp_path, dict.fromkeys("abc", SECOND_S))
    session = sit(study, display=Screen(stalls=range(100, 110)))
    rows = (path := session.folder / FRAMES_FILE).read_text().splitlines(keepends=True)
    assert len(rows) == 1 + 3 * 60
    path.write_text("".join(rows[: 1 + kept])) if kept else path.unlink()
    assert list(session_log(session)) == [(trial, 1) for trial in logged]
    assert frames_unknown(session) == {(trial, 1) for trial in unknown}
    dataset = prepare_dataset(study)
    lost = dataset.trials["reason"].str.contains("rows in frames.tsv are lost")
    assert dataset.trials["trial"][lost].tolist() == unknown
    assert dataset.frames_on_show(0).frame.tolist() == list(range(25))


def test_a_written_log_reads_back_and_a_trial_that_was_run_again_has_its_later_rows(tmp_path):
    timing = Timing(np.array([0, 0.04, 0.1]), 0.2, (2, 2))
    first, again = (ShownFrames.on_schedule(timing, onset_us) for onset_us in (9000, 1000))
    write_shown_frames(tmp_path, [(1, 4, 1, first), (2, 4, 1, again)])
    ((key, read),) = read_shown_frames(tmp_path).items()
    assert (key, read.time_us.tolist()) == ((4, 1), [1000, 41_000, 101_000])
    assert read.frame[read.index_at([0, 40_999, 41_000, 10**9])].tolist() == [0, 0, 1, 2]


def test_the_log_follows_a_rename_and_goes_with_a_withdrawal(tmp_path, gazelab):
    simulate(clip_study(tmp_path, {"a": SECOND_S}), 1)
    gazelab("participant", "rename", tmp_path, "sim01", "other")
    assert read_shown_frames(tmp_path / "sessions" / "other")
    gazelab("participant", "withdraw", tmp_path, "other", "--yes")
    assert not list(tmp_path.rglob("frames*"))


def test_a_session_of_stills_has_no_log(tmp_path):
    (folder,) = simulate(clip_study(tmp_path, {"still": None}, {"duration_s": 0.1}), 1)
    assert not (folder / FRAMES_FILE).exists()
