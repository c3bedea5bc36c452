"""Whether the chance levels, intervals and tests of clips give a known answer.

    python -m benchmarks.windows_check [--studies N]

Each study has the paper's design with 8 new clips of 4 s and 16 new participants. They share a
moving target, or only a centre bias. No condition differs, but counting trials often end early.
"""

import argparse
import tempfile
from pathlib import Path
from unittest import mock

import pandas as pd

from gazelab.analysis import analyze
from tests.analysis.clip_viewers import add_viewers, small_clip_study

_KEYS = ["shared", "comparison", "maps", "metric"]


def one_study(seed: int, shared: str) -> pd.DataFrame:
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch("gazelab.analysis.report.write_report"),
    ):
        study = small_clip_study(Path(folder))
        add_viewers(study, shared, seed, cut_short=True)
        results = analyze(study)
    late = results.comparisons_over_time.query("start_s == 2")
    tables = (
        results.statistics,
        late.assign(comparison=late["comparison"] + ", third window"),
        results.contrasts.assign(comparison="Contrast", value=0.0),
        results.synchrony.assign(comparison="Synchrony", maps=results.synchrony["task"]),
    )
    return pd.concat(tables).fillna({"metric": "cc"}).assign(study=seed, shared=shared)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=100, help="of each kind")
    seeds = range(parser.parse_args().studies)
    rows = pd.concat([one_study(n, shared) for n in seeds for shared in ("target", "centre")])
    report(rows.reset_index(drop=True))


def report(rows: pd.DataFrame) -> None:
    truth = rows.groupby(_KEYS)["value"].transform("mean")  # The mean over all studies.
    rows = rows.assign(
        covered=(rows["low"] <= truth) & (truth <= rows["high"]),
        beats_clips=rows["low"] > rows["chance"],
        beats_moments=(rows["low"] > rows["chance_moments"]).mask(
            rows["gain_low"].notna(), rows["gain_low"] > 0
        ),
        rejects=(rows["p_value"] <= 0.05).where(rows["p_value"].notna()).astype(float),
    )
    print("Coverage of 95% intervals, over the metrics")
    covered = rows.groupby(_KEYS)["covered"].mean().groupby(_KEYS[:2])
    print(covered.agg(["min", "mean", "max"]).round(3).to_string())
    print("\nContinuous CC, and how often it beats each chance level")
    cc = rows.query("metric == 'cc' and maps != 'binary' and comparison != 'Contrast'")
    columns = ["value", "chance", "chance_moments", "ceiling", "beats_clips", "beats_moments"]
    print(cc.groupby(_KEYS[:2])[columns].mean().astype(float).round(3).to_string())
    print("\nRejections at 5% with no true difference")
    print(rows.groupby(_KEYS[:2])["rejects"].mean().dropna().round(3).to_string())


if __name__ == "__main__":
    main()
