"""Video files: when their frames are shown, what those hold, and the scenes made from them."""

from typing import Any


def __getattr__(name: str) -> Any:
    """`video_scenes` is imported on demand, since reading a clip's timing needs none of it."""
    if name == "video_scenes":
        from gazelab.stimuli.video.stills import video_scenes

        return video_scenes
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
