"""How much of its image an area covers, which is the dwell of someone who looks everywhere."""

from functools import lru_cache

import numpy as np

from gazelab.geometry import Floats
from gazelab.stimuli.areas.regions import Region

_PROBES = 80  # Points along each side of a scene.
_MOMENTS = 16


class ImageShare:
    """For any margin up to `reach_px`. `clip_s` are the starts of all of a clip's frames."""

    def __init__(self, region: Region, reach_px: float, clip_s: "Floats | None" = None) -> None:
        self._moments_s: Floats = np.zeros(1)
        if region.is_moving and clip_s is not None and len(seen := clip_s[region.visible(clip_s)]):
            count = max(_MOMENTS, round(seen[-1] - seen[0]))
            self._moments_s = np.unique(seen[np.linspace(0, len(seen) - 1, count).astype(np.intp)])
        x, y = _probes(region.shape)
        found = (region.distance(x, y, reach_px, moment_s) for moment_s in self._moments_s)
        # Those inside are only counted, since a large area has thousands at each moment.
        self._probes = [
            (np.count_nonzero(each == 0), np.sort(each[(each > 0) & (each <= reach_px)]))
            for each in found
        ]

    def percent(self, margin_px: float, weight: float, clip_s: Floats) -> Floats:
        """In each of these frames, in which it must be visible.

        It is of a display, of which its image has the share `weight`.
        """
        counts = [inside + near.searchsorted(margin_px, "right") for inside, near in self._probes]
        count = np.interp(np.nan_to_num(clip_s), self._moments_s, counts)
        return np.asarray(100 * weight * count / _PROBES**2)

    def still_percent(self, margins_px: Floats, weights: Floats) -> Floats:
        """As `percent`, for several presentations of a region that does not move."""
        ((inside, near),) = self._probes
        return 100 * weights * (inside + near.searchsorted(margins_px, "right")) / _PROBES**2


@lru_cache(16)
def _probes(shape: tuple[int, int]) -> tuple[Floats, Floats]:
    x, y = np.meshgrid(*((np.arange(_PROBES) + 0.5) * n / _PROBES - 0.5 for n in shape[::-1]))
    return x.ravel(), y.ravel()
