"""Whether a study and a lab are ready for a participant."""

import math
import platform
import shutil
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent import futures
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from gazelab import __version__
from gazelab.errors import GazelabError
from gazelab.experiment.clip_checks import (
    clips_at_once,
    decoding_speeds,
    duration_notes,
    names_of,
    rate_notes,
    rehearse,
)
from gazelab.experiment.displays.psychopy import NoDisplayError, open_display, show_numbers
from gazelab.experiment.markers.codes import TEST_CODE
from gazelab.experiment.markers.outlet import MarkerError, Outlet
from gazelab.experiment.markers.sender import Markers, outlets_of
from gazelab.experiment.quality.accuracy_and_precision import BOTH_EYES
from gazelab.experiment.real_time import real_time_us
from gazelab.experiment.simulation.planted import planting_problems
from gazelab.experiment.texts import language_notes, text_problems
from gazelab.experiment.trackers.blocking_calls import OPEN_TIMEOUT_S, NoTrackerError
from gazelab.experiment.trackers.feed import Feed
from gazelab.experiment.trackers.gaze_source import GazeSource
from gazelab.experiment.trackers.registry import DEFAULT_TRACKER, TRACKERS
from gazelab.geometry import Floats
from gazelab.protocols.doubts import screen_notes, task_notes
from gazelab.protocols.schedule import all_planned_trials, planned_presentations
from gazelab.protocols.schema.protocol import Protocol
from gazelab.protocols.session_length import longest_session
from gazelab.protocols.steps import NO_IMAGE, ImageId
from gazelab.session.quality import MOST_FAULTY_PERCENT
from gazelab.stimuli.images import read_rgb
from gazelab.stimuli.video.checks import check_new_clip
from gazelab.study import Study
from gazelab.study.edits import edits_since
from gazelab.study.groups import counts_for
from gazelab.study.shown_scenes import built_in_notes, clip_lengths
from gazelab.study.tags import leave_out_notes, unmarked_notes

AREA_TOLERANCE = 0.03
RATE_TOLERANCE = 0.05
MAX_LATENCY_MS = 200
LISTENER_S = 10
USUAL_HZ = 60
SAFE_SPEED = 1.5
"""Decoding must outrun a clip by this much, since drawing and the tracker need time too."""
_LIGHTER = (
    "Close other programs. Or save the clips as MP4 (H.264) no larger than they are shown, or show "
    "them smaller."
)
_REMEDY = "Plug the tracker straight into the computer, and close other programs that use it."
_FEWEST_INTERVALS = 5
_BYTES_PER_SAMPLE = 300
_SETUP_S = 1200
"""Room for a slow calibration, which is recorded too."""
Outcome = Literal["ok", "note", "failed", "absent"]


@dataclass(frozen=True)
class Finding:
    """One line of the check. What is `absent` could not be checked on this computer."""

    subject: str
    outcome: Outcome
    detail: str


def _finding(subject: str, problem: str | None, otherwise: str) -> Finding:
    return Finding(subject, "failed" if problem else "ok", problem or otherwise)


def about() -> str:
    """The line that a bug report needs."""
    return f"gazelab {__version__}, Python {platform.python_version()}, {platform.platform()}"


def check_files(study: Study) -> Iterator[Finding]:
    protocol = study.protocol
    images = dict.fromkeys(each for trial in all_planned_trials(protocol) for each in trial.images)
    length_s, trials = longest_session(protocol, clips := clip_lengths(study))
    length = f"{trials} trials, and about {math.ceil(length_s / 60)} min a session with calibration"
    yield Finding("Protocol", "ok", f"{protocol.title}: {length if trials else 'it has no tasks'}")
    problems = "\n".join(image_problems(study, images))
    counts = {"images": len(images.keys() - clips), "clips": len(images.keys() & clips)}
    shown = " and ".join(f"{n} {kind}" for kind, n in counts.items() if n) or "0 images"
    yield _finding("Stimuli", problems, f"{shown} are readable and unchanged")
    yield from (Finding("Durations", "note", note) for note in duration_notes(study))
    problems = "\n".join(text_problems(protocol, study.folder))
    yield _finding("Text", problems, "every letter that a participant reads can be drawn")
    yield from (Finding("Language", "note", note) for note in language_notes(protocol))
    yield from (Finding("Tasks", "note", note) for note in task_notes(protocol))
    yield from (
        Finding("Geometry", "note", note) for note in screen_notes(protocol.screen.geometry)
    )
    yield from (Finding("Scenes", "note", note) for note in built_in_notes(study))
    yield from (Finding("Counts", "note", note) for note in unmarked_notes(study))
    yield from (Finding("Areas", "note", note) for note in leave_out_notes(study))
    yield from (Finding("Simulation", "failed", each) for each in planting_problems(study))
    try:
        problems = "\n".join(unlike_earlier(study))
    except GazelabError as error:
        problems = str(error)
    yield _finding("Sessions", problems, "no participant so far saw a different experiment")
    free_gb = shutil.disk_usage(study.folder).free / 1e9
    yield _finding("Disk", disk_problem(study, protocol), f"{free_gb:.1f} GB free")


def coverage(protocol: Protocol) -> list[tuple[str, str, int, str]]:
    """For each task and modality: its number of scenes, and how many of them each group sees."""
    seen: dict[tuple[str, str], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
    for row in planned_presentations(protocol):
        if row["scene"] != NO_IMAGE.scene:
            seen[row["task"], row["modality"]][row["group"]].add(row["scene"])
    return [
        (
            *kind,
            len(set().union(*by_group.values())),
            ", ".join(f"{group}: {len(scenes)}" for group, scenes in by_group.items()),
        )
        for kind, by_group in seen.items()
    ]


def image_problems(study: Study, images: Iterable[ImageId]) -> list[str]:
    """Decode each image and all of each clip, so that none fails in front of a participant."""
    clips = clip_lengths(study)
    files = {study.image_path(*image): image in clips for image in images}

    def problem(path: Path) -> str | None:
        try:
            (check_new_clip if files[path] else read_rgb)(path)
        except GazelabError as error:
            return str(error)
        return None

    with futures.ThreadPoolExecutor(4) as pool:
        return list(filter(None, pool.map(problem, files)))


def unlike_earlier(study: Study) -> list[str]:
    """How a new participant's session would differ from those of the people before."""
    earlier = (s for s in study.sessions() if counts_for(s.info, "human") and s.trials)
    if not (edits := edits_since(study, earlier)):
        return []
    return [
        *edits,
        "A new participant would not get the same experiment as they did. You can undo the change, "
        "as each session's folder keeps the protocol that it used. Or exclude them with gazelab "
        "participant exclude, or record anyway with gazelab run --despite-changes.",
    ]


def disk_problem(study: Study, protocol: Protocol) -> str | None:
    folder, (length_s, _) = study.folder, longest_session(protocol, clip_lengths(study))
    needed = (_SETUP_S + 2 * length_s) * protocol.tracker.rate_hz * _BYTES_PER_SAMPLE
    if (free := shutil.disk_usage(folder).free) >= needed:
        return None
    return (
        f"The disk of {folder} has {free / 1e6:.0f} MB free, and a session may need "
        f"{needed / 1e6:.0f} MB. Free some space."
    )


def area_problem(tracker: GazeSource, protocol: Protocol) -> str | None:
    """Whether the tracker is set up for another screen than the protocol's."""
    screen = protocol.screen
    if tracker.screen_px and tracker.screen_px != (screen.width_px, screen.height_px):
        width_px, height_px = tracker.screen_px
        return (
            f"The tracker is set up for a screen of {width_px} x {height_px} pixels, and the "
            f"protocol says {screen.width_px} x {screen.height_px}. Choose the participant's "
            f"screen in {tracker.setup_program}, and set its scaling to 100%. Or correct "
            "screen.width_px and screen.height_px."
        )
    if (area := tracker.device.display_area) is None:
        return None
    width_mm, height_mm = area.size_mm
    off = max(abs(width_mm / screen.width_mm - 1), abs(height_mm / screen.height_mm - 1))
    if off <= AREA_TOLERANCE:
        return None
    return (
        f"The tracker is set up for a screen of {width_mm:.0f} x {height_mm:.0f} mm, and the "
        f"protocol says {screen.width_mm:g} x {screen.height_mm:g} mm. Measure the screen "
        "without its frame. Then correct screen.width_mm and screen.height_mm, or the display "
        f"setup in {tracker.setup_program}."
    )


def check_screen(protocol: Protocol) -> Iterator[Finding]:
    try:
        sizes_px = enumerate(show_numbers(protocol))
        yield Finding("Screens", "ok", ", ".join(f"{n} is {w} x {h}" for n, (w, h) in sizes_px))
        with open_display(protocol.revised(font=None), real_time_us) as display:
            (width_px, height_px), operator = display.window.size_px, display.has_operator
    except GazelabError as error:
        absent = isinstance(error, NoDisplayError)
        yield Finding("Screen", "absent" if absent else "failed", str(error))
        return
    second = "with" if operator else "without"
    yield Finding("Screen", "ok", f"{width_px} x {height_px} pixels, {second} an operator's screen")
    unsynced = (
        "Flips do not wait for the screen's refresh, so onsets may be a frame off. Turn vertical "
        "sync on in the graphics driver, and do not use a remote desktop."
    )
    yield _finding("Refresh", None if display.synced else unsynced, f"{display.refresh_hz:.1f} Hz")


def check_playback(study: Study, *, on_screen: bool) -> Iterator[Finding]:
    """Whether the clips keep up, and suit the screen's rate. `on_screen` plays the hardest."""
    try:
        if not (sets := clips_at_once(study)):
            return
        speed, hardest = min(zip(decoding_speeds(sets), sets, strict=True), key=lambda s: s[0])
    except GazelabError:  # `check_files` has said what is wrong with it.
        return
    names = names_of(each.image for each in hardest)
    pace = f"the slowest to decode is {names}, at {speed:.1f} times the speed of play"
    if speed < SAFE_SPEED:
        chance = "will" if speed < 1 else "may"
        outcome: Outcome = "failed" if speed < 1 and on_screen else "note"
        yield Finding("Decoding", outcome, f"{pace}, so frames {chance} be dropped. {_LIGHTER}")
    else:
        yield Finding("Decoding", "ok", pace)
    refresh_hz = None
    if on_screen:
        with suppress(GazelabError):  # `check_screen` says why it does not open.
            with open_display(study.protocol.revised(font=None), real_time_us) as display:
                played, refresh_hz = rehearse(display, hardest), display.refresh_hz
            lost = f"{played.dropped} of {played.frames} frames dropped and {played.delayed} late"
            poor = played.faulty_percent > MOST_FAULTY_PERCENT
            yield _finding("Playback", f"{names}: {lost}. {_LIGHTER}" if poor else None, lost)
    unmeasured = (
        "" if refresh_hz else f" The screen was not measured, and {USUAL_HZ} Hz is assumed."
    )
    for note in rate_notes((each for clips in sets for each in clips), refresh_hz or USUAL_HZ):
        yield Finding("Frame rate", "note", note + unmeasured)


def check_markers(protocol: Protocol, tracker: str) -> Iterator[Finding]:
    """Send one test marker to each device, which the user can look for at its other end."""
    for outlet in outlets_of(protocol.markers, real_time_us):
        if TRACKERS[tracker].gaze == "simulated":
            yield Finding("Markers", "note", f"the {outlet.label} is not opened for simulated gaze")
        else:
            yield _try_outlet(protocol, outlet)


def _try_outlet(protocol: Protocol, outlet: Outlet) -> Finding:
    with closing(Markers(protocol.markers, real_time_us, [outlet])) as markers:
        try:
            markers.ready()
        except MarkerError as error:
            return Finding("Markers", "failed", str(error))
        if not outlet.has_listener(LISTENER_S):
            return Finding("Markers", "note", f"the {outlet.label} opens, but nothing records it")
        markers.send(TEST_CODE, real_time_us())
        sent = f"the test code {TEST_CODE} was sent to the {outlet.label}"
        return _finding("Markers", markers.close(), sent)


def check_tracker(
    study: Study, name: str = DEFAULT_TRACKER, listen_s: float = 2.0
) -> Iterator[Finding]:
    protocol = study.protocol
    try:
        tracker = TRACKERS[name].load().connect(protocol, study, seed=0)
    except GazelabError as error:
        absent = isinstance(error, NoTrackerError)
        yield Finding("Tracker", "absent" if absent else "failed", str(error))
        return
    device = tracker.device
    facts = [f"{device.model} {device.serial or ''}".strip()]
    facts += [f"firmware {device.firmware}"] * bool(device.firmware)
    facts += [f"SDK {version}" for version in tracker.versions.values()]
    yield Finding("Tracker", "ok", ", ".join(facts))
    yield _finding("Display area", area_problem(tracker, protocol), "matches the protocol's screen")
    feed, arrivals = Feed(protocol.screen.geometry, device), []
    feed.record = lambda block: arrivals.append((tracker.now_us(), block))
    try:
        tracker.start(feed).result(OPEN_TIMEOUT_S)
        time.sleep(listen_s)
    except (GazelabError, futures.TimeoutError) as error:
        yield Finding("Samples", "failed", str(error) or "The tracker hangs. Plug it in again.")
        return
    finally:
        tracker.stop()
    if len(arrivals) < 2:
        seat = "Some trackers send none while they see no eyes, so sit at the screen. Otherwise:"
        yield Finding("Samples", "failed", f"None came in {listen_s:g} s. {seat}\n{_REMEDY}")
        return
    samples = np.concatenate([block for _, block in arrivals])
    yield _judge_rate(feed, samples, protocol.tracker.rate_hz, listen_s)
    delays_us = np.concatenate([time_us - block[:, 0] for time_us, block in arrivals])
    latency_ms = float(np.median(delays_us)) / 1e3
    latency = f"samples arrive {latency_ms:.0f} ms after their time stamps"
    off = not -5 < latency_ms < MAX_LATENCY_MS
    problem = f"The {latency}, so they may not line up with onsets. {_REMEDY}"
    yield _finding("Clock", problem if off else None, latency)


def _judge_rate(feed: Feed, samples: Floats, wanted_hz: float, listen_s: float) -> Finding:
    """By the median interval while eyes are seen, as trackers skip samples at other times."""
    seen = feed.sees_eyes(samples)
    intervals_us = np.diff(samples[:, 0])[seen[1:] & seen[:-1]]
    if len(intervals_us) < _FEWEST_INTERVALS:
        empty = "they arrive, but the tracker sees no eyes. To measure the rate, sit at the screen"
        return Finding("Samples", "ok", empty)
    rate_hz = 1e6 / max(float(np.median(intervals_us)), 1)
    rate = f"{rate_hz:.1f} Hz measured, {wanted_hz:g} Hz expected"
    expected = max(len(samples), listen_s * wanted_hz)
    shares = (np.isfinite(feed.gaze_px(samples, eye)[:, 0]).sum() / expected for eye in BOTH_EYES)
    eyes = "left eye seen {:.0%} of the time, right {:.0%}".format(*shares)
    off = abs(rate_hz / wanted_hz - 1) > RATE_TOLERANCE
    return _finding("Samples", f"{rate}. {_REMEDY}" if off else None, f"{rate}; {eyes}")
