"""Tables of observations whose true effects and variances are known."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazelab.protocols.schema.effects import Effect, Factor


@dataclass(frozen=True)
class Design:
    """`a` is the variable that is tested. With `b`, their interaction is."""

    a: str = "within"
    """within (counterbalanced), between (participants), scenes (between scenes) or area."""
    b: bool = False
    participants: int = 24
    scenes: int = 20
    measure: str = "normal"
    unbalanced: bool = False
    intercept_sd: float = 0.7
    slope_sd: float = 0.5

    @property
    def effect(self):
        by = "area" if self.a == "area" else "a"
        other = Factor(by="b", levels=("u", "v")) if self.b else None
        return Effect(measure="y", by=by, levels=("x", "y"), interaction=other)

    def table(self, rng, difference=0.0):
        """The residual's standard deviation is 1. Slopes are those of the differences."""
        copies = 2 if self.a == "area" else 1
        rows = np.arange(self.participants * self.scenes * copies)
        person, scene = np.divmod(rows // copies, self.scenes)
        turn = {"within": person + scene, "between": person, "scenes": scene, "area": rows}[self.a]
        first = turn % (4 if self.unbalanced else 2) == 0
        a, b = first - 0.5, (person // 2 + scene) % 2 - 0.5 if self.b else 0
        if self.b and self.a == "within":
            b = turn // 2 % 2 - 0.5
        y = rng.normal(size=len(rows))
        if self.a == "area":  # Time on one area is not spent on the other.
            y[1::2] = -0.7 * y[::2] + np.sqrt(1 - 0.7**2) * y[1::2]
        for member, kind in ((person, "between"), (scene, "scenes")):
            own = rng.normal(size=(4, member.max() + 1))[:, member]
            slopes = own[1] * a * (self.a != kind) + own[2] * b + own[3] * a * b * (self.a != kind)
            # The smaller level's members differ more, which is what misleads a pooled variance.
            wider = 1 + first * (self.unbalanced and self.a == kind)
            y += self.intercept_sd * own[0] * wider + self.slope_sd * slopes
        y += difference * a * (b if self.b else 1)
        y = {"normal": y, "skewed": np.exp(y / 2), "yes/no": y > -1}[self.measure]
        table = pd.DataFrame({"participant": person, "trial": scene, "scene": scene, "y": y})
        table[self.effect.by] = np.where(first, "x", "y")
        if self.b:
            table["b"] = np.where(b > 0, "u", "v")
        if self.unbalanced:  # Each participant loses up to 60% of their trials.
            table = table[rng.random(len(rows)) > rng.uniform(0, 0.6, self.participants)[person]]
        return table
