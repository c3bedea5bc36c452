"""Whole commands on studies larger than the paper's: wall time, CPU time and peak memory.

python -m benchmarks.scale [STUDY ...]
"""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from benchmarks.commands import Cost, cost_of
from gazelab.protocols.yaml.edit import editing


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


def measure(name: str, study: Path) -> list[Cost]:
    participants, change = STUDIES[name]
    cost_of("init", study)
    with editing(study / "protocol.yaml") as protocol:
        for row in ("RGB: TD vs DETR", "Event: TD vs RVT"):
            del protocol["comparisons"][row]
        if change:
            change(protocol, study)
    if change is large_screen:
        cost_of("stimuli", "refresh", study)
    figures = [cost_of("simulate", study, "--participants", participants), cost_of("status", study)]
    figures += [cost_of("analyze", study), cost_of("analyze", study)]
    cost_of("simulate", study, "--participants", 1)
    figures.append(cost_of("analyze", study))
    with editing(study / "protocol.yaml") as protocol:
        protocol["analysis"]["binarise"]["share"] = 0.6
    return [*figures, cost_of("analyze", study, "--quick")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=", ".join(STUDIES))
    names = parser.parse_args().studies or STUDIES
    print(f"`gazelab --help`: {cost_of('--help')}\n")
    print("| Study | `simulate` | `status` | `analyze` | Again | One more participant |", end=" ")
    print("Another threshold, `--quick` |\n" + "|---" * 7 + "|")
    for name in names:
        with tempfile.TemporaryDirectory() as folder:
            print(f"| {name} | {' | '.join(map(str, measure(name, Path(folder))))} |", flush=True)


if __name__ == "__main__":
    main()
