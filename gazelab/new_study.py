"""Making a study's folder from a template."""

from pathlib import Path

from gazelab.errors import GazelabError, suggest
from gazelab.files import write_whole
from gazelab.progress import Progress, silent
from gazelab.protocols.templates import TEMPLATES, template_tables, template_text
from gazelab.session.folder import PROTOCOL_FILE
from gazelab.stimuli.demo import write_demo_clips, write_demo_scenes
from gazelab.stimuli.scenes import SCENES_FILE
from gazelab.store.change import changing
from gazelab.study import Study
from gazelab.study.editor_schema import SCHEMA_LINE, add_schema


def create_study(
    folder: Path | str, template: str = "paper", *, progress: Progress = silent
) -> Study:
    """A study that is ready to run on the built-in scenes. Nothing is overwritten."""
    folder = Path(folder)
    if template not in TEMPLATES:
        raise GazelabError(f"There is no template {template}. {suggest(template, TEMPLATES)}")
    tables = template_tables(template)
    with changing(folder) as change:
        for name in (PROTOCOL_FILE, "stimuli", "sessions", "results", *tables):
            if (folder / name).exists():
                raise GazelabError(f"{folder} already has {name}. Choose another folder.")
        write_stimuli = write_demo_clips if template == "video" else write_demo_scenes
        write_stimuli(draft := change.draft(folder), progress=progress)
        # The list of scenes is the user's to edit from now on.
        (draft / SCENES_FILE).rename(change.rewrite(folder / "stimuli" / SCENES_FILE))
        change.publish(draft, folder / "stimuli")
        for name, text in tables.items():
            write_whole(change.rewrite(folder / name), text)
        write_whole(
            change.rewrite(folder / PROTOCOL_FILE), f"{SCHEMA_LINE}\n{template_text(template)}"
        )
        add_schema(change, folder)
    return Study.open(folder)
