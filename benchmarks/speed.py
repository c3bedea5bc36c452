"""Time gazelab and its peers in one run, on the same inputs, and check that they agree.

    python -m pip install -e ".[peers]"
    python -m benchmarks.speed [CASE ...]

Each side runs in a process of its own, on Linux. Times are the fastest of several calls, and memory
is the process's peak, imports and inputs included.
"""

import argparse
import resource
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.cases import CASES

_ENOUGH_S, _MOST_CALLS = 20, 15


class Timing(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float
    answer: Any


def _usage() -> list[resource.struct_rusage]:
    return [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]


def _clocks() -> Any:
    return np.array([time.perf_counter(), sum(u.ru_utime + u.ru_stime for u in _usage())])


def _measure(name: str, side: int, folder: Path) -> Timing:
    warnings.simplefilter("ignore")
    call, times = CASES[name].calls(folder)[side], []
    while len(times) < _MOST_CALLS and sum(wall for wall, _ in times) < _ENOUGH_S:
        start = _clocks()
        result = call()
        times.append(tuple(_clocks() - start))
    # Its own ru_maxrss would start from the parent's.
    own_kb = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    peak_mb = max(own_kb, _usage()[1].ru_maxrss) / 1024
    return Timing(*min(times), peak_mb, np.asarray(CASES[name].answer(result), float))


def _prepare(name: str, folder: Path) -> None:
    CASES[name].calls(folder)


def _alone(work: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(work, *arguments).result()


def _seconds(value: float) -> str:
    return f"{value:.3g} s" if value >= 1 else f"{value * 1000:.3g} ms"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cases", nargs="*", metavar="CASE", help=", ".join(CASES))
    names = parser.parse_args().cases or CASES
    print("| Work | Peer | Ratio | Goal | Wall | CPU | Peak MB | Answers differ by |")
    print("|---" * 8 + "|")
    agreed = True
    with tempfile.TemporaryDirectory() as scratch:
        for name in names:
            case = CASES[name]
            _alone(_prepare, name, Path(scratch))
            ours, peer = (_alone(_measure, name, side, Path(scratch)) for side in (0, 1))
            difference = np.abs(ours.answer - peer.answer).max()
            agreed &= difference <= case.tolerance
            cells = (
                *(case.work, case.peer, f"{peer.wall_s / ours.wall_s:.1f}x", f"{case.target}x"),
                f"{_seconds(ours.wall_s)} / {_seconds(peer.wall_s)}",
                f"{_seconds(ours.cpu_s)} / {_seconds(peer.cpu_s)}",
                f"{ours.peak_mb:.0f} / {peer.peak_mb:.0f}",
                f"{difference:.1g}" + " (too much)" * bool(not difference <= case.tolerance),
            )
            print(f"| {' | '.join(cells)} |", flush=True)
    return not agreed


if __name__ == "__main__":
    sys.exit(main())
