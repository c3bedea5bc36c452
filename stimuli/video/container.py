"""Opening a video file, and nothing but that file."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gazelab.errors import GazelabError

if TYPE_CHECKING:
    from av.container import InputContainer
    from av.video.stream import VideoStream

FILM_SUFFIXES = (
    *(".mp4", ".mov", ".avi", ".mkv", ".m4v", ".webm"),
    *(".mpg", ".mpeg", ".mts", ".m2ts", ".ts", ".wmv", ".ogv"),
)
SUFFIXES = (*FILM_SUFFIXES, ".gif")
"""With that of GIF, which may as well be a still image."""
MAX_FRAME_PIXELS = 4096 * 4096
SAVE_AS = "Save it as MP4 (H.264)."
_FORMATS = "mov,avi,matroska,mpeg,mpegts,asf,ogg,gif"
"""FFmpeg goes by content, and would follow a playlist named .mp4 to other files and hosts."""


@contextmanager
def open_video(path: Path) -> Iterator[tuple["InputContainer", "VideoStream"]]:
    """A file and its first video track. Whatever FFmpeg refuses becomes a GazelabError."""
    import av

    if not path.is_file():
        raise GazelabError(f"{path} cannot be read as a video: there is no such file.")
    only = {"format_whitelist": _FORMATS, "protocol_whitelist": "file"}
    # Before version 19, PyAV by default stops at a title that is not in UTF-8.
    lenient: dict[str, Any] = {"metadata_errors": "replace"} if av.__version__ < "19" else {}
    try:
        with av.open(f"file:{path.absolute()}", container_options=only, **lenient) as container:
            cover = av.stream.Disposition.attached_pic
            tracks = [each for each in container.streams.video if not each.disposition & cover]
            if not tracks or not tracks[0].codec_context:
                raise GazelabError(f"{path} has no video track that can be decoded. {SAVE_AS}")
            if (coded := tracks[0].codec_context).width * coded.height > MAX_FRAME_PIXELS:
                raise GazelabError(
                    f"{path} has {coded.width}x{coded.height} pixels, more than the limit of "
                    f"{MAX_FRAME_PIXELS:,} for video. Scale it down."
                )
            yield container, tracks[0]
    except av.FFmpegError as error:
        raise GazelabError(
            f"{path} cannot be read as a video. It is damaged, or is a playlist or another kind of "
            "file. Copy it again, or save it as MP4 (H.264)."
        ) from error
