"""Decoding and adding clips: python -m benchmarks.clip_reading [speed] [memory] [events] [damage]

The pictures are those of ../shared/data/events/highway.mp4, played to and fro.
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle, islice
from multiprocessing import get_context
from pathlib import Path

import av
import numpy as np

from gazelab.errors import GazelabError
from gazelab.stimuli.adding.new_clips import write_simulated_event_clip
from gazelab.stimuli.video import video_scenes
from gazelab.stimuli.video.checks import check_new_clip
from gazelab.stimuli.video.decoding import read_frames
from gazelab.stimuli.video.encoding import write_clip
from tests.stimuli.odd_videos import write_video

HIGHWAY = Path(__file__).resolve().parents[2] / "shared/data/events/highway.mp4"


def highway(path: Path, size_px: tuple[int, int], count: int, rate_hz: int) -> Path:
    frames = list(read_frames(HIGHWAY, size_px=size_px))
    played = islice(cycle(frames + frames[-2:0:-1]), count)
    write_clip(path, played, np.arange(count) / rate_hz, count / rate_hz, max_bits_per_s=12_000_000)
    return path


def decoding(path: Path) -> str:
    began_s, began_cpu_s = time.perf_counter(), time.process_time()
    count = sum(1 for _ in read_frames(path))
    return (
        f"{count / (time.perf_counter() - began_s):.0f} frames a second, "
        f"{1000 * (time.process_time() - began_cpu_s) / count:.1f} ms of CPU and "
        f"{path.stat().st_size / count / 1000:.0f} kB a frame"
    )


def speed(folder: Path) -> None:
    print(
        "1080p60 at 12 Mbit/s to RGB:", decoding(highway(folder / "a.mp4", (1920, 1080), 300, 60))
    )


def _peak_mb(path: Path, length_s: int) -> float:
    video_scenes(path.parent, [path], at_s=[0], clip_s=length_s)
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


def memory(folder: Path) -> None:
    path = highway(folder / "a.mp4", (320, 180), 25 * 121, 25)
    for length_s in (6, 120):
        with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
            peak_mb = pool.submit(_peak_mb, path, length_s).result()
        print(f"Cutting {length_s} s of 320x180, with simulated events: {peak_mb:.0f} MB at most")


def events(folder: Path) -> None:
    times_s = np.arange(-1, 37) / 25
    image = write_simulated_event_clip(folder, "a", read_frames(HIGHWAY), times_s, 37 / 25)
    exact = np.array(list(read_frames(folder / image.file)))
    print("720p events as stored:", decoding(folder / image.file))
    write_clip(other := folder / "h264.mp4", exact, times_s[1:], 37 / 25)
    fired = exact.min(axis=3) == 0
    error = np.abs(np.array(list(read_frames(other)))[fired].astype(int) - exact[fired]).mean()
    print(f"As H.264: {decoding(other)}, and events are {error:.0f} levels off on average")


def damage(folder: Path) -> None:
    pictures = list(read_frames(HIGHWAY, size_px=(320, 180)))
    for codec, options in (("libx264", {}), ("libx265", {"x265-params": "log-level=0"})):
        frames = [av.VideoFrame.from_ndarray(each) for each in pictures]
        whole = write_video(folder / "a.mp4", frames, codec, options=options).read_bytes()
        rng, found = np.random.default_rng(0), 0
        for number in range(40):
            at, junk = rng.integers(2000, len(whole) - 3000), rng.bytes(256)
            path = folder / f"{codec}_{number}.mp4"
            path.write_bytes(whole[:at] + (bytes(256) if number % 2 else junk) + whole[at + 256 :])
            try:
                check_new_clip(path)
            except GazelabError:
                found += 1
        print(f"{codec}: {found} of 40 files with 256 bytes overwritten are refused")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (speed, memory, events, damage)}
    for name in sys.argv[1:] or parts:
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
