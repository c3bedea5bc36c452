"""Whether a planted widening of the pupil comes back out of `simulate` and `analyze`.

python benchmarks/pupil_recovery.py [STUDIES]
"""

import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np

from gazelab.analysis import analyze
from gazelab.experiment.simulate import simulate
from gazelab.new_study import create_study
from gazelab.protocols.yaml.edit import editing
from gazelab.study import Study

PLANTED_MM, PARTICIPANTS = 0.1, 24


def design(protocol):
    """Two tasks, whose scenes are swapped between the groups, so that both get the same light."""
    task = {"duration_s": 3, "cross_s": 1, "instructions": "Look."}
    scenes = [f"s{number:02}" for number in range(1, 21)]
    protocol["tasks"] = {"hard": dict(task), "easy": dict(task)}
    protocol["subsets"] = {"odd": {"scenes": scenes[::2]}, "even": {"scenes": scenes[1::2]}}
    protocol["groups"] = {
        "A": {"hard": ["odd"], "easy": ["even"]},
        "B": {"easy": ["odd"], "hard": ["even"]},
    }
    protocol["comparisons"], protocol["models"] = {}, {}
    protocol["analysis"]["pupil"] = {"window_s": [0.6, 3]}  # The planted effect has risen by then.
    effect = {"measure": "pupil_change", "by": "task", "levels": ["hard", "easy"]}
    protocol["effects"] = {"Effort": effect}
    planted = {"where": {"task": "hard"}, "pupil_mm": PLANTED_MM}
    protocol["simulation"] = {"loss_percent": 10, "effects": {"Effort": planted}}


def main(studies):
    found = []
    with tempfile.TemporaryDirectory() as parent:
        plain = create_study(Path(parent) / "plain", "free-viewing")
        with editing(plain.protocol_file) as protocol:
            design(protocol)
        for seed in range(studies):
            folder = shutil.copytree(plain.folder, Path(parent) / f"study{seed}")
            simulate(Study.open(folder), PARTICIPANTS, seed=seed)
            results = analyze(folder, quick=True)
            effect, pupil = results.effects.iloc[0], results.dataset.pupil
            found.append(effect["difference"])
            print(
                f"seed {seed}: {effect['difference']:.3f} mm ({effect['low']:.3f} to "
                f"{effect['high']:.3f}), loss {results.trials['loss_percent'].mean():.1f}%, "
                f"bridged {pupil['pupil_bridged_percent'].mean():.1f}%, no number for "
                f"{100 * pupil['pupil_change'].isna().mean():.1f}%, "
                f"cluster p {results.clusters['p_value'].min():.4f}",
                flush=True,
            )
    worst_mm = np.abs(np.array(found) - PLANTED_MM).max()
    print(f"mean {np.mean(found):.4f} mm, at most {worst_mm:.4f} mm from what was planted")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10)
