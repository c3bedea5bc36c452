"""`report.html` and the files for a manuscript. `figures` gives the same figures to Python."""

from gazelab.analysis.report.content import content_of
from gazelab.analysis.report.manuscript import write_manuscript
from gazelab.analysis.report.page import write_page
from gazelab.analysis.results import Results
from gazelab.progress import Progress, silent


def write_report(results: Results, progress: Progress = silent) -> None:
    """Write `report.html` and `manuscript/` into the results' folder."""
    content = content_of(results)
    write_manuscript(content, progress)
    write_page(content, progress)
