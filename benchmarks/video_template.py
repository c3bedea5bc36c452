"""How long the video template takes to make, to simulate and to analyse.

python -m benchmarks.video_template
"""

import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

import click

from gazelab.analysis import analyze
from gazelab.experiment.simulate import simulate
from gazelab.new_study import create_study
from gazelab.study import Study


@click.command()
@click.option("--participants", type=click.IntRange(4), default=24, show_default=True)
def main(participants: int) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) / "study"
        stages: dict[str, Callable[[], object]] = {
            "init": lambda: create_study(folder, "video"),
            "simulate": lambda: simulate(Study.open(folder), participants),
            "analyze": lambda: analyze(folder),
        }
        for name, stage in stages.items():
            wall_s, cpu_s = time.perf_counter(), time.process_time()
            stage()
            wall_s, cpu_s = time.perf_counter() - wall_s, time.process_time() - cpu_s
            click.echo(f"{name:<9} {wall_s:6.1f} s, with {cpu_s:6.1f} s of CPU")


if __name__ == "__main__":
    main()
