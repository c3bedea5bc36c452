"""`report.html`: the templates, filled and joined into one file that needs no network."""

import hashlib
from base64 import b64encode
from collections.abc import Mapping
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined

from gazelab.analysis.dataset.trial_tables import trial_count
from gazelab.analysis.report import cautions, comparison_rows, overview_tables, verdicts, wording
from gazelab.analysis.report.manuscript import FOLDER
from gazelab.analysis.report.methods_text import MethodsText, count_scoring
from gazelab.analysis.report.scene_data import scene_data
from gazelab.analysis.report.small_images import data_url
from gazelab.analysis.results import Results
from gazelab.progress import Progress

_WEB = Path(__file__).parent / "web"
_SCRIPTS = "shared.js", "scenes.js", "scanpaths.js", "areas.js"
_MOST_EXCLUSIONS = 200


def write_page(
    results: Results,
    tables: Mapping[wording.ScoredOn, list[comparison_rows.ComparisonRow]],
    methods: MethodsText,
    progress: Progress,
) -> None:
    """The figures are those already in the manuscript's folder, so none is drawn twice."""
    folder, protocol = results.folder / FOLDER, results.study.protocol
    environment = Environment(
        loader=FileSystemLoader(_WEB),
        autoescape=True,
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
        "figure_url": lambda name: data_url("png", (folder / f"{name}.png").read_bytes()),
    }
    script = "\n".join((_WEB / name).read_text(encoding="utf-8") for name in _SCRIPTS)
    published = {n: row.published for n, row in protocol.comparisons.items() if row.published}
    exclusions = wording.titled(results, results.exclusions.head(_MOST_EXCLUSIONS))
    page = environment.get_template("report.html").generate(
        results=results,
        protocol=protocol,
        tables=tables,
        methods=methods,
        cautions=cautions,
        verdicts=verdicts,
        overview_tables=overview_tables,
        comparison_rows=comparison_rows,
        published=published,
        count_scoring=count_scoring(results),
        exclusions=exclusions.fillna({"trial": 0}).to_dict("records"),
        files=sorted(path.name for path in folder.iterdir()),
        scenes=scene_data(results, progress),
        style=(_WEB / "report.css").read_text(encoding="utf-8"),
        script=script,
        script_hash=b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
    with (results.folder / "report.html").open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(page)
