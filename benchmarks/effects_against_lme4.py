"""Differences and standard errors beside those of R's lme4, on 50 simulated studies.

    python -m benchmarks.effects_against_lme4 PATH/TO/Rscript

lme4 fits the maximal model, with correlated slopes and one variance for all levels, as its users
would. It is not the very model that gazelab fits.
"""

import argparse
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.effects_check import DESIGNS
from gazelab.analysis.effects.estimate import estimate
from tests.effects.simulated import Design

STUDIES_EACH = 5
_SCRIPT = """
suppressMessages(library(lme4))
setwd(commandArgs(TRUE)[1])
studies <- read.csv("studies.csv")
fits <- lapply(seq_len(nrow(studies)), function(n) {
  fit <- suppressMessages(lmer(as.formula(studies$formula[n]), read.csv(paste0(n, ".csv"))))
  tail(coef(summary(fit)), 1)[, 1:2]
})
write.csv(do.call(rbind, fits), "fits.csv", row.names = FALSE)
cat("lme4", format(packageVersion("lme4")), "\\n")
"""


def formula(design: Design) -> str:
    def terms(with_a: bool) -> str:
        return " * ".join(["a"] * with_a + ["b"] * design.b) or "1"

    people, scenes = terms(design.a != "between"), terms(design.a != "scenes")
    # Two areas of a trial correlate negatively, which a slope for each trial expresses.
    trials = " + (0 + a | participant:scene)" * (design.a == "area")
    return f"y ~ {terms(True)} + ({people} | participant) + ({scenes} | scene){trials}"


def coded(table: pd.DataFrame, design: Design) -> pd.DataFrame:
    b = (table["b"] == "u") - 0.5 if design.b else 0
    return table.assign(a=(table[design.effect.by] == "x") - 0.5, b=b, y=table["y"].astype(float))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("rscript", type=Path, help="of an R that has lme4")
    rscript, rng, rows = parser.parse_args().rscript, np.random.default_rng(0), []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for kind, usual in DESIGNS.items():
            for _ in range(STUDIES_EACH):
                people, scenes = 4 * rng.integers(3, 11, 2)
                design = replace(usual, participants=people, scenes=scenes)
                ours = estimate(table := design.table(rng, 0.4), design.effect)
                rows.append((kind, formula(design), ours.difference, ours.standard_error))
                coded(table, design).to_csv(folder / f"{len(rows)}.csv", index=False)
        studies = pd.DataFrame(rows, columns=["design", "formula", "difference", "error"])
        studies.to_csv(folder / "studies.csv")
        (folder / "fit.R").write_text(_SCRIPT, encoding="utf-8")
        subprocess.run([rscript, folder / "fit.R", folder], check=True)
        difference, error = pd.read_csv(folder / "fits.csv").to_numpy().T
    studies["apart_in_errors"] = abs(studies["difference"] - difference) / error
    studies["error_ratio"] = studies["error"] / error
    figures = ["apart_in_errors", "error_ratio"]
    print(studies.groupby("design", sort=False)[figures].agg(["min", "median", "max"]).round(3))
    print(studies[figures].agg(["min", "median", "max"]).round(4))


if __name__ == "__main__":
    main()
