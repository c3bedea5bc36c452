"""Whether the chance levels, intervals and tests of clips give a known answer.

    python -m benchmarks.windows_check [--studies N]

Each study has 8 new clips of 4 s and 16 new participants, four to a map. They share a moving
target, or only a centre bias. The two tasks do not differ, but half of the counting trials end
early.
"""

import argparse
import tempfile
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd

from gazelab.analysis.cache import Cache
from gazelab.analysis.comparisons.compare_study import Comparer
from gazelab.analysis.dataset import Dataset, prepare_dataset
from gazelab.progress import silent
from tests.analysis.clip_viewers import OTHER_TASKS, add_viewers, small_clip_study, viewers_of

_KEYS = ["shared", "comparison", "maps", "metric"]


def studies(seeds: range) -> Iterator[pd.DataFrame]:
    """One design is prepared once, and gets new gaze each time."""

    def in_one_modality(protocol: dict) -> None:
        del protocol["comparisons"][OTHER_TASKS], protocol["contrasts"]

    with tempfile.TemporaryDirectory() as folder:
        study = small_clip_study(Path(folder), edit=in_one_modality)
        add_viewers(study, "centre", 0)
        dataset = prepare_dataset(study)
        for seed in seeds:
            yield pd.concat([one_study(dataset, seed, shared) for shared in ("target", "centre")])


def trails(dataset: Dataset, seed: int, shared: str) -> pd.DataFrame:
    viewers, pieces = viewers_of(dataset.study, shared, seed, cut_short=True), []
    people = dataset.trials.query("modality == 'rgb'").groupby("participant")
    for (_, trials), looks in zip(people, viewers, strict=True):
        for trial in trials.itertuples():
            x_px, y_px, duration_s = looks(trial).T
            end_s = duration_s.cumsum()
            columns = trial.Index, 0, end_s - duration_s / 2, duration_s, x_px, y_px, end_s[-1]
            pieces.append(np.column_stack(np.broadcast_arrays(*columns)))
    names = ["row", "look", "clip_s", "duration_s", "x_px", "y_px", "until_s"]
    return pd.DataFrame(np.concatenate(pieces), columns=names).astype({"row": int, "look": int})


def one_study(dataset: Dataset, seed: int, shared: str) -> pd.DataFrame:
    with (
        tempfile.TemporaryDirectory() as folder,
        mock.patch.object(Comparer, "trails", trails(dataset, seed, shared)),
        mock.patch("gazelab.analysis.statistics.statistics_tables.convergence_table"),
    ):
        tables = Comparer(dataset, {}, Cache(Path(folder)), silent).full_tables()
    late, synchrony = tables["comparisons_over_time"].query("start_s == 2"), tables["synchrony"]
    rows = (
        tables["statistics"],
        late.assign(comparison=late["comparison"] + ", third window"),
        synchrony.assign(comparison="Synchrony", maps=synchrony["task"], metric="cc"),
    )
    return pd.concat(rows).assign(study=seed, shared=shared)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=100, help="of each kind")
    report(pd.concat(studies(range(parser.parse_args().studies)), ignore_index=True))


def report(rows: pd.DataFrame) -> None:
    truth = rows.groupby(_KEYS)["value"].transform("mean")  # The mean over all studies.
    rows = rows.assign(
        covered=(rows["low"] <= truth) & (truth <= rows["high"]),
        beats_clips=rows["low"] > rows["chance"],
        beats_moments=rows["low"] > rows["chance_moments"],
        gain_found=(rows["gain_low"] > 0).where(rows["gain_low"].notna()).astype(float),
        rejects=(rows["p_value"] <= 0.05).where(rows["p_value"].notna()).astype(float),
    )
    print("Coverage of 95% intervals, over the metrics")
    covered = rows.groupby(_KEYS)["covered"].mean().groupby(_KEYS[:2])
    print(covered.agg(["min", "mean", "max"]).round(3).to_string())
    print("\nContinuous CC, and how often it beats each chance level")
    cc = rows.query("metric == 'cc' and maps != 'binary'")
    columns = ["value", "chance", "chance_moments", "ceiling", "beats_clips", "beats_moments"]
    columns.append("gain_found")
    print(cc.groupby(_KEYS[:2])[columns].mean().astype(float).round(3).to_string())
    print("\nRejections at 5% with no true difference")
    print(rows.groupby(_KEYS[:2])["rejects"].mean().dropna().round(3).to_string())


if __name__ == "__main__":
    main()
