"""Commands that make a study."""

from itertools import count
from pathlib import Path

import click

from gazelab.cli.analysis import echo_results
from gazelab.cli.common import progress_bars, quoted, study_argument
from gazelab.protocols.templates import TEMPLATES

_DEMO_PARTICIPANTS = 24


@click.command()
@click.argument("study", type=click.Path(file_okay=False, path_type=Path), required=False)
@click.option("--seed", type=click.IntRange(0), default=0, help="Another seed gives other gaze.")
def demo(study: Path | None, seed: int) -> None:
    """Simulate and analyse the paper's study, with no display or tracker.

    It is written to STUDY, by default gazelab-demo, then gazelab-demo-2 and so on.
    """
    from gazelab.analysis import analyze
    from gazelab.experiment.simulate import simulate
    from gazelab.new_study import create_study

    if study is None:
        folders = (Path("gazelab-demo" + f"-{n}" * (n > 1)) for n in count(1))
        study = next(folder for folder in folders if not folder.exists())
    with progress_bars() as progress:
        made = create_study(study, progress=progress)
        simulate(made, _DEMO_PARTICIPANTS, seed=seed, progress=progress)
        results = analyze(made, progress=progress)
    echo_results(results)
    click.echo(
        "\nTry next:\n"
        f"  gazelab status {quoted(study)}\n      who was recorded, and how well\n"
        f"  gazelab open {quoted(study)}\n      the raw gaze and the areas, in the browser\n"
        f"  gazelab analyze {quoted(study)} --gaze simulated\n"
        "      again, after changing a setting in its protocol.yaml\n"
        "  gazelab init my-study\n      a study of your own"
    )


@click.command()
@study_argument
@click.option(
    "--template",
    type=click.Choice(TEMPLATES, case_sensitive=False),
    default=TEMPLATES[0],
    show_default=True,
    help="The design to start from.",
)
def init(study: Path, template: str) -> None:
    """Make a new study that is ready to run on the built-in scenes.

    \b
    paper         Looking at streets and counting vehicles, in RGB and event images
    free-viewing  Everyone looks at the same pictures
    memory        Studying pictures, and then telling old from new
    search        Finding a target, with a key for the answer
    preference    Two pictures side by side, and a rating
    video         The paper's design on clips
    own-script    Recording from inside your own PsychoPy script
    """
    from gazelab.new_study import create_study

    with progress_bars() as progress:
        made = create_study(study, template, progress=progress)
    stimuli = "clips" if any(scene.is_moving for scene in made.scenes.values()) else "images"
    click.echo(
        f"Made {study}. Next:\n"
        f"  1. Enter your screen's size and your consent text in {made.protocol_file}\n"
        f"  2. Bring your own {stimuli}: gazelab stimuli --help\n"
        f"  3. gazelab check {quoted(study)}\n"
        f"  4. gazelab run {quoted(study)} --participant P01\n"
        f"     or, with no tracker: gazelab simulate {quoted(study)} --participants 24\n"
        f"  5. gazelab analyze {quoted(study)}"
    )


COMMANDS: list[click.Command] = [demo, init]
