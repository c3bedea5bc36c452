"""What a whole gazelab command costs, in a process of its own."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float

    def __str__(self) -> str:
        return f"{self.wall_s:.1f} s, {self.cpu_s:.1f} s, {self.peak_mb:.0f} MB"


def cost_of(*arguments: object, checkout: Path | None = None) -> Cost:
    """Run `gazelab` with these arguments, or the version of it that lies in `checkout`.

    Linux starts a child's peak memory at its parent's, so none is below the benchmark's own.
    """
    start = time.perf_counter()
    words = [sys.executable, "-m", "gazelab", *map(str, arguments)]
    quiet, kept = subprocess.DEVNULL, subprocess.PIPE
    with subprocess.Popen(words, cwd=checkout, stdout=quiet, stderr=kept) as process:
        assert process.stderr
        errors = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(errors)
    cpu_s = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - start, cpu_s, usage.ru_maxrss / 1024)
