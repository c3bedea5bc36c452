"""How long the video template takes to make, to simulate and to analyse.

python -m benchmarks.video_template [--participants 24] [--copies 1]

With copies, each scene is also shown under other names. Each copy has its own gaze, and its own
files with hashes of their own, so that no cached result serves two of them.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from benchmarks.commands import cost_of
from gazelab.files import sha256
from gazelab.protocols.yaml.edit import editing
from gazelab.stimuli.scenes import SceneImage, write_scenes
from gazelab.study import Study


def add_copies(study: Study, copies: int) -> None:
    def copied(image: SceneImage, copy: int) -> SceneImage:
        path = study.stimuli_folder / f"{copy}-{image.file}"
        # An empty box at the end of an MP4 or MOV file changes nothing but its hash.
        spare = (8 + copy).to_bytes(4, "big") + b"free" + bytes(copy)
        path.write_bytes((study.stimuli_folder / image.file).read_bytes() + spare)
        return image.revised(file=path.name, sha256=sha256(path))

    scenes, numbers = dict(study.scenes), range(1, copies)
    for name, scene in study.scenes.items():
        for copy in numbers:
            images = {modality: copied(each, copy) for modality, each in scene.images.items()}
            scenes[f"{name}-{copy}"] = scene.revised(images=images)
    write_scenes(study.stimuli_folder, scenes)
    with editing(study.protocol_file) as protocol:
        for subset in protocol["subsets"].values():
            subset["scenes"] += [f"{name}-{copy}" for name in subset["scenes"] for copy in numbers]


@click.command()
@click.option("--participants", type=click.IntRange(4), default=24, show_default=True)
@click.option("--copies", type=click.IntRange(1), default=1, help="So many times the clips.")
def main(participants: int, copies: int) -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) / "study"
        click.echo("Wall time, CPU time and peak memory")
        click.echo(f"init      {cost_of('init', folder, '--template', 'video')}")
        add_copies(Study.open(folder), copies)
        click.echo(f"simulate  {cost_of('simulate', folder, '--participants', participants)}")
        click.echo(f"analyze   {cost_of('analyze', folder)}")


if __name__ == "__main__":
    main()
