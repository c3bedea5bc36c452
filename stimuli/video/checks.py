"""Whether a video file will play from its first frame to its last."""

from pathlib import Path

from gazelab.errors import GazelabError
from gazelab.stimuli.images import open_image
from gazelab.stimuli.video.container import SUFFIXES, open_video
from gazelab.stimuli.video.decoding import decode_whole
from gazelab.stimuli.video.timing import Timing, read_timing

_SLACK_S = 0.1
"""Tracks of sound are padded, so a whole file can end this much before the time that it states."""


def is_video(path: Path) -> bool:
    """By its name. A GIF is one only if it is animated."""
    if path.suffix.lower() != ".gif":
        return path.suffix.lower() in SUFFIXES
    with open_image(path) as image:
        return bool(getattr(image, "is_animated", False))


def check_new_clip(path: Path) -> Timing:
    """Refuse a file that is cut short or damaged, or cannot be shown as its maker meant.

    Every frame is decoded.
    """
    timing = read_timing(path)
    if _is_cut_short(path):
        raise GazelabError(
            f"{path} is cut short: it breaks off after {timing.duration_s:g} s. Copy it again, or "
            "save what is left as a new MP4 (H.264)."
        )
    if timing.frames < 2:
        raise GazelabError(
            f"{path} has only one frame. Save it as PNG, and add it with: gazelab stimuli images"
        )
    decode_whole(path)
    return timing


def _is_cut_short(path: Path) -> bool:
    """Whether a file holds less than it says. MPEG's streams and Ogg do not say."""
    with open_video(path) as (container, video):
        if "mp4" in (form := container.format.name):
            size = path.stat().st_size
            if any(entry.pos + entry.size > size for entry in video.index_entries):
                return True
        end_s, broken = 0.0, False
        for packet in container.demux():
            if packet.size:
                broken = packet.is_corrupt
                stamp = max(packet.pts or 0, packet.dts or 0) + (packet.duration or 0)
                end_s = max(end_s, float(stamp * (packet.time_base or 0)))
        frame_s = 1 / float(video.guessed_rate or 25)
        stated_s = 0.0
        if form == "avi":  # FFmpeg shortens its duration to fit the size of the file.
            stated_s = float(video.frames * (video.time_base or 0))
        elif "matroska" in form:
            stated_s = (container.duration or 0) / 1e6
    if form == "gif":
        return not path.read_bytes().rstrip(b"\0\r\n").endswith(b"\0;")  # Its last block.
    return broken or end_s < stated_s - _SLACK_S - frame_s
