"""An annotation's shapes in the pixels of a scene."""

import hashlib
import io
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from PIL import Image

from gazelab.analysis.annotations.annotation import AnnotatedImage, Annotation
from gazelab.analysis.annotations.tracks import Track, moving_area
from gazelab.errors import GazelabError
from gazelab.geometry import Mask
from gazelab.stimuli.areas import Area
from gazelab.stimuli.areas.moving_outlines import keyframed_outlines
from gazelab.stimuli.areas.shapes import AreaShape
from gazelab.stimuli.video.timing import Timing

_SAME_PROPORTIONS = 0.01


class Fitter:
    """From an annotated image to a scene of this height and width, which may be a scaled copy."""

    def __init__(self, image: AnnotatedImage, shape: tuple[int, int], *, stretch: bool) -> None:
        self.masks: dict[str, bytes] = {}
        """The files that the shapes need, by name."""
        width, height = image.size_px or shape[::-1]
        self._shape, self.factors = shape, (shape[1] / width, shape[0] / height)
        slack = _SAME_PROPORTIONS + 1 / min(*shape, width, height)  # Sizes are rounded.
        if not stretch and abs(self.factors[0] / self.factors[1] - 1) > slack:
            raise GazelabError(
                f"{image.name} was annotated at {width:g}x{height:g} pixels, but the study's image "
                f"has {shape[1]}x{shape[0]}, so one of them is cropped, turned or stretched. "
                "Annotate the image in stimuli/ or, if it is only stretched, add --stretch."
            )

    def shapes(self, annotation: Annotation) -> list[AreaShape]:
        """Those that cover some of the scene."""
        found = []
        for shape in annotation.shapes:
            if not isinstance(shape, AreaShape):
                found += self._saved(shape)
                continue
            try:
                (scaled := shape.scaled(*self.factors)).outline(Path(), self._shape)
                found.append(scaled)
            except GazelabError as error:
                if annotation.typed:
                    raise GazelabError(f"{annotation.where}: {error}") from error
        return found

    def moving(
        self,
        where: str,
        track: Track,
        timings: Sequence[Timing],
        first_frame: int,
        tolerance_px: float,
    ) -> tuple[Area, bool]:
        """As `moving_area`, once it is known that somebody could look at it."""
        try:
            area, by_tool = moving_area(track, timings, first_frame, self.factors, tolerance_px)
            keyframed_outlines(area.keyframes or (), area.visible_s, self._shape)
        except GazelabError as error:
            raise GazelabError(f"{where}: {error}") from error
        return area, by_tool

    def _saved(self, mask: Mask) -> list[AreaShape]:
        """Its file is named by its content, so that a second import finds the same one."""
        cover = Image.fromarray(mask * np.uint8(255)).resize(
            self._shape[::-1], Image.Resampling.BOX
        )
        if not (painted := np.asarray(cover) >= 128).any():
            return []
        Image.fromarray(painted).save(content := io.BytesIO(), "PNG")
        name = f"mask_{hashlib.sha256(content.getvalue()).hexdigest()[:16]}.png"
        self.masks[name] = content.getvalue()
        return [AreaShape(mask=name)]
