"""Whole commands on studies larger than the paper's: wall time, CPU time and peak memory.

python -m benchmarks.scale [STUDY ...]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from gazelab.protocols.yaml.edit import editing


def run(*arguments: object) -> str:
    start = time.perf_counter()
    words = [sys.executable, "-m", "gazelab", *map(str, arguments)]
    with subprocess.Popen(words, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        assert process.stderr
        errors = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(errors)
    cpu_s = usage.ru_utime + usage.ru_stime
    return f"{time.perf_counter() - start:.1f} s, {cpu_s:.1f} s, {usage.ru_maxrss / 1024:.0f} MB"


def many_scenes(protocol: Any, study: Path) -> None:
    """Each scene ten times over. The copies get their own gaze, but share their model maps."""
    with editing(study / "stimuli" / "scenes.yaml") as listed:
        for name, scene in list(listed["scenes"].items()):
            listed["scenes"].update({f"{name}-{copy}": scene for copy in range(9)})
    for subset in protocol["subsets"].values():
        subset["scenes"] += [f"{name}-{copy}" for name in subset["scenes"] for copy in range(9)]


def large_screen(protocol: Any, study: Path) -> None:
    """4K, with images to match."""
    from PIL import Image

    protocol["screen"].update(width_px=3840, height_px=2160)
    with editing(study / "stimuli" / "scenes.yaml") as listed:
        for scene in listed["scenes"].values():
            del scene["areas"], scene["marked"]
    for path in (study / "stimuli").glob("*.[jp][pn]g"):
        Image.open(path).convert("RGB").resize((3840, 2160)).save(path, compress_level=1)


def an_hour_at_1200_hz(protocol: Any, _: Path) -> None:
    protocol["tracker"]["rate_hz"] = 1200
    for task in protocol["tasks"].values():
        task["duration_s"] = 180


STUDIES: dict[str, tuple[int, Callable[[Any, Path], None] | None]] = {
    "paper": (24, None),
    "240-participants": (240, None),
    "200-scenes": (24, many_scenes),
    "4K": (24, large_screen),
    "hour-at-1200-Hz": (2, an_hour_at_1200_hz),
}


def measure(name: str, study: Path) -> list[str]:
    participants, change = STUDIES[name]
    run("init", study)
    with editing(study / "protocol.yaml") as protocol:
        for row in ("RGB: TD vs DETR", "Event: TD vs RVT"):
            del protocol["comparisons"][row]
        if change:
            change(protocol, study)
    if change is large_screen:
        run("stimuli", "refresh", study)
    figures = [run("simulate", study, "--participants", participants), run("status", study)]
    figures += [run("analyze", study), run("analyze", study)]
    run("simulate", study, "--participants", 1)
    figures.append(run("analyze", study))
    with editing(study / "protocol.yaml") as protocol:
        protocol["analysis"]["binarise"]["share"] = 0.6
    return [*figures, run("analyze", study, "--quick")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    names = parser.parse_args().studies or STUDIES
    print(f"`gazelab --help`: {run('--help')}\n")
    print("| Study | `simulate` | `status` | `analyze` | Again | One more participant |", end=" ")
    print("Another threshold, `--quick` |\n" + "|---" * 7 + "|")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            print(f"| {name} | {' | '.join(measure(name, Path(folder)))} |", flush=True)


if __name__ == "__main__":
    main()
