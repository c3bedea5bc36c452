"""Scenes from the recordings of event cameras, decoded by faery."""

from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice, pairwise
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazelab.errors import GazelabError, MissingExtraError
from gazelab.files import to_id
from gazelab.progress import Progress, silent, tracked
from gazelab.stimuli.adding.cuts import Cut, choose_cuts
from gazelab.stimuli.adding.new_clips import write_event_clip
from gazelab.stimuli.adding.new_scenes import EVENT, new_scene, write_event_image
from gazelab.stimuli.adding.source_files import by_scene, check_count, find_files, spread
from gazelab.stimuli.clips import MAX_EVENTS, MAX_SENSOR_PX, EventClip
from gazelab.stimuli.frames import DSEC_STYLE, WARM_UP_MS, FrameStyle, last_polarity
from gazelab.stimuli.scenes import Scene

SUFFIXES = {".raw": "evt", ".dat": "dat", ".aedat4": "aedat", ".es": "es"}
KNOWN_SENSORS = (
    (128, 128),
    (180, 240),
    (240, 304),
    (260, 346),
    (320, 320),
    (480, 640),
    (720, 1280),
)
_RATES_HZ = (20, 30, 60)
"""Those of clips, which all divide a usual screen's. The nearest to one frame a window is taken."""
_UNSTATED = (MAX_SENSOR_PX + 1, MAX_SENSOR_PX + 1)
"""What faery is told to assume where a header gives no size. Its own guess is often wrong."""


def event_file_scenes(
    folder: Path,
    sources: Sequence[Path],
    *,
    count: int = 20,
    at_s: Sequence[float] = (),
    clip_s: float | None = None,
    sensor_shape: tuple[int, int] | None = None,
    style: FrameStyle = DSEC_STYLE,
    progress: Progress = silent,
) -> dict[str, Scene]:
    """The windows that end `at_s` after each file's first event, or else up to `count` windows
    that do not overlap, spread over all files.

    With `clip_s` they are clips of that length, whose first windows begin `at_s`.
    """
    paths = by_scene(find_files(sources, SUFFIXES))
    recordings = [
        EventFile.open(path, sensor_shape)
        for path in tracked(paths.values(), "Reading recordings", len(paths), progress)
    ]
    if clip_s is not None:
        durations_s = {each.path: each.duration_us / 1e6 for each in recordings}
        cuts = choose_cuts(durations_s, clip_s, at_s, count)
        moving = (
            scene
            for stem, recording, own in zip(paths, recordings, cuts, strict=True)
            for scene in _clip_scenes(folder, stem, recording, own, style)
        )
        return dict(tracked(moving, "Writing clips", sum(map(len, cuts)), progress))
    if at_s:
        if odd := [time_s for time_s in at_s if not abs(time_s) < 1e9]:
            raise GazelabError(f"{odd[0]:g} is no time in a file. Give seconds, like --at-s 1.5.")
        ends_us = [sorted({round(time_s * 1e6) for time_s in at_s})] * len(recordings)
    else:
        step_us = style.window_us
        lasts_us = (max(step_us, recording.duration_us) for recording in recordings)
        ends_us = spread(count, [range(step_us, last_us + 1, step_us) for last_us in lasts_us])
    check_count(total := sum(map(len, ends_us)))
    clips = (
        (stem, recording, clip)
        for stem, recording, ends in zip(paths, recordings, ends_us, strict=True)
        for clip in recording.clips(ends, style)
    )
    scenes = {}
    for stem, recording, clip in tracked(clips, "Making event frames", total, progress):
        name, shape = to_id(f"{stem}_{clip.end_us / 1000:.12g}ms"), clip.sensor_shape
        image = write_event_image(folder, name, clip, style, shape)
        made = style.provenance(end_us=recording.first_us + clip.end_us)
        scenes[name] = new_scene(recording.path.name, shape, {EVENT: image}, made)
    return scenes


def _clip_scenes(
    folder: Path, stem: str, recording: "EventFile", cuts: Sequence[Cut], style: FrameStyle
) -> Iterator[tuple[str, Scene]]:
    rate_hz = min(_RATES_HZ, key=lambda rate_hz: abs(1000 / rate_hz - style.window_ms))
    ends_us = []
    for cut in cuts:
        steps = np.arange(round((cut.end_s - cut.start_s) * rate_hz))
        ends = np.rint(1e6 * (cut.start_s + steps / rate_hz)).astype(np.int64) + style.window_us
        ends_us.append(ends[ends <= recording.duration_us].tolist())
        if len(ends_us[-1]) < 2:
            raise GazelabError(
                f"{recording.path} ends too soon after {cut.start_s:g} s for two windows of "
                f"{style.window_ms:g} ms. Give an earlier --at-s, or a smaller --window-ms."
            )
    passes = [[*ends_us[0]]] if cuts else []  # The file is read again only where cuts overlap.
    for earlier, own in pairwise(ends_us):
        if own[0] < earlier[-1]:
            passes.append([])
        passes[-1] += own
    windows = chain.from_iterable(recording.clips(each, style, warm_up_ms=0) for each in passes)
    for cut, own in zip(cuts, ends_us, strict=True):
        name, shape = cut.name(stem), recording.sensor_shape
        frames = (
            last_polarity(each.x, each.y, each.p, shape) for each in islice(windows, len(own))
        )
        times_s, duration_s = np.arange(len(own)) / rate_hz, len(own) / rate_hz
        image = write_event_clip(folder, name, frames, times_s, duration_s, style, shape)
        made = style.provenance(start_us=recording.first_us + own[0] - style.window_us)
        yield name, new_scene(recording.path.name, shape, {EVENT: image}, made)


@dataclass(frozen=True)
class EventFile:
    """An event file. It is read in packets, so its size does not matter."""

    path: Path
    sensor_shape: tuple[int, int]
    first_us: int
    duration_us: int

    @classmethod
    def open(cls, path: Path, sensor_shape: tuple[int, int] | None = None) -> "EventFile":
        with _decoder(path) as decoder:
            stated = decoder.dimensions()[::-1]
            extents = [
                (e["t"].min(), e["t"].max(), e["y"].max(), e["x"].max()) for e in decoder if len(e)
            ]
        if not extents:
            raise GazelabError(f"{path} holds no events. Leave it out.")
        first_us = int(min(extents)[0])
        last_us, bottom, right = map(int, np.max(extents, axis=0)[1:])
        # Events that reach the last rows and columns of a well-known sensor come from that one.
        filled = (s for s in KNOWN_SENSORS if 0 < s[0] - bottom <= 4 and 0 < s[1] - right <= 4)
        shape = sensor_shape or (next(filled, None) if stated == _UNSTATED else stated)
        if shape is None or not (
            bottom < shape[0] and right < shape[1] and max(shape) <= MAX_SENSOR_PX
        ):
            found = f"do not fit {shape[1]}x{shape[0]}" if shape else "it does not state its size"
            raise GazelabError(
                f"{path}: its events reach x = {right} and y = {bottom}, and {found}. Give the "
                "sensor's size, like --sensor-px 640x480."
            )
        return cls(path, shape, first_us, last_us - first_us + 1)

    def clips(
        self, ends_us: Sequence[int], style: FrameStyle, warm_up_ms: int = WARM_UP_MS
    ) -> Iterator[EventClip]:
        """A clip for each of the rising times `ends_us`. All count from the first event."""
        if self.duration_us < style.window_us:
            raise GazelabError(
                f"{self.path} lasts {self.duration_us / 1000:g} ms, less than the window of "
                f"{style.window_ms:g} ms. Give a smaller --window-ms."
            )
        if outside := [end for end in ends_us if not style.window_us <= end <= self.duration_us]:
            raise GazelabError(
                f"{self.path} has no window that ends at {outside[0] / 1e6:g} s. Give a time from "
                f"{style.window_us / 1e6:g} to {self.duration_us / 1e6:g} s."
            )
        held: deque[NDArray[Any]] = deque()
        packets, count = self._packets(), 0
        for end_us in ends_us:
            start_us = end_us - style.window_us - 1000 * warm_up_ms
            # Some cameras send a few events late, so reading goes on past the end.
            while not held or self._times_us(held[-1]).min() < end_us:
                if (packet := next(packets, None)) is None:
                    break
                held.append(packet)
                count += len(packet)
                while len(held) > 1 and (
                    (latest_us := self._times_us(held[0]).max()) < start_us or count > MAX_EVENTS
                ):
                    if latest_us >= end_us - style.window_us:
                        raise GazelabError(
                            f"{self.path} has more than the limit of {MAX_EVENTS:,} events in one "
                            "window. Give a smaller --window-ms."
                        )
                    count -= len(held.popleft())
            yield self._clip(held, start_us, end_us)

    def _clip(self, packets: Sequence[NDArray[Any]], start_us: int, end_us: int) -> EventClip:
        kept = [(start_us <= t_us) & (t_us < end_us) for t_us in map(self._times_us, packets)]
        x, y, t_us, on = (  # One column at a time, to spare memory.
            np.concatenate([packet[key][mask] for packet, mask in zip(packets, kept, strict=True)])
            for key in ("x", "y", "t", "on")
        )
        t_us = np.subtract(t_us, self.first_us, out=t_us).view(np.int64)
        order = np.argsort(t_us, kind="stable") if (t_us[1:] < t_us[:-1]).any() else slice(None)
        p = on[order].view(np.uint8)
        return EventClip(x[order], y[order], t_us[order], p, self.sensor_shape, end_us)

    def _times_us(self, packet: NDArray[Any]) -> NDArray[np.int64]:
        return packet["t"].astype(np.int64) - self.first_us

    def _packets(self) -> Iterator[NDArray[Any]]:
        with _decoder(self.path) as decoder:
            yield from (packet for packet in decoder if len(packet))


@contextmanager
def _decoder(path: Path) -> Iterator[Any]:
    try:
        import faery
    except ImportError as error:
        raise MissingExtraError("Reading event cameras' files", "events") from error
    kind = SUFFIXES[path.suffix.lower()]
    try:
        if kind in ("evt", "dat"):
            with path.open("rb") as file:
                if file.read(1) != b"%":  # Any bytes at all decode as events of these formats.
                    raise ValueError("it does not start with a '%' header")
        yield faery.events_stream_from_file(path, dimensions_fallback=_UNSTATED, file_type=kind)
    except (KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:  # A panic in faery's Rust code is no Exception.
        raise GazelabError(
            f"{path} cannot be read as an event recording ({error}). Copy it again, or export it "
            "as EVT 2, EVT 3 or AEDAT 4."
        ) from error
