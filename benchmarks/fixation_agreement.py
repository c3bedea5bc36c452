"""How well the fixation detectors agree with the two human coders of Lund2013.

    python benchmarks/fixation_agreement.py [FOLDER]

FOLDER holds one CSV for each recording, with the columns participant, time_ms, x_px, y_px, coder_mn
and coder_ra. docs/fixations.md explains the measures and holds the figures that this prints.
"""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import click
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazelab.analysis.fixations.adaptive import AdaptiveSettings, adaptive
from gazelab.analysis.fixations.movements import METHODS, FixationDetector, detector
from gazelab.analysis.fixations.sample_clock import SampleClock
from gazelab.analysis.fixations.spans import Spans
from gazelab.analysis.fixations.trace import Trace, as_points
from gazelab.geometry import Floats, Screen

FOLDER = Path(__file__).resolve().parents[2] / "shared" / "data" / "lund2013" / "gaze"
SCREEN = Screen(1024, 768, 380, 300, 670)
SEEDS = 5
GRID = {
    "speed_deg_s": (15, 20, 25, 30),
    "noise_multiple": (2.4, 2.8, 3.2, 3.6),
    "same_place_deg": (0.15, 0.3),
    "hidden_step_deg": (0.4, 0.6),
    "settling_s": (0.02, 0.03),
    "shortest_s": (0.05, 0.07),
}
"""Without the default values: those were chosen with every participant in view."""


@dataclass(frozen=True)
class Recording:
    """Gaze, and for each coder the number of the fixation at each sample, or 0."""

    participant: str
    trace: Trace
    coders: NDArray[np.intp]


def read_recordings(
    folder: Path, labels: Sequence[str] = ("fixation",), pattern: str = "*.csv"
) -> list[Recording]:
    """Every recording in the folder, at its own rate. `labels` are those that count as fixation."""
    recordings = []
    for path in sorted(folder.glob(pattern)):
        table = pd.read_csv(path)
        deg = as_points(*SCREEN.to_deg(table.x_px.to_numpy(), table.y_px.to_numpy()))
        fixating = table[["coder_mn", "coder_ra"]].isin(labels).to_numpy(int).T
        numbers = (np.diff(fixating, prepend=0) == 1).cumsum(axis=1) * fixating
        trace = Trace(SampleClock.of(table.time_ms.to_numpy() / 1000), deg)
        participant = table.participant[0] if "participant" in table else path.stem.split("_")[1]
        recordings.append(Recording(participant, trace, numbers))
    return recordings


def resampled(recording: Recording, rate_hz: float) -> Recording:
    """As a slower tracker would have sampled it, with no smoothing."""
    trace = recording.trace
    stride = max(1, 1 / (rate_hz * trace.clock.period_s))
    kept = np.rint(np.arange(0, len(trace.deg) - 1, stride)).astype(int)
    clock = SampleClock.of(np.arange(len(kept)) * stride * trace.clock.period_s)
    return replace(recording, trace=Trace(clock, trace.deg[kept]), coders=recording.coders[:, kept])


def spoiled(
    recording: Recording,
    random: np.random.Generator,
    noise_deg: float = 0.3,
    loss: float = 0.1,
    memory_s: float = 0,
) -> Recording:
    """With noise on each axis, averaged over `memory_s`, and loss in bursts of 17 to 150 ms."""
    clock, length = recording.trace.clock, len(recording.trace.deg)
    taps = clock.ticks(memory_s)
    white = random.normal(0, noise_deg, (length + taps - 1, 2)) @ (1, 1j)
    deg = recording.trace.deg + np.convolve(white, np.full(taps, taps**-0.5), "valid")
    lost = np.zeros(length, bool)
    while np.count_nonzero(lost) < loss * length:
        lost[random.integers(length) :][: clock.ticks(random.uniform(0.017, 0.15))] = True
    return replace(recording, trace=Trace(clock, np.where(lost, np.nan, deg)))


def main_conditions(native: list[Recording], seeds: int = SEEDS) -> dict[str, list[Recording]]:
    """The conditions that the settings were chosen on."""
    slow = [resampled(recording, 60) for recording in native]
    random = np.random.default_rng(1)
    return {
        "Native": native,
        "Native, degraded": [spoiled(recording, random) for recording in native * seeds],
        "60 Hz": slow,
        "60 Hz, degraded": [spoiled(recording, random) for recording in slow * seeds],
    }


def other_conditions(native: list[Recording]) -> dict[str, list[Recording]]:
    """Other rates, and other amounts and colours of noise, with no added loss."""
    random = np.random.default_rng(2)
    return {
        f"{rate_hz} Hz, {noise_deg}°{' coloured' * bool(memory_s)}": [
            spoiled(resampled(recording, rate_hz), random, noise_deg, 0, memory_s)
            for recording in native * SEEDS
        ]
        for rate_hz, noise_deg, memory_s in (
            (30, 0.1, 0),
            (60, 0.2, 0.05),
            (120, 0.1, 0),
            (120, 0.6, 0),
            (300, 0.1, 0),
            (300, 0.25, 0.02),
        )
    }


def counts(found: Spans, numbers: NDArray[np.intp]) -> list[int]:
    """The two-by-two table of samples, then the matched events and all events."""
    ours = found.mask(len(numbers))
    cells = np.bincount(2 * ours + (numbers > 0), minlength=4)
    sizes = np.bincount(numbers)
    # Each sample of our fixations votes for the pair of fixations that it lies in.
    owner = np.arange(len(found.start)).repeat(found.lengths)
    pairs, shared = np.unique(owner * len(sizes) + numbers[ours], return_counts=True)
    our, their = np.divmod(pairs, len(sizes))
    matched = (their > 0) & (2 * shared > found.lengths[our] + sizes[their] - shared)
    return [*cells, matched.sum(), len(found.start) + np.count_nonzero(sizes[1:])]


def tally(detect: FixationDetector, recordings: Iterable[Recording]) -> Floats:
    """`counts` by recording and coder."""
    found = ((detect(recording.trace).spans, recording.coders) for recording in recordings)
    return np.array([[counts(spans, coder) for coder in coders] for spans, coders in found], float)


def scores(tallies: Floats) -> Floats:
    """Cohen's kappa and event F1, pooled over recordings and averaged over coders."""
    neither, theirs, ours, both, matched, events = tallies.sum(axis=0).T
    by_chance = (both + ours) * (ours + neither) + (both + theirs) * (theirs + neither)
    kappa = 2 * (both * neither - ours * theirs) / by_chance
    return np.array([kappa.mean(), (2 * matched / events).mean()])


def between_coders(recordings: list[Recording]) -> Floats:
    """The scores of one coder against the other."""
    tallies = []
    for first, second in (recording.coders for recording in recordings):
        numbers = np.unique(first[first > 0])
        start = np.array([(first == number).argmax() for number in numbers])
        tallies.append([counts(Spans(start, start + np.bincount(first)[numbers]), second)])
    return scores(np.array(tallies, float))


def left_out(conditions: dict[str, list[Recording]]) -> list[Floats]:
    """Each participant scored with the settings in `GRID` that did best on all the others."""
    grid = [
        AdaptiveSettings(**dict(zip(GRID, v, strict=True)))
        for v in itertools.product(*GRID.values())
    ]
    tallies = [
        np.array([tally(partial(adaptive, settings=settings), recordings) for settings in grid])
        for recordings in conditions.values()
    ]
    who = [np.array([r.participant for r in recordings]) for recordings in conditions.values()]
    held_out: list[list[Floats]] = [[] for _ in conditions]
    for participant in np.unique(who[0]):
        merits = [
            sum(scores(t[nth, w != participant]).sum() for t, w in zip(tallies, who, strict=True))
            for nth in range(len(grid))
        ]
        for kept, t, w in zip(held_out, tallies, who, strict=True):
            kept.append(t[np.argmax(merits), w == participant])
    return [scores(np.concatenate(kept)) for kept in held_out]


def print_table(conditions: Iterable[str], rows: dict[str, list[Floats]]) -> None:
    """A Markdown table of kappa / F1."""
    header = ["Kappa / F1", *conditions]
    print("\n| " + " | ".join(header) + " |\n" + "|---" * len(header) + "|")
    for name, row in rows.items():
        print(f"| {name} | " + " | ".join(f"{kappa:.3f} / {f1:.3f}" for kappa, f1 in row) + " |")


def method_rows(conditions: dict[str, list[Recording]]) -> dict[str, list[Floats]]:
    """Each method's scores in each condition."""
    return {
        f"`{name}`": [scores(tally(detect, recordings)) for recordings in conditions.values()]
        for name, detect in METHODS.items()
    }


def landing_rows(conditions: dict[str, list[Recording]]) -> dict[str, list[Floats]]:
    """For recordings in which the wobble after a saccade counts as fixation."""
    detectors = {
        f"`{name}`, `{start}`": detector(name, start)
        for name in ("adaptive", "tobii-ivt")
        for start in ("landing", "settled")
    }
    rows = {
        n: [scores(tally(d, each)) for each in conditions.values()] for n, d in detectors.items()
    }
    return rows | {"Coder against coder": [between_coders(each) for each in conditions.values()]}


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, path_type=Path), default=FOLDER)
def main(folder: Path) -> None:
    if not (native := read_recordings(folder)):
        raise click.ClickException(f"{folder} holds no CSV files.")
    conditions, others = main_conditions(native), other_conditions(native)
    rows = method_rows(conditions)
    rows["`adaptive`, one participant left out"] = left_out(conditions)
    rows["Coder against coder"] = [between_coders(group) for group in conditions.values()]
    print_table(conditions, rows)
    print_table(others, method_rows(others))
    with_wobble = main_conditions(read_recordings(folder, ("fixation", "pso")))
    print_table(with_wobble, landing_rows(with_wobble))


if __name__ == "__main__":
    main()
