"""Each command that needs no window, on a small study and a large one.

python -m benchmarks.every_command [--large 60x200]

The studies are those of `large_experiment`, with simulated participants. Commands run in the order
of the table, each on what those before it have left.
"""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import click
from PIL import Image

from benchmarks.commands import cost_of
from benchmarks.large_experiment import design


def commands(folder: Path, participants: int, scenes: int) -> Iterator[tuple[str, list[object]]]:
    made = design(study := folder / "study", scenes)
    names = list(made.scenes)
    (pictures := folder / "pictures").mkdir()
    for name in names:
        (pictures / f"{name}.jpg").write_bytes(made.image_path(name, "rgb").read_bytes())
    boxes = (f"{name},box {n},{100 * n},400,90,90" for name in names for n in range(10))
    table = folder / "areas.csv"
    table.write_text("\n".join(["scene,area,left_px,top_px,width_px,height_px", *boxes]), "utf-8")
    greys = [folder / f"{name}.png" for name in names[:2]]
    for path in greys:
        Image.open(pictures / f"{path.stem}.jpg").convert("L").save(path)
    first, bids, photos = "sim01", folder / "bids", folder / "photos"

    yield "--help", ["--help"]
    yield "init", ["init", photos]
    yield "stimuli photos", ["stimuli", "photos", photos, pictures]
    for name in ("list", "sheet", "refresh"):
        yield f"stimuli {name}", ["stimuli", name, study]
    yield "check --files-only", ["check", study, "--files-only", "--tracker", "simulated"]
    yield "simulate", ["simulate", study, "--participants", participants]
    yield "areas", ["areas", study, table]
    yield "status", ["status", study]
    yield "analyze", ["analyze", study]
    yield "analyze, unchanged", ["analyze", study]
    yield "power", ["power", study, "--effect", "Dwell"]
    yield "fixations", ["fixations", study / "sessions" / first]
    yield "compare", ["compare", *greys]
    yield "export-video", ["export-video", study, names[0]]
    yield "export --bids", ["export", study, "--bids", bids]
    yield "import of that", ["import", folder / "imported", bids]
    yield "participant exclude", ["participant", "exclude", study, first, "--reason", "asleep"]
    yield "analyze after that", ["analyze", study]
    yield "participant rename", ["participant", "rename", study, first, "renamed"]
    yield "participant withdraw", ["participant", "withdraw", study, "renamed", "--yes"]


@click.command()
@click.option("--small", default="8x20", show_default=True, help="Participants by scenes.")
@click.option("--large", default="60x200", show_default=True)
def main(small: str, large: str) -> None:
    click.echo(f"| Command | {small} | {large} |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        sizes = (
            commands(Path(scratch, name), *map(int, size.split("x")))
            for name, size in (("small", small), ("large", large))
        )
        for (name, on_small), (_, on_large) in zip(*sizes, strict=True):
            click.echo(f"| `{name}` | {cost_of(*on_small)} | {cost_of(*on_large)} |")


if __name__ == "__main__":
    main()
