"""A decoded frame as the pixels that are shown."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import cv2
import numpy as np

from gazelab.errors import GazelabError
from gazelab.stimuli.images import Pixels
from gazelab.stimuli.luminance import GREY_LUMINANCE
from gazelab.stimuli.video.container import SAVE_AS
from gazelab.stimuli.video.geometry import Geometry

if TYPE_CHECKING:
    from av.video.frame import VideoFrame

PixelFormat = Literal["rgb24", "rgba", "gray"]
BT709, _UNTAGGED, _BT601 = 1, 2, 6
"""Codes of ITU-T H.273, which FFmpeg uses."""
EXACT_CHROMA = 0x2 | 0x2000 | 0x4000
"""FFmpeg's flags for bilinear scaling that works out the colour of every pixel."""
_HDR = {16: "PQ, as in HDR10", 18: "HLG, as phones record it"}
_TO_SRGB = {  # From the linear light of wider primaries: BT.2020's, and those of Display P3.
    9: ((1.6605, -0.5876, -0.0728), (-0.1246, 1.1329, -0.0083), (-0.0182, -0.1006, 1.1187)),
    12: ((1.2249, -0.2249, 0), (-0.0421, 1.0421, 0), (-0.0196, -0.0786, 1.0983)),
}


class Converter:
    """Turns the frames of one video into upright pixels of one size."""

    def __init__(
        self, path: Path, geometry: Geometry, size_px: tuple[int, int] | None, pixels: PixelFormat
    ) -> None:
        from av.video.reformatter import VideoReformatter

        self._path, self._geometry, self._pixels = path, geometry, pixels
        size_px = size_px or geometry.shape[::-1]
        self._unturned_px = size_px[::-1] if geometry.transposed else size_px
        self._reformatter = VideoReformatter()

    def __call__(self, frame: "VideoFrame") -> Pixels:
        geometry = self._geometry
        self.check(frame)
        if frame.colorspace == _UNTAGGED:  # Players take HD for BT.709, and the rest for BT.601.
            frame.colorspace = BT709 if frame.width >= 1280 or frame.height > 576 else _BT601
        picture = self._in_rgb(frame)[: geometry.cropped_px[1], : geometry.cropped_px[0]]
        if matrix := _TO_SRGB.get(frame.color_primaries):
            picture = np.dstack([_in_srgb(picture[..., :3], matrix), picture[..., 3:]])
        if self._pixels == "gray":
            picture = cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY)
        if self._unturned_px != geometry.cropped_px:
            shrinks = np.prod(self._unturned_px) < np.prod(geometry.cropped_px)
            how = cv2.INTER_AREA if shrinks else cv2.INTER_CUBIC
            picture = cv2.resize(picture, self._unturned_px, interpolation=how)
        if geometry.transposed:
            picture = cv2.transpose(picture)
        if geometry.mirrored or geometry.upside_down:
            picture = cv2.flip(
                picture, -1 if geometry.mirrored == geometry.upside_down else int(geometry.mirrored)
            )
        return np.ascontiguousarray(picture)

    def _in_rgb(self, frame: "VideoFrame") -> Any:
        import av

        see_through = frame.format.has_palette or any(c.is_alpha for c in frame.format.components)
        wanted = "rgba" if see_through or self._pixels == "rgba" else "rgb24"
        try:
            picture: Any = self._reformatter.reformat(
                frame, format=wanted, interpolation=EXACT_CHROMA, threads=1
            ).to_ndarray()
        except av.FFmpegError as error:
            raise GazelabError(
                f"{self._path} codes its colours in a way that cannot be shown. {SAVE_AS}"
            ) from error
        if not see_through:
            return picture
        if picture[..., 3].min() < 255:  # As in a still image, it becomes mid-grey.
            cover = picture[..., 3:] / np.float32(255)
            picture = np.rint(picture * cover + 128 * (1 - cover)).astype(np.uint8)
            picture[..., 3] = 255
        return picture if self._pixels == "rgba" else cv2.cvtColor(picture, cv2.COLOR_RGBA2RGB)

    def check(self, frame: "VideoFrame") -> None:
        """Refuse a frame that would not be shown as its maker meant."""
        if kind := _HDR.get(frame.color_trc):
            raise GazelabError(
                f"{self._path} is HDR video ({kind}), which would look washed out on the screen. "
                "Export it as SDR (Rec. 709), or record with HDR turned off."
            )
        if (frame.width, frame.height) != (first := self._geometry.stored_px):
            raise GazelabError(
                f"{self._path} changes its size from {first[0]}x{first[1]} to {frame.width}x"
                f"{frame.height} pixels as it plays. Save it again at one size."
            )


def _in_srgb(picture: Pixels, matrix: Any) -> Pixels:
    """A colour that sRGB lacks is cut to its edge, as in a still image."""
    light = cv2.LUT(
        np.ascontiguousarray(picture), np.rint(65535 * GREY_LUMINANCE).astype(np.uint16)
    )
    mixed = np.asarray(cv2.transform(light, np.array(matrix)), np.uint16)
    return _levels()[mixed]


@cache
def _levels() -> Pixels:
    """The sRGB level of each 16-bit amount of light."""
    levels = np.interp(np.arange(65536) / 65535, GREY_LUMINANCE, np.arange(256))
    return np.asarray(np.rint(levels), np.uint8)
