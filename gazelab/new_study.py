"""Making a study's folder from a template."""

import shutil
from pathlib import Path

from gazelab.errors import GazelabError, suggest
from gazelab.files import write_whole
from gazelab.progress import Progress, silent
from gazelab.protocols.templates import TEMPLATES, template_text
from gazelab.session.folder import PROTOCOL_FILE
from gazelab.stimuli.demo import write_demo_scenes
from gazelab.study import Study


def create_study(
    folder: Path | str, template: str = "paper", *, progress: Progress = silent
) -> Study:
    """A study that is ready to run on the built-in scenes. Nothing is overwritten."""
    folder = Path(folder)
    if template not in TEMPLATES:
        raise GazelabError(f"There is no template {template}. {suggest(template, TEMPLATES)}")
    for name in (PROTOCOL_FILE, "stimuli", "sessions", "results"):
        if (folder / name).exists():
            raise GazelabError(f"{folder} already has {name}. Choose another folder.")
    (folder / "stimuli").mkdir(parents=True)
    try:
        write_demo_scenes(folder / "stimuli", progress=progress)
        write_whole(folder / PROTOCOL_FILE, template_text(template))
    except BaseException:
        shutil.rmtree(folder / "stimuli")
        raise
    return Study.open(folder)
