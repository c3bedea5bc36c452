"""How often the tests reject and the intervals cover, on small simulated studies.

    python -m benchmarks.statistics_check [--studies N]

Each study has the paper's design with 12 new scenes and 24 new participants, who differ in their
calibration error, their scatter and their pull to the centre. It goes through `analyze`.
"""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pandas as pd

from gazelab.analysis import analyze
from tests.studies import Seen, add_session, make_study

SIZE_PX = np.array([160, 120])
PLANTED_SHARE = 0.3
FIXATIONS = 15


def small_design(protocol: Any) -> None:
    for subset in protocol["subsets"].values():
        subset["scenes"] = subset["scenes"][:3]
    for name in list(protocol["comparisons"])[5:]:
        del protocol["comparisons"][name]
    protocol["models"]["itti_koch"]["kind"] = "centre-bias"
    protocol["analysis"]["sigma_deg"] = 2
    protocol["analysis"]["statistics"]["resamples"] = 199


def one_study(seed: int, planted_share: float = 0, viewers: int = 6) -> pd.DataFrame:
    """The statistics and the contrast. What is planted draws free viewing of events elsewhere."""
    rng = np.random.default_rng(seed)
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("gazelab.analysis.report.write_report"),
    ):
        study = make_study(Path(folder), edit=small_design)
        spots = {scene: rng.uniform(0.1, 0.9, (rng.integers(3, 9), 2)) for scene in study.scenes}
        for number in range(4 * viewers):
            error, scatter, pull = rng.normal(0, 0.025, 2), rng.uniform(0.02, 0.07), rng.beta(2, 6)

            def looks(
                seen: Seen, error: Any = error, scatter: float = scatter, pull: float = pull
            ) -> Any:
                at = rng.choice(spots[seen.scene][1:], FIXATIONS)
                if (seen.task, seen.modality) == ("free_viewing", "event"):
                    at[rng.random(FIXATIONS) < planted_share] = spots[seen.scene][0]
                at[rng.random(FIXATIONS) < pull] = 0.5
                at += error + rng.normal(0, scatter, at.shape)
                return np.column_stack([at * SIZE_PX, rng.gamma(4, 0.07, FIXATIONS)])

            add_session(study, f"p{number}", "ABCD"[number % 4], looks, source="simulated")
        results = analyze(study)
    claim = results.contrasts.assign(comparison="contrast", value=results.contrasts["difference"])
    return pd.concat([results.statistics, claim]).assign(study=seed)


def rejections(rows: pd.DataFrame) -> pd.Series:
    """The share of single tests that reject, and of studies with any corrected rejection."""
    corrected = (rows["p_adjusted"] <= 0.05).groupby(rows["study"]).any()
    return pd.Series({"single": (rows["p_value"] <= 0.05).mean(), "corrected": corrected.mean()})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=300)
    studies = parser.parse_args().studies
    few = max(studies // 6, 2)
    with ProcessPoolExecutor() as pool:
        null = pd.concat(pool.map(one_study, range(studies)), ignore_index=True)
        planted = pd.concat(
            pool.map(one_study, range(few), [PLANTED_SHARE] * few), ignore_index=True
        )
        crowd = pd.concat(pool.map(one_study, range(4), [0] * 4, [60] * 4), ignore_index=True)
    report(null, planted, crowd)


def report(null: pd.DataFrame, planted: pd.DataFrame, crowd: pd.DataFrame) -> None:
    keys = ["maps", "metric"]
    null["kind"] = np.where(null["ceiling_viewers"] == "3 vs 3", "model", "human")
    null.loc[null["comparison"] == "contrast", "kind"] = "contrast"
    # What an interval should cover: the mean over all studies, and zero for the contrast.
    truth = null.groupby(["kind", *keys])["value"].transform("mean") * (null["kind"] != "contrast")
    null["covered"] = (null["low"] <= truth) & (truth <= null["high"])
    print("Coverage of 95% intervals")
    print(null.pivot_table("covered", keys, "kind").round(3))
    tested = null[null["p_value"].notna()]
    print("\nRejections at 5% with no true difference")
    print(tested.groupby("kind")[["study", "p_value", "p_adjusted"]].apply(rejections).round(3))
    print((tested["p_value"] <= 0.05).groupby([tested[k] for k in ("kind", *keys)]).mean().round(3))
    print(f"\nRejections with {PLANTED_SHARE:.0%} of one condition's fixations moved")
    tested = planted[planted["p_value"].notna()].groupby("comparison")
    print(tested[["study", "p_value", "p_adjusted"]].apply(rejections).round(3))
    print("\nAgreement of two groups with no true difference, by their size")
    sized = pd.concat([null, crowd])
    for viewers, column in (("3 vs 3", "ceiling"), ("6 vs 6", "value"), ("60 vs 60", "value")):
        rows = sized[(sized["ceiling_viewers"] == viewers) & (sized["maps"] != "fixations")]
        print(viewers, rows.groupby(keys)[column].mean().round(2).to_dict())


if __name__ == "__main__":
    main()
