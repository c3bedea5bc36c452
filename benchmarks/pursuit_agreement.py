"""How well pursuit agrees with the two human coders of Lund2013.

    python -m benchmarks.pursuit_agreement [FOLDER]

FOLDER holds the viewings of still images in gaze/, and those of dots and videos in moving/, as
dots_VIEWER_*.csv and video_VIEWER_*.csv. benchmarks/fixation_agreement.py names their columns,
and docs/pursuit.md explains the measures and holds the figures that this prints.
"""

import itertools
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import click
import numpy as np

from benchmarks import fixation_agreement as fixations
from benchmarks.fixation_agreement import Recording, resampled, scores, spoiled, tally
from gazelab.analysis.fixations.adaptive import adaptive
from gazelab.analysis.fixations.pursuit import DEFAULTS, PursuitSettings, looks
from gazelab.analysis.fixations.trace import Fixations, Trace
from gazelab.geometry import Floats

KINDS = {"Dots": "moving/dots_*.csv", "Video": "moving/video_*.csv", "Stills": "gaze/*.csv"}
GRID = {
    "travel_deg": (0.7, 1.0, 1.3),
    "brief_s": (0.35, 0.65),
    "slowest_deg_s": (0.3, 0.7),
    "unrest_deg2_s": (0.005, 0.02),
    "noise_multiple": (7, 15),
}
"""Without the default values: those were chosen with every viewer in view."""
MOST_IN_STILLS, DRAWS = 0.05, 3
OTHERS = {
    "30 Hz, 0.1°": (30, 0.1, 0, 0),
    "300 Hz, 0.1°": (300, 0.1, 0, 0),
    "60 Hz, 0.2° coloured": (60, 0.2, 0, 0.05),
    "60 Hz, 0.3°, 10% lost": (60, 0.3, 0.1, 0),
    "120 Hz, 0.5°": (120, 0.5, 0, 0),
}
"""Rate, noise, the share lost, and the time over which the noise is averaged."""

Columns = dict[str, list[Recording]]


def of_kind(trace: Trace, settings: PursuitSettings = DEFAULTS, pursuit: bool = True) -> Fixations:
    """The pursuits alone, or else the fixations that are found along with them."""
    found = looks(trace, settings)
    return Fixations(found.spans.where(found.pursued == pursuit), found.events.steady)


def degraded(native: Columns, rate_hz: int, *spoiling: float) -> Columns:
    """As a slower and noisier tracker would have recorded them, several times over."""
    random = np.random.default_rng(1)
    return {
        f"{kind}, {rate_hz} Hz": [
            spoiled(resampled(recording, rate_hz), random, *spoiling)
            for recording in recordings * DRAWS
        ]
        for kind, recordings in native.items()
    }


def figure(column: str, tallies: Floats) -> float:
    """Kappa, or for still images the share of the samples that are called pursuit."""
    if column.startswith("Stills"):
        return float(tallies[..., 2:4].sum() / tallies[..., :4].sum())
    return float(scores(tallies)[0])


def figures(columns: Columns) -> list[float]:
    """With the default settings."""
    return [figure(name, tally(of_kind, recordings)) for name, recordings in columns.items()]


def merit(found: dict[str, float]) -> float:
    """The mean kappa. Settings that find too much in stills lose to any that do not."""
    excess = max(v for name, v in found.items() if name.startswith("Stills")) - MOST_IN_STILLS
    kappas = [v for name, v in found.items() if not name.startswith("Stills")]
    return -1 - excess if excess > 0 else float(np.mean(kappas))


def left_out(columns: Columns) -> list[float]:
    """Each viewer scored with the settings in `GRID` that did best on all the others."""
    grid = [
        PursuitSettings(**dict(zip(GRID, values, strict=True)))
        for values in itertools.product(*GRID.values())
    ]
    tallies = [
        {name: tally(partial(of_kind, settings=each), group) for name, group in columns.items()}
        for each in grid
    ]
    who = {name: np.array([r.participant for r in group]) for name, group in columns.items()}
    held_out: dict[str, list[Floats]] = {name: [] for name in columns}
    for viewer in np.unique(np.concatenate(list(who.values()))):
        merits = [
            merit({name: figure(name, each[name][who[name] != viewer]) for name in columns})
            for each in tallies
        ]
        for name, kept in held_out.items():
            kept.append(tallies[np.argmax(merits)][name][who[name] == viewer])
    return [figure(name, np.concatenate(kept)) for name, kept in held_out.items()]


def coders(column: str, recordings: list[Recording]) -> float:
    """One coder against the other, or the share of stills that they call pursuit."""
    if column.startswith("Stills"):
        return float(np.mean(np.hstack([recording.coders for recording in recordings]) > 0))
    return float(fixations.between_coders(recordings)[0])


def print_table(columns: Sequence[str], rows: dict[str, list[float]]) -> None:
    """A Markdown table."""
    print("\n| | " + " | ".join(columns) + " |\n" + "|---" * (len(columns) + 1) + "|")
    for name, row in rows.items():
        cells = (
            f"{value:.1%}" if column.startswith("Stills") else f"{value:.3f}"
            for column, value in zip(columns, row, strict=True)
        )
        print(f"| {name} | {' | '.join(cells)} |", flush=True)


@click.command(help=__doc__)
@click.argument(
    "folder", type=click.Path(exists=True, path_type=Path), default=fixations.FOLDER.parent
)
def main(folder: Path) -> None:
    native = {
        kind: fixations.read_recordings(folder, ("pursuit",), pattern)
        for kind, pattern in KINDS.items()
    }
    if missing := [KINDS[kind] for kind, recordings in native.items() if not recordings]:
        raise click.ClickException(f"{folder} holds no {missing[0]}.")
    print_table(
        list(native), {name: figures(degraded(native, *how)) for name, how in OTHERS.items()}
    )

    stills = fixations.main_conditions(fixations.read_recordings(folder / "gaze"), DRAWS)
    detectors = {"With pursuit": partial(of_kind, pursuit=False), "Without": adaptive}
    fixations.print_table(
        stills,
        {n: [scores(tally(d, each)) for each in stills.values()] for n, d in detectors.items()},
    )

    columns = native | degraded(native, 60, 0.1, 0)
    rows = {"gazelab": figures(columns), "One viewer left out": left_out(columns)}
    rows["The coders"] = [coders(*column) for column in columns.items()]
    print_table(list(columns), rows)


if __name__ == "__main__":
    main()
