"""The areas of each presentation, and which positions lie in them."""

from collections.abc import Mapping
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gazelab.analysis.dataset import Dataset
from gazelab.errors import GazelabError
from gazelab.geometry import Floats, Mask
from gazelab.stimuli.areas import plain_name
from gazelab.stimuli.areas.regions import Region, find_area, image_region, scene_regions
from gazelab.stimuli.scenes import SCENES_FILE, Scene


class ShownAreas:
    """A presentation has its scene's areas. If it has a name, its whole image is an area too.

    A presentation is given by its row in the dataset's `trials`, and positions are in the pixels of
    its scene. `scenes` are those of `measured_scenes`.
    """

    def __init__(self, dataset: Dataset, scenes: Mapping[str, Scene]) -> None:
        self.dataset, self.scenes, trials = dataset, scenes, dataset.trials
        margin_deg = dataset.study.protocol.analysis.areas.margin_deg
        self.margins_px: Floats = margin_deg * trials["x_px_per_deg"].to_numpy()
        names = (
            trials["presentation_name"]
            .fillna("")
            .astype(str)
            .where(trials["images_at_once"] > 0, "")
        )
        unnamed = (names == "") & (trials["images_at_once"] > 1)
        names = names.mask(unnamed, "image " + trials["presentation"].astype(str))
        self.images = pd.DataFrame({"scene": trials["scene"], "name": names})
        """For each row, its scene and the name of its whole image's area, if it has one."""
        self.keys = list(zip(trials["scene"], names, dataset.is_clip.tolist(), strict=True))
        """For each row, what `regions` takes."""
        self._region, self._kept = cache(self._find), cache(self.regions)

    def regions(self, scene: str, name: str, is_clip: bool) -> list[Region]:
        """Those of a scene that is presented under this name, or under none.

        A still image has no time, and so lacks those that move in the scene's clip.
        """
        regions = scene_regions(self.dataset.study.stimuli_folder, scene, self.scenes[scene])
        regions = [region for region in regions if is_clip or not region.is_moving]
        if not name:
            return regions
        if any(plain_name(region.name) == plain_name(name) for region in regions):
            raise GazelabError(
                f"Scene {scene} is shown as the image {name}, and has an area of that name too. "
                f"Rename the area in stimuli/{SCENES_FILE}."
            )
        return [*regions, image_region(name, self.scenes[scene].shape)]

    def of_row(self, row: int) -> list[Region]:
        """Unlike `regions`, this holds on to them."""
        return self._kept(*self.keys[row])

    def named(self, row: int, area: str) -> Region | None:
        """The area of this name, or all of those with this tag."""
        return self._region(self.keys[row], area)

    def contains(
        self, row: int, area: str, x_px: ArrayLike, y_px: ArrayLike, clip_s: ArrayLike | None = None
    ) -> "Mask | None":
        """Which positions lie in an area, or in any of a tag, or within the margin around it.

        A lost position lies in none. The answer is None if the presentation has no such area. An
        area that moves needs `clip_s`, the start of the frame that each position saw.
        """
        return _hits(self.named(row, area), x_px, y_px, self.margins_px[row], clip_s)

    def rows_inside(self, table: pd.DataFrame, area: str) -> pd.arrays.BooleanArray:
        """As `contains`, for each row of a table such as `fixations`, with missing for None."""
        index, (x_px, y_px) = self.dataset.trial_index(table), table[["x_px", "y_px"]].to_numpy().T
        inside, absent = np.zeros(len(table), bool), np.ones(len(table), bool)
        images = self.images.assign(is_clip=self.dataset.is_clip).iloc[index]
        for at in images.groupby(list(images)).indices.values():
            region, margins_px = self.named(index[at][0], area), self.margins_px[index[at]]
            hits = _hits(region, x_px[at], y_px[at], margins_px)
            if hits is not None:
                inside[at], absent[at] = hits, False
        return pd.arrays.BooleanArray(inside, absent)

    def _find(self, key: tuple[str, str, bool], area: str) -> Region | None:
        regions = {region.name: region for region in self.regions(*key)}
        return regions.get(find_area(area, regions) or "")


def _hits(
    region: Region | None,
    x: ArrayLike,
    y: ArrayLike,
    margins_px: Floats,
    clip_s: ArrayLike | None = None,
) -> "Mask | None":
    if region is None:
        return None
    found = region.distance(np.asarray(x, float), np.asarray(y, float), margins_px.max(), clip_s)
    return np.asarray(found <= margins_px)
