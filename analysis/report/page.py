"""`report.html`: the templates, filled and joined into one file that needs no network."""

import hashlib
from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gazelab.analysis.dataset.trial_tables import trial_count
from gazelab.analysis.report import wording
from gazelab.analysis.report.clip_data import report_clips
from gazelab.analysis.report.content import ReportContent
from gazelab.analysis.report.embedding import Embedded, packed
from gazelab.analysis.report.manuscript import FOLDER
from gazelab.analysis.report.page_budget import MEDIA_BYTES
from gazelab.analysis.report.scene_data import scene_data, shared_data
from gazelab.progress import Progress

_WEB = Path(__file__).parent / "web"
# An address is followed in this order: the scene first, and last the picture that is enlarged.
_SCRIPTS = (
    *("shared.js", "address.js", "scene_picker.js", "pictures.js", "map_colours.js", "outlines.js"),
    *("film.js", "player.js", "scenes.js", "ranking.js", "scanpath_drawing.js", "scanpaths.js"),
    *("areas.js", "tables.js", "enlarged.js"),
)
_STYLES = "report.css", "pictures.css", "content.css"


def write_page(content: ReportContent, progress: Progress) -> None:
    """The figures are those already in the manuscript's folder, so none is drawn twice."""
    results = content.results
    folder = results.folder / FOLDER
    environment = Environment(
        loader=FileSystemLoader(_WEB),
        autoescape=True,
        optimized=False,  # Each template is used once.
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    environment.filters["number"] = wording.number
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.globals |= {
        "w": wording,
        "trial_count": trial_count,
        "stamp": wording.stamp(results),
        "figure_url": lambda name: Embedded("image/png", (folder / f"{name}.png").read_bytes()).url,
    }
    clips = report_clips(results, progress)
    scenes = scene_data(results, progress, clips.shown, MEDIA_BYTES - clips.page_bytes)
    scene_lines, embedded = packed(scenes)
    script = "\n".join((_WEB / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    page = environment.get_template("report.html").generate(
        **content.template_values(),
        files=sorted(path.name for path in folder.iterdir()),
        shared=shared_data(results),
        scenes=scenes,
        scene_lines=scene_lines,
        embedded=embedded,
        clips=clips,
        style="\n".join((_WEB / name).read_text(encoding="utf-8") for name in _STYLES),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with (results.folder / "report.html").open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)
