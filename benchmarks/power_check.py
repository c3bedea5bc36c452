"""Predicted power beside the share of fresh simulated studies that find the effect.

    python -m benchmarks.power_check effects [--studies N]
    python -m benchmarks.power_check contrast [--studies N]

Effects are simulated as tables of observations, and go through the analysis's own test. The
contrast is simulated as fixations in the paper's design, and is tested on the resampling lattice.
"""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.statistics_check import FIXATIONS, SIZE_PX, small_design
from gazelab.analysis import prepare_dataset
from gazelab.analysis.cache import Cache
from gazelab.analysis.effects.estimate import estimate
from gazelab.analysis.metrics.formulas import AGREEMENT
from gazelab.analysis.power.of_contrasts import PilotScores, from_viewers, pilot_scores
from gazelab.analysis.power.of_effects import Spread, from_pilot, from_spread
from gazelab.progress import silent
from tests.effects.simulated import Design
from tests.studies import Seen, add_session, make_study

ALPHA = 0.05
PILOTS = 100
EFFECTS = {
    "Within participants": (Design(participants=32, scenes=24), 0.45),
    "Between participants": (Design("between", participants=40, scenes=20), 0.6),
    "Between scenes": (Design("scenes", participants=24, scenes=40), 0.5),
    "Interaction": (Design("between", b=True, participants=40, scenes=24), 0.6),
}


def true_spread(design: Design) -> Spread:
    """`Design` has no slope for a variable that divides the sample."""
    own = {"between": "participant_slope", "scenes": "scene_slope"}.get(design.a)
    slopes = {
        name: design.slope_sd * (name != own) for name in ("participant_slope", "scene_slope")
    }
    if design.b:
        slopes = dict.fromkeys(slopes, design.slope_sd)
    whole = np.sqrt(1 + 2 * design.intercept_sd**2 + sum(sd**2 for sd in slopes.values()) / 4)
    return Spread(whole, design.intercept_sd, design.intercept_sd, **slopes)


def effects(studies: int) -> None:
    for seed, (name, (design, difference)) in enumerate(EFFECTS.items()):
        rng, size = np.random.default_rng(seed), (design.participants, design.scenes, ALPHA)
        tests = (estimate(design.table(rng, difference), design.effect) for _ in range(studies))
        found = [each.p_value < ALPHA and each.difference > 0 for each in tests]
        small = replace(design, participants=12, scenes=16)
        stated = from_spread(small.table(rng), design.effect, difference, true_spread(design))
        pilots = [
            from_pilot(estimate(small.table(rng, difference), design.effect), difference)
            for _ in range(PILOTS)
        ]
        powers = np.quantile([each.power(*size) for each in pilots], [0.5, 0.1, 0.9])
        low, high = np.transpose([each.range(*size) for each in pilots])
        share = np.mean(found)
        print(
            f"{name}: found in {np.mean(found[:200]):.1%} of the first 200, {share:.1%} of all;",
            f"from the true spread {stated.power(*size):.1%};",
            "from pilots of 12 by 16 {:.1%} ({:.0%} to {:.0%}),".format(*powers),
            f"whose range held it in {np.mean((low <= share) & (share <= high)):.0%}",
            flush=True,
        )


def contrast_study(seed: int, viewers: int, planted_share: float) -> PilotScores:
    """Free viewing of events is drawn to one more spot, so it agrees less with that of RGB."""
    rng = np.random.default_rng([seed, viewers])
    with tempfile.TemporaryDirectory() as folder:
        study = make_study(Path(folder), edit=small_design)
        spots = {scene: rng.uniform(0.1, 0.9, (rng.integers(3, 9), 2)) for scene in study.scenes}
        for number in range(4 * viewers):
            error, scatter, pull = rng.normal(0, 0.025, 2), rng.uniform(0.02, 0.07), rng.beta(2, 6)

            def looks(seen: Seen, own: Any = (error, scatter, pull)) -> Any:
                at = rng.choice(spots[seen.scene][1:], FIXATIONS)
                if (seen.task, seen.modality) == ("free_viewing", "event"):
                    at[rng.random(FIXATIONS) < planted_share] = spots[seen.scene][0]
                at[rng.random(FIXATIONS) < own[2]] = 0.5
                at += own[0] + rng.normal(0, own[1], at.shape)
                return np.column_stack([at * SIZE_PX, rng.gamma(4, 0.07, FIXATIONS)])

            add_session(study, f"p{number}", "ABCD"[number % 4], looks, source="simulated")
        (claim,) = study.protocol.contrasts.values()
        return pilot_scores(prepare_dataset(study), claim, Cache(Path(folder, "cache")), silent)


def contrast(studies: int, planted_share: float = 0.18) -> None:
    fresh = [contrast_study(seed, 6, planted_share) for seed in range(studies)]
    pilots = [contrast_study(seed, 3, planted_share) for seed in range(studies // 2)]
    rows = {}
    for column, metric in enumerate(AGREEMENT):
        found = np.mean([each.estimate().p_above_zero()[column] < ALPHA for each in fresh])
        true = np.mean([each.estimate().mean[column] for each in fresh])
        stated = [from_viewers(each, column, true) for each in pilots]
        own = [from_viewers(each, column) for each in pilots]
        low, high = np.transpose([each.range(24, 12, ALPHA) for each in own])
        rows[" ".join(metric)] = {
            "found": found,
            "stated": np.median([each.power(24, 12, ALPHA) for each in stated]),
            "own": np.median([each.power(24, 12, ALPHA) for each in own]),
            "held": np.mean((low <= found) & (found <= high)),
            "difference": true,
            "in pilot": np.mean([each.difference for each in own]),
            "forecast": np.mean([each.difference * each.growth(np.array(2.0)) for each in own]),
        }
    print(
        "24 participants, from pilots of 12: the median forecast, with a stated or their own size"
    )
    print(pd.DataFrame(rows).T.round(3))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("kind", choices=["effects", "contrast"])
    parser.add_argument("--studies", type=int, default=200)
    given = parser.parse_args()
    {"effects": effects, "contrast": contrast}[given.kind](given.studies)


if __name__ == "__main__":
    main()
