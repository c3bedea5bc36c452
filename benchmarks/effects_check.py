"""How often the test of an effect rejects and its interval covers, and how long it takes.

    python -m benchmarks.effects_check [--studies N]

Every study has new participants and scenes, with random intercepts and slopes, and no true effect.
"""

import argparse
import time
from dataclasses import replace

import numpy as np

from gazelab.analysis.effects.estimate import estimate
from tests.effects.simulated import Design

DESIGNS = {
    "Within": Design(),
    "Between participants": Design("between"),
    "Unbalanced, within": Design(unbalanced=True),
    "Unbalanced, between": Design("between", unbalanced=True),
    "Skewed": Design(measure="skewed"),
    "Yes or no": Design(measure="yes/no"),
    "Between scenes": Design("scenes"),
    "Two areas": Design("area"),
    "Interaction, mixed": Design("between", b=True),
    "Interaction, within": Design(b=True),
}


def rates(design: Design, studies: int, seed: int) -> str:
    found = [
        estimate(design.table(np.random.default_rng([seed, study])), design.effect)
        for study in range(studies)
    ]
    tested = [each for each in found if not each.reason]
    if not tested:
        return "too little data"
    rejected = np.mean([each.p_value < 0.05 for each in tested])
    covered = np.mean([each.low <= 0 <= each.high for each in tested])
    return f"rejects {rejected:.1%}, covers {covered:.1%} of {len(tested)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--studies", type=int, default=1000)
    studies = parser.parse_args().studies
    for name, design in DESIGNS.items():
        large = replace(design, participants=100, scenes=200)
        table, start_s = large.table(np.random.default_rng(0)), time.process_time()
        estimate(table, large.effect)
        print(f"{name}, 100 participants by 200 scenes: {time.process_time() - start_s:.2f} s")
    for seed, (name, design) in enumerate(DESIGNS.items() if studies else ()):
        for participants in (24, 6):
            sized = replace(design, participants=participants)
            print(f"{name}, {participants} participants: {rates(sized, studies, seed)}", flush=True)


if __name__ == "__main__":
    main()
