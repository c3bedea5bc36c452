"""`gazelab analyze` beside an earlier version's, on the same sessions and in one run.

python -m benchmarks.against_release CHECKOUT [--study paper] [--study data-set]

CHECKOUT holds the earlier version, which makes each study. The data set has 700 scenes and 15
viewers. They are the 20 OSIE photographs in ../shared/data with their real fixations, each
mirrored and shifted in 35 ways, so that no two scenes share a picture or a map.
"""

import shutil
import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
import numpy as np
import pandas as pd
from PIL import Image

from benchmarks.commands import Cost, cost_of
from gazelab.protocols.yaml.edit import editing

OSIE = Path(__file__).resolve().parents[2] / "shared" / "data" / "osie"
SCORES = ["ssim", "cc", "iou", "sim", "kls"]


def paper(study: Path, release: Path) -> None:
    """With 25 participants, and without the models that need PyTorch."""
    cost_of("init", study, checkout=release)
    with editing(study / "protocol.yaml") as protocol:
        for row in ("RGB: TD vs DETR", "Event: TD vs RVT"):
            del protocol["comparisons"][row]
    cost_of("simulate", study, "--participants", 25, "--seed", 5, checkout=release)


def data_set(study: Path, release: Path) -> None:
    (images := study.with_name("images")).mkdir()
    rng, tables = np.random.default_rng(1), []
    for name, own in pd.read_csv(OSIE / "fixations.csv").groupby("stimulus"):
        picture = np.asarray(Image.open(OSIE / "images" / str(name)))
        for copy in range(35):
            mirrored, down_px = copy % 2, 3 * copy
            moved = np.roll(picture[:, ::-1] if mirrored else picture, down_px, axis=0)
            Image.fromarray(moved).save(images / f"{copy}-{name}")
            x_px = abs(800 * mirrored - own["x_px"]) + rng.normal(0, 4, len(own))
            y_px = (own["y_px"] + down_px + rng.normal(0, 4, len(own))) % 600
            tables.append(own.assign(stimulus=f"{copy}-{name}", x_px=x_px, y_px=y_px))
    pd.concat(tables).to_csv(table := study.with_name("fixations.csv"), index=False)
    screen = "--screen-px", "800x600", "--screen-mm", "340x255", "--distance-mm", 570
    cost_of("import", study, table, "--images", images, *screen, checkout=release)


STUDIES = {"paper": paper, "data-set": data_set}


def rows(name: str, folder: Path, release: Path) -> Iterator[str]:
    STUDIES[name](earlier := folder / "earlier", release)
    shutil.copytree(earlier, now := folder / "now")

    def both(work: str) -> str:
        ours, theirs = cost_of("analyze", now), cost_of("analyze", earlier, checkout=release)
        cells = f"{name}, {work}", *_ratios(ours, theirs), ours, theirs, *_outputs(now, earlier)
        return f"| {' | '.join(map(str, cells))} |"

    if name == "data-set":
        yield both("first")
    else:
        last = max((now / "sessions").iterdir()).name
        for study in (now, earlier):
            (study / "sessions" / last).rename(folder / f"held back from {study.name}")
        yield both("first")
        for study in (now, earlier):
            (folder / f"held back from {study.name}").rename(study / "sessions" / last)
        yield both("one more participant")
    yield both("nothing changed")


def _ratios(ours: Cost, theirs: Cost) -> tuple[str, str]:
    return f"{theirs.wall_s / ours.wall_s:.1f}x", f"{theirs.cpu_s / ours.cpu_s:.1f}x"


def _outputs(*studies: Path) -> tuple[str, str, str]:
    """The megabytes of the results and of the report, and the scores' largest difference."""
    results = [study / "results" for study in studies]
    whole_mb = (sum(path.stat().st_size for path in each.rglob("*")) / 1e6 for each in results)
    report_mb = ((each / "report.html").stat().st_size / 1e6 for each in results)
    ours, theirs = (
        pd.read_csv(each / "summary.csv", index_col=["comparison", "maps"])[SCORES]
        for each in results
    )
    differ_by = (ours - theirs).abs().to_numpy().max()
    return (
        "{:.0f} / {:.0f}".format(*whole_mb),
        "{:.1f} / {:.1f}".format(*report_mb),
        f"{differ_by:.4f}",
    )


@click.command()
@click.argument("checkout", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.option("--study", "names", type=click.Choice(list(STUDIES)), multiple=True)
@click.option("--keep", type=click.Path(resolve_path=True, path_type=Path), help="A new folder.")
def main(checkout: Path, names: tuple[str, ...], keep: Path | None) -> None:
    heads = "Work | Wall | CPU | Now | Earlier | Results, MB | Report, MB | Scores differ by"
    click.echo(f"| {heads} |\n" + "|---" * 8 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in names or STUDIES:
            (folder := (keep or Path(scratch)) / name).mkdir(parents=True)
            for row in rows(name, folder, checkout):
                click.echo(row)


if __name__ == "__main__":
    main()
