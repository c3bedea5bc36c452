"""How much of its image an area covers, which is the dwell of someone who looks everywhere."""

import numpy as np

from gazelab.geometry import Floats
from gazelab.stimuli.areas.regions import Region

_PROBES = 80  # Points along each side of a scene.
_MOMENTS = 16


class ImageShare:
    """For any margin up to `reach_px`. `clip_s` are the starts of all of a clip's frames."""

    def __init__(self, region: Region, reach_px: float, clip_s: "Floats | None" = None) -> None:
        sides = ((np.arange(_PROBES) + 0.5) * n / _PROBES - 0.5 for n in region.shape[::-1])
        x, y = (each.ravel() for each in np.meshgrid(*sides))
        self._moments_s: Floats = np.zeros(1)
        if region.is_moving and clip_s is not None and len(seen := clip_s[region.visible(clip_s)]):
            count = max(_MOMENTS, round(seen[-1] - seen[0]))
            self._moments_s = np.unique(seen[np.linspace(0, len(seen) - 1, count).astype(np.intp)])
        found = (region.distance(x, y, reach_px, moment_s) for moment_s in self._moments_s)
        # Those inside are only counted, since a large area has thousands at each moment.
        self._probes = [
            (np.count_nonzero(each == 0), np.sort(each[(each > 0) & (each <= reach_px)]))
            for each in found
        ]

    def percent(self, margin_px: float, weight: float, clip_s: "Floats | None" = None) -> Floats:
        """Of a display, of which its image has the share `weight`.

        There is one value, or one for each of these frames, in which it must be visible.
        """
        counts = [inside + near.searchsorted(margin_px, "right") for inside, near in self._probes]
        at_s = self._moments_s if clip_s is None else np.nan_to_num(clip_s)
        return np.asarray(100 * weight * np.interp(at_s, self._moments_s, counts) / _PROBES**2)
