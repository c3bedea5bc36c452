"""The forecast for an effect: from a pilot, or from the protocol's design and a stated spread."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazelab.analysis.effects.design import check_design, model_of
from gazelab.analysis.effects.estimate import EffectEstimate
from gazelab.analysis.effects.measurements import measurements
from gazelab.analysis.power.forecast import Forecast
from gazelab.errors import ArgumentError
from gazelab.protocols.schema.effects import Effect

USUAL_SHARES = {"participant": 0.2, "scene": 0.2, "participant_slope": 0.1, "scene_slope": 0.1}
"""Of one observation's variance, as Westfall, Kenny and Judd (2014) suggest where none is known."""


@dataclass(frozen=True)
class Spread:
    """Standard deviations in the measure's unit. A part that is None gets its usual share."""

    sd: float
    """Of single observations within one level. It includes all the parts."""
    participant: float | None = None
    """Of the participants' own means."""
    scene: float | None = None
    participant_slope: float | None = None
    """Of the participants' own differences between the levels."""
    scene_slope: float | None = None

    def __post_init__(self) -> None:
        parts = [each for each in vars(self).values() if each is not None]
        if not (self.sd > 1e-12 and all(0 <= each < 1e12 for each in parts)):
            found = ", ".join(f"{each:g}" for each in parts)
            raise ArgumentError(f"A standard deviation is a positive number, but got {found}.")

    def variances(self) -> dict[str, float]:
        """Each part's, and the `residual`. A difference adds a quarter of its own to each level."""
        weights = {name: 0.25 if name.endswith("slope") else 1 for name in USUAL_SHARES}
        stated = {name: getattr(self, name) for name in USUAL_SHARES}
        given = {name: sd**2 for name, sd in stated.items() if sd is not None}
        left = self.sd**2 - sum(weights[name] * variance for name, variance in given.items())
        if left <= 0:
            raise ArgumentError(
                f"The parts of the spread add up to {np.sqrt(self.sd**2 - left):.3g}, which leaves "
                f"nothing of the whole, {self.sd:g}. State a larger whole, or smaller parts."
            )
        open_shares = {name: share for name, share in USUAL_SHARES.items() if name not in given}
        each = left / (1 - sum(USUAL_SHARES[name] for name in given))
        usual = {name: each * share / weights[name] for name, share in open_shares.items()}
        return {**given, **usual, "residual": left - each * sum(open_shares.values())}


def from_pilot(pilot: EffectEstimate, difference: float | None = None) -> Forecast:
    """With the pilot's own difference, unless one is stated."""
    parts, freedom = pilot.variance_parts, pilot.sample_freedom
    items = pilot.n_items if "item" in parts else 0
    of_items_alone = "participant" not in parts  # As a scene's luminance is.
    return Forecast(
        abs(pilot.difference if difference is None else difference),
        pilot.n_participants,
        items,
        parts.get("participant", 0),
        parts.get("item", 0) + parts["residual"] * of_items_alone,
        parts["residual"] * (not of_items_alone),
        pilot.n_participants - freedom.get("participant", pilot.n_participants - 1),
        items - freedom.get("item", items - 1),
        measured_spread=True,
        measured_difference=difference is None,
    )


def from_spread(
    design: pd.DataFrame, effect: Effect, difference: float, spread: Spread
) -> Forecast:
    """`design` is a table of observations whose measure may hold any noise."""
    found = measurements(design, effect)
    check_design(design, found, effect)
    found = found[found["missing"] == ""]
    (model, samples), stated = model_of(found, effect), spread.variances()
    residual = stated["residual"] / found.groupby([*samples, "cell"]).size().mean()
    intercepts = np.array([stated["participant"], stated["scene"]]) / residual
    slopes = np.array([stated["participant_slope"], stated["scene_slope"]]) / residual
    solution = model.stated(intercepts, slopes)
    parts = residual * model.variance_parts(solution, np.array(effect.signs, float))
    people, items = model.samples[0], model.samples[1] if samples[1:] else None
    return Forecast(
        abs(difference),
        people.shape[0],
        items.shape[0] if items else 0,
        parts[0],
        parts[1] if items else 0,
        parts[-1],
        people.shape[0] - people.freedom,
        items.shape[0] - items.freedom if items else 1,
    )
