"""How soon `gazelab open` gives the frames of a long clip.

python -m benchmarks.open_clip [MINUTES]
"""

import sys
import tempfile
import time
from pathlib import Path

import av
import numpy as np

from gazelab.app.server import create_app
from gazelab.stimuli.video.encoding import write_clip
from tests.videos import make_clip_study

RATE_HZ, LOOP_S = 30, 4


def write_long_clip(path, minutes):
    """A few seconds of a panning 1080p texture, whose packets are repeated."""
    texture = np.random.default_rng(0).integers(0, 256, (68, 160, 3), np.uint8)
    texture = texture.repeat(16, 0).repeat(16, 1)
    numbers = np.arange(RATE_HZ * LOOP_S)
    frames = (texture[:1080, 4 * n : 4 * n + 1920] for n in numbers)
    write_clip(loop := path.with_name("loop.mp4"), frames, numbers / RATE_HZ, LOOP_S, "small")
    with av.open(str(path), "w") as target:
        for repeat in range(round(60 * minutes / LOOP_S)):
            with av.open(str(loop)) as source:
                if not repeat:
                    stream = target.add_stream_from_template(source.streams.video[0])
                for packet in (each for each in source.demux() if each.size):
                    packet.pts = packet.dts = packet.pts + round(repeat * LOOP_S / packet.time_base)
                    packet.stream = stream
                    target.mux(packet)


def main(minutes=10.0):
    with tempfile.TemporaryDirectory() as folder:
        study = make_clip_study(Path(folder) / "study", lambda path: write_long_clip(path, minutes))
        study.image_path("s01", "rgb").touch()  # So that its frames must be listed anew.
        client, frames = create_app(study.folder).test_client(), int(60 * minutes * RATE_HZ)

        def timed_ms(frame):
            began = time.perf_counter()
            answer = client.get(f"/api/frame?scene=s01&modality=rgb&frame={frame}")
            assert answer.status_code == 200, answer.text
            return 1000 * (time.perf_counter() - began)

        print(f"{minutes:g} minutes of 1080p H.264, with a key frame every {LOOP_S} s")
        print(f"The first frame: {timed_ms(0):.0f} ms")
        for name, wanted in (
            ("The next frame", range(1, 100)),
            ("A frame back", range(220, 160, -1)),
            ("Any frame", np.random.default_rng(0).integers(frames, size=20)),
        ):
            times_ms = [timed_ms(frame) for frame in wanted]
            print(f"{name}: median {np.median(times_ms):.0f} ms, slowest {max(times_ms):.0f} ms")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
