"""Decoders that stay where they are for a moment, since the next frame is the likeliest wish."""

import threading
from io import BytesIO
from pathlib import Path

from PIL import Image

from gazelab.stimuli.images import Pixels
from gazelab.stimuli.video.decoding import frames_at

_MOST_READERS = 4
_IDLE_S = 5
"""After that the files are closed, because Windows cannot replace one that is open."""
_KEPT = 12
"""A step back decodes from the last key frame, so it keeps this many frames for the next steps."""


class _Reader:
    def __init__(self, path: Path, size_px: tuple[int, int]) -> None:
        self._wanted: list[int] = []
        self._frames = frames_at(path, iter(self._wanted.pop, None), size_px=size_px)
        self._kept: dict[int, Pixels] = {}

    def frame(self, number: int) -> Pixels:
        if number not in self._kept:
            going_back = number + 1 in self._kept
            for each in range(max(0, number - going_back * (_KEPT - 1)), number + 1):
                self._wanted.append(each)
                self._kept.pop(each, None)
                self._kept[each] = next(self._frames)
            self._kept = dict([*self._kept.items()][-_KEPT:])
        return self._kept[number]


class FrameReaders:
    """Any frame of any clip, in bounded memory. A file that has changed is opened anew."""

    def __init__(self) -> None:
        self._readers: dict[object, _Reader] = {}
        self._lock = threading.Lock()
        self._closing = threading.Timer(_IDLE_S, self.close)

    def jpeg(self, path: Path, size_px: tuple[int, int], number: int) -> bytes:
        stat = path.stat()
        key = path, size_px, stat.st_mtime_ns, stat.st_size
        with self._lock:
            reader = self._readers.pop(key, None) or _Reader(path, size_px)
            pixels = reader.frame(number)
            self._readers = dict([*self._readers.items(), (key, reader)][-_MOST_READERS:])
            self._closing.cancel()
            self._closing = threading.Timer(_IDLE_S, self.close)
            self._closing.daemon = True
            self._closing.start()
        Image.fromarray(pixels).save(content := BytesIO(), "JPEG", quality=90, subsampling=0)
        return content.getvalue()

    def close(self) -> None:
        """A decoder closes its file when it is dropped."""
        with self._lock:
            self._readers = {}
