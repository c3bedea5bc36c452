"""The fixations behind each human map."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gazelab.analysis.arrays import Indices
from gazelab.analysis.cache import digest
from gazelab.analysis.heatmaps import Map, heatmap
from gazelab.geometry import Floats
from gazelab.protocols.analysis_settings import AnalysisSettings
from gazelab.protocols.protocol import Cell
from gazelab.study import Study


@dataclass(frozen=True, eq=False)
class Viewing:
    """How one image was looked at under one task. The arrays have a row for each fixation."""

    shape: tuple[int, int]
    participants: tuple[str, ...]
    viewer: Indices
    """Into `participants`."""
    x_px: Floats
    y_px: Floats
    weight: Floats
    sigma_px: Floats
    """(vertical, horizontal): sessions on different screens see one degree differently."""

    @cached_property
    def key(self) -> str:
        arrays = self.viewer, self.x_px, self.y_px, self.weight, self.sigma_px
        return digest(self.shape, self.participants, *arrays)

    def load(self) -> Map:
        """The heatmap."""
        sigmas, which = np.unique(self.sigma_px, axis=0, return_inverse=True)
        maps = (
            heatmap(
                self.x_px[own],
                self.y_px[own],
                shape=self.shape,
                sigma_px=sigma,
                weights=self.weight[own],
            )
            for sigma, own in ((s, which.ravel() == n) for n, s in enumerate(sigmas))
        )
        total = next(maps)
        for values in maps:
            total += values
        return total


def viewings(
    study: Study, trials: pd.DataFrame, movements: pd.DataFrame, settings: AnalysisSettings
) -> dict[Cell, Viewing]:
    """Every cell that has a used fixation."""
    used = movements[movements["used"]]
    trial_row = used["trial_row"].to_numpy()
    x_px, y_px, duration_s = (used[name].to_numpy() for name in ("x_px", "y_px", "duration_s"))
    sigma_px = settings.sigma_deg * trials[["y_px_per_deg", "x_px_per_deg"]].to_numpy()[trial_row]
    person, people = pd.factorize(trials["participant"])
    cell_code, cells = pd.factorize(pd.MultiIndex.from_frame(trials[list(Cell._fields)]))
    found = {}
    for code, rows in used.groupby(cell_code[trial_row]).indices.items():
        cell = Cell(*cells[code])  # type: ignore[call-overload]
        present, viewer = np.unique(person[trial_row[rows]], return_inverse=True)
        weight = duration_s[rows] if settings.weight == "duration" else np.ones(len(rows))
        if settings.equal_participants:
            weight = weight / np.bincount(viewer, weight)[viewer]
        shape = study.scenes[cell.scene].shape
        found[cell] = Viewing(
            shape, tuple(people[present]), viewer, x_px[rows], y_px[rows], weight, sigma_px[rows]
        )
    return dict(sorted(found.items()))
