"""One of an analysis's maps, made again from its source whenever its pixels are wanted."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazelab.analysis.maps.grids import fitted
from gazelab.analysis.maps.human_maps import HumanMap
from gazelab.analysis.maps.overlay import PREVIEW_PX, at_most
from gazelab.analysis.metrics.grid_metrics import GridMap, grid_map
from gazelab.analysis.models import ModelMap
from gazelab.analysis.threads import cached_property
from gazelab.geometry import Mask
from gazelab.protocols.schema.analysis import Binarise
from gazelab.stimuli.images import Pixels


@dataclass(frozen=True)
class DrawnMap:
    source: HumanMap | ModelMap
    shape: tuple[int, int]
    """The scene's."""
    grid: tuple[int, int]
    rule: Binarise

    @property
    def inputs(self) -> tuple[Any, ...]:
        """All that its pixels depend on."""
        return self.source.key, self.shape, self.grid, self.rule

    @cached_property
    def values(self) -> NDArray[Any]:
        """In the scene's pixels."""
        return self.source.load()

    @cached_property
    def scored(self) -> GridMap:
        """As the analysis compared it."""
        return grid_map(self.source, self.grid, self.rule)

    @property
    def is_mask(self) -> bool:
        return self.scored.values.dtype == bool

    def binary(self) -> Mask:
        """In the scene's pixels."""
        return np.asarray(self.values > 0 if self.is_mask else fitted(self.scored.mask, self.shape))

    def levels(self, shape: tuple[int, ...]) -> Pixels:
        """The heatmap from 0 to 255, at this (height, width)."""
        return fitted(cv2.convertScaleAbs(self.scored.compact.peak_one, alpha=255), shape)

    def preview(self) -> Pixels:
        return self.levels(at_most(self.shape, PREVIEW_PX))
