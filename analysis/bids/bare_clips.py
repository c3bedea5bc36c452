"""A clip's pictures without its sound, its metadata or anything that was trimmed away."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from gazelab.errors import GazelabError
from gazelab.stimuli.video.container import open_video
from gazelab.stimuli.video.decoding import read_frames
from gazelab.stimuli.video.encoding import write_clip
from gazelab.stimuli.video.geometry import PADDED
from gazelab.stimuli.video.same_frames import have_same_frames
from gazelab.stimuli.video.timing import read_index

_WITHOUT_NOTES = {
    "h264": "filter_units=remove_types=6",
    "hevc": "filter_units=remove_types=39|40",
    "mpeg4": "null",
    "vp9": "null",
}
"""The codecs that can be copied, each with the filter that drops a camera's dates and places."""
_CONTAINERS = {".avi": "avi", ".ts": "mpegts", ".mp4": "mp4"}
"""MP4 does not take the first two's tracks as they are, so those stay in their own kind of file."""


def write_bare_clip(source: Path, stem: Path) -> Path:
    """The frames are copied as they are coded if possible, and else saved without loss as MP4.

    Returns the file, which is `stem` with a suffix.
    """
    with open_video(source) as (container, _):
        kinds = container.format.name.split(",")
    suffix = next((suffix for suffix, kind in _CONTAINERS.items() if kind in kinds), ".mp4")
    target = stem.with_name(stem.name + suffix)
    with suppress(GazelabError):
        if _copied(source, target) and have_same_frames(source, target):
            return target
    target.unlink(missing_ok=True)
    target, timing = target.with_suffix(".mp4"), read_index(source).timing
    write_clip(target, read_frames(source), timing.times_s, timing.duration_s, "lossless")
    return target


def _copied(source: Path, target: Path) -> bool:
    import av

    geometry = read_index(source).geometry
    with open_video(source) as (container, stream):
        if (codec := stream.codec_context.codec.canonical_name) not in _WITHOUT_NOTES:
            return False
        with av.open(f"file:{target.absolute()}", "w", format=_CONTAINERS[target.suffix]) as copy:
            if geometry.cropped_px != geometry.stored_px:
                copy.metadata["comment"] = PADDED.format(*geometry.cropped_px)
            track: Any = copy.add_stream_from_template(stream)
            track.time_base = stream.time_base
            bare = av.BitStreamFilterContext(_WITHOUT_NOTES[codec], stream, track)
            for packet in container.demux(stream):
                if packet.is_discard:
                    return False
                for each in bare.filter(packet if packet.size else None):
                    each.stream = track
                    copy.mux(each)
    return True
